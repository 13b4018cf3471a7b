// Package capture turns a real account into a scenario: what it has, and what was asked of it. It only reads.
package capture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/aws/smithy-go"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/aws/connect"
	"github.com/burstguard/burstguard/shared/internal/aws/metrics"
	"github.com/burstguard/burstguard/shared/internal/aws/pace"
	"github.com/burstguard/burstguard/shared/internal/input/yamlfile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	// MaxDays is how long CloudWatch keeps datapoints of five minutes. Hourly ones would hide every burst.
	MaxDays = 63
	period  = resource.BasicPeriod
	// lag leaves out the newest periods, whose datapoints may not all have arrived.
	lag = 10 * time.Minute
	// ageing keeps the oldest period from expiring while the capture runs, which would empty the whole answer.
	ageing = 3 * time.Hour
	// maxResources keeps the scenario's file within what a YAML file may hold.
	maxResources = 4000
	// metricsPerCent is GetMetricData's list price.
	metricsPerCent = 1000
)

// Options say what to capture.
type Options struct {
	Days int
	// Only, if set, are the resources to capture. Each brings its group, its instance and that instance's volumes.
	Only      []resource.ID
	Anonymise bool
	// Settings is nil for TrialSettings.
	Settings *settings.Settings
	// Enroll is the scenario's. If nil, it is auto where no resource has a mode tag.
	Enroll *settings.Mode
	// Readers is how many requests for metrics may be under way at once.
	Readers int
	// Progress is told each step, as a phrase such as "volumes".
	Progress func(step string)
}

// Account is the way to the account.
type Account struct {
	AWS    connect.Source
	Region string
	Clock  pace.Clock
}

// InputError is a fault in what was asked for.
type InputError struct{ error }

func refuse(format string, args ...any) error { return InputError{fmt.Errorf(format, args...)} }

// CheckDays refuses a span that CloudWatch cannot give.
func CheckDays(days int) error {
	if days < 1 || days > MaxDays {
		return refuse("--days: %d is out of range; allowed: 1 to %d, "+
			"which is how long CloudWatch keeps five-minute datapoints", days, MaxDays)
	}
	return nil
}

// Rights are all that a capture calls.
func Rights() []string {
	return []string{
		"autoscaling:DescribeAutoScalingGroups", "autoscaling:DescribeScalingActivities",
		"cloudwatch:GetMetricData", "cloudwatch:ListMetrics",
		"ec2:DescribeInstanceAttribute", "ec2:DescribeInstanceCreditSpecifications", "ec2:DescribeInstances",
		"ec2:DescribeLaunchTemplateVersions", "ec2:DescribeLaunchTemplates", "ec2:DescribePlacementGroups",
		"ec2:DescribeReservedInstances", "ec2:DescribeVolumes", "elasticfilesystem:DescribeFileSystems",
		"elasticloadbalancing:DescribeTargetGroupAttributes", "elasticloadbalancing:DescribeTargetGroups",
		"elasticloadbalancing:DescribeTargetHealth", "kms:DescribeKey",
		"rds:DescribeDBInstances", "rds:DescribeReservedDBInstances",
		"savingsplans:DescribeSavingsPlanRates", "savingsplans:DescribeSavingsPlans",
	}
}

// Capture is an account that has been listed, and whose metrics are still to be read.
type Capture struct {
	account Account
	options Options
	paces   pace.Shares
	metrics metrics.Reader
	// from and until are the span that is captured.
	from, until time.Time
	names       *names
	out         *scenario.Scenario
	// subjects are the scenario's resources that have metrics.
	subjects []subject
	// files are the series that the scenario names.
	files []*seriesFile
}

// subject is a resource, or several that have to be read together.
type subject struct {
	probes []resource.Probe
	// fill adds the loads and balances to the scenario.
	fill func(readings)
}

