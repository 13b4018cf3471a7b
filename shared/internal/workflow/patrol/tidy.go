package patrol

import (
	"context"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/aws/pace"
	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/workflow/triage"
)

// tidyingStages go through what burstguard keeps, and ask AWS by id whether each still has a resource. The alarms come
// first, so that a token which has expired costs no other stage's work.
func (w *worker) tidyingStages() []stage {
	return []stage{{"alarms", w.deleteSpareAlarms}, {"watches", w.retireWatches}, {"records", w.noteEndingsAfter}}
}

func (w *worker) deleteSpareAlarms(ctx context.Context, token string) (string, error) {
	w.Paces.AlarmReads.Wait(ctx, 1)
	page, next, err := w.ownAlarmPages(ctx)(token)
	if err != nil {
		return "", err
	}
	spare, err := w.spareAlarms(ctx, page)
	if err == nil {
		err = w.setAlarms(ctx, nil, spare)
	}
	if err == nil {
		w.cursor.Pass.Done += len(page)
	}
	return next, err
}

// spareAlarms are those of a page that no subject needs.
func (w *worker) spareAlarms(ctx context.Context, page []resource.Alarm) ([]resource.Alarm, error) {
	var ids []resource.ID
	for _, alarm := range page {
		ids = append(ids, alarm.Resources...)
	}
	subjects, unlisted, err := w.readSubjects(ctx, ids)
	if err != nil {
		return nil, err
	}
	page, cause := unlisted.spare(page)
	w.note(ctx, cause)
	watches, err := w.readWatches(ctx, subjects.ids())
	if err != nil {
		return nil, err
	}
	wanted, err := w.limitAlarms(subjects, byName(page), watches)
	if err != nil {
		return nil, err
	}
	page = w.without(page, slices.Concat(wanted, w.counterAlarms(subjects, watches)))
	left := byResource(page)
	for _, o := range subjects {
		if o.Instance == nil || len(left[o.Subject]) == 0 {
			continue
		}
		// The agent may have begun to report since the last look.
		agent, err := w.Metrics.AgentProbes(ctx, o.Subject, diagnose.Counters()...)
		if err != nil {
			return nil, err
		}
		page = w.without(page, w.counterAlarmsOf(o, agent))
	}
	return page, nil
}

func (w *worker) without(alarms []resource.Alarm, rules []resource.AlarmRule) []resource.Alarm {
	names := map[string]bool{}
	for _, rule := range rules {
		names[w.Stack.AlarmPrefix()+rule.Name] = true
	}
	return slices.DeleteFunc(alarms, func(alarm resource.Alarm) bool { return names[alarm.Name] })
}

// retireWatches retires the subjects that have left the fleet. The rounds do so for those that need attention.
func (w *worker) retireWatches(ctx context.Context, after string) (string, error) {
	page, next, err := w.Ledger.WatchesAfter(ctx, after, w.sizes.Slice)
	if err != nil {
		return "", err
	}
	listed := len(page)
	page = slices.DeleteFunc(page, func(watch *casefile.Watch) bool { return watch.Retired || watch.NeedsAttention() })
	var ids []resource.ID
	for _, watch := range page {
		ids = append(ids, watch.Subject)
	}
	subjects, unlisted, err := w.readSubjects(ctx, ids)
	if err != nil {
		return next, err
	}
	watched := subjects.ids()
	for _, watch := range page {
		if pace.OutOfTime(ctx) {
			return next, triage.ErrOutOfTime
		}
		if !slices.Contains(watched, watch.Subject) && unlisted[watch.Subject.Kind()] == nil {
			w.note(ctx, w.retire(ctx, watch))
		}
	}
	w.cursor.Pass.Done += listed
	return next, nil
}

func (w *worker) noteEndingsAfter(ctx context.Context, after string) (string, error) {
	records, next, err := w.Ledger.RecordsAfter(ctx, after, w.sizes.Slice)
	if err != nil {
		return "", err
	}
	w.Paces.Calls.Wait(ctx, 1)
	// A failure here affects only reports, so it is no reason to page anybody.
	if err := w.noteEndingsOf(ctx, records); err != nil {
		w.Log.WarnContext(ctx, "could not check which fixes are still in place", "error", err)
	}
	w.cursor.Pass.Done += len(records)
	return next, nil
}
