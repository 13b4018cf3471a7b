package cloud

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs/types"
)

// AppendLog adds lines to a log stream, which it creates if need be.
func (c Clients) AppendLog(ctx context.Context, group, stream string, at time.Time, lines []string) error {
	input := &cloudwatchlogs.PutLogEventsInput{LogGroupName: &group, LogStreamName: &stream}
	for _, line := range lines {
		input.LogEvents = append(input.LogEvents, types.InputLogEvent{Message: &line, Timestamp: aws.Int64(at.UnixMilli())})
	}
	reply, err := c.Logs.PutLogEvents(ctx, input)
	if hasCode(err, "ResourceNotFoundException") {
		_, err = c.Logs.CreateLogStream(ctx, &cloudwatchlogs.CreateLogStreamInput{LogGroupName: &group, LogStreamName: &stream})
		if err == nil || hasCode(err, "ResourceAlreadyExistsException") {
			reply, err = c.Logs.PutLogEvents(ctx, input)
		}
	}
	if err != nil {
		return fmt.Errorf("writing to %s: %w", group, err)
	}
	if reply.RejectedLogEventsInfo != nil {
		return fmt.Errorf("writing to %s: CloudWatch Logs rejected the time %s", group, at)
	}
	return nil
}

// ReadLog returns a log group's lines since a time.
func (c Clients) ReadLog(ctx context.Context, group string, since time.Time) ([]string, error) {
	var lines []string
	pages := cloudwatchlogs.NewFilterLogEventsPaginator(c.Logs, &cloudwatchlogs.FilterLogEventsInput{
		LogGroupName: &group, StartTime: aws.Int64(max(since.UnixMilli(), 0)),
	})
	err := eachPage(ctx, pages, func(page *cloudwatchlogs.FilterLogEventsOutput) {
		for _, event := range page.Events {
			lines = append(lines, aws.ToString(event.Message))
		}
	})
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", group, err)
	}
	return lines, nil
}
