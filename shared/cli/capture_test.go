package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/test/simtest"
	"github.com/burstguard/burstguard/shared/internal/tool/capture"
	"github.com/burstguard/burstguard/shared/internal/tool/compare"
	"github.com/burstguard/burstguard/shared/settings"
)

const unenrolledFleet = `
duration: 2d
instances:
- {id: $I1, type: t3.large, credit_mode: standard, credit_balance: 300, tags: {team: "<b>pay</b>"}, load: {cpu_pct: 80}}
- {id: $I2, type: m5.large, tags: {team: search}, load: {cpu_pct: 20}}
volumes: [{id: $V1, type: gp2, size_gib: 100, attached_to: $I2, load: {iops: [{at: 6h, value: 1500}]}}]
reservations: [{type: m5.large}]
`

// capturedFleet returns the scenario's file. In its day the instance is throttled from 5h, when 300 credits have gone
// at one a minute, and the volume from 7h15m, when 5.4 million I/Os have gone at 1,200 a second.
func capturedFleet(t *testing.T) (*operator, string) {
	t.Helper()
	o := newOperator(t, unenrolledFleet, 24*time.Hour+10*time.Minute)
	o.aws.own = []settings.Statement{{Actions: capture.Rights(), Resources: []string{"*"}}}
	t.Chdir(t.TempDir())
	const dir = "fleet"
	o.run(0, "capture --days 1 --out "+dir, "Reading metrics 1 to", "will cost at most $0.01",
		"2 instances, 1 volume, 1 reservation", "a limit hid a part of 2 loads", "everything, as if tagged auto")
	return o, filepath.Join(dir, capture.FileName)
}

func TestCaptureRefusesBadInput(t *testing.T) {
	o, file := capturedFleet(t)
	fresh := filepath.Join(t.TempDir(), "new")
	o.run(2, "capture", "--out")
	o.run(2, "capture --out "+filepath.Dir(file), "replaces nothing")
	o.run(2, "capture --out "+file, "is a file")
	o.run(2, "capture --days 64 --out "+fresh, "1 to 63")
	o.run(2, "capture --out "+fresh+" web", "not a resource id")
	o.run(2, "capture --out "+fresh+" snap-0a1b2c3d4e5f60001", "cannot be captured")
	o.run(2, "capture --out "+fresh+" $I3", "there is no $I3")
	o.run(0, "capture --dry-run --out "+fresh, "Would capture", "for at most $0.01")
	if _, err := os.Stat(fresh); err == nil {
		t.Error("a capture that wrote nothing left its folder behind")
	}
	o.run(0, "capture --policy", "cloudwatch:GetMetricData")
	o.run(2, "simulate --compare --without "+file, "compare")
}

func TestCompareAnswersForACapturedFleet(t *testing.T) {
	o, file := capturedFleet(t)
	page := filepath.Join(t.TempDir(), "page.html")
	o.run(0, "simulate --compare --html "+page+" "+file,
		"would have cut throttling from 35.8 to 0 hours", "search 16.8 → 0", "(shared)", "The model reproduces 6 of 6")
	written, err := os.ReadFile(page)
	if text := string(written); err != nil || !strings.Contains(text, "<h1>burstguard would have cut") ||
		!strings.Contains(text, "&lt;b&gt;pay") {
		t.Errorf("the page does not lead with the answer, or lacks the team as text: %v", err)
	}

	both := decoded[map[string]json.RawMessage](t, o.run(0, "simulate --compare --json "+file))
	for key, flag := range map[string]string{"with": "", "without": "--without"} {
		bare := func(text string) string { return strings.Join(strings.Fields(text), "") }
		if bare(string(both[key])) != bare(o.run(0, "simulate --json "+flag+" "+file)) {
			t.Errorf("%q is not what simulate --json prints", key)
		}
	}

	o.run(0, "simulate --compare --enroll tagged "+file, "would have left throttling", "It opened no case")
	timid := filepath.Join(t.TempDir(), "timid.yaml")
	if err := os.WriteFile(timid, []byte("mode: observe"), 0o600); err != nil {
		t.Fatal(err)
	}
	o.run(0, "simulate --compare --settings "+timid+" "+file, "would have left throttling", "mode is observe")
}

func TestCompareFlagsADoctoredBalance(t *testing.T) {
	o, file := capturedFleet(t)
	series := filepath.Join(filepath.Dir(file), "series", simtest.Expand("$V1.recorded-volume-burst.csv"))
	data, err := os.ReadFile(series)
	if err == nil { // as if the bucket had stopped at 40%
		err = os.WriteFile(series, regexp.MustCompile(`(?m),0$`).ReplaceAll(data, []byte(",40")), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	o.run(0, "simulate --compare "+file, "does not reproduce 1 balance", "$V1 volume-burst", "reproduces 5 of 6")
	got := decoded[struct{ Balances []compare.Balance }](t, o.run(0, "simulate --compare --json "+file)).Balances
	if got[0].Resource != simtest.V1 || got[0].Reproduced || got[0].WorstError != 40 || !got[1].Reproduced {
		t.Errorf("the balances are %+v", got)
	}
}
