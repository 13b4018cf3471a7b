package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/catalog/corpustest"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
	"github.com/burstguard/burstguard/shared/internal/tool/check"
)

const planSecret = "hunter2-do-not-print"

// planned is one entry of resource_changes. Its address has no module, and before and after are JSON.
func planned(address, actions, before, after string) string {
	kind, name, _ := strings.Cut(address, ".")
	name, _, _ = strings.Cut(name, "[")
	after = strings.Replace(after, "{", `{"password": "`+planSecret+`", `, 1)
	return fmt.Sprintf(`{"address": %q, "mode": "managed", "type": %q, "name": %q,
		"change": {"actions": ["%s"], "before": %s, "after": %s}}`,
		address, kind, name, strings.ReplaceAll(actions, ",", `","`), before, after)
}

func checkedFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(simtest.Expand(text)), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func planFile(t *testing.T, changes ...string) string {
	t.Helper()
	return checkedFile(t, "plan.json",
		`{"format_version": "1.2", "planned_values": {}, "resource_changes": [`+strings.Join(changes, ",")+"]}")
}

// wantChecked compares "address rule severity" of every finding.
func wantChecked(t *testing.T, output string, want ...string) check.Report {
	t.Helper()
	result := decoded[check.Report](t, output)
	var got []string
	for _, f := range result.Findings {
		got = append(got, fmt.Sprintf("%s %s %s", f.Address, f.Rule, f.Severity))
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Errorf("the findings are %q, want %q", got, want)
	}
	return result
}

const smallInstance = `{"instance_type": "t3.micro", "credit_specification": [{"cpu_credits": "standard"}]}`

func TestCheckPricesAPlanAndWarnsOfItsBuckets(t *testing.T) {
	o := newOperator(t, "duration: 1h", 0)
	plan := planFile(t,
		planned("aws_instance.web", "create", "null", smallInstance),
		planned("aws_ebs_volume.data", "create", "null", `{"type": "gp2", "size": 100}`),
		planned("aws_instance.odd", "update", `{"instance_type": "m5.large"}`, `{"instance_type": "z99.huge"}`))
	warnings := []string{"aws_instance.web burst-bucket warning", "aws_ebs_volume.data burst-bucket warning"}
	result := wantChecked(t, o.run(exitOK, "check --json "+plan,
		"sustains 10% CPU", "sustains 300 IOPS", "lasts 33 min", "gp3 100 GiB", "no price for the type z99.huge"), warnings...)
	if result.MonthlyUSDChange != 17.59 || result.Resources[1].MonthlyUSD != nil {
		t.Errorf("an unknown type was priced: %+v", result)
	}
	o.run(exitFailure, "check --fail-on warning "+plan)
	o.run(exitOK, "check --cost-threshold 17.59 "+plan)
	o.run(exitFailure, "check --cost-threshold 10 "+plan, "over the threshold of $10.00")
	o.run(exitOK, "check --load aws_instance.web:cpu_pct=60,hours=1 "+plan, "would not have run dry")
	o.run(exitFailure, "check --load aws_instance.*:cpu_pct=60 "+plan, "would have throttled for", "set unlimited credits")
	o.run(exitOK, "check --load *.data:iops=900 --ignore burst-bucket:aws_ebs_volume.data=scratch "+plan, "because: scratch")
	o.run(exitBadInput, "check --ignore burst-bucket:aws_ebs_volume.data "+plan, "a reason")
	for _, format := range []string{"text", "json", "markdown", "sarif"} {
		if output := checkOutput(t, "--format", format, plan); strings.Contains(output, planSecret) {
			t.Errorf("%s shows a password", format)
		}
	}
}

// checkOutput runs a check that passes, with no way to an account.
func checkOutput(t testing.TB, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	if code := (&app{stdout: &stdout, stderr: &stderr}).run(t.Context(), append([]string{"check"}, args...)); code != exitOK {
		t.Fatalf("check exited with %d: %s", code, &stderr)
	}
	return stdout.String()
}

