package triage

import (
	"fmt"
	"time"

	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/notify"
)

// putBackNotice tells the owner that a change is gone, what burstguard will do about it, and the edit that keeps it.
func putBackNotice(in observe.Examined, id resource.ID, change casefile.Change) casefile.Notice {
	p := casefile.Plan{Before: casefile.Option{Config: in.Config(id)}, After: casefile.Option{Config: change.After}}
	in.Family.AddEdits(&p, in.Input, id)
	request := "Please update its code."
	if p.ManagedBy == "" {
		request = "If a deployment did that, please update its code."
	}
	lines := []string{
		fmt.Sprintf("somebody has put it back to %s, which undoes burstguard's change. %s", in.Config(id), request),
		fmt.Sprintf("burstguard had changed it to %s. %s", change.After, afterPutBack(in, id, change)),
	}
	if p.ManagedBy != "" {
		lines = append(lines, notify.PatchLines(change.Case, p.ManagedBy)...)
	}
	lines = append(lines, notify.EditLines(p)...)
	lines = append(lines, "Details: burstguard show "+string(change.Case))
	return notify.About(id, "was changed back: update its code", lines...)
}

// afterPutBack says what the guard `reverted` will rule, once this put-back is on record.
func afterPutBack(in observe.Examined, id resource.ID, change casefile.Change) string {
	record, span := in.Record(id), resource.Span(casefile.ReapplySpan)
	_, withdrawn := record.Withdrawn(change.Action, in.Now, time.Duration(in.Settings.StepDownAfter))
	tookBack := change.After.CreditMode == resource.Standard
	switch {
	case !casefile.Reapplies(change.Action) || withdrawn || tookBack:
		return "burstguard will advise that change but not make it again."
	case record.PutBacks(change.Action, in.Now) >= casefile.MaxReapplied:
		return fmt.Sprintf("It has been put back more than %d times in %s, so burstguard will not apply it again.",
			casefile.MaxReapplied, span)
	}
	return fmt.Sprintf("If it is about to be throttled, burstguard applies the fix again, up to %d times in %s.",
		casefile.MaxReapplied, span)
}

// noteReapplied has a case say that it repeats a fix which a deployment put back.
func noteReapplied(c *casefile.Case, record *casefile.Record, now time.Time) {
	times := record.PutBacks(c.Action, now)
	if casefile.Reapplies(c.Action) && times > 0 && times <= casefile.MaxReapplied {
		c.Plan.Notes = append(c.Plan.Notes, fmt.Sprintf(
			"the fix was put back, as by a deployment; this is repeat %d of at most %d in %s, so make the edit in code",
			times, casefile.MaxReapplied, resource.Span(casefile.ReapplySpan)))
	}
}
