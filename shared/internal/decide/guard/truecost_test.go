package guard

import (
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/commitment"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Two invocations each plan a move onto the one unused reservation, neither knowing of the other.
func TestOnlyOneOfTwoCasesPlannedAtOnceGetsTheReservation(t *testing.T) {
	now := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	use := func(name resource.TypeName, count float64) commitment.Use {
		return commitment.Use{Usage: commitment.Usage{Type: name, Platform: resource.Linux}, Count: count}
	}
	hourly := map[resource.TypeName]resource.USD{"m5.large": 0.096, "r5.large": 0.126}
	pool := commitment.Pool{
		Running:      []commitment.Use{use("m5.large", 2)},
		Reservations: []commitment.Reservation{{Use: use("r5.large", 1)}},
		List:         func(u commitment.Usage) resource.USD { return hourly[u.Type] },
	}
	fleet := &casefile.Fleet{}
	quote := func(id resource.ID) *commitment.Quote {
		return commitment.NewOutlook(pool, fleet.MovesAhead(id), now).Quote(1, true, use("m5.large", 1))
	}
	option := func(name resource.TypeName) casefile.Option {
		return casefile.Option{Config: resource.Config{Type: name}, MonthlyUSD: hourly[name] * resource.HoursPerMonth}
	}
	planned := func(id resource.ID) *casefile.Case {
		c := &casefile.Case{ID: casefile.ID(id), Resource: id, Subject: id, Action: settings.RightSize}
		c.Plan = casefile.Plan{Action: settings.Resize, Before: option("m5.large"), After: option("r5.large")}
		c.Plan.Reprice(quote(id), hourly["m5.large"])
		return c
	}
	facts := func(c *casefile.Case) Facts {
		pricing := &Pricing{Quote: quote(c.Resource), MovesMade: fleet.MovesMade}
		return Facts{Now: now, Settings: settings.Default(), Case: c, Fleet: fleet, Pricing: pricing}
	}
	first, second := planned("i-1"), planned("i-2")
	unaware := facts(second)
	fleet.PlanMove(first)
	fleet.PlanMove(second)
	if got := trueCost(facts(first)); got != Pass {
		t.Errorf("the first gets %+v", got)
	}
	if got := trueCost(facts(second)); got.Ruling != casefile.Lapse {
		t.Errorf("the second gets %+v", got)
	}
	fleet.Lock(first, "", now)
	if got := priceStillHolds(unaware); got.Ruling != casefile.Wait {
		t.Errorf("with a quote from before the first began, the second gets %+v", got)
	}
}
