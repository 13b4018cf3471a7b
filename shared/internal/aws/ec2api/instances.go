package ec2api

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/aws/paging"
	"github.com/burstguard/burstguard/shared/internal/aws/sdkvalue"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Instances reads the instances that exist among ids.
func (c Client) Instances(ctx context.Context, ids ...resource.ID) ([]resource.Instance, error) {
	return byFilter(ctx, "instance-id", ids, c.instances)
}

// InstancesWith reads the instances that the volumes are attached to.
func (c Client) InstancesWith(ctx context.Context, volumes ...resource.ID) ([]resource.Instance, error) {
	return byFilter(ctx, "block-device-mapping.volume-id", volumes, c.instances)
}

// InstancesTagged lists the instances that have any of the tag keys, or all instances if none is given.
func (c Client) InstancesTagged(ctx context.Context, keys ...string) ([]resource.Instance, error) {
	return c.instances(ctx, tagKeyFilter(keys)...)
}

// RunningInstances lists every instance that counts against the vCPU quotas, hidden managed ones included.
func (c Client) RunningInstances(ctx context.Context) ([]resource.Instance, error) {
	running := Filter("instance-state-name", string(resource.Running), string(resource.Pending))
	input := &ec2.DescribeInstancesInput{Filters: []types.Filter{running}, IncludeManagedResources: aws.Bool(true)}
	return c.listInstances(ctx, input)
}

// RunningOrStopped is RunningInstances with those that could be started again.
func (c Client) RunningOrStopped(ctx context.Context) ([]resource.Instance, error) {
	states := Filter("instance-state-name",
		string(resource.Running), string(resource.Pending), string(resource.Stopping), string(resource.Stopped))
	input := &ec2.DescribeInstancesInput{Filters: []types.Filter{states}, IncludeManagedResources: aws.Bool(true)}
	return c.listInstances(ctx, input)
}

func tagKeyFilter(keys []string) []types.Filter {
	if len(keys) == 0 {
		return nil
	}
	return []types.Filter{Filter("tag-key", keys...)}
}

func (c Client) instances(ctx context.Context, filters ...types.Filter) ([]resource.Instance, error) {
	return c.listInstances(ctx, &ec2.DescribeInstancesInput{Filters: filters})
}

func (c Client) listInstances(ctx context.Context, input *ec2.DescribeInstancesInput) ([]resource.Instance, error) {
	var all []resource.Instance
	input.MaxResults = pageSize(input.Filters, 1000)
	err := paging.Each(ctx, ec2.NewDescribeInstancesPaginator(c.API, input), func(page *ec2.DescribeInstancesOutput) {
		for _, reservation := range page.Reservations {
			for i := range reservation.Instances {
				all = append(all, Instance(&reservation.Instances[i]))
			}
		}
	})
	if err != nil {
		return nil, fmt.Errorf("listing instances: %w", err)
	}
	slices.SortFunc(all, func(a, b resource.Instance) int { return cmp.Compare(a.ID, b.ID) })
	return all, nil
}

