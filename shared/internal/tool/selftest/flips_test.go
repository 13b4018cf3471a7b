package selftest

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/pricing"
	"github.com/aws/aws-sdk-go-v2/service/servicequotas"
	"github.com/aws/smithy-go"

	"github.com/burstguard/burstguard/shared/internal/aws/connect"
	"github.com/burstguard/burstguard/shared/internal/aws/ec2api"
	"github.com/burstguard/burstguard/shared/internal/aws/metrics"
	"github.com/burstguard/burstguard/shared/internal/cleanup/assets"
	"github.com/burstguard/burstguard/shared/internal/family/asg/asgapi"
	"github.com/burstguard/burstguard/shared/internal/family/quota/quotaapi"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
)

// simulated has every API of which a flip changes a call.
type simulated interface {
	ec2api.API
	assets.ListAPI
	asgapi.GroupAPI
	quotaapi.API
	metrics.API
	pricing.GetProductsAPIClient
	templateAPI
}

// bent is an AWS that differs from the simulator. Each function that is set may edit a request or a reply.
type bent struct {
	simulated
	metricsAsked   func(*cloudwatch.GetMetricDataInput)
	instancesAsked func(*ec2.DescribeInstancesInput, ec2.Options) error
	templateAsked  func(*ec2.CreateLaunchTemplateInput)
	quotaAsked     func(*servicequotas.RequestServiceQuotaIncreaseInput)
	instance       func(*ec2types.Instance)
	snapshot       func(*ec2types.Snapshot)
	version        func(*ec2types.LaunchTemplateVersion)
	// cause, product and class replace words in an activity, in the Price List and in a quota's usage metric.
	cause, product, class *strings.Replacer
}

func (b *sandbox) bend(with bent) {
	with.simulated = b.AWS(operator).StandIns[0].(simulated)
	b.site.AWS.StandIns = slices.Insert(b.site.AWS.StandIns, 0, connect.StandIn(with))
}

func edit[T any](with func(*T), items []T) {
	for i := range items {
		if with != nil {
			with(&items[i])
		}
	}
}

func (b bent) GetMetricData(
	ctx context.Context, in *cloudwatch.GetMetricDataInput, _ ...func(*cloudwatch.Options),
) (*cloudwatch.GetMetricDataOutput, error) {
	if b.metricsAsked != nil {
		b.metricsAsked(in)
	}
	return b.simulated.GetMetricData(ctx, in)
}

func (b bent) DescribeInstances(
	ctx context.Context, in *ec2.DescribeInstancesInput, options ...func(*ec2.Options),
) (*ec2.DescribeInstancesOutput, error) {
	var asked ec2.Options
	for _, set := range options {
		set(&asked)
	}
	if b.instancesAsked != nil {
		if err := b.instancesAsked(in, asked); err != nil {
			return nil, err
		}
	}
	out, err := b.simulated.DescribeInstances(ctx, in)
	if err == nil {
		edit(func(r *ec2types.Reservation) { edit(b.instance, r.Instances) }, out.Reservations)
	}
	return out, err
}

func (b bent) DescribeSnapshots(
	ctx context.Context, in *ec2.DescribeSnapshotsInput, _ ...func(*ec2.Options),
) (*ec2.DescribeSnapshotsOutput, error) {
	out, err := b.simulated.DescribeSnapshots(ctx, in)
	if err == nil {
		edit(b.snapshot, out.Snapshots)
	}
	return out, err
}

func (b bent) CreateLaunchTemplate(
	ctx context.Context, in *ec2.CreateLaunchTemplateInput, _ ...func(*ec2.Options),
) (*ec2.CreateLaunchTemplateOutput, error) {
	if b.templateAsked != nil {
		b.templateAsked(in)
	}
	return b.simulated.CreateLaunchTemplate(ctx, in)
}

func (b bent) DescribeLaunchTemplateVersions(
	ctx context.Context, in *ec2.DescribeLaunchTemplateVersionsInput, _ ...func(*ec2.Options),
) (*ec2.DescribeLaunchTemplateVersionsOutput, error) {
	out, err := b.simulated.DescribeLaunchTemplateVersions(ctx, in)
	if err == nil {
		edit(b.version, out.LaunchTemplateVersions)
	}
	return out, err
}

