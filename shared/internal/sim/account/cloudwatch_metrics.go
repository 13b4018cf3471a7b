package account

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"github.com/burstguard/burstguard/shared/internal/model/lazy"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/metricstore"
)

const (
	maxQueries    = 500
	maxDatapoints = 100_800
	day           = metricstore.Minute(24 * 60)
	codeBadToken  = "InvalidNextToken"
)

// retention is how long datapoints of each resolution are kept, finest first.
var retention = []struct{ period, kept metricstore.Minute }{{1, 15 * day}, {5, 63 * day}, {60, 455 * day}}

var (
	queryID     = lazy.Regexp(`^[a-z][a-zA-Z0-9_]{0,254}$`)
	dataPager   = pager{name: "data", badToken: codeBadToken}
	metricPager = pager{"metrics", 1, 500, 500, codeInvalidValue, codeBadToken}
)

func metricID(metric *types.Metric) metricstore.ID {
	id := metricstore.ID{Namespace: aws.ToString(metric.Namespace), Name: aws.ToString(metric.MetricName)}
	for _, d := range metric.Dimensions {
		dimension := metricstore.Dimension{Name: aws.ToString(d.Name), Value: aws.ToString(d.Value)}
		id.Dimensions = append(id.Dimensions, dimension)
	}
	return id
}

func sdkMetric(id metricstore.ID) *types.Metric {
	metric := &types.Metric{Namespace: &id.Namespace, MetricName: &id.Name}
	for _, d := range id.Dimensions {
		metric.Dimensions = append(metric.Dimensions, types.Dimension{Name: &d.Name, Value: &d.Value})
	}
	return metric
}

// termOf checks a metric query. One with the wrong unit is no error: it just finds nothing.
func termOf(stat *types.MetricStat) (metricstore.Term, metricstore.Minute, error) {
	if stat.Metric == nil || aws.ToString(stat.Metric.Namespace) == "" || aws.ToString(stat.Metric.MetricName) == "" {
		return metricstore.Term{}, 0, refuse(codeValidation, "A metric needs a namespace and a name.")
	}
	term := metricstore.Term{ID: metricID(stat.Metric), Statistic: metricstore.Statistic(aws.ToString(stat.Stat))}
	seconds := aws.ToInt32(stat.Period)
	incomplete := func(d metricstore.Dimension) bool { return d.Name == "" || d.Value == "" }
	_, percentile := term.Statistic.Percentile()
	switch {
	case seconds <= 0 || seconds%60 != 0:
		return term, 0, refuse(codeValidation, "The period must be a multiple of 60, not %d.", seconds)
	case !percentile && !slices.Contains(metricstore.Statistics, term.Statistic):
		return term, 0, notModelled("the statistic '" + string(term.Statistic) + "'")
	case slices.ContainsFunc(term.ID.Dimensions, incomplete):
		return term, 0, refuse(codeValidation, "A dimension needs a name and a value.")
	case stat.Unit != "" && string(stat.Unit) != term.ID.Unit():
		term.ID.Name += " in " + string(stat.Unit)
	}
	return term, metricstore.Minute(seconds / 60), nil
}

func checkQueries(queries []types.MetricDataQuery, most int) error {
	if len(queries) == 0 || len(queries) > most {
		return refuse(codeValidation, "There must be from 1 to %d queries, not %d.", most, len(queries))
	}
	seen := make(map[string]bool, len(queries))
	for _, q := range queries {
		id := aws.ToString(q.Id)
		if !queryID().MatchString(id) || seen[id] {
			return refuse(codeValidation, "The id '%s' must be unique and match %s.", id, queryID())
		}
		if (q.MetricStat == nil) == (q.Expression == nil) {
			return refuse(codeValidation, "The query '%s' needs exactly one of MetricStat and Expression.", id)
		}
		seen[id] = true
	}
	return nil
}

func (c *client) GetMetricData(
	ctx context.Context, in *cloudwatch.GetMetricDataInput, _ ...func(*cloudwatch.Options),
) (*cloudwatch.GetMetricDataOutput, error) {
	r := &request{action: "cloudwatch:GetMetricData", datapoints: datapointsOf(in), since: aws.ToTime(in.StartTime)}
	if len(c.faults) > 0 || c.Hooks.Before != nil || c.Hooks.After != nil {
		r.ids = resourcesIn(in.MetricDataQueries)
	}
	return call(ctx, c, r, func() (*cloudwatch.GetMetricDataOutput, error) {
		if err := checkQueries(in.MetricDataQueries, maxQueries); err != nil {
			return nil, err
		}
		if in.StartTime == nil || in.EndTime == nil || !in.StartTime.Before(*in.EndTime) {
			return nil, refuse(codeValidation, "The parameter StartTime must be less than the parameter EndTime.")
		}
		skip, err := dataPager.offset(in.NextToken)
		if err != nil {
			return nil, err
		}
		c.Meter.used.MetricsRead += countMetrics(in.MetricDataQueries)
		size := maxDatapoints
		if asked := int(aws.ToInt32(in.MaxDatapoints)); asked > 0 {
			size = min(size, asked)
		}
		out := &cloudwatch.GetMetricDataOutput{}
		from, to := skip, skip+size // of the datapoints that remain
		for _, q := range in.MetricDataQueries {
			result, err := c.readMetric(q, in)
			if err != nil {
				return nil, err
			}
			if q.ReturnData != nil && !*q.ReturnData {
				continue
			}
			count := len(result.Values)
			if count > max(to, 0) {
				result.StatusCode, out.NextToken = types.StatusCodePartialData, dataPager.token(skip+size)
			}
			first, last := min(max(from, 0), count), min(max(to, 0), count)
			result.Timestamps, result.Values = result.Timestamps[first:last], result.Values[first:last]
			out.MetricDataResults = append(out.MetricDataResults, result)
			from, to = from-count, to-count
		}
		return out, nil
	})
}

