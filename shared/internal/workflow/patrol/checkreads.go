package patrol

import (
	"cmp"
	"context"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/metrics"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// readings are the metrics of a batch over one span. Each is read, and so paid for, once.
type readings struct {
	reader      metrics.Reader
	from, until time.Time
	series      map[resource.ProbeKey]resource.Series
	// err is the first failure. A series that could not be read is empty.
	err error
}

func (p Patrol) newReadings(span time.Duration) *readings {
	now := p.Now()
	return &readings{reader: p.Metrics, from: now.Add(-span), until: now, series: map[resource.ProbeKey]resource.Series{}}
}

func (r *readings) read(ctx context.Context, probes []resource.Probe) {
	var unread []resource.Probe
	for _, probe := range probes {
		if _, asked := r.series[probe.Key()]; !asked {
			r.series[probe.Key()] = resource.Series{}
			unread = append(unread, probe)
		}
	}
	series, err := r.reader.Read(ctx, unread, r.from, r.until, resource.BasicPeriod)
	for i, probe := range unread {
		r.series[probe.Key()] = series[i]
	}
	r.err = cmp.Or(r.err, err)
}

// sum adds up the probes' series. A datapoint that any of them lacks is missing.
func (r *readings) sum(probes []resource.Probe) (total resource.Series) {
	for i, probe := range probes {
		if series := r.series[probe.Key()]; i == 0 {
			total = series
		} else {
			total = total.Plus(series)
		}
	}
	return total
}
