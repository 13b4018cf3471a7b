package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/decide/guard"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	// longWeekend is how long a lull has to last before it is taken for a load that has gone.
	longWeekend = 3 * resource.Day
	// soonestReturnLook spaces the looks at an instance that is about to go back.
	soonestReturnLook = 3 * time.Hour
)

// returnBar is what a burstable type has to show before an instance goes back to it.
type returnBar struct {
	// saving is monthly, at the last day's load.
	saving resource.USD
	// lull is how long the type must have been the cheaper one.
	lull time.Duration
	// The regret must reach stop, plus what the type would waste in a mistake that long.
	stop    resource.USD
	mistake time.Duration
}

// returnBar is lower for an instance that is stopped anyway, since the move then costs no downtime.
func (in Input) returnBar() returnBar {
	if in.isStopped() {
		return returnBar{saving: leastOnlineSaving, lull: resource.Day, mistake: resource.Day}
	}
	saving := max(resource.USD(in.Settings.Limits.MinSavingUSD), leastOnlineSaving)
	return returnBar{saving: saving, lull: longWeekend, stop: in.stopStake(), mistake: mistakeSpan}
}

// stake is the regret from which a move is made. A return is a mistake if the load comes back and fills the CPU.
func (b returnBar) stake(before, after casefile.Option) resource.USD {
	waste := max(after.Discounted(after.WorstCaseUSD-after.CoveredUSD)-before.TrueUSD(), 0)
	return b.stop + waste*resource.USD(b.mistake.Hours()/resource.HoursPerMonth)
}

func (in Input) isStopped() bool { return in.Instance.State == resource.Stopped }

// leftBurstable returns the move by which burstguard gave the resource its fixed type, if there is a way back from it.
func (in Input) leftBurstable(id resource.ID) (casefile.Change, bool) {
	if in.Instance == nil || in.Instance.ID != id || in.terms(id).Withholds(settings.StepDown) {
		return casefile.Change{}, false
	}
	move, left := in.Record(id).LeftBurstable(in.Config(id))
	return move, left && in.mayResizeDown(move.Before)
}

// wayBack is the regret rule in the other direction: it returns to a burstable type once the fixed one has overpaid
// enough against it. The target is unlimited, so a load that comes back costs money and is never throttled.
func (in Input) wayBack(move casefile.Change) Reduction {
	if left := in.untilNextReturn(); left > 0 {
		return noReduction(left, "it went back to a burstable type less than %s ago", resource.Span(stopMemory))
	}
	if in.isStopped() && in.CPU().Empty() { // a look at a stopped instance reads no metrics, so this is only a lead
		return Reduction{settings.StepDown, watching(casefile.Option{}, resource.Day, "it has no metrics to go by")}
	}
	s, bar := in.returnSearch(move), in.returnBar()
	before := s.option(in.Instance.Config())
	worthwhile, lost := s.cheaperAlternatives(in.cpuHistory(diagnose.Reading{}), before, bar.saving)
	if len(worthwhile) == 0 {
		return noReduction(resource.Day, "no burstable type would save %s a month at the last day's load", bar.saving)
	}
	slices.SortStableFunc(worthwhile, func(a, b alternative) int {
		byPrevious := trueFirst(a.Config == in.PreviousTarget, b.Config == in.PreviousTarget)
		return cmp.Or(byPrevious, cmp.Compare(b.regret, a.regret))
	})
	best := worthwhile[0]
	stake := bar.stake(before, best.Option)
	proven := best.regret >= stake && best.cheaperFor >= bar.lull && (in.isStopped() || !s.dearerNow(best.Config))
	if !proven && best.Config != in.PreviousTarget {
		hoursToStake := float64((stake - best.regret) / (before.TrueUSD() - best.TrueUSD()) * resource.HoursPerMonth)
		again := max(time.Duration(hoursToStake*float64(time.Hour)), bar.lull-best.cheaperFor, soonestReturnLook)
		r := noReduction(min(again, resource.Day), "going back to %s is worth it once that has been cheaper for %s "+
			"and staying has cost %s more (so far %s)", best.Config, resource.Span(bar.lull), stake, best.regret)
		r.Punctual = !in.isStopped()
		return r
	}
	if _, flaps := guard.LeftLately(in.Record(in.Instance.ID), best.Config, in.Now); flaps {
		return noReduction(resource.Day, "it left %s less than %s ago", best.Config, resource.Span(guard.FlapSpan))
	}
	holding := make([]casefile.Option, len(worthwhile))
	for i, alternative := range worthwhile {
		holding[i] = alternative.Option
	}
	p := s.resize(holding, lost, before.TrueUSD()-bar.saving)
	p.Summary = fmt.Sprintf("go back to a burstable type, %s, %s; the load has fallen, and staying has cost %s more",
		best.Config, priceChange(p.Before, p.After), best.regret)
	p.WhileStopped = in.isStopped()
	return Reduction{settings.StepDown, Result{Plan: p, Ready: true, Again: resource.Day}}
}

