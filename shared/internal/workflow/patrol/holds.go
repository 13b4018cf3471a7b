package patrol

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/decide/guard"
	"github.com/burstguard/burstguard/shared/internal/engine/runner"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// How long a change that has landed counts as fixing the throttling, with no verdict on it yet.
const (
	optimizingCounts = resource.Day
	verifyingCounts  = 2 * time.Hour
)

// stalledAfter is how long a case may go without a turn that it is due, before something is taken to be broken.
const stalledAfter = 20 * time.Minute

// outlook is how the fix of a throttle stands.
type outlook int

const (
	// unfixed has a cause.
	unfixed outlook = iota
	beingFixed
	// fixLanded is a change that has been made since the throttling was seen, or is still being judged.
	fixLanded
	// leftToPerson is a fix that somebody has rejected or taken over, so they know.
	leftToPerson
)

// hold is what stands between a throttle and its fix.
type hold struct {
	outlook outlook
	cause   casefile.Cause
	// by is the case that tells. It is nil if there is none.
	by *casefile.Case
	// nextBest is what holds that case back, if it only stands in for a fix that the budget refused.
	nextBest casefile.Cause
}

// causeOfRule has the guards whose verdicts are a cause of their own.
var causeOfRule = map[casefile.Rule]casefile.Cause{
	guard.BudgetRule: casefile.CauseBudget, guard.SetbackRule: casefile.CauseFailed,
	"budget-alert": casefile.CauseBudgetAlert, "freeze": casefile.CauseFreeze, "reverted": casefile.CauseReverted,
	"pause": casefile.CausePause, "breaker": casefile.CauseBreaker,
}

// beyondSettings are the guards that turn a fix into advice whatever the settings allow.
var beyondSettings = []casefile.Rule{"database-kind", "service-managed"}

// readCases reads the open and the latest cases of a subject, of its throttled resources, its group and its replicas.
func (p Patrol) readCases(
	ctx context.Context, watch *casefile.Watch, replicas ...resource.ID,
) ([]*casefile.Case, error) {
	owners := map[resource.ID]bool{watch.Subject: true}
	for _, id := range replicas {
		owners[id] = true
	}
	for _, throttle := range watch.Throttles {
		owners[throttle.Resource], owners[throttle.Group] = true, true
		if throttle.Resource == watch.Subject && diagnose.Chained(throttle.Limit, settings.VolumeIOPS) {
			for _, id := range watch.Volumes {
				owners[id] = true
			}
		}
	}
	delete(owners, "")
	var ids []casefile.ID
	for _, id := range slices.Sorted(maps.Keys(owners)) {
		record, err := p.Ledger.Record(ctx, id)
		if err != nil {
			return nil, err
		}
		ids = slices.AppendSeq(slices.AppendSeq(ids, maps.Values(record.Open)), maps.Values(record.Latest))
	}
	slices.Sort(ids)
	var cases []*casefile.Case
	for _, id := range slices.Compact(ids) {
		c, err := p.Ledger.Case(ctx, id)
		if runner.LedgerFailed(err) {
			return nil, err
		}
		if err == nil {
			cases = append(cases, c)
		}
	}
	return cases, nil
}

