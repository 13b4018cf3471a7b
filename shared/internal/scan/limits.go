package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/diagnose"
	"github.com/burstguard/burstguard/shared/internal/plan"
	"github.com/burstguard/burstguard/shared/internal/resource"
	"github.com/burstguard/burstguard/shared/internal/survey"
)

// waveSize is how many instances' metrics are in memory at once.
const waveSize = 50

// subject is an instance with its volumes, and the metrics to read of them.
type subject struct {
	diagnose.Observation
	history, recent []resource.Probe
}

// limits diagnoses every running instance with its volumes.
func (s *scanner) limits(ctx context.Context) {
	subjects, metrics := s.subjects(ctx), 0
	for _, one := range subjects {
		metrics += len(one.history) + len(one.recent)
	}
	if len(subjects) > 0 {
		s.Progress(fmt.Sprintf("%d metrics, which cost about %s", metrics, metricsCost(metrics)))
	}
	var denied error
	for from := 0; from < len(subjects) && ctx.Err() == nil; from += waveSize {
		if from > 0 && denied == nil {
			s.Progress(fmt.Sprintf("metrics: %d of %d instances done", from, len(subjects)))
		}
		wave := subjects[from:min(from+waveSize, len(subjects))]
		if denied == nil {
			denied = s.examine(ctx, wave)
			continue
		}
		for _, one := range wave {
			s.unexamined(one.Subject, denied)
		}
	}
}

func (s *scanner) unexamined(id resource.ID, err error) {
	s.report.unread("the limits of "+string(id), err)
}

// subjects is what observe.Account.Locate finds, but from a few listings instead of three calls an instance.
func (s *scanner) subjects(ctx context.Context) []subject {
	running := slices.DeleteFunc(slices.Clone(s.instances), func(in resource.Instance) bool { return in.State != resource.Running })
	if len(running) == 0 {
		return nil
	}
	specs, burstable := map[resource.TypeName]resource.InstanceType{}, []resource.ID(nil)
	for _, instance := range running {
		spec, err := s.Type(ctx, instance.Type)
		if err != nil {
			s.report.unread("the limits of every instance", err)
			return nil
		}
		if specs[instance.Type] = spec; spec.Burstable {
			burstable = append(burstable, instance.ID)
		}
	}
	modes, modesErr := survey.CreditModes(ctx, s.Cloud, burstable)
	attached, agent, strategies := map[resource.ID][]resource.Volume{}, s.agentProbes(ctx), s.placementStrategies(ctx, running)
	for _, volume := range s.volumes {
		attached[volume.AttachedTo] = append(attached[volume.AttachedTo], volume)
	}
	var all []subject
	for _, instance := range running {
		instance.CreditMode, instance.PlacementStrategy = modes[instance.ID], strategies[instance.PlacementGroup]
		if specs[instance.Type].Burstable && instance.CreditMode == "" {
			s.unexamined(instance.ID, cmp.Or(modesErr, errors.New("EC2 gave no credit mode")))
			continue
		}
		one := subject{Observation: diagnose.Observation{
			Subject: instance.ID, Instance: &instance, Type: specs[instance.Type], Volumes: attached[instance.ID],
			WorkloadStated: s.Settings.TermsFor(instance.Tags).WorkloadStated,
		}}
		one.history, one.recent = diagnose.Probes(one.Observation, agent[instance.ID])
		all = append(all, one)
	}
	return all
}

