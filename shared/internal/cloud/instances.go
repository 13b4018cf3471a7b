package cloud

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/burstguard/burstguard/shared/internal/resource"
)

// Instances reads the instances that exist among ids.
func (c Clients) Instances(ctx context.Context, ids ...resource.ID) ([]resource.Instance, error) {
	return c.instancesBy(ctx, "instance-id", ids)
}

// InstancesWith reads the instances that the volumes are attached to.
func (c Clients) InstancesWith(ctx context.Context, volumes ...resource.ID) ([]resource.Instance, error) {
	return c.instancesBy(ctx, "block-device-mapping.volume-id", volumes)
}

func (c Clients) instancesBy(ctx context.Context, name string, ids []resource.ID) ([]resource.Instance, error) {
	return byFilter(name, ids, func(filters ...types.Filter) ([]resource.Instance, error) { return c.instances(ctx, filters...) })
}

// InstancesTagged lists the instances that have any of the tag keys, or all instances if none is given.
func (c Clients) InstancesTagged(ctx context.Context, keys ...string) ([]resource.Instance, error) {
	return c.instances(ctx, tagKeyFilter(keys)...)
}

// RunningInstances lists every instance that counts against the vCPU quotas, with the managed ones that an account can hide.
func (c Clients) RunningInstances(ctx context.Context) ([]resource.Instance, error) {
	running := filter("instance-state-name", string(resource.Running), string(resource.Pending))
	return c.listInstances(ctx, &ec2.DescribeInstancesInput{Filters: []types.Filter{running}, IncludeManagedResources: aws.Bool(true)})
}

func tagKeyFilter(keys []string) []types.Filter {
	if len(keys) == 0 {
		return nil
	}
	return []types.Filter{filter("tag-key", keys...)}
}

func (c Clients) instances(ctx context.Context, filters ...types.Filter) ([]resource.Instance, error) {
	return c.listInstances(ctx, &ec2.DescribeInstancesInput{Filters: filters})
}

func (c Clients) listInstances(ctx context.Context, input *ec2.DescribeInstancesInput) ([]resource.Instance, error) {
	var all []resource.Instance
	input.MaxResults = pageSize(input.Filters, 1000)
	err := eachPage(ctx, ec2.NewDescribeInstancesPaginator(c.EC2, input), func(page *ec2.DescribeInstancesOutput) {
		for _, reservation := range page.Reservations {
			for i := range reservation.Instances {
				all = append(all, instance(&reservation.Instances[i]))
			}
		}
	})
	if err != nil {
		return nil, fmt.Errorf("listing instances: %w", err)
	}
	slices.SortFunc(all, func(a, b resource.Instance) int { return cmp.Compare(a.ID, b.ID) })
	return all, nil
}

func instance(in *types.Instance) resource.Instance {
	placement, cpu := orZero(in.Placement), orZero(in.CpuOptions)
	out := resource.Instance{
		ID:                  resource.ID(aws.ToString(in.InstanceId)),
		Type:                resource.TypeName(in.InstanceType),
		State:               resource.RunState(orZero(in.State).Name),
		StateReason:         aws.ToString(orZero(in.StateReason).Code),
		StartedAt:           aws.ToTime(in.LaunchTime),
		Zone:                aws.ToString(placement.AvailabilityZone),
		Tags:                tags(in.Tags),
		Platform:            resource.Platform(aws.ToString(in.PlatformDetails)),
		DetailedMonitoring:  orZero(in.Monitoring).State == types.MonitoringStateEnabled,
		Architecture:        resource.Architecture(in.Architecture),
		Virtualization:      string(in.VirtualizationType),
		BootMode:            string(in.CurrentInstanceBootMode),
		ENA:                 aws.ToBool(in.EnaSupport),
		EBSOptimized:        aws.ToBool(in.EbsOptimized),
		TPM:                 aws.ToString(in.TpmSupport) != "",
		Enclave:             aws.ToBool(orZero(in.EnclaveOptions).Enabled),
		Weighting:           resource.Weighting(orZero(in.NetworkPerformanceOptions).BandwidthWeighting),
		VCPUs:               number(cpu.CoreCount) * number(cpu.ThreadsPerCore),
		Interfaces:          len(in.NetworkInterfaces),
		InstanceStoreRoot:   in.RootDeviceType == types.DeviceTypeInstanceStore,
		Lifecycle:           string(in.InstanceLifecycle),
		Operator:            operator(in.Operator),
		Hibernation:         aws.ToBool(orZero(in.HibernationOptions).Configured),
		PlacementGroup:      aws.ToString(placement.GroupName),
		Tenancy:             string(placement.Tenancy),
		CapacityReservation: aws.ToString(in.CapacityReservationId),
		Marketplace:         len(in.ProductCodes) > 0,
	}
	if out.Weighting == resource.WeightDefault {
		out.Weighting = ""
	}
	if out.Platform == "" {
		out.Platform = resource.Linux
		if in.Platform != "" {
			out.Platform = resource.Windows
		}
	}
	for _, mapping := range in.BlockDeviceMappings {
		if mapping.Ebs != nil {
			out.Volumes = append(out.Volumes, resource.ID(aws.ToString(mapping.Ebs.VolumeId)))
		}
	}
	readInterfaces(&out, in)
	return out
}

