package diagnose

import (
	"math"
	"slices"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// VCPUs is how many the instance has now.
func (o Observation) VCPUs() int {
	if o.Instance.VCPUs > 0 && !o.Type.Burstable {
		return min(o.Instance.VCPUs, o.Type.VCPUs)
	}
	return o.Type.VCPUs
}

// CPU is the vCPUs in use. Credits spent are preferred to percentages, since they mean the same on any type.
func (o Observation) CPU() Signal {
	id := o.Instance.ID
	spent := o.signal(id, resource.CreditUsage).scaled(bucket.TokensPerCredit)
	percent := o.signal(id, resource.CPUUtilization)
	if percent.Empty() {
		return spent
	}
	return percent.each(func(series resource.Series) resource.Series {
		var fromCredits resource.Series
		if series.Period == spent.History.Period {
			fromCredits = spent.History
		}
		used := series.Beside(fromCredits)
		// Each resize gives the vCPUs of the datapoints that began before it.
		next := 0
		fillUntil := func(end, vcpus int) {
			for ; next < end; next++ {
				if math.IsNaN(used[next]) {
					used[next] = series.Values[next] / 100 * float64(vcpus)
				}
			}
		}
		for _, resize := range o.Resizes {
			fillUntil(len(used)-len(series.Since(resize.At).Values), resize.VCPUsBefore)
		}
		fillUntil(len(used), o.VCPUs())
		series.Values = used
		return series
	})
}

// VolumeIOPS is a volume's I/Os per second.
func (o Observation) VolumeIOPS(id resource.ID) Signal {
	return o.signal(id, resource.VolumeReadOps).plus(o.signal(id, resource.VolumeWriteOps))
}

// VolumeBytes is a volume's bytes per second.
func (o Observation) VolumeBytes(id resource.ID) Signal {
	return o.signal(id, resource.VolumeReadBytes).plus(o.signal(id, resource.VolumeWriteBytes))
}

// EBSIOPS is the I/Os per second of all the instance's volumes.
func (o Observation) EBSIOPS() Signal {
	return o.ebsTotal(resource.EBSReadOps, resource.EBSWriteOps, o.VolumeIOPS)
}

// EBSBytes is the bytes per second of all the instance's volumes.
func (o Observation) EBSBytes() Signal {
	return o.ebsTotal(resource.EBSReadBytes, resource.EBSWriteBytes, o.VolumeBytes)
}

// ebsTotal adds the volumes up where EC2 reports no total, as on Xen.
func (o Observation) ebsTotal(read, write resource.Metric, ofVolume func(resource.ID) Signal) Signal {
	total := o.signal(o.Instance.ID, read).plus(o.signal(o.Instance.ID, write))
	if !total.Empty() {
		return total
	}
	for _, volume := range o.Volumes {
		total = total.plus(ofVolume(volume.ID))
	}
	return total
}

// Network is the instance's bytes per second, in and out.
func (o Observation) Network() (in, out Signal) {
	return o.signal(o.Instance.ID, resource.NetworkIn), o.signal(o.Instance.ID, resource.NetworkOut)
}

// Memory is the percentage in use, where the agent reports it, since the instance last had another type.
func (o Observation) Memory() resource.Series {
	return o.signal(o.Instance.ID, resource.MemoryUsed).since(o.limitsSince()).History
}

// CreditBalance is the CPU credit balance.
func (o Observation) CreditBalance() resource.Series {
	return o.signal(o.Instance.ID, resource.CreditBalance).History
}

// hiddenFactor is the guess at a demand that a ceiling hides. Doubling reaches eight times in a day's three changes.
const hiddenFactor = 2

// wanted estimates the demand behind a bucket that is draining or empty: the rate of the last burst.
func wanted(use Signal, b bucket.Bucket) float64 {
	bursting := func(v float64) bool { return v > b.Refill*(1+2*plateauBand) }
	for _, series := range []resource.Series{use.Recent, use.History} {
		var burst []float64
		for _, v := range slices.Backward(series.Values) {
			if bursting(v) {
				burst = append(burst, v)
			} else if len(burst) > 0 && !math.IsNaN(v) {
				break
			}
		}
		slices.Sort(burst)
		switch {
		case len(burst) > 4:
			return burst[len(burst)/2]
		case len(burst) > 0:
			return burst[len(burst)-1] // the others are blends of the burst's start and end
		}
	}
	if now := use.Finest().Last(plateauSpan).Mean(); now > b.Refill*(1+plateauBand/2) {
		return now
	}
	return b.Refill * hiddenFactor
}
