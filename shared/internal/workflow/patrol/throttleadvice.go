package patrol

import (
	"fmt"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/decide/guard"
	"github.com/burstguard/burstguard/shared/internal/engine/runner"
	"github.com/burstguard/burstguard/shared/internal/family/rds"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/notify"
)

// adviceLines say what a person can do about the throttles of a page, each thing once.
func (r *throttleRound) adviceLines(list []*throttled) (lines []string) {
	for _, t := range list {
		if advice := r.advice(t); !slices.Contains(lines, advice) {
			lines = append(lines, advice)
		}
	}
	if slices.ContainsFunc(list, r.meetsPendingChange) {
		lines = append(lines, "Take care: somebody's change is pending, such as an engine upgrade. "+
			"A change by hand that is applied immediately applies that too.")
	}
	return lines
}

// noteLines tell whoever approves a fix, or makes it by hand, what its notice warned of. A page that asks to approve
// one resource's fix has every note. Any other has room only for what software may not survive.
func noteLines(list []*throttled) (lines []string) {
	for _, t := range list {
		if !t.awaitsFix() {
			continue
		}
		all := len(list) == 1 && t.awaitsApproval()
		for _, note := range t.by.Plan.Notes {
			line := "Note: " + notify.Clip(note, maxNoteRunes)
			fits := all || (notify.IsPlatformNote(note) && len(lines) < maxDetailed)
			if fits && !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// advice is that of the throttle's cause, unless its case shows that this would not help, or would do harm.
func (r *throttleRound) advice(t *throttled) string {
	switch c := t.by; {
	case c == nil:
	case t.Cause == casefile.CauseFailed && c.WentBack() && !c.Progress.Blameless:
		return "A change that was taken back may fail in the same way by hand, where nothing rolls it back. " +
			"Find the cause first, or choose another target. " + asksBeforeRetry
	case t.Cause == casefile.CauseFailed && t.awaitsApproval():
		return "Remove the cause of the failures, then approve the fix."
	case t.Cause == casefile.CauseNoFix && c.Plan.After.Config != (resource.Config{}):
		return "Weigh the advice below: burstguard does not make that change unasked."
	case t.Cause == casefile.CauseQueue && c.State == casefile.Waiting:
		return r.adviceOnWait(t)
	}
	return causeWords[t.Cause].advice
}

const asksBeforeRetry = "After an outage or a second failure, burstguard asks for approval before it tries again."

// adviceOnWait names a limit to raise only where one of burstguard's own holds the fix.
func (r *throttleRound) adviceOnWait(t *throttled) string {
	switch guard.Strictest(t.by.Verdicts).Rule {
	case guard.RateRule, guard.StopsRule:
		return causeWords[casefile.CauseQueue].advice
	case rds.ReplicasRule:
		if c := r.replicaCase(t); c != nil && c.State == casefile.AwaitingApproval {
			return "Approve the replica's change. The fix follows it."
		}
		return "The fix follows once the replica has been raised. Made sooner, it may leave the replica lagging."
	case pendingChangeRule:
		return "Ask whoever scheduled the pending change to apply it or withdraw it. The fix then follows."
	}
	return "The fix goes ahead by itself once what holds it back is over. If it cannot wait, see to that first."
}

const pendingChangeRule casefile.Rule = "pending-change"

// meetsPendingChange reports whether somebody else's change is pending on the database, or on the replica that it
// waits for.
func (r *throttleRound) meetsPendingChange(t *throttled) bool {
	pending := func(v casefile.Verdict) bool { return v.Rule == pendingChangeRule && v.Ruling != casefile.Pass }
	return slices.ContainsFunc([]*casefile.Case{t.by, r.replicaCase(t)}, func(c *casefile.Case) bool {
		return c != nil && slices.ContainsFunc(c.Verdicts, pending)
	})
}

func (r *throttleRound) replicasOf(subject resource.ID) []resource.ID {
	database, _ := r.subjects[subject].Standalone.(rds.Database)
	return database.Replicas
}

// replicaCase is the case of a replica that the throttle's fix waits for, and that has not begun. One that awaits
// approval comes first. It is nil if there is none.
func (r *throttleRound) replicaCase(t *throttled) (found *casefile.Case) {
	if t.by == nil || t.by.State != casefile.Waiting || guard.Strictest(t.by.Verdicts).Rule != rds.ReplicasRule {
		return nil
	}
	for _, c := range r.memory.cases[t.watch.Subject].cases {
		holds := slices.Contains(r.replicasOf(t.watch.Subject), c.Resource) &&
			runner.NotBegun(c) && c.Operation() == t.by.Operation()
		if holds && (found == nil || c.State == casefile.AwaitingApproval) {
			found = c
		}
	}
	return found
}

// replicaObstacle is a sentence on what holds back the replica that a fix waits for, if anything does.
func (r *throttleRound) replicaObstacle(t *throttled) string {
	c := r.replicaCase(t)
	if c == nil {
		return ""
	}
	if c.State == casefile.AwaitingApproval {
		return fmt.Sprintf(" The change to %s needs approval because %s.", c.Resource, whyApproval(c))
	}
	if reason := guard.Strictest(c.Verdicts).Reason; reason != "" {
		return fmt.Sprintf(" The change to %s waits because %s.", c.Resource, notify.Clip(reason, maxNoteRunes))
	}
	return ""
}

// whyApproval gives every reason, since one approval answers them all.
func whyApproval(c *casefile.Case) string {
	var reasons []string
	for _, v := range c.Verdicts {
		if v.Ruling == casefile.NeedsApproval {
			reasons = append(reasons, v.Reason)
		}
	}
	return notify.Clip(strings.Join(reasons, "; "), maxNoteRunes)
}
