package casefile

import (
	"slices"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Fleet is the state that all of a stack's cases share. Every change begins with a conditional write to it, which is
// what makes the limits hold across invocations.
type Fleet struct {
	Format int `json:"format"`
	FleetBudget
	FleetPages
	FleetMoves
	// Claims are those of the fixes that wait, and that have a higher priority than some other could.
	Claims Claims `json:"claims,omitempty"`
	// Locks are held by subject, from just before a change until it lands.
	Locks map[resource.ID]Lock `json:"locks,omitempty"`
	// Begun are the starts of the last hour's changes, and Failures the last day's failed or rolled-back ones.
	Begun    []time.Time `json:"begun,omitempty"`
	Failures []time.Time `json:"failures,omitempty"`
	// Failing are the resources behind Failures.
	Failing map[resource.ID]time.Time `json:"failing,omitempty"`
	// SetAsidePagedAt groups the pages about a kind of change that keeps failing on many resources.
	SetAsidePagedAt map[settings.Action]time.Time `json:"set_aside_paged_at,omitempty"`
	// Outages hold back every other drain and stop. Patrol repeats their pages, and ends them.
	Outages map[resource.ID]Outage `json:"outages,omitempty"`
	// Unchecked are the load balancers' targets that were changed while off, and have not passed their checks since.
	Unchecked []Unchecked `json:"unchecked,omitempty"`
	// ProvenKeys are the customer managed KMS keys under which burstguard has started an instance.
	ProvenKeys []string `json:"proven_keys,omitempty"`
	// Requested are those of Begun that are requests for quota. AWS lists a request too late to pace by.
	Requested []time.Time `json:"requested,omitempty"`
	Paused    *Halt       `json:"paused,omitempty"`
	// Uninstall is set from `burstguard uninstall` until a resume or a new installation.
	Uninstall *Uninstall `json:"uninstall,omitempty"`
	// Tripped is the breaker. Only resume resets it.
	Tripped *Halt `json:"tripped,omitempty"`
	// Storm is set while so much of the fleet alarms at once that the cause is probably not in the instances.
	Storm *Halt `json:"storm,omitempty"`
	// SweepHalted is set by a sudden jump in zombies. Only a resume of its own clears it.
	SweepHalted *Halt `json:"sweep_halted,omitempty"`
	// Deletions are those of the last day.
	Deletions map[ID]time.Time `json:"deletions,omitempty"`
	// Rounds says whether patrol has workers, and whether it keeps up.
	Rounds Rounds `json:"rounds,omitzero"`
	// CommandAt is when the last pause or resume was sent, so that an older one delivered late is ignored.
	CommandAt time.Time `json:"command_at,omitzero"`
}

// Lock is one case's hold on a subject.
type Lock struct {
	Case ID   `json:"case"`
	Stop bool `json:"stop,omitempty"`
	// Cluster names the set of instances of which only one may be stopped at a time.
	Cluster string `json:"cluster,omitempty"`
	// TargetGroups are the ARNs of those that the instance will leave, with spaces between.
	TargetGroups string `json:"target_groups,omitempty"`
}

// Halt is a reason to hold changes back.
type Halt struct {
	At     time.Time `json:"at"`
	By     string    `json:"by,omitempty"`
	Reason string    `json:"reason,omitempty"`
	// Told means that people have been notified.
	Told bool `json:"told,omitempty"`
}

// Lock gives the case its subject's lock and counts the change against the hourly limit, unless EC2 has forced it.
func (f *Fleet) Lock(c *Case, cluster string, now time.Time) {
	if f.Locks[c.Subject].Case != c.ID && c.Origin != FromSpot {
		f.Begun = append(Within(f.Begun, now, time.Hour), now)
		if c.Resource.Kind() == resource.KindQuota {
			f.Requested = append(Within(f.Requested, now, time.Hour), now)
		}
	}
	f.Claims = f.Claims.Without(c.Resource, c.Action)
	f.beginMove(c)
	put(&f.Locks, c.Subject, Lock{Case: c.ID, Stop: c.Stops(), Cluster: cluster})
}

// Relock gives a case its lock again for a rollback, which no hourly limit counts.
func (f *Fleet) Relock(c *Case, cluster string) {
	put(&f.Locks, c.Subject, Lock{Case: c.ID, Stop: true, Cluster: cluster})
}

// LockTargets adds to the case's lock the target groups that will be without its instance.
func (f *Fleet) LockTargets(c *Case, targets []resource.Target) {
	var groups []string
	for _, target := range targets {
		groups = append(groups, target.Group)
	}
	if lock := f.Locks[c.Subject]; lock.Case == c.ID {
		lock.TargetGroups = strings.Join(groups, " ")
		f.Locks[c.Subject] = lock
	}
}

// Leaving counts the other cases that are taking an instance out of a target group.
func (f *Fleet) Leaving(group string, c *Case) (others int) {
	for _, lock := range f.Locks {
		if lock.Case != c.ID && slices.Contains(strings.Fields(lock.TargetGroups), group) {
			others++
		}
	}
	return others
}

// Stopping counts the other cases that hold one of limits.concurrent_stops.
func (f *Fleet) Stopping(c *Case) (others int) {
	for _, lock := range f.Locks {
		if lock.Case != c.ID && lock.Stop {
			others++
		}
	}
	return others
}

// HoldStop has the case's lock take one of limits.concurrent_stops, or give it up.
func (f *Fleet) HoldStop(c *Case, hold bool) {
	if lock := f.Locks[c.Subject]; lock.Case == c.ID {
		lock.Stop = hold
		f.Locks[c.Subject] = lock
	}
}

// Uncount takes a change that was begun and not made out of the hourly limits.
func (f *Fleet) Uncount(begunAt time.Time) {
	for _, times := range []*[]time.Time{&f.Begun, &f.Requested} {
		if i := slices.IndexFunc(*times, begunAt.Equal); i >= 0 {
			*times = slices.Delete(*times, i, i+1)
		}
	}
}

// Unlock releases the case's lock, if it holds one.
func (f *Fleet) Unlock(c *Case) {
	f.endMove(c)
	if f.Locks[c.Subject].Case == c.ID {
		delete(f.Locks, c.Subject)
	}
}

// ResumeEndsSweepHalt is false while anything else is held. A resume is then sent for that, perhaps in a hurry, and
// must not set deletions going that nobody has looked at.
func (f *Fleet) ResumeEndsSweepHalt(now time.Time) bool {
	hold, _ := f.BudgetHold(now)
	return f.Paused == nil && f.Tripped == nil && hold == nil
}

// Within returns the times that are less than span before now.
func Within(times []time.Time, now time.Time, span time.Duration) []time.Time {
	return slices.DeleteFunc(slices.Clone(times), func(at time.Time) bool { return now.Sub(at) >= span })
}
