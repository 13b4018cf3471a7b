package patrol

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
)

// urgency sorts first for the subjects that are to be seen to first. What is in ALARM or throttled comes before all of
// them, since every round looks at that.
type urgency string

// Sizes of bucket that are not an instance's. Memory is under 2^30 MiB, so each class of instance takes 30 sizes.
const (
	burstableSizes = 0
	standaloneSize = 30
	fixedSizes     = 31
	unattachedSize = 99 // nothing can drain it
)

// urgencyOf puts the highest priority first, and then the smallest buckets: those of burstable instances, which hold
// CPU too, before the rest. Within a family every bucket grows with the size, for which memory stands in.
func (p Patrol) urgencyOf(o diagnose.Observation) urgency {
	size := unattachedSize
	switch doublings := bits.Len(uint(o.Type.Memory)); {
	case o.Standalone != nil:
		size = standaloneSize
	case o.Instance != nil && o.Type.Burstable:
		size = burstableSizes + doublings
	case o.Instance != nil:
		size = fixedSizes + doublings
	}
	priority := p.Settings.FundingFor(o.Tags(o.Subject)).Priority
	return urgency(fmt.Sprintf("%016x/%02d", uint64(math.MaxInt64)-uint64(priority), size))
}

// mostUrgentFirst returns the subjects in that order.
func (p Patrol) mostUrgentFirst(subjects fleet) fleet {
	ranks := make([]urgency, len(subjects))
	order := make([]int, len(subjects))
	for i, o := range subjects {
		ranks[i], order[i] = p.urgencyOf(o), i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(ranks[a], ranks[b]) })
	sorted := make(fleet, len(subjects))
	for i, from := range order {
		sorted[i] = subjects[from]
	}
	return sorted
}
