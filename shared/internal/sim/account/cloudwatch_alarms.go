package account

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
)

const maxAlarmNames = 100

var (
	alarmPager = pager{"alarms", 1, 100, 50, codeValidation, codeBadToken}
	mutePager  = pager{"mutes", 1, 100, 50, codeValidation, codeBadToken}
)

func (c *client) PutMetricAlarm(
	ctx context.Context, in *cloudwatch.PutMetricAlarmInput, _ ...func(*cloudwatch.Options),
) (*cloudwatch.PutMetricAlarmOutput, error) {
	name := aws.ToString(in.AlarmName)
	r := &request{action: "cloudwatch:PutMetricAlarm", arns: []string{alarmARN(name)}, detail: name}
	return call(ctx, c, r, func() (*cloudwatch.PutMetricAlarmOutput, error) {
		if _, exists := c.searchAlarms(name); !exists && len(in.Tags) > 0 {
			tagging := &request{action: "cloudwatch:TagResource", arns: r.arns}
			if err := c.authorize(tagging); err != nil {
				return nil, err
			}
		}
		if err := c.putAlarm(in); err != nil {
			return nil, err
		}
		c.Meter.putAlarm(in, c.now)
		return &cloudwatch.PutMetricAlarmOutput{}, nil
	})
}

// DeleteAlarms reports a name that does not exist, and deletes the others all the same.
func (c *client) DeleteAlarms(
	ctx context.Context, in *cloudwatch.DeleteAlarmsInput, _ ...func(*cloudwatch.Options),
) (*cloudwatch.DeleteAlarmsOutput, error) {
	r := &request{action: "cloudwatch:DeleteAlarms"}
	for _, name := range in.AlarmNames {
		r.arns = append(r.arns, alarmARN(name))
	}
	return call(ctx, c, r, func() (*cloudwatch.DeleteAlarmsOutput, error) {
		if len(in.AlarmNames) == 0 || len(in.AlarmNames) > maxAlarmNames {
			return nil, refuse(codeValidation, "DeleteAlarms takes from 1 to %d names.", maxAlarmNames)
		}
		doomed := func(one *alarm) bool { return slices.Contains(in.AlarmNames, one.name) }
		for _, one := range c.alarms {
			if slices.ContainsFunc(one.children, doomed) && !doomed(one) {
				return nil, refuse(codeValidation, "The composite alarm '%s' depends on one of these alarms.", one.name)
			}
		}
		missing := slices.ContainsFunc(in.AlarmNames, func(name string) bool {
			_, exists := c.searchAlarms(name)
			return !exists
		})
		c.alarms = slices.DeleteFunc(c.alarms, doomed)
		for _, name := range in.AlarmNames {
			c.Meter.deleteAlarm(name, c.now)
		}
		if missing {
			return nil, &types.ResourceNotFound{Message: new("The named resource does not exist.")}
		}
		return &cloudwatch.DeleteAlarmsOutput{}, nil
	})
}

// DescribeAlarms leaves composites out unless AlarmTypes asks for them.
func (c *client) DescribeAlarms(
	ctx context.Context, in *cloudwatch.DescribeAlarmsInput, _ ...func(*cloudwatch.Options),
) (*cloudwatch.DescribeAlarmsOutput, error) {
	r := &request{action: "cloudwatch:DescribeAlarms"}
	return call(ctx, c, r, func() (*cloudwatch.DescribeAlarmsOutput, error) {
		switch {
		case in.ChildrenOfAlarmName != nil || in.ParentsOfAlarmName != nil || in.ActionPrefix != nil:
			return nil, notModelled("listing alarms by their relatives or actions")
		case len(in.AlarmNames) > maxAlarmNames || (len(in.AlarmNames) > 0 && in.AlarmNamePrefix != nil):
			return nil, refuse(codeValidation,
				"DescribeAlarms takes either a prefix or at most %d names.", maxAlarmNames)
		}
		var matching []*alarm
		for _, one := range c.alarmsNamed(in.AlarmNames) {
			if one.describedBy(in) {
				matching = append(matching, one)
			}
		}
		found, next, err := page(alarmPager, matching, in.MaxRecords, in.NextToken)
		out := &cloudwatch.DescribeAlarmsOutput{NextToken: next, MetricAlarms: make([]types.MetricAlarm, 0, len(found))}
		for _, one := range found {
			if one.children == nil {
				out.MetricAlarms = append(out.MetricAlarms, one.describe())
			} else {
				out.CompositeAlarms = append(out.CompositeAlarms, one.describeComposite())
			}
		}
		return out, err
	})
}

