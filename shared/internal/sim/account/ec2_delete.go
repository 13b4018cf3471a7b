package account

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

// A snapshot takes snapshotTakes, and snapshotTakesPerGiB for its size. AWS publishes neither.
const (
	snapshotTakes       = 2 * time.Minute
	snapshotTakesPerGiB = 3 * time.Second
)

// changeOf is the request for a change to one resource.
func changeOf(action string, id *string, dryRun *bool) *request {
	return &request{action: action, ids: []string{aws.ToString(id)}, change: true, dryRun: dryRun}
}

// creating is tagsAtCreation for a dry run.
func (c *client) creating(action string, specifications []types.TagSpecification, kinds ...resource.Kind) func() error {
	return func() error {
		for _, kind := range kinds {
			if _, err := c.tagsAtCreation(action, specifications, kind); err != nil {
				return err
			}
		}
		return nil
	}
}

// tagsAtCreation checks the tags that a call gives to what it creates, and authorises both.
func (c *client) tagsAtCreation(
	action string, specifications []types.TagSpecification, kind resource.Kind,
) (resource.Tags, error) {
	tags, keys := resource.Tags{}, map[string]string{}
	for _, specification := range specifications {
		for _, tag := range specification.Tags {
			key, value := aws.ToString(tag.Key), aws.ToString(tag.Value)
			if err := checkTag(key, value); err != nil {
				return nil, err
			}
			if string(specification.ResourceType) == string(kind) {
				tags[key] = value
				keys[keyRequestTag+"/"+key] = value
			}
		}
	}
	r := &request{
		action:  action,
		arns:    []string{Stack.ARN("ec2", string(kind)+"/*")},
		keys:    keys,
		tagKeys: slices.Sorted(maps.Keys(tags)),
	}
	if _, held := ec2Kinds[kind]; held {
		r.arns[0] = assetARN(kind, "*")
	}
	if err := c.authorize(r); err != nil || len(tags) == 0 {
		return tags, err
	}
	if len(tags) > maxTags {
		return nil, refuse("TagLimitExceeded", "The maximum number of Tags for a resource has been reached.")
	}
	r.action = "ec2:CreateTags"
	keys[keyCreateAction] = strings.TrimPrefix(action, "ec2:")
	return tags, c.authorize(r)
}

func (a *Account) takeSnapshot(v *volume, description string, tags resource.Tags, doomed bool) *asset {
	id := a.newResourceID("snap")
	return a.addAsset(&asset{
		id:        id,
		snapshot:  &scenario.Snapshot{ID: id, Volume: v.id, Size: v.current.Size},
		disk:      new(a.volumeNow(v)),
		name:      description,
		createdAt: a.now,
		readyAt:   a.now.Add(snapshotTakes + time.Duration(v.current.Size)*snapshotTakesPerGiB),
		doomed:    doomed,
	}, tags)
}

func (c *client) CreateSnapshot(
	ctx context.Context, in *ec2.CreateSnapshotInput, _ ...func(*ec2.Options),
) (*ec2.CreateSnapshotOutput, error) {
	r := changeOf("ec2:CreateSnapshot", in.VolumeId, in.DryRun)
	r.authorizeCreated = c.creating(r.action, in.TagSpecifications, resource.KindSnapshot)
	return call(ctx, c, r, func() (*ec2.CreateSnapshotOutput, error) {
		tags, err := c.tagsAtCreation(r.action, in.TagSpecifications, resource.KindSnapshot)
		if err != nil {
			return nil, err
		}
		v, err := c.findVolume(r.ids[0])
		if err != nil {
			return nil, err
		}
		s := c.takeSnapshot(v, aws.ToString(in.Description), tags, r.lateFailures[r.ids[0]] != "")
		return &ec2.CreateSnapshotOutput{
			SnapshotId: new(string(s.id)),
			VolumeId:   in.VolumeId,
			State:      types.SnapshotStatePending,
		}, nil
	})
}

