package patrol

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/pace"
	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	// checkShare is the most of a round that goes to checks, and checkBatch subjects are read together.
	checkShare = time.Minute
	checkBatch = 100
	// checkSpan is how far back a check reads: to the last one, and over what had not been published by then.
	checkSpan = casefile.CheckEvery + 20*time.Minute
	// reviewEvery is how often a limit that has an alarm is read, to see whether it still needs it.
	reviewEvery = 6 * time.Hour
	// unknownPatience lets a new resource publish its first datapoints, and a brief fault pass. Meanwhile every round
	// tries again, and afterwards the limit gets its alarm.
	unknownPatience = 20 * time.Minute
)

// checkDue is a subject whose batched limits are being checked.
type checkDue struct {
	diagnose.Observation
	was, is casefile.Check
	// bare are the limits that have no alarm, and reviewed those that may lose theirs.
	bare, reviewed []resource.AlarmRule
	// checked are the limits that have an exceeded check.
	checked []resource.AlarmRule
	// near is set if a bare limit was found near.
	near bool
}

// checks are one round's batched reads.
type checks struct {
	Patrol
	// own has the stack's alarms by name, and made those that the checks have added.
	own   map[string]resource.Alarm
	made  []resource.Alarm
	pins  pins
	mutes muting
}

// checkLimits reads, in batches, the limits of these subjects that have no alarm, and decides which limits need one.
// It takes their alarms and watches, and returns both brought up to date, even beside an error. Plan the looks and
// keep the alarms from those: a subject with a limit near is due a look at once, and its watch is NearUnseen.
func (p Patrol) checkLimits(
	ctx context.Context, subjects fleet, own []resource.Alarm, watches []*casefile.Watch,
) ([]resource.Alarm, []*casefile.Watch, error) {
	if p.Settings.Alarms != settings.AlarmsManaged {
		return own, watches, nil
	}
	due := p.dueChecks(subjects, watches)
	if len(due) == 0 {
		return own, watches, nil
	}
	c := &checks{Patrol: p, own: byName(own), pins: pins{alarms: p.Alarms}}
	c.mutes = muting{rules: p.MuteRules(), alarms: byResource(own)}
	var errs []error
	updated, deadline := map[resource.ID]*casefile.Watch{}, p.Now().Add(checkShare)
	for batch := range slices.Chunk(due, checkBatch) {
		if !p.Now().Before(deadline) || pace.OutOfTime(ctx) {
			break
		}
		recent := c.newReadings(checkSpan)
		errs = append(errs, c.check(ctx, batch, recent))
		for _, d := range batch {
			watch, err := c.save(ctx, d, recent)
			if err == nil {
				updated[d.Subject] = watch
			}
			errs = append(errs, err)
		}
	}
	return slices.Concat(own, c.made), replaceWatches(watches, updated), errors.Join(errs...)
}

// dueChecks lists the subjects that are due a check, those that have waited longest first.
func (p Patrol) dueChecks(subjects fleet, watches []*casefile.Watch) (due []*checkDue) {
	watchOf := watchesBySubject(watches)
	for _, o := range subjects {
		if watch := watchOf(o.Subject); o.InUse() && checkIsDue(watch, p.Now()) {
			due = append(due, &checkDue{Observation: o, was: watch.Check})
		}
	}
	slices.SortStableFunc(due, func(a, b *checkDue) int { return a.was.At.Compare(b.was.At) })
	return due
}

// checkIsDue also holds ahead of a scheduled look, so that a limit in trouble has its alarm and a mute rule can apply.
func checkIsDue(watch *casefile.Watch, now time.Time) bool {
	last := watch.Check
	retrying := !last.UnknownSince.IsZero() && last.At.Sub(last.UnknownSince) < unknownPatience-roundSlack
	lookHasComeDue := watch.LookAt.After(last.At) && !watch.LookAt.After(now)
	return retrying || lookHasComeDue || now.Sub(last.At) >= casefile.CheckEvery-roundSlack
}

// check decides each subject's next Check. It returns the cause if a read has failed for so long that alarms take over.
func (c *checks) check(ctx context.Context, batch []*checkDue, recent *readings) error {
	var errs []error
	var bounds, unbounded, reviewed []resource.Probe
	for _, d := range batch {
		errs = append(errs, c.sortLimits(d))
		for _, rule := range d.bare {
			bounds = append(bounds, rule.FirstRead()...)
		}
		for _, rule := range d.checked {
			bounds = append(bounds, rule.Exceeded...)
		}
		for _, rule := range d.reviewed {
			reviewed = append(reviewed, rule.Probes...)
		}
	}
	recent.read(ctx, bounds)
	for _, d := range batch {
		d.bare = slices.DeleteFunc(d.bare, func(rule resource.AlarmRule) bool {
			return diagnose.BoundIsFar(rule.Bound, recent.sum(rule.Bound.Probes), recent.until)
		})
		for _, rule := range d.bare {
			unbounded = append(unbounded, rule.Probes...)
		}
	}
	recent.read(ctx, unbounded)
	calm := c.newReadings(diagnose.CalmSpan)
	calm.read(ctx, reviewed)
	failed := cmp.Or(recent.err, calm.err)
	if failed != nil {
		c.suspect(metricsNeed)
		c.Log.WarnContext(ctx, "could not read some limits", "error", failed)
	}
	gaveUp := false
	for _, d := range batch {
		gaveUp = d.judgeBare(recent) || gaveUp
		errs = append(errs, c.judgeReviewed(ctx, d, calm), c.respectMutes(ctx, d))
	}
	if gaveUp && recent.err != nil {
		errs = append(errs, fmt.Errorf("limits that cannot be checked are given alarms: %w", recent.err))
	}
	return errors.Join(errs...)
}