// alarmsNamed is every alarm if there are no names.
func (a *Account) alarmsNamed(names []string) (found []*alarm) {
	if len(names) == 0 {
		return a.alarms
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if i, exists := a.searchAlarms(name); exists {
			found = append(found, a.alarms[i])
		}
	}
	return found
}

func (one *alarm) describedBy(in *cloudwatch.DescribeAlarmsInput) bool {
	wanted := len(in.AlarmTypes) == 0 || slices.Contains(in.AlarmTypes, types.AlarmTypeMetricAlarm)
	if one.children != nil {
		wanted = slices.Contains(in.AlarmTypes, types.AlarmTypeCompositeAlarm)
	}
	return wanted && (in.StateValue == "" || string(in.StateValue) == string(one.state.Value)) &&
		strings.HasPrefix(one.name, aws.ToString(in.AlarmNamePrefix)) &&
		(len(in.AlarmNames) == 0 || slices.Contains(in.AlarmNames, one.name))
}

func (one *alarm) describe() types.MetricAlarm {
	c, state, since := &one.config, one.state, one.since
	return types.MetricAlarm{
		AlarmName:                          &one.name,
		AlarmArn:                           &one.arn,
		AlarmDescription:                   c.AlarmDescription,
		ActionsEnabled:                     c.ActionsEnabled,
		AlarmConfigurationUpdatedTimestamp: new(one.updatedAt),
		StateUpdatedTimestamp:              &since,
		StateTransitionedTimestamp:         &since,
		StateValue:                         types.StateValue(state.Value),
		StateReason:                        &state.Reason,
		StateReasonData:                    &state.ReasonData,
		Namespace:                          c.Namespace,
		MetricName:                         c.MetricName,
		Dimensions:                         c.Dimensions,
		Metrics:                            c.Metrics,
		Statistic:                          c.Statistic,
		Period:                             c.Period,
		Unit:                               c.Unit,
		EvaluationPeriods:                  c.EvaluationPeriods,
		DatapointsToAlarm:                  c.DatapointsToAlarm,
		Threshold:                          c.Threshold,
		ComparisonOperator:                 c.ComparisonOperator,
		TreatMissingData:                   c.TreatMissingData,
	}
}

func (one *alarm) describeComposite() types.CompositeAlarm {
	state, since := one.state, one.since
	return types.CompositeAlarm{
		AlarmName:                          &one.name,
		AlarmArn:                           &one.arn,
		AlarmRule:                          new(one.compositeRule()),
		ActionsEnabled:                     one.config.ActionsEnabled,
		AlarmConfigurationUpdatedTimestamp: new(one.updatedAt),
		StateUpdatedTimestamp:              &since,
		StateTransitionedTimestamp:         &since,
		StateValue:                         types.StateValue(state.Value),
		StateReason:                        &state.Reason,
		StateReasonData:                    &state.ReasonData,
	}
}

func (c *client) ListAlarmMuteRules(
	ctx context.Context, in *cloudwatch.ListAlarmMuteRulesInput, _ ...func(*cloudwatch.Options),
) (*cloudwatch.ListAlarmMuteRulesOutput, error) {
	r := &request{action: "cloudwatch:ListAlarmMuteRules"}
	return call(ctx, c, r, func() (*cloudwatch.ListAlarmMuteRulesOutput, error) {
		var matching []types.AlarmMuteRuleSummary
		i, exists := c.searchAlarms(aws.ToString(in.AlarmName))
		if in.AlarmName != nil && !exists {
			return nil, &types.ResourceNotFoundException{Message: new("The named resource does not exist.")}
		}
		for _, m := range c.mutes {
			summary := types.AlarmMuteRuleSummary{
				AlarmMuteRuleArn:     &m.arn,
				LastUpdatedTimestamp: &m.from,
				MuteType:             new("ONE_TIME"),
				Status:               types.AlarmMuteRuleStatusExpired,
			}
			if m.active(c.now) {
				summary.Status = types.AlarmMuteRuleStatusActive
			}
			if !m.until.IsZero() {
				summary.ExpireDate = &m.until
			}
			if (in.AlarmName == nil || m.covers(c.alarms[i])) && among(in.Statuses, summary.Status) {
				matching = append(matching, summary)
			}
		}
		found, next, err := page(mutePager, matching, in.MaxRecords, in.NextToken)
		return &cloudwatch.ListAlarmMuteRulesOutput{AlarmMuteRuleSummaries: found, NextToken: next}, err
	})
}