func TestCheckFindsWhatIsSlowerOrBoughtInVain(t *testing.T) {
	o := newOperator(t, "duration: 1h", 0)
	const gp2 = `{"type": "gp2", "size": 2000, "iops": 6000, "throughput": 0}`
	withRoot := func(name string) string {
		return `{"instance_type": "` + name + `", "root_block_device": [{"volume_type": "gp3", "volume_size": 500, "iops": 16000}]}`
	}
	plan := planFile(t,
		planned("aws_ebs_volume.slow", "update", gp2, `{"type": "gp3", "size": 2000, "iops": 6000, "throughput": 0}`),
		planned("aws_ebs_volume.same", "update", gp2, `{"type": "gp3", "size": 2000, "iops": 6000, "throughput": 250}`),
		planned("aws_instance.small", "create", "null", withRoot("m5.large")),
		planned("aws_instance.large", "create", "null", withRoot("m5.8xlarge")))
	wantChecked(t, o.run(exitOK, "check --json "+plan, "from 250 MiB/s to 125 MiB/s", "6000 IOPS, 250 MiB/s (+$5.00"),
		"aws_ebs_volume.slow slower-than-before warning", "aws_instance.small over-instance-limit warning")
}

func TestCheckFailsAPlanThatUndoesAFix(t *testing.T) {
	o := newOperator(t, `
duration: 4h
settings: {mode: auto}
instances: [{id: $I1, type: t3.medium, credit_mode: standard, credit_balance: 5, tags: {"burstguard:mode": auto}, load: {cpu_pct: 35}}]`, 3*time.Hour)
	instance := func(name, mode string) string {
		return `{"id": "$I1", "instance_type": "` + name + `", "credit_specification": [{"cpu_credits": "` + mode + `"}]}`
	}
	fixed := instance("t3.medium", "unlimited")
	undoing := planFile(t, planned("aws_instance.web", "update", fixed, instance("t3.medium", "standard")))
	cases := checkedFile(t, "cases.json", o.run(exitOK, "cases --json"))
	o.run(exitOK, "check "+undoing)
	o.run(exitFailure, "check --cases "+cases+" "+undoing, "error: reverts-fix", "burstguard patch")
	o.run(exitFailure, "check --account "+undoing, "error: reverts-fix")
	o.run(exitOK, "check --cases "+cases+" "+planFile(t, planned("aws_instance.web", "no-op", fixed, fixed)))
	o.run(exitOK, "check --cases "+cases+" "+planFile(t, planned("aws_instance.web", "update", fixed, instance("m5.xlarge", ""))))
}

func TestCheckReplaysEachChangedResourceOnItsOwnHistory(t *testing.T) {
	o := newOperator(t, `
duration: 1h
history: 3d
instances:
  - {id: $I1, type: m5.large, load: {cpu_pct: 60}}
  - {id: $I2, type: m5.large, group: web, load: {cpu_pct: 60}}
  - {id: $I3, type: m5.large, load: {cpu_pct: 2}}
volumes: [{id: $V1, type: gp3, size_gib: 100, attached_to: $I3, load: {iops: 1500}}]
databases: [{id: orders, engine: postgres, class: db.m6i.xlarge, storage_type: gp3, size_gib: 100, load: {cpu_pct: 80, iops: 100}}]
file_systems: [{id: fs-0a1b2c3d4e5f60001, size_gib: 100, throughput_mode: elastic, load: {write_mibps: 40}}]`, 0)
	o.ledgerErr = noTable
	both := func(address, text, before, after string) string {
		return planned(address, "update", fmt.Sprintf(text, before), fmt.Sprintf(text, after))
	}
	const machine = `"instance_type": "%s", "credit_specification": [{"cpu_credits": "standard"}]}`
	const group = `{"name": "web", "min_size": 1, "max_size": 1, "launch_template": [{"id": "lt-1", "version": "$Latest"}]}`
	plan := planFile(t,
		both("aws_instance.busy", `{"id": "$I1", `+machine, "m5.large", "t3.large"),
		both("aws_instance.idle", `{"id": "$I3", `+machine, "m5.large", "t3.large"),
		both("aws_launch_template.web", `{"id": "lt-1", `+machine, "m5.large", "t3.large"),
		planned("aws_autoscaling_group.web", "no-op", group, group),
		both("aws_ebs_volume.data", `{"id": "$V1", "size": 100, "type": "%s"}`, "gp3", "gp2"),
		both("aws_db_instance.orders", `{"identifier": "orders", "engine": "postgres", "storage_type": "gp3",
			"allocated_storage": 100, "instance_class": "%s"}`, "db.m6i.xlarge", "db.m6i.large"),
		both("aws_efs_file_system.builds", `{"id": "fs-0a1b2c3d4e5f60001", "throughput_mode": "%s"}`, "elastic", "bursting"))
	result := decoded[check.Report](t, o.run(exitFailure, "check --account --json "+plan))
	// t3.large banks 864 credits, and 60% of two vCPUs spends 36 an hour more than it earns: they last for 24 hours.
	want := map[string]float64{
		"aws_instance.busy": 48, "aws_instance.idle": 0, "aws_autoscaling_group.web": 48, "aws_ebs_volume.data": 70.75,
		"aws_db_instance.orders": 72, "aws_efs_file_system.builds": 54.6,
	}
	for _, replay := range result.Replays {
		if hours := want[string(replay.Address)]; replay.ThrottledHours < hours-1 || replay.ThrottledHours > hours+1 {
			t.Errorf("%+v, want %v hours", replay, hours)
		}
		failed := slices.ContainsFunc(result.Findings, func(f check.Finding) bool {
			return f.Address == replay.Address && f.Severity == check.Error
		})
		if failed != (replay.ThrottledHours > 0) {
			t.Errorf("%+v has an error: %v", replay, failed)
		}
	}
	if len(result.Replays) != len(want) {
		t.Errorf("replayed %d resources, want %d", len(result.Replays), len(want))
	}
	o.AddFault(scenario.Fault{Action: "cloudwatch:GetMetricData", Error: "AccessDenied"})
	o.run(exitOK, "check --account "+plan, "its history was not replayed")
	o.Until(0).WantUntouched()
}

