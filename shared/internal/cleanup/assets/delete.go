package assets

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/aws/ec2api"
	"github.com/burstguard/burstguard/shared/internal/aws/sdkvalue"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

func tagOnCreation(byKey resource.Tags, kinds ...types.ResourceType) []types.TagSpecification {
	if len(byKey) == 0 {
		return nil
	}
	var specifications []types.TagSpecification
	for _, kind := range kinds {
		specifications = append(specifications, types.TagSpecification{ResourceType: kind, Tags: ec2api.TagList(byKey)})
	}
	return specifications
}

// TagBatch is how many resources to give one call of TagAll or UntagAll.
const TagBatch = 200

// BackUp begins a snapshot of a volume, or an image of a stopped instance.
func (c Client) BackUp(
	ctx context.Context, id resource.ID, name string, byKey resource.Tags,
) (resource.ID, awserr.RequestID, error) {
	if id.Kind() == resource.KindVolume {
		reply, err := c.Deletions.CreateSnapshot(ctx, snapshotInput(id, byKey), ec2api.NoRetry)
		snapshot := sdkvalue.OrZero(reply)
		return resource.ID(aws.ToString(snapshot.SnapshotId)), awserr.RequestIDIn(snapshot.ResultMetadata), err
	}
	reply, err := c.Deletions.CreateImage(ctx, imageInput(id, name, byKey), ec2api.NoRetry)
	image := sdkvalue.OrZero(reply)
	return resource.ID(aws.ToString(image.ImageId)), awserr.RequestIDIn(image.ResultMetadata), err
}

// RehearseSnapshot asks whether BackUp would be allowed for a volume.
func (c Client) RehearseSnapshot(ctx context.Context, id resource.ID, byKey resource.Tags) error {
	input := snapshotInput(id, byKey)
	input.DryRun = aws.Bool(true)
	_, err := c.Deletions.CreateSnapshot(ctx, input)
	return awserr.OfDryRun(err)
}

func snapshotInput(id resource.ID, byKey resource.Tags) *ec2.CreateSnapshotInput {
	return &ec2.CreateSnapshotInput{
		VolumeId: aws.String(string(id)), Description: backupDescription(id),
		TagSpecifications: tagOnCreation(byKey, types.ResourceTypeSnapshot),
	}
}

// RehearseImage asks whether BackUp would be allowed for an instance.
func (c Client) RehearseImage(ctx context.Context, id resource.ID, name string, byKey resource.Tags) error {
	input := imageInput(id, name, byKey)
	input.DryRun = aws.Bool(true)
	_, err := c.Deletions.CreateImage(ctx, input)
	return awserr.OfDryRun(err)
}

func imageInput(id resource.ID, name string, byKey resource.Tags) *ec2.CreateImageInput {
	return &ec2.CreateImageInput{
		InstanceId: aws.String(string(id)), Name: &name, Description: backupDescription(id), NoReboot: aws.Bool(true),
		TagSpecifications: tagOnCreation(byKey, types.ResourceTypeImage, types.ResourceTypeSnapshot),
	}
}

func backupDescription(id resource.ID) *string {
	return aws.String("Backup of " + string(id) + ", made by burstguard before deleting it")
}

// BackUpAction is the IAM action of BackUp.
func BackUpAction(id resource.ID) string {
	if id.Kind() == resource.KindVolume {
		return "ec2:CreateSnapshot"
	}
	return "ec2:CreateImage"
}

// Backups lists our backups of a volume or an instance, newest first.
func (c Client) Backups(ctx context.Context, id resource.ID) ([]resource.Asset, error) {
	kind := resource.KindSnapshot
	if id.Kind() == resource.KindInstance {
		kind = resource.KindImage
	}
	var backups []resource.Asset
	err := c.EachAsset(ctx, kind, Among("tag:"+settings.TagBackupOf, id), func(a resource.Asset) {
		backups = append(backups, a)
	})
	slices.SortStableFunc(backups, func(a, b resource.Asset) int { return b.CreatedAt.Compare(a.CreatedAt) })
	return backups, err
}

var deleteActions = map[resource.Kind]string{
	resource.KindVolume: "ec2:DeleteVolume", resource.KindSnapshot: "ec2:DeleteSnapshot",
	resource.KindImage: "ec2:DeregisterImage", resource.KindAddress: "ec2:ReleaseAddress",
	resource.KindInterface: "ec2:DeleteNetworkInterface", resource.KindNATGateway: "ec2:DeleteNatGateway",
	resource.KindInstance: "ec2:TerminateInstances",
}

// DeleteAction is the IAM action of Delete.
func DeleteAction(id resource.ID) string { return deleteActions[id.Kind()] }

