package resource

// Group is an Auto Scaling group as last read.
type Group struct {
	ID       ID
	Tags     Tags
	Desired  int
	Min, Max int
	Zones    []string
	Members  []Member
	// Template is empty under a launch configuration or a mixed instances policy.
	Template Template
	Mixed    bool
	// Rebalances means that the group replaces a Spot member by itself when EC2 recommends it.
	Rebalances bool
}

// Member is one of a group's instances.
type Member struct {
	ID        ID
	Type      TypeName
	InService bool
}

// VersionChoice is how a group picks its template's version: one of the constants, or a number.
type VersionChoice string

// The choices that follow the template.
const (
	FollowLatest  VersionChoice = "$Latest"
	FollowDefault VersionChoice = "$Default"
)

// Pinned reports whether the choice is a version number.
func (v VersionChoice) Pinned() bool { return v != FollowLatest && v != FollowDefault }

// Template is the version of a launch template that a group launches from.
type Template struct {
	ID      string
	Name    string
	Tags    Tags
	Choice  VersionChoice
	Version int64

	Type TypeName
	// CreditMode is empty if the template leaves it to the family's default.
	CreditMode CreditMode
	// Volumes are by device. Whatever the template leaves to the image is zero.
	Volumes map[string]VolumeSpec
}

// Config is what the group launches, with the volume at one device if one is named.
func (g Group) Config(device string) Config {
	return Config{Type: g.Template.Type, CreditMode: g.Template.CreditMode, Device: device, Volume: g.Template.Volumes[device]}
}

// SizeConfig is the group's range.
func (g Group) SizeConfig() Config { return Config{Size: GroupSize{g.Min, g.Max}} }

// Behind counts the members that are not of the template's type.
func (g Group) Behind() int {
	count := 0
	for _, member := range g.Members {
		if member.Type != g.Template.Type {
			count++
		}
	}
	return count
}

// Refresh is an instance refresh.
type Refresh struct {
	// Status is Auto Scaling's word, and empty if there is no such refresh.
	Status string
	Reason string
	Result RefreshResult
}

// RefreshResult is how a refresh ended. It is empty while one is under way.
type RefreshResult string

// The results of a refresh.
const (
	Refreshed         RefreshResult = "refreshed"
	RefreshRolledBack RefreshResult = "rolled-back"
	RefreshFailed     RefreshResult = "failed"
)
