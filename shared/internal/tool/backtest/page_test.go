package backtest

import (
	"math"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/catalog/typetable"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/html"
	"github.com/burstguard/burstguard/shared/settings"
)

// At 90% a t3.large spends 72 credits an hour more than it earns, so its 864 last 12 hours in either mode.
func TestThePageDrawsTheReplay(t *testing.T) {
	from := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	spec, _ := typetable.Find("t3.large")
	busy := Demand{Points: []resource.Point{{At: from, Value: 0.9}}, End: from.Add(resource.Day)}
	for mode, servedAtEnd := range map[resource.CreditMode]float64{resource.Standard: 0.6, resource.Unlimited: 1.8} {
		r, err := Run(Input{Type: spec, CreditMode: mode, CPU: busy, Settings: settings.Default()})
		if err != nil {
			t.Fatal(err)
		}
		b := r.Page().Sections[0].Buckets[0]
		level := b.Level[0].Points
		if level[0].Value != 100 || level[1].Value > 1e-6 || level[1].At.Sub(from).Round(time.Minute) != 12*time.Hour {
			t.Errorf("%s: the level is %v", mode, level)
		}
		want := map[html.Role]float64{
			html.Wanted: 1.8, html.Met: servedAtEnd, html.Actual: servedAtEnd, html.Baseline: 0.6,
		}
		for _, line := range b.Rate {
			if got := line.Points[len(line.Points)-1].Value; !(math.Abs(got-want[line.Role]) < 1e-9) {
				t.Errorf("%s: %s ends at %g vCPUs, want %g", mode, line.Role, got, want[line.Role])
			}
		}
	}
}
