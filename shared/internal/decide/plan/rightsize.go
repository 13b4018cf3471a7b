package plan

import (
	"fmt"
	"math"
	"slices"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/decide/replay"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	// lowerHeadroom is kept on a peak when a ceiling is lowered. It is well above what sets a fix off, so that the
	// two never chase each other.
	lowerHeadroom = 1.5
	// leastOnlineSaving is what a change that stops nothing has to save in a month.
	leastOnlineSaving resource.USD = 1
)

func (in Input) rightSizedInstance(original resource.Config) (casefile.Plan, bool) {
	s := in.search(in.reducedDemand(original))
	s.newerOnly = slices.ContainsFunc(in.Diagnosis, diagnose.Reading.FillsAnyCPU)
	// Its load has been in trouble, so a move to a fixed type is the regret rule's to time.
	s.burstableOnly = original.Type == "" && in.hasOnlyFirstAid(in.Instance.ID)
	// Whichever is dearer prices the surplus: the whole history, or a last week that has grown.
	if s.demand.cpu.load.Mean() > s.pricing.Mean() {
		s.pricing = s.demand.cpu.load
	}
	before := s.option(in.Instance.Config())
	if _, priced := in.Prices.Hourly(in.Instance.Type); priced && in.mayResizeDown(original) {
		holding, lost := s.cheapest()
		ceiling := before.TrueUSD() - max(resource.USD(in.Settings.Limits.MinSavingUSD), leastOnlineSaving)
		holding = in.previousFirst(s, holding)
		holding = slices.DeleteFunc(holding, func(o casefile.Option) bool { return o.WeighedUSD() > ceiling })
		if len(holding) > 0 {
			p := s.resize(holding, lost, ceiling)
			p.Summary = fmt.Sprintf("resize to %s, %s", p.After.Config, priceChange(p.Before, p.After))
			return p, true
		}
	}
	standard := in.Instance.Config()
	standard.CreditMode = resource.Standard
	switched := in.Instance.CreditMode == resource.Unlimited && original.CreditMode == resource.Standard
	if !switched || !in.sustains(in.Instance.ID, standard) {
		return casefile.Plan{}, false
	}
	p := casefile.Plan{Action: settings.Unlimited, Before: before, After: s.option(standard)}
	p.Summary = fmt.Sprintf("go back to standard credits with no downtime, "+
		"ending the risk of up to %s a month in surplus", -p.AddedUSD())
	return p, true
}

// mayResizeDown leaves out what could not be stopped, and a fix that did not change the type.
func (in Input) mayResizeDown(original resource.Config) bool {
	return in.Instance.Lifecycle == "" && in.Instance.Group() == "" && original.Type != in.Instance.Type
}

// reducedDemand lets vCPUs and memory go back to what the owner had chosen. Below that, both take the agent's word for
// the memory, and the CPU must have twice its highest five minutes.
func (in Input) reducedDemand(original resource.Config) *demand {
	d := in.demand(diagnose.Reading{})
	memory := in.Memory()
	used := resource.MiB(float64(in.Type.Memory) * memory.Max() / 100 * headroom)
	if spec, raised := in.spec(original.Type); raised {
		d.vcpus = max(spec.VCPUs, min(d.vcpus, int(math.Ceil(d.cpu.peak*lowerHeadroom))))
		d.memory = max(spec.Memory, min(in.Type.Memory, used))
	} else if memory.Covered() >= memoryEvidence {
		d.vcpus = min(d.vcpus, max(int(math.Ceil(d.cpu.peak*2)), 1))
	}
	in.dropBorrowedSize(d)
	return d
}

// sustains reports whether the history of the instance's CPU, or of a volume, would have been served by a
// configuration with room to spare. It does not look at a change of instance type.
func (in Input) sustains(id resource.ID, config resource.Config) bool {
	if id.Kind() != resource.KindVolume {
		cpu, rated := bucket.CPUFor(string(config.Type))
		credits := cpu.Bucket()
		credits.Peak = math.Inf(1) // the mode does not change it
		return config.CreditMode != resource.Standard || (rated && carries(credits, in.CPU().History.Load()))
	}
	limits, ops, bytes := catalog.LimitsOfVolume(config.Volume), in.VolumeIOPS(id).History, in.VolumeBytes(id).History
	if config.Volume.Type.HDD() {
		random := bytes.Beside(ops)
		charged := bytes.Map(func(i int, v float64) float64 { return max(v, random[i]*catalog.HDDIOBytes) })
		return carries(limits.Bytes, charged.Load())
	}
	return carries(limits.IOPS, ops.Load()) && carries(limits.Bytes, bytes.Load())
}