// Instance converts the SDK's description of an instance.
func Instance(in *types.Instance) resource.Instance {
	placement, cpu := sdkvalue.OrZero(in.Placement), sdkvalue.OrZero(in.CpuOptions)
	out := resource.Instance{
		ID:                  resource.ID(aws.ToString(in.InstanceId)),
		Type:                resource.TypeName(in.InstanceType),
		State:               resource.RunState(sdkvalue.OrZero(in.State).Name),
		StateReason:         aws.ToString(sdkvalue.OrZero(in.StateReason).Code),
		StartedAt:           aws.ToTime(in.LaunchTime),
		Zone:                aws.ToString(placement.AvailabilityZone),
		Tags:                TagsOf(in.Tags),
		Platform:            resource.PlatformOf(aws.ToString(in.UsageOperation), aws.ToString(in.PlatformDetails)),
		DetailedMonitoring:  sdkvalue.OrZero(in.Monitoring).State == types.MonitoringStateEnabled,
		Architecture:        resource.Architecture(in.Architecture),
		Virtualization:      string(in.VirtualizationType),
		BootMode:            string(in.CurrentInstanceBootMode),
		ENA:                 aws.ToBool(in.EnaSupport),
		EBSOptimized:        aws.ToBool(in.EbsOptimized),
		TPM:                 aws.ToString(in.TpmSupport) != "",
		Enclave:             aws.ToBool(sdkvalue.OrZero(in.EnclaveOptions).Enabled),
		Weighting:           resource.Weighting(sdkvalue.OrZero(in.NetworkPerformanceOptions).BandwidthWeighting),
		VCPUs:               sdkvalue.Int(cpu.CoreCount) * sdkvalue.Int(cpu.ThreadsPerCore),
		Interfaces:          len(in.NetworkInterfaces),
		InstanceStoreRoot:   in.RootDeviceType == types.DeviceTypeInstanceStore,
		Lifecycle:           string(in.InstanceLifecycle),
		Operator:            OperatorOf(in.Operator),
		Hibernation:         aws.ToBool(sdkvalue.OrZero(in.HibernationOptions).Configured),
		PlacementGroup:      aws.ToString(placement.GroupName),
		Tenancy:             string(placement.Tenancy),
		CapacityReservation: aws.ToString(in.CapacityReservationId),
		Marketplace:         len(in.ProductCodes) > 0,
		LicenceTracked:      len(in.Licenses) > 0,
	}
	// The time of a stop is given only as text, such as "User initiated (2026-03-02 10:00:00 GMT)".
	if _, when, found := strings.Cut(aws.ToString(in.StateTransitionReason), "("); found {
		out.StoppedAt, _ = time.Parse("2006-01-02 15:04:05 MST)", when)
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

// AwsOwnedAddress is the owner of a public address that is not an Elastic IP.
const AwsOwnedAddress = "amazon"

func readInterfaces(out *resource.Instance, in *types.Instance) {
	for _, nic := range in.NetworkInterfaces {
		ipOwner := aws.ToString(sdkvalue.OrZero(nic.Association).IpOwnerId)
		express := sdkvalue.OrZero(sdkvalue.OrZero(nic.Attachment).EnaSrdSpecification)
		out.AddressesPerInterface = max(out.AddressesPerInterface, len(nic.PrivateIpAddresses))
		out.AutoPublicIP = out.AutoPublicIP || ipOwner == AwsOwnedAddress
		out.ENAExpress = out.ENAExpress || aws.ToBool(express.EnaSrdEnabled)
		out.EFA = out.EFA || slices.Contains([]string{"efa", "efa-only"}, aws.ToString(nic.InterfaceType))
		for _, address := range nic.PrivateIpAddresses {
			if !aws.ToBool(address.Primary) && address.Association != nil {
				out.SecondaryElasticIP = true
			}
		}
	}
}

// OperatorOf names the service that manages a resource, or is empty if none does.
func OperatorOf(response *types.OperatorResponse) string {
	if !aws.ToBool(sdkvalue.OrZero(response).Managed) {
		return ""
	}
	return cmp.Or(aws.ToString(response.Principal), "an AWS service")
}

// PlacementStrategy reads a placement group's strategy, which is empty if there is no such group.
func (c Client) PlacementStrategy(ctx context.Context, group string) (resource.PlacementStrategy, error) {
	input := &ec2.DescribePlacementGroupsInput{Filters: []types.Filter{Filter("group-name", group)}}
	reply, err := c.API.DescribePlacementGroups(ctx, input)
	if err != nil {
		return "", fmt.Errorf("reading placement group %s: %w", group, err)
	}
	if len(reply.PlacementGroups) == 0 {
		return "", nil
	}
	return resource.PlacementStrategy(reply.PlacementGroups[0].Strategy), nil
}

// StopProtected reports whether the instance refuses to be stopped.
func (c Client) StopProtected(ctx context.Context, id resource.ID) (bool, error) {
	reply, err := c.API.DescribeInstanceAttribute(ctx, &ec2.DescribeInstanceAttributeInput{
		InstanceId: aws.String(string(id)), Attribute: types.InstanceAttributeNameDisableApiStop,
	})
	if err != nil {
		return false, fmt.Errorf("reading the stop protection of %s: %w", id, err)
	}
	return aws.ToBool(sdkvalue.OrZero(reply.DisableApiStop).Value), nil
}

// StatusChecks reads the system, instance and attached-EBS checks. Xen types have none for EBS.
func (c Client) StatusChecks(ctx context.Context, id resource.ID) (resource.Health, error) {
	reply, err := c.API.DescribeInstanceStatus(ctx, &ec2.DescribeInstanceStatusInput{
		InstanceIds: []string{string(id)}, IncludeAllInstances: aws.Bool(true),
	})
	if err != nil {
		return resource.Undecided, fmt.Errorf("reading the status checks of %s: %w", id, err)
	}
	for _, status := range reply.InstanceStatuses {
		if health := healthOf(status); health != resource.Undecided {
			return health, nil
		}
	}
	return resource.Undecided, nil
}

// MemberChecks reads the status checks of several instances. One that EC2 does not know yet leaves its batch out.
func (c Client) MemberChecks(ctx context.Context, ids []resource.ID) (map[resource.ID]resource.Health, error) {
	checks := map[resource.ID]resource.Health{}
	for batch := range slices.Chunk(ids, maxStatusIDs) {
		input := &ec2.DescribeInstanceStatusInput{
			InstanceIds: sdkvalue.Strings(batch), IncludeAllInstances: aws.Bool(true),
		}
		reply, err := c.API.DescribeInstanceStatus(ctx, input)
		if err != nil && awserr.Classify(err) != awserr.Gone {
			return checks, fmt.Errorf("reading the members' status checks: %w", err)
		}
		for _, status := range sdkvalue.OrZero(reply).InstanceStatuses {
			checks[resource.ID(aws.ToString(status.InstanceId))] = healthOf(status)
		}
	}
	return checks, nil
}

// TerminationProtected reports whether the instance refuses to be terminated.
func (c Client) TerminationProtected(ctx context.Context, id resource.ID) (bool, error) {
	reply, err := c.API.DescribeInstanceAttribute(ctx, &ec2.DescribeInstanceAttributeInput{
		InstanceId: aws.String(string(id)), Attribute: types.InstanceAttributeNameDisableApiTermination,
	})
	return aws.ToBool(sdkvalue.OrZero(sdkvalue.OrZero(reply).DisableApiTermination).Value), err
}

// maxStatusIDs is the most instances that one DescribeInstanceStatus may name.
const maxStatusIDs = 100

func healthOf(status types.InstanceStatus) resource.Health {
	system := sdkvalue.OrZero(status.SystemStatus).Status
	guest := sdkvalue.OrZero(status.InstanceStatus).Status
	ebs := sdkvalue.OrZero(status.AttachedEbsStatus).Status
	switch {
	case slices.Contains([]types.SummaryStatus{system, guest, ebs}, types.SummaryStatusImpaired):
		return resource.Impaired
	case system == types.SummaryStatusOk && guest == types.SummaryStatusOk && ebs != types.SummaryStatusInitializing:
		return resource.Healthy
	}
	return resource.Undecided
}
