package account

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

func typeName(info *types.InstanceTypeInfo) string { return string(info.InstanceType) }

var typeListing = listing[*types.InstanceTypeInfo]{
	pager:  ec2Pager("types", 100, 100),
	fields: map[string]func(*types.InstanceTypeInfo) string{"instance-type": typeName},
}

func (a *Account) inRegion(name string) bool {
	return len(a.scenario.RegionTypes) == 0 || a.scenario.RegionTypes.Match(resource.TypeName(name))
}

func (a *Account) regionTypes() []*types.InstanceTypeInfo {
	elsewhere := func(info *types.InstanceTypeInfo) bool { return !a.inRegion(typeName(info)) }
	return slices.DeleteFunc(slices.Clone(a.market.infos), elsewhere)
}

func (a *Account) findType(name string) (*types.InstanceTypeInfo, error) {
	i := slices.IndexFunc(a.market.infos, func(info *types.InstanceTypeInfo) bool { return typeName(info) == name })
	if i < 0 || !a.inRegion(name) {
		return nil, refuse("InvalidInstanceType", "The following supplied instance types do not exist: [%s]", name)
	}
	return a.market.infos[i], nil
}

func (c *client) DescribeInstanceTypes(
	ctx context.Context, in *ec2.DescribeInstanceTypesInput, _ ...func(*ec2.Options),
) (*ec2.DescribeInstanceTypesOutput, error) {
	r := &request{action: "ec2:DescribeInstanceTypes", dryRun: in.DryRun}
	return call(ctx, c, r, func() (*ec2.DescribeInstanceTypesOutput, error) {
		if len(in.InstanceTypes) > typeListing.most {
			return nil, refuse(codeInvalidValue, "At most %d instance types can be named", typeListing.most)
		}
		q := query{convert[string](in.InstanceTypes), in.Filters, in.MaxResults, in.NextToken}
		found, next, err := typeListing.list(c.regionTypes(), c.findType, q)
		out := &ec2.DescribeInstanceTypesOutput{
			NextToken:     next,
			InstanceTypes: make([]types.InstanceTypeInfo, len(found)),
		}
		for i, info := range found {
			out.InstanceTypes[i] = *info
		}
		return out, err
	})
}

func (c *client) DescribeInstanceTypeOfferings(
	ctx context.Context, in *ec2.DescribeInstanceTypeOfferingsInput, _ ...func(*ec2.Options),
) (*ec2.DescribeInstanceTypeOfferingsOutput, error) {
	r := &request{action: "ec2:DescribeInstanceTypeOfferings", dryRun: in.DryRun}
	return call(ctx, c, r, func() (*ec2.DescribeInstanceTypeOfferingsOutput, error) {
		locationType, location := types.LocationTypeRegion, Region
		switch in.LocationType {
		case "", types.LocationTypeRegion:
		case types.LocationTypeAvailabilityZone:
			locationType, location = in.LocationType, Zone
		default:
			return nil, notModelled("offerings by " + string(in.LocationType))
		}
		offerings := listing[*types.InstanceTypeInfo]{
			pager: ec2Pager("offerings", 1000, 1000),
			fields: map[string]func(*types.InstanceTypeInfo) string{
				"instance-type": typeName,
				"location":      func(*types.InstanceTypeInfo) string { return location },
			},
		}
		q := query{filters: in.Filters, size: in.MaxResults, token: in.NextToken}
		found, next, err := offerings.list(c.regionTypes(), nil, q)
		out := &ec2.DescribeInstanceTypeOfferingsOutput{NextToken: next}
		for _, info := range found {
			if location == Region || !c.scenario.NotOffered.Match(resource.TypeName(info.InstanceType)) {
				out.InstanceTypeOfferings = append(out.InstanceTypeOfferings, types.InstanceTypeOffering{
					InstanceType: info.InstanceType,
					LocationType: locationType,
					Location:     &location,
				})
			}
		}
		return out, err
	})
}

