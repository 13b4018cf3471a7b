package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/family"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/survey"
)

// batchSize is how many instances' metrics are in memory at once.
const batchSize = 50

// limits diagnoses every running instance with its volumes, and every standalone resource.
func (s *scanner) limits(ctx context.Context) {
	subjects := s.instanceSubjects(ctx)
	for _, o := range s.standalone {
		subjects = append(subjects, &family.Subject{Observation: o})
	}
	s.priceWatching(subjects)
	metrics := 0
	for _, one := range subjects {
		if f, err := s.Family(one.Subject); err == nil {
			history, recent := f.Probes(one.Observation)
			metrics += len(history) + len(recent)
		}
	}
	s.Metrics.Concurrency = s.Readers
	defer func() { s.Metrics.Concurrency = 0 }()
	if len(subjects) > 0 {
		s.Progress(fmt.Sprintf("%d metrics, which cost about %s", metrics, metricsCost(metrics)))
	}
	var denied error
	for from := 0; from < len(subjects) && ctx.Err() == nil; from += batchSize {
		if from > 0 && denied == nil {
			s.Progress(fmt.Sprintf("metrics: %d of %d instances done", from, len(subjects)))
		}
		batch := subjects[from:min(from+batchSize, len(subjects))]
		if denied == nil {
			denied = s.examine(ctx, batch)
			continue
		}
		for _, one := range batch {
			s.unexamined(one.Subject, denied)
		}
	}
}

func (s *scanner) unexamined(id resource.ID, err error) {
	s.report.unread("the limits of "+string(id), err)
}

// instanceSubjects are the running instances that could be read.
func (s *scanner) instanceSubjects(ctx context.Context) []*family.Subject {
	notRunning := func(in resource.Instance) bool { return in.State != resource.Running }
	running := slices.DeleteFunc(slices.Clone(s.instances), notRunning)
	if len(running) == 0 {
		return nil
	}
	subjects, err := s.EC2.Assemble(ctx, running, s.volumes)
	if err != nil {
		s.report.unread("the limits of every instance", err)
		return nil
	}
	agent := s.agentProbes(ctx)
	for _, one := range subjects {
		one.Agent = agent[one.Subject]
		if one.Err != nil {
			s.unexamined(one.Subject, one.Err)
		}
	}
	return slices.DeleteFunc(subjects, func(one *family.Subject) bool { return one.Err != nil })
}

// agentProbes asks by name, because the agent's other metrics can outnumber these a hundredfold.
func (s *scanner) agentProbes(ctx context.Context) map[resource.ID][]resource.Probe {
	byInstance := map[resource.ID][]resource.Probe{}
	for _, metric := range diagnose.AgentMetrics() {
		probes, err := s.Metrics.AgentProbes(ctx, "", metric)
		if err != nil {
			s.report.unread("the CloudWatch agent's metrics", err)
			break
		}
		for _, probe := range probes {
			byInstance[probe.Resource] = append(byInstance[probe.Resource], probe)
		}
	}
	return byInstance
}

// examine measures and judges one batch. It returns a denial or a garbled answer, which later batches would meet too.
func (s *scanner) examine(ctx context.Context, batch []*family.Subject) (denied error) {
	s.Measure(ctx, batch...)
	for _, one := range batch {
		in, err := s.DiagnoseMeasured(one)
		if err == nil {
			err = s.judge(ctx, in)
		} else if survey.MissingRight(err) != "" || awserr.Garbled(err) {
			denied = err
		}
		one.Signals = nil // frees the metrics
		if err != nil {
			s.unexamined(one.Subject, err)
		}
	}
	return denied
}

// judge turns the diagnosis of one instance and its volumes into findings.
func (s *scanner) judge(ctx context.Context, in observe.Examined) error {
	if !slices.ContainsFunc(in.Diagnosis, func(r diagnose.Reading) bool { return r.Status != casefile.Unknown }) {
		return errors.New(in.Diagnosis.Summary())
	}
	in.Settings = plan.OnAnyPlatform(in.Settings) // a scan changes nothing, so it names the cheapest type of any maker
	priced := s.loadPricing(ctx, &in)
	var undiagnosed []string
	for _, reading := range in.Diagnosis {
		switch {
		case reading.Actionable() || (reading.Status == casefile.Draining && !reading.EmptyAt.IsZero()):
			finding, fix := s.limitFinding(in, reading, priced)
			s.report.add(finding)
			if s.Limit != nil {
				s.Limit(s.labelled(finding), in.Input, reading.Finding, fix)
			}
		case reading.Status == casefile.Unknown:
			undiagnosed = append(undiagnosed, fmt.Sprintf("%s on %s", reading.Limit, reading.Resource))
		}
	}
	if priced {
		s.oversized(in)
	}
	if len(undiagnosed) > 0 {
		err := errors.New("there is too little data to say; burstguard explain tells what is missing")
		s.report.unread(strings.Join(undiagnosed, ", "), err)
	}
	return nil
}

// loadPricing reports whether prices and types were loaded. A family's failure is reported once and not retried.
func (s *scanner) loadPricing(ctx context.Context, in *observe.Examined) bool {
	kind := in.Family.Kinds()[0]
	if s.unpriced[kind] {
		return false
	}
	if err := in.LoadPricing(ctx); err != nil {
		s.unpriced[kind] = true
		s.report.unread("the types on offer, and so fixes and right sizes", err)
	}
	return !s.unpriced[kind]
}

func (s *scanner) limitFinding(in observe.Examined, reading diagnose.Reading, priced bool) (Finding, casefile.Plan) {
	finding := Finding{
		Resource: reading.Resource, Kind: Advice, Topic: Topic(reading.Limit), BitesAt: reading.EmptyAt,
		Reason: fmt.Sprintf("%s: %s", reading.Limit, reading.Summary),
		Next:   "burstguard explain " + string(reading.Resource),
	}
	if reading.Binds() {
		finding.Kind, finding.BitesAt = Limit, cmp.Or(reading.EmptyAt, s.report.Time)
	}
	if !reading.Actionable() {
		finding.Next = "nothing yet, as the load may end in time; follow it with " + finding.Next
		return finding, casefile.Plan{}
	}
	if !priced {
		return finding, casefile.Plan{}
	}
	p := in.Plan(reading).Plan
	finding.Next = p.Summary
	if p.After.Config != (resource.Config{}) {
		s.price(&finding, p)
	}
	finding.Next = withNotes(finding.Next, coverNotes(p.Cover))
	if in.Instance == nil {
		return finding, p
	}
	if group := in.Instance.Group(); group != "" && plan.NeedsStop(reading) {
		finding.Next += "; make any change in the launch template of " + string(group)
	}
	finding.Next = withNotes(finding.Next, in.PlatformNotes(in.Type, p))
	return finding, p
}
