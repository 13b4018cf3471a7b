package patrol

import "github.com/burstguard/burstguard/shared/internal/aws/ec2api"

// Sizes say when patrol fans out, and in what pieces. Tests make them tiny.
type Sizes struct {
	// SmallFleet is the most resources that one invocation sees to by itself.
	SmallFleet int
	// Slice is how many subjects a worker holds at once, and Page how many items it asks a listing for.
	Slice, Page int
	// SlicesPerStep, if set, ends a worker's invocation before its deadline does.
	SlicesPerStep int
}

// DefaultSizes are those of the shipped function.
func DefaultSizes() Sizes {
	return Sizes{SmallFleet: 5000, Slice: ec2api.MaxFilterValues, Page: ec2api.MaxInstancesPage}
}

// A fleet that has shrunk can leave more alarms and watches behind than one invocation should hold.
func (s Sizes) mostAlarms() int  { return 4 * s.SmallFleet }
func (s Sizes) mostWatches() int { return 2 * s.SmallFleet }