// awsOwnedAddress is the owner of a public address that is not an Elastic IP.
const awsOwnedAddress = "amazon"

func readInterfaces(out *resource.Instance, in *types.Instance) {
	for _, nic := range in.NetworkInterfaces {
		out.AddressesPerInterface = max(out.AddressesPerInterface, len(nic.PrivateIpAddresses))
		out.AutoPublicIP = out.AutoPublicIP || aws.ToString(orZero(nic.Association).IpOwnerId) == awsOwnedAddress
		out.ENAExpress = out.ENAExpress || aws.ToBool(orZero(orZero(nic.Attachment).EnaSrdSpecification).EnaSrdEnabled)
		out.EFA = out.EFA || slices.Contains([]string{"efa", "efa-only"}, aws.ToString(nic.InterfaceType))
		for _, address := range nic.PrivateIpAddresses {
			out.SecondaryElasticIP = out.SecondaryElasticIP || (!aws.ToBool(address.Primary) && address.Association != nil)
		}
	}
}

func tags(list []types.Tag) resource.Tags {
	byKey := make(resource.Tags, len(list))
	for _, tag := range list {
		byKey[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	return byKey
}

func operator(response *types.OperatorResponse) string {
	if !aws.ToBool(orZero(response).Managed) {
		return ""
	}
	return cmp.Or(aws.ToString(response.Principal), "an AWS service")
}

// PlacementStrategy reads a placement group's strategy, which is empty if there is no such group.
func (c Clients) PlacementStrategy(ctx context.Context, group string) (resource.PlacementStrategy, error) {
	reply, err := c.EC2.DescribePlacementGroups(ctx, &ec2.DescribePlacementGroupsInput{Filters: []types.Filter{filter("group-name", group)}})
	if err != nil {
		return "", fmt.Errorf("reading placement group %s: %w", group, err)
	}
	if len(reply.PlacementGroups) == 0 {
		return "", nil
	}
	return resource.PlacementStrategy(reply.PlacementGroups[0].Strategy), nil
}

// StopProtected reports whether the instance refuses to be stopped.
func (c Clients) StopProtected(ctx context.Context, id resource.ID) (bool, error) {
	reply, err := c.EC2.DescribeInstanceAttribute(ctx, &ec2.DescribeInstanceAttributeInput{
		InstanceId: aws.String(string(id)), Attribute: types.InstanceAttributeNameDisableApiStop,
	})
	if err != nil {
		return false, fmt.Errorf("reading the stop protection of %s: %w", id, err)
	}
	return aws.ToBool(orZero(reply.DisableApiStop).Value), nil
}

// Health is the result of an instance's status checks.
type Health string

// The results. No answer is Undecided, never Healthy.
const (
	Healthy   Health = "healthy"
	Impaired  Health = "impaired"
	Undecided Health = "undecided"
)

// StatusChecks reads the system, instance and attached-EBS checks. Xen types have none for EBS.
func (c Clients) StatusChecks(ctx context.Context, id resource.ID) (Health, error) {
	reply, err := c.EC2.DescribeInstanceStatus(ctx, &ec2.DescribeInstanceStatusInput{
		InstanceIds: []string{string(id)}, IncludeAllInstances: aws.Bool(true),
	})
	if err != nil {
		return Undecided, fmt.Errorf("reading the status checks of %s: %w", id, err)
	}
	for _, status := range reply.InstanceStatuses {
		system, guest, ebs := orZero(status.SystemStatus).Status, orZero(status.InstanceStatus).Status, orZero(status.AttachedEbsStatus).Status
		switch {
		case slices.Contains([]types.SummaryStatus{system, guest, ebs}, types.SummaryStatusImpaired):
			return Impaired, nil
		case system == types.SummaryStatusOk && guest == types.SummaryStatusOk && ebs != types.SummaryStatusInitializing:
			return Healthy, nil
		}
	}
	return Undecided, nil
}
