package runner

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/decide/guard"
	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
)

const (
	// EvidenceLife is how old a diagnosis may be when its change is made.
	EvidenceLife = 10 * time.Minute
	// ReviewEvery is how often a waiting case is guarded again, in case the resource or the settings have changed.
	ReviewEvery = 6 * time.Hour
	// LongestSleep is the furthest that a waiting case's next turn can be.
	LongestSleep = ReviewEvery + wakeMargin
	// notableWait is long enough for people to want to hear of it.
	notableWait = 30 * time.Minute
)

// ErrHeld rolls back the transaction that would begin a change.
var ErrHeld = errors.New("held back by a shared limit")

// GuardsPass runs every guard on fresh facts before a case's first call. If it returns false, it has already made the
// case wait or ended it. A dry run ends here.
func (r *Run) GuardsPass() (bool, error) {
	if r.guardsPassed {
		return true, nil
	}
	verdict, err := r.CheckGuards()
	if err != nil {
		return false, err
	}
	if verdict.Ruling == casefile.Pass && !r.Case.DryRun {
		r.guardsPassed = true
		return true, nil
	}
	r.ReleaseLock()
	r.changer.HeldBack(verdict)
	return false, r.ApplyVerdict(verdict)
}

// CheckGuards reads fresh facts, keeps them in Facts, and returns the strictest verdict without acting on it.
func (r *Run) CheckGuards() (casefile.Verdict, error) {
	facts, err := r.readFacts()
	if err != nil {
		return casefile.Verdict{}, err
	}
	verdicts := guard.Check(facts)
	// Metrics cost money, so the diagnosis is repeated only when nothing else stands in the way.
	if guard.Strictest(verdicts).Ruling == casefile.Pass && r.Case.Progress.BegunAt.IsZero() {
		if facts.Outdated, err = r.changer.Outdated(facts); err != nil {
			return casefile.Verdict{}, err
		}
		verdicts = guard.Check(facts)
		if guard.Strictest(verdicts).Ruling == casefile.Pass && r.reprice(facts.Pricing) {
			verdicts = guard.Check(facts)
		}
	}
	r.Facts, r.Case.Verdicts = facts, verdicts
	if !facts.Gone {
		r.Case.Tags = facts.Tags
	}
	return guard.Strictest(verdicts), nil
}

// Outdated says why a fresh diagnosis would no longer lead to the case's plan.
func (r *Run) Outdated(guard.Facts) (string, error) {
	c := r.Case
	if c.Ordered || r.Now.Sub(c.OpenedAt) < EvidenceLife {
		return "", nil
	}
	in, err := r.Examine(r.Ctx, c.Resource)
	if errors.Is(err, observe.ErrGone) {
		return err.Error(), nil
	}
	if err != nil {
		return "", err
	}
	in.PreviousTarget, in.Forced = c.Plan.After.Config, c.Origin == casefile.FromManual
	if c.Action.Lowers() {
		return r.noLongerSpare(in)
	}
	reading, found := in.Diagnosis.Of(c.Resource, c.Limit)
	if !found {
		return "the finding no longer stands: " + in.Diagnosis.Summary(), nil
	}
	// A cost finding is judged by its saving, which a quiet night does not undo.
	judgedBySaving := c.Finding.Status == casefile.Costly && reading.Status != casefile.Unknown
	if !reading.Actionable() && !judgedBySaving && c.Origin != casefile.FromManual {
		return "the finding no longer stands: " + reading.Summary, nil
	}
	if err := in.LoadPricing(r.Ctx); err != nil {
		return "", err
	}
	if c.Plan.NextBest {
		in.Fits = plan.NoDearerThan(c.Plan)
	}
	fresh := in.Plan(reading)
	if !fresh.Ready || fresh.Plan.Action != c.Action || (c.Stops() && fresh.Plan.After.Config != c.Plan.After.Config) {
		return "the plan has changed: " + fresh.Plan.Summary, nil
	}
	return "", nil
}

func (r *Run) noLongerSpare(in observe.Examined) (string, error) {
	fresh, err := r.Reductions(r.Ctx, in, r.Case.Resource)
	if err != nil {
		return "", err
	}
	p := fresh[0].Plan
	if !fresh[0].Ready || p.Action != r.Case.Operation() || p.After.Config != r.Case.Plan.After.Config {
		return "the plan has changed: " + p.Summary, nil
	}
	return "", nil
}

// ApplyVerdict ends the case or makes it wait, as a verdict that holds the change back requires.
func (r *Run) ApplyVerdict(v casefile.Verdict) (err error) {
	if v.Ruling == casefile.NeedsApproval {
		if v, err = r.admitRequest(v); err != nil {
			return err
		}
	}
	err = r.endOrWait(v)
	r.renewClaim(v)
	return err
}

