package patrol

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/pace"
	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/decide/guard"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/notify"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
)

const (
	// A second look, confirmAfter the first, has to find the throttling before it pages. Where the fix is likely to
	// come by itself, that look waits for shortWait.
	confirmAfter = 5 * time.Minute
	shortWait    = 30 * time.Minute
	// freshLook is how old a look may be for a page to rest on it.
	freshLook = 15 * time.Minute
	// roundSlack keeps what is due a moment after a round from waiting for the next one.
	roundSlack = time.Minute

	// A forecast is looked at metricLag after it falls due. An alarm that is already firing cannot tell that the
	// throttling has begun, so its resource is looked at every lookInAlarm. What is on a page is every lookWhilePaged.
	metricLag      = 5 * time.Minute
	lookInAlarm    = 30 * time.Minute
	lookWhilePaged = 2 * time.Hour

	// casesShare is the most of a round that goes to reading the cases of throttled resources.
	casesShare = 20 * time.Second
	// casesLife is how long those cases are not read again, unless a page may be due.
	casesLife = 15 * time.Minute
	// freshCases is how old their reading may be for a page to rest on it.
	freshCases = 2 * time.Minute
)

// knownCases are a subject's cases as they were last read.
type knownCases struct {
	readAt time.Time
	cases  []*casefile.Case
}

// throttled is a throttle as a round sees it.
type throttled struct {
	casefile.Throttle
	hold
	watch *casefile.Watch
	// judged is false if its cases could not be read in this round. It then stays as it is.
	judged bool
	// unsettled holds a page back: its cases could not be read again, or a change has just begun or landed.
	unsettled bool
	// labels and priority come from the resource's tags, or else from its instance's.
	labels   casefile.Labels
	priority int
	// ended says why it has left its pages in this round, and left are those pages.
	ended ending
	left  []casefile.PageKey
	// forget drops it from its watch.
	forget bool
}

// ending is why a resource has left its pages.
type ending struct {
	// text follows the resource's name.
	text string
	// unfixed means that the throttling may go on.
	unfixed bool
}

// throttleRound is one round's work on the pages about throttling.
type throttleRound struct {
	Patrol
	state    *casefile.Fleet
	subjects map[resource.ID]diagnose.Observation
	// groups are those that have a watched member.
	groups map[resource.ID]bool
	// unenrolled are the paged members that still exist, and are no longer watched.
	unenrolled map[resource.ID]bool
	all        []*throttled
}

// keepThrottlePages pages about what is throttled with nothing fixing it, and ends those pages. It returns the subjects
// that need a look for that. While nothing is throttled or about to be, it makes no call.
func (p Patrol) keepThrottlePages(
	ctx context.Context, state *casefile.Fleet, subjects fleet, watches []*casefile.Watch,
	alarmed map[resource.ID][]resource.Alarm, unlisted unlistedKinds,
) (lookAt map[resource.ID]bool, err error) {
	watches = slices.DeleteFunc(slices.Clone(watches), func(w *casefile.Watch) bool { return len(w.Throttles) == 0 })
	if len(watches) == 0 && len(state.Pages) == 0 {
		clear(p.memory.cases)
		return nil, nil
	}
	r := &throttleRound{
		Patrol: p, state: state, subjects: map[resource.ID]diagnose.Observation{}, groups: map[resource.ID]bool{},
	}
	for _, o := range subjects {
		r.subjects[o.Subject] = o
		if o.Instance != nil {
			r.groups[o.Instance.Group()] = true
		}
	}
	readErr := errors.Join(r.refreshCases(ctx, watches), r.findUnenrolled(ctx, watches, unlisted))
	lookAt = map[resource.ID]bool{}
	for _, watch := range watches {
		for _, throttle := range watch.Throttles {
			t := &throttled{Throttle: throttle, watch: watch}
			r.all = append(r.all, t)
			if unlisted[watch.Subject.Kind()] == nil {
				r.judge(t)
			}
			if r.needsLook(t, len(alarmed[t.Resource]) > 0) {
				lookAt[watch.Subject] = true
			}
		}
	}
	return lookAt, errors.Join(readErr, r.sendPages(ctx))
}

