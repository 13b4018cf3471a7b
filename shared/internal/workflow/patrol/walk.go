package patrol

import (
	"context"
	"errors"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/aws/pace"
	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/internal/workflow/triage"
	"github.com/burstguard/burstguard/shared/settings"
)

// slicesAtOnce are read together, so that small ones can be put together into a whole one.
const slicesAtOnce = 8

// rosterDuties are those that walk the roster.
func rosterDuties() []casefile.Duty {
	return []casefile.Duty{casefile.DutyAlarms, casefile.DutyChecks, casefile.DutyForecasts}
}

// sliceWork is what a duty does with some subjects. Done again after a deadline, it does only what is left.
type sliceWork func(ctx context.Context, subjects fleet, watches []*casefile.Watch) error

// walkRoster is the one stage of a duty that goes through the roster which was the latest when its pass began.
func (w *worker) walkRoster(work sliceWork) []stage {
	return []stage{{"roster", func(ctx context.Context, after string) (string, error) {
		ids, next, err := w.nextSubjects(ctx, after)
		if err != nil || next == "" {
			return "", err
		}
		subjects, unlisted, err := w.readSubjects(ctx, ids)
		if err != nil {
			return next, err
		}
		watches, err := w.readWatches(ctx, subjects.ids())
		if err != nil {
			return next, err
		}
		err = errors.Join(unlisted.cause(), work(ctx, subjects, watches))
		if !errors.Is(err, triage.ErrOutOfTime) {
			w.note(ctx, err)
		}
		if pace.OutOfTime(ctx) {
			return next, triage.ErrOutOfTime
		}
		w.cursor.Pass.Done += len(ids)
		return next, nil
	}}}
}

// nextSubjects reads the ids that follow a position in the roster, and the position after them.
func (w *worker) nextSubjects(ctx context.Context, after string) (ids []resource.ID, next string, err error) {
	pass := &w.cursor.Pass
	if pass.Roster.ID == "" {
		listing, err := w.Ledger.Cursor(ctx, casefile.DutyListing)
		if err != nil {
			return nil, "", err
		}
		pass.Roster = listing.Listed
	}
	found, err := w.Ledger.Slices(ctx, pass.Roster.ID, after, slicesAtOnce)
	if err != nil {
		return nil, "", err
	}
	for _, slice := range found {
		if next != "" && len(ids)+len(slice.Subjects) > w.sizes.Slice {
			break
		}
		ids, next = append(ids, slice.Subjects...), slice.Key
	}
	if next == "" && (pass.Done < pass.Roster.Subjects || pass.Roster.ID == "") {
		pass.Failed = true // a slice was skipped or lost, so the duty does not rest
	}
	return ids, next, nil
}

// keepSliceAlarms makes and updates the subjects' alarms, and deletes those that a check has released.
func (w *worker) keepSliceAlarms(ctx context.Context, subjects fleet, watches []*casefile.Watch) error {
	subjects = w.mostUrgentFirst(subjects)
	likely, err := w.likelyAlarms(subjects, watches)
	if err != nil {
		return err
	}
	counters := w.counterAlarms(subjects, watches)
	own, err := w.readAlarms(ctx, slices.Concat(likely, counters))
	if err != nil {
		return err
	}
	wanted, err := w.limitAlarms(subjects, byName(own), watches)
	if err != nil {
		return err
	}
	return w.setAlarms(ctx, slices.Concat(wanted, counters), own)
}

// checkSlice reads the limits that have no alarm. It leaves the look at one that is near to the next round.
func (w *worker) checkSlice(ctx context.Context, subjects fleet, watches []*casefile.Watch) error {
	return errors.Join(w.markStopped(ctx, subjects, watches), w.checkDue(ctx, subjects, watches))
}

// checkDue reads the alarms of just the subjects that are due a check, and checks them.
func (w *worker) checkDue(ctx context.Context, subjects fleet, watches []*casefile.Watch) error {
	if w.Settings.Alarms != settings.AlarmsManaged {
		return nil
	}
	var due fleet
	for _, d := range w.dueChecks(subjects, watches) {
		due = append(due, d.Observation)
	}
	likely, err := w.likelyAlarms(due, watches)
	if err != nil {
		return err
	}
	own, err := w.readAlarms(ctx, slices.Concat(likely, w.counterAlarms(due, watches)))
	if err == nil {
		_, _, err = w.checkLimits(ctx, due, own, watches)
	}
	return err
}

