package assets

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"

	"github.com/burstguard/burstguard/shared/internal/aws/ec2api"
	"github.com/burstguard/burstguard/shared/internal/aws/paging"
	"github.com/burstguard/burstguard/shared/internal/aws/sdkvalue"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

var phases = map[string]resource.Phase{
	"available": resource.Settled, "in-use": resource.Settled, "completed": resource.Settled,
	"disabled": resource.Settled, "running": resource.Settled, "stopped": resource.Settled,

	"error": resource.Broken, "failed": resource.Broken, "invalid": resource.Broken,

	"deleting": resource.Deleted, "deleted": resource.Deleted, "deregistered": resource.Deleted,
	"recoverable": resource.Deleted, "shutting-down": resource.Deleted, "terminated": resource.Deleted,
}

func newAsset[State ~string](id *string, state State, list []types.Tag) resource.Asset {
	phase := cmp.Or(phases[string(state)], resource.Changing)
	return resource.Asset{ID: resource.ID(aws.ToString(id)), Tags: ec2api.TagsOf(list), Phase: phase}
}

// ips spells addresses as RecordReferences does, and leaves out those that are not set.
func ips(texts ...*string) []string {
	var all []string
	for _, text := range texts {
		if ip, err := netip.ParseAddr(aws.ToString(text)); err == nil {
			all = append(all, ip.String())
		}
	}
	return all
}

func volumeAsset(in *types.Volume) resource.Asset {
	a, v := newAsset(in.VolumeId, in.State, nil), ec2api.VolumeOf(in)
	a.Tags, a.CreatedAt, a.Operator = v.Tags, v.CreatedAt, v.Operator
	a.Size = v.Spec.Size
	a.UsedBy = string(v.AttachedTo)
	a.Blueprint = resource.Blueprint{Zone: v.Zone, Volume: v.Spec, MultiAttach: v.MultiAttach}
	if in.State == types.VolumeStateInUse || len(in.Attachments) > 0 {
		a.UsedBy = cmp.Or(a.UsedBy, "a service")
	}
	if v.Outpost {
		a.Lock = "it is on an Outpost, where restore cannot put it back"
	}
	return a
}

func snapshotAsset(in *types.Snapshot) resource.Asset {
	a := newAsset(in.SnapshotId, in.State, in.Tags)
	a.CreatedAt = aws.ToTime(in.StartTime)
	a.Size = resource.GiB(sdkvalue.Int(in.VolumeSize))
	a.Source = resource.ID(aws.ToString(in.VolumeId))
	// A copy has no real volume, only an id such as vol-ffffffff.
	a.Copy = strings.Trim(strings.TrimPrefix(string(a.Source), "vol-"), "f") == ""
	a.Archived = in.StorageTier == types.StorageTierArchive || in.RestoreExpiryTime != nil
	return a
}

func imageAsset(in *types.Image) resource.Asset {
	a := newAsset(in.ImageId, in.State, in.Tags)
	a.CreatedAt, _ = time.Parse(time.RFC3339, aws.ToString(in.CreationDate)) // the zero time counts as recent
	if launched := aws.ToString(in.LastLaunchedTime); launched != "" {
		var err error
		if a.UsedAt, err = time.Parse(time.RFC3339, launched); err != nil {
			a.UsedBy = "a launch at " + launched
		}
	}
	a.Public = aws.ToBool(in.Public)
	a.Copy = aws.ToString(in.SourceImageId) != "" && aws.ToString(in.SourceInstanceId) == ""
	switch protection := aws.ToString(in.DeregistrationProtection); {
	case protection != "" && protection != "disabled":
		a.Lock = "its deregistration protection is " + protection
	case in.State == types.ImageStateDisabled:
		a.Lock = "somebody disabled it rather than deleting it"
	case in.RootDeviceType == types.DeviceTypeInstanceStore:
		a.Lock = "it is backed by instance store, which the Recycle Bin cannot hold"
	}
	for _, mapping := range in.BlockDeviceMappings {
		if disk := sdkvalue.OrZero(mapping.Ebs); disk.SnapshotId != nil {
			a.Parts = append(a.Parts, resource.ID(*disk.SnapshotId))
			a.Size += resource.GiB(sdkvalue.Int(disk.VolumeSize))
		}
	}
	return a
}

func addressAsset(in *types.Address) resource.Asset {
	a := newAsset(in.AllocationId, "available", in.Tags)
	a.IP, a.Operator = aws.ToString(in.PublicIp), string(in.ServiceManaged)
	a.IPs = ips(in.PublicIp)
	a.UsedBy = cmp.Or(aws.ToString(in.InstanceId), aws.ToString(in.NetworkInterfaceId), aws.ToString(in.AssociationId))
	pool := cmp.Or(aws.ToString(in.CustomerOwnedIpv4Pool), aws.ToString(in.PublicIpv4Pool))
	if pool != "" && pool != ec2api.AwsOwnedAddress {
		a.Operator = "the address pool " + pool
	}
	if a.ID == "" {
		a.Phase = resource.Deleted // with no allocation there is nothing to release
	}
	return a
}

