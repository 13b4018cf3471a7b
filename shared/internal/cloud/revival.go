package cloud

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/burstguard/burstguard/shared/internal/resource"
)

// CreateVolume makes a volume from a snapshot, whose key it takes over.
func (c Clients) CreateVolume(ctx context.Context, snapshot resource.ID, b resource.Blueprint, byKey resource.Tags) (resource.ID, error) {
	input := &ec2.CreateVolumeInput{
		SnapshotId: aws.String(string(snapshot)), AvailabilityZone: &b.Zone, VolumeType: types.VolumeType(b.Volume.Type),
		Size: positive(b.Volume.Size), Iops: positive(b.Volume.IOPS), Throughput: positive(b.Volume.Throughput),
		TagSpecifications: tagOnCreation(byKey, types.ResourceTypeVolume),
	}
	if b.MultiAttach {
		input.MultiAttachEnabled = aws.Bool(true)
	}
	reply, err := c.Estate.Revival.CreateVolume(ctx, input)
	return resource.ID(aws.ToString(orZero(reply).VolumeId)), err
}

// Launch starts one instance from an image.
func (c Clients) Launch(ctx context.Context, image resource.ID, b resource.Blueprint, byKey resource.Tags) (resource.ID, error) {
	input := &ec2.RunInstancesInput{
		ImageId: aws.String(string(image)), InstanceType: types.InstanceType(b.Type), MinCount: aws.Int32(1), MaxCount: aws.Int32(1),
		Placement: &types.Placement{AvailabilityZone: &b.Zone}, SubnetId: unlessEmpty(b.Subnet), SecurityGroupIds: b.SecurityGroups,
		KeyName: unlessEmpty(b.KeyPair), TagSpecifications: tagOnCreation(byKey, types.ResourceTypeInstance),
	}
	if b.Profile != "" {
		input.IamInstanceProfile = &types.IamInstanceProfileSpecification{Arn: &b.Profile}
	}
	reply, err := c.Estate.Revival.RunInstances(ctx, input)
	if err != nil {
		return "", err
	}
	if len(reply.Instances) == 0 {
		return "", errors.New("EC2 accepted the launch and named no instance")
	}
	return resource.ID(aws.ToString(reply.Instances[0].InstanceId)), nil
}

// Reallocate asks for a released address back, which works only while no other account has been given it.
func (c Clients) Reallocate(ctx context.Context, ip string) (resource.ID, error) {
	reply, err := c.Estate.Revival.AllocateAddress(ctx, &ec2.AllocateAddressInput{Address: &ip, Domain: types.DomainTypeVpc})
	return resource.ID(aws.ToString(orZero(reply).AllocationId)), err
}

// Unbin takes a snapshot or an image out of the Recycle Bin.
func (c Clients) Unbin(ctx context.Context, id resource.ID) (err error) {
	if id.Kind() == resource.KindSnapshot {
		_, err = c.Estate.Revival.RestoreSnapshotFromRecycleBin(ctx, &ec2.RestoreSnapshotFromRecycleBinInput{SnapshotId: aws.String(string(id))})
	} else {
		_, err = c.Estate.Revival.RestoreImageFromRecycleBin(ctx, &ec2.RestoreImageFromRecycleBinInput{ImageId: aws.String(string(id))})
	}
	return err
}

// BinnedParts finds an image's snapshots in the Recycle Bin by their descriptions, which is all that ties them to it.
func (c Clients) BinnedParts(ctx context.Context, image resource.ID) ([]resource.ID, error) {
	var parts []resource.ID
	pages := ec2.NewListSnapshotsInRecycleBinPaginator(c.Estate.Revival, &ec2.ListSnapshotsInRecycleBinInput{MaxResults: aws.Int32(1000)})
	err := eachPage(ctx, pages, func(page *ec2.ListSnapshotsInRecycleBinOutput) {
		for _, snapshot := range page.Snapshots {
			if slices.Contains(strings.Fields(aws.ToString(snapshot.Description)), string(image)) {
				parts = append(parts, resource.ID(aws.ToString(snapshot.SnapshotId)))
			}
		}
	})
	return parts, err
}
