package rds

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/guard"
	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	// optimizeSpan is how long a change of storage is taken to block the next. AWS says only "several hours".
	optimizeSpan = 6 * time.Hour
	// growthMargin allows for data growing faster than it has.
	growthMargin = 1.25
	// growthHorizon covers the day for which a change counts, and the day of those that it delays.
	growthHorizon = 2 * resource.Day
	// leastAutoscale is the least that autoscaling adds.
	leastAutoscale resource.GiB = 10
)

// FreeStorageProbe is the metric that Surroundings.FreeStorage holds.
func (d Database) FreeStorageProbe() resource.Probe { return resource.Probes(d.ID, freeStorage)[0] }

// Autoscales reports whether storage autoscaling is on, and has room left.
func (d Database) Autoscales() bool { return d.MaxStorage > d.Spec.Storage.Size }

// dailyGrowth is the GiB a day by which free space falls, leaving out its jumps when the storage is grown.
func dailyGrowth(free resource.Series, size resource.GiB) float64 {
	leastJump := float64(max(size/20, leastAutoscale/2)) * gib
	var used float64
	var span time.Duration
	previous := -1
	for i, bytes := range free.Values {
		if math.IsNaN(bytes) || bytes == 0 { // a full disk hides the growth
			continue
		}
		if previous >= 0 && bytes-free.Values[previous] < leastJump {
			used += free.Values[previous] - bytes
			span += time.Duration(i-previous) * free.Period
		}
		previous = i
	}
	if span == 0 {
		return 0
	}
	return used / gib / span.Hours() * 24
}

// fillingDisk is storage that autoscaling has to keep ahead of its data.
type fillingDisk struct {
	size, most      resource.GiB
	usedGiB, perDay float64
}

// fillsIn replays autoscaling after a change made now, on top of earlier ones in the order of time. It reports whether
// the disk fills while RDS takes no change, and how soon.
func (d fillingDisk) fillsIn(now time.Time, earlier []time.Time) (time.Duration, bool) {
	reaches := func(usedGiB float64) time.Time {
		days := min((usedGiB-d.usedGiB)/(d.perDay*growthMargin), 365)
		return now.Add(time.Duration(max(days, 0) * float64(resource.Day)))
	}
	changes := append(slices.Clone(earlier), now)
	for size := d.size; size < d.most; size = max(grown(size), size+leastAutoscale) {
		due, full := reaches(float64(size)*(1-autoscalesAt)), reaches(float64(size))
		if due.Sub(now) > growthHorizon {
			break
		}
		possible := []time.Time{due, changes[len(changes)-1].Add(optimizeSpan)}
		if len(changes) >= ChangesPerDay {
			possible = append(possible, changes[len(changes)-ChangesPerDay].Add(resource.Day))
		}
		at := slices.MaxFunc(possible, time.Time.Compare)
		if at.After(full) {
			return full.Sub(now), true
		}
		changes = append(changes, at)
	}
	return 0, false
}

// roomToAutoscale keeps a change from blocking the autoscaling that a growing database needs. A slow database is
// better than one that is down with a full disk.
func roomToAutoscale(f facts) casefile.Verdict {
	free, size := f.DB.FreeStorage, f.DB.Spec.Storage.Size
	latest, known := free.Latest()
	perDay := max(dailyGrowth(free, size), dailyGrowth(free.Last(3*time.Hour), size))
	if !known || perDay <= 0 {
		return guard.Pass
	}
	disk := fillingDisk{
		size: max(size, f.target().Storage.Size), most: f.DB.MaxStorage,
		usedGiB: float64(size) - latest.Value/gib, perDay: perDay,
	}
	left, fills := disk.fillsIn(f.Now, f.storageChanges())
	if !fills {
		return guard.Pass
	}
	why := fmt.Sprintf("its data grows by %.0f GiB a day with %.0f GiB free, and a change now could keep storage "+
		"autoscaling waiting until the disk is full, in about %s; grow the storage first",
		perDay, latest.Value/gib, resource.Span(left))
	switch {
	case f.Case.Origin == casefile.FromUndo:
		return guard.Refuse("%s", why)
	case f.Undoing() || f.Case.Action.Lowers():
		return guard.WaitUntil(f.Now.Add(optimizeSpan), "%s", why)
	}
	return f.Ask("%s", why)
}

// AtPresentSize restates a plan to go back for storage that has grown since it was made, and cannot shrink.
func (d Database) AtPresentSize(p casefile.Plan) casefile.Plan {
	from, to := p.Before.Config.Database, p.After.Config.Database
	to.Storage.Size = d.Spec.Storage.Size
	if p.Action == settings.ResizeDatabase {
		to.Storage = d.Spec.Storage
	}
	restated := func(o casefile.Option, was, is resource.DatabaseSpec) casefile.Option {
		added := d.Market.Prices.Storage(d.Engine, is.Storage) - d.Market.Prices.Storage(d.Engine, was.Storage)
		o.Config = is.Config()
		o.MonthlyUSD, o.WorstCaseUSD = (o.MonthlyUSD + added).Cents(), (o.WorstCaseUSD + added).Cents()
		return o
	}
	p.Before, p.After = restated(p.Before, from, d.Spec), restated(p.After, p.After.Config.Database, to)
	p.Summary = fmt.Sprintf("go back to %s, at the size that it has grown to, %s",
		to, plan.PriceChange(p.Before, p.After))
	return p
}
