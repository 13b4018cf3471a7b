package account

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/billing"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

func instanceID(in *instance) string    { return string(in.id) }
func instanceState(in *instance) string { return string(in.state) }

func instanceVolumes(in *instance) (ids []string) {
	for _, v := range in.volumes {
		ids = append(ids, string(v.id))
	}
	return ids
}

var (
	instanceListing = listing[*instance]{
		pager: ec2Pager("instances", 1000, everything),
		fields: map[string]func(*instance) string{
			"instance-id":          instanceID,
			"instance-state-name":  instanceState,
			"image-id":             (*instance).image,
			"instance-type":        func(in *instance) string { return string(in.kind.Name) },
			"placement-group-name": func(in *instance) string { return in.placement },
		},
		lists: map[string]func(*instance) []string{"block-device-mapping.volume-id": instanceVolumes},
		tags:  func(in *instance) resource.Tags { return in.tags },
	}
	statusListing = listing[*instance]{
		pager:  ec2Pager("statuses", 1000, everything),
		fields: map[string]func(*instance) string{"instance-state-name": instanceState},
	}
	creditListing = listing[*instance]{
		pager:  ec2Pager("credits", 1000, everything),
		fields: map[string]func(*instance) string{"instance-id": instanceID},
	}
	placementListing = listing[scenario.PlacementGroup]{
		pager: ec2Pager("placements", everything, everything),
		fields: map[string]func(scenario.PlacementGroup) string{
			"group-name": func(g scenario.PlacementGroup) string { return g.Name },
		},
	}
)

func (a *Account) listInstances(l listing[*instance], q query) ([]*instance, *string, error) {
	all, find := a.seenInstances()
	found, next, err := l.list(all, find, q)
	hidden := func(in *instance) bool { return !a.visible(in) }
	if slices.ContainsFunc(found, hidden) {
		found = slices.DeleteFunc(slices.Clone(found), hidden)
	}
	return found, next, err
}

func (c *client) DescribeInstances(
	ctx context.Context, in *ec2.DescribeInstancesInput, _ ...func(*ec2.Options),
) (*ec2.DescribeInstancesOutput, error) {
	r := &request{action: "ec2:DescribeInstances", ids: named(in.InstanceIds, in.Filters), dryRun: in.DryRun}
	return call(ctx, c, r, func() (*ec2.DescribeInstancesOutput, error) {
		q := query{in.InstanceIds, in.Filters, in.MaxResults, in.NextToken}
		found, next, err := c.listInstances(instanceListing, q)
		hidden := func(one *instance) bool { return c.hides(one.spec.Operator, in.IncludeManagedResources) }
		found = slices.DeleteFunc(slices.Clone(found), hidden)
		out := &ec2.DescribeInstancesOutput{NextToken: next, Reservations: make([]types.Reservation, len(found))}
		for i, one := range found {
			out.Reservations[i] = types.Reservation{
				OwnerId:   new(Number),
				Instances: []types.Instance{c.describeInstance(one)},
			}
		}
		return out, err
	})
}

// named is the resources that a read asks about, by id or by filter, for faults and hooks to go by.
func named(ids []string, filters []types.Filter) []string {
	for _, filter := range filters {
		switch aws.ToString(filter.Name) {
		case "instance-id", "volume-id", "attachment.instance-id":
			ids = slices.Concat(ids, filter.Values)
		}
	}
	return ids
}

var stateCodes = map[resource.RunState]int{
	resource.Pending:      0,
	resource.Running:      16,
	resource.ShuttingDown: 32,
	resource.Terminated:   48,
	resource.Stopping:     64,
	resource.Stopped:      80,
}

func sdkState(state resource.RunState) *types.InstanceState {
	return &types.InstanceState{Name: types.InstanceStateName(state), Code: int32Of(stateCodes[state])}
}

