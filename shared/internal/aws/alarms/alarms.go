package alarms

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/aws/metrics"
	"github.com/burstguard/burstguard/shared/internal/aws/paging"
	"github.com/burstguard/burstguard/shared/internal/aws/sdkvalue"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

const maxAlarmNames = 100

var bothAlarmTypes = []types.AlarmType{types.AlarmTypeMetricAlarm, types.AlarmTypeCompositeAlarm}

// Named reads the alarms, metric or composite, that exist among names.
func (c Client) Named(ctx context.Context, names ...string) ([]resource.Alarm, error) {
	var all []resource.Alarm
	for batch := range slices.Chunk(names, maxAlarmNames) {
		found, err := c.alarms(ctx, &cloudwatch.DescribeAlarmsInput{AlarmNames: batch, AlarmTypes: bothAlarmTypes})
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// WithPrefix lists the metric alarms whose names start with prefix.
func (c Client) WithPrefix(ctx context.Context, prefix string) ([]resource.Alarm, error) {
	return c.alarms(ctx, &cloudwatch.DescribeAlarmsInput{AlarmNamePrefix: &prefix})
}

// Firing lists every metric alarm in ALARM, whoever owns it.
func (c Client) Firing(ctx context.Context) ([]resource.Alarm, error) {
	return c.alarms(ctx, &cloudwatch.DescribeAlarmsInput{StateValue: types.StateValueAlarm})
}

// Composites lists every composite alarm, whoever owns it.
func (c Client) Composites(ctx context.Context) ([]resource.Alarm, error) {
	return c.alarms(ctx, &cloudwatch.DescribeAlarmsInput{AlarmTypes: []types.AlarmType{types.AlarmTypeCompositeAlarm}})
}

func (c Client) alarms(ctx context.Context, input *cloudwatch.DescribeAlarmsInput) ([]resource.Alarm, error) {
	input.MaxRecords = aws.Int32(maxAlarmNames)
	var all []resource.Alarm
	pages := cloudwatch.NewDescribeAlarmsPaginator(c.API, input)
	err := paging.Each(ctx, pages, func(page *cloudwatch.DescribeAlarmsOutput) {
		all = slices.Grow(all, len(page.MetricAlarms))
		for i := range page.MetricAlarms {
			all = append(all, metricAlarm(&page.MetricAlarms[i]))
		}
		for _, alarm := range page.CompositeAlarms {
			all = append(all, resource.Alarm{
				Name:     aws.ToString(alarm.AlarmName),
				Firing:   alarm.StateValue == types.StateValueAlarm,
				Disabled: switchedOff(alarm.ActionsEnabled) || alarm.ActionsSuppressedBy != "",
				Rule:     aws.ToString(alarm.AlarmRule),
			})
		}
	})
	if err != nil {
		return nil, fmt.Errorf("listing alarms: %w", err)
	}
	return all, nil
}

func switchedOff(enabled *bool) bool { return enabled != nil && !*enabled }

func metricAlarm(in *types.MetricAlarm) resource.Alarm {
	out := resource.Alarm{
		Name:        aws.ToString(in.AlarmName),
		Description: aws.ToString(in.AlarmDescription),
		Firing:      in.StateValue == types.StateValueAlarm,
		Disabled:    switchedOff(in.ActionsEnabled),
		Threshold:   aws.ToFloat64(in.Threshold),
	}
	all := slices.Clone(in.Dimensions)
	for _, query := range in.Metrics {
		all = append(all, sdkvalue.OrZero(sdkvalue.OrZero(query.MetricStat).Metric).Dimensions...)
	}
	for _, d := range all {
		id, ok := resource.Dimension{Name: aws.ToString(d.Name), Value: aws.ToString(d.Value)}.Resource()
		if ok && !slices.Contains(out.Resources, id) {
			out.Resources = append(out.Resources, id)
		}
	}
	return out
}

// Muted reports whether a mute rule is in force for the alarm or, with no name, for any alarm.
func (c Client) Muted(ctx context.Context, name string) (bool, error) {
	return c.hasMuteRule(ctx, name, types.AlarmMuteRuleStatusActive)
}

// HasMuteRule is Muted, but also counts the rules that are scheduled.
func (c Client) HasMuteRule(ctx context.Context, name string) (bool, error) {
	return c.hasMuteRule(ctx, name, types.AlarmMuteRuleStatusActive, types.AlarmMuteRuleStatusScheduled)
}

func (c Client) hasMuteRule(ctx context.Context, name string, statuses ...types.AlarmMuteRuleStatus) (bool, error) {
	input := &cloudwatch.ListAlarmMuteRulesInput{Statuses: statuses}
	if name != "" {
		input.AlarmName = &name
	}
	muted := false
	pages := cloudwatch.NewListAlarmMuteRulesPaginator(c.API, input)
	err := paging.Each(ctx, pages, func(page *cloudwatch.ListAlarmMuteRulesOutput) {
		muted = muted || len(page.AlarmMuteRuleSummaries) > 0
	})
	// Nothing is muted where CloudWatch does not know the call, which is new, or the alarm, which may have just gone.
	if err != nil && !awserr.HasCode(err, "InvalidAction", "UnknownOperationException", "ResourceNotFoundException") {
		return false, fmt.Errorf("listing alarm mute rules: %w", err)
	}
	return muted, nil
}

// Put creates or replaces an alarm. It has no actions: its state changes reach triage through EventBridge.
func (c Client) Put(ctx context.Context, rule resource.AlarmRule, disabled bool) error {
	input := &cloudwatch.PutMetricAlarmInput{
		AlarmName:          &rule.Name,
		AlarmDescription:   &rule.Description,
		ActionsEnabled:     aws.Bool(!disabled),
		EvaluationPeriods:  sdkvalue.Positive(rule.Periods),
		DatapointsToAlarm:  sdkvalue.Positive(rule.Breaches),
		Threshold:          &rule.Threshold,
		ComparisonOperator: types.ComparisonOperatorGreaterThanOrEqualToThreshold,
		TreatMissingData:   aws.String("missing"),
	}
	if rule.Below {
		input.ComparisonOperator = types.ComparisonOperatorLessThanOrEqualToThreshold
	}
	if probe := rule.Probes[0]; len(rule.Probes) == 1 && !rule.Increase {
		input.Namespace, input.MetricName = &probe.Metric.Namespace, &probe.Metric.Name
		input.Dimensions = metrics.Dimensions(probe)
		input.Statistic = types.Statistic(probe.Metric.Statistic)
		input.Period = aws.Int32(int32(rule.Period.Seconds()))
	} else {
		input.Metrics = alarmMath(rule)
	}
	if _, err := c.API.PutMetricAlarm(ctx, input); err != nil {
		return fmt.Errorf("writing alarm %s: %w", rule.Name, err)
	}
	return nil
}

func alarmMath(rule resource.AlarmRule) []types.MetricDataQuery {
	var queries []types.MetricDataQuery
	var ids []string
	for i, probe := range rule.Probes {
		query := metrics.Query(i, probe, rule.Period)
		query.ReturnData = aws.Bool(false)
		queries = append(queries, query)
		ids = append(ids, *query.Id)
	}
	expression := strings.Join(ids, "+")
	if rule.Increase {
		expression = "DIFF(" + expression + ")"
	}
	total := types.MetricDataQuery{Id: aws.String("total"), Expression: &expression, ReturnData: aws.Bool(true)}
	return append(queries, total)
}

// Delete removes metric alarms. One that has already gone does not stop CloudWatch from deleting the rest.
func (c Client) Delete(ctx context.Context, names []string) error {
	for batch := range slices.Chunk(names, maxAlarmNames) {
		_, err := c.API.DeleteAlarms(ctx, &cloudwatch.DeleteAlarmsInput{AlarmNames: batch})
		if err != nil && !awserr.HasCode(err, "ResourceNotFound") {
			return fmt.Errorf("deleting alarms: %w", err)
		}
	}
	return nil
}

// Health reads one alarm, metric or composite: Healthy for OK, Impaired for ALARM and Undecided for
// INSUFFICIENT_DATA. It is empty if there is no such alarm.
func (c Client) Health(ctx context.Context, name string) (resource.Health, error) {
	input := &cloudwatch.DescribeAlarmsInput{AlarmNames: []string{name}, AlarmTypes: bothAlarmTypes}
	reply, err := c.API.DescribeAlarms(ctx, input)
	switch {
	case err != nil:
		return "", fmt.Errorf("reading the alarm %s: %w", name, err)
	case len(reply.MetricAlarms) > 0:
		return healthOf[reply.MetricAlarms[0].StateValue], nil
	case len(reply.CompositeAlarms) > 0:
		return healthOf[reply.CompositeAlarms[0].StateValue], nil
	}
	return "", nil
}

var healthOf = map[types.StateValue]resource.Health{
	types.StateValueOk:               resource.Healthy,
	types.StateValueAlarm:            resource.Impaired,
	types.StateValueInsufficientData: resource.Undecided,
}
