package cloud

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"github.com/burstguard/burstguard/shared/internal/resource"
)

const maxMetricQueries = 500

// Metrics reads one series for each probe, in order. Sums come back as rates per second. A series that CloudWatch
// could not give whole comes back empty.
func (c Clients) Metrics(ctx context.Context, probes []resource.Probe, from, until time.Time, period time.Duration) ([]resource.Series, error) {
	from, until = from.Truncate(period), until.Truncate(period)
	var all []resource.Series
	for batch := range slices.Chunk(probes, maxMetricQueries) {
		series, err := c.metricBatch(ctx, batch, from, until, period)
		if err != nil {
			return nil, fmt.Errorf("reading metrics: %w", err)
		}
		all = append(all, series...)
	}
	return all, nil
}

func (c Clients) metricBatch(ctx context.Context, probes []resource.Probe, from, until time.Time, period time.Duration) ([]resource.Series, error) {
	series := make([]resource.Series, len(probes))
	span := cloudwatch.GetMetricDataInput{StartTime: &from, EndTime: &until, ScanBy: types.ScanByTimestampAscending}
	status, err := c.eachResult(ctx, span, probes, period, func(i int, result types.MetricDataResult) {
		if series[i].Period == 0 && len(result.Values) > 0 {
			series[i] = resource.EmptySeries(from, until, period)
		}
		fill(series[i], result, probes[i].Metric.Statistic)
	})
	for i := range series {
		if series[i] = series[i].Trimmed(); status[i] != types.StatusCodeComplete {
			series[i] = resource.Series{}
		}
	}
	return series, err
}

// eachResult asks for the probes over a span, and visits each part of each answer with its probe's index. It returns
// the status in which each series ended.
func (c Clients) eachResult(
	ctx context.Context, span cloudwatch.GetMetricDataInput, probes []resource.Probe, period time.Duration, visit func(int, types.MetricDataResult),
) ([]types.StatusCode, error) {
	span.MetricDataQueries = make([]types.MetricDataQuery, len(probes))
	position := make(map[string]int, len(probes))
	for i, probe := range probes {
		span.MetricDataQueries[i] = metricQuery(i, probe, period)
		position[*span.MetricDataQueries[i].Id] = i
	}
	status := make([]types.StatusCode, len(probes))
	err := eachPage(ctx, cloudwatch.NewGetMetricDataPaginator(c.CloudWatch, &span), func(page *cloudwatch.GetMetricDataOutput) {
		for _, result := range page.MetricDataResults {
			i, asked := position[aws.ToString(result.Id)]
			if !asked {
				continue
			}
			// One series can span pages, and only its last part says Complete.
			if status[i] == "" || status[i] == types.StatusCodePartialData {
				status[i] = result.StatusCode
			}
			visit(i, result)
		}
	})
	return status, err
}

func fill(series resource.Series, result types.MetricDataResult, statistic resource.Statistic) {
	start, seconds := series.Start.Unix(), int64(series.Period.Seconds())
	var slot int64
	for n := range min(len(result.Timestamps), len(result.Values)) {
		value, offset := result.Values[n], result.Timestamps[n].Unix()-start
		if statistic == resource.Sum {
			value /= float64(seconds)
		}
		if slot++; offset != slot*seconds { // nearly every datapoint follows the last, and dividing is slow
			slot = offset / seconds
		}
		if offset >= 0 && slot < int64(len(series.Values)) {
			series.Values[slot] = value
		}
	}
}

func metricQuery(i int, probe resource.Probe, period time.Duration) types.MetricDataQuery {
	return types.MetricDataQuery{
		Id: aws.String("m" + strconv.Itoa(i+1)),
		MetricStat: &types.MetricStat{
			Metric: &types.Metric{Namespace: &probe.Metric.Namespace, MetricName: &probe.Metric.Name, Dimensions: dimensions(probe)},
			Period: aws.Int32(int32(period.Seconds())),
			Stat:   aws.String(string(probe.Metric.Statistic)),
		},
	}
}

func dimensions(probe resource.Probe) []types.Dimension {
	var list []types.Dimension
	for _, d := range probe.AllDimensions() {
		list = append(list, types.Dimension{Name: aws.String(d.Name), Value: aws.String(d.Value)})
	}
	return list
}

// AgentProbes finds which of the wanted metrics the CloudWatch agent has lately reported, for one instance or, with
// no id, for all. Their dimensions depend on the agent's configuration, so they have to be discovered.
func (c Clients) AgentProbes(ctx context.Context, id resource.ID, wanted ...resource.Metric) ([]resource.Probe, error) {
	input := &cloudwatch.ListMetricsInput{Namespace: aws.String(resource.AgentNamespace), RecentlyActive: types.RecentlyActivePt3h}
	if id != "" {
		input.Dimensions = []types.DimensionFilter{{Name: aws.String(id.Dimension().Name), Value: aws.String(string(id))}}
	}
	if len(wanted) == 1 {
		input.MetricName = &wanted[0].Name
	}
	var probes []resource.Probe
	err := eachPage(ctx, cloudwatch.NewListMetricsPaginator(c.CloudWatch, input), func(page *cloudwatch.ListMetricsOutput) {
		for _, metric := range page.Metrics {
			i := slices.IndexFunc(wanted, func(m resource.Metric) bool { return m.Name == aws.ToString(metric.MetricName) })
			if i < 0 {
				continue
			}
			probe := resource.Probe{Metric: wanted[i]}
			for _, d := range metric.Dimensions {
				dimension := resource.Dimension{Name: aws.ToString(d.Name), Value: aws.ToString(d.Value)}
				if named, ok := dimension.Resource(); ok && named.Kind() == resource.KindInstance {
					probe.Resource = named
				}
				probe.Dimensions = append(probe.Dimensions, dimension)
			}
			if probe.Resource != "" {
				probes = append(probes, probe)
			}
		}
	})
	if err != nil {
		return nil, fmt.Errorf("listing the agent's metrics: %w", err)
	}
	return probes, nil
}
