package casefile

import (
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Status is how one limit stands.
type Status string

// The statuses, worst first.
const (
	Throttled    Status = "throttled"
	WillThrottle Status = "will-throttle"
	// Costly is an unlimited instance paying for surplus credits: a bill, not a slowdown.
	Costly Status = "costly"
	// Draining is a bucket that is falling but has time left.
	Draining Status = "draining"
	Unknown  Status = "unknown"
	Fine     Status = "fine"
)

// Confidence is how well the evidence rules out other explanations. A finding of low confidence is only advice.
type Confidence string

// The degrees of confidence.
const (
	High   Confidence = "high"
	Medium Confidence = "medium"
	Low    Confidence = "low"
)

// Finding is the state of one limit of one resource.
type Finding struct {
	Resource   resource.ID    `json:"resource"`
	Limit      settings.Limit `json:"limit"`
	Status     Status         `json:"status"`
	Confidence Confidence     `json:"confidence,omitempty"`
	Summary    string         `json:"summary"`
	Evidence   []string       `json:"evidence,omitempty"`
	// LevelPct is how full the bucket is. A ceiling has none.
	LevelPct *float64  `json:"level_pct,omitempty"`
	EmptyAt  time.Time `json:"empty_at,omitzero"`
	// Estimated marks a level or time that rests on a bucket size that AWS does not publish.
	Estimated bool `json:"estimated,omitempty"`
	// Lasting means that the trouble has gone on, or come back, enough to be worth a stop.
	Lasting bool `json:"lasting,omitempty"`
	// Load is what caused the trouble, and so what a fix has to be seen to carry.
	Load Load `json:"load,omitzero"`
}

// Load describes a workload by what it asks of one limit.
type Load struct {
	// Rate is the least that counts as this load, in vCPUs, or I/Os or bytes per second.
	Rate float64 `json:"rate,omitempty"`
	// Minutes is how long it lasts at a time, or zero if it has not been seen to end.
	Minutes float64 `json:"minutes,omitempty"`
}

// Binds reports whether the limit holds the workload back, now or soon.
func (f Finding) Binds() bool { return f.Status == Throttled || f.Status == WillThrottle }

// Actionable reports whether the finding calls for a plan.
func (f Finding) Actionable() bool { return f.Binds() || f.Status == Costly }

// Option is one configuration that the planner weighed.
type Option struct {
	Config resource.Config `json:"config"`
	// MonthlyUSD is the resource's list price under the replayed load, surplus credits included.
	MonthlyUSD resource.USD `json:"monthly_usd"`
	// WorstCaseUSD is the most that it can cost a month at list prices.
	WorstCaseUSD resource.USD `json:"worst_case_usd"`
	// BudgetOffsetUSD is what the budget adds to MonthlyUSD until first aid is metered. It goes by the present burst,
	// or if there is none by what was served, and not by the daily cycle.
	BudgetOffsetUSD resource.USD `json:"budget_offset_usd,omitempty"`
	Relief
	// Lost says why it was not chosen.
	Lost string `json:"lost,omitempty"`
	// RunMinutes and RunUSD describe one run of a batch workload.
	RunMinutes float64      `json:"run_minutes,omitempty"`
	RunUSD     resource.USD `json:"run_usd,omitempty"`
}

// Advise is the action of a case that only tells a person something.
const Advise settings.Action = "advise"

// SetMinimum is the means by which a group is pre-warmed.
const SetMinimum settings.Action = "set-minimum"

// Plan is the answer to a finding.
type Plan struct {
	// Action is the means. Unlimited stands for any change of credit mode.
	Action  settings.Action `json:"action"`
	Summary string          `json:"summary"`
	Before  Option          `json:"before"`
	After   Option          `json:"after,omitzero"`
	// Assumes words the load behind the price of a switch to unlimited credits, such as "while this load lasts".
	Assumes string `json:"assumes,omitempty"`
	// Fallbacks are tried in order if the instance cannot start as After.
	Fallbacks []Option `json:"fallbacks,omitempty"`
	// Others are the runners-up, each with the reason that it lost.
	Others []Option `json:"others,omitempty"`
	Notes  []string `json:"notes,omitempty"`
	// Interruption words what the change does to a database's availability, which depends on its deployment.
	Interruption string `json:"interruption,omitempty"`
	// ManagedBy names the infrastructure as code that describes the resource, if its tags show any.
	ManagedBy string `json:"managed_by,omitempty"`
	Edits     []Edit `json:"edits,omitempty"`
	// Cover is nil unless the plan changes a type that commitments may cover.
	Cover *Cover `json:"cover,omitempty"`
	// Needs is the size that a change of type asked for, whatever size was cheapest.
	Needs Size `json:"needs,omitzero"`
	// EventUSD is all that a pre-warm can cost, which the budget holds in place of a month of it.
	EventUSD resource.USD `json:"event_usd,omitempty"`
	// Members is the number of instances that a group's prices are for.
	Members int `json:"members,omitempty"`
	// NextBest means that the plan stands in for a better one that the budget refused.
	NextBest bool `json:"next_best,omitempty"`
	// WhileStopped means that the change is not worth a stop, and is made only while the instance is off anyway.
	WhileStopped bool `json:"while_stopped,omitempty"`
	// Need is the least value of a quota that would do, by which a partial approval is judged.
	Need float64 `json:"need,omitempty"`
}

// Edit is the same change in one tool's code.
type Edit struct {
	Tool string `json:"tool"`
	Text string `json:"text"`
}

// Targets are After and its fallbacks.
func (p Plan) Targets() []Option { return append([]Option{p.After}, p.Fallbacks...) }

// AddedUSD is the most that the plan can add to the monthly bill, whichever target it ends on. It is negative if
// it can only lower the worst case.
func (p Plan) AddedUSD() resource.USD {
	if p.EventUSD > 0 {
		return p.EventUSD
	}
	worst := p.After.TrueWorstUSD()
	for _, fallback := range p.Fallbacks {
		worst = max(worst, fallback.TrueWorstUSD())
	}
	return worst - p.Before.TrueWorstUSD()
}

// Ruling is what one guard says.
type Ruling string

// The rulings, mildest first.
const (
	Pass          Ruling = "pass"
	Wait          Ruling = "wait"
	NeedsApproval Ruling = "needs-approval"
	Refuse        Ruling = "refuse"
	AdviseOnly    Ruling = "advise-only"
	// Lapse means that the plan no longer describes the resource.
	Lapse Ruling = "lapse"
)

// Rule names a guard.
type Rule string

// Verdict is one guard's answer.
type Verdict struct {
	Rule   Rule   `json:"rule"`
	Ruling Ruling `json:"ruling"`
	// Reason says why, and for a refusal what a person can do instead.
	Reason string    `json:"reason,omitempty"`
	Until  time.Time `json:"until,omitzero"`
}
