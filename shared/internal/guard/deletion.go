package guard

import (
	"time"

	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Deletion gives the verdicts on a deletion that do not depend on the resource. Only sweep.mode counts here, and
// deletions have a limit of their own, so that a sweep never uses up the changes that first aid needs.
func Deletion(f Facts) []casefile.Verdict {
	return judge(f, []rule{
		{"mode", sweepMode}, {"freeze", freeze}, {"pause", pause}, {"breaker", breaker}, {"jump", jump}, {"lock", lock}, {"deletions-per-day", deletionRate},
	})
}

func sweepMode(f Facts) casefile.Verdict {
	switch f.Settings.Sweep.Mode {
	case settings.Auto:
		return pass
	case settings.Approve:
		return f.ask("sweep.mode is approve")
	}
	return verdict(casefile.AdviseOnly, "sweep.mode is observe")
}

func jump(f Facts) casefile.Verdict {
	if halt := f.Fleet.SweepHalted; halt != nil {
		return waitUntil(f.Now.Add(time.Hour), "the sweep is halted: %s; `burstguard resume` lets it go on", halt.Reason)
	}
	return pass
}

func deletionRate(f Facts) casefile.Verdict {
	recent, limit := f.Fleet.OtherDeletions(f.Case.ID, f.Now), f.Settings.Limits.DeletionsPerDay
	if len(recent) < limit {
		return pass
	}
	until := f.Now.Add(resource.Day)
	if len(recent) > 0 {
		until = recent[0].Add(resource.Day)
	}
	return waitUntil(until, "limits.deletions_per_day of %d is reached", limit)
}
