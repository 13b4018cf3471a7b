package rds

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	lookAgain = 15 * time.Minute
	// A class stands in for one that RDS has no capacity of, if it costs no more than fallbackShare of it.
	fallbackShare = 1.15
	mostFallbacks = 2
	mostOthers    = 3
	// autoscalesAt is the share of free space at which storage autoscaling begins.
	autoscalesAt = 0.1
)

// Plan implements family.Rules.
func (Rules) Plan(in plan.Input, r diagnose.Reading) plan.Result {
	d, demand := Of(in.Observation), wanted(in.Observation, in.Diagnosis, r)
	if d.NotJudged() != "" {
		return d.adviseUnknown()
	}
	var result plan.Result
	surer := func(other diagnose.Reading) bool {
		return other.Binds() && other.Confidence != casefile.Low && diagnose.Chained(other.Limit, r.Limit)
	}
	switch {
	case r.Confidence == casefile.Low && slices.ContainsFunc(in.Diagnosis, surer):
		result = plan.Watching(d.Option(d.Spec, demand), time.Hour, "another limit on the same load comes first")
	case onDisk(r.Limit) && d.shortOfMemory(in.Observation) != "":
		result = d.forMemory(in, r)
	case onStorage(r.Limit):
		result = d.forStorage(in, demand)
	case r.Limit == settings.CPUSurplus:
		result = d.forSurplus(in, demand)
	default:
		result = d.forClass(in, r, demand, d.classTerms(in))
	}
	if p := &result.Plan; p.Action != casefile.Advise && r.Confidence == casefile.Low && !in.Forced {
		adviseOnly(p, "the evidence is too weak to act on")
	}
	d.finish(&result.Plan)
	if r.Limit == settings.CPUSurplus {
		plan.WithholdIfUnknown(&result)
	}
	return result
}

// finish turns a change that burstguard never makes into advice, and says what the prices rest on.
func (d Database) finish(p *casefile.Plan) {
	prices := d.Market.Prices
	switch why := d.onlyAdvised(); {
	case p.Action == casefile.Advise:
	case why != "":
		adviseOnly(p, why)
	case p.Action != settings.ResizeDatabase:
	case d.ChosenCores:
		adviseOnly(p, "its cores or threads are set by hand, and have to be chosen anew for another class")
	case prices.Fallback && d.Engine.commercial():
		adviseOnly(p, "the Price List could not be read, and the built-in prices hold no licence")
	}
	p.Disclose(d.Market.Cover)
	if prices.Fallback {
		p.Notes = append(p.Notes, "prices are the built-in us-east-1 list prices of MySQL, not live ones")
	}
	if prices.Hourly(d.Type) == 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("the price of %s is not known, and is left out", d.Spec.Class))
	}
}

func adviseOnly(p *casefile.Plan, because string) {
	p.Action, p.Fallbacks = casefile.Advise, nil
	p.Summary = fmt.Sprintf("%s; burstguard leaves that to you, because %s", p.Summary, because)
}

func (d Database) classTerms(in plan.Input) ClassTerms {
	return ClassTerms{Floor: in.Settings.TermsFor(d.TagSet).Floor, Permits: in.Settings.InstanceTypes.Permits}
}

func (d Database) forStorage(in plan.Input, demand Demand) plan.Result {
	before := d.Option(d.Spec, demand)
	if d.aboutToAutoscale(in.Observation) && !in.Forced {
		return plan.Watching(before, lookAgain,
			"its storage is nearly full, and a change now would keep autoscaling from growing it for hours")
	}
	floor := in.Settings.TermsFor(d.TagSet).Floor
	options := d.StorageOptions(demand, floor)
	if options[0].Lost != "" {
		return d.storageAdvice(before, options)
	}
	p := d.storageChange(before, options[0])
	p.Others = options[1:]
	if in.Fits != nil {
		p = d.storageThatFits(in, p, demand)
	}
	limits := d.Engine.StorageLimits(p.After.Config.Database.Storage)
	if p.Action != casefile.Advise && (!carries(limits.IOPS, demand.IOPS) || !carries(limits.Bytes, demand.Bytes)) {
		p.Notes = append(p.Notes, "this helps, but a replay of the load leaves it less than the usual fifth to spare")
	}
	return plan.Result{Plan: p, Ready: true}
}

