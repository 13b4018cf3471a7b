package cloud

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	metrictypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/burstguard/burstguard/shared/internal/resource"
)

// Census is the part of the EC2 API that burstguard calls to count what has no usage metric.
type Census interface {
	ec2.DescribeSnapshotsAPIClient
	ec2.DescribeNetworkInterfacesAPIClient
	ec2.DescribeNatGatewaysAPIClient
	ec2.DescribeSubnetsAPIClient
	DescribeAddresses(context.Context, *ec2.DescribeAddressesInput, ...func(*ec2.Options)) (*ec2.DescribeAddressesOutput, error)
}

// Tally is how many of a thing there are, and how many of those are attached to nothing.
type Tally struct{ All, Loose int }

func (t *Tally) add(loose bool) {
	if t.All++; loose {
		t.Loose++
	}
}

// CountSnapshots counts the account's own snapshots.
func (c Clients) CountSnapshots(ctx context.Context) (count Tally, err error) {
	pages := ec2.NewDescribeSnapshotsPaginator(c.Census, &ec2.DescribeSnapshotsInput{OwnerIds: []string{"self"}, MaxResults: aws.Int32(1000)})
	err = eachPage(ctx, pages, func(page *ec2.DescribeSnapshotsOutput) { count.All += len(page.Snapshots) })
	return count, err
}

// CountAddresses counts the Elastic IPs from Amazon's pool. Those that the account brought have no quota.
func (c Clients) CountAddresses(ctx context.Context) (count Tally, err error) {
	reply, err := c.Census.DescribeAddresses(ctx, &ec2.DescribeAddressesInput{})
	for _, address := range orZero(reply).Addresses {
		if pool := aws.ToString(address.PublicIpv4Pool); (pool == "" || pool == awsOwnedAddress) && address.ServiceManaged == "" {
			count.add(aws.ToString(address.AssociationId) == "")
		}
	}
	return count, err
}

// CountInterfaces counts network interfaces.
func (c Clients) CountInterfaces(ctx context.Context) (count Tally, err error) {
	pages := ec2.NewDescribeNetworkInterfacesPaginator(c.Census, &ec2.DescribeNetworkInterfacesInput{MaxResults: aws.Int32(1000), IncludeManagedResources: aws.Bool(true)})
	err = eachPage(ctx, pages, func(page *ec2.DescribeNetworkInterfacesOutput) {
		for i := range page.NetworkInterfaces {
			nic := &page.NetworkInterfaces[i]
			count.add(nic.Status == types.NetworkInterfaceStatusAvailable && !aws.ToBool(nic.RequesterManaged))
		}
	})
	return count, err
}

// CountNATGateways counts the NAT gateways of the zone that has most.
func (c Clients) CountNATGateways(ctx context.Context) (count Tally, err error) {
	bySubnet, byZone := map[string]int{}, map[string]int{}
	pages := ec2.NewDescribeNatGatewaysPaginator(c.Census, &ec2.DescribeNatGatewaysInput{MaxResults: aws.Int32(1000)})
	err = eachPage(ctx, pages, func(page *ec2.DescribeNatGatewaysOutput) {
		for i := range page.NatGateways {
			if gateway := &page.NatGateways[i]; gateway.State != types.NatGatewayStateDeleted && gateway.State != types.NatGatewayStateFailed {
				bySubnet[aws.ToString(gateway.SubnetId)]++
			}
		}
	})
	if err != nil || len(bySubnet) == 0 {
		return count, err
	}
	subnets := ec2.NewDescribeSubnetsPaginator(c.Census, &ec2.DescribeSubnetsInput{MaxResults: aws.Int32(1000)})
	err = eachPage(ctx, subnets, func(page *ec2.DescribeSubnetsOutput) {
		for i := range page.Subnets {
			zone := aws.ToString(page.Subnets[i].AvailabilityZone)
			byZone[zone] += bySubnet[aws.ToString(page.Subnets[i].SubnetId)]
			count.All = max(count.All, byZone[zone])
		}
	})
	return count, err
}

// CountBalancers counts Application and Network Load Balancers.
func (c Clients) CountBalancers(ctx context.Context) (application, network int, err error) {
	byType := map[elbtypes.LoadBalancerTypeEnum]int{}
	err = eachPage(ctx, elb.NewDescribeLoadBalancersPaginator(c.BalancerCensus, &elb.DescribeLoadBalancersInput{}), func(page *elb.DescribeLoadBalancersOutput) {
		for i := range page.LoadBalancers {
			byType[page.LoadBalancers[i].Type]++
		}
	})
	return byType[elbtypes.LoadBalancerTypeEnumApplication], byType[elbtypes.LoadBalancerTypeEnumNetwork], err
}

// Metered is one usage metric, oldest point first. Unlike Metrics, it tells a series with no data from a failed one.
type Metered struct {
	Points []resource.Point
	Err    error
}

// Usage reads a usage metric for each probe, up to and including the period under way.
func (c Clients) Usage(ctx context.Context, probes []resource.Probe, from, now time.Time, period time.Duration) []Metered {
	if len(probes) == 0 {
		return nil
	}
	all := make([]Metered, len(probes))
	span := cloudwatch.GetMetricDataInput{
		StartTime: new(from.Truncate(period)), EndTime: new(now.Truncate(period).Add(period)), ScanBy: metrictypes.ScanByTimestampAscending,
	}
	status, err := c.eachResult(ctx, span, probes, period, func(i int, result metrictypes.MetricDataResult) {
		for n := range min(len(result.Timestamps), len(result.Values)) {
			all[i].Points = append(all[i].Points, resource.Point{At: result.Timestamps[n], Value: result.Values[n]})
		}
	})
	for i := range all {
		if err != nil {
			all[i] = Metered{Err: fmt.Errorf("reading usage metrics: %w", err)}
		} else if status[i] != metrictypes.StatusCodeComplete {
			all[i] = Metered{Err: fmt.Errorf("CloudWatch gave the usage metric the status %q", status[i])}
		}
	}
	return all
}
