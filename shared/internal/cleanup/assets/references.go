package assets

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"regexp"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/rbin"
	rbintypes "github.com/aws/aws-sdk-go-v2/service/rbin/types"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	dnstypes "github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/aws/ec2api"
	"github.com/burstguard/burstguard/shared/internal/aws/paging"
	"github.com/burstguard/burstguard/shared/internal/aws/sdkvalue"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Refer is told of each reference: the id or address that is named, and what names it.
type Refer func(target, by string)

func (refer Refer) to(target *string, by string) {
	if aws.ToString(target) != "" {
		refer(*target, by)
	}
}

// TemplateReferences goes through every version of every launch template, whether or not a group uses it.
func (c Client) TemplateReferences(ctx context.Context, refer Refer) error {
	var templates []types.LaunchTemplate
	pages := ec2.NewDescribeLaunchTemplatesPaginator(c.Lists, &ec2.DescribeLaunchTemplatesInput{
		MaxResults: aws.Int32(200), IncludeManagedResources: aws.Bool(true),
	})
	err := paging.Each(ctx, pages, func(page *ec2.DescribeLaunchTemplatesOutput) {
		templates = append(templates, page.LaunchTemplates...)
	})
	if err != nil {
		return err
	}
	for _, template := range templates {
		versions := ec2.NewDescribeLaunchTemplateVersionsPaginator(c.Lists, &ec2.DescribeLaunchTemplateVersionsInput{
			LaunchTemplateId:        template.LaunchTemplateId,
			MaxResults:              aws.Int32(200),
			IncludeManagedResources: aws.Bool(true),
		})
		err := paging.Each(ctx, versions, func(page *ec2.DescribeLaunchTemplateVersionsOutput) {
			for _, version := range page.LaunchTemplateVersions {
				data := sdkvalue.OrZero(version.LaunchTemplateData)
				name := aws.ToString(template.LaunchTemplateName)
				by := fmt.Sprintf("version %d of the launch template %s", aws.ToInt64(version.VersionNumber), name)
				refer.to(data.ImageId, by)
				for _, mapping := range data.BlockDeviceMappings {
					refer.to(sdkvalue.OrZero(mapping.Ebs).SnapshotId, by)
				}
				for _, nic := range data.NetworkInterfaces {
					refer.to(nic.NetworkInterfaceId, by)
				}
			}
		})
		// A template that has just been deleted refers to nothing.
		if err != nil && !awserr.HasCode(err, "InvalidLaunchTemplateId.NotFound") {
			return err
		}
	}
	return nil
}

// ConfigurationReferences goes through every launch configuration.
func (c Client) ConfigurationReferences(ctx context.Context, refer Refer) error {
	input := &autoscaling.DescribeLaunchConfigurationsInput{MaxRecords: aws.Int32(100)}
	pages := autoscaling.NewDescribeLaunchConfigurationsPaginator(c.Configurations, input)
	return paging.Each(ctx, pages, func(page *autoscaling.DescribeLaunchConfigurationsOutput) {
		for _, configuration := range page.LaunchConfigurations {
			by := "the launch configuration " + aws.ToString(configuration.LaunchConfigurationName)
			refer.to(configuration.ImageId, by)
			for _, mapping := range configuration.BlockDeviceMappings {
				refer.to(sdkvalue.OrZero(mapping.Ebs).SnapshotId, by)
			}
		}
	})
}

// RouteReferences goes through the route tables whose tags pass the test.
func (c Client) RouteReferences(ctx context.Context, counts func(resource.Tags) bool, refer Refer) error {
	pages := ec2.NewDescribeRouteTablesPaginator(c.Lists, &ec2.DescribeRouteTablesInput{MaxResults: aws.Int32(100)})
	return paging.Each(ctx, pages, func(page *ec2.DescribeRouteTablesOutput) {
		for _, table := range page.RouteTables {
			if !counts(ec2api.TagsOf(table.Tags)) {
				continue
			}
			by := "the route table " + aws.ToString(table.RouteTableId)
			for _, route := range table.Routes {
				refer.to(cmp.Or(route.NatGatewayId, route.NetworkInterfaceId), by)
			}
		}
	})
}