// storageThatFits takes a plan's raise back a tenth at a time, until the budget has room for it.
func (d Database) storageThatFits(in plan.Input, best casefile.Plan, demand Demand) casefile.Plan {
	from, to := d.Spec.Storage, best.After.Config.Database.Storage
	for tenths := 10; tenths >= 0; tenths-- {
		less := d.raised(
			from.IOPS+(to.IOPS-from.IOPS)*resource.IOPS(tenths)/10,
			from.Throughput+(to.Throughput-from.Throughput)*resource.MiBps(tenths)/10)
		p := d.storageChange(best.Before, d.Option(d.withStorage(less), demand))
		if d.unfitStorage(less, demand) == "" && in.Fits(p.Before, p.After) {
			return p
		}
	}
	return plan.Advice(best.Before, "no faster storage fits the budget").Plan
}

func (d Database) aboutToAutoscale(o diagnose.Observation) bool {
	size := d.Spec.Storage.Size
	free, known := o.Signal(freeStorage).History.Latest()
	return known && d.MaxStorage >= grown(size) && free.Value <= float64(size)*gib*autoscalesAt
}

func (d Database) storageChange(before, after casefile.Option) casefile.Plan {
	p := casefile.Plan{Action: settings.ModifyDatabase, Before: before, After: after}
	from, to := d.Spec.Storage, after.Config.Database.Storage
	downtime := "with no downtime"
	if mayRestart(from, to) {
		downtime = "which can restart the database"
		p.Interruption = "possibly " + d.interruption()
	}
	p.Summary = fmt.Sprintf("change its storage to %s, %s, %s", to, downtime, plan.PriceChange(before, after))
	p.Notes = append(p.Notes, "RDS then optimizes the storage for hours, and takes no other storage change meanwhile")
	if to.Size > from.Size {
		p.Notes = append(p.Notes, "storage never shrinks, so an undo keeps the new size")
	}
	if d.Engine.volumes(to.Size) != d.Engine.volumes(from.Size) {
		p.Notes = append(p.Notes, "at this size RDS copies the data to four volumes, with hours of heavy I/O")
	}
	return p
}

// mayRestart reports whether a change of type leaves General Purpose, Provisioned IOPS or magnetic storage for another.
func mayRestart(from, to resource.VolumeSpec) bool {
	general := func(s resource.VolumeSpec) bool { return s.Type == resource.GP2 || s.Type == resource.GP3 }
	return general(from) != general(to) || (from.Type == resource.Magnetic) != (to.Type == resource.Magnetic)
}

// storageAdvice prices the changes that only a person may ask for.
func (d Database) storageAdvice(before casefile.Option, options []casefile.Option) plan.Result {
	online, asked := options[0], slices.Clone(options[1:])
	why := fmt.Sprintf("%s %s", online.Config.Database.Storage, online.Lost)
	if online.Config == before.Config {
		why = fmt.Sprintf("%d GiB of %s can be given no more", d.Spec.Storage.Size, d.Spec.Storage.Type)
	}
	if len(asked) == 0 {
		return plan.Advice(before, "%s; lower the load, or spread it over replicas", why)
	}
	slices.SortFunc(asked, func(a, b casefile.Option) int { return cmp.Compare(a.TrueUSD(), b.TrueUSD()) })
	best := asked[0]
	result := plan.Advice(before, "%s; %s would help, %s, but it %s, so ask for it with a Remediate event",
		why, best.Config.Database.Storage, plan.PriceChange(before, best), best.Lost)
	best.Lost = ""
	result.Plan.After, result.Plan.Others = best, asked[1:]
	if online.Config != before.Config {
		result.Plan.Others = append(result.Plan.Others, online)
	}
	return result
}

// forMemory asks no more of the disk than it has, since that load goes once the cache is back.
func (d Database) forMemory(in plan.Input, r diagnose.Reading) plan.Result {
	demand, terms := served(in.Observation), d.classTerms(in)
	terms.Memory = d.memoryWanted(in.Observation)
	r.Lasting = true // unlike a burst of load, a shortage of memory does not pass
	result := d.forClass(in, r, demand, terms)
	result.Plan.Notes = append(result.Plan.Notes,
		d.shortOfMemory(in.Observation)+", so faster storage would only hide the cause")
	return result
}