func (a *Account) describeInstance(in *instance) types.Instance {
	out := types.Instance{
		InstanceId:              new(string(in.id)),
		InstanceType:            types.InstanceType(a.reportedType(in)),
		ImageId:                 new(in.image()),
		State:                   sdkState(in.state),
		LaunchTime:              new(in.launchedAt),
		Tags:                    sdkTags(in.tags),
		Architecture:            types.ArchitectureValues(in.architecture()),
		VirtualizationType:      types.VirtualizationTypeHvm,
		Hypervisor:              types.HypervisorTypeXen, // on Nitro too
		CurrentInstanceBootMode: types.InstanceBootModeValues(in.bootMode()),
		PlatformDetails:         new(string(in.platform())),
		UsageOperation:          new(billing.OfferOf(in.platform()).Operation),
		EnaSupport:              new(in.ena),
		EbsOptimized:            new(in.ebsOptimized),
		CpuOptions:              cpuOptions(in.kind),
		RootDeviceName:          new(rootDevice),
		RootDeviceType:          types.DeviceTypeEbs,
		Monitoring:              &types.Monitoring{State: types.MonitoringStateDisabled},
		HibernationOptions:      &types.HibernationOptions{Configured: new(false)},
		EnclaveOptions:          &types.EnclaveOptions{Enabled: new(false)},
		Placement: &types.Placement{
			AvailabilityZone: new(Zone),
			GroupName:        new(in.placement),
			Tenancy:          types.TenancyDefault,
		},
		NetworkPerformanceOptions: &types.InstanceNetworkPerformanceOptions{
			BandwidthWeighting: types.InstanceBandwidthWeighting(in.weighting),
		},
	}
	if in.stateReason != "" {
		out.StateReason = &types.StateReason{Code: new(in.stateReason), Message: new(in.stateReason)}
		out.StateTransitionReason = new(in.stateReason)
		if in.stateReason == reasonUserStop {
			out.StateTransitionReason = new(in.stateSince.Format("User initiated (2006-01-02 15:04:05 GMT)"))
		}
	}
	if in.spec.DetailedMonitoring {
		out.Monitoring.State = types.MonitoringStateEnabled
	}
	if in.spec.InstanceStoreRoot {
		out.RootDeviceType = types.DeviceTypeInstanceStore
	}
	if in.spec.Spot {
		out.InstanceLifecycle = types.InstanceLifecycleTypeSpot
	}
	if in.platform().Windows() {
		out.Platform = "windows" // the SDK's constant has a capital that EC2 does not send
	}
	for _, v := range in.volumes {
		out.BlockDeviceMappings = append(out.BlockDeviceMappings, types.InstanceBlockDeviceMapping{
			DeviceName: new(v.device),
			Ebs: &types.EbsInstanceBlockDevice{
				VolumeId:            new(string(v.id)),
				Status:              types.AttachmentStatusAttached,
				AttachTime:          new(v.attachedAt),
				DeleteOnTermination: new(v.deletesWithHost()),
			},
		})
	}
	if in.state != resource.Terminated {
		describeNetwork(in, &out)
	}
	in.describeHardware(&out)
	return out
}

func cpuOptions(kind resource.InstanceType) *types.CpuOptions {
	threads := 2
	if kind.VCPUs%2 == 1 || kind.Name.Family() == "t2" || slices.Contains(kind.Architectures, resource.Arm) {
		threads = 1
	}
	return &types.CpuOptions{CoreCount: int32Of(kind.VCPUs / threads), ThreadsPerCore: int32Of(threads)}
}

func describeNetwork(in *instance, out *types.Instance) {
	out.PrivateIpAddress = new(fmt.Sprintf("10.0.%d.%d", in.index/250, 4+in.index%250))
	var association *types.InstanceNetworkInterfaceAssociation
	if in.publicIP != "" {
		out.PublicIpAddress = new(in.publicIP)
		association = &types.InstanceNetworkInterfaceAssociation{
			PublicIp:  out.PublicIpAddress,
			IpOwnerId: new("amazon"),
		}
		if in.elasticIP {
			association.IpOwnerId = new(Number)
		}
	}
	attachment := &types.InstanceNetworkInterfaceAttachment{
		DeviceIndex: int32Of(0),
		Status:      types.AttachmentStatusAttached,
	}
	if in.spec.ENAExpress {
		attachment.EnaSrdSpecification = &types.InstanceAttachmentEnaSrdSpecification{EnaSrdEnabled: new(true)}
	}
	out.NetworkInterfaces = []types.InstanceNetworkInterface{{
		NetworkInterfaceId: new(in.interfaceID(0)),
		InterfaceType:      new("interface"),
		Status:             types.NetworkInterfaceStatusInUse,
		Attachment:         attachment,
		Association:        association,
		PrivateIpAddress:   out.PrivateIpAddress,
		PrivateIpAddresses: []types.InstancePrivateIpAddress{
			{Primary: new(true), PrivateIpAddress: out.PrivateIpAddress, Association: association},
		},
	}}
}

func (c *client) DescribeInstanceStatus(
	ctx context.Context, in *ec2.DescribeInstanceStatusInput, _ ...func(*ec2.Options),
) (*ec2.DescribeInstanceStatusOutput, error) {
	r := &request{action: "ec2:DescribeInstanceStatus", ids: in.InstanceIds, dryRun: in.DryRun}
	return call(ctx, c, r, func() (*ec2.DescribeInstanceStatusOutput, error) {
		q := query{in.InstanceIds, in.Filters, in.MaxResults, in.NextToken}
		found, next, err := c.listInstances(statusListing, q)
		out := &ec2.DescribeInstanceStatusOutput{NextToken: next}
		for _, one := range found {
			if one.state == resource.Running || aws.ToBool(in.IncludeAllInstances) {
				out.InstanceStatuses = append(out.InstanceStatuses, c.describeStatus(one))
			}
		}
		return out, err
	})
}

