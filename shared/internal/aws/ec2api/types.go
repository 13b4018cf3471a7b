package ec2api

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/burstguard/burstguard/shared/internal/aws/paging"
	"github.com/burstguard/burstguard/shared/internal/aws/sdkvalue"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// InstanceTypes lists the region's instance types, sorted by name.
func (c Client) InstanceTypes(ctx context.Context) ([]resource.InstanceType, error) {
	var all []resource.InstanceType
	pages := ec2.NewDescribeInstanceTypesPaginator(c.API, &ec2.DescribeInstanceTypesInput{MaxResults: aws.Int32(100)})
	err := paging.Each(ctx, pages, func(page *ec2.DescribeInstanceTypesOutput) {
		for _, info := range page.InstanceTypes {
			all = append(all, instanceType(info))
		}
	})
	if err != nil {
		return nil, fmt.Errorf("listing instance types: %w", err)
	}
	slices.SortFunc(all, func(a, b resource.InstanceType) int { return cmp.Compare(a.Name, b.Name) })
	return all, nil
}

// Offerings lists the types that a zone offers, sorted. An offering does not promise free capacity.
func (c Client) Offerings(ctx context.Context, zone string) ([]resource.TypeName, error) {
	var names []resource.TypeName
	pages := ec2.NewDescribeInstanceTypeOfferingsPaginator(c.API, &ec2.DescribeInstanceTypeOfferingsInput{
		LocationType: types.LocationTypeAvailabilityZone,
		Filters:      []types.Filter{Filter("location", zone)},
		MaxResults:   aws.Int32(1000),
	})
	err := paging.Each(ctx, pages, func(page *ec2.DescribeInstanceTypeOfferingsOutput) {
		for _, offering := range page.InstanceTypeOfferings {
			names = append(names, resource.TypeName(offering.InstanceType))
		}
	})
	if err != nil {
		return nil, fmt.Errorf("listing the types offered in %s: %w", zone, err)
	}
	slices.Sort(names)
	return names, nil
}

func instanceType(info types.InstanceTypeInfo) resource.InstanceType {
	ebs, network := sdkvalue.OrZero(info.EbsInfo), sdkvalue.OrZero(info.NetworkInfo)
	optimized := sdkvalue.OrZero(ebs.EbsOptimizedInfo)
	processor, placement := sdkvalue.OrZero(info.ProcessorInfo), sdkvalue.OrZero(info.PlacementGroupInfo)
	t := resource.InstanceType{
		Name:            resource.TypeName(info.InstanceType),
		VCPUs:           sdkvalue.Int(sdkvalue.OrZero(info.VCpuInfo).DefaultVCpus),
		Cores:           sdkvalue.Int(sdkvalue.OrZero(info.VCpuInfo).DefaultCores),
		Memory:          resource.MiB(aws.ToInt64(sdkvalue.OrZero(info.MemoryInfo).SizeInMiB)),
		Architectures:   sdkvalue.Convert[resource.Architecture](processor.SupportedArchitectures),
		Burstable:       aws.ToBool(info.BurstablePerformanceSupported),
		Hypervisor:      string(info.Hypervisor),
		Virtualizations: sdkvalue.Strings(info.SupportedVirtualizationTypes),
		BootModes:       sdkvalue.Strings(info.SupportedBootModes),
		EBSIOPS: resource.Burst[resource.IOPS]{
			Baseline: resource.IOPS(sdkvalue.Int(optimized.BaselineIops)),
			Peak:     resource.IOPS(sdkvalue.Int(optimized.MaximumIops)),
		},
		EBSThroughput: resource.Burst[resource.MBps]{
			Baseline: resource.MBps(aws.ToFloat64(optimized.BaselineThroughputInMBps)),
			Peak:     resource.MBps(aws.ToFloat64(optimized.MaximumThroughputInMBps)),
		},
		Weightings:    sdkvalue.Convert[resource.Weighting](network.BandwidthWeightings),
		ENA:           resource.Support(network.EnaSupport),
		NVMe:          resource.Support(ebs.NvmeSupport),
		EBSOptimized:  resource.Support(ebs.EbsOptimizedSupport),
		ENAExpress:    aws.ToBool(network.EnaSrdSupported),
		EFA:           aws.ToBool(network.EfaSupported),
		TPM:           info.NitroTpmSupport == types.NitroTpmSupportSupported,
		Enclaves:      info.NitroEnclavesSupport == types.NitroEnclavesSupportSupported,
		Hibernation:   aws.ToBool(info.HibernationSupported),
		InstanceStore: aws.ToBool(info.InstanceStorageSupported),
		Accelerated: info.GpuInfo != nil || info.FpgaInfo != nil || info.InferenceAcceleratorInfo != nil ||
			info.MediaAcceleratorInfo != nil || info.NeuronInfo != nil,
		MaxInterfaces:         sdkvalue.Int(network.MaximumNetworkInterfaces),
		AddressesPerInterface: sdkvalue.Int(network.Ipv4AddressesPerInterface),
		MaxVolumes:            sdkvalue.Int(ebs.MaximumEbsAttachments),
		SharedAttachments:     ebs.AttachmentLimitType == types.AttachmentLimitTypeShared,
		Placements:            sdkvalue.Convert[resource.PlacementStrategy](placement.SupportedStrategies),
	}
	for _, card := range network.NetworkCards {
		if sdkvalue.Int(card.NetworkCardIndex) == sdkvalue.Int(network.DefaultNetworkCardIndex) {
			t.Network.Baseline = resource.Gbps(aws.ToFloat64(card.BaselineBandwidthInGbps))
			t.Network.Peak = resource.Gbps(aws.ToFloat64(card.PeakBandwidthInGbps))
		}
	}
	return t
}
