package casefile

import (
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Watch says when patrol next looks at an instance and its volumes.
type Watch struct {
	Format  int         `json:"format"`
	Subject resource.ID `json:"subject"`
	// LookAt applies always, and AlarmLookAt while one of the subject's alarms is firing.
	LookAt      time.Time `json:"look_at,omitzero"`
	AlarmLookAt time.Time `json:"alarm_look_at,omitzero"`
	LookedAt    time.Time `json:"looked_at,omitzero"`
	// AlarmedAt is when an alarm last brought the subject to triage.
	AlarmedAt time.Time `json:"alarmed_at,omitzero"`
	// ReviewAt is when the subject is next searched for capacity to give back.
	ReviewAt time.Time `json:"review_at,omitzero"`
	// SurplusUSD is what AWS has really been charging it for surplus credits, as a monthly rate.
	SurplusUSD resource.USD `json:"surplus_usd,omitempty"`
	// MeterUntil is how long the budget covers the worst case of its first aid. It is zero if it has no Meter.
	MeterUntil time.Time `json:"meter_until,omitzero"`
	// Refusals are the fixes to it or its volumes that wait for room in the budget or in a quota.
	Refusals []Refusal `json:"refusals,omitempty"`
	// Throttles are the limits of it or its volumes that may call for a page.
	Throttles []Throttle `json:"throttles,omitempty"`
	// Idle counts looks in a row that found nothing to do, to back off by.
	Idle int `json:"idle,omitempty"`
	// Terms sums up the settings and modes at the last look; when they change, so may its conclusion.
	Terms string `json:"terms,omitempty"`
	// Volumes lets patrol release their budget once the subject is gone.
	Volumes []resource.ID `json:"volumes,omitempty"`
	// StoppedWithCase marks, in a large fleet, an instance that is stopped while it has an open case.
	StoppedWithCase bool `json:"stopped_with_case,omitempty"`
	// Retired marks a subject that is gone or no longer enrolled.
	Retired bool `json:"retired,omitempty"`
	// ClaimedUntil keeps other invocations away while one is looking.
	ClaimedUntil time.Time `json:"claimed_until,omitzero"`
	// Found is what the last look found in trouble, each as resource/limit, and Muted whether it passed any
	// resource over. They tell whether an alarm brings news.
	Found []string `json:"found,omitempty"`
	Muted bool     `json:"muted,omitempty"`
	// Check is the last batched read of the limits that have no alarm.
	Check Check `json:"check,omitzero"`
	// Agent is what the CloudWatch agent was reporting at AgentAt.
	Agent   []AgentSeries `json:"agent,omitempty"`
	AgentAt time.Time     `json:"agent_at,omitzero"`
}

// LookBy brings the next look forward to at, unless it comes sooner.
func (w *Watch) LookBy(at time.Time) {
	if at.Before(w.LookAt) {
		w.LookAt = at
	}
}

// AgentSeries names one of the CloudWatch agent's series.
type AgentSeries struct {
	Name       string            `json:"name"`
	Dimensions map[string]string `json:"dimensions"`
}
