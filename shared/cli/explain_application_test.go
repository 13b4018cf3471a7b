package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
)

// shop has run out of CPU credits during its history, which holds it to 30% of the 90% that it wants.
func shop(tags string) string {
	return `
duration: 1h
history: 8h
instances:
  - id: $I1
    type: t3.large
    credit_mode: standard
    credit_balance: 300
    tags: {` + tags + `}
    load: {cpu_pct: 90}
    metrics:
      - {namespace: Shop, name: Orders, dimensions: {Host: "@id"}, follows: served_cpu, scale: 10}
      - {namespace: Shop, name: Latency, follows: unmet_cpu, base: 20, scale: 5}
      - {namespace: Shop, name: <b>Errors, follows: unmet_iops, base: 2}
`
}

func TestExplainSaysWhetherTheApplicationSufferedWhenTheBucketEmptied(t *testing.T) {
	for tag, want := range map[string]struct {
		trend casefile.Trend
		says  string
	}{
		"Shop Orders Average higher Host=@id": {casefile.TrendWorse, "Shop Orders fell when $I1 met its cpu-credits limit: from 900 to 300"},
		"Shop Orders Sum higher Host=@id":     {casefile.TrendWorse, "from 15 to 5 (per second"},
		"Shop Latency p99 lower":              {casefile.TrendWorse, "Shop Latency rose when $I1 met its cpu-credits limit: from 20 to 320"},
		"Shop <b>Errors Maximum lower":        {casefile.TrendUnchanged, "did not rise"},
		"Shop Orders Average higher":          {casefile.TrendUnknown, "no datapoints without dimensions; add all that it has, such as InstanceId=@id"},
		"Shop Orders higher Node=@id":         {casefile.TrendUnknown, "with exactly the dimensions Node=$I1; give all"},
		"Shop Orders":                         {casefile.TrendUnknown, "the tag burstguard:metric is not understood"},
	} {
		t.Run(tag, func(t *testing.T) {
			o := newOperator(t, shop(`"burstguard:metric": "`+tag+`"`), 0)
			o.run(exitOK, "explain $I1", want.says, "t3.large unlimited")
			got := decoded[explanation](t, o.run(exitOK, "explain $I1 --json")).Applications
			if len(got) != 1 || got[0].Trend != want.trend {
				t.Errorf("got %+v, want %s", got, want.trend)
			}
		})
	}
}

func TestExplainDrawsTheApplicationBesideTheBucket(t *testing.T) {
	o := newOperator(t, shop(`"burstguard:metric": Shop <b>Errors Average lower`), 0)
	file := filepath.Join(t.TempDir(), "explain.html")
	o.run(exitOK, "explain $I1", "app, to 2")
	o.run(exitOK, "explain $I1 --html "+file)
	written, err := os.ReadFile(file)
	page := string(written)
	if err != nil || strings.Contains(page, "<b>Errors") || !strings.Contains(page, "did not rise") {
		t.Errorf("want the verdict, with the metric's name as text: %v", err)
	}
	newOperator(t, shop(""), 0).run(exitOK, "explain $I1 --html "+file)
	plain, err := os.ReadFile(file)
	if err != nil || strings.Count(page, "<svg") <= strings.Count(string(plain), "<svg") {
		t.Errorf("the metric adds no chart: %v", err)
	}
}
