package account

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
)

// censusClient lists what quotas count, with only the fields that a count needs. A scenario has no NAT gateways or
// load balancers, and no network interfaces but its instances' own.
type censusClient struct{ c *client }

func (s censusClient) held() Summary {
	var held Summary
	s.c.summarizeHeld(&held)
	return held
}

func (s censusClient) DescribeSnapshots(ctx context.Context, in *ec2.DescribeSnapshotsInput, _ ...func(*ec2.Options)) (*ec2.DescribeSnapshotsOutput, error) {
	return call(ctx, s.c, &request{action: "ec2:DescribeSnapshots"}, func() (*ec2.DescribeSnapshotsOutput, error) {
		if !slices.Equal(in.OwnerIds, []string{"self"}) {
			return nil, notModelled("the snapshots of other accounts")
		}
		var all []types.Snapshot
		for _, snapshot := range s.held().Snapshots {
			all = append(all, types.Snapshot{SnapshotId: new(string(snapshot.ID))})
		}
		found, next, err := page(ec2Pager("snapshots", 1000, everything), all, in.MaxResults, in.NextToken)
		return &ec2.DescribeSnapshotsOutput{Snapshots: found, NextToken: next}, err
	})
}

func (s censusClient) DescribeAddresses(ctx context.Context, _ *ec2.DescribeAddressesInput, _ ...func(*ec2.Options)) (*ec2.DescribeAddressesOutput, error) {
	return call(ctx, s.c, &request{action: "ec2:DescribeAddresses"}, func() (*ec2.DescribeAddressesOutput, error) {
		out := &ec2.DescribeAddressesOutput{}
		for _, address := range s.held().Addresses {
			one := types.Address{AllocationId: new(string(address.ID)), PublicIpv4Pool: new("amazon")}
			if address.AttachedTo != "" {
				one.AssociationId = new("eipassoc-" + string(address.ID[len("eipalloc-"):]))
			}
			out.Addresses = append(out.Addresses, one)
		}
		return out, nil
	})
}

func (s censusClient) DescribeNetworkInterfaces(ctx context.Context, in *ec2.DescribeNetworkInterfacesInput, _ ...func(*ec2.Options)) (*ec2.DescribeNetworkInterfacesOutput, error) {
	return call(ctx, s.c, &request{action: "ec2:DescribeNetworkInterfaces"}, func() (*ec2.DescribeNetworkInterfacesOutput, error) {
		var all []types.NetworkInterface
		for _, one := range s.c.instances {
			if !one.state.Gone() {
				all = append(all, slices.Repeat([]types.NetworkInterface{{Status: types.NetworkInterfaceStatusInUse}}, max(one.spec.Interfaces, 1))...)
			}
		}
		found, next, err := page(ec2Pager("interfaces", 1000, everything), all, in.MaxResults, in.NextToken)
		return &ec2.DescribeNetworkInterfacesOutput{NetworkInterfaces: found, NextToken: next}, err
	})
}

func (s censusClient) DescribeNatGateways(ctx context.Context, _ *ec2.DescribeNatGatewaysInput, _ ...func(*ec2.Options)) (*ec2.DescribeNatGatewaysOutput, error) {
	return call(ctx, s.c, &request{action: "ec2:DescribeNatGateways"}, func() (*ec2.DescribeNatGatewaysOutput, error) {
		return &ec2.DescribeNatGatewaysOutput{}, nil
	})
}

func (s censusClient) DescribeSubnets(ctx context.Context, _ *ec2.DescribeSubnetsInput, _ ...func(*ec2.Options)) (*ec2.DescribeSubnetsOutput, error) {
	return call(ctx, s.c, &request{action: "ec2:DescribeSubnets"}, func() (*ec2.DescribeSubnetsOutput, error) {
		return nil, notModelled("subnets")
	})
}

func (s censusClient) DescribeLoadBalancers(ctx context.Context, _ *elb.DescribeLoadBalancersInput, _ ...func(*elb.Options)) (*elb.DescribeLoadBalancersOutput, error) {
	return call(ctx, s.c, &request{action: "elasticloadbalancing:DescribeLoadBalancers"}, func() (*elb.DescribeLoadBalancersOutput, error) {
		return &elb.DescribeLoadBalancersOutput{}, nil
	})
}
