package rds

import (
	"slices"

	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/commitment"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// leastOnlineSaving a month is worth a change of storage.
const leastOnlineSaving resource.USD = 1

// Downsize implements family.Rules.
func (Rules) Downsize(in plan.Input, id resource.ID) plan.Reduction { return plan.Downsize(in, id) }

// RightSized implements plan.Sizer. Storage is lowered only by what a fix added, and a class keeps the memory
// that it needed.
func (d Database) RightSized(in plan.Input, original resource.Config) (casefile.Plan, bool) {
	demand := served(in.Observation)
	if d.NotJudged() != "" || len(demand.CPU) == 0 {
		return casefile.Plan{}, false
	}
	p, found := d.lowerStorage(in, demand, original.Database.Storage)
	if !found && original.Database.Class != d.Spec.Class {
		p, found = d.cheaperClass(in, demand)
	}
	if found {
		d.finish(&p)
	}
	return p, found
}

func (d Database) lowerStorage(in plan.Input, demand Demand, original resource.VolumeSpec) (casefile.Plan, bool) {
	from := d.Spec.Storage
	if original == (resource.VolumeSpec{}) || !d.Engine.Adjustable(from) || len(demand.IOPS) == 0 {
		return casefile.Plan{}, false
	}
	iops, throughput := d.needs(demand, in.Settings.TermsFor(d.TagSet).Floor)
	for _, least := range []resource.VolumeSpec{original, d.SourceSpec.Storage} {
		limits := d.Engine.StorageLimits(least)
		iops = max(iops, resource.IOPS(limits.IOPS.Peak))
		if from.Type == resource.GP3 {
			throughput = max(throughput, resource.MiBps(limits.Bytes.Peak/mib))
		}
	}
	to := d.Engine.provision(from.Type, from.Size, iops, throughput)
	to.IOPS, to.Throughput = min(to.IOPS, from.IOPS), min(to.Throughput, from.Throughput)
	p := d.storageChange(d.Option(d.Spec, demand), d.Option(d.withStorage(to), demand))
	return p, d.checkStorage(to) == nil && p.Before.TrueUSD()-p.After.TrueUSD() >= leastOnlineSaving
}

func (d Database) cheaperClass(in plan.Input, demand Demand) (casefile.Plan, bool) {
	// Surplus is priced by the busiest week, so that a quiet one does not win it a burstable class.
	for rest := demand.CPU; len(rest) > 0; rest = rest[:len(rest)-len(rest.Last(week))] {
		if one := rest.Last(week); one.Duration() >= week && one.Mean() > demand.Billed.Mean() {
			demand.Billed = one
		}
	}
	before := d.Option(d.Spec, demand)
	terms := d.classTerms(in)
	terms.KeptMemory = d.keptMemory(in.Record(d.ID), terms.Floor)
	holding, _ := d.ClassOptions(demand, terms)
	source := TypeOf(d.Market.Types, d.SourceSpec.Class)
	holding = slices.DeleteFunc(holding, func(o casefile.Option) bool {
		return smaller(TypeOf(d.Market.Types, o.Config.Database.Class), source)
	})
	if len(holding) == 0 {
		return casefile.Plan{}, false
	}
	p := d.resize(before, plan.WithoutDearEndings(holding, before, in.Settings)[0])
	p.Needs.Memory = terms.KeptMemory
	saving := before.TrueUSD() - p.After.WeighedUSD()
	return p, saving > 0 && saving >= resource.USD(in.Settings.Limits.MinSavingUSD)
}

// keptMemory is the class's memory, less what was taken only to use a reservation and no policy's floor asks for.
func (d Database) keptMemory(record *casefile.Record, floor settings.Floor) resource.MiB {
	change, leans := record.Leans(resource.TypeName(d.Spec.Class))
	if !leans || change.Leaning.Needs.Memory == 0 {
		return d.Type.Memory
	}
	return min(d.Type.Memory, max(change.Leaning.Needs.Memory, resource.MiB(floor.MemoryGiB*1024)))
}

// Cover implements plan.Quoted.
func (d Database) Cover() *commitment.Quote { return d.Market.Cover }

// lowersBelow reports whether storage would fall under a policy's floor.
func (d Database) lowersBelow(to resource.VolumeSpec, floor settings.Floor) bool {
	is, was := d.Engine.StorageLimits(to), d.Engine.StorageLimits(d.Spec.Storage)
	return is.IOPS.Refill < min(was.IOPS.Refill, float64(floor.IOPS)) ||
		is.Bytes.Refill < min(was.Bytes.Refill*alikeShare, float64(floor.ThroughputMiBps)*mib)
}
