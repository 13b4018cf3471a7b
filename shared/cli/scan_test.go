package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
	"github.com/burstguard/burstguard/shared/internal/tool/scan"
	"github.com/burstguard/burstguard/shared/settings"
)

// scanWith runs scan with only the rights of its policy, on a connection that a test has altered.
func (o *operator) scanWith(alter func(*connection), flags string) string {
	o.t.Helper()
	var stdout, stderr strings.Builder
	a := &app{stdout: &stdout, stderr: &stderr, connect: func(ctx context.Context, flags awsFlags) (*connection, error) {
		conn, err := o.connect(ctx, flags)
		o.SetPolicy("scanner", []settings.Statement{{Actions: settings.ScanRights(), Resources: []string{"*"}}})
		conn.aws = o.AWS("scanner")
		alter(conn)
		return conn, err
	}}
	code := a.run(o.t.Context(), strings.Fields("scan "+flags))
	o.t.Logf("$ burstguard scan %s\n%s%s", flags, &stderr, &stdout)
	if denials := o.Denials(); code != exitOK || len(denials) > 0 {
		o.t.Fatalf("scan exited with %d, and was denied %+v", code, denials)
	}
	return stdout.String()
}

func unaltered(*connection) {}

func (o *operator) scanned(alter func(*connection), flags string) scan.Report {
	o.t.Helper()
	return decoded[scan.Report](o.t, o.scanWith(alter, "--json "+flags))
}

// about lists the findings of one topic.
func about(found scan.Report, topic scan.Topic) []scan.Finding {
	return slices.DeleteFunc(slices.Clone(found.Findings), func(f scan.Finding) bool { return f.Topic != topic })
}

func wantFindings(t *testing.T, found scan.Report, topic scan.Topic, want ...resource.ID) []scan.Finding {
	t.Helper()
	var got []resource.ID
	for _, f := range about(found, topic) {
		if got = append(got, f.Resource); f.Next == "" {
			t.Errorf("%+v has no next step", f)
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%s is found on %q, want %q", topic, got, want)
	}
	return about(found, topic)
}

func wantText(t testing.TB, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(strings.Join(strings.Fields(output), " "), simtest.Expand(text)) {
			t.Errorf("the output does not say %q", text)
		}
	}
}

func TestScanListsWhatBitesSoonestFirstAndChangesNothing(t *testing.T) {
	o := newOperator(t, untagged, 0)
	found := o.scanned(unaltered, "")
	f := found.Findings
	if len(f) < 2 || f[0].Resource != simtest.V1 || f[1].Resource != simtest.I1 || f[0].Kind != scan.Limit || f[0].MonthlyUSD != 1.88 {
		t.Fatalf("want the throttled volume and then the credits: %+v", f)
	}
	if !f[1].BitesAt.After(found.Time) || f[1].Account != account.Number || f[1].Region != account.Region || len(found.Unknown) > 0 {
		t.Errorf("want a time to come, the place, and nothing unknown: %+v", found)
	}
	o.run(exitOK, "scan", "Reading quotas", "RUNS OUT (2)", "Bites already", "Bites in", "switch to unlimited", "2 running instances, 1 volume", "about $0.01")
	o.run(exitOK, "scan --top 1", "and 1 more")
	o.Until(0).WantUntouched()
}

func TestScanOfOneKindFindsWhatAWholeScanDoes(t *testing.T) {
	o := newOperator(t, `
duration: 1h
history: 8d
region_types: [m5.xlarge, t3a.xlarge]
instances: [{id: $I1, type: m5.xlarge, load: {cpu_pct: 5}}]
volumes: [{id: $V1, type: gp2, size_gib: 50, tags: {Name: old}}]`, 0)
	whole := o.scanned(unaltered, "").Findings
	for kind, saving := range map[scan.Kind]resource.USD{scan.Oversized: 30.37, scan.Zombie: 5} {
		want := slices.DeleteFunc(slices.Clone(whole), func(f scan.Finding) bool { return f.Kind != kind })
		if diff := cmp.Diff(want, o.scanned(unaltered, "--only "+string(kind)).Findings); diff != "" || len(want) != 1 || want[0].MonthlyUSD != saving {
			t.Errorf("%s: want one finding that saves %s, got %+v\n%s", kind, saving, want, diff)
		}
	}
}