func (b bent) DescribeScalingActivities(
	ctx context.Context, in *autoscaling.DescribeScalingActivitiesInput, _ ...func(*autoscaling.Options),
) (*autoscaling.DescribeScalingActivitiesOutput, error) {
	out, err := b.simulated.DescribeScalingActivities(ctx, in)
	if err == nil && b.cause != nil {
		for i, activity := range out.Activities {
			out.Activities[i].Cause = new(b.cause.Replace(*activity.Cause))
		}
	}
	return out, err
}

func (b bent) GetProducts(
	ctx context.Context, in *pricing.GetProductsInput, _ ...func(*pricing.Options),
) (*pricing.GetProductsOutput, error) {
	out, err := b.simulated.GetProducts(ctx, in)
	if err == nil && b.product != nil {
		edit(func(document *string) { *document = b.product.Replace(*document) }, out.PriceList)
	}
	return out, err
}

func (b bent) GetServiceQuota(
	ctx context.Context, in *servicequotas.GetServiceQuotaInput, _ ...func(*servicequotas.Options),
) (*servicequotas.GetServiceQuotaOutput, error) {
	out, err := b.simulated.GetServiceQuota(ctx, in)
	if err == nil && b.class != nil && out.Quota.UsageMetric != nil {
		dimensions := out.Quota.UsageMetric.MetricDimensions
		dimensions["Class"] = b.class.Replace(dimensions["Class"])
	}
	return out, err
}

func (b bent) RequestServiceQuotaIncrease(
	ctx context.Context, in *servicequotas.RequestServiceQuotaIncreaseInput, _ ...func(*servicequotas.Options),
) (*servicequotas.RequestServiceQuotaIncreaseOutput, error) {
	if b.quotaAsked != nil {
		b.quotaAsked(in)
	}
	return b.simulated.RequestServiceQuotaIncrease(ctx, in)
}

func refusal(code, message string) error {
	return &smithy.GenericAPIError{Code: code, Message: message}
}

// refuse keeps the calls that match from reaching the account.
func (b *sandbox) refuse(code, message string, matches func(account.Call) bool) {
	b.Hooks.Before = func(c account.Call) error {
		if matches(c) {
			return refusal(code, message)
		}
		return nil
	}
}

// reword replaces the account's own refusals of an action.
func (b *sandbox) reword(action, code, message string) {
	b.Hooks.After = func(c account.Call) error {
		if c.Action == action && c.Error != "" && !c.DryRun {
			return refusal(code, message)
		}
		return nil
	}
}

func bending(with bent) func(*sandbox) { return func(b *sandbox) { b.bend(with) } }

