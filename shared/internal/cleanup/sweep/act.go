package sweep

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/cleanup/assets"
	"github.com/burstguard/burstguard/shared/internal/cleanup/zombie"
	"github.com/burstguard/burstguard/shared/internal/engine/runner"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/notify"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/settings"
)

// maxSplits keeps a refusal of every id, as by an organization's policy, from costing a call for each.
const maxSplits = 200

// act works from the ledger alone, so it can be cut short and repeated. It reports whether it has finished.
func (s *sweep) act() (bool, error) {
	for _, kind := range zombie.Kinds() {
		if _, err := s.clocksOf(kind); err != nil {
			return false, err
		}
	}
	fleet, err := s.haltOnJump()
	if err != nil {
		return false, err
	}
	_, frozen := s.Settings.FrozenFor(settings.Delete, s.Now(), 0)
	writes := s.Settings.Sweep.Mode.Changes() && !frozen && fleet.Paused == nil
	mayMark := writes && fleet.SweepHalted == nil && fleet.Tripped == nil
	finished := true
	if writes {
		if finished, err = s.unmark(); err != nil {
			return false, err
		}
	}
	toReport := s.where(func(c *casefile.IdleRecord) bool {
		return !c.IdleSince.IsZero() && !c.Deletable && !c.Reported
	})
	now := s.Now()
	if mayMark && finished {
		if err := s.retryOnRequest(); err != nil {
			return false, err
		}
		var marked []*casefile.IdleRecord
		if marked, finished, err = s.mark(now); err != nil {
			return false, err
		}
		toReport = append(toReport, marked...)
	}
	if err := s.tellOwners(toReport, now); err != nil || !mayMark || !finished {
		return finished, err
	}
	return true, s.openCases()
}

// retryOnRequest lets a manual sweep try again the deletions that were given up.
func (s *sweep) retryOnRequest() error {
	if !s.Manual {
		return nil
	}
	givenUp := s.where(func(c *casefile.IdleRecord) bool { return c.GivenUp })
	for _, clock := range givenUp {
		clock.GivenUp = false
	}
	return s.save(givenUp)
}

// where picks from the clocks that this sweep has confirmed: a partial listing authorises nothing.
func (s *sweep) where(test func(*casefile.IdleRecord) bool) []*casefile.IdleRecord {
	confirmed := func(c *casefile.IdleRecord) bool { return !c.Doubt && test(c) }
	var picked []*casefile.IdleRecord
	for _, kind := range zombie.Kinds() {
		if !slices.Contains(s.Partial, kind) {
			picked = append(picked, pick(s.clocks[kind], confirmed)...)
		}
	}
	return picked
}

// haltOnJump compares each kind's candidates with the last count under settings that could delete it.
func (s *sweep) haltOnJump() (*casefile.Fleet, error) {
	var fleet *casefile.Fleet
	err := s.Ledger.Update(s.ctx, func(tx *ledger.Tx) error {
		last, err := tx.Sweeps()
		if err == nil {
			fleet, err = tx.Fleet()
		}
		if err != nil {
			return err
		}
		isCandidate := func(c *casefile.IdleRecord) bool { return c.Deletable && c.LeftBy == "" }
		counts := map[resource.Kind]int{}
		for _, kind := range zombie.Kinds() {
			before, known := last.Candidates[kind]
			count := len(pick(s.clocks[kind], isCandidate))
			switch {
			case !s.Settings.Sweep.Deletes(settings.ZombieKind(kind)):
				continue
			case slices.Contains(s.Partial, kind):
				if known {
					counts[kind] = before
				}
				continue
			case known && count >= 2*before && count >= before+s.Settings.Sweep.Jump && fleet.SweepHalted == nil:
				reason := fmt.Sprintf("the candidates of the kind %s jumped from %d to %d", kind, before, count)
				fleet.SweepHalted = &casefile.Halt{At: s.Now(), Reason: reason}
			}
			counts[kind] = count
		}
		last.Candidates = counts
		return nil
	})
	if err != nil || fleet.SweepHalted == nil || fleet.SweepHalted.Told {
		return fleet, err
	}
	text := "Nothing is marked or deleted until `burstguard resume`: " + fleet.SweepHalted.Reason + "."
	if err := s.Notify(s.ctx, notify.About("", "the sweep is halted", text)); err != nil {
		return nil, err
	}
	return fleet, s.Ledger.Update(s.ctx, func(tx *ledger.Tx) error {
		stored, err := tx.Fleet()
		if err == nil && stored.SweepHalted != nil {
			stored.SweepHalted.Told = true
		}
		return err
	})
}

func (s *sweep) unmark() (bool, error) {
	stale := s.where(func(c *casefile.IdleRecord) bool { return c.Tagged && !c.Deletable })
	untag := func(ids []resource.ID) error { return s.EC2.UntagAll(s.ctx, ids, zombie.MarkKeys()) }
	for batch := range slices.Chunk(stale, assets.TagBatch) {
		if s.outOfTime() {
			return false, nil
		}
		done := s.tagEach("unmark", batch, untag)
		for _, clock := range done {
			clock.Tagged = false
		}
		if err := s.save(done); err != nil {
			return false, err
		}
	}
	return true, nil
}

