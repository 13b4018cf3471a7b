// Package casefile defines what burstguard stores: a case and its moves, and the records of a resource and of the
// fleet. All of it is a stored format: add fields, but never rename one or change its meaning.
package casefile

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/resource"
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

// State is where a case stands.
type State string

// The open states.
const (
	AwaitingApproval State = "awaiting-approval"
	Waiting          State = "waiting"
	Applying         State = "applying"
	Verifying        State = "verifying"
	Recovering       State = "recovering"
)

// The final states.
const (
	Advised     State = "advised"
	Refused     State = "refused"
	Rejected    State = "rejected"
	Expired     State = "expired"
	Resolved    State = "resolved"
	Ineffective State = "ineffective"
	RolledBack  State = "rolled-back"
	Failed      State = "failed"
)

// Open reports whether the case can still move.
func (s State) Open() bool {
	return slices.Contains([]State{AwaitingApproval, Waiting, Applying, Verifying, Recovering}, s)
}

// Origin is what opened a case.
type Origin string

// The origins.
const (
	FromAlarm  Origin = "alarm"
	FromPatrol Origin = "patrol"
	FromManual Origin = "manual"
	FromUndo   Origin = "undo"
	FromSweep  Origin = "sweep"
	// FromLaunch is a launch that AWS refused, and FromFix one of our own changes that needs more quota.
	FromLaunch Origin = "launch"
	FromFix    Origin = "fix"
	// FromSettings is an event that the settings name, and FromEvent one whose pre-warm needs more quota.
	FromSettings Origin = "settings"
	FromEvent    Origin = "event"
	FromBudget   Origin = "budget"
	FromSpot     Origin = "spot"
	// FromReturn is burstguard taking back a change of its own: a pre-warm after its event, or a reduction that bit.
	FromReturn Origin = "return"
)

// Step names the next thing that a case's runner does.
type Step string

// FirstStep guards the change and begins it.
const FirstStep Step = "apply"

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

	Finding  Finding   `json:"finding,omitzero"`
	Plan     Plan      `json:"plan"`
	Verdicts []Verdict `json:"verdicts,omitempty"`
	Approval *Approval `json:"approval,omitempty"`
	Progress Progress  `json:"progress,omitzero"`
	History  []Entry   `json:"history"`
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
	// DueAt is when patrol starts a new execution, unless a runner has moved it on by then.
	DueAt time.Time `json:"due_at,omitzero"`

	// Revision is the ledger's count of writes, which fences off a runner that lost its lease.
	Revision int64 `json:"-"`
}

// Intent is a call that was about to be made and whose result is not on record.
type Intent struct {
	Call string    `json:"call"`
	At   time.Time `json:"at"`
}

// Approval is a person's consent to one exact plan.
type Approval struct {
	By   string    `json:"by"`
	At   time.Time `json:"at"`
	Plan string    `json:"plan"`
}

// Entry is one line of a case's history.
type Entry struct {
	// Seq numbers a case's entries from one, so that the audit trail can tell a repeat from a new one.
	Seq       int       `json:"seq"`
	At        time.Time `json:"at"`
	State     State     `json:"state"`
	Text      string    `json:"text"`
	RequestID string    `json:"request_id,omitempty"`
}

// Notice is a message for people.
type Notice struct {
	Resource resource.ID `json:"resource"`
	Urgent   bool        `json:"urgent,omitempty"`
	Subject  string      `json:"subject"`
	Text     string      `json:"text"`
	// Case threads one case's notices together in chat.
	Case ID `json:"case,omitempty"`
}

// Progress is how far a change has got.
type Progress struct {
	// BegunAt is set while the case holds its lock and its share of the budget, and stays once the change lands.
	BegunAt  time.Time `json:"begun_at,omitzero"`
	LandedAt time.Time `json:"landed_at,omitzero"`
	// Set is the configuration that the resource is known to have been given.
	Set resource.Config `json:"set,omitzero"`

	// Target indexes Plan.Targets. Past the end it means the way back.
	Target     int  `json:"target,omitempty"`
	WasRunning bool `json:"was_running,omitempty"`
	// DownAt is the first stop; StoppedAt and StartedAt are the latest of each.
	DownAt    time.Time `json:"down_at,omitzero"`
	StoppedAt time.Time `json:"stopped_at,omitzero"`
	StartedAt time.Time `json:"started_at,omitzero"`
	// DowntimeSeconds runs from the first stop until the status checks pass.
	DowntimeSeconds int  `json:"downtime_seconds,omitempty"`
	Paged           bool `json:"paged,omitempty"`
	// Drained are the load balancer targets that are out of service, and InService those that have been put back.
	Drained   []resource.Target `json:"drained,omitempty"`
	InService []resource.Target `json:"in_service,omitempty"`
	// Token is the SSM command, template version, instance refresh, quota request or backup that the case is waiting on.
	Token string `json:"token,omitempty"`
	// WayBack says how a deletion can be undone, and Leftovers are the snapshots of the image that it deletes.
	WayBack   string        `json:"way_back,omitempty"`
	Leftovers []resource.ID `json:"leftovers,omitempty"`
	// Setback is why the change was given up.
	Setback string `json:"setback,omitempty"`
}

