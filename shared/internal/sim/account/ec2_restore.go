package account

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/physics"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

func (a *Account) findComplete(kind resource.Kind, id *string) (*asset, error) {
	s, err := a.findAsset(kind, aws.ToString(id))
	if err == nil && (s.doomed || a.now.Before(s.readyAt)) {
		return nil, refuse("IncorrectState", "The %s '%s' is not complete.", kind, s.id)
	}
	return s, err
}

// volumeFrom makes a volume, which has the key of its snapshot.
func (a *Account) volumeFrom(s *asset, spec *scenario.Volume) *volume {
	spec.ID = a.newResourceID("vol")
	if s.disk != nil {
		spec.KMSKey = s.disk.KMSKey
	}
	v := a.addVolume(spec)
	v.createdAt, v.origin = a.now, s.id
	a.saveForStaleReads(v.id, a.now)
	return v
}

func (c *client) CreateVolume(
	ctx context.Context, in *ec2.CreateVolumeInput, _ ...func(*ec2.Options),
) (*ec2.CreateVolumeOutput, error) {
	r := changeOf("ec2:CreateVolume", in.SnapshotId, in.DryRun)
	return call(ctx, c, r, func() (*ec2.CreateVolumeOutput, error) {
		tags, err := c.tagsAtCreation(r.action, in.TagSpecifications, resource.KindVolume)
		if err != nil {
			return nil, err
		}
		if in.SnapshotId == nil {
			return c.createEmptyVolume(in, tags)
		}
		s, err := c.findComplete(resource.KindSnapshot, in.SnapshotId)
		if err != nil {
			return nil, err
		}
		spec := &scenario.Volume{
			Type:        cmp.Or(resource.VolumeType(in.VolumeType), resource.GP2),
			Size:        cmp.Or(resource.GiB(aws.ToInt32(in.Size)), s.snapshot.Size),
			IOPS:        resource.IOPS(aws.ToInt32(in.Iops)),
			Throughput:  resource.MiBps(aws.ToInt32(in.Throughput)),
			MultiAttach: aws.ToBool(in.MultiAttachEnabled),
			Tags:        tags,
		}
		if refusal := physics.CheckSpec(spec.Spec()); refusal != nil {
			return nil, refuse(codeInvalidValue, "%s", refusal.Reason)
		}
		if aws.ToString(in.AvailabilityZone) != Zone || spec.Size < s.snapshot.Size {
			return nil, refuse(codeInvalidValue, "A volume needs the zone %s, and at least its snapshot's size.", Zone)
		}
		v := c.volumeFrom(s, spec)
		return &ec2.CreateVolumeOutput{VolumeId: new(string(v.id)), State: types.VolumeStateCreating}, nil
	})
}

func (c *client) RunInstances(
	ctx context.Context, in *ec2.RunInstancesInput, _ ...func(*ec2.Options),
) (*ec2.RunInstancesOutput, error) {
	if in.LaunchTemplate != nil {
		return c.tryLaunch(ctx, in)
	}
	r := changeOf("ec2:RunInstances", in.ImageId, in.DryRun)
	return call(ctx, c, r, func() (*ec2.RunInstancesOutput, error) {
		tags, err := c.tagsAtCreation(r.action, in.TagSpecifications, resource.KindInstance)
		if err != nil {
			return nil, err
		}
		if aws.ToString(in.ImageId) == publicImage {
			return c.runPublicImage(in, tags)
		}
		image, err := c.findComplete(resource.KindImage, in.ImageId)
		kind, known := c.market.Find(resource.TypeName(in.InstanceType))
		switch {
		case err != nil:
			return nil, err
		case !known:
			return nil, refuse(codeInvalidValue, "Invalid value '%s' for InstanceType.", in.InstanceType)
		case aws.ToInt32(in.MinCount) != 1 || aws.ToInt32(in.MaxCount) != 1:
			return nil, notModelled("launching other than one instance")
		}
		if err := c.whyNoVCPUs(kind); err != nil {
			return nil, err
		}
		spec := &scenario.Instance{ID: c.newResourceID("i"), Type: kind.Name, Image: image.id, Tags: tags}
		c.Launch(spec)
		for i, id := range image.image.Snapshots {
			s := c.assetsByID[id]
			assumed := &scenario.Volume{Type: resource.GP2, Size: max(s.snapshot.Size, 1), Root: i == 0}
			original := cmp.Or(s.disk, assumed)
			c.volumeFrom(s, &scenario.Volume{
				Type:       original.Type,
				Size:       original.Size,
				IOPS:       original.IOPS,
				Throughput: original.Throughput,
				Root:       original.Root,
				AttachedTo: spec.ID,
			})
		}
		c.saveForStaleReads(spec.ID, c.now)
		return &ec2.RunInstancesOutput{Instances: []types.Instance{c.describeInstance(c.instancesByID[spec.ID])}}, nil
	})
}

// AllocateAddress gives back an address that the account has released.
func (c *client) AllocateAddress(
	ctx context.Context, in *ec2.AllocateAddressInput, _ ...func(*ec2.Options),
) (*ec2.AllocateAddressOutput, error) {
	ip := aws.ToString(in.Address)
	r := &request{action: "ec2:AllocateAddress", change: true, detail: ip, dryRun: in.DryRun}
	return call(ctx, c, r, func() (*ec2.AllocateAddressOutput, error) {
		released := false
		for _, s := range c.assets[resource.KindAddress] {
			if s.name == ip {
				released = s.deleted()
			}
		}
		if !released {
			return nil, refuse("InvalidAddress.NotFound", "Address '%s' not found.", ip)
		}
		id := c.newResourceID("eipalloc")
		c.addAsset(&asset{id: id, address: &scenario.Address{ID: id}, name: ip, createdAt: c.now}, nil)
		return &ec2.AllocateAddressOutput{AllocationId: new(string(id)), PublicIp: &ip}, nil
	})
}
