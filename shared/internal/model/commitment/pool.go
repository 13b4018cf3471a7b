package commitment

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Pool is a region's running instances, or its databases, with the commitments that they share.
type Pool struct {
	Running []Use
	// Resting is stopped but likely to run again, as for the night, and so keeps its claim on commitments.
	Resting      []Use
	Reservations []Reservation
	Plans        []SavingsPlan
	// Protected are the families whose usage others' commitments are taken to cover whole.
	Protected []string
	// Coverage includes what Reservations and Plans cover. The rest of it is others' doing.
	Coverage Coverage
	// List is the hourly On-Demand price, or zero if it is not known.
	List func(Usage) resource.USD
	// Units, if set, is the normalization factor of a type whose name gives none, such as m5.metal.
	Units func(resource.TypeName) float64
}

// Bill is a pool at one time, prepared so that pricing a change reworks only the families that it touches.
type Bill struct {
	pool     *Pool
	families map[Usage]*family
	// lines are the usages without their zones, and unreserved is the count of each that no reservation covers.
	lines      []line
	index      map[Usage]int
	unreserved []float64
	plans      []rankedPlan
	hourly     resource.USD
}

type line struct {
	usage Usage
	list  resource.USD
}

// rankedPlan has the lines that a plan covers, in the order in which AWS applies it.
type rankedPlan struct {
	SavingsPlan
	offers []offer
}

type offer struct {
	line       int
	rate, list resource.USD
}

// byDiscount puts the largest discount first, and then the lowest rate.
func byDiscount(a, b offer) int {
	const precision = 1e6 // so that equal discounts tie, whatever the rounding of their rates
	share := func(o offer) int { return int(o.rate/o.list*precision + 0.5) }
	return cmp.Or(cmp.Compare(share(a), share(b)), cmp.Compare(a.rate, b.rate), cmp.Compare(a.line, b.line))
}

func ended(end, at time.Time) bool { return !end.IsZero() && !end.After(at) }

// At applies the commitments that have not ended by a time.
func (p *Pool) At(at time.Time) *Bill {
	b := &Bill{pool: p, families: map[Usage]*family{}, index: map[Usage]int{}}
	for _, use := range p.Running {
		b.family(use.Usage).running[use.Usage] += use.Count
		if _, listed := b.index[use.regional()]; !listed {
			b.index[use.regional()] = len(b.lines)
			b.lines = append(b.lines, line{use.regional(), p.List(use.regional())})
		}
	}
	for _, r := range p.Reservations {
		if !ended(r.End, at) {
			b.family(r.Usage).reserve(r.Use)
		}
	}
	for _, kind := range []PlanKind{InstancePlan, ComputePlan} {
		for _, plan := range p.Plans {
			if plan.Kind == kind && !ended(plan.End, at) {
				b.plans = append(b.plans, rankedPlan{plan, rank(plan, b.lines, 0)})
			}
		}
	}
	b.settle()
	if len(p.Protected)+len(p.Coverage.Reserved)+len(p.Coverage.Planned) > 0 {
		b.addOthers()
		b.settle()
	}
	return b
}

func (b *Bill) family(u Usage) *family {
	key := u.family()
	if b.families[key] == nil {
		b.families[key] = &family{running: map[Usage]float64{}}
	}
	return b.families[key]
}

func rank(plan SavingsPlan, lines []line, first int) []offer {
	var offers []offer
	for i, l := range lines {
		if rate := plan.rate(l.usage, l.list); rate > 0 && l.list > 0 {
			offers = append(offers, offer{first + i, rate, l.list})
		}
	}
	slices.SortFunc(offers, byDiscount)
	return offers
}

func (b *Bill) settle() {
	b.unreserved = make([]float64, len(b.lines))
	for _, f := range b.families {
		for usage, count := range f.unreserved(f.running, b.pool.Units) {
			b.unreserved[b.index[usage]] = count
		}
	}
	b.hourly = total(b.lines, b.onDemand(slices.Clone(b.unreserved), nil))
}

