package resource

import "time"

// TargetState is a target's health, as Elastic Load Balancing spells it.
type TargetState string

// The target states that matter around a stop. One that is not registered has none.
const (
	TargetHealthy  TargetState = "healthy"
	TargetDraining TargetState = "draining"
)

// Target is an instance's place in a load balancer's target group.
type Target struct {
	Group string      `json:"group"` // its ARN
	Port  int         `json:"port"`
	State TargetState `json:"state"`
	// DrainSeconds is the group's deregistration delay.
	DrainSeconds int `json:"drain_seconds"`
	// HealthyOthers counts the group's healthy targets on other instances, when it was read.
	HealthyOthers int `json:"-"`
}

// Drain is how long the target takes to leave its group.
func (t Target) Drain() time.Duration { return time.Duration(t.DrainSeconds) * time.Second }

// Key is a KMS key that encrypts a volume.
type Key struct {
	ARN string
	// Unreadable says why the key could not be described, which a key policy that shuts us out would cause.
	Unreadable string
	AWSManaged bool
	Enabled    bool
}
