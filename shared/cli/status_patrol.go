package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/output/report"
)

// patrolStatus is whether patrol keeps up with the fleet.
type patrolStatus struct {
	// Behind is true if the rounds or any worker are.
	Behind bool `json:"behind"`
	// OutOfTimeSince is set while round after round runs out of time.
	OutOfTimeSince time.Time      `json:"out_of_time_since,omitzero"`
	Workers        []workerStatus `json:"workers,omitempty"`
}

type workerStatus struct {
	Duty   casefile.Duty `json:"duty"`
	Behind bool          `json:"behind"`
	// FinishedAt is the end of the last pass, and BeganAt the start of one that is under way.
	FinishedAt time.Time `json:"finished_at,omitzero"`
	BeganAt    time.Time `json:"began_at,omitzero"`
	// Done counts what that pass has been through. Of is zero where the total is not known beforehand.
	Done    int    `json:"done"`
	Of      int    `json:"of,omitempty"`
	Failure string `json:"failure,omitempty"`
}

func (conn *connection) patrolStatus(ctx context.Context, rounds casefile.Rounds) (*patrolStatus, error) {
	if rounds == (casefile.Rounds{}) {
		return nil, nil
	}
	s := &patrolStatus{Behind: !rounds.BehindSince.IsZero(), OutOfTimeSince: rounds.BehindSince}
	if rounds.FannedOutAt.IsZero() {
		return s, nil
	}
	for _, duty := range casefile.Duties() {
		cursor, err := conn.ledger.Cursor(ctx, duty)
		if err != nil {
			return nil, err
		}
		behind := cursor.Behind(rounds, conn.now())
		s.Behind = s.Behind || behind
		s.Workers = append(s.Workers, workerStatus{
			Duty: duty, Behind: behind, FinishedAt: cursor.FinishedAt, BeganAt: cursor.Pass.BeganAt,
			Done: cursor.Pass.Done, Of: cursor.Pass.Roster.Subjects, Failure: cursor.Failure,
		})
	}
	return s, nil
}

func (s *patrolStatus) print(p *report.Printer) {
	if s == nil {
		return
	}
	if !s.OutOfTimeSince.IsZero() {
		p.Field("Patrol", "behind: every round has run out of time since %s", p.Clock(s.OutOfTimeSince))
	}
	for _, w := range s.Workers {
		p.Field("Patrol", "%s: %s", w.Duty, w.summary(p))
	}
}

func (w workerStatus) summary(p *report.Printer) string {
	text := "no pass has finished"
	if !w.FinishedAt.IsZero() {
		text = "last finished at " + p.Clock(w.FinishedAt)
	}
	if w.Behind {
		text = "behind; " + text
	}
	switch {
	case w.Of > 0:
		text += fmt.Sprintf("; %d of %d done since %s", w.Done, w.Of, p.Clock(w.BeganAt))
	case !w.BeganAt.IsZero():
		text += fmt.Sprintf("; %d done since %s", w.Done, p.Clock(w.BeganAt))
	}
	if w.Failure != "" {
		text += "; failed: " + w.Failure
	}
	return text
}