// refreshCases reads the cases that are out of date, the oldest first, so that a large incident is read in turns.
func (r *throttleRound) refreshCases(ctx context.Context, watches []*casefile.Watch) error {
	earlier, began := r.memory.cases, r.Now()
	known := make(map[resource.ID]knownCases, len(watches))
	r.memory.cases = known
	var due []*casefile.Watch
	for _, watch := range watches {
		if last, found := earlier[watch.Subject]; found {
			known[watch.Subject] = last
		}
		if r.needsReading(watch, known[watch.Subject]) {
			due = append(due, watch)
		}
	}
	slices.SortStableFunc(due, func(a, b *casefile.Watch) int {
		return known[a.Subject].readAt.Compare(known[b.Subject].readAt)
	})
	for _, watch := range due {
		if r.Now().Sub(began) >= casesShare || pace.OutOfTime(ctx) {
			break
		}
		cases, err := r.readCases(ctx, watch, r.replicasOf(watch.Subject)...)
		if err != nil {
			return err
		}
		known[watch.Subject] = knownCases{r.Now(), cases}
	}
	return nil
}

// needsReading is true after each look, and from time to time while the subject is throttled or on a page.
func (r *throttleRound) needsReading(watch *casefile.Watch, known knownCases) bool {
	age := r.Now().Sub(known.readAt) + roundSlack
	return slices.ContainsFunc(watch.Throttles, func(t casefile.Throttle) bool {
		switch {
		case t.Status == "" && t.Page == "":
			return false
		case !known.readAt.After(watch.LookedAt):
			return true
		case t.Status == casefile.Throttled && t.Cause != "" && t.Cause != r.state.Pages[t.Page].Cause:
			return true // no page goes out on an old reading, be it the first or that of a new cause
		case r.state.Pages[t.Page].Unsent:
			return true // nor is one sent again on it
		case t.Status == casefile.Throttled || t.Page != "":
			return age >= casesLife
		}
		return false
	})
}

// judge finds what holds a throttle's fix back, and takes it off its page if that is over.
func (r *throttleRound) judge(t *throttled) {
	if _, open := r.state.Pages[t.Page]; !open {
		t.Page, t.Earlier = "", nil
	}
	o, watched := r.subjects[t.watch.Subject]
	if !watched || !slices.Contains(o.Resources(), t.Resource) {
		if watched || r.unenrolled[t.watch.Subject] || !r.awaitsReplacement(t) {
			t.end("is gone, or no longer enrolled. If it still runs, it may still be throttled")
		} else {
			r.leaveOldMembersPages(t)
		}
		return
	}
	terms := r.PagingTerms(o, t.Resource)
	t.labels, t.priority = r.labelsOf(o, t.Resource), terms.Priority
	quiet := t.Status != casefile.Throttled
	switch {
	case !terms.PagesWhenThrottled():
		t.end("no longer pages, by its mode or its policy, and may still be throttled")
		return
	case t.Page == "":
	case t.Changed && quiet:
		t.leavePage("has been changed, and is no longer throttled")
	case t.Calm(t.watch.LookedAt):
		t.leavePage("has not been seen throttled for " + resource.Span(casefile.ThrottleCalm))
	case quiet && r.lifted(r.state.Pages[t.Page].Cause):
		t.leavePage("is not throttled now, and its fix is no longer held back")
	}
	known, read := r.memory.cases[t.watch.Subject]
	if !read || known.readAt.Before(t.watch.LookedAt) {
		return
	}
	t.judged, t.hold = true, holdOn(t.Throttle, t.watch.LookedAt, known.cases, r.state, r.Now())
	t.unsettled = r.Now().Sub(known.readAt) > freshCases || slices.ContainsFunc(known.cases, func(c *casefile.Case) bool {
		return c.Resource == t.Resource && justChanged(c, r.Now())
	})
	switch t.outlook {
	case fixLanded:
		t.leavePage("has been fixed by " + notify.Change(t.by))
		t.Status, t.EmptyAt = "", time.Time{}
	case leftToPerson:
		t.leaveUnfixed("is left to a person, and may still be throttled: " + t.by.Reason)
	case unfixed, beingFixed:
	}
	switch {
	case t.Status != casefile.Throttled || !t.callsForFix() || t.outlook != unfixed:
		t.Cause, t.CauseAt = "", time.Time{}
	case t.Cause != t.cause:
		t.Cause, t.CauseAt = t.cause, r.Now()
	}
}

