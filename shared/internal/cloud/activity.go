package cloud

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"github.com/burstguard/burstguard/shared/internal/resource"
)

// Activity answers each threshold, in order, hour by hour from the start of the span. Silence is evidence here, so
// unlike Metrics it fails if CloudWatch could not give a series whole.
func (c Clients) Activity(ctx context.Context, thresholds []resource.Threshold, from, until time.Time) ([]resource.Activity, error) {
	until = until.Truncate(time.Minute).Add(time.Minute)
	var all []resource.Activity
	for batch := range slices.Chunk(thresholds, maxMetricQueries) {
		probes, answers := make([]resource.Probe, len(batch)), make([]resource.Activity, len(batch))
		for i, threshold := range batch {
			probes[i] = threshold.Probe
		}
		span := cloudwatch.GetMetricDataInput{StartTime: &from, EndTime: &until}
		status, err := c.eachResult(ctx, span, probes, time.Hour, func(i int, result types.MetricDataResult) {
			for n, at := range result.Timestamps[:min(len(result.Timestamps), len(result.Values))] {
				answers[i].Hours++
				if end := at.Add(time.Hour); result.Values[n] >= batch[i].Level && end.After(answers[i].BusyUntil) {
					answers[i].BusyUntil = end
				}
			}
		})
		if err != nil {
			return nil, fmt.Errorf("reading metrics: %w", err)
		}
		if i := slices.IndexFunc(status, func(s types.StatusCode) bool { return s != types.StatusCodeComplete }); i >= 0 {
			return nil, fmt.Errorf("CloudWatch did not give %s of %s whole: its status is %q", batch[i].Probe.Metric.Name, batch[i].Probe.Resource, status[i])
		}
		all = append(all, answers...)
	}
	return all, nil
}
