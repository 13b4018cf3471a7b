package account

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/costexplorer"
	"github.com/aws/aws-sdk-go-v2/service/costexplorer/types"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/billing"
)

const (
	// explorerLag is how long after its end a day first shows.
	explorerLag = resource.Day
	serviceEC2  = "Amazon Elastic Compute Cloud - Compute"
	serviceRDS  = "Amazon Relational Database Service"
)

var coveragePager = pager{"coverage", 1, everything, 100, codeValidationException, "InvalidNextTokenException"}

// linesOn is a day's use and cover. What ran when the simulation began is taken to have run before it. An account
// with no commitments keeps no days, and answers with what runs now.
func (a *Account) linesOn(day time.Time) []billing.Line {
	if a.now.Before(day.Add(resource.Day + explorerLag)) {
		return nil
	}
	b, hourLater := a.biller, day.Add(time.Hour)
	if b == nil {
		return addLines(nil, a.settle(a.hourOfUse(), day, hourLater).Lines, 24)
	}
	lines := slices.Clone(b.days[day])
	if before := min(b.first.Time().Sub(day), resource.Day); before > 0 {
		lines = addLines(lines, a.settle(b.opening, day, hourLater).Lines, before.Hours())
	}
	return lines
}

// dimension is one way to filter or group lines, with the name that it has among a group's attributes.
type dimension struct {
	attribute string
	of        func(billing.Line) string
}

var (
	byRegion  = dimension{"region", func(billing.Line) string { return Region }}
	byAccount = dimension{"linkedAccount", func(billing.Line) string { return Number }}
	byService = dimension{"service", func(l billing.Line) string { return ifDatabase(l, serviceRDS, serviceEC2) }}

	reservationDimensions = map[string]dimension{
		"REGION": byRegion, "LINKED_ACCOUNT": byAccount, "SERVICE": byService,
		"INSTANCE_TYPE":   {"instanceType", typeOrClass},
		"PLATFORM":        {"platform", func(l billing.Line) string { return string(l.Platform) }},
		"DATABASE_ENGINE": {"databaseEngine", func(l billing.Line) string { return string(l.Engine) }},
	}
	planDimensions = map[string]dimension{
		"REGION": {"REGION", byRegion.of}, "LINKED_ACCOUNT": byAccount, "SERVICE": {"SERVICE", byService.of},
		"INSTANCE_FAMILY": {"INSTANCE_FAMILY", func(l billing.Line) string { return l.Type.Family() }},
	}
)

func typeOrClass(l billing.Line) string { return ifDatabase(l, "db.", "") + string(l.Type) }

func ifDatabase(l billing.Line, yes, no string) string {
	if l.Engine != "" {
		return yes
	}
	return no
}

// coverageQuery is what either call for coverage asks.
type coverageQuery struct {
	dimensions  map[string]dimension
	period      *types.DateInterval
	granularity types.Granularity
	filter      *types.Expression
	groupBy     []types.GroupDefinition
}

// coverageGroup is the lines that share a value of every dimension that they are grouped by.
type coverageGroup struct {
	attributes map[string]string
	lines      []billing.Line
}

func (q coverageQuery) days(now time.Time) (from, until time.Time, err error) {
	if q.period == nil {
		return from, until, refuse(codeValidationException, "TimePeriod is required.")
	}
	from, badStart := time.Parse(time.DateOnly, aws.ToString(q.period.Start))
	until, badEnd := time.Parse(time.DateOnly, aws.ToString(q.period.End))
	switch {
	case badStart != nil || badEnd != nil:
		err = refuse(codeValidationException, "The time period is invalid. The valid format is yyyy-MM-dd.")
	case !from.Before(until) || until.After(now.Add(resource.Day)):
		err = refuse(codeValidationException, "The start must be before the end, and the end not in the future.")
	case from.Before(now.AddDate(0, -13, 0)):
		err = refuse(codeValidationException, "The start must be within the last 13 months.")
	case q.granularity != "" && len(q.groupBy) > 0:
		err = refuse(codeValidationException, "Granularity cannot be set together with GroupBy.")
	case q.granularity != "":
		err = notModelled("coverage by day or month")
	}
	return from, until, err
}

// wanted reads a filter, in which Cost Explorer allows only dimensions joined by And.
func (q coverageQuery) wanted() (map[string][]string, error) {
	wanted := map[string][]string{}
	if q.filter == nil {
		return wanted, nil
	}
	terms := q.filter.And
	if len(terms) == 1 || (len(terms) > 0 && q.filter.Dimensions != nil) {
		return nil, refuse(codeValidationException, "An expression has one operator, and And at least 2 operands.")
	}
	if len(terms) == 0 {
		terms = []types.Expression{*q.filter}
	}
	for _, term := range terms {
		if term.Dimensions == nil || q.dimensions[string(term.Dimensions.Key)].of == nil {
			return nil, notModelled("this filter on coverage")
		}
		wanted[string(term.Dimensions.Key)] = term.Dimensions.Values
	}
	return wanted, nil
}