// mark records each mark before it writes it, so that a crash cannot leave one that no sweep would remove.
func (s *sweep) mark(now time.Time) (marked []*casefile.IdleRecord, finished bool, err error) {
	wanted := s.where(func(c *casefile.IdleRecord) bool { return c.Deletable && c.MarkedAt.IsZero() && !c.GivenUp })
	earliest := now.Add(s.grace() + time.Second - 1).Truncate(time.Second)
	for _, clock := range wanted {
		if clock.DeleteAfter.Before(earliest) {
			clock.DeleteAfter = earliest
		}
	}
	for len(wanted) > 0 {
		if s.outOfTime() {
			return marked, false, nil
		}
		batch := nextBatch(wanted)
		for _, clock := range batch {
			clock.Tagged = true
		}
		if err := s.save(batch); err != nil {
			return nil, false, err
		}
		tags := zombie.MarkTags(batch[0].Resource, s.Settings.Sweep, batch[0].DeleteAfter)
		tag := func(ids []resource.ID) error { return s.EC2.TagAll(s.ctx, ids, tags) }
		marked = append(marked, s.tagEach("mark", batch, tag)...)
		wanted = wanted[len(batch):]
	}
	return marked, true, nil
}

// nextBatch is the leading resources that one call can mark: those of the same kind and deletion time.
func nextBatch(clocks []*casefile.IdleRecord) []*casefile.IdleRecord {
	first, batch := clocks[0], clocks[:min(len(clocks), assets.TagBatch)]
	for i, clock := range batch {
		if clock.Resource.Kind() != first.Resource.Kind() || !clock.DeleteAfter.Equal(first.DeleteAfter) {
			return batch[:i]
		}
	}
	return batch
}

// tagEach returns the resources for which a call worked. One bad id fails a batch, so a refused one is halved.
func (s *sweep) tagEach(
	verb string, batch []*casefile.IdleRecord, call func([]resource.ID) error,
) []*casefile.IdleRecord {
	ids := make([]resource.ID, len(batch))
	for i, clock := range batch {
		ids[i] = clock.Resource
	}
	err := call(ids)
	switch {
	case err == nil:
		s.progressed = true
		return batch
	case len(batch) == 1 && awserr.Classify(err) == awserr.Gone:
		batch[0].Forget()
		err = s.save(batch)
	case len(batch) > 1 && !awserr.Transient(err) && s.splits < maxSplits:
		s.splits++
		return slices.Concat(s.tagEach(verb, batch[:len(batch)/2], call), s.tagEach(verb, batch[len(batch)/2:], call))
	}
	if err != nil {
		s.noteFailure(fmt.Sprintf("%s every %s", verb, ids[0].Kind()), err)
	}
	return nil
}

// openCases opens no more than can be deleted in a day, longest overdue first.
func (s *sweep) openCases() error {
	due := s.where(func(c *casefile.IdleRecord) bool {
		at := c.DueAt(s.grace())
		return (c.Deletable || c.Backup) && !c.GivenUp && !at.IsZero() && !s.Now().Before(at)
	})
	slices.SortStableFunc(due, func(a, b *casefile.IdleRecord) int { return a.DeleteAfter.Compare(b.DeleteAfter) })
	left := s.Settings.Limits.DeletionsPerDay
	var failures error
	for _, clock := range due {
		if left == 0 {
			break
		}
		c, obstacle := newCase(clock), ""
		err := s.Ledger.Update(s.ctx, func(tx *ledger.Tx) (err error) {
			obstacle, err = runner.Open(s.Account, tx, c)
			return err
		})
		if err != nil {
			return errors.Join(failures, err)
		}
		if obstacle == "" {
			left--
			failures = errors.Join(failures, s.Cases.Start(s.ctx, c))
		}
	}
	if failures != nil {
		s.Log.WarnContext(s.ctx, "patrol will start the cases that the sweep could not", "error", failures)
	}
	return nil
}

func newCase(clock *casefile.IdleRecord) *casefile.Case {
	id, summary := clock.Resource, "delete the "+string(clock.Resource.Kind())
	if zombie.NeedsBackup(id) {
		summary = "back up and " + summary
	}
	notes := []string{clock.Reason, "it costs " + zombie.Cost(id, clock.MonthlyUSD)}
	if !zombie.NeedsBackup(id) && !zombie.Recyclable(id) {
		notes = append(notes, "deleting it may be irreversible")
	}
	if note := clock.Cover.Note(); note != "" {
		notes = append(notes, note)
	}
	before := casefile.Option{MonthlyUSD: clock.MonthlyUSD, Relief: clock.Relief}
	return &casefile.Case{
		Resource: id, Subject: id, Action: settings.Delete, Origin: casefile.FromSweep, Topic: string(settings.Delete),
		Plan: casefile.Plan{
			Action: settings.Delete, Summary: summary, Before: before, Notes: notes, Cover: clock.Cover,
		},
	}
}