// sortLimits finds which of a subject's batched limits are to be read. The rest keep their alarms unread.
func (c *checks) sortLimits(d *checkDue) error {
	now := c.Now()
	d.is = casefile.Check{At: now, NearAt: d.was.NearAt, ReviewedAt: d.was.ReviewedAt}
	rules, err := c.rulesOf(d.Observation)
	settled := now.Sub(d.was.NearAt) >= diagnose.CalmSpan
	reviewDue := now.Sub(d.was.ReviewedAt) >= reviewEvery-roundSlack
	for _, rule := range rules {
		if len(rule.Exceeded) > 0 {
			d.checked = append(d.checked, rule)
		}
		alarm, exists := c.own[c.Stack.AlarmPrefix()+rule.Name]
		unreviewed := !slices.Contains(d.was.Alarmed, rule.Name)
		switch {
		case !rule.Batched:
		case !exists:
			d.bare = append(d.bare, rule)
		case settled && (reviewDue || unreviewed) && mayRelease(alarm):
			d.reviewed, d.is.ReviewedAt = append(d.reviewed, rule), now
		default:
			d.is.Alarmed = append(d.is.Alarmed, rule.Name)
		}
	}
	return err
}

// mayRelease is false for an alarm that is firing, or that somebody has switched off to mute its resource.
func mayRelease(alarm resource.Alarm) bool { return !alarm.Firing && !alarm.Disabled }

// judgeBare asks for an alarm on each limit that is near, or has been unknown for too long. It reports the latter.
func (d *checkDue) judgeBare(recent *readings) (gaveUp bool) {
	for _, rule := range d.bare {
		switch diagnose.DistanceNow(rule, recent.sum(rule.Probes), recent.until) {
		case diagnose.Near:
			d.near, d.is.NearAt = true, d.is.At
			d.is.Alarmed = append(d.is.Alarmed, rule.Name)
		case diagnose.NotKnown:
			d.is.UnknownSince = d.is.At
			if !d.was.UnknownSince.IsZero() && d.was.Current(d.is.At) {
				d.is.UnknownSince = d.was.UnknownSince
			}
			if d.is.At.Sub(d.is.UnknownSince) >= unknownPatience-roundSlack {
				d.is.Alarmed, gaveUp = append(d.is.Alarmed, rule.Name), true
			}
		case diagnose.Far:
			if slices.Contains(d.was.Alarmed, rule.Name) && d.is.At.Sub(d.was.NearAt) < diagnose.CalmSpan {
				d.is.Alarmed = append(d.is.Alarmed, rule.Name) // its alarm has yet to be made
			}
		}
	}
	return gaveUp
}

// judgeReviewed releases the alarms of the limits that have stayed far, unless something of the user's names them.
func (c *checks) judgeReviewed(ctx context.Context, d *checkDue, calm *readings) (err error) {
	for _, rule := range d.reviewed {
		keep := !diagnose.StayedFar(rule, calm.sum(rule.Probes), calm.until)
		if !keep {
			pinned, failed := c.pins.hold(ctx, c.Stack.AlarmPrefix()+rule.Name)
			keep, err = pinned || failed != nil, cmp.Or(err, failed)
		}
		if keep {
			d.is.Alarmed = append(d.is.Alarmed, rule.Name)
		} else {
			d.is.Released = append(d.is.Released, rule.Name)
		}
	}
	return err
}

func (c *checks) save(ctx context.Context, d *checkDue, recent *readings) (watch *casefile.Watch, err error) {
	err = c.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		if watch, err = tx.Watch(d.Subject); err != nil {
			return err
		}
		watch.Check = d.is
		if d.near && watch.NearUnseen() {
			watch.LookBy(d.is.At)
		}
		d.lookAtBursts(watch, recent)
		return nil
	})
	return watch, err
}

// watchesBySubject returns a look-up, which gives a blank watch for a subject that has none.
func watchesBySubject(watches []*casefile.Watch) func(resource.ID) *casefile.Watch {
	bySubject, blank := make(map[resource.ID]*casefile.Watch, len(watches)), &casefile.Watch{}
	for _, watch := range watches {
		bySubject[watch.Subject] = watch
	}
	return func(id resource.ID) *casefile.Watch { return cmp.Or(bySubject[id], blank) }
}

// replaceWatches returns the watches with the updated ones in their place, sorted by subject.
func replaceWatches(watches []*casefile.Watch, updated map[resource.ID]*casefile.Watch) []*casefile.Watch {
	all := slices.DeleteFunc(slices.Clone(watches), func(w *casefile.Watch) bool { return updated[w.Subject] != nil })
	for _, watch := range updated {
		all = append(all, watch)
	}
	slices.SortFunc(all, func(a, b *casefile.Watch) int { return cmp.Compare(a.Subject, b.Subject) })
	return all
}