func (c *client) CreateImage(
	ctx context.Context, in *ec2.CreateImageInput, _ ...func(*ec2.Options),
) (*ec2.CreateImageOutput, error) {
	r := changeOf("ec2:CreateImage", in.InstanceId, in.DryRun)
	r.authorizeCreated = c.creating(r.action, in.TagSpecifications, resource.KindImage, resource.KindSnapshot)
	name := aws.ToString(in.Name)
	return call(ctx, c, r, func() (*ec2.CreateImageOutput, error) {
		tags, err := c.tagsAtCreation(r.action, in.TagSpecifications, resource.KindImage)
		if err != nil {
			return nil, err
		}
		snapshotTags, err := c.tagsAtCreation(r.action, in.TagSpecifications, resource.KindSnapshot)
		if err != nil {
			return nil, err
		}
		hasName := func(s *asset) bool { return s.name == name && !s.deleted() }
		one, err := c.findInstance(r.ids[0])
		switch {
		case err != nil:
			return nil, err
		case one.state != resource.Running && one.state != resource.Stopped:
			return nil, refuse(codeInstanceState, "The instance '%s' is not 'running' or 'stopped'.", one.id)
		case len(name) < 3 || len(name) > 128 || one.spec.InstanceStoreRoot:
			return nil, refuse(codeInvalidValue,
				"An image needs a name of 3 to 128 characters, and an instance with an EBS root.")
		case slices.ContainsFunc(c.assets[resource.KindImage], hasName):
			return nil, refuse("InvalidAMIName.Duplicate", "AMI name %s is already in use", name)
		}
		id := c.newResourceID("ami")
		image := &asset{
			id:        id,
			image:     &scenario.Image{ID: id},
			name:      name,
			source:    one.id,
			createdAt: c.now,
			readyAt:   c.now.Add(snapshotTakes),
			doomed:    r.lateFailures[r.ids[0]] != "",
		}
		for _, v := range one.volumes {
			part := c.takeSnapshot(v, imageSnapshotDescription(one.id, id), snapshotTags, image.doomed)
			image.image.Snapshots = append(image.image.Snapshots, part.id)
			image.readyAt = slices.MaxFunc([]time.Time{image.readyAt, part.readyAt}, time.Time.Compare)
		}
		c.addAsset(image, tags)
		return &ec2.CreateImageOutput{ImageId: new(string(id))}, nil
	})
}

// Delete deletes a resource of any kind, as a person with full rights does.
func (a *Account) Delete(id resource.ID) error { return a.deleteResource(id.Kind(), string(id)) }

func (a *Account) deleteResource(kind resource.Kind, id string) error {
	switch kind {
	case resource.KindInstance:
		return a.deleteInstance(id)
	case resource.KindVolume:
		return a.deleteVolume(id)
	}
	if old := a.assetsByID[resource.ID(id)]; old != nil && old.deleted() && old.image != nil {
		return refuse("InvalidAMIID.Unavailable", "The image ID '%s' is no longer available", id)
	}
	s, err := a.findAsset(kind, id)
	if err == nil {
		err = a.whyNotDelete(s)
	}
	if err == nil && s.hostID() != "" { // as in a default VPC, releasing an address takes it from its instance
		err = a.setAttachment(s.id, "")
	}
	if err != nil {
		return err
	}
	s.deletedAt = a.now
	if retention := a.binRetention(s); retention > 0 {
		s.binnedUntil = a.now.Add(retention)
	}
	delete(a.tagsByID, s.id)
	a.saveForStaleReads(s.id, a.now)
	return nil
}

func (a *Account) whyNotDelete(s *asset) error {
	switch {
	case s.snapshot != nil && s.snapshot.Locked:
		return refuse("SnapshotLocked", "The snapshot '%s' is locked.", s.id)
	case s.snapshot != nil && hasKey(s.tags, []string{"aws:backup:*"}):
		return refuse(codeInvalidValue, "The snapshot '%s' is managed by AWS Backup and cannot be deleted through EC2.",
			s.id)
	case s.snapshot != nil:
		for _, image := range a.assets[resource.KindImage] {
			if !image.deleted() && slices.Contains(image.image.Snapshots, s.id) {
				return refuse("InvalidSnapshot.InUse", "The snapshot %s is currently in use by %s", s.id, image.id)
			}
		}
	case s.image != nil && s.image.Locked:
		return refuse("OperationNotPermitted", "The image '%s' has deregistration protection.", s.id)
	case s.address != nil && s.address.Locked:
		return refuse("InvalidAddress.Locked", "The address '%s' has a reverse DNS record.", s.id)
	case s.address != nil:
		return whyManaged(s.id, s.address.Operator)
	case s.nic != nil && s.hostID() != "":
		return refuse("InvalidNetworkInterface.InUse", "The network interface '%s' is currently in use.", s.id)
	case s.nic != nil:
		return whyManaged(s.id, s.nic.Operator)
	}
	return nil
}

func (a *Account) deleteVolume(id string) error {
	v, err := a.findVolume(id)
	switch {
	case err != nil:
		return err
	case v.host != nil:
		return refuse("VolumeInUse", "Volume %s is currently attached to %s", id, v.host.id)
	case v.spec.Operator != "":
		return whyManaged(v.id, v.spec.Operator)
	}
	v.deleted = true
	a.saveForStaleReads(v.id, a.now)
	detail := map[string]string{"event": "deleteVolume", "result": "deleted", "cause": "", "request-id": a.NewID()}
	a.emit("aws.ec2", VolumeNotification, arnOf(v.id), encode(detail))
	return nil
}

