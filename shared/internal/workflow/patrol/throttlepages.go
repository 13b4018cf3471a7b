package patrol

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
)

const (
	// repageForMore is the least time between two pages with one key, unless the newcomer has a higher priority.
	repageForMore = time.Hour
	// remindEvery is how often a page is repeated if nothing has been added to it.
	remindEvery = 7 * resource.Day
)

// duePage is a page about throttling that this round sends.
type duePage struct {
	open   casefile.OpenPage
	notice casefile.Notice
}

// sendPages sends the pages that are due, and then the all-clears of those that nothing is left on. The ledger knows
// of a page before anybody else does, so that whatever fails here, the next round sends or ends it.
func (r *throttleRound) sendPages(ctx context.Context) error {
	due := r.choosePages()
	keys := slices.SortedFunc(maps.Keys(due), func(a, b casefile.PageKey) int {
		return cmp.Or(cmp.Compare(due[b].open.Priority, due[a].open.Priority), cmp.Compare(a, b))
	})
	var err error
	for _, key := range keys {
		err = errors.Join(err, r.recordPage(ctx, key, due[key].open))
	}
	if err != nil {
		return err
	}
	if err := r.saveThrottles(ctx); err != nil {
		return err
	}
	for _, key := range keys {
		err = errors.Join(err, r.sendPage(ctx, due[key].open, due[key].notice))
	}
	if err != nil {
		return err
	}
	return r.endEmptyPages(ctx)
}

// choosePages decides which pages go out, and puts on each the throttles that it names.
func (r *throttleRound) choosePages() map[casefile.PageKey]duePage {
	suffering := map[casefile.PageKey][]*throttled{}
	known := map[casefile.PageKey]map[resource.ID]bool{}
	for _, t := range r.all {
		if t.suffers() && !t.waitsAsApproved() {
			suffering[t.key()] = append(suffering[t.key()], t)
		}
		for _, key := range t.pages() {
			if known[key] == nil {
				known[key] = map[resource.ID]bool{}
			}
			known[key][t.unit()] = true
		}
	}
	due := map[casefile.PageKey]duePage{}
	for key, list := range suffering {
		for _, t := range list {
			// A cause that comes back is no news. Nor is another volume of an instance, or another member of a group.
			if known[key][t.unit()] && t.confirmed(r.Now()) {
				t.moveTo(key)
			}
		}
		if !r.pageIsDue(key, list) {
			continue
		}
		list = slices.DeleteFunc(list, func(t *throttled) bool {
			return t.Page != key && r.Now().Sub(t.LastAt) > freshLook
		})
		slices.SortStableFunc(list, func(a, b *throttled) int {
			return cmp.Or(cmp.Compare(b.priority, a.priority), a.Since.Compare(b.Since))
		})
		for _, t := range list {
			t.moveTo(key)
		}
		notice := r.wordPage(key, list)
		due[key] = duePage{notice: notice, open: casefile.OpenPage{
			Kind: casefile.PageThrottled, Resource: notice.Resource, Labels: notice.Labels,
			SentAt: r.state.Pages[key].SentAt, Unsent: true, Cause: list[0].Cause, Priority: list[0].priority,
		}}
	}
	return due
}

// moveTo puts it on the page of its present cause. The page that it was on stays open.
func (t *throttled) moveTo(key casefile.PageKey) {
	if t.Page != key {
		t.Earlier = slices.DeleteFunc(t.pages(), func(earlier casefile.PageKey) bool { return earlier == key })
		t.Page = key
	}
}

// pageIsDue reports whether the throttles that belong on a page call for it to be sent, or sent again.
func (r *throttleRound) pageIsDue(key casefile.PageKey, list []*throttled) bool {
	page, open := r.state.Pages[key]
	age := r.Now().Sub(page.SentAt) + roundSlack
	return slices.ContainsFunc(list, func(t *throttled) bool {
		switch {
		case t.Page == key && page.Unsent:
			return !t.unsettled
		case !t.confirmed(r.Now()):
			return false
		case t.Page == key:
			return age >= remindEvery
		}
		return !open || age >= repageForMore || t.priority > page.Priority
	})
}

// endEmptyPages sends the all-clear of each page about throttling that no resource is on any longer.
func (r *throttleRound) endEmptyPages(ctx context.Context) (err error) {
	inUse, left := map[casefile.PageKey]bool{}, map[casefile.PageKey][]*throttled{}
	for _, t := range r.all {
		for _, key := range t.pages() {
			inUse[key] = true
		}
		for _, key := range t.left {
			left[key] = append(left[key], t)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(r.state.Pages)) {
		if page := r.state.Pages[key]; page.Kind == casefile.PageThrottled && !inUse[key] {
			notice := wordAllClear(key, page, slices.Concat(left[key], r.leftToPeople(page)))
			err = errors.Join(err, r.EndPageWith(ctx, page, notice))
		}
	}
	return err
}

// leftToPeople are the resources of a grouped page's team that somebody took off its pages, and that are still
// throttled. The page's end must not read as good news of them.
func (r *throttleRound) leftToPeople(page casefile.OpenPage) (list []*throttled) {
	for _, t := range r.all {
		sameTeam := casefile.FoldTeam(t.labels.Team) == casefile.FoldTeam(page.Labels.Team)
		if page.Resource == "" && sameTeam && t.outlook == leftToPerson && t.Status == casefile.Throttled {
			other := *t
			other.ended = ending{text: "is left to a person, and may still be throttled", unfixed: true}
			list = append(list, &other)
		}
	}
	return list
}

// recordPage notes in the ledger how a page stands.
func (p Patrol) recordPage(ctx context.Context, key casefile.PageKey, page casefile.OpenPage) error {
	return p.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		fleet, err := tx.Fleet()
		if err == nil {
			fleet.SetPage(key, page)
		}
		return err
	})
}

// sendPage sends a page that is recorded as unsent, and notes that it has gone out.
func (p Patrol) sendPage(ctx context.Context, page casefile.OpenPage, notice casefile.Notice) error {
	if err := p.Notify(ctx, notice); err != nil {
		return err
	}
	page.SentAt, page.Unsent = p.Now(), false
	return p.recordPage(ctx, notice.Key, page)
}
