package scenario

import "github.com/burstguard/burstguard/shared/internal/model/resource"

// The limits of a scenario file. One that is built in Go has none.
const (
	// maxResources bounds the work of enrolling a fleet and of each round, however short the run.
	maxResources = 20_000
	// maxResourceDays bounds the metrics that a run keeps in memory.
	maxResourceDays = 100_000
	// maxNamed bounds the lists whose entries are compared with one another, or with every call.
	maxNamed = 5_000
	// maxSeriesSteps bounds what all series files add together.
	maxSeriesSteps = 5_000_000
	// maxRereadMiB bounds a file's size times its redeployments, for each of which it is read again.
	maxRereadMiB = 32
)

// The limits that a program which writes scenarios has to plan for.
const (
	MaxResourceDays = maxResourceDays
	MaxSeriesSteps  = maxSeriesSteps
)

// ResourceDays is the size of a run: its resources that have metrics, times its days with their history.
func (s *Scenario) ResourceDays() int {
	days := func(d Duration) float64 { return float64(min(d, longest)) / float64(resource.Day) }
	return int(float64(s.measured()) * (days(s.Duration) + days(s.History)))
}

// measured counts the resources that have metrics.
func (s *Scenario) measured() int {
	resources := len(s.Instances)
	for _, list := range s.standalone() {
		resources += len(list.resources)
	}
	for i := range s.Volumes {
		if s.Volumes[i].AttachedTo != "" {
			resources++
		}
	}
	for i := range s.Timeline {
		if s.Timeline[i].Launch != nil {
			resources++
		}
	}
	return resources
}

func (c *checker) size(s *Scenario, fileBytes int) {
	if count := s.measured(); count > maxResources {
		c.fail("instances", "the instances, attached volumes and other resources with metrics number %d, "+
			"and the limit is %d; use fewer", count, maxResources)
	}
	if size := s.ResourceDays(); size > maxResourceDays {
		c.fail("duration", "the instances and attached volumes times the days make %d, and the limit is %d; "+
			"use fewer, or a shorter run", size, maxResourceDays)
	}
	for _, list := range []struct {
		key    string
		length int
	}{
		{"alarms", len(s.Alarms)},
		{"faults", len(s.Faults)},
		{"groups", len(s.Groups)},
		{"target_groups", len(s.TargetGroups)},
		{"keys", len(s.Keys)},
		{"documents", len(s.Documents)},
		{"stacks", len(s.Stacks)},
		{"quotas", len(s.Quotas)},
		{"region_types", len(s.RegionTypes)},
		{"not_offered", len(s.NotOffered)},
	} {
		if list.length > maxNamed {
			c.fail(list.key, "has %d entries, and the limit is %d; use fewer", list.length, maxNamed)
		}
	}
	reread := 0
	for i := range s.Timeline {
		if s.Timeline[i].Settings != nil {
			reread += fileBytes
		}
	}
	if reread > maxRereadMiB<<20 {
		c.fail("timeline", "has %d entries with settings, and the limit for a file of this size is %d; use fewer",
			reread/fileBytes, maxRereadMiB<<20/fileBytes)
	}
}
