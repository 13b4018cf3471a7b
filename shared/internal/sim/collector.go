package sim

import (
	"os"
	"runtime/debug"

	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

// CollectLessOften trades memory for speed in the whole process, until restore is called. A run keeps almost nothing
// of what it allocates. It does nothing if GOGC is set, or for a scenario whose metrics alone fill much memory.
func CollectLessOften(s *scenario.Scenario) (restore func()) {
	const percent, mostResourceDays = 400, 10_000
	if os.Getenv("GOGC") != "" || s.ResourceDays() > mostResourceDays {
		return func() {}
	}
	before := debug.SetGCPercent(percent)
	return func() { debug.SetGCPercent(before) }
}
