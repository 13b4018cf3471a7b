package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/burstguard/burstguard/shared/internal/test/simtest"
)

// needsResize is the only target of a load balancer. It takes more keys of the instance, and more of the timeline.
const needsResize = `
duration: 3h
settings:
  mode: auto
  windows: [always]
  actions: {unlimited: "off"}
  rights: {target_groups: ["arn:aws:elasticloadbalancing:*:*:targetgroup/web/*"]}
instances:
  - {id: $I1, type: t3.large, credit_mode: standard, credit_balance: 20, load: {cpu_pct: 90}, tags: {"burstguard:mode": auto}, %s}
target_groups: [{name: web, targets: [$I1]}]
timeline: [{at: 90m, approve: $I1}, %s]
`

const neverStarts = "faults: [{action: 'ec2:StartInstances', error: InsufficientInstanceCapacity}]"

func resizeScenario(t *testing.T, instance, timeline, more string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "resize.yaml")
	if err := os.WriteFile(path, []byte(simtest.Expand(fmt.Sprintf(needsResize, instance, timeline)+more)), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAnOutageLeadsTheAnswerOfASimulation(t *testing.T) {
	o := newOperator(t, untagged, 0)
	const takeOver = "{at: 2h, reject: $I1}"
	for _, c := range []struct{ instance, timeline, more, want string }{
		{"", "", neverStarts, "left $I1 stopped, with 90 minutes of downtime by the end"},
		{"", takeOver, neverStarts, "left $I1 stopped, with 90 minutes of downtime by the end"},
		{"", takeOver + ", {at: 130m, start: $I1}", neverStarts, "left $I1 out of its load balancer, with 90 minutes"},
		{"fails_status_checks_on: ['m*']", "", "", "had $I1 out of service for"},
	} {
		file := resizeScenario(t, c.instance, c.timeline, c.more)
		wantText(t, o.run(exitOK, "simulate "+file), "for 3h burstguard "+c.want, "Downtime $I1 for")
		wantText(t, o.run(exitOK, "simulate --compare "+file), "resize.yaml burstguard would have "+c.want, "DOWNTIME")
	}
	wantText(t, o.run(exitOK, "simulate "+resizeScenario(t, "", "", "")), "for 3h burstguard made 1 change,", "Downtime $I1 for")
}

func TestSimulatedPagesSayAllThatTheirReaderNeeds(t *testing.T) {
	out := newOperator(t, untagged, 0).run(exitOK, "simulate "+resizeScenario(t, "", "", neverStarts))
	_, pages, _ := strings.Cut(out, "3 pages, 0 all-clears, and 3 other notices")
	approval, outage, _ := strings.Cut(pages, "Page key: throttled/approval")
	wantText(t, approval, "burstguard: $I1 is throttled, and the fix needs approval",
		"software built or licensed for Intel may not run", "Details: burstguard show")
	wantText(t, outage, "burstguard: $I1 is stopped and will not start", "Repeated 2026-03-02T02:40:00Z",
		"It had already given up on m5a.large, m6a.large, m6i.large",
		"It is out of target group web, and a take-over leaves it so.",
		"aws ec2 start-instances --region us-east-1 --instance-ids $I1 aws ec2 wait instance-running",
		"aws elbv2 register-targets --region us-east-1 --target-group-arn", "--targets Id=$I1,Port=80")
	if !strings.Contains(outage, "  Infrastructure code: none found\n") {
		t.Errorf("the page has lost its line breaks:\n%s", outage)
	}
}

func TestATimelineCanTakeOverAStuckCase(t *testing.T) {
	out := newOperator(t, untagged, 0).run(exitOK, "simulate "+resizeScenario(t, "", "{at: 2h, reject: $I1}", neverStarts))
	wantText(t, out, "taken over by", "2 pages, 2 all-clears,")
	_, ending, _ := strings.Cut(out, "All-clear")
	wantText(t, ending, "page closed: it may still be out of service", "aws ec2 start-instances", "aws elbv2 register-targets")
}

func TestAnInstanceStoppedForTheBudgetLeadsToo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "budget.yaml")
	const fleet = `
duration: 3h
settings: {mode: auto, windows: [always], actions: {budget-stop: auto}, budget: {non_production: {env: [dev]}}}
instances: [{id: $I1, type: m5.large, load: {cpu_pct: 10}, tags: {"burstguard:mode": auto, env: dev}}]
timeline: [{at: 1h, budget_alert: actual}]
`
	if err := os.WriteFile(path, []byte(simtest.Expand(fleet)), 0o600); err != nil {
		t.Fatal(err)
	}
	newOperator(t, untagged, 0).run(exitOK, "simulate "+path, "for 3h burstguard left $I1 stopped, with")
}