// RecordReferences goes through the records that lead to an IP address in the account's hosted zones. A stale
// record counts too, and so does one for the same private address in another VPC.
func (c Client) RecordReferences(ctx context.Context, refer Refer) error {
	var zones []dnstypes.HostedZone
	pages := route53.NewListHostedZonesPaginator(c.DNS, &route53.ListHostedZonesInput{})
	err := paging.Each(ctx, pages, func(page *route53.ListHostedZonesOutput) {
		zones = append(zones, page.HostedZones...)
	})
	if err != nil {
		return err
	}
	for _, zone := range zones {
		input := &route53.ListResourceRecordSetsInput{HostedZoneId: zone.Id}
		sets := route53.NewListResourceRecordSetsPaginator(c.DNS, input)
		err := paging.Each(ctx, sets, func(page *route53.ListResourceRecordSetsOutput) {
			for _, set := range page.ResourceRecordSets {
				for _, record := range set.ResourceRecords {
					if ip, named := recordedIP(set.Type, aws.ToString(record.Value)); named {
						refer(ip.String(), "the DNS record "+aws.ToString(set.Name))
					}
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// hostName is the name that EC2 gives to an address, such as ec2-192-0-2-1.compute-1.amazonaws.com.
var hostName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(?:ec2|ip)-(\d+-\d+-\d+-\d+)\.`)
})

func recordedIP(kind dnstypes.RRType, value string) (netip.Addr, bool) {
	if name := hostName().FindStringSubmatch(value); name != nil && kind == dnstypes.RRTypeCname {
		value = strings.ReplaceAll(name[1], "-", ".")
	} else if kind != dnstypes.RRTypeA && kind != dnstypes.RRTypeAaaa {
		return netip.Addr{}, false
	}
	ip, err := netip.ParseAddr(value)
	return ip, err == nil
}

// StackStatuses adds each stack's status by its id. CloudFormation lists a deleted stack for 90 days,
// after which its leftovers count as owned.
func (c Client) StackStatuses(ctx context.Context, statuses map[string]string) error {
	pages := cloudformation.NewListStacksPaginator(c.Stacks, &cloudformation.ListStacksInput{})
	return paging.Each(ctx, pages, func(page *cloudformation.ListStacksOutput) {
		for _, stack := range page.StackSummaries {
			statuses[aws.ToString(stack.StackId)] = string(stack.StackStatus)
		}
	})
}

// SnapshotLocks adds the snapshots whose lock has not expired.
func (c Client) SnapshotLocks(ctx context.Context, locks map[resource.ID]string) error {
	return paging.ByToken(func(token *string) ([]types.LockedSnapshotsInfo, *string, error) {
		input := &ec2.DescribeLockedSnapshotsInput{MaxResults: aws.Int32(1000), NextToken: token}
		page, err := c.Lists.DescribeLockedSnapshots(ctx, input)
		return sdkvalue.OrZero(page).Snapshots, sdkvalue.OrZero(page).NextToken, err
	}, func(lock types.LockedSnapshotsInfo) {
		if lock.LockState != types.LockStateExpired {
			locks[resource.ID(aws.ToString(lock.SnapshotId))] = "it has a " + string(lock.LockState) + " lock"
		}
	})
}

// AddressLocks adds the addresses that have a reverse DNS record.
func (c Client) AddressLocks(ctx context.Context, locks map[resource.ID]string) error {
	input := &ec2.DescribeAddressesAttributeInput{Attribute: types.AddressAttributeNameDomainName}
	pages := ec2.NewDescribeAddressesAttributePaginator(c.Lists, input)
	return paging.Each(ctx, pages, func(page *ec2.DescribeAddressesAttributeOutput) {
		for _, address := range page.Addresses {
			pending := sdkvalue.OrZero(address.PtrRecordUpdate).Value
			if name := cmp.Or(aws.ToString(address.PtrRecord), aws.ToString(pending)); name != "" {
				locks[resource.ID(aws.ToString(address.AllocationId))] = "it has the reverse DNS record " + name
			}
		}
	})
}

// RecycleRules lists the rules for snapshots and images that are in force.
func (c Client) RecycleRules(ctx context.Context) ([]resource.RecycleRule, error) {
	var rules []resource.RecycleRule
	for _, of := range []struct {
		kind resource.Kind
		name rbintypes.ResourceType
	}{
		{resource.KindSnapshot, rbintypes.ResourceTypeEbsSnapshot},
		{resource.KindImage, rbintypes.ResourceTypeEc2Image},
	} {
		var summaries []rbintypes.RuleSummary
		pages := rbin.NewListRulesPaginator(c.RecycleBin, &rbin.ListRulesInput{ResourceType: of.name})
		err := paging.Each(ctx, pages, func(page *rbin.ListRulesOutput) {
			summaries = append(summaries, page.Rules...)
		})
		if err != nil {
			return nil, err
		}
		for _, summary := range summaries {
			rule, err := c.RecycleBin.GetRule(ctx, &rbin.GetRuleInput{Identifier: summary.Identifier})
			if err != nil {
				return nil, err
			}
			if rule.Status == rbintypes.RuleStatusAvailable {
				match, except := ruleTags(rule.ResourceTags), ruleTags(rule.ExcludeResourceTags)
				rules = append(rules, resource.RecycleRule{Kind: of.kind, Match: match, Except: except})
			}
		}
	}
	return rules, nil
}

func ruleTags(list []rbintypes.ResourceTag) []resource.Tag {
	var converted []resource.Tag
	for _, tag := range list {
		key, value := aws.ToString(tag.ResourceTagKey), aws.ToString(tag.ResourceTagValue)
		converted = append(converted, resource.Tag{Key: key, Value: value})
	}
	return converted
}

// SharedWith names somebody who may use a snapshot or an image, or is empty.
func (c Client) SharedWith(ctx context.Context, id resource.ID) (string, error) {
	if id.Kind() == resource.KindSnapshot {
		reply, err := c.Lists.DescribeSnapshotAttribute(ctx, &ec2.DescribeSnapshotAttributeInput{
			SnapshotId: aws.String(string(id)), Attribute: types.SnapshotAttributeNameCreateVolumePermission,
		})
		if err != nil || len(reply.CreateVolumePermissions) == 0 {
			return "", err
		}
		return cmp.Or(aws.ToString(reply.CreateVolumePermissions[0].UserId), "everybody"), nil
	}
	reply, err := c.Lists.DescribeImageAttribute(ctx, &ec2.DescribeImageAttributeInput{
		ImageId: aws.String(string(id)), Attribute: types.ImageAttributeNameLaunchPermission,
	})
	if err != nil || len(reply.LaunchPermissions) == 0 {
		return "", err
	}
	to := reply.LaunchPermissions[0]
	organization := cmp.Or(aws.ToString(to.OrganizationArn), aws.ToString(to.OrganizationalUnitArn))
	return cmp.Or(aws.ToString(to.UserId), organization, "everybody"), nil
}

// ImageUser is the ARN of something that names an image, SSM parameters and Image Builder recipes included.
func (c Client) ImageUser(ctx context.Context, id resource.ID) (user string, err error) {
	pages := ec2.NewDescribeImageReferencesPaginator(c.Lists, &ec2.DescribeImageReferencesInput{
		ImageIds: []string{string(id)}, IncludeAllResourceTypes: aws.Bool(true),
	})
	err = paging.Each(ctx, pages, func(page *ec2.DescribeImageReferencesOutput) {
		for _, reference := range page.ImageReferences {
			user = cmp.Or(user, aws.ToString(reference.Arn), "something")
		}
	})
	return user, err
}