// callsForFix reports whether the throttling has lasted long enough to be worth a fix. A stop that failed starts the
// planner's count again, though it has settled that question.
func (t *throttled) callsForFix() bool { return t.Planned || t.fixFailed() }

// fixFailed reports whether a fix for this spell of throttling has failed.
func (t *throttled) fixFailed() bool {
	failed := t.by != nil && (t.by.State == casefile.Failed || t.by.State == casefile.RolledBack)
	return failed && !t.Since.IsZero() && t.by.EnteredAt().After(t.Since)
}

// awaitsReplacement reports whether a member that has gone keeps its group on the page, since its replacement is
// likely to be throttled as it was, unless the group has had its fix. A group with no member gets shortWait to launch
// one.
func (r *throttleRound) awaitsReplacement(t *throttled) bool {
	cause := r.state.Pages[t.Page].Cause
	if t.Group == "" || t.Page == "" || t.Calm(r.Now()) || cause == casefile.CauseOldMembers || r.lifted(cause) {
		return false
	}
	fixesGroup := func(c *casefile.Case) bool { return c.Resource == t.Group && c.Progress.LandedAt.After(t.Since) }
	if slices.ContainsFunc(r.memory.cases[t.watch.Subject].cases, fixesGroup) {
		return false
	}
	justLeft := t.watch.Terms != "" || r.Now().Sub(t.watch.LookedAt) < shortWait
	return r.groups[t.Group] || justLeft
}

// leaveOldMembersPages takes a member that has gone off any earlier page that asked for it to be replaced. Its group
// stays on the page of the present cause.
func (r *throttleRound) leaveOldMembersPages(t *throttled) {
	var staying []casefile.PageKey
	for _, key := range t.Earlier {
		if r.state.Pages[key].Cause != casefile.CauseOldMembers {
			staying = append(staying, key)
			continue
		}
		t.left = append(t.left, key)
		t.ended = ending{text: "is gone, but its group has had no fix and may still be throttled", unfixed: true}
	}
	t.Earlier = staying
}

// lifted reports whether a cause that holds back the whole fleet has ended.
func (r *throttleRound) lifted(cause casefile.Cause) bool {
	_, frozen := r.Settings.Frozen(r.Now(), 0)
	return (cause == casefile.CausePause && r.state.Paused == nil) ||
		(cause == casefile.CauseBreaker && r.state.Tripped == nil) ||
		(cause == casefile.CauseFreeze && !frozen)
}

func (t *throttled) leavePage(why string) {
	if t.Page != "" {
		t.left, t.ended = t.pages(), ending{text: why}
		t.Page, t.Earlier = "", nil
	}
}

func (t *throttled) leaveUnfixed(why string) {
	if t.Page != "" {
		t.leavePage(why)
		t.ended.unfixed = true
	}
}

// pages are all those that it keeps open.
func (t *throttled) pages() []casefile.PageKey {
	if t.Page == "" {
		return nil
	}
	return append(slices.Clone(t.Earlier), t.Page)
}

func (t *throttled) end(why string) {
	t.leaveUnfixed(why)
	t.forget = true
}

// key is that of the page on which its present cause belongs.
func (t *throttled) key() casefile.PageKey { return casefile.ThrottledKey(t.Cause, t.labels.Team) }

// unit is what people think of as one thing in trouble: a group, or an instance with its volumes.
func (t *throttled) unit() resource.ID { return cmp.Or(t.Group, t.watch.Subject) }

// confirmAt is the earliest time at which a look can confirm that it needs a page.
func (t *throttled) confirmAt() time.Time {
	passing := t.by == nil || t.Cause == casefile.CauseQueue || t.Cause == casefile.CauseIneffective ||
		t.nextBest == casefile.CauseQueue
	scheduled := t.Cause == casefile.CauseWindow || t.nextBest == casefile.CauseWindow ||
		t.Cause == casefile.CauseFreeze
	if scheduled && t.by != nil {
		passing = guard.Strictest(t.by.Verdicts).Until.Sub(t.CauseAt) < shortWait
	}
	if passing {
		return t.CauseAt.Add(shortWait - roundSlack)
	}
	return t.CauseAt.Add(confirmAfter - roundSlack)
}