// onDemand takes what the Savings Plans cover off the counts. Added are the lines that follow the bill's own.
func (b *Bill) onDemand(counts []float64, added []line) []float64 {
	for _, plan := range b.plans {
		left, own, extra := plan.Hourly, plan.offers, rank(plan.SavingsPlan, added, len(b.lines))
		for left > 0 && len(own)+len(extra) > 0 {
			var next offer
			if len(extra) == 0 || (len(own) > 0 && byDiscount(own[0], extra[0]) < 0) {
				next, own = own[0], own[1:]
			} else {
				next, extra = extra[0], extra[1:]
			}
			covered := min(counts[next.line], float64(left/next.rate))
			left -= resource.USD(counts[next.line]) * next.rate
			counts[next.line] -= covered
		}
	}
	return counts
}

func total(lines []line, counts []float64) (hourly resource.USD) {
	for i, l := range lines {
		hourly += l.list * resource.USD(counts[i])
	}
	return hourly
}

// addOthers stands reservations in for what other accounts' commitments cover. It adds none beyond what is running,
// since nothing shows that they have more to spare.
func (b *Bill) addOthers() {
	counts := b.onDemand(slices.Clone(b.unreserved), nil)
	paid, others := map[string]resource.USD{}, maps.Clone(b.pool.Coverage.Planned)
	if others == nil {
		others = map[string]resource.USD{}
	}
	running, cost := map[resource.TypeName]float64{}, map[resource.TypeName]resource.USD{}
	for _, use := range b.pool.Running {
		running[use.Type] += use.Count
		cost[use.Type] += b.lines[b.index[use.regional()]].list * resource.USD(use.Count)
	}
	for _, name := range slices.Sorted(maps.Keys(b.pool.Coverage.Reserved)) {
		each := b.pool.List(Usage{Type: name})
		if running[name] > 0 {
			each = cost[name] / resource.USD(running[name])
		}
		others[FamilyOf(name)] += each * resource.USD(b.pool.Coverage.Reserved[name])
	}
	for i, l := range b.lines {
		paid[FamilyOf(l.usage.Type)] += l.list * resource.USD(counts[i])
	}
	atList := map[string]resource.USD{}
	for _, name := range slices.Sorted(maps.Keys(cost)) {
		atList[FamilyOf(name)] += cost[name]
	}
	for i, l := range b.lines {
		name := FamilyOf(l.usage.Type)
		coveredByOwn := atList[name] - paid[name]
		switch byOthers := others[name] - coveredByOwn; {
		case slices.Contains(b.pool.Protected, name):
			b.family(l.usage).reserve(Use{l.usage, b.unreserved[i]})
		case byOthers > 0 && paid[name] > 0:
			b.family(l.usage).reserve(Use{l.usage, counts[i] * float64(min(byOthers/paid[name], 1))})
		}
	}
}

// Hourly is what the pool pays at On-Demand prices, on top of its commitments.
func (b *Bill) Hourly() resource.USD { return b.hourly }

// Change is what starting some uses adds to the hourly bill. A negative count stops that many.
func (b *Bill) Change(uses ...Use) resource.USD {
	touched := map[Usage]map[Usage]float64{}
	for _, use := range uses {
		key := use.family()
		if touched[key] == nil {
			touched[key] = map[Usage]float64{}
			if f := b.families[key]; f != nil {
				maps.Copy(touched[key], f.running)
			}
		}
		touched[key][use.Usage] += use.Count
	}
	counts := slices.Clone(b.unreserved)
	var added []line
	for key, running := range touched {
		for usage, count := range cmp.Or(b.families[key], &family{}).unreserved(running, b.pool.Units) {
			if i, listed := b.index[usage]; listed {
				counts[i] = count
			} else {
				added, counts = append(added, line{usage, b.pool.List(usage)}), append(counts, count)
			}
		}
	}
	counts = b.onDemand(counts, added)
	return total(b.lines, counts) + total(added, counts[len(b.lines):]) - b.hourly
}

// running is how many of a usage the pool has.
func (b *Bill) running(u Usage) float64 {
	if f := b.families[u.family()]; f != nil {
		return f.running[u]
	}
	return 0
}
