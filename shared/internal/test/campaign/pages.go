package campaign

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/internal/test/pagelog"
)

// The invariants of every page.
const (
	// PageNeeded is that a page has a key, and is about something that burstguard has tried to change, or names a
	// resource whose demand has lately gone unmet and that has not just had a fix.
	PageNeeded Invariant = "page-needed"
	// PageEnded is that at rest every page whose cause has gone has had an all-clear with its key.
	PageEnded Invariant = "page-ended"
)

func (t *trial) truth() pagelog.Truth {
	return pagelog.Truth{Start: t.start, Summary: t.world.Summary(), Calls: t.world.Changes()}
}

// judgePage checks PageNeeded.
func (t *trial) judgePage(page pagelog.Message) {
	truth := t.truth()
	truth.Calls = slices.DeleteFunc(slices.Clone(truth.Calls), func(call account.Call) bool {
		noFix := starvesFileSystem(call) || t.world.ModificationFailed(call.Resource, call.At)
		return page.Kind() == casefile.PageThrottled && noFix
	})
	if page.Kind() == casefile.PageStuck { // with no read, a lost request cannot be told from a lost reply
		truth.Calls = append(truth.Calls, t.watch.lostChanges...)
	}
	if objection := truth.Objection(page); objection != "" {
		t.violate(PageNeeded, "the page %q was sent, though %s", page.Subject, objection)
	}
}

// stalePages lists what breaks PageEnded now.
func (t *trial) stalePages() (stale []string) {
	open := pagelog.Open(t.world.Notices())
	for _, key := range slices.Sorted(maps.Keys(open)) {
		if !slices.ContainsFunc(open[key], t.causeRemains) {
			stale = append(stale, fmt.Sprintf("the page %s has had no all-clear, and its cause has gone", key))
		}
	}
	return stale
}

func (t *trial) causeRemains(page pagelog.Message) bool {
	switch page.Kind() {
	case casefile.PageThrottled:
		return slices.ContainsFunc(page.Named(), func(id resource.ID) bool {
			return t.mayThrottleAgain(id, page) || t.hasThrottledPeer(id)
		})
	case casefile.PageBreaker:
		fleet, err := ledger.New(t.world.Ledger()).Fleet(t.ctx)
		return err == nil && fleet.Tripped != nil
	case casefile.PageOutage:
		return t.watch.away[page.Resource] != nil || t.hasOpenCase(page)
	case casefile.PageStuck, casefile.PageGroup:
		return t.hasOpenCase(page)
	case casefile.PageHalfRefreshed:
		group := t.groupNow()
		return slices.ContainsFunc(group.Members, func(id resource.ID) bool {
			member, _ := t.world.InstanceNow(id)
			return member.Type != group.Type
		})
	case casefile.PageLeftStopped:
		now, exists := t.world.InstanceNow(page.Resource)
		return exists && now.State != resource.Running
	case casefile.PageNotPutBack:
		return t.world.Exists(page.Resource) && !t.truth().Fixed(page.Resource, page.At, t.world.Now())
	}
	return false
}

// hasOpenCase reports whether the case that a page names is still in mid-change, or for a group still on trial.
func (t *trial) hasOpenCase(page pagelog.Message) bool {
	return len(t.cases(func(c *casefile.Case) bool {
		unfinished := c.MidChange() || (c.State.Open() && page.Kind() == casefile.PageGroup)
		return unfinished && strings.Contains(page.Text, string(c.ID))
	})) > 0
}

// mayThrottleAgain holds while a resource is throttled, or has had no fix: no run is long enough for a lull to end a
// page. A member that has been replaced stands for its group, unless replacing it was the fix.
func (t *trial) mayThrottleAgain(id resource.ID, page pagelog.Message) bool {
	truth, now := t.truth(), t.world.Now()
	isIt := func(s account.Standalone) bool { return s.ID == id }
	if !t.world.Exists(id) && !slices.ContainsFunc(truth.Standalone, isIt) {
		wasMember := t.plan.machine(id) == nil || t.plan.machine(id).protected == "is in a group"
		return t.plan.group != "" && wasMember && !strings.Contains(string(page.Key), string(casefile.CauseOldMembers))
	}
	return truth.Throttled(id, now.Add(-pagelog.Lately), now) || !truth.Fixed(id, page.At, now)
}

// hasThrottledPeer holds for a member of a group of which a member is throttled. That one joins the group's page with
// no new notice, so the page need not name it.
func (t *trial) hasThrottledPeer(id resource.ID) bool {
	if t.plan.group == "" {
		return false
	}
	truth, now, members := t.truth(), t.world.Now(), t.groupNow().Members
	throttled := func(member resource.ID) bool { return truth.Throttled(member, now.Add(-pagelog.Lately), now) }
	return slices.Contains(members, id) && slices.ContainsFunc(members, throttled)
}