func (a *Account) coverage(q coverageQuery) ([]coverageGroup, error) {
	from, until, err := q.days(a.now)
	wanted, badFilter := q.wanted()
	if err = cmp.Or(err, badFilter); err != nil {
		return nil, err
	}
	for _, by := range q.groupBy {
		key := aws.ToString(by.Key)
		if by.Type != types.GroupDefinitionTypeDimension || q.dimensions[key].of == nil {
			return nil, notModelled("coverage grouped by " + key)
		}
	}
	if len(wanted["SERVICE"]) == 0 {
		wanted["SERVICE"] = []string{serviceEC2}
	}
	var lines []billing.Line
	for day := from; day.Before(until); day = day.Add(resource.Day) {
		lines = addLines(lines, a.linesOn(day), 1)
	}
	for key, values := range wanted {
		lines = slices.DeleteFunc(lines, func(l billing.Line) bool { return !passes(values, q.dimensions[key].of(l)) })
	}
	var groups []coverageGroup
	for _, line := range lines {
		attributes := map[string]string{}
		for _, by := range q.groupBy {
			attributes[q.dimensions[*by.Key].attribute] = q.dimensions[*by.Key].of(line)
		}
		at := slices.IndexFunc(groups, func(g coverageGroup) bool { return maps.Equal(g.attributes, attributes) })
		if at < 0 {
			at, groups = len(groups), append(groups, coverageGroup{attributes: attributes})
		}
		groups[at].lines = append(groups[at].lines, line)
	}
	return groups, nil
}

func percentOf(part, whole float64) *string {
	if whole == 0 {
		return decimal(0.0)
	}
	return decimal(100 * part / whole)
}

// reservedHours counts as On-Demand all that no reservation covered, as Cost Explorer does.
func reservedHours(lines []billing.Line) *types.Coverage {
	var total, reserved float64
	for _, line := range lines {
		total, reserved = total+line.Hours, reserved+line.Reserved
	}
	return &types.Coverage{CoverageHours: &types.CoverageHours{
		TotalRunningHours: decimal(total), ReservedHours: decimal(reserved),
		OnDemandHours: decimal(max(total-reserved, 0)), CoverageHoursPercentage: percentOf(reserved, total),
	}}
}

func (c *client) GetReservationCoverage(
	ctx context.Context, in *costexplorer.GetReservationCoverageInput, _ ...func(*costexplorer.Options),
) (*costexplorer.GetReservationCoverageOutput, error) {
	r := &request{action: "ce:GetReservationCoverage"}
	return call(ctx, c, r, func() (*costexplorer.GetReservationCoverageOutput, error) {
		groups, err := c.coverage(
			coverageQuery{reservationDimensions, in.TimePeriod, in.Granularity, in.Filter, in.GroupBy})
		if err != nil {
			return nil, err
		}
		var all []billing.Line
		for _, group := range groups {
			all = append(all, group.lines...)
		}
		found, next, err := page(coveragePager, groups, in.MaxResults, in.NextPageToken)
		period := types.CoverageByTime{TimePeriod: in.TimePeriod, Total: reservedHours(all)}
		for _, group := range found {
			if len(in.GroupBy) > 0 {
				period.Groups = append(period.Groups,
					types.ReservationCoverageGroup{Attributes: group.attributes, Coverage: reservedHours(group.lines)})
			}
		}
		return &costexplorer.GetReservationCoverageOutput{
			CoveragesByTime: []types.CoverageByTime{period}, Total: period.Total, NextPageToken: next,
		}, err
	})
}

// plannedSpend is at On-Demand prices, and leaves out what reservations covered.
func plannedSpend(lines []billing.Line) *types.SavingsPlansCoverageData {
	var covered, onDemand float64
	for _, line := range lines {
		covered += line.Planned * float64(line.Hourly)
		onDemand += line.OnDemandHours() * float64(line.Hourly)
	}
	return &types.SavingsPlansCoverageData{
		SpendCoveredBySavingsPlans: decimal(covered), OnDemandCost: decimal(onDemand),
		TotalCost: decimal(covered + onDemand), CoveragePercentage: percentOf(covered, covered+onDemand),
	}
}

func (c *client) GetSavingsPlansCoverage(
	ctx context.Context, in *costexplorer.GetSavingsPlansCoverageInput, _ ...func(*costexplorer.Options),
) (*costexplorer.GetSavingsPlansCoverageOutput, error) {
	r := &request{action: "ce:GetSavingsPlansCoverage"}
	return call(ctx, c, r, func() (*costexplorer.GetSavingsPlansCoverageOutput, error) {
		groups, err := c.coverage(coverageQuery{planDimensions, in.TimePeriod, in.Granularity, in.Filter, in.GroupBy})
		if err != nil {
			return nil, err
		}
		found, next, err := page(coveragePager, groups, in.MaxResults, in.NextToken)
		out := &costexplorer.GetSavingsPlansCoverageOutput{NextToken: next}
		for _, group := range found {
			out.SavingsPlansCoverages = append(out.SavingsPlansCoverages, types.SavingsPlansCoverage{
				Attributes: group.attributes, Coverage: plannedSpend(group.lines), TimePeriod: in.TimePeriod,
			})
		}
		return out, err
	})
}
