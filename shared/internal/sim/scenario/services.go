package scenario

import "github.com/burstguard/burstguard/shared/internal/model/resource"

// ManagedKey is the AWS managed key for EBS, which exists without being listed and needs no grant.
const ManagedKey = "aws/ebs"

// Key is a customer managed KMS key. One that a volume names exists without being listed.
type Key struct {
	Name string `yaml:"name"`
	// Enabled is nil for true.
	Enabled *bool `yaml:"enabled"`
}

// TargetGroup is a load balancer's target group. Its ARN ends in targetgroup/NAME/0123456789abcdef.
type TargetGroup struct {
	Name string `yaml:"name"`
	// Port is zero for 80.
	Port int `yaml:"port"`
	// Drain is the deregistration delay, and nil for five minutes.
	Drain   *Duration     `yaml:"drain"`
	Targets []resource.ID `yaml:"targets"`
	// Tags are those of its load balancer, which has the same name.
	Tags resource.Tags `yaml:"tags"`
}

// Document is an SSM command document.
type Document struct {
	Name string `yaml:"name"`
	// Vetoes are when it fails.
	Vetoes []Span `yaml:"vetoes"`
}

// Span is a part of the run, counted from the start. A zero Until is never.
type Span struct {
	From  Duration `yaml:"from"`
	Until Duration `yaml:"until"`
}

// Covers reports whether the span holds a time counted from the start.
func (s Span) Covers(elapsed Duration) bool {
	return elapsed >= s.From && (s.Until == 0 || elapsed < s.Until)
}

// Tenancy is whose hardware an instance runs on.
type Tenancy string

// The tenancies. Empty is default.
const (
	TenancyDefault   Tenancy = "default"
	TenancyDedicated Tenancy = "dedicated"
	TenancyHost      Tenancy = "host"
)

// CPUOptions leave an instance with fewer vCPUs than its type has.
type CPUOptions struct {
	Cores   int `yaml:"cores"`
	Threads int `yaml:"threads_per_core"`
}

// VCPUs is zero where there are no options.
func (o CPUOptions) VCPUs() int { return o.Cores * o.Threads }
