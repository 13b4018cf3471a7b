// Package billing works out the simulated account's bill for an hour, under reservations and Savings Plans. It is
// written from AWS's documentation, and shares no code with the planner whose savings it is there to check.
package billing

import (
	"cmp"
	"math"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/physics"
)

// Item is what AWS bills by the hour: a type with its platform and tenancy, or a class with its engine.
type Item struct {
	// Type is an EC2 type, also for a database, whose class is named after it.
	Type      resource.TypeName
	Platform  resource.Platform
	Dedicated bool
	// Engine is empty for EC2.
	Engine  physics.Engine
	MultiAZ bool
}

// Use is how long instances of an item ran, all together.
type Use struct {
	Item
	Hours float64
	// Hourly is the On-Demand price, of which Licence is the part that no commitment lowers.
	Hourly, Licence resource.USD
}

// Reservation is reserved instances over the time that is billed.
type Reservation struct {
	Item
	// Zone is empty for a regional one.
	Zone string
	// Hours is the count times the time, and Hourly the fee for each.
	Hours  float64
	Hourly resource.USD
}

// Plan is a Savings Plan over the time that is billed.
type Plan struct {
	// Family is empty for a Compute plan.
	Family string
	// Commitment is in dollars at the plan's rates.
	Commitment resource.USD
	// Discount is a share of the On-Demand price, from 0 to 1.
	Discount float64
}

// Rate is what an hour of a use takes from the commitment.
func (p Plan) Rate(u Use) resource.USD {
	return (u.Hourly-u.Licence)*resource.USD(1-p.Discount) + u.Licence
}

// Line is a use, and how many of its hours each kind of commitment covered.
type Line struct {
	Use
	Reserved, Planned float64
}

// OnDemandHours are those that nothing covered.
func (l Line) OnDemandHours() float64 { return max(l.Hours-l.Reserved-l.Planned, 0) }

// Statement is the bill for at most one hour of the clock.
type Statement struct {
	Lines []Line
	// Fees is what the commitments cost, of which Unused bought nothing.
	Fees, Unused resource.USD
}

// Covered is the On-Demand price of all that commitments covered.
func (s Statement) Covered() (sum resource.USD) {
	for _, line := range s.Lines {
		sum += line.Hourly * resource.USD(line.Reserved+line.Planned)
	}
	return sum
}

// Settle applies commitments to what ran in a zone, in AWS's order: zonal reservations, regional ones, EC2 Instance
// plans and Compute plans. Those of one kind apply in the order given.
func Settle(zone string, uses []Use, reservations []Reservation, plans []Plan) Statement {
	var s Statement
	for _, use := range uses {
		s.Lines = append(s.Lines, Line{Use: use})
	}
	// A flexible reservation goes to the smallest sizes first.
	slices.SortStableFunc(s.Lines, func(a, b Line) int { return cmp.Compare(a.Units(), b.Units()) })
	for _, r := range reservations {
		switch r.Zone {
		case "":
		case zone:
			s.reserve(r, false)
		default:
			s.charge(r.Hourly*resource.USD(r.Hours), 1)
		}
	}
	for _, r := range reservations {
		if r.Zone == "" {
			s.reserve(r, r.flexible())
		}
	}
	for _, forOneFamily := range []bool{true, false} {
		for _, p := range plans {
			if (p.Family != "") == forOneFamily {
				s.spend(p)
			}
		}
	}
	return s
}

func (s *Statement) charge(fee resource.USD, unusedShare float64) {
	s.Fees += fee
	s.Unused += fee * resource.USD(unusedShare)
}

func (s *Statement) reserve(r Reservation, anySize bool) {
	bought := r.Hours * r.Units()
	left := bought
	for i := range s.Lines {
		line := &s.Lines[i]
		if line.Item == r.Item || (anySize && r.sameButForSize(line.Item)) {
			hours := min(line.OnDemandHours(), left/line.Units())
			line.Reserved += hours
			left = max(left-hours*line.Units(), 0)
		}
	}
	s.charge(r.Hourly*resource.USD(r.Hours), left/bought)
}

// spend gives a plan to the use with the largest discount first, and among equals to the lowest rate.
func (s *Statement) spend(p Plan) {
	var eligible []*Line
	for i := range s.Lines {
		line := &s.Lines[i]
		if line.Engine == "" && line.Hourly > 0 && (p.Family == "" || p.Family == line.Type.Family()) {
			eligible = append(eligible, line)
		}
	}
	// Rounding keeps equal discounts equal.
	paidShare := func(l *Line) float64 { return math.Round(float64(p.Rate(l.Use)/l.Hourly) * 1e9) }
	slices.SortStableFunc(eligible, func(a, b *Line) int {
		return cmp.Or(cmp.Compare(paidShare(a), paidShare(b)), cmp.Compare(p.Rate(a.Use), p.Rate(b.Use)))
	})
	left := p.Commitment
	for _, line := range eligible {
		rate := p.Rate(line.Use)
		hours := min(line.OnDemandHours(), float64(left/rate))
		line.Planned += hours
		left = max(left-rate*resource.USD(hours), 0)
	}
	s.charge(p.Commitment, float64(left/p.Commitment))
}