func TestScanAgreesWithExplain(t *testing.T) {
	o := newOperator(t, strings.Replace(untagged, "credit_balance: 650,", "credit_balance: 650, agent: true, detailed_monitoring: true,", 1), 0)
	found, explained := o.scanned(unaltered, ""), decoded[explanation](t, o.run(exitOK, "explain $I1 --json"))
	if len(explained.Plans) != 2 {
		t.Fatalf("want two plans: %+v", explained.Plans)
	}
	for _, p := range explained.Plans {
		if f := wantFindings(t, found, scan.Topic(p.Limit), p.Resource)[0]; f.Next != p.Summary {
			t.Errorf("scan says %q, and explain %q", f.Next, p.Summary)
		}
	}
}

func TestScanWarnsOfABucketThatStillHasHours(t *testing.T) {
	o := newOperator(t, "duration: 1h\nhistory: 1h\ninstances: [{id: $I1, type: t3.large, credit_mode: standard, load: {cpu_pct: 90}}]", 0)
	found := o.scanned(unaltered, "")
	// 864 credits, less an hour's 72, drain at 72 an hour.
	if f := wantFindings(t, found, "cpu-credits", simtest.I1)[0]; f.BitesAt.Sub(found.Time).Hours() < 10.5 || f.BitesAt.Sub(found.Time).Hours() > 11.5 {
		t.Errorf("want it to bite in 11 hours: %+v", f)
	}
}

func TestScanNamesEachRightThatItLacks(t *testing.T) {
	for action, hidden := range map[string]string{
		"cloudwatch:GetMetricData":                 "the limits of $I1",
		"cloudwatch:ListMetrics":                   "the CloudWatch agent's metrics",
		"ec2:DescribeInstanceCreditSpecifications": "the limits of $I1",
		"ec2:DescribeInstanceTypeOfferings":        "Next burstguard explain $V1",
		"ec2:DescribeInstanceTypes":                "the limits of every instance",
		"ec2:DescribeVolumes":                      "switch to unlimited",
		"autoscaling:DescribeAutoScalingGroups":    "Auto Scaling groups",
	} {
		o := newOperator(t, untagged, 0)
		o.AddFault(scenario.Fault{Action: action, Error: "AccessDenied"})
		o.run(exitOK, "scan", "there may be more", hidden, "these credentials lack "+action, "scan --policy")
	}
}

func TestScanFailsIfItCanReadNothing(t *testing.T) {
	o := newOperator(t, untagged, 0)
	o.AddFault(scenario.Fault{Action: "ec2:*", Error: "UnauthorizedOperation"})
	found := decoded[scan.Report](t, o.run(exitFailure, "scan --json", "lack a right that the command needs, ec2:DescribeInstances"))
	if u := found.Unknown[0]; u.What != "instances" || u.Right != "ec2:DescribeInstances" {
		t.Errorf("want the instances unknown: %+v", u)
	}
	o.ClearFaults()
	o.AddFault(scenario.Fault{Action: "ec2:*", Error: "AuthFailure"})
	o.run(exitFailure, "scan", "does not accept these credentials")
}

// fleet is a scenario of t3.large instances with a gp3 volume each, of which every tenth has run out of credits.
func fleet(size int) string {
	var instances, volumes strings.Builder
	for i := range size {
		load := "load: {cpu_pct: 10}"
		if i%10 == 9 {
			load = "credit_balance: 0, load: {cpu_pct: 90}"
		}
		fmt.Fprintf(&instances, "  - {id: i-%017x, type: t3.large, credit_mode: standard, %s}\n", i, load)
		fmt.Fprintf(&volumes, "  - {id: vol-%017x, type: gp3, size_gib: 20, attached_to: i-%017x, load: {iops: 50}}\n", i, i)
	}
	return fmt.Sprintf("duration: 1h\nhistory: 1h\ninstances:\n%svolumes:\n%s", &instances, &volumes)
}