// holdOn judges a throttle by the cases that bear on it. seenAt is the last look at it.
func holdOn(t casefile.Throttle, seenAt time.Time, cases []*casefile.Case, state *casefile.Fleet, now time.Time) hold {
	cases = slices.DeleteFunc(slices.Clone(cases), func(c *casefile.Case) bool { return !bearsOn(c, t) })
	if t.Status == "" {
		seenAt = t.LastAt
	}
	for _, c := range cases {
		if hasLanded(c, t, seenAt, now) {
			return hold{outlook: fixLanded, by: c}
		}
	}
	if i := slices.IndexFunc(cases, (*casefile.Case).MidChange); i >= 0 {
		return hold{outlook: beingFixed, by: cases[i]}
	}
	cases = slices.DeleteFunc(cases, func(c *casefile.Case) bool { return overtaken(c, t) })
	if len(cases) == 0 {
		return hold{cause: casefile.CauseNoFix}
	}
	// What waits tells most, then a fix that was not made, and advice least.
	unmade := func(c *casefile.Case) bool { return c.Operation() != casefile.Advise && stands(c, now) }
	c := slices.MinFunc(cases, func(a, b *casefile.Case) int {
		return cmp.Or(
			trueFirst(runner.NotBegun(a), runner.NotBegun(b)),
			trueFirst(unmade(a), unmade(b)),
			trueFirst(a.Resource == t.Resource, b.Resource == t.Resource),
			b.OpenedAt.Compare(a.OpenedAt))
	})
	if stands(c, now) && (c.State == casefile.Rejected || c.Progress.LeftTo != "") {
		return hold{outlook: leftToPerson, by: c}
	}
	cause := causeOf(c, state, now)
	if c.Plan.NextBest && c.Progress.LandedAt.IsZero() && slices.Contains(liftedByBudget, cause) {
		return hold{cause: casefile.CauseBudget, by: c, nextBest: cause}
	}
	return hold{cause: cause, by: c}
}

// liftedByBudget are the causes that can hold back a next best fix and not the best one, which needs only money.
var liftedByBudget = []casefile.Cause{
	casefile.CauseApproval, casefile.CauseStorm, casefile.CauseWindow, casefile.CauseQueue,
	casefile.CauseMode, casefile.CauseRefused, casefile.CauseBudget,
}

// overtaken reports whether a case waits with a plan for a configuration that the resource no longer has. It will
// lapse at its next turn, approved or not.
func overtaken(c *casefile.Case, t casefile.Throttle) bool {
	current := c.Resource == t.Resource && t.Status == casefile.Throttled
	return current && runner.NotBegun(c) && c.Plan.Before.Config != t.Config
}

// stands reports whether a case that changed nothing is still the reason that no other has been opened.
func stands(c *casefile.Case, now time.Time) bool {
	changedNothing := c.Progress.LandedAt.IsZero() && c.State != casefile.Expired
	return changedNothing && now.Sub(c.EnteredAt()) < casefile.RefusalStands
}

// bearsOn reports whether a case is about the work that a throttle holds back. A group's case does so only for what
// its members cannot get online.
func bearsOn(c *casefile.Case, t casefile.Throttle) bool {
	switch {
	case c.Reverses(), c.Action.Lowers(), c.TakesFirstAidBack():
		return false
	case c.Ordered && diagnose.Lowered(t.Limit, c.Plan.Before.Config, c.Plan.After.Config):
		return false
	case c.Resource.Kind() == resource.KindGroup:
		changesType := c.Plan.After.Config.Type != c.Plan.Before.Config.Type
		return changesType && (c.Limit == t.Limit || diagnose.Chained(c.Limit, t.Limit))
	case c.Resource == t.Resource && (c.Limit == t.Limit || c.Limit == ""):
		return true
	}
	twoVolumes := c.Resource != t.Resource && c.Resource.Kind() == t.Resource.Kind()
	return !twoVolumes && diagnose.Chained(c.Limit, t.Limit)
}

// justChanged reports whether a case of any kind, an undo too, has made a change that is too new to show in metrics.
func justChanged(c *casefile.Case, now time.Time) bool {
	if c.State == casefile.Applying {
		return now.Sub(c.EnteredAt()) < freshLook
	}
	changedAt := c.Progress.LandedAt
	if c.State == casefile.Verifying && changedAt.IsZero() {
		changedAt = c.EnteredAt()
	}
	return now.Sub(changedAt) <= metricLag
}