// carries reports whether a bucket serves a load with half of it left at all times, which keeps clear of its alarm.
func carries(b bucket.Bucket, load bucket.Load) bool {
	return replay.Holds(replay.Headroom{Capacity: 2, Refill: headroom, Peak: headroom}.Usable(b), load)
}

func (in Input) rightSizedVolume(volume resource.Volume, original resource.VolumeSpec) (casefile.Plan, bool) {
	from, floor := volume.Spec, in.terms(volume.ID).Floor
	if from.Type.HDD() && original.Type == "" || from.Type == resource.Magnetic {
		return casefile.Plan{}, false
	}
	iops, bytes := in.VolumePeaks(volume.ID)
	want := ioRates{
		max(iops*lowerHeadroom, float64(floor.IOPS)),
		max(bytes*lowerHeadroom, resource.MiBps(floor.ThroughputMiBps).BytesPerSecond()),
	}
	// No option is below the volume's own spec, so that is set to the least that it may become.
	options := volumeOptions{volume: volume, prices: in.Prices}
	options.volume.Spec = original
	if original.Type == "" || original.Type.HDD() {
		options.volume.Spec = resource.VolumeSpec{}
	}
	var specs []resource.VolumeSpec
	durable := from.Type == resource.IO2 && (original.Type == "" || original.Type == resource.IO2)
	if !durable && !volume.MultiAttach {
		specs = append(specs, options.gp3(want, from.Size))
	}
	if from.Type == resource.IO1 || from.Type == resource.IO2 {
		specs = append(specs, options.provisioned(from.Type, want, from.Size))
	}
	specs = slices.DeleteFunc(specs, func(spec resource.VolumeSpec) bool { return !provides(spec, want) })
	original.Size = from.Size
	if original.Type.HDD() && in.sustains(volume.ID, resource.Config{Volume: original}) {
		specs = append(specs, original)
	}
	if previous := in.PreviousTarget.Volume; previous.Type.Provisioned() && provides(previous, want) {
		specs = []resource.VolumeSpec{previous}
	}
	p, found := in.cheaperVolume(volume, specs)
	if same, converts := in.likeForLike(volume); converts && (!found || same.After.TrueUSD() < p.After.TrueUSD()) {
		return same, true
	}
	return p, found
}

// likeForLike is a gp3 that gives all that a gp2 or io1 does. It lowers nothing, so it needs no evidence.
func (in Input) likeForLike(volume resource.Volume) (casefile.Plan, bool) {
	if kind := volume.Spec.Type; (kind != resource.GP2 && kind != resource.IO1) || volume.MultiAttach {
		return casefile.Plan{}, false
	}
	has, spec := catalog.LimitsOfVolume(volume.Spec), volumeOptions{volume: volume}.gp3(ioRates{}, volume.Spec.Size)
	if !provides(spec, ioRates{has.IOPS.Peak, has.Bytes.Peak * 0.99}) {
		return casefile.Plan{}, false
	}
	p, found := in.cheaperVolume(volume, []resource.VolumeSpec{spec})
	p.Summary += ", with no less IOPS or throughput"
	return p, found
}

func (in Input) cheaperVolume(volume resource.Volume, specs []resource.VolumeSpec) (casefile.Plan, bool) {
	options := volumeOptions{volume: volume, prices: in.Prices}
	p := casefile.Plan{Action: settings.ModifyVolume, Before: options.option(volume.Spec)}
	p.After = p.Before
	for _, spec := range specs {
		option := options.option(spec)
		if option.TrueUSD() < p.After.TrueUSD() && catalog.CheckSpec(spec, volume.Outpost) == nil {
			p.After = option
		}
	}
	p.Summary = volumeSummary(p)
	return p, p.Before.TrueUSD()-p.After.TrueUSD() >= leastOnlineSaving
}

// provides reports whether a spec sustains the rates.
func provides(spec resource.VolumeSpec, want ioRates) bool {
	limits := catalog.LimitsOfVolume(spec)
	return spec.Type != "" && limits.IOPS.Refill >= want.iops && limits.Bytes.Refill >= want.bytes
}

func sustained(spec resource.VolumeSpec) ioRates {
	limits := catalog.LimitsOfVolume(spec)
	return ioRates{limits.IOPS.Refill, limits.Bytes.Refill}
}
