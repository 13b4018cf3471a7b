package rds

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Option prices a specification under a demand, with the surplus credits that a replay of it borrows.
func (d Database) Option(s resource.DatabaseSpec, demand Demand) casefile.Option {
	prices := d.Market.Prices
	fixed := prices.Hourly(TypeOf(d.Market.Types, s.Class))*resource.HoursPerMonth + prices.Storage(d.Engine, s.Storage)
	monthly, worst := fixed, fixed
	if cpu, unlimited, _ := Credits(s.Class); unlimited {
		cpu.SurplusUSD = float64(prices.Surplus)
		if hours := demand.Billed.Duration().Hours(); hours > 0 {
			credits, _ := cpu.Replay(bucket.Credits{}, bucket.Unlimited, demand.Billed)
			monthly += resource.USD(cpu.SurplusCost(credits.Owed()) / hours * resource.HoursPerMonth)
		}
		worst = monthly
		if s.Class != d.Spec.Class { // the budget answers only for surplus that a change brings on
			worst = fixed + resource.USD(cpu.HourlySurplusCost(1)*resource.HoursPerMonth)
		}
	}
	option := casefile.Option{Config: s.Config(), MonthlyUSD: monthly.Cents(), WorstCaseUSD: worst.Cents()}
	present := prices.Hourly(d.Type)
	option.Relief = plan.ReliefOf(d.Market.Cover, d.Market.DiscountPct, resource.TypeName(s.Class), present)
	return option
}

func (d Database) withStorage(s resource.VolumeSpec) resource.DatabaseSpec {
	return resource.DatabaseSpec{Class: d.Spec.Class, Storage: s}
}

func (d Database) withClass(class resource.DatabaseClass) resource.DatabaseSpec {
	return resource.DatabaseSpec{Class: class, Storage: d.Spec.Storage}
}

// needs is the IOPS and MiB/s that carry a demand with headroom, but no more than the class can pass.
func (d Database) needs(demand Demand, floor settings.Floor) (resource.IOPS, resource.MiBps) {
	const noise = 1e-3 // so that an error of rounding buys nothing
	class := catalog.LimitsOfInstance(d.Type, "")
	iops := min(demand.IOPS.Peak()*headroom, cmp.Or(class.EBSIOPS.Peak, math.Inf(1)))
	bytes := min(demand.Bytes.Peak()*headroom, cmp.Or(class.EBSBytes.Peak, math.Inf(1)))
	return max(resource.IOPS(math.Ceil(iops/100-noise)*100), resource.IOPS(floor.IOPS)),
		max(resource.MiBps(math.Ceil(bytes/mib-noise)), resource.MiBps(floor.ThroughputMiBps))
}

// raised is storage of the present size that comes nearest to those figures, and to what it has now. gp2 becomes gp3,
// and any other type stays, since a move to or from Provisioned IOPS can restart the database.
func (d Database) raised(iops resource.IOPS, throughput resource.MiBps) resource.VolumeSpec {
	from := d.Spec.Storage
	kind, has := from.Type, d.Engine.StorageLimits(from)
	if kind == resource.GP2 {
		kind = resource.GP3
	}
	if kind == resource.GP3 && d.Engine.is(sqlServer) { // the least ratio also holds for the autoscaling maximum
		iops = max(iops, resource.IOPS(d.MaxStorage+1)/2)
	}
	iops, throughput = max(iops, resource.IOPS(has.IOPS.Peak)), max(throughput, resource.MiBps(has.Bytes.Peak/mib))
	to := d.Engine.provision(kind, from.Size, iops, throughput)
	if from.IOPS > 0 && to.IOPS > from.IOPS { // RDS would round a smaller step up
		to = d.Engine.provision(kind, from.Size, max(to.IOPS, grown(from.IOPS)), throughput)
	}
	return to
}

// StorageOptions are the ways to carry a demand by changing the storage. Only the first is ever made unasked, and
// only if it has not lost.
func (d Database) StorageOptions(demand Demand, floor settings.Floor) []casefile.Option {
	from := d.Spec.Storage
	iops, throughput := d.needs(demand, floor)
	online := d.Option(d.withStorage(d.raised(iops, throughput)), demand)
	online.Lost = d.unfitStorage(online.Config.Database.Storage, demand)
	options := []casefile.Option{online}
	add := func(s resource.VolumeSpec, lost string) {
		if d.checkStorage(s) == nil && d.Engine.slower(s, from) == "" && !d.notSold(d.withStorage(s)) {
			option := d.Option(d.withStorage(s), demand)
			option.Lost = lost
			options = append(options, option)
		}
	}
	has := d.Engine.StorageLimits(from)
	iops, throughput = max(iops, resource.IOPS(has.IOPS.Peak)), max(throughput, resource.MiBps(has.Bytes.Peak/mib))
	if striped := d.Engine.facts().stripesFrom; from.Size < striped {
		add(d.Engine.provision(resource.GP3, max(striped, grown(from.Size)), iops, throughput),
			"grows the storage for good, and copies the data for hours")
	}
	if io2 := d.Engine.provision(resource.IO2, from.Size, iops, throughput); from.Type != resource.IO2 {
		if d.lifts(io2, demand) {
			add(io2, "is another kind of storage, and the move can restart the database")
		}
	}
	return options
}