func resourcesIn(queries []types.MetricDataQuery) []string {
	var ids []string
	for _, q := range queries {
		if q.MetricStat != nil && q.MetricStat.Metric != nil {
			for _, d := range q.MetricStat.Metric.Dimensions {
				dimension := resource.Dimension{Name: aws.ToString(d.Name), Value: aws.ToString(d.Value)}
				if dimension.Name == "InstanceId" || dimension.Name == "VolumeId" {
					ids = append(ids, dimension.Value)
				} else if id, names := dimension.Resource(); names && id.Kind().IsStandalone() {
					ids = append(ids, string(id))
				}
			}
		}
	}
	return ids
}

// readMetric counts periods from the start time, which it rounds down to the finest resolution still kept.
func (a *Account) readMetric(
	q types.MetricDataQuery, in *cloudwatch.GetMetricDataInput,
) (types.MetricDataResult, error) {
	result := types.MetricDataResult{Id: q.Id, Label: q.Label, StatusCode: types.StatusCodeComplete}
	if q.Expression != nil {
		return result, notModelled("expressions in GetMetricData")
	}
	term, period, err := termOf(q.MetricStat)
	series := a.metrics.Find(term.ID)
	if result.Label == nil && err == nil {
		result.Label = q.MetricStat.Metric.MetricName
	}
	if err != nil || series == nil {
		return result, err
	}
	now := a.minute
	start, end := metricstore.MinuteOf(*in.StartTime), metricstore.MinuteOf(in.EndTime.Add(time.Minute-1))
	oldest, rounding := now, retention[len(retention)-1].period
	for _, tier := range retention {
		if period%tier.period == 0 {
			oldest = now - tier.kept
		}
		if now-start <= tier.kept {
			rounding = min(rounding, tier.period)
		}
	}
	if start < oldest { // a period that is too fine for the start finds nothing, even of what is recent
		return result, nil
	}
	start -= start % rounding
	first, last := series.Span(now)
	first = max(first, oldest)
	if first > start {
		start += (first - start) / period * period
	}
	end = min(end, last)
	if start >= end {
		return result, nil
	}
	values := series.ReadEach(term.Statistic, start, end, period, oldest, now)
	stamps := a.stamps.of(start, period, len(values))
	if in.ScanBy == types.ScanByTimestampAscending && !slices.ContainsFunc(values, math.IsNaN) {
		result.Timestamps, result.Values = stamps, values
		return result, nil
	}
	result.Timestamps, result.Values = make([]time.Time, 0, len(values)), values[:0]
	for i, value := range values {
		if !math.IsNaN(value) {
			result.Timestamps, result.Values = append(result.Timestamps, stamps[i]), append(result.Values, value)
		}
	}
	if in.ScanBy != types.ScanByTimestampAscending {
		slices.Reverse(result.Timestamps)
		slices.Reverse(result.Values)
	}
	return result, nil
}

// timestamps are runs of evenly spaced times. Replies share them, so callers must not change them.
type timestamps map[stampGrid][]time.Time

type stampGrid struct{ period, phase metricstore.Minute }

func (t *timestamps) of(start, period metricstore.Minute, count int) []time.Time {
	if *t == nil {
		*t = timestamps{}
	}
	grid := stampGrid{period, start % period}
	run, skip := (*t)[grid], 0
	if len(run) > 0 {
		skip = int((start - metricstore.MinuteOf(run[0])) / period)
	}
	if skip < 0 || skip > len(run) {
		run, skip = nil, 0
	}
	for len(run) < skip+count {
		run = append(run, (start + metricstore.Minute(len(run)-skip)*period).Time())
	}
	(*t)[grid] = run
	return slices.Clip(run[skip : skip+count])
}

// ListMetrics lists only the series that have had data in the last two weeks.
func (c *client) ListMetrics(
	ctx context.Context, in *cloudwatch.ListMetricsInput, _ ...func(*cloudwatch.Options),
) (*cloudwatch.ListMetricsOutput, error) {
	return call(ctx, c, &request{action: "cloudwatch:ListMetrics"}, func() (*cloudwatch.ListMetricsOutput, error) {
		since := c.minute - 14*day
		if in.RecentlyActive == types.RecentlyActivePt3h {
			since = c.minute - 3*60
		}
		var matching []metricstore.ID
		for _, series := range c.metrics.All() {
			if !listed(&series.ID, in) {
				continue
			}
			if first, last := series.Span(c.minute); last > max(first, since) {
				matching = append(matching, series.ID)
			}
		}
		found, next, err := page(metricPager, matching, nil, in.NextToken)
		out := &cloudwatch.ListMetricsOutput{NextToken: next}
		for _, id := range found {
			out.Metrics = append(out.Metrics, *sdkMetric(id))
		}
		return out, err
	})
}

func listed(id *metricstore.ID, in *cloudwatch.ListMetricsInput) bool {
	if (in.Namespace != nil && *in.Namespace != id.Namespace) || (in.MetricName != nil && *in.MetricName != id.Name) {
		return false
	}
	for _, filter := range in.Dimensions {
		if !slices.ContainsFunc(id.Dimensions, func(d metricstore.Dimension) bool {
			return d.Name == aws.ToString(filter.Name) && (filter.Value == nil || *filter.Value == d.Value)
		}) {
			return false
		}
	}
	return true
}
