package casefile

import (
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/resource"
)

// Fleet is the state that all of a stack's cases share. Every change begins with a conditional write to it, which is
// what makes the limits hold across invocations.
type Fleet struct {
	Format int `json:"format"`
	// MonthlyUSD is the sum of every resource's reservations.
	MonthlyUSD resource.USD `json:"monthly_usd"`
	// Locks are held by subject, from just before a change until it lands.
	Locks map[resource.ID]Lock `json:"locks,omitempty"`
	// Begun are the starts of the last hour's changes, and Failures the last day's failed or rolled-back ones.
	Begun    []time.Time `json:"begun,omitempty"`
	Failures []time.Time `json:"failures,omitempty"`
	// Requested are those of Begun that are requests for quota. AWS lists a request too late to pace by.
	Requested []time.Time `json:"requested,omitempty"`
	Paused    *Halt       `json:"paused,omitempty"`
	// Uninstall is set from `burstguard uninstall` until a resume or a new installation.
	Uninstall *Uninstall `json:"uninstall,omitempty"`
	// Tripped is the breaker. Only resume resets it.
	Tripped *Halt `json:"tripped,omitempty"`
	// Storm is set while so much of the fleet alarms at once that the cause is probably not in the instances.
	Storm *Halt `json:"storm,omitempty"`
	// SweepHalted is set by a sudden jump in zombies. Only resume clears it.
	SweepHalted *Halt `json:"sweep_halted,omitempty"`
	// OverBudget is set by a notification from AWS Budgets. It lasts to the end of its month, or until resume.
	OverBudget *Halt `json:"over_budget,omitempty"`
	// SurplusToldAt is when people last heard that real surplus charges are over a limit.
	SurplusToldAt time.Time `json:"surplus_told_at,omitzero"`
	// Deletions are those of the last day.
	Deletions map[ID]time.Time `json:"deletions,omitempty"`
	// CommandAt is when the last pause or resume was sent, so that an older one delivered late is ignored.
	CommandAt time.Time `json:"command_at,omitzero"`
}

// Lock is one case's hold on a subject.
type Lock struct {
	Case ID   `json:"case"`
	Stop bool `json:"stop,omitempty"`
	// Cluster names the set of instances of which only one may be stopped at a time.
	Cluster string `json:"cluster,omitempty"`
}

// Halt is a reason to hold changes back.
type Halt struct {
	At     time.Time `json:"at"`
	By     string    `json:"by,omitempty"`
	Reason string    `json:"reason,omitempty"`
	// Told means that people have been notified.
	Told bool `json:"told,omitempty"`
}

// BudgetHold returns the hold on fixes that add cost and when it ends, or nil if none is in force.
func (f *Fleet) BudgetHold(now time.Time) (*Halt, time.Time) {
	if f.OverBudget == nil || !now.Before(MonthEnd(f.OverBudget.At)) {
		return nil, time.Time{}
	}
	return f.OverBudget, MonthEnd(f.OverBudget.At)
}

// MonthEnd is the start of the next month in UTC, by which AWS bills.
func MonthEnd(t time.Time) time.Time {
	year, month, _ := t.UTC().Date()
	return time.Date(year, month+1, 1, 0, 0, 0, 0, time.UTC)
}

// Lock gives the case its subject's lock and counts the change against the hourly limit, unless EC2 has forced it.
func (f *Fleet) Lock(c *Case, cluster string, now time.Time) {
	if f.Locks[c.Subject].Case != c.ID && c.Origin != FromSpot {
		f.Begun = append(Within(f.Begun, now, time.Hour), now)
		if c.Resource.Kind() == resource.KindQuota {
			f.Requested = append(Within(f.Requested, now, time.Hour), now)
		}
	}
	put(&f.Locks, c.Subject, Lock{Case: c.ID, Stop: c.Stops(), Cluster: cluster})
}

// Uncount takes a request that AWS did not accept out of the hourly limits.
func (f *Fleet) Uncount(begunAt time.Time) {
	for _, times := range []*[]time.Time{&f.Begun, &f.Requested} {
		if i := slices.IndexFunc(*times, begunAt.Equal); i >= 0 {
			*times = slices.Delete(*times, i, i+1)
		}
	}
}

// Unlock releases the case's lock, if it holds one.
func (f *Fleet) Unlock(c *Case) {
	if f.Locks[c.Subject].Case == c.ID {
		delete(f.Locks, c.Subject)
	}
}

// Reserve sets a case's share of the budget; zero releases it. Setting the same amount again changes nothing.
// A negative share offsets the same resource's fixes, earlier or later, but never another resource's.
func (f *Fleet) Reserve(record *Record, id ID, amount resource.USD) {
	before := record.ReservedUSD()
	delete(record.Reserved, id)
	if amount = amount.Cents(); amount != 0 {
		put(&record.Reserved, id, amount)
	}
	f.MonthlyUSD = (f.MonthlyUSD + record.ReservedUSD() - before).Cents()
}

// Release returns all of a resource's reservations, once it is gone or its fixes are.
func (f *Fleet) Release(record *Record) {
	f.MonthlyUSD = (f.MonthlyUSD - record.ReservedUSD()).Cents()
	record.Reserved = nil
}

// Within returns the times that are less than span before now.
func Within(times []time.Time, now time.Time, span time.Duration) []time.Time {
	return slices.DeleteFunc(slices.Clone(times), func(at time.Time) bool { return now.Sub(at) >= span })
}

// Revert notes that a person took a change back, and frees its share of the budget.
func (f *Fleet) Revert(record *Record, id ID, now time.Time) {
	f.Reserve(record, id, 0)
	for i := range record.Changes {
		if record.Changes[i].Case == id {
			record.Changes[i].RevertedAt = now
		}
	}
}

// Reinstate undoes Revert, for a change that AWS did not take back after all.
func (f *Fleet) Reinstate(record *Record, id ID, amount resource.USD) {
	f.Reserve(record, id, amount)
	for i := range record.Changes {
		if record.Changes[i].Case == id {
			record.Changes[i].RevertedAt = time.Time{}
		}
	}
}
