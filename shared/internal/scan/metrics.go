package scan

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"golang.org/x/sync/errgroup"

	"github.com/burstguard/burstguard/shared/internal/cloud"
	"github.com/burstguard/burstguard/shared/internal/resource"
)

const (
	// metricsPerCent is GetMetricData's list price, to which the free tier does not apply.
	metricsPerCent = 1000
	// What one GetMetricData request takes, and what one page of its answer holds.
	maxQueries, maxDatapoints = 500, 100_800
	// patientAttempts outlast the throttling that a large scan brings on itself. A function could not wait so long.
	patientAttempts = 8
)

// metricsCost rounds up, so that no scan claims to be free.
func metricsCost(metrics int) resource.USD {
	return resource.USD(math.Ceil(float64(metrics)/metricsPerCent) / 100)
}

// meter counts the metrics that a scan is charged for.
type meter struct {
	cloud.Monitoring
	metrics atomic.Int64
}

func (m *meter) GetMetricData(ctx context.Context, in *cloudwatch.GetMetricDataInput, options ...func(*cloudwatch.Options)) (*cloudwatch.GetMetricDataOutput, error) {
	out, err := m.Monitoring.GetMetricData(ctx, in, append(options, func(o *cloudwatch.Options) { o.RetryMaxAttempts = patientAttempts })...)
	if err == nil {
		m.metrics.Add(int64(len(in.MetricDataQueries)))
	}
	return out, err
}

// read returns a series and an error for each probe. Each request is sized to fit one page, so that requests can
// overlap where pages could not, and no metric is asked for twice.
func (s *scanner) read(ctx context.Context, probes []resource.Probe, now time.Time, span, period time.Duration) ([]resource.Series, []error) {
	series, errs := make([]resource.Series, len(probes)), make([]error, len(probes))
	size := min(maxQueries, maxDatapoints/int(span/period+1))
	var readers errgroup.Group
	readers.SetLimit(max(s.Readers, 1))
	for from := 0; from < len(probes); from += size {
		until := min(from+size, len(probes))
		readers.Go(func() error {
			found, err := s.Cloud.Metrics(ctx, probes[from:until], now.Add(-span), now, period)
			copy(series[from:until], found)
			for i := from; i < until; i++ {
				errs[i] = err
			}
			return nil
		})
	}
	_ = readers.Wait() // the errors are kept by probe
	return series, errs
}
