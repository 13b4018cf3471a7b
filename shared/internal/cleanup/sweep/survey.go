package sweep

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/aws/paging"
	"github.com/burstguard/burstguard/shared/internal/cleanup/inventory"
	"github.com/burstguard/burstguard/shared/internal/cleanup/zombie"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// A page that is throttled is asked for again after firstPause, and then after twice as long each time.
const (
	maxPageTries = 5
	firstPause   = 15 * time.Second
)

// survey brings every clock up to date, and reports whether it has finished.
func (s *sweep) survey() (bool, error) {
	for _, kind := range zombie.Kinds() {
		if slices.Contains(s.Listed, kind) {
			continue
		}
		if finished, err := s.surveyKind(kind); !finished || err != nil {
			return false, err
		}
		s.Listed = append(s.Listed, kind)
		s.Token, s.Tries, s.Pages = "", 0, 0
	}
	return true, nil
}

func (s *sweep) surveyKind(kind resource.Kind) (bool, error) {
	clocks, err := s.clocksOf(kind)
	if err != nil {
		return false, err
	}
	// Only a listing made in one go shows what has vanished. The rest expires from the ledger.
	whole, seen := s.Token == "", map[resource.ID]bool{}
	for more := true; more; more = s.Token != "" {
		if s.outOfTime() {
			return false, nil
		}
		assets, next, err := s.inventory.Page(s.ctx, kind, s.Token)
		if err == nil && s.Pages >= paging.MaxPages { // an inventory sees only one invocation's pages
			err = paging.ErrEndless
		}
		if err != nil {
			s.Tries++
			if awserr.Transient(err) && !errors.Is(err, paging.ErrEndless) && s.Tries < maxPageTries {
				s.pause = firstPause << (s.Tries - 1)
				return false, nil
			}
			s.noteFailure("list each "+string(kind), err)
			s.Partial = append(s.Partial, kind)
			return true, nil
		}
		var changed []*casefile.IdleRecord
		for _, found := range s.inventory.Judge(s.ctx, assets, clocks) {
			clock := cmp.Or(clocks[found.ID], &casefile.IdleRecord{Format: casefile.Format, Resource: found.ID})
			before := *clock
			s.updateClock(clock, found)
			if *clock != before && !seen[found.ID] {
				clocks[found.ID] = clock
				changed = append(changed, clock)
			}
			if !clock.Blank() {
				seen[found.ID] = true
			}
			s.count(clock, found)
		}
		if err := s.save(changed); err != nil {
			return false, err
		}
		s.Token, s.Tries = next, 0
		s.Pages++
		s.progressed = true
	}
	if !whole {
		return true, nil
	}
	// A backup may be newer than the listing, so its clock is left until it is due.
	vanished := pick(clocks, func(c *casefile.IdleRecord) bool {
		return !seen[c.Resource] && !c.Blank() && (!c.Backup || s.Now().After(c.DeleteAfter))
	})
	for _, clock := range vanished {
		clock.Forget()
	}
	return true, s.save(vanished)
}

// updateClock records what was just seen. It leaves an unchanged resource's clock as it is, which saves a write.
func (s *sweep) updateClock(clock *casefile.IdleRecord, found inventory.Judged) {
	mark, tagged := found.Tags[settings.TagDeleteAfter]
	if clock.Backup && tagged {
		clock.Doubt = !found.Deletable()
		if !clock.Doubt {
			s.describe(clock, found)
		}
		return
	}
	if clock.Tagged && !tagged { // removing the mark is one way to have a deletion tried again
		clock.GivenUp = false
	}
	clock.Tagged = clock.Tagged && tagged
	if clock.Backup {
		clock.Reset() // without its mark, a backup is like any other snapshot or image
		return
	}
	switch {
	case found.Standing == zombie.Unknown:
		clock.Doubt = !clock.Blank()
		return
	case !found.Unused:
		clock.Reset()
		return
	}
	if clock.Deletable != found.Deletable() || (!clock.MarkedAt.IsZero() && !zombie.Marked(found.Tags, clock)) {
		clock.Restart()
	}
	clock.IdleSince = cmp.Or(clock.IdleSince, found.Now)
	clock.Doubt, clock.Deletable = false, found.Deletable()
	s.describe(clock, found)
	// Somebody else's mark can put a deletion off, but never bring it forward.
	if theirs, valid := zombie.ParseTime(mark); valid && clock.Deletable && clock.MarkedAt.IsZero() {
		clock.DeleteAfter = theirs.Truncate(time.Second)
	}
}

func (s *sweep) describe(clock *casefile.IdleRecord, found inventory.Judged) {
	clock.Reason, clock.MonthlyUSD = found.Summary(), s.Assets.CostOf(s.ctx, found)
	s.priceDeletion(clock, found)
	key := s.Settings.Sweep.OwnerTag
	clock.Labels = s.LabelsOfTags(found.Tags)
	clock.Owner = found.Tags[key]
	if clock.Owner != "" {
		return
	}
	for other, value := range found.Tags {
		if strings.EqualFold(other, key) {
			clock.Owner = max(clock.Owner, value)
		}
	}
}

// priceDeletion notes what the deletion really saves, where that is not the list price.
func (s *sweep) priceDeletion(clock *casefile.IdleRecord, found inventory.Judged) {
	clock.Relief, clock.Cover = s.Assets.ReliefOf(s.ctx, found)
	if clock.Cover != nil && !clock.Cover.EndsAt.IsZero() { // its volumes go too
		hourly, _ := s.Prices(s.ctx, found.Platform).Hourly(found.Instance.Type)
		clock.Cover.LaterUSD -= clock.Relief.Discounted(clock.MonthlyUSD - hourly*resource.HoursPerMonth).Cents()
	}
	if clock.Relief.CoveredUSD > 0 {
		before := casefile.Option{MonthlyUSD: clock.MonthlyUSD, Relief: clock.Relief}
		clock.Reason += "; with commitments, deleting it comes to " + casefile.PriceChange(before, casefile.Option{})
	}
}

// count adds a zombie to the answer that a manual sweep gives.
func (s *sweep) count(clock *casefile.IdleRecord, found inventory.Judged) {
	if !s.Manual || !found.Unused {
		return
	}
	cost := s.Assets.CostOf(s.ctx, found)
	s.Found++
	s.MonthlyUSD += cost
	if len(s.Lines) == maxLines {
		return
	}
	next := "only reported"
	switch due := clock.DueAt(s.grace()); {
	case !found.Deletable():
	case clock.GivenUp && s.DryRun:
		next = "given up after its deletion failed, until a sweep with dry_run false"
	case due.IsZero():
		next = "to be marked"
	case s.Now().Before(due):
		next = "in its grace period until " + zombie.Stamp(due)
	default:
		next = "due for deletion"
	}
	s.Lines = append(s.Lines, line(found.ID, cost, found.Summary(), next))
}

// pick returns the clocks that pass a test, in order of id.
func pick(clocks map[resource.ID]*casefile.IdleRecord, test func(*casefile.IdleRecord) bool) []*casefile.IdleRecord {
	var picked []*casefile.IdleRecord
	for _, clock := range clocks {
		if test(clock) {
			picked = append(picked, clock)
		}
	}
	slices.SortFunc(picked, func(a, b *casefile.IdleRecord) int { return cmp.Compare(a.Resource, b.Resource) })
	return picked
}