func (a *Account) deleteInstance(id string) error {
	in, err := a.findInstance(id)
	switch {
	case err != nil:
		return err
	case in.spec.TerminationProtection || in.spec.StopProtection:
		return refuse("OperationNotPermitted",
			"The instance '%s' may not be terminated. Modify its instance attribute and try again.", id)
	case in.spec.Operator != "":
		return whyManaged(in.id, in.spec.Operator)
	}
	a.terminate(in)
	return nil
}

func deletion[Reply any](ctx context.Context, c *client, kind resource.Kind, r *request) (*Reply, error) {
	return call(ctx, c, r, func() (*Reply, error) {
		if len(r.ids) != 1 {
			return nil, notModelled("deleting other than one resource in a call")
		}
		return new(Reply), c.deleteResource(kind, r.ids[0])
	})
}

func (c *client) DeleteVolume(
	ctx context.Context, in *ec2.DeleteVolumeInput, _ ...func(*ec2.Options),
) (*ec2.DeleteVolumeOutput, error) {
	r := changeOf("ec2:DeleteVolume", in.VolumeId, in.DryRun)
	return deletion[ec2.DeleteVolumeOutput](ctx, c, resource.KindVolume, r)
}

func (c *client) DeleteSnapshot(
	ctx context.Context, in *ec2.DeleteSnapshotInput, _ ...func(*ec2.Options),
) (*ec2.DeleteSnapshotOutput, error) {
	r := changeOf("ec2:DeleteSnapshot", in.SnapshotId, in.DryRun)
	return deletion[ec2.DeleteSnapshotOutput](ctx, c, resource.KindSnapshot, r)
}

func (c *client) DeregisterImage(
	ctx context.Context, in *ec2.DeregisterImageInput, _ ...func(*ec2.Options),
) (*ec2.DeregisterImageOutput, error) {
	if aws.ToBool(in.DeleteAssociatedSnapshots) {
		return nil, notModelled("deleting an image's snapshots with it")
	}
	r := changeOf("ec2:DeregisterImage", in.ImageId, in.DryRun)
	return deletion[ec2.DeregisterImageOutput](ctx, c, resource.KindImage, r)
}

func (c *client) ReleaseAddress(
	ctx context.Context, in *ec2.ReleaseAddressInput, _ ...func(*ec2.Options),
) (*ec2.ReleaseAddressOutput, error) {
	r := changeOf("ec2:ReleaseAddress", in.AllocationId, in.DryRun)
	return call(ctx, c, r, func() (*ec2.ReleaseAddressOutput, error) {
		s, err := c.findAsset(resource.KindAddress, r.ids[0])
		if err == nil && cmp.Or(s.address.BorderGroup, Region) != cmp.Or(aws.ToString(in.NetworkBorderGroup), Region) {
			return nil, refuse("InvalidAddress.NotFound", "The address %s is not in that network border group.", s.id)
		}
		return &ec2.ReleaseAddressOutput{}, c.deleteResource(resource.KindAddress, r.ids[0])
	})
}

func (c *client) DeleteNetworkInterface(
	ctx context.Context, in *ec2.DeleteNetworkInterfaceInput, _ ...func(*ec2.Options),
) (*ec2.DeleteNetworkInterfaceOutput, error) {
	r := changeOf("ec2:DeleteNetworkInterface", in.NetworkInterfaceId, in.DryRun)
	return deletion[ec2.DeleteNetworkInterfaceOutput](ctx, c, resource.KindInterface, r)
}

func (c *client) DeleteNatGateway(
	ctx context.Context, in *ec2.DeleteNatGatewayInput, _ ...func(*ec2.Options),
) (*ec2.DeleteNatGatewayOutput, error) {
	r := changeOf("ec2:DeleteNatGateway", in.NatGatewayId, in.DryRun)
	return deletion[ec2.DeleteNatGatewayOutput](ctx, c, resource.KindNATGateway, r)
}

func (c *client) TerminateInstances(
	ctx context.Context, in *ec2.TerminateInstancesInput, _ ...func(*ec2.Options),
) (*ec2.TerminateInstancesOutput, error) {
	r := &request{action: "ec2:TerminateInstances", ids: in.InstanceIds, change: true, dryRun: in.DryRun}
	return deletion[ec2.TerminateInstancesOutput](ctx, c, resource.KindInstance, r)
}
