package efs

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/property"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	// firstPatience is how long a load that first meets a ceiling gets to show whether it ends. That decides between
	// the modes, and provisioned throughput cannot be taken back for a day.
	firstPatience = 15 * time.Minute
	// raisePatience is how long it gets if the file system is provisioned and stays so, with no mode to choose.
	raisePatience = 30 * time.Minute
	// leastSavingShare of the throughput's price is what a change that only saves money has to save.
	leastSavingShare = 0.1
)

// leastSaving is what such a change has to save a month, however low that price.
const leastSaving resource.USD = 5

// Plan implements family.Rules.
func (Rules) Plan(in plan.Input, r diagnose.Reading) plan.Result {
	f := Of(in.Observation)
	// A plan for the bill that is checked again, after the finding has gone, must not turn into one for a limit.
	if r.Status == casefile.Costly || (r.Status == casefile.Fine && !in.Forced) {
		return forBill(in)
	}
	d := troubleDemand(in, r)
	before := f.option(f.Spec, d)
	if f.Spec.Mode == resource.Elastic {
		return plan.Advice(before,
			"no mode is faster than elastic; ask AWS for a higher throughput quota, or spread the load")
	}
	// A load that its own ceiling holds back needs more than that, whatever the history shows.
	options := f.options(in, d, math.Ceil(f.Spec.MiBps*headroom))
	for i := range options {
		if options[i].Config.FileSystem == bursting && f.bursts() {
			options[i].Lost = cmp.Or(options[i].Lost, "is what holds the load back")
		}
	}
	first := slices.IndexFunc(options, func(o casefile.Option) bool { return o.Lost == "" })
	if first < 0 {
		advice := plan.Advice(before,
			"no throughput mode that it can have carries the load; spread it over more file systems")
		advice.Plan.Others = options
		return advice
	}
	options[0], options[first] = options[first], options[0]
	p := f.change(d, options)
	_, _, raised := in.Record(f.ID).Raised(f.Config())
	newAtCeiling := r.Limit == settings.FileSystemThroughput && r.Status == casefile.Throttled && !r.Lasting
	untested := newAtCeiling && r.Load.Minutes == 0 && !raised
	onlyRaises := f.Spec.Mode == resource.Provisioned && p.After.Config.FileSystem.Mode == resource.Provisioned
	switch {
	case in.Forced:
	case r.Confidence == casefile.Low:
		p.Action, p.Summary = casefile.Advise, "the evidence is too weak to act on; if it is right, "+p.Summary
	case untested && onlyRaises:
		held := r.Use.Finest().Last(time.Hour).TimeWhere(func(v float64) bool { return v >= r.Bucket.Peak*heldShare })
		if held < raisePatience {
			return plan.Watching(before, raisePatience-held,
				"the load has only just met the ceiling; if it lasts half an hour, %s", p.Summary)
		}
	case untested:
		return plan.Watching(before, firstPatience,
			"the load has only just met the ceiling; if it lasts an hour, %s", p.Summary)
	}
	return plan.Result{Plan: p, Ready: true}
}

// troubleDemand is the demand behind a reading, and behind any other that binds, so that both lead to one plan.
func troubleDemand(in plan.Input, r diagnose.Reading) demand {
	wanted, goesOn := r.Wanted, r.Pressed && r.Load.Minutes == 0
	for _, other := range in.Diagnosis {
		if other.Binds() && other.Confidence != casefile.Low {
			wanted = max(wanted, other.Wanted)
		}
	}
	d := demandOf(in.Observation, wanted)
	if goesOn {
		return d.goingOn(wanted)
	}
	return d
}

// cheaper is the plan for the first of the options, if that holds and saves enough.
func (f FileSystem) cheaper(d demand, options []casefile.Option) (casefile.Plan, bool) {
	p := f.change(d, options)
	enough := max(leastSaving, f.throughputUSD(f.Spec, d)*leastSavingShare)
	return p, p.After.Lost == "" && p.Before.MonthlyUSD-p.After.MonthlyUSD >= enough
}

// RightSized implements plan.Sizer.
func (f FileSystem) RightSized(in plan.Input, original resource.Config) (casefile.Plan, bool) {
	d, was := demandOf(in.Observation, 0), original.FileSystem
	if len(d.load) == 0 || f.Spec == bursting {
		return casefile.Plan{}, false
	}
	options := f.options(in, d, was.MiBps)
	if was.Mode == resource.Provisioned { // the owner chose the mode, and a step-down only takes back what we added
		options = slices.DeleteFunc(options, func(o casefile.Option) bool {
			return o.Config.FileSystem.Mode != was.Mode
		})
	}
	p, saves := f.cheaper(d, options)
	// Going all the way back ends our say in it, which is worth a change that saves little.
	restores := p.After.Config == original && p.After.Lost == "" && p.After.MonthlyUSD <= p.Before.MonthlyUSD
	if held, raised := f.budgeted(in, d); raised {
		p.Before.WorstCaseUSD = held
	}
	return p, saves || restores
}

// Downsize implements family.Rules.
func (Rules) Downsize(in plan.Input, id resource.ID) plan.Reduction { return plan.Downsize(in, id) }

// Order implements family.Rules.
func (Rules) Order(in plan.Input, _ resource.ID, a settings.Action, target resource.Config) (casefile.Plan, error) {
	f, to := Of(in.Observation), target.FileSystem
	switch to {
	case resource.FileSystemSpec{}:
		return casefile.Plan{}, fmt.Errorf("no finding calls for %s, and the event names no target", a)
	case f.Spec:
		return casefile.Plan{}, fmt.Errorf("it already has %s", to)
	}
	d := demandOf(in.Observation, 0)
	if to == elastic && len(d.load) == 0 {
		return casefile.Plan{}, errors.New(
			"it has no metrics to price elastic throughput by, so the budget cannot be checked")
	}
	p := f.change(d, []casefile.Option{f.option(to, d)})
	p.Summary = fmt.Sprintf("change to %s as asked, with no downtime, %s", to, plan.PriceChange(p.Before, p.After))
	if reason := f.shortfall(to, d); reason != "" && len(d.load) > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("%s %s", to, reason))
	}
	if held, raised := f.budgeted(in, d); raised {
		p.Before.WorstCaseUSD = held
	}
	return p, nil
}

// AddEdits implements family.Rules.
func (Rules) AddEdits(p *casefile.Plan, in plan.Input, _ resource.ID) {
	from, to := p.Before.Config.FileSystem, p.After.Config.FileSystem
	mode := plan.Difference{Setting: property.ThroughputMode, Before: string(from.Mode), After: string(to.Mode)}
	amount := plan.Difference{Setting: property.Throughput}
	if from.Mode == resource.Provisioned {
		amount.Before = resource.Amount(from.MiBps)
	}
	if to.Mode == resource.Provisioned {
		amount.After = resource.Amount(to.MiBps)
	}
	plan.AddStandaloneEdits(p, in, FileSystemPlace(), mode, amount)
}
