package cli

import (
	"math"
	"testing"
)

// A t3.medium pays $0.73 a month for each point by which its mean CPU is above 20%.
func TestUnlimitedCreditsArePricedAtTheLikelyLoad(t *testing.T) {
	daily := func(steps string) string { return "{every: 24h, steps: [" + steps + "]}" }
	idleNow := daily("{at: 0h, value: 5}, {at: 8h, value: 80}, {at: 18h, value: 5}")
	for name, c := range map[string]struct {
		history, load, assumes string
		price, budgeted        float64
	}{
		"idle now": {"9d", idleNow, "at the demand of the last 7 days", 11.86, 0},
		"busy now": {
			"9d", daily("{at: 0h, value: 80}, {at: 5h, value: 5}, {at: 19h, value: 80}"),
			"at the demand of the last 7 days", 11.86, 43.80,
		},
		"two days old": {"50h", idleNow, "at the demand of the last 2 days", 11.86, 0},
		"busier than any day before": {
			"9d", "{every: 240h, steps: [{at: 0h, value: 80}, {at: 1h, value: 5}, {at: 180h, value: 60}, " +
				"{at: 182h, value: 5}, {at: 230h, value: 80}]}", "while this load lasts", 43.80, 43.80,
		},
		"never seen before": {"5h", "80", "while this load lasts", 43.80, 43.80},
	} {
		t.Run(name, func(t *testing.T) {
			o := newOperator(t, "duration: 1h\nhistory: "+c.history+"\ninstances: [{id: $I1, type: t3.medium, "+
				"credit_mode: standard, credit_balance: 100, load: {cpu_pct: "+c.load+"}}]", 0)
			o.run(exitOK, "explain $I1", "a month "+c.assumes+" and at most $58.40")
			p := decoded[explanation](t, o.run(exitOK, "explain $I1 --json")).Plans[0]
			price, budgeted := float64(p.After.MonthlyUSD-p.Before.MonthlyUSD), float64(p.BudgetedUSD())
			if math.Abs(price-c.price) > 0.5 || math.Abs(budgeted-c.budgeted) > 0.5 {
				t.Errorf("priced at %.2f and budgeted at %.2f, want %.2f and %.2f", price, budgeted, c.price, c.budgeted)
			}
		})
	}
}
