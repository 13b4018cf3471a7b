package casefile

import (
	"slices"
	"time"
)

const (
	// CheckEvery is how often the limits that have no alarm are read.
	CheckEvery = 30 * time.Minute
	// checkLife is how long a check counts as watching them.
	checkLife = 2 * CheckEvery
	// sameReading is how long after a look a check reads nothing that the look did not.
	sameReading = 2 * time.Minute
)

// Check is what patrol's batched reads have found of a subject's limits. A limit goes by its alarm's name, without
// the stack's prefix. Losing it creates and deletes no alarm: the next check starts again from those that exist.
type Check struct {
	At time.Time `json:"at,omitzero"`
	// NearAt is when a limit with no alarm was last found near.
	NearAt time.Time `json:"near_at,omitzero"`
	// ReviewedAt is when the limits that have an alarm were last read, to see whether they still need it.
	ReviewedAt time.Time `json:"reviewed_at,omitzero"`
	// UnknownSince is set while a limit with no alarm cannot be read, or has no datapoints.
	UnknownSince time.Time `json:"unknown_since,omitzero"`
	// Alarmed are the limits that need an alarm, and Released those whose alarm may go.
	Alarmed  []string `json:"alarmed,omitempty"`
	Released []string `json:"released,omitempty"`
}

// Current reports whether the check is recent enough to stand in for alarms.
func (c Check) Current(now time.Time) bool { return now.Sub(c.At) < checkLife }

// Needs reports whether a limit is to have an alarm, given whether it has one.
func (c Check) Needs(limit string, hasAlarm bool, now time.Time) bool {
	if hasAlarm {
		return !c.Current(now) || !slices.Contains(c.Released, limit)
	}
	return slices.Contains(c.Alarmed, limit)
}

// NearUnseen reports whether a check has found a limit near that the last look cannot have seen. That is as urgent as
// an alarm.
func (w *Watch) NearUnseen() bool { return w.Check.NearAt.After(w.LookedAt.Add(sameReading)) }