func interfaceAsset(in *types.NetworkInterface) resource.Asset {
	a := newAsset(in.NetworkInterfaceId, in.Status, in.TagSet)
	a.Operator = ec2api.OperatorOf(in.Operator)
	ordinary := in.InterfaceType == "" || in.InterfaceType == types.NetworkInterfaceTypeInterface
	if aws.ToBool(in.RequesterManaged) || !ordinary {
		a.Operator = cmp.Or(a.Operator, "an AWS service")
	}
	attachment, association := sdkvalue.OrZero(in.Attachment), sdkvalue.OrZero(in.Association)
	a.UsedBy = cmp.Or(aws.ToString(attachment.InstanceId), aws.ToString(association.PublicIp))
	for _, address := range in.PrivateIpAddresses {
		a.UsedBy = cmp.Or(a.UsedBy, aws.ToString(sdkvalue.OrZero(address.Association).PublicIp))
		a.IPs = append(a.IPs, ips(address.PrivateIpAddress, sdkvalue.OrZero(address.Association).PublicIp)...)
	}
	for _, address := range in.Ipv6Addresses {
		a.IPs = append(a.IPs, ips(address.Ipv6Address)...)
	}
	if in.Status != types.NetworkInterfaceStatusAvailable {
		a.UsedBy = cmp.Or(a.UsedBy, "a service")
	}
	return a
}

func gatewayAsset(in *types.NatGateway) resource.Asset {
	a := newAsset(in.NatGatewayId, in.State, in.Tags)
	a.CreatedAt = aws.ToTime(in.CreateTime)
	return a
}

func instanceAsset(in *types.Instance) resource.Asset {
	a, i := newAsset(in.InstanceId, sdkvalue.OrZero(in.State).Name, nil), ec2api.Instance(in)
	a.Tags, a.Operator, a.Platform = i.Tags, i.Operator, i.Platform
	a.UsedAt = i.StartedAt
	a.UsedBy = i.Tags[resource.GroupTag]
	a.Parts = i.Volumes
	a.Source = resource.ID(aws.ToString(in.ImageId))
	a.Running = i.State == resource.Running
	if a.Running {
		a.Instance = &i
	}
	a.IPs = ips(in.PrivateIpAddress, in.PublicIpAddress, in.Ipv6Address)
	a.StoppedAt = i.StoppedAt
	switch {
	case i.InstanceStoreRoot:
		a.Lock = "its root is instance store, which no backup holds"
	case i.Lifecycle != "":
		a.Lock = "it is a " + i.Lifecycle + " instance, which a request may replace"
	}
	a.Blueprint = resource.Blueprint{
		Zone:    i.Zone,
		Type:    i.Type,
		Subnet:  aws.ToString(in.SubnetId),
		Profile: aws.ToString(sdkvalue.OrZero(in.IamInstanceProfile).Arn),
		KeyPair: aws.ToString(in.KeyName),
	}
	for _, group := range in.SecurityGroups {
		a.Blueprint.SecurityGroups = append(a.Blueprint.SecurityGroups, aws.ToString(group.GroupId))
	}
	return a
}

// maxTaggedBalancers is how many load balancers DescribeTags takes.
const maxTaggedBalancers = 20

// balancerPage lists only the load balancers that have no targets. Classic ones have another API, and are not listed.
func (c Client) balancerPage(ctx context.Context, token *string) ([]resource.Asset, *string, error) {
	input := &elb.DescribeLoadBalancersInput{Marker: token, PageSize: aws.Int32(400)}
	page, err := c.Balancers.DescribeLoadBalancers(ctx, input)
	if err != nil || len(page.LoadBalancers) == 0 {
		return nil, sdkvalue.OrZero(page).NextMarker, err
	}
	groups := map[string][]*string{}
	pages := elb.NewDescribeTargetGroupsPaginator(c.Balancers, &elb.DescribeTargetGroupsInput{PageSize: aws.Int32(400)})
	err = paging.Each(ctx, pages, func(page *elb.DescribeTargetGroupsOutput) {
		for _, group := range page.TargetGroups {
			for _, arn := range group.LoadBalancerArns {
				groups[arn] = append(groups[arn], group.TargetGroupArn)
			}
		}
	})
	if err != nil {
		return nil, nil, err
	}
	var assets []resource.Asset
	var arns []string
	for _, balancer := range page.LoadBalancers {
		arn := aws.ToString(balancer.LoadBalancerArn)
		serves, err := c.anyTargets(ctx, groups[arn])
		if err != nil {
			return nil, nil, err
		}
		if !serves {
			arns = append(arns, arn)
			id := resource.BalancerID(aws.ToString(balancer.LoadBalancerName))
			assets = append(assets, resource.Asset{ID: id, Phase: resource.Settled, Tags: resource.Tags{}})
		}
	}
	for batch := range slices.Chunk(arns, maxTaggedBalancers) {
		reply, err := c.Balancers.DescribeTags(ctx, &elb.DescribeTagsInput{ResourceArns: batch})
		if err != nil {
			return nil, nil, err
		}
		for _, described := range reply.TagDescriptions {
			if i := slices.Index(arns, aws.ToString(described.ResourceArn)); i >= 0 {
				for _, tag := range described.Tags {
					assets[i].Tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
				}
			}
		}
	}
	return assets, page.NextMarker, nil
}

func (c Client) anyTargets(ctx context.Context, groups []*string) (bool, error) {
	for _, group := range groups {
		reply, err := c.Balancers.DescribeTargetHealth(ctx, &elb.DescribeTargetHealthInput{TargetGroupArn: group})
		if err != nil || len(reply.TargetHealthDescriptions) > 0 {
			return err == nil, err
		}
	}
	return false, nil
}
