package diagnose

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	// alikeShare of a load's rate counts as the same load, since no two days are equal.
	alikeShare = 0.75
	// overrun is how much longer than before a load may last and still be expected to end.
	overrun = 1.25
)

// onVolumeCeiling reports whether the limit is a volume's fixed rate, not its bucket.
func (r Reading) onVolumeCeiling() bool {
	return r.Limit == settings.VolumeIOPS || r.Limit == settings.VolumeThroughput
}

// pressingRate is the use from which the load pushes against the limit.
func (r Reading) pressingRate() float64 {
	if r.onVolumeCeiling() {
		return r.Bucket.Peak * atCeiling
	}
	return r.Bucket.Refill * pressedShare
}

// busyPeriod is how long the load pushes against the limit at a time, or has so far if it is not known to end.
func (r Reading) busyPeriod() (length time.Duration, ends bool) {
	use, pressing := r.Use.History, r.pressingRate()
	within := make([]bool, len(use.Values))
	for i, rate := range use.Values {
		within[i] = rate >= pressing || (math.IsNaN(rate) && i > 0 && within[i-1])
	}
	return busyPeriods{within, use}.longest()
}

// lastPressing is the use over the day that ends when the load last pushed against the limit.
func (r Reading) lastPressing() resource.Series {
	use, pressing := r.Use.History, r.pressingRate()
	for i, rate := range slices.Backward(use.Values) {
		if rate >= pressing {
			return use.Slice(0, i+1).Last(resource.Day)
		}
	}
	return resource.Series{}
}

// troubleLoad describes the load behind a reading, so that a fix can later be judged under the same.
func (o Observation) troubleLoad(r Reading) casefile.Load {
	volume, _ := o.Volume(r.Resource)
	work, _ := o.work(r.Resource, r.Limit, volume.Spec)
	var load casefile.Load
	if length, ends := r.busyPeriod(); ends {
		load.Minutes = length.Minutes()
	}
	// Each moment weighs as much as it went over the limit, so a long quiet tail does not stand for a burst.
	type moment struct{ use, work, weight float64 }
	day, pressing := r.lastPressing(), r.pressingRate()
	moments := make([]moment, 0, len(day.Values))
	var total float64
	for i, done := range day.Beside(work) {
		if over := day.Values[i] - pressing; over >= 0 && done > 0 {
			moments = append(moments, moment{day.Values[i], done, over})
			total += over
		}
	}
	slices.SortFunc(moments, func(a, b moment) int { return cmp.Compare(a.use, b.use) })
	var passed float64
	for _, m := range moments {
		passed += m.weight
		if passed >= total/2 {
			load.Rate = m.work * min(max(pressing/m.use, alikeShare), pressedShare)
			break
		}
	}
	return load
}

// work is the five-minute series of what a limit holds back, in a unit that no fix changes. A volume is judged as the
// spec that it had in the trouble. With no limit, it is the resource's CPU or I/Os.
func (o Observation) work(id resource.ID, limit settings.Limit, troubled resource.VolumeSpec) (resource.Series, Unit) {
	switch {
	case o.Standalone != nil:
		g := o.Gauge(limit)
		return g.Use.History, g.Unit
	case limit == settings.VolumeThroughput || (limit == settings.VolumeBurst && troubled.Type.HDD()):
		return o.VolumeBytes(id).History, InMiBps
	case id.Kind() == resource.KindVolume:
		return o.VolumeIOPS(id).History, InIOPS
	case o.Instance == nil:
		return resource.Series{}, InGbps
	}
	in, out := o.Network()
	switch limit {
	case settings.InstanceEBSIOPS:
		return o.EBSIOPS().History, InIOPS
	case settings.InstanceEBSThroughput:
		return o.EBSBytes().History, InMBps
	case settings.NetworkIn:
		return in.History, InGbps
	case settings.NetworkOut:
		return out.History, InGbps
	case settings.NetworkFlow:
		return in.plus(out).History, InGbps
	}
	return o.CPU().History, InVCPUs
}

// lastHeld is the end of the last datapoint of a series that is 1 where a limit held the load back.
func lastHeld(held resource.Series) time.Time {
	for i, flag := range slices.Backward(held.Values) {
		if flag == 1 {
			return held.TimeOf(i + 1)
		}
	}
	return time.Time{}
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
