package casefile

import (
	"maps"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// IdleRecord is the idle clock of one resource. The mark on the resource only shows it to people.
type IdleRecord struct {
	Format    int         `json:"format"`
	Resource  resource.ID `json:"resource"`
	ChangedAt time.Time   `json:"changed_at,omitzero"`
	// IdleSince is when a sweep first found it idle, and zero once it is used again.
	IdleSince  time.Time    `json:"idle_since,omitzero"`
	Reason     string       `json:"reason,omitempty"`
	Owner      string       `json:"owner,omitempty"`
	MonthlyUSD resource.USD `json:"monthly_usd,omitempty"`
	Labels     Labels       `json:"labels,omitzero"`
	// Relief and Cover say how much of MonthlyUSD its deletion would not save.
	Relief Relief `json:"relief,omitzero"`
	Cover  *Cover `json:"cover,omitempty"`
	// Deletable is false for what is only reported, and Reported means that a digest has said so.
	Deletable bool `json:"deletable,omitempty"`
	Reported  bool `json:"reported,omitempty"`
	// Doubt means that the last sweep could not show that it is idle.
	Doubt bool `json:"doubt,omitempty"`

	// Tagged means that our mark may be on the resource, and DeleteAfter is the mark's value.
	Tagged      bool      `json:"tagged,omitempty"`
	DeleteAfter time.Time `json:"delete_after,omitzero"`
	// MarkedAt starts the grace period. It is set only once the mark is written and the digest sent.
	MarkedAt time.Time `json:"marked_at,omitzero"`

	// Backup is one that cleanup made, which needs no grace. Tags alone could be forged.
	Backup bool `json:"backup,omitempty"`
	// LeftBy is the swept image that this snapshot belonged to.
	LeftBy resource.ID `json:"left_by,omitempty"`
	// Spared is what the last check before a deletion found, which holds until SparedUntil.
	Spared      string    `json:"spared,omitempty"`
	SparedUntil time.Time `json:"spared_until,omitzero"`
	// Failures counts the cases that could not delete it, and FailedAs is how the last one failed. GivenUp means that
	// no further case is opened until a person asks.
	Failures int    `json:"failures,omitempty"`
	FailedAs string `json:"failed_as,omitempty"`
	GivenUp  bool   `json:"given_up,omitempty"`

	Revision int64 `json:"-"`
}

// Blank reports whether there is nothing to remember.
func (s *IdleRecord) Blank() bool {
	return s.IdleSince.IsZero() && !s.Tagged && !s.Backup && s.LeftBy == ""
}

// Reset forgets everything but that a mark may have to come off.
func (s *IdleRecord) Reset() {
	*s = IdleRecord{
		Format: Format, Resource: s.Resource, ChangedAt: s.ChangedAt, Tagged: s.Tagged, Revision: s.Revision,
	}
}

// Forget is Reset for a resource that no longer exists.
func (s *IdleRecord) Forget() {
	s.Tagged = false
	s.Reset()
}

// Restart voids the grace period, so that the next begins with a new mark and a new notice.
func (s *IdleRecord) Restart() {
	s.MarkedAt, s.DeleteAfter, s.Reported = time.Time{}, time.Time{}, false
}

// maxFailures ends the tries at a deletion that fails in a new way each time.
const maxFailures = 4

// FailsForGood reports whether a further failure, of that way, is one too many.
func (s *IdleRecord) FailsForGood(way string) bool {
	return way == s.FailedAs || s.Failures+1 >= maxFailures
}

// NoteFailure counts a case that could not delete the resource.
func (s *IdleRecord) NoteFailure(way string) { s.Failures, s.FailedAs = s.Failures+1, way }

// DueAt is when the resource may go, or zero if its clock is not running. A grace that has grown applies at once.
func (s *IdleRecord) DueAt(grace time.Duration) time.Time {
	switch {
	case s.Backup:
		return s.DeleteAfter
	case s.MarkedAt.IsZero():
		return time.Time{}
	}
	return slices.MaxFunc([]time.Time{s.DeleteAfter, s.MarkedAt.Add(grace)}, time.Time.Compare)
}

// Sweeps is what one sweep leaves for the next.
type Sweeps struct {
	Format int `json:"format"`
	// Candidates counts each kind's deletable resources when it was last listed whole.
	Candidates map[resource.Kind]int `json:"candidates,omitempty"`
	// Troubles are those that people were last told of.
	Troubles []string `json:"troubles,omitempty"`
}

// Checkpoint is how far a sweep has got.
type Checkpoint struct {
	Manual bool `json:"manual,omitempty"`
	DryRun bool `json:"dry_run,omitempty"`
	// Listed are the kinds that are finished with, and Partial those of them whose listing failed.
	Listed  []resource.Kind `json:"listed,omitempty"`
	Partial []resource.Kind `json:"partial,omitempty"`
	// Token is the next page of the kind in hand, and Tries how often it has failed.
	Token string `json:"token,omitempty"`
	Tries int    `json:"tries,omitempty"`
	// Pages counts the pages of the kind in hand, so that a listing with no end is given up.
	Pages int `json:"pages,omitempty"`
	// Troubles has the cause of each thing that could not be read or written.
	Troubles map[string]string `json:"troubles,omitempty"`
	// Found and MonthlyUSD sum up the zombies, and Lines describes the first of them for a manual sweep's answer.
	Found      int          `json:"found,omitempty"`
	MonthlyUSD resource.USD `json:"monthly_usd,omitempty"`
	Lines      []string     `json:"lines,omitempty"`
}

// StepInput has the state machine carry the sweep on from here.
func (c *Checkpoint) StepInput() StepInput {
	return StepInput{Format: Format, Function: settings.SweepFunction, Sweep: c, WaitSeconds: 1}
}

// OtherDeletions are the times of the last day's deletions by every case but one, oldest first.
func (f *Fleet) OtherDeletions(id ID, now time.Time) []time.Time {
	var times []time.Time
	for other, at := range f.Deletions {
		if other != id && now.Sub(at) < resource.Day {
			times = append(times, at)
		}
	}
	slices.SortFunc(times, time.Time.Compare)
	return times
}

// CountDeletion counts a case's deletion against the daily limit, once however often it is tried.
func (f *Fleet) CountDeletion(id ID, now time.Time) {
	maps.DeleteFunc(f.Deletions, func(_ ID, at time.Time) bool { return now.Sub(at) >= resource.Day })
	put(&f.Deletions, id, now)
}