// flips each make one assumption false.
var flips = []struct {
	name Name
	how  string
	flip func(*sandbox)
}{
	{metricDelay, "datapoints take 15 minutes", func(b *sandbox) {
		b.bend(bent{metricsAsked: func(in *cloudwatch.GetMetricDataInput) {
			if b.Now().Sub(*in.EndTime) < 15*time.Minute { // so ask for a time that has none
				in.StartTime, in.EndTime = new(in.StartTime.Add(-24*time.Hour)), new(in.EndTime.Add(-24*time.Hour))
			}
		}})
	}},
	{fifthVolumeChange, "another code", func(b *sandbox) {
		b.reword("ec2:ModifyVolume", "TooManyModifications", "Wait.")
	}},
	{fifthVolumeChange, "the second is refused", func(b *sandbox) {
		b.refuse("VolumeModificationRateExceeded", "Wait 6 hours.", func(c account.Call) bool {
			return c.Action == "ec2:ModifyVolume" && c.Function == operator
		})
	}},
	{latestFallback, "it stays on the deleted version", func(b *sandbox) {
		highest := map[string]int64{}
		b.bend(bent{version: func(v *ec2types.LaunchTemplateVersion) {
			highest[*v.LaunchTemplateId] = max(highest[*v.LaunchTemplateId], *v.VersionNumber)
			v.VersionNumber = new(highest[*v.LaunchTemplateId])
		}})
	}},
	{replacementCause, "other words", bending(bent{cause: strings.NewReplacer("status checks failure", "impairment")})},
	{deletionDryRun, "only the real call is denied", func(b *sandbox) {
		b.refuse("UnauthorizedOperation", "Not authorized to perform: ec2:DeleteVolume", func(c account.Call) bool {
			return c.Action == "ec2:DeleteVolume" && !c.DryRun && c.Function != operator
		})
	}},
	{efsPrices, "another usage type", bending(bent{product: strings.NewReplacer("ProvisionedTP", "Throughput")})},
	{nodePrices, "another usage type", bending(bent{product: strings.NewReplacer("NodeUsage:", "CacheNode:")})},
	{efsLock, "any change starts it", func(b *sandbox) {
		b.refuse("TooManyRequests", "Wait 24 hours.", func(c account.Call) bool {
			return c.Action == "elasticfilesystem:UpdateFileSystem" && c.Function == operator
		})
	}},
	{databaseRefusal, "other words", func(b *sandbox) {
		b.reword("rds:ModifyDBInstance", "InvalidParameterCombination", "Storage is busy.")
	}},
	{usageClasses, "another class", bending(bent{class: strings.NewReplacer("Trn/", "Trainium/")})},
	{ec2Prices, "another attribute", bending(bent{product: strings.NewReplacer("marketoption", "market")})},
	{ec2Prices, "throughput by the MiB/s", bending(bent{product: strings.NewReplacer(`"40.96`, `"0.04`)})},
	{imageSnapshots, "no volume is named", bending(bent{snapshot: func(s *ec2types.Snapshot) {
		s.VolumeId = new("vol-ffffffff")
	}})},
	{imageSnapshots, "no image is named", bending(bent{snapshot: func(s *ec2types.Snapshot) { s.Description = nil }})},
	{quotaDefault, "the default is taken", bending(bent{
		quotaAsked: func(in *servicequotas.RequestServiceQuotaIncreaseInput) { *in.DesiredValue++ },
	})},
	{volumeFilter, "it is ignored", bending(bent{
		instancesAsked: func(in *ec2.DescribeInstancesInput, _ ec2.Options) error {
			in.Filters = slices.DeleteFunc(in.Filters, func(f ec2types.Filter) bool {
				return *f.Name == "block-device-mapping.volume-id"
			})
			return nil
		},
	})},
	{typeConditionKey, "the key is absent", func(b *sandbox) {
		const action = "ec2:ModifyInstanceAttribute"
		b.refuse("UnauthorizedOperation", "Not authorized to perform: "+action, func(c account.Call) bool {
			return c.Action == action
		})
	}},
	{addressOwner, "the account owns it", bending(bent{instance: func(in *ec2types.Instance) {
		for _, nic := range in.NetworkInterfaces {
			if nic.Association != nil {
				nic.Association.IpOwnerId = new(account.Number)
			}
		}
	}})},
	{creditTemplate, "the mode is ignored", bending(bent{templateAsked: func(in *ec2.CreateLaunchTemplateInput) {
		if in.LaunchTemplateData.InstanceType == ec2types.InstanceType(fixedType) {
			in.LaunchTemplateData.CreditSpecification = nil
		}
	}})},
}

func TestEachFlippedAssumptionIsNoticedAndNoOtherIsBlamed(t *testing.T) {
	flipped := map[Name]bool{}
	for _, test := range flips {
		flipped[test.name] = true
		t.Run(string(test.name)+", "+test.how, func(t *testing.T) {
			b := newSandbox(t, everything, lowConcurrency)
			test.flip(b)
			report := b.run(t.Context())
			for _, f := range report.Assumptions {
				if (f.Verdict == Failed) != (f.Name == test.name) {
					t.Errorf("got %+v\n%+v", f, report.Steps)
				}
			}
			if report.Err() == nil {
				t.Error("the run passed")
			}
			wantNoIdentifiers(t, report)
			b.wantOnly(nil)
		})
	}
	for _, a := range assumptions {
		if a.step != "" && !flipped[a.name] {
			t.Errorf("%s has no flip", a.name)
		}
	}
}
