package casefile

import (
	"maps"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Record is what burstguard remembers of one resource.
type Record struct {
	Format   int         `json:"format"`
	Resource resource.ID `json:"resource"`
	// Labels are the resource's when its last case opened.
	Labels Labels `json:"labels,omitzero"`
	// Cases counts the cases ever opened on it.
	Cases int `json:"cases,omitempty"`
	// Open has at most one case for each action, so that first aid never waits for a cure.
	Open    map[settings.Action]ID `json:"open,omitempty"`
	Changes []Change               `json:"changes,omitempty"`
	RecordBudget
	// Bill is set while it has a setting of our choice that is billed by use.
	Bill *Bill `json:"bill,omitempty"`
	// SuppressedUntil holds, for each topic already concluded, when it may be raised again.
	SuppressedUntil map[string]time.Time `json:"quiet,omitempty"`
	// Latest has the newest case for each limit, which tells why a resource that is throttled has had no fix.
	Latest map[settings.Limit]ID `json:"latest,omitempty"`
	// Stops are the times at which burstguard set out to stop the instance, whatever came of it.
	Stops []time.Time `json:"stops,omitempty"`
	// Retracted are the times of changes that AWS accepted and then failed, which may still count against its limits.
	Retracted []time.Time `json:"retracted,omitempty"`
	// Unfit lists the instance families on which the resource failed its checks, and for a group also single types
	// of its own family.
	Unfit []string `json:"unfit,omitempty"`
	// Setbacks are the kinds of change that have been going wrong.
	Setbacks map[settings.Action]Setback `json:"setbacks,omitempty"`
	// Refusals counts the requests in a row that AWS did not grant in full, to back off by.
	Refusals int `json:"refusals,omitempty"`
}

// Change is a fix that landed.
type Change struct {
	Case   ID              `json:"case"`
	At     time.Time       `json:"at"`
	Action settings.Action `json:"action"`
	Limit  settings.Limit  `json:"limit,omitempty"`
	Before resource.Config `json:"before"`
	After  resource.Config `json:"after"`
	Undo   bool            `json:"undo,omitempty"`
	// Leaning is set if a commitment made the new type cheaper.
	Leaning *Leaning `json:"leaning,omitempty"`
	// RevertedAt is when a person was seen to have taken it back, by undo or by other means.
	RevertedAt time.Time `json:"reverted_at,omitzero"`
	// PutBack means that it was by other means than undo, as by a deployment.
	PutBack bool `json:"put_back,omitempty"`
	// EndedAt is when the resource was seen to be gone, or no longer as the change left it.
	EndedAt time.Time `json:"ended_at,omitzero"`
}

// Resized reports whether a change to an instance needed a stop and a start.
func (c Change) Resized() bool { return c.Action == settings.Resize || c.Before.Type != c.After.Type }

// Raised returns how a resource was set up before the fixes that brought it to where it is now, and the time of the
// latest. It reports false if there are none, or if somebody else has changed the resource since.
func (r *Record) Raised(now resource.Config) (original resource.Config, fixedAt time.Time, raised bool) {
	original = now
	for _, change := range slices.Backward(r.Changes) {
		if change.Undo || !change.RevertedAt.IsZero() || change.Action == settings.BudgetStop {
			continue
		}
		if !original.Keeps(change.After) || change.Action == settings.RightSize {
			break
		}
		original = change.Before
		if fixedAt.IsZero() && change.Action != settings.StepDown {
			fixedAt = change.At
		}
	}
	return original, fixedAt, original != now && !fixedAt.IsZero()
}

// LeftBurstable returns the change that led to an instance's configuration, if by that burstguard chose a fixed type
// in place of a burstable one, for its CPU credits or its price.
func (r *Record) LeftBurstable(now resource.Config) (Change, bool) {
	move := r.LastInEffect()
	stands := !move.Undo && move.RevertedAt.IsZero() && move.EndedAt.IsZero() && now.Keeps(move.After)
	toFixed := move.Before.CreditMode != "" && move.After.CreditMode == ""
	forCredits := move.Limit == settings.CPUSurplus || move.Limit == settings.CPUCredits
	return move, stands && toFixed && (forCredits || move.Action == settings.RightSize)
}

// Relapse is the time from the last fix before the latest step-down to the fix that followed it, or zero if none has.
func (r *Record) Relapse() time.Duration {
	var again time.Time
	steppedDown := false
	for _, change := range slices.Backward(r.Changes) {
		switch {
		case change.Undo || !change.RevertedAt.IsZero() || change.Action == settings.BudgetStop:
		case change.Action == settings.StepDown:
			steppedDown = true
		case !steppedDown:
			again = change.At
		case again.IsZero() || change.Action == settings.RightSize:
			return 0
		default:
			return again.Sub(change.At)
		}
	}
	return 0
}

const maxRemembered = 30

// Remember adds a change, once.
func (r *Record) Remember(change Change) {
	if !slices.ContainsFunc(r.Changes, func(c Change) bool { return c.Case == change.Case }) {
		r.Changes = newest(append(r.Changes, change))
	}
}

// Retract forgets a change that did not happen after all, and keeps only its time.
func (r *Record) Retract(id ID) {
	if i := slices.IndexFunc(r.Changes, func(c Change) bool { return c.Case == id }); i >= 0 {
		r.Retracted = newest(append(r.Retracted, r.Changes[i].At))
		r.Changes = slices.Delete(r.Changes, i, i+1)
	}
}

// RememberStop adds a stop.
func (r *Record) RememberStop(at time.Time) { r.Stops = newest(append(r.Stops, at)) }

func newest[T any](items []T) []T { return items[max(len(items)-maxRemembered, 0):] }

// LastChange is the newest change, or the zero Change.
func (r *Record) LastChange() Change {
	if len(r.Changes) == 0 {
		return Change{}
	}
	return r.Changes[len(r.Changes)-1]
}

// LastInEffect is the newest change that bears on how the resource is now, which a stop that has ended does not.
func (r *Record) LastInEffect() Change {
	for _, change := range slices.Backward(r.Changes) {
		if change.Action != settings.BudgetStop || (!change.Undo && change.RevertedAt.IsZero()) {
			return change
		}
	}
	return Change{}
}

// LastChangeInPlace is the newest fix that nobody has taken back, or the zero Change.
func (r *Record) LastChangeInPlace() Change {
	for _, change := range slices.Backward(r.Changes) {
		if !change.Undo && change.RevertedAt.IsZero() {
			return change
		}
	}
	return Change{}
}

// Overtakes reports whether a later change has replaced what a case proposed. A switch of credit mode replaces only
// the proposal to make it.
func (r *Record) Overtakes(c *Case) bool {
	return slices.ContainsFunc(r.Changes, func(change Change) bool {
		switched := change.Before
		switched.CreditMode = change.After.CreditMode
		stands := change.At.After(c.OpenedAt) && !change.Undo && change.RevertedAt.IsZero()
		return stands && (switched != change.After || change.After == c.Plan.After.Config)
	})
}

// Suppress keeps a topic from being raised for a while.
func (r *Record) Suppress(topic string, now time.Time, span time.Duration) {
	maps.DeleteFunc(r.SuppressedUntil, func(_ string, until time.Time) bool { return until.Before(now) })
	if topic != "" && span > 0 {
		put(&r.SuppressedUntil, topic, now.Add(span))
	}
}

// SuppressedFor is how soon some topic may be raised again, or zero if none is suppressed.
func (r *Record) SuppressedFor(now time.Time) time.Duration {
	var soonest time.Duration
	for _, until := range r.SuppressedUntil {
		if left := until.Sub(now); left > 0 && (soonest == 0 || left < soonest) {
			soonest = left
		}
	}
	return soonest
}

// AddOpen makes the case the resource's open one for its action.
func (r *Record) AddOpen(c *Case) { put(&r.Open, c.Action, c.ID) }

// RemoveOpen undoes AddOpen.
func (r *Record) RemoveOpen(c *Case) {
	if r.Open[c.Action] == c.ID {
		delete(r.Open, c.Action)
	}
}

func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
