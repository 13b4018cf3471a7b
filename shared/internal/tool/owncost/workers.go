package owncost

import (
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/workflow/patrol"
	"github.com/burstguard/burstguard/shared/settings"
)

// What one pass of one of patrol's workers takes for each slice: about a wait for its turn at EC2, and its cursor.
const (
	secondsPerSlice = 2
	writesPerSlice  = 2
)

// fansOut reports whether the fleet is too large for patrol to do without workers.
func fansOut(subjects []diagnose.Observation) bool {
	resources := 0
	for _, o := range subjects {
		resources += len(o.Resources())
	}
	return resources > patrol.DefaultSizes().SmallFleet
}

// workers is what patrol's workers add. It takes every pass to start on time and to read each watch, so it is an upper
// bound for a fleet whose passes run into each other.
func workers(s *settings.Settings, subjects float64) Items {
	passes := 0.0
	for _, duty := range casefile.Duties() {
		passes += hours * float64(time.Hour) / float64(duty.Every())
	}
	slices := passes * subjects / float64(patrol.DefaultSizes().Slice)
	var items Items
	items.add("Patrol's workers", passes, Invocations)
	items.add("Patrol's workers: run time", slices*secondsPerSlice*gigabytes(s.Footprint()), GBSeconds)
	items.add("Patrol's workers: steps", passes*transitionsPerStep, Transitions)
	items.add("Patrol's workers: reading the ledger", passes*subjects, TableReads)
	items.add("Patrol's workers: writing the ledger", slices*writesPerSlice, TableWrites)
	return items
}
