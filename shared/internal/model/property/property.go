// Package property says where a resource's settings stand in Terraform and in CloudFormation. Each family declares
// its own places, in its properties.go.
package property

import (
	"slices"
	"strings"
)

// Setting is something of a resource that code can set.
type Setting string

// The settings. A database's class is its InstanceType, and its storage has the settings of a volume.
const (
	InstanceType   Setting = "instance type"
	CreditMode     Setting = "credit mode"
	Weighting      Setting = "bandwidth weighting"
	PlacementGroup Setting = "placement group"

	Device     Setting = "device"
	VolumeType Setting = "volume type"
	Size       Setting = "size"
	IOPS       Setting = "IOPS"
	Throughput Setting = "throughput"

	ThroughputMode Setting = "throughput mode"

	MinSize         Setting = "minimum size"
	MaxSize         Setting = "maximum size"
	DesiredCapacity Setting = "desired capacity"
)

// Numeric reports whether the setting's value is a number. Any other is text.
func (s Setting) Numeric() bool {
	return slices.Contains([]Setting{Size, IOPS, Throughput, MinSize, MaxSize, DesiredCapacity}, s)
}

// Path leads to a property. Its dots are nesting: blocks in Terraform, and mappings in CloudFormation.
type Path string

// Item stands in a CloudFormation path for one item of a list, whose index only the code knows.
const Item = "<index>"

// Steps are the names along the path. The empty path has none.
func (p Path) Steps() []string {
	return strings.FieldsFunc(string(p), func(c rune) bool { return c == '.' })
}

// Names are the paths of settings, from their block.
type Names map[Setting]Path

// Spelling is how one tool writes a place. It is zero if the tool has no such place.
type Spelling struct {
	// Type is that of the resource that holds the place.
	Type string
	// Block leads from the resource's arguments, or its Properties, to the place. It is empty for their top level.
	Block Path
	// Names lacks the settings that the tool cannot set here.
	Names Names
	// Replacing are the settings that cannot be edited here without replacing the resource of that Type.
	Replacing []Setting
}

// Path is the whole path of a setting, with its block. It is empty if the tool cannot set that here.
func (s Spelling) Path(setting Setting) Path {
	name := s.Names[setting]
	if name == "" || s.Block == "" {
		return name
	}
	return s.Block + "." + name
}

// Replaces reports whether editing the setting here replaces the resource.
func (s Spelling) Replaces(setting Setting) bool { return slices.Contains(s.Replacing, setting) }

// Place is a resource type, or a block inside one, in which code can describe a resource.
type Place struct {
	Terraform, CloudFormation Spelling
}
