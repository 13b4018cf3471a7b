package selftest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/burstguard/burstguard/shared/internal/aws/ec2api"
	"github.com/burstguard/burstguard/shared/internal/aws/sdkvalue"
	"github.com/burstguard/burstguard/shared/internal/cleanup/assets"
	"github.com/burstguard/burstguard/shared/internal/cleanup/zombie"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	// imageParameter is AWS's public name for the current Amazon Linux 2023.
	imageParameter = "/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64"
	mostNamed      = 5
	// The breaker halts the stack at the third resource that fails within breakerSpan.
	breakerSpan      = 6 * time.Hour
	breakerResources = 3
)

var vcpuQuota = resource.QuotaID("ec2", "L-1216C47A")

// Ready is a run that has passed every check.
type Ready struct {
	// Warnings are to be shown before the question.
	Warnings []string

	options             Options
	deployed            *settings.Settings
	image, subnet, zone string
	// deadLetters are those from before the run.
	deadLetters int
}

// Check says why a run must not or cannot begin. It only reads.
func (s Site) Check(ctx context.Context, o Options) (Ready, error) {
	c, ready := s.connect(), Ready{options: o}
	var err error
	if ready.Warnings, err = c.checkSandbox(ctx, s.Stack.Region); err != nil {
		return ready, err
	}
	if err := c.checkNoOtherRun(ctx); err != nil {
		return ready, err
	}
	if ready.deployed, err = s.checkSettings(ctx, o); err != nil {
		return ready, err
	}
	if err := s.checkHalts(ctx); err != nil {
		return ready, err
	}
	if err := s.checkSweep(ctx, c, ready.deployed.Sweep, ""); err != nil {
		return ready, err
	}
	if err := c.checkQuota(ctx, NewPlan(o).VCPUs); err != nil {
		return ready, err
	}
	binned, err := c.binWarnings(ctx)
	if err != nil {
		return ready, err
	}
	ready.Warnings = append(ready.Warnings, binned...)
	if ready.deadLetters, err = s.countDeadLetters(ctx); err != nil {
		return ready, err
	}
	if ready.subnet, ready.zone, err = c.chooseSubnet(ctx); err != nil {
		return ready, err
	}
	ready.image, err = c.findImage(ctx)
	return ready, err
}

func (s Site) checkSettings(ctx context.Context, o Options) (*settings.Settings, error) {
	deployment, err := s.Ledger.Deployment(ctx)
	if err != nil {
		return nil, err
	}
	if deployment.Settings == "" {
		return nil, errors.New("patrol has not yet reported the stack's settings; try again in 5 minutes")
	}
	deployed, err := settings.Parse("the deployed settings", []byte(deployment.Settings))
	if err != nil {
		return nil, fmt.Errorf("%s\nuse the command line of build %s", err.Error(), deployment.Build)
	}
	if obstacles := o.obstacles(deployed, s.Now()); len(obstacles) > 0 {
		return nil, fmt.Errorf("the deployed settings do not suit a self-test:\n  %s\n"+
			"deploy these, and wait 5 minutes for patrol to report them:\n\n%s",
			strings.Join(obstacles, "\n  "), o.settings())
	}
	return deployed, nil
}

func (s Site) checkHalts(ctx context.Context) error {
	fleet, err := s.Ledger.Fleet(ctx)
	if err != nil {
		return err
	}
	if halt := cmp.Or(fleet.Paused, fleet.Tripped, fleet.SweepHalted); halt != nil {
		return fmt.Errorf("the stack is halted (%s); see `burstguard status`, then `burstguard resume`", halt.Reason)
	}
	recent := 0
	for _, at := range fleet.Failing {
		if s.Now().Sub(at) < breakerSpan {
			recent++
		}
	}
	if recent+1 >= breakerResources {
		return fmt.Errorf("changes to %d resources have failed or gone back in the last %s, "+
			"so this run's rollback would trip the breaker; try again later", recent, resource.Span(breakerSpan))
	}
	return nil
}