func TestCheckHoldsLaunchesAgainstQuotas(t *testing.T) {
	o := newOperator(t, tightQuotas, 0) // 16 of 18 vCPUs are in use
	const big = `{"instance_type": "m5.4xlarge"}`
	run := func(code int, changes ...string) string {
		return o.run(code, "check --account --json "+planFile(t, changes...))
	}
	wantChecked(t, run(exitOK, planned("aws_instance.a", "create", "null", `{"instance_type": "m5.large"}`)))
	wantChecked(t, run(exitFailure, planned("aws_instance.a", "create", "null", big)), "aws_instance.a quota error")
	wantChecked(t, run(exitOK, planned("aws_instance.a", "delete,create", big, big)))
	wantChecked(t, run(exitFailure, planned("aws_instance.a", "create,delete", big, big)), "aws_instance.a quota error")
	wantChecked(t, run(exitOK, planned("aws_instance.a", "create", "null", big), planned("aws_instance.b", "delete", big, "null")),
		"aws_instance.a quota warning")
	wantChecked(t, run(exitOK, planned("aws_spot_instance_request.a", "create", "null", big)))
	wantChecked(t, run(exitFailure,
		planned("aws_launch_configuration.web", "create", "null", `{"name": "web", "instance_type": "m5.large"}`),
		planned("aws_autoscaling_group.web", "create", "null", `{"launch_configuration": "web", "min_size": 1, "max_size": 4}`)),
		"aws_autoscaling_group.web quota error")
}

func TestCheckFindsWhatATemplateHasDeployed(t *testing.T) {
	o := newOperator(t, `
duration: 1h
history: 2d
instances:
  - {id: $I1, type: m5.large, load: {cpu_pct: 90}, tags: {"aws:cloudformation:stack-name": shop, "aws:cloudformation:logical-id": Web}}`, 0)
	template := checkedFile(t, "shop.yaml",
		"Resources:\n  Web:\n    Type: AWS::EC2::Instance\n    Properties: {InstanceType: t2.large}\n")
	o.run(exitFailure, "check --account --template-stack shop "+template, "would have throttled for", "m5.large → t2.large")
	o.run(exitOK, "check --account --template-stack other "+template, "create t2.large")
}

