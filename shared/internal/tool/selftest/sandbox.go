package selftest

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/aws/ec2api"
	"github.com/burstguard/burstguard/shared/internal/aws/paging"
	"github.com/burstguard/burstguard/shared/internal/output/report"
)

// checkSandbox refuses an account that has anybody else's instances, in any region. It warns of the regions that it
// may not read, since a sandbox is often confined to a few.
func (c clients) checkSandbox(ctx context.Context, home string) (warnings []string, err error) {
	if err := c.checkRegion(ctx, home); err != nil {
		return nil, err
	}
	enabled, err := c.networkAPI.DescribeRegions(ctx, &ec2.DescribeRegionsInput{})
	if err != nil {
		return nil, fmt.Errorf("listing the account's regions: %w", err)
	}
	var barred []string
	for _, region := range enabled.Regions {
		name := aws.ToString(region.RegionName)
		if name == home {
			continue
		}
		if err := c.checkRegion(ctx, name); awserr.Classify(err) == awserr.Denied {
			barred = append(barred, name)
		} else if err != nil {
			return nil, err
		}
	}
	if len(barred) > 0 {
		warnings = []string{"you may not list instances in " + report.JoinFirst(barred, mostNamed) +
			", so the account may hold some there"}
	}
	return warnings, nil
}

func (c clients) checkRegion(ctx context.Context, region string) error {
	var foreign []string
	inRegion := func(o *ec2.Options) { o.Region = region }
	err := paging.ByToken(func(token *string) ([]ec2types.Reservation, *string, error) {
		input := &ec2.DescribeInstancesInput{
			NextToken: token, MaxResults: new(int32(1000)), IncludeManagedResources: new(true),
		}
		page, err := c.assets.Lists.DescribeInstances(ctx, input, inRegion)
		if err != nil {
			return nil, nil, fmt.Errorf("listing the instances in %s: %w", region, err)
		}
		return page.Reservations, page.NextToken, nil
	}, func(reservation ec2types.Reservation) {
		for _, instance := range reservation.Instances {
			gone := instance.State != nil && instance.State.Name == ec2types.InstanceStateNameTerminated
			if !gone && runOf(ec2api.TagsOf(instance.Tags)) == "" {
				foreign = append(foreign, aws.ToString(instance.InstanceId))
			}
		}
	})
	if len(foreign) > 0 {
		return fmt.Errorf("this is no empty sandbox: in %s it holds instances that selftest did not make (%s)",
			region, report.JoinFirst(foreign, mostNamed))
	}
	return err
}

// checkNoOtherRun also shows that the run can list all that its cleanup will.
func (c clients) checkNoOtherRun(ctx context.Context) error {
	earlier, err := c.leftovers(ctx, "")
	if err == nil && len(earlier) > 0 {
		err = fmt.Errorf("another run is under way, or has left %s; once it has ended, use --cleanup",
			report.Count(len(earlier), "resource"))
	}
	return err
}
