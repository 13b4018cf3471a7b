package scenario

import "github.com/burstguard/burstguard/shared/internal/model/resource"

// Follows is how a group chooses the version of its launch template.
type Follows string

// The choices. Empty is latest.
const (
	FollowsLatest  Follows = "latest"
	FollowsDefault Follows = "default"
	FollowsPinned  Follows = "pinned"
)

// Group is an Auto Scaling group. One that an instance names exists without being listed.
type Group struct {
	Name string `yaml:"name"`
	// Tags reach new members. They and TemplateTags are nil for the first member's mode tag.
	Tags resource.Tags `yaml:"tags"`
	// Min and Max are nil for the number of members.
	Min     *int    `yaml:"min"`
	Max     *int    `yaml:"max"`
	Follows Follows `yaml:"follows"`
	// Template names the launch template, which groups can share.
	Template     string        `yaml:"template"`
	TemplateTags resource.Tags `yaml:"template_tags"`
	// Role is the template's instance role.
	Role string `yaml:"role"`
	// MixedInstances takes the type from an override.
	MixedInstances bool `yaml:"mixed_instances"`
	// LaunchConfiguration leaves the group with no template.
	LaunchConfiguration bool `yaml:"launch_configuration"`
	// Protected and Standby list members that a refresh cannot replace.
	Protected []resource.ID `yaml:"protected"`
	Standby   []resource.ID `yaml:"standby"`
	// NoCapacityFor has the types whose launches fail.
	NoCapacityFor Patterns `yaml:"no_capacity_for"`
	// IgnoresTargetHealth keeps a member that fails its load balancer's checks.
	IgnoresTargetHealth bool `yaml:"ignores_target_health"`
	// HealthDataFrom is when the alarms on its health first have data.
	HealthDataFrom Duration `yaml:"health_data_from"`
	// VersionsNeedPassRole asks iam:PassRole of whoever adds a version. AWS's sources disagree.
	VersionsNeedPassRole bool `yaml:"versions_need_pass_role"`
}
