// Package metrics is the one reader of CloudWatch metrics. Every request is sized, paced and retried here.
package metrics

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/schemas"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/aws/smithy-go/transport/http/protocol/awsjson"
	"golang.org/x/sync/errgroup"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/aws/connect"
	"github.com/burstguard/burstguard/shared/internal/aws/pace"
	"github.com/burstguard/burstguard/shared/internal/aws/paging"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	// What one GetMetricData request takes, and what one page of its answer holds.
	maxQueries, maxDatapoints = 500, 100_800
	// A read that is still throttled after the SDK's own attempts is made again, since a failed alarm waits minutes.
	throttledTries = 3
	throttledWait  = 2 * time.Second
	// shortRead is the longest span that a look reads while its history is kept.
	shortRead = 4 * resource.Day
)

// API is the part of the CloudWatch API for metrics that burstguard calls.
type API interface {
	cloudwatch.GetMetricDataAPIClient
	cloudwatch.ListMetricsAPIClient
}

// Reader reads metrics.
type Reader struct {
	API        API
	Clock      pace.Clock
	Datapoints pace.Limit
	// ShortReads is the part of Datapoints that reads of up to shortRead may take.
	ShortReads pace.Limit
	// Concurrency is how many requests may be under way at once. With zero, no two overlap.
	Concurrency int
}

// New connects a reader.
func New(source connect.Source, clock pace.Clock, shares pace.Shares) Reader {
	return Reader{
		API: connect.Client[API](source, CloudWatch), Clock: clock,
		Datapoints: shares.Datapoints, ShortReads: shares.ShortReads,
	}
}

// CloudWatch returns a client that speaks CBOR, or JSON if the environment asks for it.
func CloudWatch(cfg aws.Config, _ ...func(*cloudwatch.Options)) *cloudwatch.Client {
	return cloudwatch.NewFromConfig(cfg, func(o *cloudwatch.Options) {
		if os.Getenv(settings.EnvCloudWatchProtocol) == "json" {
			o.Protocol = awsjson.New10(schemas.GraniteServiceVersion20100801)
		}
	})
}

// span is the time that a read covers, and the period of its datapoints.
type span struct {
	from, until time.Time
	period      time.Duration
}

// answer is what CloudWatch gave for one probe.
type answer struct {
	// parts are one for each page that the series spans.
	parts  []types.MetricDataResult
	status types.StatusCode
	err    error
}

func (a answer) whole() bool { return a.err == nil && a.status == types.StatusCodeComplete }

// each visits the datapoints, oldest first.
func (a answer) each(visit func(at time.Time, value float64)) {
	for _, part := range a.parts {
		for n := range min(len(part.Timestamps), len(part.Values)) {
			visit(part.Timestamps[n], part.Values[n])
		}
	}
}

// read visits the answer for each probe, with the probe's index. It sizes each request to fit one page, so that
// requests can overlap where pages could not, and no metric is paid for twice.
func (r Reader) read(ctx context.Context, probes []resource.Probe, over span, visit func(int, answer)) {
	points := int(over.until.Sub(over.from) / over.period)
	var narrower pace.Limit
	if over.until.Sub(over.from) <= shortRead {
		narrower = r.ShortReads
	}
	most := narrower.AtOnce(r.Datapoints.AtOnce(maxDatapoints))
	size := max(min(maxQueries, most/(points+1)), 1)
	var group errgroup.Group
	group.SetLimit(max(r.Concurrency, 1))
	for first := 0; first < len(probes); first += size {
		batch := probes[first:min(first+size, len(probes))]
		readBatch := func() error {
			answers, err := r.requestWithRetries(ctx, batch, over)
			for i, a := range answers {
				a.err = err
				visit(first+i, a)
			}
			return nil // each probe has its own error
		}
		datapoints := min(len(batch)*points, most)
		r.Datapoints.Wait(ctx, datapoints)
		narrower.Wait(ctx, datapoints)
		if r.Concurrency > 1 {
			group.Go(readBatch)
		} else {
			_ = readBatch() // the simulator has to be called from the invocation's own goroutine
		}
	}
	_ = group.Wait()
}

func (r Reader) requestWithRetries(ctx context.Context, probes []resource.Probe, over span) ([]answer, error) {
	for try := 1; ; try++ {
		answers, err := r.request(ctx, probes, over)
		if err == nil {
			return answers, nil
		}
		retries := awserr.Classify(err) == awserr.Throttled && try < throttledTries && !pace.OutOfTime(ctx)
		if !retries || !r.Clock.Delay(ctx, throttledWait) {
			return answers, fmt.Errorf("reading metrics: %w", err)
		}
	}
}

func (r Reader) request(ctx context.Context, probes []resource.Probe, over span) ([]answer, error) {
	input := &cloudwatch.GetMetricDataInput{
		StartTime: &over.from, EndTime: &over.until, ScanBy: types.ScanByTimestampAscending,
	}
	answers, byID := make([]answer, len(probes)), make(map[string]*answer, len(probes))
	for i, probe := range probes {
		query := Query(i, probe, over.period)
		input.MetricDataQueries = append(input.MetricDataQueries, query)
		byID[*query.Id] = &answers[i]
	}
	pages := cloudwatch.NewGetMetricDataPaginator(r.API, input)
	return answers, paging.Each(ctx, pages, func(page *cloudwatch.GetMetricDataOutput) {
		for _, part := range page.MetricDataResults {
			a, asked := byID[aws.ToString(part.Id)]
			if !asked {
				continue
			}
			// Only a series' last part says Complete.
			if a.status == "" || a.status == types.StatusCodePartialData {
				a.status = part.StatusCode
			}
			a.parts = append(a.parts, part)
		}
	})
}

// Query is the ith query of a request or an alarm.
func Query(i int, probe resource.Probe, period time.Duration) types.MetricDataQuery {
	return types.MetricDataQuery{
		Id: aws.String("m" + strconv.Itoa(i+1)),
		MetricStat: &types.MetricStat{
			Metric: &types.Metric{
				Namespace: &probe.Metric.Namespace, MetricName: &probe.Metric.Name, Dimensions: Dimensions(probe),
			},
			Period: aws.Int32(int32(period.Seconds())),
			Stat:   aws.String(string(probe.Metric.Statistic)),
		},
	}
}

// Dimensions are a probe's, in the SDK's type.
func Dimensions(probe resource.Probe) []types.Dimension {
	var list []types.Dimension
	for _, d := range probe.AllDimensions() {
		list = append(list, types.Dimension{Name: aws.String(d.Name), Value: aws.String(d.Value)})
	}
	return list
}