// hasLanded reports whether the case has made a change that the throttle has not been seen to outlast.
func hasLanded(c *casefile.Case, t casefile.Throttle, seenAt, now time.Time) bool {
	switch landedAt := c.Progress.LandedAt; {
	case landedAt.IsZero(), c.Operation() == settings.UpdateTemplate: // a new template changes no member
		return false
	case c.State == casefile.Resolved:
		return !c.EnteredAt().Before(seenAt)
	case c.State != casefile.Verifying:
		return false
	case !landedAt.Before(seenAt):
		return true
	case c.Resource == t.Resource && t.Status == casefile.Throttled && t.Config == c.Plan.Before.Config:
		return false // somebody has put it back
	case c.Step == runner.StepOptimize:
		return now.Sub(landedAt) < optimizingCounts
	}
	return now.Sub(c.StepAt) < verifyingCounts
}

// causeOf says why a case is not fixing anything.
func causeOf(c *casefile.Case, state *casefile.Fleet, now time.Time) casefile.Cause {
	verdict := guard.Strictest(c.Verdicts)
	ofRule := causeOfRule[verdict.Rule]
	switch failed := c.State == casefile.Failed || c.State == casefile.RolledBack; {
	case c.Operation() == casefile.Advise:
		return casefile.CauseNoFix
	case c.State == casefile.Waiting:
		return causeOfWait(c, verdict, state, now)
	case c.State == casefile.AwaitingApproval && asksAfterFailures(c) && c.Stops():
		return casefile.CauseApproval // a day has passed since the failure, so its cause may have too
	case c.State == casefile.AwaitingApproval && asksAfterFailures(c):
		return casefile.CauseFailed
	case c.State == casefile.Expired && c.Progress.LandedAt.IsZero() && verdict.Rule == guard.BudgetRule:
		return casefile.CauseBudget
	case c.State == casefile.AwaitingApproval:
		return cmp.Or(ofRule, casefile.CauseApproval)
	case c.State == casefile.Refused:
		return cmp.Or(ofRule, casefile.CauseRefused)
	case c.State == casefile.Advised && slices.Contains(beyondSettings, verdict.Rule):
		return casefile.CauseRefused
	case c.State == casefile.Advised:
		return cmp.Or(ofRule, casefile.CauseMode)
	case failed && state.Tripped != nil: // no second try can begin
		return casefile.CauseBreaker
	case failed:
		return casefile.CauseFailed
	case c.Progress.LandedAt.IsZero():
		return casefile.CauseQueue // its plan lapsed, and the next case has yet to open
	case c.Operation() == settings.UpdateTemplate:
		return casefile.CauseOldMembers
	}
	return casefile.CauseIneffective
}

func asksAfterFailures(c *casefile.Case) bool {
	return slices.ContainsFunc(c.Verdicts, func(v casefile.Verdict) bool {
		return v.Rule == guard.SetbackRule && v.Ruling == casefile.NeedsApproval
	})
}

// causeOfWait goes by the fleet's record for a halt, since a case's verdicts are only as new as its last turn.
func causeOfWait(c *casefile.Case, verdict casefile.Verdict, state *casefile.Fleet, now time.Time) casefile.Cause {
	switch ofRule := causeOfRule[verdict.Rule]; {
	case state.Paused != nil:
		return casefile.CausePause
	case state.Tripped != nil:
		return casefile.CauseBreaker
	case notRun(c, verdict) && now.Sub(c.EnteredAt()) >= stalledAfter:
		return casefile.CauseStalled
	case verdict.Rule == "window" && verdict.Ruling == casefile.Wait:
		return casefile.CauseWindow
	case heldByStorm(c) && state.Storm != nil:
		return casefile.CauseStorm
	case ofRule != "" && ofRule != casefile.CausePause && ofRule != casefile.CauseBreaker:
		return ofRule
	}
	return casefile.CauseQueue
}

// notRun reports whether a waiting case has had no turn since it was opened or approved, or its turns fail.
func notRun(c *casefile.Case, verdict casefile.Verdict) bool {
	return len(c.Verdicts) == 0 || verdict.Ruling == casefile.NeedsApproval || !c.FailingSince.IsZero()
}

// heldByStorm reports whether the guard that holds stops back in a storm is what a case waits for.
func heldByStorm(c *casefile.Case) bool {
	return c.State == casefile.Waiting && c.Stops() && guard.Strictest(c.Verdicts).Rule == "breaker"
}