func TestScanReadsAFleetInBatches(t *testing.T) {
	const size = 120
	o := newOperator(t, fleet(size), 0)
	found := o.scanned(unaltered, "")
	var throttled []resource.ID
	for i := 9; i < size; i += 10 {
		throttled = append(throttled, resource.ID(fmt.Sprintf("i-%017x", i)))
	}
	wantFindings(t, found, "cpu-credits", throttled...)
	for action, calls := range o.CallCounts() {
		if (calls > 20 && action != "cloudwatch:GetMetricData") || calls > size {
			t.Errorf("%s is called %d times", action, calls)
		}
	}
	if c := found.Scanned[0]; c.Instances != size || c.Metrics < 22*size || c.Metrics > 30*size || found.CostUSD < resource.USD(c.Metrics)/100_000 {
		t.Errorf("want 22 to 30 metrics for each instance, and their cost: %+v, %s", c, found.CostUSD)
	}

	o.AddFault(scenario.Fault{Action: "cloudwatch:GetMetricData", Resource: throttled[0], Error: "InternalServiceError"})
	partial := decoded[scan.Report](t, o.run(exitOK, "scan --json"))
	wantFindings(t, partial, "cpu-credits", throttled[5:]...)

	o.ClearFaults()
	o.AddFault(scenario.Fault{Action: "cloudwatch:GetMetricData", Error: "AccessDenied"})
	if text := o.run(exitOK, "scan", "more Because these credentials lack cloudwatch:GetMetricData"); strings.Count(text, "\n") > 30 {
		t.Errorf("one missing right takes %d lines", strings.Count(text, "\n"))
	}
}

// BenchmarkScan reports the calls and metrics of a large account.
func BenchmarkScan(b *testing.B) {
	world := simtest.Start(b, fleet(2000))
	world.SetPolicy("scanner", []settings.Statement{{Actions: settings.ScanRights(), Resources: []string{"*"}}})
	conn := &connection{stack: account.Stack, aws: world.AWS("scanner"), now: world.Now}
	for b.Loop() {
		found, err := (&app{stderr: b.Output()}).scanPlace(b.Context(), conn, settings.Default(), scan.Options{}, func(string) {})
		if err != nil || len(found.Unknown) > 0 {
			b.Fatal(err, found.Unknown)
		}
		b.ReportMetric(float64(found.Metrics()), "metrics")
	}
	var all int
	for _, calls := range world.CallCounts() {
		all += calls
	}
	b.ReportMetric(float64(all/b.N), "calls")
	b.ReportMetric(float64(world.CallCounts()["cloudwatch:GetMetricData"]/b.N), "metric-calls")
}

func TestScanReportsMissingCostTagsWithTheirCost(t *testing.T) {
	o := newOperator(t, `
duration: 1h
history: 1h
instances:
  - {id: $I1, type: m5.large, tags: {team: web, env: prod}, load: {cpu_pct: 50}}
  - {id: $I2, type: m5.large, tags: {Name: "api\e[2J", Team: web, env: prod}, load: {cpu_pct: 50}}
volumes: [{id: $V1, type: gp3, size_gib: 100, attached_to: $I1, tags: {team: web, env: ""}}]
snapshots: [{id: snap-00000001, volume: $V1, size_gib: 20}]`, 0)
	wantFindings(t, o.scanned(unaltered, ""), scan.CostTags)

	file := filepath.Join(t.TempDir(), "settings.yaml")
	if err := os.WriteFile(file, []byte("cost_tags: [team, env]"), 0o600); err != nil {
		t.Fatal(err)
	}
	f := wantFindings(t, o.scanned(unaltered, "--settings "+file), scan.CostTags, simtest.I2, simtest.V1, "snap-00000001")
	if f[0].CostUSD != 70.08 || f[1].CostUSD != 8 || f[2].CostUSD != 1 || f[0].MonthlyUSD != 0 {
		t.Errorf("want costs of $70.08, $8 and $1, and no saving: %+v", f)
	}
	o.run(exitOK, "scan --settings "+file, "up to $79.08 a month", "team (it has Team)", "lacks env,", "lacks team, env,")
}

func TestScansPolicyOnlyReads(t *testing.T) {
	var printed strings.Builder
	(&app{stdout: &printed}).run(t.Context(), []string{"scan", "--policy"})
	want := iamPolicy{"2012-10-17", []iamStatement{{"Allow", settings.ScanRights(), "*"}}}
	if diff := cmp.Diff(want, decoded[iamPolicy](t, printed.String())); diff != "" {
		t.Errorf("scan --policy differs from the rights of a scan:\n%s", diff)
	}
	for _, action := range settings.ScanRights() {
		if _, verb, _ := strings.Cut(action, ":"); !strings.HasPrefix(verb, "Describe") && !strings.HasPrefix(verb, "Get") && !strings.HasPrefix(verb, "List") {
			t.Errorf("%s is not a read", action)
		}
	}
}