// checkSweep refuses if a sweep could mark, unmark or delete anything that the run did not make.
func (s Site) checkSweep(ctx context.Context, c clients, sweep settings.Sweep, run RunID) error {
	if err := s.checkOnlyStack(ctx); err != nil {
		return err
	}
	var exposed []string
	for _, kind := range zombie.Kinds() {
		if kind == resource.KindBalancer { // which a sweep only reports
			continue
		}
		err := c.assets.EachAsset(ctx, kind, assets.Where{}, func(a resource.Asset) {
			ours := run != "" && runOf(a.Tags) == run
			if !ours && inReach(sweep, a) {
				exposed = append(exposed, string(a.ID))
			}
		})
		if err != nil {
			return err
		}
	}
	if len(exposed) > 0 {
		return fmt.Errorf("a sweep could touch what selftest did not make (%s); "+
			"delete each, or tag it %s and remove any %s",
			report.JoinFirst(exposed, mostNamed), settings.TagKeep, settings.TagDeleteAfter)
	}
	return nil
}

// inReach errs towards yes: it asks whether the settings cover a resource, and not whether that is idle.
func inReach(sweep settings.Sweep, a resource.Asset) bool {
	if _, marked := a.Tags[settings.TagDeleteAfter]; marked { // as backups are too
		return true
	}
	if _, kept := sweep.Keeps(a.Tags); kept || a.UsedBy != "" {
		return false
	}
	kind := settings.ZombieKind(a.ID.Kind())
	return sweep.Deletes(kind) || (kind == settings.ZombieSnapshot && sweep.Deletes(settings.ZombieImage))
}

// checkOnlyStack looks for the rules of another stack, which would get every manual event under its own settings.
func (s Site) checkOnlyStack(ctx context.Context) error {
	rules, err := s.Admin.Rules(ctx, "")
	if err != nil {
		return fmt.Errorf("looking for other stacks: %w", err)
	}
	for _, rule := range slices.Sorted(maps.Keys(rules)) {
		stack, manual := strings.CutSuffix(rule, "-manual")
		_, patrols := rules[stack+"-schedule"]
		if manual && patrols && rules[rule] && stack != s.Stack.Name {
			return fmt.Errorf("the stack %s would also act on the run's events, its sweeps included; remove it", stack)
		}
	}
	return nil
}

func (c clients) checkQuota(ctx context.Context, vcpus int) error {
	quota, err := c.quotas.Quota(ctx, vcpuQuota)
	if err == nil && quota.Value < float64(vcpus) {
		err = fmt.Errorf("the run needs %d vCPUs, and %s is %s; ask AWS for more",
			vcpus, vcpuQuota, resource.Amount(quota.Value))
	}
	return err
}

// binWarnings tell of rules for the whole region, since nothing can be deleted from the Recycle Bin.
func (c clients) binWarnings(ctx context.Context) ([]string, error) {
	rules, err := c.assets.RecycleRules(ctx)
	var warnings []string
	for _, rule := range rules {
		if len(rule.Match) == 0 {
			warnings = append(warnings, fmt.Sprintf(
				"a Recycle Bin rule will keep each %s that the cleanup deletes, at a cost, until its retention ends",
				rule.Kind))
		}
	}
	return warnings, err
}

// chooseSubnet takes one of the default VPC, in a zone that has every type of the run.
func (c clients) chooseSubnet(ctx context.Context) (subnet, zone string, err error) {
	input := &ec2.DescribeSubnetsInput{Filters: []ec2types.Filter{ec2api.Filter("default-for-az", "true")}}
	reply, err := c.networkAPI.DescribeSubnets(ctx, input)
	if err != nil {
		return "", "", fmt.Errorf("listing the default subnets: %w", err)
	}
	if len(reply.Subnets) == 0 {
		return "", "", errors.New("the region has no default VPC; make one with `aws ec2 create-default-vpc`")
	}
	wanted := []resource.TypeName{smallType, largerType, fixedType}
	for _, candidate := range reply.Subnets {
		zone := aws.ToString(candidate.AvailabilityZone)
		offered, err := c.ec2.Offerings(ctx, zone)
		if err != nil {
			return "", "", err
		}
		if !slices.ContainsFunc(wanted, func(name resource.TypeName) bool { return !slices.Contains(offered, name) }) {
			return aws.ToString(candidate.SubnetId), zone, nil
		}
	}
	return "", "", fmt.Errorf("no zone of the default VPC offers %s; use another region", report.Join(wanted))
}

func (c clients) findImage(ctx context.Context) (string, error) {
	reply, err := c.parameterAPI.GetParameter(ctx, &ssm.GetParameterInput{Name: new(imageParameter)})
	if err != nil {
		return "", fmt.Errorf("looking up Amazon Linux: %w", err)
	}
	return aws.ToString(sdkvalue.OrZero(reply.Parameter).Value), nil
}
