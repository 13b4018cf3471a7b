package observe

import (
	"cmp"
	"context"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/family"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/store/history"
)

// Examined is a subject with its diagnosis, and the family that plans for it.
type Examined struct {
	plan.Input
	Family family.Family
}

// LoadPricing adds what a plan needs beside the diagnosis.
func (e *Examined) LoadPricing(ctx context.Context) error { return e.Family.LoadPricing(ctx, &e.Input) }

// Plan answers one reading, once LoadPricing has been called.
func (e Examined) Plan(r diagnose.Reading) plan.Result { return e.Family.Plan(e.Input, r) }

// Examine locates, measures and diagnoses a resource.
func (a *Account) Examine(ctx context.Context, id resource.ID) (Examined, error) {
	o, err := a.Locate(ctx, id)
	if err != nil {
		return Examined{}, err
	}
	return a.Diagnose(ctx, o)
}

// Diagnose measures and diagnoses what Locate found.
func (a *Account) Diagnose(ctx context.Context, o diagnose.Observation) (Examined, error) {
	s := &family.Subject{Observation: o}
	a.ListAgent(ctx, s)
	a.LoadRecords(ctx, s)
	a.Measure(ctx, s)
	return a.DiagnoseMeasured(s)
}

// DiagnoseMeasured diagnoses a subject that has been measured, unless one of its reads has failed.
func (a *Account) DiagnoseMeasured(s *family.Subject) (Examined, error) {
	f, err := a.Family(s.Subject)
	if err := cmp.Or(s.Err, err); err != nil {
		return Examined{}, err
	}
	input := plan.Input{Observation: s.Observation, Diagnosis: f.Diagnose(s.Observation), Settings: a.Settings}
	return Examined{input, f}, nil
}

// ListAgent finds the agent's series, and reports whether it did. They only add evidence, so a failure is no error.
func (a *Account) ListAgent(ctx context.Context, s *family.Subject) bool {
	if s.Err != nil || s.Instance == nil || !s.InUse() {
		return false
	}
	var err error
	s.Agent, err = a.Metrics.AgentProbes(ctx, s.Subject, diagnose.AgentMetrics()...)
	if err != nil {
		a.Log.WarnContext(ctx, "going on without the agent's metrics", "error", err)
	}
	return err == nil
}

// LoadRecords adds what the ledger knows of a subject.
func (a *Account) LoadRecords(ctx context.Context, s *family.Subject) {
	s.Records = map[resource.ID]*casefile.Record{}
	for _, id := range s.Resources() {
		if s.Err == nil {
			s.Records[id], s.Err = a.Ledger.Record(ctx, id)
		}
	}
	if f, known := a.familyOf(s); known {
		s.Err = f.LoadHistory(ctx, &s.Observation)
	}
}

// familyOf reports false for a subject that has an error. Having no family becomes the subject's error.
func (a *Account) familyOf(s *family.Subject) (family.Family, bool) {
	f, err := a.Family(s.Subject)
	s.Err = cmp.Or(s.Err, err)
	return f, s.Err == nil
}

// Measure adds the subjects' metrics as of now, in shared requests.
func (a *Account) Measure(ctx context.Context, subjects ...*family.Subject) {
	now := a.Now()
	var weeks, recent batch
	var requests []history.Request
	for _, s := range subjects {
		var long, short []resource.Probe
		s.Now = now
		if f, known := a.familyOf(s); known {
			long, short = f.Probes(s.Observation)
		}
		weeks.add(long)
		requests = append(requests, history.Request{Subject: s.Subject, Probes: long})
		recent.add(short)
	}
	since := now.Add(-diagnose.HistorySpan)
	if a.Function == "" { // the command line may have no stack, and has no right to write to one
		weeks.series, weeks.errs = a.Metrics.ReadEach(ctx, weeks.probes, since, now, resource.BasicPeriod)
	} else {
		kept := history.Reader{Source: a.Metrics, Table: a.Ledger.Table(), Log: a.Log}
		weeks.series, weeks.errs = kept.ReadEach(ctx, requests, since, now)
	}
	recent.series, recent.errs = a.Metrics.ReadEach(
		ctx, recent.probes, now.Add(-diagnose.RecentSpan), now, resource.DetailedPeriod)
	for i, s := range subjects {
		long, longErr := weeks.of(i)
		short, shortErr := recent.of(i)
		s.Err = cmp.Or(s.Err, longErr, shortErr)
		if s.Err == nil {
			s.Signals = diagnose.Signals(long, short)
		}
	}
}

// batch is the probes of many subjects over one span, with a series or an error for each.
type batch struct {
	// bounds has the range of each subject's probes.
	bounds [][2]int
	probes []resource.Probe
	series []resource.Series
	errs   []error
}

func (b *batch) add(probes []resource.Probe) {
	b.bounds = append(b.bounds, [2]int{len(b.probes), len(b.probes) + len(probes)})
	b.probes = append(b.probes, probes...)
}

func (b *batch) of(subject int) (diagnose.Samples, error) {
	from, until := b.bounds[subject][0], b.bounds[subject][1]
	return diagnose.Samples{Probes: b.probes[from:until], Series: b.series[from:until]}, cmp.Or(b.errs[from:until]...)
}
