package commitment

import (
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// weeksWeighed is how far ahead a move's price is followed, which is a quarter of a year.
const weeksWeighed = 13

// Rise is what the ends of commitments in the weeks that are weighed add to the hourly price of a move.
type Rise struct {
	// Most is the largest rise, which a budget has to have room for.
	Most resource.USD
	// Mean is the rise over all those weeks. It has one more week at the last price, for the stop to move off again.
	Mean resource.USD
}

// stage is the pool from a week in which commitments end.
type stage struct {
	week int
	// families are those of the reservations that end in that week.
	families []string
	bills    []*Bill
}

// stagesAhead prices each week by its last hour, so that no number of commitments makes more stages than weeks.
func (o *Outlook) stagesAhead(pools []*Pool) []stage {
	var stages []stage
	for n := range weeksWeighed {
		from := o.now.Add(time.Duration(n) * week)
		inWeek := func(end time.Time) bool { return end.After(from) && ended(end, from.Add(week)) }
		next := stage{week: n}
		for _, r := range o.pool.Reservations {
			if inWeek(r.End) {
				next.families = append(next.families, FamilyOf(r.Type))
			}
		}
		planEnds := slices.ContainsFunc(o.pool.Plans, func(p SavingsPlan) bool { return inWeek(p.End) })
		if len(next.families) == 0 && !planEnds {
			continue
		}
		for _, p := range pools {
			next.bills = append(next.bills, p.At(from.Add(week)))
		}
		stages = append(stages, next)
	}
	return stages
}

// Rise is zero for the present type, and for a move that counts on nothing that ends soon.
func (q *Quote) Rise(to resource.TypeName) Rise {
	if q == nil || q.outlook == nil || len(q.outlook.stages) == 0 || to == "" || to == q.Type() {
		return Rise{}
	}
	if rise, known := q.rises[to]; known {
		return rise
	}
	var rise Rise
	var last resource.USD
	quoted := q.worst(to)
	for _, s := range q.outlook.stages {
		// Only a Savings Plan carries one family's end over to another.
		bears := slices.Contains(s.families, FamilyOf(to)) || slices.Contains(s.families, FamilyOf(q.Type()))
		if !bears && len(q.outlook.pool.Plans) == 0 {
			continue
		}
		then := max(q.worstOf(s.bills, to)-quoted, 0)
		rise.Mean += (then - last) * resource.USD(weeksWeighed+1-s.week) / weeksWeighed
		rise.Most, last = max(rise.Most, then), then
	}
	rise.Mean = min(rise.Mean, rise.Most)
	if rise.Most < centAMonth {
		rise = Rise{}
	}
	q.rises[to] = rise
	return rise
}

// NextRise is the first end of a commitment that pays for the present type, and what each instance's hour then costs
// more. The time is zero if there is none.
func (q *Quote) NextRise() (time.Time, resource.USD) {
	end, coveredOfStop := q.NextEnd("")
	if end.IsZero() {
		return end, 0
	}
	if rise := q.Covered(q.Type()) + coveredOfStop; rise >= centAMonth {
		return end, rise
	}
	return time.Time{}, 0
}