func support[T ~string](supported bool) T {
	if supported {
		return T(resource.Supported)
	}
	return T(resource.Unsupported)
}

func describeType(t resource.InstanceType) *types.InstanceTypeInfo {
	cores := cpuOptions(t)
	info := &types.InstanceTypeInfo{
		InstanceType:                  types.InstanceType(t.Name),
		Hypervisor:                    types.InstanceTypeHypervisor(t.Hypervisor),
		BareMetal:                     new(t.Metal()),
		BurstablePerformanceSupported: &t.Burstable,
		HibernationSupported:          &t.Hibernation,
		InstanceStorageSupported:      &t.InstanceStore,
		VCpuInfo: &types.VCpuInfo{
			DefaultVCpus:          int32Of(t.VCPUs),
			DefaultCores:          cores.CoreCount,
			DefaultThreadsPerCore: cores.ThreadsPerCore,
		},
		MemoryInfo: &types.MemoryInfo{SizeInMiB: new(int64(t.Memory))},
		ProcessorInfo: &types.ProcessorInfo{
			SupportedArchitectures: convert[types.ArchitectureType](t.Architectures),
		},
		SupportedVirtualizationTypes: convert[types.VirtualizationType](t.Virtualizations),
		SupportedBootModes:           convert[types.BootModeType](t.BootModes),
		SupportedRootDeviceTypes:     []types.RootDeviceType{types.RootDeviceTypeEbs},
		SupportedUsageClasses:        []types.UsageClassType{types.UsageClassTypeOnDemand, types.UsageClassTypeSpot},
		NitroTpmSupport:              support[types.NitroTpmSupport](t.TPM),
		NitroEnclavesSupport:         support[types.NitroEnclavesSupport](t.Enclaves),
		PlacementGroupInfo: &types.PlacementGroupInfo{
			SupportedStrategies: convert[types.PlacementGroupStrategy](t.Placements),
		},
		NetworkInfo: &types.NetworkInfo{
			EnaSupport:                types.EnaSupport(t.ENA),
			EnaSrdSupported:           &t.ENAExpress,
			EfaSupported:              &t.EFA,
			MaximumNetworkInterfaces:  int32Of(t.MaxInterfaces),
			Ipv4AddressesPerInterface: int32Of(t.AddressesPerInterface),
			BandwidthWeightings:       convert[types.BandwidthWeightingType](t.Weightings),
			DefaultNetworkCardIndex:   int32Of(0),
			NetworkCards: []types.NetworkCardInfo{{
				NetworkCardIndex:        int32Of(0),
				BaselineBandwidthInGbps: new(float64(t.Network.Baseline)),
				PeakBandwidthInGbps:     new(float64(t.Network.Peak)),
			}},
		},
		EbsInfo: &types.EbsInfo{
			EbsOptimizedSupport: types.EbsOptimizedSupport(t.EBSOptimized), NvmeSupport: types.EbsNvmeSupport(t.NVMe),
			MaximumEbsAttachments: int32Of(t.MaxVolumes), AttachmentLimitType: types.AttachmentLimitTypeDedicated,
		},
	}
	if t.SharedAttachments {
		info.EbsInfo.AttachmentLimitType = types.AttachmentLimitTypeShared
	}
	if t.EBSIOPS.Peak > 0 {
		baseline, peak := float64(t.EBSThroughput.Baseline), float64(t.EBSThroughput.Peak)
		info.EbsInfo.EbsOptimizedInfo = &types.EbsOptimizedInfo{
			BaselineIops: int32Of(t.EBSIOPS.Baseline), MaximumIops: int32Of(t.EBSIOPS.Peak),
			BaselineThroughputInMBps: &baseline, MaximumThroughputInMBps: &peak,
			BaselineBandwidthInMbps: new(int32(8 * baseline)), MaximumBandwidthInMbps: new(int32(8 * peak)),
		}
	}
	if t.Accelerated {
		info.GpuInfo = &types.GpuInfo{}
	}
	return info
}