// PlanHash identifies what an approval covers: the resource and every configuration that it may end in.
func (c *Case) PlanHash() string {
	text := fmt.Sprint(c.Resource, " ", c.Action, " ", c.Plan.Before.Config)
	for _, target := range c.Plan.Targets() {
		text += " > " + target.Config.String()
	}
	return digest(text)
}

// Means is how the change is made. It differs from Action where that gives only the purpose, as step-down does.
func (c *Case) Means() settings.Action { return cmp.Or(c.Plan.Action, c.Action) }

// ModeUnder is how far the case may go: the stricter of what its purpose and its means allow.
func (c *Case) ModeUnder(terms settings.Terms) settings.Mode {
	return terms.ModeFor(c.Action).Stricter(terms.ModeFor(c.Means()))
}

// Stops reports whether the case stops an instance.
func (c *Case) Stops() bool { return c.Means() == settings.Resize || c.Plan.After.Config.Stopped }

// Reverses reports whether the case takes back the one that it follows.
func (c *Case) Reverses() bool { return c.Origin == FromUndo || c.Origin == FromReturn }

// Function is the one that runs the case's steps.
func (c *Case) Function() settings.Function {
	switch c.Action {
	case settings.Delete:
		return settings.CleanupFunction
	case settings.Evacuate:
		return settings.SpotFunction
	}
	return FunctionFor(c.Resource)
}

// FunctionFor is the function that may change that resource. Advice on anything else needs no rights.
func FunctionFor(id resource.ID) settings.Function {
	switch id.Kind() {
	case resource.KindVolume:
		return settings.VolumeFunction
	case resource.KindGroup:
		return settings.GroupFunction
	case resource.KindQuota:
		return settings.QuotaFunction
	}
	return settings.InstanceFunction
}

// maxHistory keeps a case that retries for weeks inside DynamoDB's item size.
const maxHistory = 200

// Note adds a line to the history.
func (c *Case) Note(now time.Time, text, requestID string) {
	if len(c.History) == maxHistory {
		c.History = slices.Delete(c.History, maxHistory/2, maxHistory/2+1)
	}
	c.History = append(c.History, Entry{Seq: c.lastSeq() + 1, At: now, State: c.State, Text: text, RequestID: requestID})
}

func (c *Case) lastSeq() int {
	if len(c.History) == 0 {
		return 0
	}
	return c.History[len(c.History)-1].Seq
}

// Unaudited are the entries that are not yet in the audit trail.
func (c *Case) Unaudited() []Entry {
	first := slices.IndexFunc(c.History, func(e Entry) bool { return e.Seq > c.Audited })
	if first < 0 {
		return nil
	}
	return c.History[first:]
}

// Unsent reports whether notices, audit entries or events have yet to go out.
func (c *Case) Unsent() bool {
	return len(c.Outbox) > 0 || c.Audited < c.lastSeq() || len(c.Unreported()) > 0
}

// Move puts the case in a state and reports whether the state is new.
func (c *Case) Move(now time.Time, state State, reason string) bool {
	moved := state != c.State
	if moved || reason != c.Reason {
		c.State, c.Reason = state, reason
		c.Note(now, reason, "")
	}
	return moved
}

// EnteredAt is when the case came into its present state.
func (c *Case) EnteredAt() time.Time {
	at := c.OpenedAt
	for _, entry := range slices.Backward(c.History) {
		if entry.State != c.State {
			break
		}
		at = entry.At
	}
	return at
}

// Turn is the input and the output of one step: the state of the state machine's execution.
type Turn struct {
	Format      int               `json:"format"`
	Function    settings.Function `json:"function"`
	Case        ID                `json:"case"`
	Attempt     int               `json:"attempt"`
	Done        bool              `json:"done"`
	WaitSeconds int               `json:"wait_seconds"`
	// Steps counts turns, so that an execution hands over before it reaches Step Functions' history limit.
	Steps int `json:"steps,omitempty"`
	// Recover, in place of a case, is an instance that has the recovering tag and no case to account for it.
	Recover resource.ID `json:"recover,omitempty"`
	// Sweep, in place of a case, is how far a sweep has got.
	Sweep *Checkpoint `json:"sweep,omitempty"`
}

// Opposite is a case that takes this one back by the plan, and is already approved.
func (c *Case) Opposite(origin Origin, p Plan, by string, at time.Time) *Case {
	back := &Case{Resource: c.Resource, Subject: c.Subject, Limit: c.Limit, Action: c.Action, Origin: origin, Follows: c.ID, Ordered: true, Plan: p}
	back.Approval = &Approval{By: by, At: at, Plan: back.PlanHash()}
	return back
}

// Undoable reports whether the case left a change in place that can be taken back.
func (c *Case) Undoable() bool {
	return !c.Progress.LandedAt.IsZero() && !c.Reverses() && c.State != Failed
}
