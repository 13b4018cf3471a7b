package guard

import (
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// RevertedRule names the guard that holds back a change which has been taken back.
const RevertedRule casefile.Rule = "reverted"

// controlRules let the operator hold back any kind of change.
var controlRules = []rule{{"mode", mode}, {"freeze", freeze}, {RevertedRule, reverted}, {SetbackRule, setback}}

// sharedRules hold the limits that span cases.
var sharedRules = []rule{
	{"pause", Facts.CheckPause}, {"breaker", breaker}, {BudgetRule, budget}, {"budget-alert", budgetAlert},
	{"lock", Facts.CheckLock}, {PriorityRule, priority}, {RateRule, changeRate}, {StopsRule, stops},
	{"outage", Facts.CheckOutage},
}

// The breaker trips once changes to BreakerFailures resources have failed or been rolled back within BreakerSpan.
const (
	BreakerFailures = 3
	BreakerSpan     = 6 * time.Hour
)

// How soon to look again at something that passes by itself.
const (
	ShortRetry = time.Minute
	LongRetry  = 15 * time.Minute
)

func stillCurrent(f Facts) casefile.Verdict {
	switch before := f.Case.Plan.Before.Config; {
	case f.Gone:
		return Verdict(casefile.Lapse, "%s no longer exists", f.Case.Resource)
	case f.Config != before:
		return Verdict(casefile.Lapse, "the plan was made for %s, but the resource is now %s", before, f.Config)
	case f.Outdated != "":
		return Verdict(casefile.Lapse, "%s", f.Outdated)
	}
	return Pass
}

func mode(f Facts) casefile.Verdict {
	strictest := f.Case.Action
	if f.Terms().ModeFor(strictest) != f.Case.ModeUnder(f.Terms()) {
		strictest = f.Case.Operation()
	}
	switch mode := f.Case.ModeUnder(f.Terms()); {
	case !f.Settings.Names(f.Case.Action) && !f.Undoing():
		return Verdict(casefile.AdviseOnly, "the action %s is off until the settings name it", f.Case.Action)
	case f.Case.Resource.Kind().IsStandalone() && !f.Settings.Names(f.Case.Operation()): // its function has no rights
		return Verdict(casefile.AdviseOnly, "the action %s is off until the settings name it", f.Case.Operation())
	case mode == settings.Approve && f.Now.Before(f.askFrom()):
		return f.askLater()
	case mode == settings.Approve:
		return f.Ask("the action %s is in approve mode", strictest)
	case mode == settings.Auto:
		return Pass
	case f.Tags[settings.TagMode] == "" && f.Case.Resource.Kind() != resource.KindQuota:
		return Verdict(casefile.AdviseOnly,
			"the resource has no %s tag of its own, so it is only watched", settings.TagMode)
	default:
		return Verdict(casefile.AdviseOnly, "the action %s is in %s mode", strictest, mode)
	}
}

// freeze lets through what a freeze allows. A change of type needs resize to be allowed too, whatever its purpose.
func freeze(f Facts) casefile.Verdict {
	var span time.Duration
	if f.Case.Stops() {
		span = f.StopAllowance()
	}
	actions := []settings.Action{f.Case.Action}
	if f.Case.Operation().Resizes() {
		actions = append(actions, f.Case.Operation())
	}
	for _, action := range actions {
		if until, frozen := f.Settings.FrozenFor(action, f.Now, span); frozen {
			return WaitUntil(until, "a freeze is in force until %s", Stamp(until))
		}
	}
	return Pass
}

// reverted keeps burstguard from redoing a change that somebody took back, unless a person asks for it. An online fix
// that a deployment put back is made again, but not for ever.
func reverted(f Facts) casefile.Verdict {
	if f.Case.Ordered || f.Case.Origin == casefile.FromManual {
		return Pass
	}
	action := f.Case.Action
	if change, found := f.Record.Withdrawn(action, f.Now, time.Duration(f.Settings.StepDownAfter)); found {
		return Verdict(casefile.AdviseOnly,
			"the last %s (case %s) was taken back on %s; send a Remediate event to apply this one",
			change.Action, change.Case, Stamp(change.RevertedAt))
	}
	if times := f.Record.PutBacks(action, f.Now); casefile.Reapplies(action) && times > casefile.MaxReapplied {
		return Refuse("this fix has been put back %d times in %s; "+
			"make the edit that `burstguard show %s` prints in the code that deploys it",
			times, resource.Span(casefile.ReapplySpan), f.Case.ID)
	}
	return Pass
}

// CheckPause waits while a person has paused burstguard.
func (f Facts) CheckPause() casefile.Verdict {
	if halt := f.Fleet.Paused; halt != nil {
		return WaitUntil(f.Now.Add(LongRetry),
			"burstguard was paused by %s; `burstguard resume` lets it go on", halt.By)
	}
	return Pass
}

func breaker(f Facts) casefile.Verdict {
	if halt := f.Fleet.Tripped; halt != nil && !f.Undoing() && !f.Case.TakesFirstAidBack() {
		return WaitUntil(f.Now.Add(LongRetry), "the breaker tripped: %s; `burstguard resume` resets it", halt.Reason)
	}
	if halt := f.Fleet.Storm; halt != nil && f.Case.Stops() && !f.Approved() {
		return WaitUntil(f.Now.Add(LongRetry),
			"stops are held back: %s; `burstguard approve %s` lets this one through", halt.Reason, f.Case.ID)
	}
	return Pass
}

// CheckLock waits for another case's change to the same subject.
func (f Facts) CheckLock() casefile.Verdict {
	if holder, held := f.Fleet.Locks[f.Case.Subject]; held && holder.Case != f.Case.ID {
		return WaitUntil(f.Now.Add(ShortRetry),
			"case %s is changing %s or one of its volumes", holder.Case, f.Case.Subject)
	}
	return Pass
}

func changeRate(f Facts) casefile.Verdict {
	recent, limit := casefile.Within(f.Fleet.Begun, f.Now, time.Hour), f.Settings.Limits.ChangesPerHour
	// Stops go a few at a time, so a long line of them must not keep the whole hour from online fixes.
	online, stops := f.ahead().Ready()
	claimed := online + min(stops, f.Settings.Limits.ConcurrentStops)
	if f.Begun() || len(recent)+claimed < limit {
		return Pass
	}
	until := f.Now.Add(time.Hour)
	switch {
	case len(recent) < limit: // those ahead may not all go through
		until = f.Now.Add(ShortRetry)
	case len(recent) > 0:
		until = recent[0].Add(time.Hour)
	}
	return WaitUntil(until, "limits.changes_per_hour of %d is reached", limit)
}

func stops(f Facts) casefile.Verdict {
	if !f.Case.Stops() || f.Begun() {
		return Pass
	}
	if verdict := stopSlot(f); verdict != Pass {
		return verdict
	}
	_, claimed := f.ahead().Ready()
	if limit := f.Settings.Limits.ConcurrentStops; f.Fleet.Stopping(f.Case)+claimed >= limit {
		return WaitUntil(f.Now.Add(ShortRetry),
			"limits.concurrent_stops is %d, and a stop of higher priority goes first", limit)
	}
	return Pass
}

// MayStop reports whether the case could take its lock and a stop now. It is all that a rollback waits for.
func MayStop(f Facts) bool { return f.CheckLock() == Pass && stopSlot(f) == Pass }

func stopSlot(f Facts) casefile.Verdict {
	cluster := f.Terms().Cluster
	for _, holder := range f.Fleet.Locks {
		if holder.Stop && holder.Case != f.Case.ID && cluster != "" && holder.Cluster == cluster {
			return WaitUntil(f.Now.Add(ShortRetry), "another member of the cluster %s is being stopped", cluster)
		}
	}
	if limit := f.Settings.Limits.ConcurrentStops; f.Fleet.Stopping(f.Case) >= limit {
		return WaitUntil(f.Now.Add(ShortRetry), "limits.concurrent_stops of %d is reached", limit)
	}
	return Pass
}

// Stamp formats a time for a verdict's reason.
func Stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// budgetAlert holds back a change that adds cost while AWS Budgets says that the month's money is spent.
func budgetAlert(f Facts) casefile.Verdict {
	p := f.Case.Plan
	adds := p.AddedUSD() > 0 && p.After.TrueUSD() >= p.Before.TrueUSD()
	if hold, until := f.Fleet.BudgetHold(f.Now); hold != nil && adds && !f.Begun() && !f.Undoing() && !f.Approved() {
		return WaitUntil(until,
			"fixes that add cost are held back: %s; `burstguard approve %s` lets this one through",
			hold.Reason, f.Case.ID)
	}
	return Pass
}