// forClass waits for trouble to last, since a change of class interrupts the database.
func (d Database) forClass(in plan.Input, r diagnose.Reading, demand Demand, terms ClassTerms) plan.Result {
	p := d.classChange(in, demand, terms)
	if p.Action != casefile.Advise && !r.Lasting && !in.Forced {
		return plan.Watching(p.Before, lookAgain, "the trouble has not lasted long enough; if it does, %s", p.Summary)
	}
	return plan.Result{Plan: p, Ready: true}
}

// forSurplus changes the class only to save money, since an empty balance does not slow the database.
func (d Database) forSurplus(in plan.Input, demand Demand) plan.Result {
	p := d.classChange(in, demand, d.classTerms(in))
	switch {
	case p.Action == casefile.Advise:
	case p.Before.TrueUSD()-p.After.WeighedUSD() < resource.USD(in.Settings.Limits.MinSavingUSD):
		return plan.Watching(p.Before, resource.Day,
			"it is not slowed, and no class with as much memory would save enough on its surplus credits")
	case demand.Billed.Duration() < resource.Day && !in.Forced:
		return plan.Watching(p.Before, 6*time.Hour, "if a whole day shows this load, %s", p.Summary)
	}
	return plan.Result{Plan: p, Ready: true}
}

// classChange is the plan for the cheapest class that holds, or advice if there is none.
func (d Database) classChange(in plan.Input, demand Demand, terms ClassTerms) casefile.Plan {
	before := d.Option(d.Spec, demand)
	switch {
	case len(d.Market.Offers) == 0:
		return plan.Advice(before, "it needs another class, but those on offer could not be read").Plan
	case d.Market.Prices.Hourly(d.Type) == 0:
		return plan.Advice(before, "it needs another class, but there is no price to compare them with").Plan
	}
	holding, lost := d.ClassOptions(demand, terms)
	if in.Fits != nil {
		holding = slices.DeleteFunc(holding, func(o casefile.Option) bool { return !in.Fits(before, o) })
	}
	holding = plan.WithoutDearEndings(holding, before, in.Settings)
	if len(holding) == 0 {
		p := plan.Advice(before, "no class that it may have carries the load; lower it, or add a replica").Plan
		p.Others = lost[max(len(lost)-mostOthers, 0):]
		return p
	}
	// A plan that has waited for its window keeps its target for as long as that holds.
	chosen := max(slices.IndexFunc(holding, func(o casefile.Option) bool { return o.Config == in.PreviousTarget }), 0)
	p := d.resize(before, holding[chosen])
	p.Needs.Memory = max(terms.Memory, d.keptMemory(in.Record(d.ID), terms.Floor))
	for _, other := range slices.Delete(holding, chosen, chosen+1) {
		standsIn := in.Fits == nil && other.TrueWorstUSD() <= p.After.TrueWorstUSD()*fallbackShare &&
			(other.TrueUSD() < before.TrueUSD() || p.After.TrueUSD() >= before.TrueUSD())
		if standsIn && len(p.Fallbacks) < mostFallbacks {
			p.Fallbacks = append(p.Fallbacks, other)
		} else if len(p.Others) < mostOthers {
			other.Lost = "is dearer"
			p.Others = append(p.Others, other)
		}
	}
	cheaper := slices.DeleteFunc(lost, func(o casefile.Option) bool { return o.TrueUSD() > p.After.TrueUSD() })
	p.Others = append(p.Others, cheaper[max(len(cheaper)-mostOthers, 0):]...)
	return p
}

func (d Database) resize(before, after casefile.Option) casefile.Plan {
	summary := []string{
		"change its class to " + string(after.Config.Database.Class), d.Downtime(), plan.PriceChange(before, after),
	}
	return casefile.Plan{
		Action: settings.ResizeDatabase, Before: before, After: after, Summary: strings.Join(summary, ", "),
		Interruption: d.interruption(),
		Notes:        []string{"connections drop and its cache starts cold"},
	}
}