// RehearseDelete asks whether Delete would be allowed.
func (c Client) RehearseDelete(ctx context.Context, id resource.ID) (err error) {
	api, name, dryRun := c.Deletions, string(id), aws.Bool(true)
	switch id.Kind() {
	case resource.KindVolume:
		_, err = api.DeleteVolume(ctx, &ec2.DeleteVolumeInput{VolumeId: &name, DryRun: dryRun})
	case resource.KindSnapshot:
		_, err = api.DeleteSnapshot(ctx, &ec2.DeleteSnapshotInput{SnapshotId: &name, DryRun: dryRun})
	case resource.KindImage:
		_, err = api.DeregisterImage(ctx, &ec2.DeregisterImageInput{ImageId: &name, DryRun: dryRun})
	case resource.KindAddress:
		_, err = api.ReleaseAddress(ctx, &ec2.ReleaseAddressInput{AllocationId: &name, DryRun: dryRun})
	case resource.KindInterface:
		input := &ec2.DeleteNetworkInterfaceInput{NetworkInterfaceId: &name, DryRun: dryRun}
		_, err = api.DeleteNetworkInterface(ctx, input)
	case resource.KindNATGateway:
		_, err = api.DeleteNatGateway(ctx, &ec2.DeleteNatGatewayInput{NatGatewayId: &name, DryRun: dryRun})
	case resource.KindInstance:
		_, err = api.TerminateInstances(ctx, &ec2.TerminateInstancesInput{InstanceIds: []string{name}, DryRun: dryRun})
	default:
		err = fmt.Errorf("%s is not of a kind that can be deleted", id)
	}
	return awserr.OfDryRun(err)
}

// Delete deletes one resource, and nothing that it refers to.
func (c Client) Delete(ctx context.Context, id resource.ID) (awserr.RequestID, error) {
	api, name := c.Deletions, aws.String(string(id))
	switch id.Kind() {
	case resource.KindVolume:
		reply, err := api.DeleteVolume(ctx, &ec2.DeleteVolumeInput{VolumeId: name}, ec2api.NoRetry)
		return awserr.RequestIDIn(sdkvalue.OrZero(reply).ResultMetadata), err
	case resource.KindSnapshot:
		reply, err := api.DeleteSnapshot(ctx, &ec2.DeleteSnapshotInput{SnapshotId: name}, ec2api.NoRetry)
		return awserr.RequestIDIn(sdkvalue.OrZero(reply).ResultMetadata), err
	case resource.KindImage:
		reply, err := api.DeregisterImage(ctx, &ec2.DeregisterImageInput{ImageId: name}, ec2api.NoRetry)
		return awserr.RequestIDIn(sdkvalue.OrZero(reply).ResultMetadata), err
	case resource.KindAddress:
		return c.release(ctx, id)
	case resource.KindInterface:
		input := &ec2.DeleteNetworkInterfaceInput{NetworkInterfaceId: name}
		reply, err := api.DeleteNetworkInterface(ctx, input, ec2api.NoRetry)
		return awserr.RequestIDIn(sdkvalue.OrZero(reply).ResultMetadata), err
	case resource.KindNATGateway:
		reply, err := api.DeleteNatGateway(ctx, &ec2.DeleteNatGatewayInput{NatGatewayId: name}, ec2api.NoRetry)
		return awserr.RequestIDIn(sdkvalue.OrZero(reply).ResultMetadata), err
	case resource.KindInstance:
		input := &ec2.TerminateInstancesInput{InstanceIds: []string{*name}}
		reply, err := api.TerminateInstances(ctx, input, ec2api.NoRetry)
		return awserr.RequestIDIn(sdkvalue.OrZero(reply).ResultMetadata), err
	}
	return "", fmt.Errorf("%s is not of a kind that can be deleted", id)
}

// release names the address's border group, without which EC2 does not find one in a Local Zone.
func (c Client) release(ctx context.Context, id resource.ID) (awserr.RequestID, error) {
	byID := []types.Filter{ec2api.Filter("allocation-id", string(id))}
	listed, err := c.Lists.DescribeAddresses(ctx, &ec2.DescribeAddressesInput{Filters: byID})
	if err != nil {
		return "", err
	}
	input := &ec2.ReleaseAddressInput{AllocationId: aws.String(string(id))}
	for _, address := range listed.Addresses {
		input.NetworkBorderGroup = address.NetworkBorderGroup
	}
	reply, err := c.Deletions.ReleaseAddress(ctx, input, ec2api.NoRetry)
	return awserr.RequestIDIn(sdkvalue.OrZero(reply).ResultMetadata), err
}

// InUse reports whether EC2 refused a deletion because something uses the resource.
func InUse(err error) bool {
	return awserr.HasCode(err,
		"VolumeInUse", "InvalidSnapshot.InUse", "InvalidIPAddress.InUse", "InvalidNetworkInterface.InUse")
}