// unfitStorage says why storage is no fix for a demand, or nothing if it is one.
func (d Database) unfitStorage(to resource.VolumeSpec, demand Demand) string {
	if err := d.checkStorage(to); err != nil {
		return "is refused: " + err.Error()
	}
	if slower := d.Engine.slower(to, d.Spec.Storage); slower != "" {
		return "is slower: it " + slower
	}
	switch {
	case !d.lifts(to, demand):
		return "is no faster"
	case d.notSold(d.withStorage(to)):
		return "is not offered with its class and engine version"
	}
	return ""
}

// lifts reports whether storage sustains more than the present one, at some limit that binds.
func (d Database) lifts(to resource.VolumeSpec, demand Demand) bool {
	is, was := d.Engine.StorageLimits(to), d.Engine.StorageLimits(d.Spec.Storage)
	return (demand.binds(settings.VolumeBurst) && is.IOPS.Refill > was.IOPS.Refill) ||
		(demand.binds(settings.VolumeIOPS) && is.IOPS.Peak > was.IOPS.Peak) ||
		(demand.binds(settings.VolumeThroughput) && is.Bytes.Peak > was.Bytes.Peak)
}

// ClassTerms narrow a search for a class.
type ClassTerms struct {
	Floor settings.Floor
	// Permits, if set, is the settings' list of instance types.
	Permits func(name string) bool
	// Memory, if set, asks for more than the database has.
	Memory resource.MiB
	// KeptMemory, if set, is all that it has to keep, since it took the rest only to use a reservation.
	KeptMemory resource.MiB
}

// ClassOptions replays a demand through every other class on offer that has a price and is of a like kind. Those
// that hold come first, the cheapest first, and each of the rest says why it lost.
func (d Database) ClassOptions(demand Demand, terms ClassTerms) (holding, lost []casefile.Option) {
	for _, t := range d.Market.Types {
		spec := d.withClass(classOf(t))
		if t.Name == d.Type.Name || !d.alike(t) || !d.offered(spec) || d.Market.Prices.Hourly(t) == 0 {
			continue
		}
		option := d.Option(spec, demand)
		option.Lost = cmp.Or(d.barred(t, terms), d.shortfall(t, demand))
		if option.Lost == "" {
			holding = append(holding, option)
		} else {
			lost = append(lost, option)
		}
	}
	// Of two at one price the newer comes first, and its name sorts later.
	byPrice := func(a, b casefile.Option) int {
		return cmp.Or(cmp.Compare(a.WeighedUSD().Cents(), b.WeighedUSD().Cents()),
			cmp.Compare(a.MonthlyUSD, b.MonthlyUSD), cmp.Compare(b.Config.Database.Class, a.Config.Database.Class))
	}
	slices.SortFunc(holding, byPrice)
	slices.SortFunc(lost, byPrice)
	return holding, lost
}

// alike keeps to plain, current classes of the same architecture, whose limits are all known.
func (d Database) alike(t resource.InstanceType) bool {
	plain := strings.ContainsAny(string(t.Name[:1]), "tmr") && !t.Xen() && !t.Metal() && !t.Name.Flex()
	sameArchitecture := slices.Contains(t.Architectures, resource.Arm) ==
		slices.Contains(d.Type.Architectures, resource.Arm)
	return plain && sameArchitecture && t.InstanceStore == d.Type.InstanceStore
}

// barred says why a class may not be chosen whatever the load, or nothing.
func (d Database) barred(t resource.InstanceType, terms ClassTerms) string {
	switch floor := terms.Floor; {
	case t.Memory < cmp.Or(terms.KeptMemory, d.Type.Memory):
		return "has less memory, on which its cache and max_connections depend"
	case t.Memory < terms.Memory:
		return "has too little memory for what is in swap"
	case t.VCPUs < min(floor.VCPUs, d.Type.VCPUs):
		return fmt.Sprintf("is below the policy's floor of %d vCPUs", floor.VCPUs)
	case terms.Permits != nil && !terms.Permits(string(t.Name)):
		return "is not allowed by instance_types"
	}
	return ""
}

// shortfall says at which limit a class would hold the demand back, or nothing. One that does not bind today only has
// to be no lower than it is.
func (d Database) shortfall(t resource.InstanceType, demand Demand) string {
	if t.Burstable && demand.binds(settings.CPUCeiling) {
		return "is burstable, and a full CPU hides how many surplus credits the load would need"
	}
	is, was := catalog.LimitsOfInstance(t, ""), catalog.LimitsOfInstance(d.Type, "")
	for _, link := range []struct {
		limit   settings.Limit
		is, was bucket.Bucket
	}{
		{settings.CPUCeiling, is.CPU, was.CPU},
		{settings.InstanceEBSIOPS, is.EBSIOPS, was.EBSIOPS},
		{settings.InstanceEBSThroughput, is.EBSBytes, was.EBSBytes},
		{settings.NetworkIn, is.Network, was.Network},
		{settings.NetworkOut, is.Network, was.Network},
	} {
		noLower := link.is.Refill >= link.was.Refill && link.is.Peak >= link.was.Peak && !demand.binds(link.limit)
		if !noLower && !carries(link.is, *demand.through(link.limit)) {
			return fmt.Sprintf("would hold the load back at its %s limit", link.limit)
		}
	}
	return ""
}