func (a *Account) describeStatus(in *instance) types.InstanceStatus {
	host, guest := types.SummaryStatusOk, types.SummaryStatusOk
	switch {
	case in.state != resource.Running:
		host, guest = types.SummaryStatusNotApplicable, types.SummaryStatusNotApplicable
	case a.now.Sub(in.stateSince) < checksTake:
		host, guest = types.SummaryStatusInitializing, types.SummaryStatusInitializing
	case in.impaired():
		guest = types.SummaryStatusImpaired
	}
	status := types.InstanceStatus{
		InstanceId:       new(string(in.id)),
		AvailabilityZone: new(Zone),
		InstanceState:    sdkState(in.state),
		SystemStatus:     &types.InstanceStatusSummary{Status: host},
		InstanceStatus:   &types.InstanceStatusSummary{Status: guest},
	}
	if !in.kind.Xen() {
		status.AttachedEbsStatus = &types.EbsStatusSummary{Status: host}
	}
	return status
}

// DescribeInstanceCreditSpecifications lists only unlimited instances unless it is given ids.
func (c *client) DescribeInstanceCreditSpecifications(
	ctx context.Context, in *ec2.DescribeInstanceCreditSpecificationsInput, _ ...func(*ec2.Options),
) (*ec2.DescribeInstanceCreditSpecificationsOutput, error) {
	r := &request{
		action: "ec2:DescribeInstanceCreditSpecifications",
		ids:    named(in.InstanceIds, in.Filters),
		dryRun: in.DryRun,
	}
	return call(ctx, c, r, func() (*ec2.DescribeInstanceCreditSpecificationsOutput, error) {
		q := query{in.InstanceIds, in.Filters, in.MaxResults, in.NextToken}
		found, next, err := c.listInstances(creditListing, q)
		out := &ec2.DescribeInstanceCreditSpecificationsOutput{NextToken: next}
		for _, one := range found {
			if len(in.InstanceIds) > 0 || one.mode == resource.Unlimited {
				mode := string(cmp.Or(one.mode, resource.Standard))
				out.InstanceCreditSpecifications = append(out.InstanceCreditSpecifications,
					types.InstanceCreditSpecification{InstanceId: new(string(one.id)), CpuCredits: &mode})
			}
		}
		return out, err
	})
}

func (c *client) DescribeInstanceAttribute(
	ctx context.Context, in *ec2.DescribeInstanceAttributeInput, _ ...func(*ec2.Options),
) (*ec2.DescribeInstanceAttributeOutput, error) {
	r := &request{
		action:    "ec2:DescribeInstanceAttribute",
		ids:       []string{aws.ToString(in.InstanceId)},
		attribute: string(in.Attribute),
		dryRun:    in.DryRun,
	}
	return call(ctx, c, r, func() (*ec2.DescribeInstanceAttributeOutput, error) {
		one, err := c.findInstance(r.ids[0])
		if err != nil {
			return nil, err
		}
		out := &ec2.DescribeInstanceAttributeOutput{InstanceId: in.InstanceId}
		switch in.Attribute {
		case types.InstanceAttributeNameDisableApiStop:
			out.DisableApiStop = &types.AttributeBooleanValue{Value: new(one.spec.StopProtection)}
		case types.InstanceAttributeNameDisableApiTermination:
			out.DisableApiTermination = &types.AttributeBooleanValue{Value: new(one.spec.TerminationProtection)}
		case types.InstanceAttributeNameEbsOptimized:
			out.EbsOptimized = &types.AttributeBooleanValue{Value: new(one.ebsOptimized)}
		case types.InstanceAttributeNameInstanceType:
			out.InstanceType = &types.AttributeValue{Value: new(string(c.reportedType(one)))}
		default:
			return nil, notModelled(fmt.Sprintf("the instance attribute %q", in.Attribute))
		}
		return out, nil
	})
}

func (a *Account) findPlacementGroup(name string) (scenario.PlacementGroup, error) {
	group := scenario.PlacementGroup{Name: name, Strategy: a.strategyOf(name)}
	if group.Strategy == "" {
		return group, refuse("InvalidPlacementGroup.Unknown", "The placement group '%s' is unknown.", name)
	}
	return group, nil
}

func placementARN(name string) string { return Stack.ARN("ec2", "placement-group/"+name) }

func (c *client) DescribePlacementGroups(
	ctx context.Context, in *ec2.DescribePlacementGroupsInput, _ ...func(*ec2.Options),
) (*ec2.DescribePlacementGroupsOutput, error) {
	r := &request{action: "ec2:DescribePlacementGroups", dryRun: in.DryRun}
	return call(ctx, c, r, func() (*ec2.DescribePlacementGroupsOutput, error) {
		if len(in.GroupIds) > 0 {
			return nil, notModelled("placement group ids")
		}
		q := query{ids: in.GroupNames, filters: in.Filters}
		found, _, err := placementListing.list(c.placementGroups, c.findPlacementGroup, q)
		out := &ec2.DescribePlacementGroupsOutput{}
		for _, group := range found {
			out.PlacementGroups = append(out.PlacementGroups, types.PlacementGroup{
				GroupName: &group.Name, GroupArn: new(placementARN(group.Name)),
				Strategy: types.PlacementStrategy(group.Strategy), State: types.PlacementGroupStateAvailable,
			})
		}
		return out, err
	})
}
