package observe

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/cloud"
	"github.com/burstguard/burstguard/shared/internal/diagnose"
	"github.com/burstguard/burstguard/shared/internal/plan"
	"github.com/burstguard/burstguard/shared/internal/resource"
)

const (
	// What one GetMetricData request takes, and what one page of its answer holds.
	maxQueries, maxDatapoints = 500, 100_800
	// A read that is still throttled after the SDK's own attempts is made again, since a failed alarm waits minutes.
	throttledTries = 3
	throttledWait  = 2 * time.Second
)

// Examine locates, measures and diagnoses a resource. The result has no market yet: see Shop.
func (a *Account) Examine(ctx context.Context, id resource.ID) (plan.Input, error) {
	o, err := a.Locate(ctx, id)
	if err != nil {
		return plan.Input{}, err
	}
	return a.Diagnose(ctx, o)
}

// Diagnose measures and diagnoses what Locate found.
func (a *Account) Diagnose(ctx context.Context, o diagnose.Observation) (plan.Input, error) {
	s := &Subject{Observation: o}
	a.ListAgent(ctx, s)
	a.Remember(ctx, s)
	if a.Measure(ctx, []*Subject{s}, 1); s.Err != nil {
		return plan.Input{}, s.Err
	}
	return a.Judge(s), nil
}

// Judge diagnoses a subject that has been measured.
func (a *Account) Judge(s *Subject) plan.Input {
	return plan.Input{Observation: s.Observation, Diagnosis: diagnose.Diagnose(s.Observation), Settings: a.Settings}
}

// ListAgent finds the agent's series, and reports whether it did. They only add evidence, so a failure is no error.
func (a *Account) ListAgent(ctx context.Context, s *Subject) bool {
	if s.Instance == nil || !s.reports() {
		return false
	}
	var err error
	if s.Agent, err = a.Cloud.AgentProbes(ctx, s.Subject, diagnose.AgentMetrics()...); err != nil {
		a.Log.WarnContext(ctx, "going on without the agent's metrics", "error", err)
	}
	return err == nil
}

func (s *Subject) reports() bool {
	return s.Err == nil && (s.Instance == nil || s.Instance.State == resource.Running)
}

// Remember adds what the ledger knows of a subject.
func (a *Account) Remember(ctx context.Context, s *Subject) {
	s.Records = map[resource.ID]*casefile.Record{}
	for _, id := range s.Resources() {
		if s.Err == nil {
			s.Records[id], s.Err = a.Ledger.Record(ctx, id)
		}
	}
	if s.Err != nil {
		return
	}
	for _, change := range s.Record(s.Subject).Changes {
		if !change.Resized() {
			continue
		}
		var before resource.InstanceType
		if before, s.Err = a.Type(ctx, change.Before.Type); s.Err != nil {
			return
		}
		s.Resizes = append(s.Resizes, diagnose.Resize{At: change.At, VCPUsBefore: before.VCPUs, WasBurstable: before.Burstable})
	}
}

// Measure adds the subjects' metrics as of now, in shared requests of which readers may be under way at once.
func (a *Account) Measure(ctx context.Context, subjects []*Subject, readers int) {
	now := a.Now()
	history, recent := reading{span: diagnose.HistorySpan, period: resource.BasicPeriod}, reading{span: diagnose.RecentSpan, period: resource.DetailedPeriod}
	for _, s := range subjects {
		var long, short []resource.Probe
		if s.Now = now; s.reports() {
			long, short = diagnose.Probes(s.Observation, s.Agent)
		}
		history.add(long)
		recent.add(short)
	}
	a.read(ctx, &history, now, readers)
	a.read(ctx, &recent, now, readers)
	for i, s := range subjects {
		long, longErr := history.of(i)
		short, shortErr := recent.of(i)
		if s.Err = cmp.Or(s.Err, longErr, shortErr); s.reports() {
			s.Signals = diagnose.Signals(long, short)
		}
	}
}

// reading is the probes of many subjects over one span, with a series or an error for each.
type reading struct {
	span, period time.Duration
	// bounds has the range of each subject's probes.
	bounds [][2]int
	probes []resource.Probe
	series []resource.Series
	errs   []error
}

func (r *reading) add(probes []resource.Probe) {
	r.bounds = append(r.bounds, [2]int{len(r.probes), len(r.probes) + len(probes)})
	r.probes = append(r.probes, probes...)
}

func (r *reading) of(subject int) (diagnose.Samples, error) {
	from, until := r.bounds[subject][0], r.bounds[subject][1]
	return diagnose.Samples{Probes: r.probes[from:until], Series: r.series[from:until]}, cmp.Or(r.errs[from:until]...)
}

// read sizes each request to fit one page, so that requests can overlap where pages could not, and no metric is paid
// for twice.
func (a *Account) read(ctx context.Context, r *reading, now time.Time, readers int) {
	r.series, r.errs = make([]resource.Series, len(r.probes)), make([]error, len(r.probes))
	points := int(r.span / r.period)
	size := min(maxQueries, maxDatapoints/(points+1))
	var group errgroup.Group
	group.SetLimit(max(readers, 1))
	for from := 0; from < len(r.probes); from += size {
		probes := r.probes[from:min(from+size, len(r.probes))]
		request := func() error {
			found, err := a.metrics(ctx, probes, now.Add(-r.span), now, r.period)
			copy(r.series[from:], found)
			copy(r.errs[from:], slices.Repeat([]error{err}, len(probes)))
			return nil
		}
		if a.Spend(ctx, &a.Paces.Datapoints, len(probes)*points); readers > 1 {
			group.Go(request)
		} else {
			_ = request()
		}
	}
	_ = group.Wait() // the errors are kept by probe
}

func (a *Account) metrics(ctx context.Context, probes []resource.Probe, from, until time.Time, period time.Duration) ([]resource.Series, error) {
	for try := 1; ; try++ {
		series, err := a.Cloud.Metrics(ctx, probes, from, until, period)
		if err == nil || cloud.Classify(err) != cloud.Throttled || try == throttledTries || OutOfTime(ctx) || !a.Wait(ctx, throttledWait) {
			return series, err
		}
	}
}