// Begin lists the account, which AWS does not charge for. It fails only if there is nothing to capture.
func Begin(ctx context.Context, account Account, options Options) (*Capture, error) {
	if err := CheckDays(options.Days); err != nil {
		return nil, err
	}
	// It takes no more than a patrol does, so that a deployed stack keeps the rest for answering alarms.
	paces := pace.SharesOf(settings.PatrolFunction, account.Clock)
	c := &Capture{account: account, options: options, paces: paces}
	c.metrics = metrics.New(account.AWS, account.Clock, paces)
	c.metrics.Concurrency = options.Readers
	c.until = account.Clock.Now().UTC().Add(-lag).Truncate(period)
	c.from = c.until.Add(-min(time.Duration(options.Days)*resource.Day, MaxDays*resource.Day-ageing))
	c.out = &scenario.Scenario{
		Name: "captured fleet", Start: c.from, Duration: scenario.Duration(c.until.Sub(c.from)),
		Capture: &scenario.Capture{Region: account.Region},
	}
	c.out.Adopt(cmp.Or(options.Settings, TrialSettings()))
	c.names = newNames(options.Anonymise, c.out.Settings, c.until)
	c.out.Settings = c.names.settings()

	fleet, err := c.list(ctx)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	if err := c.checkSize(fleet.count()); err != nil {
		return nil, err
	}
	c.describe(ctx, fleet)
	c.out.Enroll = c.enrolment()
	return c, cmp.Or(ctx.Err(), c.checkFileSize())
}

// checkFileSize refuses, before any read is paid for, a scenario that would be too large to load with its loads in it.
func (c *Capture) checkFileSize() error {
	const perMetric = "- {about: what one metric adds to the file, as: the name of a series or a recorded balance}\n"
	text, err := c.out.Marshal()
	if err != nil {
		return err
	}
	text = append(text, "to_come:\n"+strings.Repeat(perMetric, c.Bill().Metrics)...)
	if _, err := yamlfile.Parse(FileName, text); err != nil {
		return refuse("the resources and their tags are more than one scenario holds; "+
			"name the ones to capture (%w)", err)
	}
	return nil
}

func (c *Capture) checkSize(resources int) error {
	switch {
	case resources > maxResources:
		return refuse("there are %d resources, and a capture holds at most %d; name the ones to capture",
			resources, maxResources)
	case resources*c.options.Days > scenario.MaxResourceDays:
		return refuse("%d resources for %d days are over the limit of %d resource-days; "+
			"use --days %d, or name the ones to capture",
			resources, c.options.Days, scenario.MaxResourceDays, scenario.MaxResourceDays/resources)
	}
	return nil
}

// Bill is what reading the metrics takes.
type Bill struct {
	Metrics int          `json:"metrics"`
	Cost    resource.USD `json:"cost_usd"`
}

// Bill rounds up to a cent, so that no capture claims to be free.
func (c *Capture) Bill() Bill {
	var count int
	for _, s := range c.subjects {
		count += len(s.probes)
	}
	return Bill{count, resource.USD(math.Ceil(float64(count)/metricsPerCent) / 100)}
}

// Scenario has no loads until Read has returned.
func (c *Capture) Scenario() *scenario.Scenario { return c.out }

// lacks notes what the scenario is without. Both texts must already be in the scenario's own names.
func (c *Capture) lacks(what, cause string) {
	note := scenario.Unread{What: what, Cause: cause}
	if !slices.Contains(c.out.Capture.Unread, note) {
		c.out.Capture.Unread = append(c.out.Capture.Unread, note)
	}
}

// failed notes a call that failed, and reports whether it did.
func (c *Capture) failed(what string, err error) bool {
	if err != nil {
		c.lacks(what, c.cause(err))
	}
	return err != nil
}

// cause keeps only an error's code when anonymising, since AWS's messages name roles, accounts and resources.
func (c *Capture) cause(err error) string {
	refusal, answered := errors.AsType[smithy.APIError](err)
	switch {
	case !c.options.Anonymise:
		return awserr.Cause(err)
	case !answered:
		return "AWS gave no usable answer"
	case awserr.Action(err) == "":
		return refusal.ErrorCode()
	}
	return refusal.ErrorCode() + " from " + awserr.Action(err)
}

// fits reports whether the simulator takes a scenario of one thing, and notes why if it does not.
func (c *Capture) fits(what string, alone scenario.Scenario) bool {
	alone.Start, alone.Duration = c.out.Start, c.out.Duration
	err := alone.Validate()
	if err != nil {
		c.lacks(what, "left out: "+reason(err))
	}
	return err == nil
}
