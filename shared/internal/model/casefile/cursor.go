package casefile

import (
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Rounds is how patrol's rounds stand. It is zero while each round does all its work itself.
type Rounds struct {
	// FannedOutAt is set while the fleet is too large for one invocation, so that workers walk it.
	FannedOutAt time.Time `json:"fanned_out_at,omitzero"`
	// BehindSince is set while round after round runs out of time.
	BehindSince time.Time `json:"behind_since,omitzero"`
}

// Duty is the job of one of patrol's workers. Each is bound by a different rate limit, so a second worker on the same
// duty would be no faster.
type Duty string

// The duties.
const (
	// DutyListing writes the roster, which the next three walk.
	DutyListing   Duty = "listing"
	DutyAlarms    Duty = "alarms"
	DutyChecks    Duty = "checks"
	DutyForecasts Duty = "forecasts"
	// DutyTidying clears up after resources that have left the fleet, and deletes alarms that are no longer needed.
	DutyTidying Duty = "tidying"
)

// Duties lists them all.
func Duties() []Duty { return []Duty{DutyListing, DutyAlarms, DutyChecks, DutyForecasts, DutyTidying} }

// Every is the time from the start of one pass to the start of the next, unless a pass takes longer.
func (d Duty) Every() time.Duration {
	switch d {
	case DutyChecks: // each subject's watch says when its own check is due
		return 5 * time.Minute
	case DutyTidying:
		return time.Hour
	default:
		return 15 * time.Minute
	}
}

// LateAfter is how long the duty may go without finishing a pass before it counts as behind.
func (d Duty) LateAfter() time.Duration {
	switch d {
	case DutyChecks:
		return CheckEvery
	case DutyForecasts, DutyTidying:
		return resource.Day
	default:
		return time.Hour
	}
}

// Roster is one whole listing of the fleet, which the ledger holds in slices.
type Roster struct {
	ID       string `json:"id"`
	Subjects int    `json:"subjects"`
}

// Stage is a part of a pass that has a listing of its own.
type Stage string

// Walk is one pass through the fleet, as far as it has got.
type Walk struct {
	BeganAt time.Time `json:"began_at"`
	Stage   Stage     `json:"stage,omitempty"`
	// After is where the stage goes on: the key of a ledger item, or one of AWS's page tokens.
	After string `json:"after,omitempty"`
	// Roster is the one that is being walked, or written.
	Roster Roster `json:"roster,omitzero"`
	// Slices and Done count the slices, and the subjects or other items in them, that are behind it.
	Slices int `json:"slices,omitempty"`
	Done   int `json:"done,omitempty"`
	// Failed means that some of its work failed, and Stuck that the next slice has.
	Failed bool `json:"failed,omitempty"`
	Stuck  bool `json:"stuck,omitempty"`
}

// Cursor is how far a duty has got. Losing it costs only work done again.
type Cursor struct {
	Format int  `json:"format"`
	Duty   Duty `json:"duty"`
	// Revision is the ledger's, at the time of reading.
	Revision int64 `json:"-"`
	// Worker is the execution that has the duty, until LeaseUntil.
	Worker     string    `json:"worker,omitempty"`
	LeaseUntil time.Time `json:"lease_until,omitzero"`
	// Pass is zero between passes.
	Pass       Walk      `json:"pass,omitzero"`
	FinishedAt time.Time `json:"finished_at,omitzero"`
	NextAt     time.Time `json:"next_at,omitzero"`
	// Failure is the latest error, until a pass ends without one.
	Failure  string    `json:"failure,omitempty"`
	FailedAt time.Time `json:"failed_at,omitzero"`

	// Listed is the listing's latest whole roster.
	Listed Roster `json:"listed,omitzero"`
	// Flagged means that the listing has been through every watch, so that none which needs attention lacks its flag.
	Flagged bool `json:"flagged,omitempty"`
}

// WorkerLease outlasts one invocation of patrol.
const WorkerLease = 250 * time.Second

// Leased reports whether a worker has the duty. A lease that is longer than any worker takes is damage, and is ignored.
func (c *Cursor) Leased(now time.Time) bool {
	return now.Before(c.LeaseUntil) && c.LeaseUntil.Sub(now) <= WorkerLease+time.Minute
}

// Resting reports whether the next pass is yet to come. A rest that is longer than any is damage too.
func (c *Cursor) Resting(now time.Time) bool {
	return now.Before(c.NextAt) && c.NextAt.Sub(now) <= c.Duty.Every()
}

// Behind reports whether the duty has gone too long without finishing a pass.
func (c *Cursor) Behind(rounds Rounds, now time.Time) bool {
	return min(now.Sub(c.FinishedAt), now.Sub(rounds.FannedOutAt)) > c.Duty.LateAfter()
}
