package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
	"github.com/burstguard/burstguard/shared/internal/tool/capture"
	"github.com/burstguard/burstguard/shared/internal/tool/compare"
	"github.com/burstguard/burstguard/shared/settings"
)

// capturer has a day of the fleet behind it, and every right of a capture but one.
func capturer(t *testing.T, fleet, denied string) *operator {
	t.Helper()
	o := newOperator(t, fleet, 24*time.Hour+10*time.Minute)
	o.aws.own = []settings.Statement{{Actions: capture.Rights(), Resources: []string{"*"}}}
	if denied != "" {
		o.AddFault(scenario.Fault{Action: denied, Error: "AccessDenied"})
	}
	t.Chdir(t.TempDir())
	return o
}

// compared is the comparison of a scenario, with its lines joined.
func compared(t *testing.T, text, flags string, says ...string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "scenario.yaml")
	if err := os.WriteFile(file, []byte(simtest.Expand(text)), 0o600); err != nil {
		t.Fatal(err)
	}
	out := newOperator(t, "duration: 1h", 0).run(0, "simulate --compare "+flags+" "+file, says...)
	return strings.Join(strings.Fields(out), " ")
}

func TestABlindCaptureFails(t *testing.T) {
	for denied, why := range map[string]string{
		"cloudwatch:GetMetricData": "no metric could be read", "ec2:DescribeInstances": "instances could not be listed",
	} {
		capturer(t, unenrolledFleet, denied).run(exitFailure, "capture --days 1 --out fleet", why, "AccessDenied")
		if _, err := os.Stat("fleet"); err == nil {
			t.Errorf("with %s denied, it left a folder", denied)
		}
	}
}

func TestUnreadLoadIsNoAllClear(t *testing.T) {
	const notes = `
duration: 2h
capture:
  unread:
  - {what: the load of $I1, resource: $I1, cause: AccessDenied}
  - {what: the load of $I2, resource: $I2, cause: AccessDenied}
`
	out := compared(t, notes+"instances: [{id: $I1, type: t3.large}, {id: $I2, type: t3.large}]", "",
		"No answer: no load could be read", "the load of 2 resources ($I1, $I2): AccessDenied")
	if strings.Count(out, "AccessDenied") != 1 || strings.Contains(out, "$") {
		t.Errorf("it repeats the cause, or states money: %s", out)
	}
	compared(t, notes+"instances: [{id: $I3, type: m5.large, load: {cpu_pct: 5}}]", "",
		"In what could be read, burstguard would have found nothing throttled", "There may be more throttling")
	compared(t, "duration: 2h\ncapture: {region: us-east-1}", "", "No answer: the capture holds no resource")
}

func TestHiddenDemandGivesARange(t *testing.T) {
	o := capturer(t, `
duration: 2d
instances: [{id: $I1, type: t3.medium, credit_mode: standard, credit_balance: 0, load: {cpu_pct: 70}}]`, "")
	o.run(0, "capture --days 1 --out fleet")
	o.run(0, "simulate --compare fleet/scenario.yaml", "and added about $", "If hidden demand was high, it would have",
		"A limit hid the demand of $I1", "→ ~$", "1.5 times the limit")
	got := decoded[struct {
		Total compare.Pair
		High  compare.Figures `json:"with_high_demand"`
	}](t, o.run(0, "simulate --compare --json fleet/scenario.yaml"))
	// The estimate is 30% and the high guess 100%: 1.4 vCPUs more for a day, at $0.05 an hour.
	const want resource.USD = 1.4 * 24 * 0.05
	if more := got.High.Cost - got.Total.With.Cost; math.Abs(float64(more-want)) > 0.1 {
		t.Errorf("the high guess costs %s more, want %s", more, want)
	}
}

const starved = `
duration: 6h
settings: {mode: auto}
instances:
- {id: $I1, type: t3.medium, credit_mode: standard, credit_balance: 0, load: {cpu_pct: 70},
   tags: {Name: checkout, team: pay}}
`