func (r *Run) endOrWait(v casefile.Verdict) error {
	c, because := r.Case, fmt.Sprintf("%s (%s)", v.Reason, v.Rule)
	switch {
	case v.Ruling == casefile.Lapse && v.Rule == guard.BudgetRule && c.Plan.NextBest && len(c.History) == 1:
		// Nobody has heard of this case, and they have been told that the budget refused the best fix.
		queued := len(c.Outbox)
		r.Finish(casefile.Expired, v.Reason)
		c.Outbox = c.Outbox[:queued]
	case v.Ruling == casefile.Lapse:
		r.Finish(casefile.Expired, v.Reason)
	case v.Ruling == casefile.Refuse:
		r.Finish(casefile.Refused, fmt.Sprintf("would %s, but %s", c.Plan.Summary, because))
		if v.Rule == guard.BudgetRule {
			r.AwaitRoom("", 0)
		}
	case v.Ruling == casefile.AdviseOnly || c.DryRun:
		r.Finish(casefile.Advised, r.advice(v))
	case v.Ruling == casefile.NeedsApproval:
		r.askForApproval()
		expireAfter := time.Duration(r.Settings.Approvals.ExpireAfter)
		left := c.EnteredAt().Add(expireAfter).Sub(r.Now)
		if left > 0 {
			return r.Wait(max(min(left, ReviewEvery), LongestWait+time.Second))
		}
		r.Finish(casefile.Expired, "nobody approved it within "+resource.Span(expireAfter))
	default:
		news := because != c.Reason
		c.Move(r.Now, casefile.Waiting, because)
		if news && v.Until.Sub(r.Now) >= notableWait {
			r.NotifyState()
		}
		// Any number of cases can be waiting for these, and would call EC2 all at once. Patrol wakes them in turn.
		storm := r.Facts.Fleet != nil && r.Facts.Fleet.Storm != nil
		r.leftToPatrol = v.Rule == guard.RateRule || v.Rule == guard.StopsRule || (storm && v.Rule != "lock")
		return r.Wait(min(v.Until.Sub(r.Now), ReviewEvery))
	}
	return nil
}

// askForApproval gives every reason at once, since one approval answers them all.
func (r *Run) askForApproval() {
	c := r.Case
	var reasons []string
	for _, v := range c.Verdicts {
		if v.Ruling == casefile.NeedsApproval {
			reasons = append(reasons, fmt.Sprintf("%s (%s)", v.Reason, v.Rule))
		}
	}
	reason, lastTarget := strings.Join(reasons, "; "), "("+string(guard.LastTargetRule)+")"
	becameLastTarget := strings.Contains(reason, lastTarget) && !strings.Contains(c.Reason, lastTarget)
	c.Approval = nil
	moved := c.Move(r.Now, casefile.AwaitingApproval, reason)
	if moved || becameLastTarget {
		r.NotifyState()
	}
	r.tellIfSetAside()
}

func (r *Run) advice(v casefile.Verdict) string {
	text := "would " + r.Case.Plan.Summary
	if v.Ruling != casefile.Pass {
		text += ", but " + v.Reason
	}
	refuses := func(v casefile.Verdict) bool { return v.Ruling == casefile.Refuse }
	if i := slices.IndexFunc(r.Case.Verdicts, refuses); i >= 0 {
		text += "; also, " + r.Case.Verdicts[i].Reason
	}
	return text
}

// Begin takes the lock, the budget and the intent in one transaction, in which the shared limits are judged again.
func (r *Run) Begin(intent *casefile.Intent) (bool, error) {
	facts, before := r.Facts, *r.Case
	facts.Case = &before
	r.Case.Intent = intent
	r.Case.Progress.BegunAt, r.Case.Progress.Set = r.Now, r.Case.Plan.Before.Config
	r.Case.Move(r.Now, casefile.Applying, r.Case.Plan.Summary)
	var held casefile.Verdict
	err := r.Ledger.Save(r.Ctx, r.Case, func(tx *ledger.Tx) error {
		err := updateRecords(tx, r.Case, func(record *casefile.Record, fleet *casefile.Fleet) {
			facts.Fleet, facts.Record = fleet, record
			fund(facts)
			held = guard.Strictest(facts.Resource.CheckShared(facts))
			fleet.Lock(r.Case, facts.Terms().Cluster, r.Now)
			if r.Case.Stops() {
				fleet.LockTargets(r.Case, facts.Targets)
			}
			fleet.ReserveFor(record, r.Case, r.Now)
		})
		if err == nil && held.Ruling != casefile.Pass {
			return ErrHeld
		}
		return err
	})
	if errors.Is(err, ErrHeld) {
		*r.Case = before
		return false, r.ApplyVerdict(held)
	}
	return err == nil, err
}

// RefusedByAWS handles the failure of a case's first call, before anything has changed.
func (r *Run) RefusedByAWS(err error) error {
	failure := awserr.Classify(err)
	mayPass := failure == awserr.WrongState || failure == awserr.NoCapacity
	switch {
	case failure == awserr.Gone:
		r.Finish(casefile.Expired, awserr.Cause(err))
		// A case that undoes a change is never opened a second time, so it does not give up at the first refusal.
	case (mayPass || r.Case.Origin == casefile.FromReturn) && r.Case.Tries < MaxTries:
		r.Case.Tries++
		r.ReleaseLock()
		r.Case.Move(r.Now, casefile.Waiting, "AWS cannot make the change yet: "+awserr.Cause(err))
		return r.Wait(LongestWait)
	default:
		r.Finish(casefile.Failed, "AWS refused the change: "+awserr.Cause(err))
	}
	return nil
}

// readFacts reads everything that the guards judge. A read that fails stops the step: nothing is assumed.
func (r *Run) readFacts() (guard.Facts, error) {
	facts := guard.Facts{Now: r.Now, Settings: r.Settings, Case: r.Case}
	var err error
	if facts.Record, err = r.Ledger.Record(r.Ctx, r.Case.Resource); err != nil {
		return facts, err
	}
	if facts.Fleet, err = r.Ledger.Fleet(r.Ctx); err != nil {
		return facts, err
	}
	err = r.changer.ReadFacts(&facts)
	if errors.Is(err, observe.ErrGone) {
		facts.Gone = true
		return facts, nil
	}
	fund(facts)
	return facts, err
}
