package casefile

import (
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Step names the next thing that a case's runner does.
type Step string

// FirstStep guards the change and begins it.
const FirstStep Step = "apply"

// Intent is a call that was about to be made and whose result is not on record.
type Intent struct {
	Call string    `json:"call"`
	At   time.Time `json:"at"`
	// Error is what came back, if that left it open whether the call took effect.
	Error string `json:"error,omitempty"`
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
	// Undrained are the targets that a rollback could not take out. They must still become healthy.
	Undrained []resource.Target `json:"undrained,omitempty"`
	// Reconfigured means that a setting of the instance has been changed, even if it has since been put back.
	Reconfigured bool `json:"reconfigured,omitempty"`
	// Token names what the case waits on: an SSM command, template version, instance refresh, quota request or backup.
	Token string `json:"token,omitempty"`
	// WayBack says how a deletion can be undone, and Leftovers are the snapshots of the image that it deletes.
	WayBack   string        `json:"way_back,omitempty"`
	Leftovers []resource.ID `json:"leftovers,omitempty"`
	// Setback is why the change was given up.
	Setback string `json:"setback,omitempty"`
	// Blameless means that a person's own act was why, so it is no sign that the change is bad.
	Blameless bool `json:"blameless,omitempty"`
	// HeldBack is why a stop was called off, to be tried again after a while.
	HeldBack string `json:"held_back,omitempty"`

	Rehearsal *Rehearsal `json:"rehearsal,omitempty"`
	// OutAt is the first drain or stop, and BackAt is when the resource was seen in service again.
	OutAt   time.Time `json:"out_at,omitzero"`
	BackAt  time.Time `json:"back_at,omitzero"`
	Trouble Trouble   `json:"trouble,omitzero"`
	// Unchecked means that the instance has not been seen to pass its status checks since its start.
	Unchecked bool `json:"unchecked,omitempty"`
	// LeftTo is the person who has taken over a case that was stuck.
	LeftTo string `json:"left_to,omitempty"`

	GroupProgress
}

// Rehearsal is how an instance stood when the calls of its change, and of the way back, were tried.
type Rehearsal struct {
	Running bool `json:"running,omitempty"`
	// Impaired means that it failed its status checks already.
	Impaired bool              `json:"impaired,omitempty"`
	Targets  []resource.Target `json:"targets,omitempty"`
	// Keys are the customer managed keys of its volumes, which only a real start can prove.
	Keys []string `json:"keys,omitempty"`
}

// StepInput is the input and the output of one step: the state of the state machine's execution.
type StepInput struct {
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
	// Drained is carried along for a Spot instance, which has no recovering tag to be brought back by.
	Drained *Drained `json:"drained,omitempty"`
	// Sweep, in place of a case, is how far a sweep has got.
	Sweep *Checkpoint `json:"sweep,omitempty"`
	// Duty, in place of a case, is the job of one of patrol's workers, and Worker is the name of its execution.
	Duty   Duty   `json:"duty,omitempty"`
	Worker string `json:"worker,omitempty"`
}

// Drained is all that an execution needs to put an instance back in its target groups while the ledger fails.
type Drained struct {
	Instance resource.ID       `json:"instance"`
	Targets  []resource.Target `json:"targets"`
	Since    time.Time         `json:"since"`
	PagedAt  time.Time         `json:"paged_at,omitzero"`
}

// Downtime words what the change costs, or has cost, in availability. It is empty where that has no meaning, as for
// most advice, a quota or a deletion.
func (c *Case) Downtime() string {
	ahead := c.State.Open() || c.State == Advised
	switch p, means := c.Progress, c.Operation(); {
	case c.Plan.After.Config.Stopped && (ahead || !p.StoppedAt.IsZero()):
		return "until it is started again"
	case means == settings.ResizeDatabase && p.DowntimeSeconds > 0:
		took := time.Duration(p.DowntimeSeconds) * time.Second
		return "part of the " + resource.Span(took) + " until it was seen available"
	case means == settings.ResizeDatabase && ahead:
		return c.interruption()
	case p.DowntimeSeconds > 0:
		downtime := time.Duration(p.DowntimeSeconds) * time.Second
		return resource.Span(downtime) + ", from the stop until the status checks passed"
	case means == settings.RefreshGroup:
		return "members are replaced in turn"
	case !p.DownAt.IsZero():
		return "stopped at " + p.DownAt.UTC().Format(time.RFC3339) + ", and not seen healthy since"
	case c.interruption() != "" && ahead && p.LandedAt.IsZero():
		return c.interruption()
	case c.interruption() != "" && c.State == Refused:
		return c.interruption() + ", if the change is made"
	case means == settings.ModifyDatabase && c.interruption() != "" && !p.LandedAt.IsZero():
		return c.interruption()
	case means == Advise, means == settings.RequestQuota, means == settings.Delete, means == settings.Evacuate:
		return ""
	}
	return "none"
}

// interruption is what making the change takes, or empty if it is made online.
func (c *Case) interruption() string {
	switch {
	case c.Plan.Interruption != "":
		return c.Plan.Interruption
	case c.Operation() == settings.ResizeDatabase: // the plan does not record the deployment
		return "one restart, or with Multi-AZ one failover"
	case c.Stops():
		return "one stop and start"
	}
	return ""
}