// markStopped brings to the rounds' attention the instances that are stopped while a case of theirs is open, since a
// resize that waits then needs no window.
func (w *worker) markStopped(ctx context.Context, subjects fleet, watches []*casefile.Watch) error {
	instances := subjects.instances()
	for _, watch := range watches {
		instance, marked := instances[watch.Subject], false
		if instance.State == resource.Stopped && w.Settings.TermsFor(instance.Tags).Mode.Changes() {
			record, err := w.Ledger.Record(ctx, watch.Subject)
			if err != nil {
				return err
			}
			marked = len(record.Open) > 0
		}
		if marked == watch.StoppedWithCase {
			continue
		}
		err := w.Ledger.Update(ctx, func(tx *ledger.Tx) error {
			stored, err := tx.Watch(watch.Subject)
			if err == nil {
				stored.StoppedWithCase = marked
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// forecastSlice looks at the subjects that are due their daily look, or whose mode or settings have changed. It leaves
// those that are in ALARM or need attention to the rounds.
func (w *worker) forecastSlice(ctx context.Context, subjects fleet, watches []*casefile.Watch) error {
	l := &looks{Patrol: w.Patrol, mutes: muting{rules: w.MuteRules(), alarms: map[resource.ID][]resource.Alarm{}}}
	l.alarmsRead = map[resource.ID]bool{}
	watchOf := indexWatches(watches)
	for _, o := range w.mostUrgentFirst(subjects) {
		watch := watchOf[o.Subject]
		if watch == nil || watch.NeedsAttention() {
			continue
		}
		v := visitDue{Observation: o, watch: *watch, termsChanged: watch.Terms != w.Terms(o)}
		if v.termsChanged || !w.Now().Before(watch.LookAt) {
			l.due = append(l.due, v)
		}
	}
	if len(l.due) > 0 && w.firing == nil {
		w.Paces.AlarmReads.Wait(ctx, 1)
		firing, err := w.Alarms.Firing(ctx)
		if err != nil {
			return err
		}
		w.firing = byResource(firing)
	}
	l.due = slices.DeleteFunc(l.due, func(v visitDue) bool { return inAlarm(v.Observation, w.firing) })
	if len(l.due) == 0 {
		return nil
	}
	return errors.Join(w.checkAheadOfLooks(ctx, l.due, watches), l.atRemaining(ctx))
}

// checkAheadOfLooks lets a mute rule apply to a limit that is in trouble, and has no alarm until it is checked.
func (w *worker) checkAheadOfLooks(ctx context.Context, due []visitDue, watches []*casefile.Watch) error {
	if muting, err := w.Alarms.HasMuteRule(ctx, ""); !muting || err != nil {
		return err
	}
	var subjects fleet
	for _, v := range due {
		subjects = append(subjects, v.Observation)
	}
	return w.checkDue(ctx, subjects, watches)
}

func inAlarm(o diagnose.Observation, firing map[resource.ID][]resource.Alarm) bool {
	return slices.ContainsFunc(o.Resources(), func(id resource.ID) bool { return len(firing[id]) > 0 })
}

// readOwnAlarms gives the mutes the alarms of the next few subjects, where the stack's alarms have not been listed.
func (l *looks) readOwnAlarms(ctx context.Context) error {
	if l.alarmsRead == nil || l.alarmsRead[l.due[0].Subject] {
		return nil
	}
	var rules []resource.AlarmRule
	batch := l.due[:min(len(l.due), lookBatch)]
	for _, v := range batch {
		limits, err := l.rulesOf(v.Observation)
		if err != nil {
			return err
		}
		agent := triage.AgentProbes(v.Subject, v.watch.Agent)
		rules = slices.Concat(rules, limits, l.counterAlarmsOf(v.Observation, agent))
	}
	own, err := l.readAlarms(ctx, rules)
	if err != nil {
		return err
	}
	for id, alarms := range byResource(own) {
		l.mutes.alarms[id] = append(l.mutes.alarms[id], alarms...)
	}
	for _, v := range batch {
		l.alarmsRead[v.Subject] = true
	}
	return nil
}
