package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/sim"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

const starvedShop = `
duration: 3h
history: 3h
settings: {mode: auto}
instances:
  - {id: i-00000001, type: t3.large, credit_mode: standard, credit_balance: 0, load: {cpu_pct: 90},
    tags: {"burstguard:mode": auto, "burstguard:metric": Shop <b>Orders Sum lower Host=@id},
    metrics: [{namespace: Shop, name: <b>Orders, dimensions: {Host: "@id"}, follows: served_cpu, scale: 10}]}
volumes: [{id: vol-00000001, type: gp3, size_gib: 100, attached_to: i-00000001}]
`

func TestSimulateShowsTheApplicationAndItsVerdict(t *testing.T) {
	const verdict = "Orders got worse after the change: from 5 to 15"
	o := newOperator(t, "duration: 1h", 0)
	file, page := filepath.Join(t.TempDir(), "shop.yaml"), filepath.Join(t.TempDir(), "shop.html")
	if err := os.WriteFile(file, []byte(starvedShop), 0o600); err != nil {
		t.Fatal(err)
	}
	o.run(exitOK, "simulate "+file, verdict, "got worse or did not recover in 1 case")
	cases := decoded[struct{ Cases []sim.Case }](t, o.run(exitOK, "simulate "+file+" --json")).Cases
	if app := cases[0].Application; app == nil || app.Trend != casefile.TrendWorse || *app.After != 15 {
		t.Errorf("the case has %+v", app)
	}
	for flag, judged := range map[string]bool{"": true, " --without": false, " --compare": false} {
		o.run(exitOK, "simulate "+file+flag+" --html "+page)
		written, err := os.ReadFile(page)
		text := string(written)
		if err != nil || strings.Contains(text, "<b>Orders") || !strings.Contains(text, ">Shop &lt;b&gt;Orders<") {
			t.Errorf("with %q, want a chart with the metric's name as text: %v", flag, err)
		}
		if judged && !strings.Contains(text, verdict) {
			t.Error("the page lacks the verdict")
		}
	}

	s, err := scenario.Load(file)
	if err != nil {
		t.Fatal(err)
	}
	run, err := sim.Run(t.Context(), s, sim.Options{Setups: true})
	if err != nil {
		t.Fatal(err)
	}
	drawn := run.Applications["i-00000001"]
	if last, _ := drawn.Series.Latest(); drawn.Series.Max() < 14.99 || last.Value > 15.01 {
		t.Errorf("the chart has %v, want it to reach 15 a second", drawn.Series.Values)
	}
	if run.Applications["vol-00000001"] != drawn {
		t.Error("the volume lacks its instance's metric")
	}
}