func TestThrottlingThatIsLeftAloneIsExplainedAtTheTop(t *testing.T) {
	const observed = `- {id: $I2, type: t3.medium, credit_mode: standard, credit_balance: 0, load: {cpu_pct: 70},
   tags: {"burstguard:mode": observe}}`
	for _, c := range []struct{ fleet, flags, want string }{
		{starved, "", "All 6.0 hours left are on resources that are not enrolled; try --enroll auto."},
		{starved, "--enroll approve", "in approve mode, and nobody approves in a simulation; try --enroll auto."},
		{starved + observed, "", "6.0 of the 12.0 hours left are on resources in observe mode; that comes from their"},
	} {
		if top, _, _ := strings.Cut(compared(t, c.fleet, c.flags), "By team"); !strings.Contains(top, c.want) {
			t.Errorf("the top lacks %q: %s", c.want, top)
		}
	}
}

func TestACaseSaysWhatChangedForWhom(t *testing.T) {
	out := compared(t, starved, "--enroll auto", "$I1 (checkout)", "OPENED", "6.0 →", "$0.25 → $0.5",
		"unlimited: t3.medium standard → t3.medium unlimited (team pay)", "Teams are at list prices;")
	if strings.Contains(out, "about") || strings.Contains(out, "Not fixed") {
		t.Errorf("it hedges an answer that rests on no guess: %s", out)
	}
}

func TestALicenceIsNotCalledAListPrice(t *testing.T) {
	compared(t, strings.Replace(starved, "type:", "platform: Windows, type:", 1), "--enroll auto",
		"added about $", "apart from the estimated ones", "estimates, not list prices, for the licence for Windows")
}

func TestAGapIsNotBlamedOnTheModel(t *testing.T) {
	out := compared(t, starved+`
capture:
  unread: [{what: the load of $I1, resource: $I1, cause: CloudWatch has gaps}]
  recorded: [{resource: $I1, bucket: cpu-credits, level_pct: 50}]`, "", "reproduces 0 of 1", "gaps in its metrics")
	if strings.Contains(out, "please report") {
		t.Errorf("it asks for a bug report: %s", out)
	}
}

func TestAnInterruptReadsWell(t *testing.T) {
	o := capturer(t, unenrolledFleet, "")
	if err := os.WriteFile("s.yaml", []byte(simtest.Expand(starved)), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	cut := func(context.Context, awsFlags) (*connection, error) {
		return nil, fmt.Errorf("asking who you are: operation error STS: GetCallerIdentity, %w", ctx.Err())
	}
	const stands = "anything that it had already sent or changed stands\n  asking who you are: interrupted"
	for line, want := range map[string]string{
		"capture --out fleet": "nothing was written", "simulate --compare s.yaml": "nothing was changed",
		"scan": "nothing was changed", "status": "nothing was changed", "pause": stands, "uninstall --yes": stands,
	} {
		var stderr strings.Builder
		a := &app{stdout: io.Discard, stderr: &stderr, connect: cut}
		if strings.HasPrefix(line, "capture") {
			a.connect = o.connect
		}
		code := a.run(ctx, strings.Fields(line))
		if code != exitFailure || !strings.HasSuffix(stderr.String(), "burstguard: interrupted; "+want+"\n") {
			t.Errorf("%s exits with %d and says %q", line, code, &stderr)
		}
	}
	if _, err := os.Stat("fleet"); !errors.Is(err, os.ErrNotExist) {
		t.Error("the capture left its folder")
	}
	commands := new(app).root().Commands()
	for _, name := range onlyRead {
		if !slices.ContainsFunc(commands, func(c *cobra.Command) bool { return c.Name() == name }) {
			t.Errorf("%s is not a command", name)
		}
	}

	silent, keyboard := io.Pipe()
	defer keyboard.Close()
	a := &app{stdin: silent, stderr: io.Discard, interactive: true, interrupted: ctx.Done()}
	if err := a.confirm("resume"); err == nil || err.Error() != "interrupted; nothing was sent" {
		t.Errorf("an interrupt at a question gives %v", err)
	}
}
