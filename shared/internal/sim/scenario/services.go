package scenario

import "github.com/burstguard/burstguard/shared/internal/resource"

// ManagedKey is the AWS managed key for EBS, which exists without being listed and needs no grant.
const ManagedKey = "aws/ebs"

// Key is a customer managed KMS key. One that a volume names exists without being listed.
type Key struct {
	Name string `yaml:"name"`
	// Enabled is nil for true.
	Enabled *bool `yaml:"enabled"`
}

// TargetGroup is a load balancer's target group of instances.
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

// Document is an SSM command document. It succeeds except during its vetoes.
type Document struct {
	Name   string `yaml:"name"`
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

// Follows is how a group chooses the version of its launch template.
type Follows string

// The choices. Empty is latest.
const (
	FollowsLatest  Follows = "latest"
	FollowsDefault Follows = "default"
	FollowsPinned  Follows = "pinned"
)

// Group is an Auto Scaling group of the instances that name it. One that an instance names exists without being listed.
type Group struct {
	Name string `yaml:"name"`
	// Tags reach new members. If nil, they are the mode tag of the first member, and so are TemplateTags.
	Tags resource.Tags `yaml:"tags"`
	// Min and Max are nil for the number of members.
	Min     *int    `yaml:"min"`
	Max     *int    `yaml:"max"`
	Follows Follows `yaml:"follows"`
	// Template names the launch template, and is empty for the group's own name. The first group to name it shapes it.
	Template     string        `yaml:"template"`
	TemplateTags resource.Tags `yaml:"template_tags"`
	// Role is the template's instance role, if it has one.
	Role string `yaml:"role"`
	// MixedInstances takes the type from an override, so that the template's counts for nothing.
	MixedInstances bool `yaml:"mixed_instances"`
	// LaunchConfiguration leaves the group with no template.
	LaunchConfiguration bool `yaml:"launch_configuration"`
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
