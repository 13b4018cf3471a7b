package commitment

import (
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

const (
	// A commitment has to last a week for a change to count on it at all.
	week = 7 * resource.Day
	// mostEnds bounds the search for the end of a commitment that alters a change's price.
	mostEnds = 12
	// centAMonth is the least hourly difference that shows.
	centAMonth resource.USD = 0.01 / resource.HoursPerMonth
)

// Move is a change of type of some instances. With no To, they stop.
type Move struct {
	From []Use             `json:"from"`
	To   resource.TypeName `json:"to,omitempty"`
}

// Uses are what the move starts, and with a negative count what it stops.
func (m Move) Uses() []Use {
	uses := make([]Use, 0, 2*len(m.From))
	for _, use := range m.From {
		uses = append(uses, Use{use.Usage, -use.Count})
		if m.To != "" {
			use.Type = m.To
			uses = append(uses, use)
		}
	}
	return uses
}

// Outlook is a pool as it is, and as it may soon be. It is not for concurrent use.
type Outlook struct {
	pool Pool
	now  time.Time
	// bills begin with the present ones: as it runs, and with what is resting, if anything is.
	bills   []*Bill
	present int
	stages  []stage
	later   map[time.Time]*Bill
}

// NewOutlook also weighs the pool once what is resting runs again, once the planned uses have started or stopped, and
// once the commitments that are about to end have ended.
func NewOutlook(pool Pool, planned []Use, now time.Time) *Outlook {
	o := &Outlook{pool: pool, now: now, later: map[time.Time]*Bill{}}
	pools := []*Pool{&o.pool}
	alsoWith := func(uses []Use) {
		if len(uses) == 0 {
			return
		}
		for _, p := range pools {
			other := *p
			other.Running = Tally(slices.Concat(p.Running, uses))
			pools = append(pools, &other)
		}
	}
	alsoWith(pool.Resting)
	o.present = len(pools)
	alsoWith(planned)
	for _, p := range pools {
		o.bills = append(o.bills, p.At(now))
	}
	o.stages = o.stagesAhead(pools)
	if len(o.stages) > 0 && o.stages[0].week == 0 {
		o.bills = append(o.bills, o.stages[0].bills...)
	}
	return o
}

// ends are those still to come, soonest first, of the commitments that can bear on the families, or on any if nil.
func (o *Outlook) ends(families []string) []time.Time {
	var ends []time.Time
	add := func(end time.Time, family string) {
		if end.After(o.now) && (families == nil || family == "" || slices.Contains(families, family)) {
			ends = append(ends, end)
		}
	}
	for _, r := range o.pool.Reservations {
		add(r.End, FamilyOf(r.Type))
	}
	for _, plan := range o.pool.Plans {
		add(plan.End, plan.Family)
	}
	slices.SortFunc(ends, time.Time.Compare)
	return slices.CompactFunc(ends, time.Time.Equal)
}

// Quote prices the types that an instance, a group's members or a database could have. A nil Quote is list prices.
type Quote struct {
	// Unknown says why it is not known what commitments cover.
	Unknown string

	outlook *Outlook
	from    []Use
	// missing is the part of from that the pool has not counted, such as an instance that is stopped.
	missing []Use
	// count is the number of instances that a price is the average of.
	count   float64
	covered map[resource.TypeName]resource.USD
	rises   map[resource.TypeName]Rise
}

// UnknownQuote is for uses whose cover is not known, for a reason.
func UnknownQuote(because string, from ...Use) *Quote { return &Quote{Unknown: because, from: from} }

// Quote prices uses of one type, which make up count instances. Counted says whether the pool already has them.
func (o *Outlook) Quote(count int, counted bool, from ...Use) *Quote {
	q := &Quote{outlook: o, from: from, count: float64(count)}
	q.covered, q.rises = map[resource.TypeName]resource.USD{}, map[resource.TypeName]Rise{}
	for _, use := range from {
		if counted {
			use.Count -= o.bills[0].running(use.Usage)
		}
		if use.Count > 0 {
			q.missing = append(q.missing, use)
		}
	}
	return q
}

// Present is the quote at today's bill alone, whatever is planned. What is about to end counts as a Rise.
func (q *Quote) Present() *Quote {
	if q == nil || q.outlook == nil {
		return q
	}
	outlook, present := *q.outlook, *q
	outlook.bills = outlook.bills[:outlook.present]
	present.outlook, present.covered = &outlook, map[resource.TypeName]resource.USD{}
	present.rises = map[resource.TypeName]Rise{}
	return &present
}

// From is what is being priced.
func (q *Quote) From() []Use { return q.from }

// Type is the present type.
func (q *Quote) Type() resource.TypeName { return q.from[0].Type }

// change is what a move to a type adds to one bill. An empty type is a stop.
func (q *Quote) change(b *Bill, to resource.TypeName) resource.USD {
	change := b.Change(append(Move{q.from, to}.Uses(), q.missing...)...)
	if len(q.missing) > 0 {
		change -= b.Change(q.missing...)
	}
	return change
}

// Covered is how much of a type's hourly list price commitments would take off each instance's. The difference between
// a type's true price and the present one's is the most that the move adds to any bill of the outlook.
func (q *Quote) Covered(name resource.TypeName) resource.USD {
	if q == nil || q.outlook == nil || name == "" {
		return 0
	}
	if covered, known := q.covered[name]; known {
		return covered
	}
	covered := q.list(name) - q.price(name)
	if covered < centAMonth/10 && covered > -centAMonth/10 {
		covered = 0
	}
	q.covered[name] = covered
	return covered
}

func (q *Quote) list(name resource.TypeName) (hourly resource.USD) {
	for _, use := range q.from {
		use.Type = name
		hourly += q.outlook.pool.List(use.regional()) * resource.USD(use.Count/q.count)
	}
	return hourly
}

func (q *Quote) price(name resource.TypeName) resource.USD {
	if name == q.Type() { // the least that stopping it saves
		return -q.worst("")
	}
	return q.list(q.Type()) - q.Covered(q.Type()) + q.worst(name)
}

func (q *Quote) worst(to resource.TypeName) resource.USD { return q.worstOf(q.outlook.bills, to) }

func (q *Quote) worstOf(bills []*Bill, to resource.TypeName) resource.USD {
	worst := q.change(bills[0], to)
	for _, b := range bills[1:] {
		worst = max(worst, q.change(b, to))
	}
	return worst / resource.USD(q.count)
}

// NextEnd is the first end of a commitment that alters what a move to a type adds to the bill, and how much of the
// change in list price commitments then take off, for each instance and hour. The time is zero if there is none.
func (q *Quote) NextEnd(to resource.TypeName) (time.Time, resource.USD) {
	if q == nil || q.outlook == nil {
		return time.Time{}, 0
	}
	o := q.outlook
	now, ends := q.change(o.bills[0], to), o.ends([]string{FamilyOf(q.Type()), FamilyOf(to)})
	for _, end := range ends[:min(len(ends), mostEnds)] {
		if o.later[end] == nil {
			o.later[end] = o.pool.At(end)
		}
		if then := q.change(o.later[end], to); max(then-now, now-then) >= centAMonth {
			listed := -q.list(q.Type())
			if to != "" {
				listed += q.list(to)
			}
			return end, listed - then/resource.USD(q.count)
		}
	}
	return time.Time{}, 0
}

// CoveredTogether is how much commitments take off the hourly list price of starting and stopping uses all at once.
func (q *Quote) CoveredTogether(uses ...Use) resource.USD {
	if q == nil || q.outlook == nil {
		return 0
	}
	var list resource.USD
	var stopped, missing []Use
	bill := q.outlook.bills[0]
	for _, use := range uses {
		list += q.outlook.pool.List(use.regional()) * resource.USD(use.Count)
		stopped = append(stopped, Use{use.Usage, -use.Count})
	}
	for _, use := range Tally(stopped) {
		if beyond := use.Count - bill.running(use.Usage); beyond > 0 {
			missing = append(missing, Use{use.Usage, beyond})
		}
	}
	return list - bill.Change(slices.Concat(uses, missing)...) + bill.Change(missing...)
}
