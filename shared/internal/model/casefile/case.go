// Package casefile defines what burstguard stores: a case and its moves, and the records of a resource and of the
// fleet. All of it is a stored format: add fields, but never rename one or change its meaning.
package casefile

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Format is the version of every stored record, step name and execution input.
const Format = 1

// ID names a case. IDs sort by the day on which their cases opened.
type ID string

// NewID derives the id of a resource's nth case, so that a repeated attempt to open it collides.
func NewID(id resource.ID, nth int, now time.Time) ID {
	return ID(now.UTC().Format("20060102") + "-" + digest(fmt.Sprint(id, "#", nth)))
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:5])
}

// Case is one change to one resource.
type Case struct {
	Format   int             `json:"format"`
	ID       ID              `json:"id"`
	Resource resource.ID     `json:"resource"`
	Limit    settings.Limit  `json:"limit"`
	Action   settings.Action `json:"action"`
	State    State           `json:"state"`
	Reason   string          `json:"reason"`

	// Subject is the instance whose lock the change needs, or the resource itself if it has none.
	Subject  resource.ID `json:"subject"`
	Origin   Origin      `json:"origin"`
	DryRun   bool        `json:"dry_run,omitempty"`
	Follows  ID          `json:"follows,omitempty"` // the first aid that this cures, or the case that it undoes
	OpenedAt time.Time   `json:"opened_at"`
	Settings string      `json:"settings"` // their hash
	// Device is where a volume was attached to its Subject when the case opened.
	Device string `json:"device,omitempty"`
	// SubjectTags are the tags that CloudFormation gave a volume's instance, since it gives a mapped volume none.
	SubjectTags resource.Tags `json:"subject_tags,omitempty"`
	// Ordered means that a person chose the change, so it does not rest on the finding.
	Ordered bool   `json:"ordered,omitempty"`
	Build   string `json:"build"`
	// Topic keeps the same conclusion from being reached, and announced, over and over.
	Topic string `json:"topic,omitempty"`
	// Event is the peak that a pre-warm is for.
	Event *settings.Event `json:"event,omitempty"`
	// Warned means that EC2 is about to interrupt the instance, and has not only recommended a rebalance.
	Warned bool `json:"warned,omitempty"`
	// Tags are the resource's when it was last guarded, since a report may outlive it.
	Tags resource.Tags `json:"tags,omitempty"`
	// Labels are the resource's when the case opened. A volume's are filled from its instance's.
	Labels Labels `json:"labels,omitzero"`
	// Wanted is what the present state and reason ask of a person, where the state alone does not tell.
	Wanted Wanted `json:"wanted,omitempty"`
	// MembersUSD is what the first aid of a group's members held when its switch to unlimited was last guarded.
	MembersUSD resource.USD `json:"members_usd,omitempty"`

	Finding  Finding   `json:"finding,omitzero"`
	Plan     Plan      `json:"plan"`
	Verdicts []Verdict `json:"verdicts,omitempty"`
	Approval *Approval `json:"approval,omitempty"`
	Progress Progress  `json:"progress,omitzero"`
	History  []Entry   `json:"history"`
	// Application is what verification saw of the application's own metric, if one is named.
	Application *Application `json:"application,omitempty"`
	// Outbox holds notices until they are sent, so that a crash cannot lose one.
	Outbox []Notice `json:"outbox,omitempty"`
	// Audited is the last entry of History that is in the audit trail.
	Audited int `json:"audited,omitempty"`
	// Reported is the last entry of History whose change of state has gone out as an event.
	Reported int `json:"reported,omitempty"`

	Step   Step      `json:"step,omitempty"`
	StepAt time.Time `json:"step_at,omitzero"`
	// Tries counts the calls of this step that did not take effect.
	Tries  int     `json:"tries,omitempty"`
	Intent *Intent `json:"intent,omitempty"`
	// Attempt numbers the executions started for the case; only the latest may run it.
	Attempt    int       `json:"attempt"`
	LeaseUntil time.Time `json:"lease_until,omitzero"`
	// ClaimedAt is when a runner last claimed the case, and FailingSince when its steps began to fail.
	ClaimedAt    time.Time `json:"turn_at,omitzero"`
	FailingSince time.Time `json:"failing_since,omitzero"`
	// DueAt is when patrol starts a new execution, unless a runner has moved it on by then.
	DueAt time.Time `json:"due_at,omitzero"`

	// Revision is the ledger's count of writes, which fences off a runner that lost its lease.
	Revision int64 `json:"-"`
}

// Operation is how the change is made. It differs from Action where that gives only the purpose, as step-down does.
func (c *Case) Operation() settings.Action { return cmp.Or(c.Plan.Action, c.Action) }

// ModeUnder is how far the case may go: the stricter of what its purpose and its means allow.
func (c *Case) ModeUnder(terms settings.Terms) settings.Mode {
	return terms.ModeFor(c.Action).Stricter(terms.ModeFor(c.Operation()))
}

// Stops reports whether the case stops an instance, or restarts a database.
func (c *Case) Stops() bool { return c.Operation().Resizes() || c.Plan.After.Config.Stopped }

// Reverses reports whether the case takes back the one that it follows.
func (c *Case) Reverses() bool { return c.Origin == FromUndo || c.Origin == FromReturn }

// Function is the one that runs the case's steps.
func (c *Case) Function() (settings.Function, error) {
	kind := c.Resource.Kind()
	switch named := settings.Function(kind); {
	case c.Action == settings.Delete:
		return settings.CleanupFunction, nil
	case c.Action == settings.Evacuate:
		return settings.SpotFunction, nil
	case slices.Contains(settings.StepFunctions(), named): // a family's function is named after its kind
		return named, nil
	case kind != resource.KindUnknown && c.Operation() == Advise: // advice needs no rights, so any function will do
		return settings.InstanceFunction, nil
	}
	return "", fmt.Errorf("no function can %s %q", c.Operation(), c.Resource)
}

// Opposite is a case that takes this one back by the plan, and is already approved.
func (c *Case) Opposite(origin Origin, p Plan, by string, at time.Time) *Case {
	back := &Case{
		Resource: c.Resource, Subject: c.Subject, Limit: c.Limit, Action: c.Action,
		Origin: origin, Follows: c.ID, Ordered: true, Plan: p,
	}
	back.Plan.Interruption = cmp.Or(p.Interruption, c.Plan.Interruption)
	back.Approval = &Approval{By: by, At: at, Plan: back.PlanHash(), LastTarget: origin == FromReturn}
	return back
}

// Undoable reports whether the case left a change in place that can be taken back.
func (c *Case) Undoable() bool {
	return !c.Progress.LandedAt.IsZero() && !c.Reverses() && c.State != Failed
}

// WentBack reports whether the change was tried and given up, so that nobody should be told to repeat it.
func (c *Case) WentBack() bool {
	return c.State == Recovering || c.State == RolledBack || (c.State == Failed && c.Progress.Setback != "")
}
