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
	// near are the bare limits that were found near.
	near []resource.AlarmRule
}

// checks are one round's batched reads.
type checks struct {
	Patrol
	// own has the stack's alarms by name, and made those that the checks have added.
	own  map[string]resource.Alarm
	made []resource.Alarm
	pins pins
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
	var errs []error
	updated, deadline := map[resource.ID]*casefile.Watch{}, p.Now().Add(checkShare)
	for batch := range slices.Chunk(due, checkBatch) {
		if !p.Now().Before(deadline) || pace.OutOfTime(ctx) {
			break
		}
		errs = append(errs, c.check(ctx, batch))
		for _, d := range batch {
			watch, err := c.save(ctx, d)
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
	last := checksBySubject(watches)
	for _, o := range subjects {
		was, wait := last(o.Subject), casefile.CheckEvery
		if !was.UnknownSince.IsZero() && was.At.Sub(was.UnknownSince) < unknownPatience-roundSlack {
			wait = 0
		}
		if o.InUse() && p.Now().Sub(was.At) >= wait-roundSlack {
			due = append(due, &checkDue{Observation: o, was: was})
		}
	}
	slices.SortStableFunc(due, func(a, b *checkDue) int { return a.was.At.Compare(b.was.At) })
	return due
}

// check decides each subject's next Check. It returns the cause if a read has failed for so long that alarms take over.
func (c *checks) check(ctx context.Context, batch []*checkDue) error {
	var errs []error
	var bounds, unbounded, reviewed []resource.Probe
	for _, d := range batch {
		errs = append(errs, c.sortLimits(d))
		for _, rule := range d.bare {
			bounds = append(bounds, rule.FirstRead()...)
		}
		for _, rule := range d.reviewed {
			reviewed = append(reviewed, rule.Probes...)
		}
	}
	recent := c.newReadings(checkSpan)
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
		c.Log.WarnContext(ctx, "could not read some limits", "error", failed)
	}
	gaveUp := false
	for _, d := range batch {
		gaveUp = d.judgeBare(recent) || gaveUp
		errs = append(errs, c.judgeReviewed(ctx, d, calm), c.alarmIfMuting(ctx, d))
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
			d.near, d.is.NearAt = append(d.near, rule), d.is.At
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

// alarmIfMuting makes the alarms of near limits ahead of the look if there are mute rules, since CloudWatch tells only
// of an alarm that exists whether a rule covers it. Otherwise the look need not wait for them.
func (c *checks) alarmIfMuting(ctx context.Context, d *checkDue) error {
	if len(d.near) == 0 {
		return nil
	}
	if muting, err := c.pins.anyMuteRule(ctx); !muting || err != nil {
		return err
	}
	for _, rule := range d.near {
		if pace.OutOfTime(ctx) {
			return nil
		}
		rule = c.asKept(rule)
		c.Paces.Alarms.Wait(ctx, 1)
		if err := c.Alarms.Put(ctx, rule, false); err != nil {
			return err
		}
		c.made = append(c.made, resource.Alarm{
			Name: rule.Name, Description: rule.Description, Threshold: rule.Threshold,
			Resources: []resource.ID{rule.Probes[0].Resource},
		})
	}
	return nil
}

func (c *checks) save(ctx context.Context, d *checkDue) (watch *casefile.Watch, err error) {
	err = c.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		if watch, err = tx.Watch(d.Subject); err != nil {
			return err
		}
		watch.Check = d.is
		if len(d.near) > 0 {
			watch.LookBy(d.is.At)
		}
		return nil
	})
	return watch, err
}

// checksBySubject returns a look-up, which gives the zero Check for a subject that has had none.
func checksBySubject(watches []*casefile.Watch) func(resource.ID) casefile.Check {
	bySubject := make(map[resource.ID]*casefile.Check, len(watches))
	for _, watch := range watches {
		bySubject[watch.Subject] = &watch.Check
	}
	return func(id resource.ID) casefile.Check {
		if check := bySubject[id]; check != nil {
			return *check
		}
		return casefile.Check{}
	}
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