// suffers reports whether it was throttled at the last look, with nothing fixing it.
func (t *throttled) suffers() bool { return t.judged && t.Cause != "" }

// confirmed reports whether it suffers for long enough, and lately enough, to wake somebody.
func (t *throttled) confirmed(now time.Time) bool {
	return t.suffers() && !t.unsettled && !t.LastAt.Before(t.confirmAt()) && now.Sub(t.LastAt) <= freshLook
}

// waitsAsApproved reports whether somebody answered its page with an approval, and the fix now waits for the window
// of which that page told.
func (t *throttled) waitsAsApproved() bool {
	asked := t.Page == casefile.ThrottledKey(casefile.CauseApproval, t.labels.Team)
	return asked && t.Cause == casefile.CauseWindow && t.by.Approval != nil
}

// needsLook reports whether a look now could start or end a page.
func (r *throttleRound) needsLook(t *throttled, inAlarm bool) bool {
	now := r.Now()
	age := now.Sub(t.watch.LookedAt) + roundSlack
	switch {
	case !t.judged:
		return false
	case t.suffers() && t.Page != t.key() && !t.waitsAsApproved():
		return !now.Before(t.confirmAt()) && !t.confirmed(now)
	case t.Page != "":
		return age >= lookWhilePaged
	case t.Status != casefile.WillThrottle || t.outlook == leftToPerson:
		return false
	case !t.EmptyAt.IsZero() && !now.Before(t.EmptyAt.Add(metricLag)):
		return age >= 2*metricLag
	}
	return inAlarm && age >= lookInAlarm
}

// labelsOf lets a volume go by its instance's name and team where it has none.
func (r *throttleRound) labelsOf(o diagnose.Observation, id resource.ID) casefile.Labels {
	own, host := o.Tags(id), o.Tags(o.Subject)
	labels := casefile.Labels{
		Name:        own["Name"],
		Team:        cmp.Or(r.Settings.Notices.Team(own), r.Settings.Notices.Team(host)),
		Environment: cmp.Or(r.Settings.Notices.Environment(own), r.Settings.Notices.Environment(host)),
	}
	if labels.Name == "" && host["Name"] != "" {
		labels.Name = "volume of " + host["Name"]
	}
	if o.Instance != nil {
		labels.Group = o.Instance.Group().GroupName()
	}
	return labels
}

// saveThrottles writes what the round has concluded. A watch that it has not changed costs nothing.
func (r *throttleRound) saveThrottles(ctx context.Context) error {
	changed := map[resource.ID][]*throttled{}
	for _, t := range r.all {
		if t.forget || !reflect.DeepEqual(t.Throttle, *t.watch.Throttle(t.Resource, t.Limit)) {
			changed[t.watch.Subject] = append(changed[t.watch.Subject], t)
		}
	}
	for _, subject := range slices.Sorted(maps.Keys(changed)) {
		err := r.Ledger.Update(ctx, func(tx *ledger.Tx) error {
			watch, err := tx.Watch(subject)
			if err != nil {
				return err
			}
			for _, t := range changed[subject] {
				t.saveIn(watch)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// saveIn leaves alone what a look has written since the round began.
func (t *throttled) saveIn(watch *casefile.Watch) {
	stored := watch.Throttle(t.Resource, t.Limit)
	if stored == nil {
		return
	}
	stored.Cause, stored.CauseAt, stored.Page, stored.Earlier = t.Cause, t.CauseAt, t.Page, t.Earlier
	if watch.LookedAt.Equal(t.watch.LookedAt) {
		stored.Status, stored.EmptyAt = t.Status, t.EmptyAt
	}
	if t.forget {
		watch.Throttles = slices.DeleteFunc(watch.Throttles, func(other casefile.Throttle) bool {
			return other.Resource == t.Resource && other.Limit == t.Limit
		})
	}
}
