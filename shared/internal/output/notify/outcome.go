package notify

import (
	"context"
	"encoding/json"
	"log/slog"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Outcome is the detail of a Case State Change event. Other tools read it: add fields, but never change one.
type Outcome struct {
	// Format is 1.
	Format int         `json:"format"`
	Stack  string      `json:"stack"`
	Case   casefile.ID `json:"case"`
	// Seq orders a case's events, and tells a repeat from a new one. It rises with gaps.
	Seq           int             `json:"seq"`
	At            time.Time       `json:"at"`
	State         casefile.State  `json:"state"`
	PreviousState casefile.State  `json:"previous_state,omitempty"`
	Final         bool            `json:"final"`
	Reason        string          `json:"reason"`
	Resource      resource.ID     `json:"resource"`
	Limit         settings.Limit  `json:"limit,omitempty"`
	Action        settings.Action `json:"action"`
	// Origin is what opened the case, such as an alarm or patrol.
	Origin  casefile.Origin `json:"origin"`
	DryRun  bool            `json:"dry_run"`
	Finding string          `json:"finding,omitempty"`
	Plan    string          `json:"plan"`
	Before  resource.Config `json:"before,omitzero"`
	// After is the new configuration, or the fallback if one was used.
	After resource.Config `json:"after,omitzero"`
	// MonthlyUSDChange is what going from Before to After adds to the bill, whether or not that has happened.
	MonthlyUSDChange resource.USD `json:"monthly_usd_change"`
	// TrueMonthlyUSDChange is the same under commitments, where that differs.
	TrueMonthlyUSDChange *resource.USD `json:"true_monthly_usd_change,omitempty"`
	// Changed and DowntimeSeconds are only set on a final state.
	Changed         bool `json:"changed,omitempty"`
	DowntimeSeconds int  `json:"downtime_seconds,omitempty"`
}

func outcomeOf(c *casefile.Case, stack settings.Stack, move casefile.Transition) Outcome {
	after := c.Target()
	o := Outcome{
		Format: casefile.Format, Stack: stack.Name, Case: c.ID, Seq: move.Seq, At: move.At,
		State: move.State, PreviousState: move.From, Final: !move.State.Open(), Reason: move.Text,
		Resource: c.Resource, Limit: c.Limit, Action: c.Action, Origin: c.Origin, DryRun: c.DryRun,
		Finding: c.Finding.Summary, Plan: c.Plan.Summary, Before: c.Plan.Before.Config, After: after.Config,
	}
	if after.Config != (resource.Config{}) || c.Action == settings.Delete {
		o.MonthlyUSDChange = (after.MonthlyUSD - c.Plan.Before.MonthlyUSD).Cents()
		if actual := casefile.TrueChangeUSD(c.Plan.Before, after).Cents(); actual != o.MonthlyUSDChange {
			o.TrueMonthlyUSDChange = &actual
		}
	}
	if o.Final {
		o.Changed = c.State == casefile.Resolved || (c.State != casefile.Failed && !c.Progress.LandedAt.IsZero())
		o.DowntimeSeconds = c.Progress.DowntimeSeconds
	}
	return o
}

// Report puts the case's unreported changes of state on the bus, in order, and logs their metrics. It moves
// c.Reported past those that were accepted; the caller saves the case.
func (s Sender) Report(ctx context.Context, log *slog.Logger, c *casefile.Case) error {
	for _, move := range c.Unreported() {
		outcome := outcomeOf(c, s.Stack, move)
		detail, err := json.Marshal(outcome)
		if err != nil {
			return err
		}
		if err := s.putEvent(ctx, settings.OutcomeSource, settings.OutcomeDetailType, move.At, detail); err != nil {
			return err
		}
		logMetrics(ctx, log, outcome)
		c.Reported = move.Seq
	}
	return nil
}