func TestCheckRefusesTheWrongFile(t *testing.T) {
	o := newOperator(t, "duration: 1h", 0)
	for cause, text := range map[string]string{
		"binary plan":         "PK\x03\x04\x00" + planSecret,
		"errored":             `{"format_version": "1.2", "errored": true}`,
		"HCL":                 "resource \"aws_instance\" \"a\" {\n  password = \"" + planSecret + "\"\n}\n",
		"the log of":          `{"@level": "info"}` + "\n" + `{"@level": "info"}`,
		"broken or cut":       `{"format_version": "1.2", "a": ` + planSecret,
		"is not supported":    `{"format_version": "2.0"}`,
		"neither a plan nor":  `{"a": 1}`,
		"no resource_changes": `{"format_version": "1.2", "planned_values": {"root_module": {"resources": [{}]}}}`,
		"no JSON object":      "",
	} {
		o.run(exitBadInput, "check "+checkedFile(t, "plan.json", text), cause, "terraform show -json")
	}
	huge := checkedFile(t, "plan.json", "")
	if err := os.Truncate(huge, 1<<30); err != nil {
		t.Fatal(err)
	}
	o.run(exitBadInput, "check "+huge, "size limit of 512 MiB")
	o.reply = "[command]terraform show -json\n" + `{"format_version": "1.0"}` + "\n::debug::exitcode: 0\n"
	o.run(exitOK, "check -", "0 resources")
}

func TestCheckPointsAtTheSourceAndHeedsItsComments(t *testing.T) {
	plan := planFile(t, planned("aws_instance.web", "create", "null", smallInstance),
		planned("aws_instance.idle", "create", "null", smallInstance))
	repository := t.TempDir()
	for _, dir := range []string{".git", "infra"} {
		if err := os.Mkdir(filepath.Join(repository, dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	source := "\nresource \"aws_instance\" \"web\" {}\n\n# burstguard:ignore burst-bucket a jump host\nresource \"aws_instance\" \"idle\" {}\n"
	if err := os.WriteFile(filepath.Join(repository, "infra", "main.tf"), []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	results := decoded[check.SARIF](t, checkOutput(t, "--format", "sarif", "--dir", filepath.Join(repository, "infra"), plan)).Runs[0].Results
	if len(results) != 2 || len(results[0].Suppressions) != 0 || results[1].Suppressions[0].Justification != "a jump host" {
		t.Fatalf("the results are %+v", results)
	}
	if at := results[0].Locations[0].Physical; at.Artifact.URI != "infra/main.tf" || at.Region.StartLine != 2 {
		t.Errorf("the finding is at %+v", at)
	}
}

func TestCheckKeepsACommentShortAndItsTextPlain(t *testing.T) {
	var alike, different []string
	for i := range 900 {
		address := fmt.Sprintf(`aws_ebs_volume.v["<img src=x>@team %d"]`, i)
		alike = append(alike, planned(address, "create", "null", `{"type": "gp2", "size": 100}`))
		different = append(different, planned(address, "create", "null", fmt.Sprintf(`{"type": "gp2", "size": %d}`, i+1)))
	}
	for most, changes := range map[int][]string{3_000: alike, 65_536: different} {
		comment := checkOutput(t, "--format", "markdown", planFile(t, changes...))
		if len(comment) > most || !strings.HasPrefix(comment, "<!-- burstguard-check -->") ||
			strings.Contains(comment, "<img") || strings.Contains(comment, "@team") || !strings.Contains(comment, "900 warnings") {
			t.Errorf("a comment of %d bytes, want at most %d: %.2000s", len(comment), most, comment)
		}
	}
}

func TestCheckReadsTheCorpusAsExpected(t *testing.T) {
	data, err := os.ReadFile(corpustest.Path(t, "iac/expected.json"))
	if err != nil {
		t.Fatal(err)
	}
	var expected map[string]map[string][]struct {
		Address, Type, Class string
		Size                 int `json:"size_gib"`
	}
	if err := json.Unmarshal(data, &expected); err != nil {
		t.Fatal(err)
	}
	for name, byKind := range expected {
		if !strings.HasPrefix(name, "plan-") {
			continue // the corpus holds no copy of the templates
		}
		var got, want []string
		for kind, resources := range byKind {
			for _, r := range resources {
				want = append(want, fmt.Sprint(kind, " ", r.Address, " ", r.Type+r.Class, " ", r.Size))
			}
		}
		for _, r := range decoded[check.Report](t, checkOutput(t, "--json", corpustest.Path(t, "iac/"+name))).Resources {
			if _, listed := byKind[string(r.Kind)+"s"]; listed {
				got = append(got, fmt.Sprint(r.Kind+"s ", r.Address, " ", r.Type, " ", r.Size))
			}
		}
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) {
			t.Errorf("%s has %q, want %q", name, got, want)
		}
	}
}
