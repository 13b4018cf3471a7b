package alarms

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// PageWithPrefix is one page of WithPrefix. The token of the first page is empty, as is the one after the last.
func (c Client) PageWithPrefix(ctx context.Context, prefix, token string) ([]resource.Alarm, string, error) {
	return c.page(ctx, &cloudwatch.DescribeAlarmsInput{AlarmNamePrefix: &prefix}, token)
}

func (c Client) page(
	ctx context.Context, input *cloudwatch.DescribeAlarmsInput, token string,
) ([]resource.Alarm, string, error) {
	input.MaxRecords = aws.Int32(maxAlarmNames)
	if token != "" {
		input.NextToken = &token
	}
	reply, err := c.API.DescribeAlarms(ctx, input)
	if err != nil {
		return nil, "", fmt.Errorf("listing alarms: %w", err)
	}
	found := make([]resource.Alarm, len(reply.MetricAlarms))
	for i := range reply.MetricAlarms {
		found[i] = metricAlarm(&reply.MetricAlarms[i])
	}
	return found, aws.ToString(reply.NextToken), nil
}