// untilNextReturn allows one return in stopMemory: a load that has come back once is likely to do so again.
func (in Input) untilNextReturn() time.Duration {
	for _, change := range slices.Backward(in.Record(in.Instance.ID).Changes) {
		if change.Action == settings.StepDown && change.Resized() {
			return change.At.Add(stopMemory).Sub(in.Now)
		}
	}
	return 0
}

// returnSearch lets the size go back to what it was before the move. Memory is reported as a share of the type's, so
// only what was measured since the move counts.
func (in Input) returnSearch(move casefile.Change) search {
	d := in.reducedDemand(move.Before)
	sinceMove := in.between(move.At, in.Now).reducedDemand(move.Before)
	d.vcpus, d.memory = sinceMove.vcpus, sinceMove.memory
	s := in.search(d)
	s.pricing, s.burstableOnly = d.cpu.load.Last(resource.Day), true
	return s
}

// cheaperAlternatives replays the load on each candidate that would save at least a monthly amount.
func (s search) cheaperAlternatives(
	past cpuHistory, before casefile.Option, least resource.USD,
) (holding []alternative, lost []casefile.Option) {
	paid := past.bill(s.instance.Type)
	for _, c := range s.candidates() {
		option := s.option(c.config)
		if before.TrueUSD()-option.WeighedUSD() < least {
			continue
		}
		option.Lost = s.demand.shortfall(c.spec, c.config.Weighting)
		if option.Lost == "" && s.overBudget(before, option) {
			option.Lost = tooMuchSurplus
		}
		if option.Lost != "" {
			lost = append(lost, option)
			continue
		}
		other := past.bill(c.config.Type)
		holding = append(holding, alternative{
			Option: option, regret: regret(paid, other), cheaperFor: past.cheaperFor(paid, other),
		})
	}
	return holding, lost[:min(len(lost), maxRejected)]
}

// cheaperFor is how long the present lull has lasted. It begins within the last day that was dearer on the other type,
// so that what one weekend saved does not carry over a busy week to the next.
func (p cpuHistory) cheaperFor(paid, other []resource.USD) time.Duration {
	perDay, first := len(p.load.Last(resource.Day)), 0
	var daySaving resource.USD
	for i := range p.load {
		daySaving += paid[i] - other[i]
		if i >= perDay {
			daySaving -= paid[i-perDay] - other[i-perDay]
		}
		if daySaving < 0 {
			first = max(i+1-perDay, 0)
		}
	}
	var total resource.USD
	var length time.Duration
	for i := first; i < len(p.load); i++ {
		total += paid[i] - other[i]
		length += p.load[i].Duration
		if total <= 0 {
			total, length = 0, 0
		}
	}
	return length
}

// dearerNow reports whether the last hour's load would cost more on a target, as when a lull has just ended.
func (s search) dearerNow(target resource.Config) bool {
	s.pricing = s.pricing.Last(time.Hour)
	return s.option(target).TrueUSD() > s.option(s.instance.Config()).TrueUSD()
}