// agentProbes asks by name, because the agent's other metrics can outnumber these a hundredfold.
func (s *scanner) agentProbes(ctx context.Context) map[resource.ID][]resource.Probe {
	byInstance := map[resource.ID][]resource.Probe{}
	for _, metric := range diagnose.AgentMetrics() {
		probes, err := s.Cloud.AgentProbes(ctx, "", metric)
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

func (s *scanner) placementStrategies(ctx context.Context, instances []resource.Instance) map[string]resource.PlacementStrategy {
	strategies := map[string]resource.PlacementStrategy{"": ""}
	for _, instance := range instances {
		if _, asked := strategies[instance.PlacementGroup]; asked {
			continue
		}
		var err error
		if strategies[instance.PlacementGroup], err = s.Cloud.PlacementStrategy(ctx, instance.PlacementGroup); err != nil {
			s.report.unread("the placement group "+instance.PlacementGroup, err)
		}
	}
	return strategies
}

// examine measures and judges one wave. It returns a denial, which every later wave would meet too.
func (s *scanner) examine(ctx context.Context, wave []subject) (denied error) {
	var historyProbes, recentProbes []resource.Probe
	for _, one := range wave {
		historyProbes, recentProbes = append(historyProbes, one.history...), append(recentProbes, one.recent...)
	}
	now := s.Now()
	history, historyErrs := s.read(ctx, historyProbes, now, diagnose.HistorySpan, resource.BasicPeriod)
	recent, recentErrs := s.read(ctx, recentProbes, now, diagnose.RecentSpan, resource.DetailedPeriod)
	for _, one := range wave {
		h, r, o := len(one.history), len(one.recent), one.Observation
		err := cmp.Or(slices.Concat(historyErrs[:h], recentErrs[:r])...)
		if err == nil {
			o.Now = now
			o.Signals = diagnose.Signals(diagnose.Samples{Probes: one.history, Series: history[:h]}, diagnose.Samples{Probes: one.recent, Series: recent[:r]})
			err = s.judge(ctx, plan.Input{Observation: o, Diagnosis: diagnose.Diagnose(o), Settings: s.Settings})
		} else if survey.MissingRight(err) != "" {
			denied = err
		}
		if err != nil {
			s.unexamined(one.Subject, err)
		}
		history, historyErrs, recent, recentErrs = history[h:], historyErrs[h:], recent[r:], recentErrs[r:]
	}
	return denied
}

// judge turns the diagnosis of one instance and its volumes into findings.
func (s *scanner) judge(ctx context.Context, in plan.Input) error {
	if !slices.ContainsFunc(in.Diagnosis, func(r diagnose.Reading) bool { return r.Status != casefile.Unknown }) {
		return errors.New(in.Diagnosis.Summary())
	}
	priced := s.shop(ctx, &in)
	var thin []string
	for _, reading := range in.Diagnosis {
		switch {
		case reading.Actionable() || (reading.Status == casefile.Draining && !reading.EmptyAt.IsZero()):
			finding, fix := s.limitFinding(in, reading, priced)
			if s.report.add(finding); s.Limit != nil {
				finding.Place = Place{s.Stack.Account, s.Stack.Region}
				s.Limit(finding, in, reading.Finding, fix)
			}
		case reading.Status == casefile.Unknown:
			thin = append(thin, fmt.Sprintf("%s on %s", reading.Limit, reading.Resource))
		}
	}
	if priced {
		s.oversized(in)
	}
	if len(thin) > 0 {
		s.report.unread(strings.Join(thin, ", "), errors.New("there is too little data to say; burstguard explain tells what is missing"))
	}
	return nil
}

// shop reports whether the input now has a market. A failure is told once, and not asked for again.
func (s *scanner) shop(ctx context.Context, in *plan.Input) bool {
	if s.noMarket {
		return false
	}
	if err := s.Shop(ctx, in); err != nil {
		s.noMarket = true
		s.report.unread("the types on offer, and so fixes and right sizes", err)
	}
	return !s.noMarket
}

func (s *scanner) limitFinding(in plan.Input, reading diagnose.Reading, priced bool) (Finding, casefile.Plan) {
	finding := Finding{
		Resource: reading.Resource, Kind: Advice, Topic: Topic(reading.Limit), BitesAt: reading.EmptyAt,
		Reason: fmt.Sprintf("%s: %s", reading.Limit, reading.Summary), Next: "burstguard explain " + string(reading.Resource),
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
	p := plan.For(in, reading).Plan
	if finding.Next = p.Summary; p.After.Config != (resource.Config{}) {
		finding.MonthlyUSD = (p.Before.MonthlyUSD - p.After.MonthlyUSD).Cents()
	}
	if group := in.Instance.Group(); group != "" && plan.NeedsStop(reading) {
		finding.Next += "; make any change in the launch template of " + string(group)
	}
	return finding, p
}
