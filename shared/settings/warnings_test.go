package settings

import (
	"fmt"
	"strings"
	"testing"

	"github.com/burstguard/burstguard/shared/internal/model/catalog/typetable"
)

func warningsOf(t *testing.T, text string) string {
	t.Helper()
	return strings.Join(parsed(t, text).Warnings(), "\n")
}

func TestASlipInAKeepTagIsWarnedOfAndStillKeeps(t *testing.T) {
	for _, pattern := range []string{
		"stage = live", "stage =live", " stage=live", "stage: live", "stage : live", "stage==live", "stage=>live", "stage=",
		"“stage=live”", "stage=‘live’", `stage="live"`, "`stage`", "stage=live\u200b", "stage\u00a0=\u00a0live", "stage＝live",
		"tag:stage=live", "Key=stage,Value=live", "Name=tag:stage,Values=live", "stage=beta, live", "stage=(beta|live)", "stage=^li.*$",
		"stage=live - ring=1", "ring=1 - stage", "ring=1 stage=live", "ring=1 and stage=live",
		"ring=1,stage=live", "stage=live# ours",
	} {
		s := parsed(t, fmt.Sprintf("sweep: {keep_tags: [%q]}\ninfrastructure_as_code: {terraform_tags: [%[1]q]}", pattern))
		live, other := map[string]string{"Stage": "live"}, map[string]string{"team": "live"}
		if _, kept := s.Sweep.Keeps(live); !kept || !s.Code.Terraform(live) || s.Code.Terraform(other) {
			t.Errorf("%q is read as %+v", pattern, meantPattern(pattern))
		}
		if got := s.Warnings(); len(got) != 2 || !strings.HasPrefix(got[0], "sweep.keep_tags[0]: ") {
			t.Errorf("%q: got %q", pattern, got)
		}
	}
}

func TestAKeepTagMatchesAsWrittenToo(t *testing.T) {
	for _, c := range []struct {
		pattern, key, value string
		matches             bool
	}{
		{"note: old", "note: old", "", true},
		{"owner=o'neil", "owner", "O'Neil", true},
		{"stage:live", "stage", "live", true},
		{"stage = live", "stage", "test", false},
		{"backup:*", "backup", "daily", false},
	} {
		if got := tagged([]string{c.pattern}, map[string]string{c.key: c.value}); got != c.matches {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestASlipInAPolicyIsWarnedOfAndAllowsNothing(t *testing.T) {
	for _, tags := range []string{
		"{stage: “live”}", "{‘stage’: live}", "{stage: }", `{stage: ""}`, `{stage: "live "}`, "{stage=live}", "{stage:live}",
		`{stage: "beta,live"}`, `{stage: "li.*"}`, `{"sta*": live}`, `{"tag:stage": live}`,
	} {
		s := parsed(t, "mode: auto\npolicies: [{tags: "+tags+", windows: [always]}]")
		if terms := s.TermsFor(map[string]string{TagMode: "auto", "stage": "live"}); terms.Mode != Observe || terms.TagProblem == "" {
			t.Errorf("%s: got %+v", tags, terms)
		}
		if terms := s.TermsFor(map[string]string{TagMode: "auto", "team": "live"}); terms.Mode != Auto || len(terms.Windows) > 0 {
			t.Errorf("%s reaches another resource: %+v", tags, terms)
		}
		if got := s.Warnings(); len(got) != 1 || !strings.HasPrefix(got[0], "policies[0].tags.") {
			t.Errorf("%s: got %q", tags, got)
		}
	}
}

func TestOtherSlipsFailSafe(t *testing.T) {
	s := parsed(t, "mode: auto\ninstance_types: {deny: [c6a.xlrage]}\npolicies: [{tags: {a: b}, cluster_tag: “ring”}]")
	if s.InstanceTypes.Permits("c6a.xlarge") || !s.InstanceTypes.Permits("c6i.xlarge") {
		t.Error("a misspelt size does not deny its family alone")
	}
	if s.TermsFor(map[string]string{"a": "b", "ring": "1"}).Cluster == "" {
		t.Error("the cluster tag is missed")
	}
	if terms := s.TermsFor(map[string]string{TagMode: "auto", "burstguard:health_alarm": "up"}); terms.Mode != Observe {
		t.Errorf("a misspelt health alarm tag gives %+v", terms)
	}
}

func TestWarningsNameTheSetting(t *testing.T) {
	for text, want := range map[string]string{
		"instance_types: {deny: [r6i.xlrage]}":                  `instance_types.deny[0]: "r6i.xlrage" matches no instance type`,
		`instance_types: {allow: ["m5.*", "mm5.*"]}`:            "instance_types.allow[1]: ",
		"sweep: {grace: 2m}":                                    "sweep.grace: 2m is so short",
		"sweep: {snapshot_age: 6m}":                             "m is minutes",
		"sweep: {backup_retention: 3h}":                         "sweep.backup_retention: 3h",
		"step_down_after: 2m":                                   "step_down_after: 2m",
		"approvals: {expire_after: 1m}":                         "approvals.expire_after: 1m",
		`windows: ["Sun 01:00-03:00", "Mon 04:00-04:15"]`:       "windows[1]: ",
		`policies: [{tags: {a: b}, windows: ["23:50-00:10"]}]`:  "policies[0].windows[0]: ",
		"actions: {delete: off}\nsweep: {mode: auto}":           "actions.delete: off has no effect",
		"thresholds: {cpu-credits: 0.3}":                        "write 30",
		"quotas: {ceilings: {EC2/L-1216C47A: 64}}":              "did you mean ec2/L-1216C47A?",
		"quotas: {ceilings: {compute/L-0263D0A3: 8}}":           `service "compute"`,
		`sweep: {keep_tags: ["stage!=test"]}`:                   "sweep.keep_tags[0]: ",
		"sweep: {keep_tags: [env=prod, staging]}":               "write env=staging if it is a value",
		"sweep: {keep_tags: [team=db,web]}":                     "write team=web if it is a value",
		"sweep: {keep_tags: [vol-0123456789abcdef0]}":           "names a resource",
		"sweep:\n  delete:\n  # - volume":                       "sweep.delete: has no items",
		"instance_types: {allow: }":                             "instance_types.allow: has no items",
		`sweep: {keep_tags: ["stage live"]}`:                    "one key with a space",
		"sweep: {owner_tag: “team”}":                            `did you mean "team"?`,
		"cost_tags: [team=web]":                                 "cost_tags[0]: ",
		"budget: {non_production: {stage: [“test”]}}":           "budget.non_production.stage[0]: ",
		`policies: [{tags: {"burstguard:moed": auto}}]`:         "did you mean burstguard:mode?",
		`rights: {pass_roles: ["arn:aws:iam::1234:role/app"]}`:  "twelve digits",
		`rights: {kms_keys: ["arn:aws:kms:eu-west1:*:key/*"]}`:  "its region",
		`rights: {kms_keys: ["arn:aws:kms:*:*:key/databases"]}`: "not its alias",

		`rights: {target_groups: ["arn:aws:elasticloadbalancing:*:*:targetgroup/api"]}`: "targetgroup/NAME/ID",
		`rights: {launch_templates: ["arn:aws:ec2:*:*:launch-template/api"]}`:           "not its name",
		"windows: [always]\npolicies: [{tags: {a: b}, windows: }]":                      "policies[0].windows: has no items",
	} {
		if got := warningsOf(t, text); !strings.Contains(got, want) || strings.Contains(got, "\n") {
			t.Errorf("%s:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestSoundSettingsHaveNoWarnings(t *testing.T) {
	s := parsed(t, `
windows: [always, "02:00-02:20", "02:20-02:40", "Sun 22:00-02:00 Asia/Tokyo"]
policies: [{tags: {"aws:cloudformation:stack-name": "shop-*", Cost Centre: North America}, cluster_tag: "eks:cluster-name"}]
sweep: {mode: auto, grace: 1d, keep_tags: [legal-hold, "backup:plan", "stage=live*", "kubernetes.io/*", "team=data science"]}
quotas: {ceilings: {ec2/L-1216C47A: 64, ebs/L-7A658B76: 100}}
rights:
  target_groups: ["arn:aws:elasticloadbalancing:eu-west-1:111122223333:targetgroup/api/*"]
  kms_keys: ["arn:aws-cn:kms:*:*:key/1234abcd-12ab-34cd-56ef-1234567890ab"]
  launch_templates: ["arn:aws:ec2:*:*:launch-template/lt-0a1b2c3d4e5f60001"]
  pass_roles: ["arn:aws:iam::111122223333:role/apps/web"]
`)
	for _, known := range typetable.All() {
		s.InstanceTypes.Deny = append(s.InstanceTypes.Deny, string(known.Name))
	}
	if got := append(s.Warnings(), Default().Warnings()...); len(got) > 0 {
		t.Errorf("got %q", got)
	}
}

func TestListsThatMeanWhatTheySayHaveNoWarnings(t *testing.T) {
	for _, text := range []string{
		"sweep: {delete: []}", "sweep: {delete: [volume]}", "policies: [{tags: {a: b}, windows: }]",
		"windows: [always]\npolicies: [{tags: {a: b}, windows: []}, {tags: {c: d}, workload: batch}]",
		`sweep: {keep_tags: [env=prod, audit, "lang=C#", "ticket=#12", "Cost Centre=North America", "staging=*"]}`,
	} {
		if got := warningsOf(t, text); got != "" {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func TestOversizedSettingsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"cost_tags: [" + strings.Repeat("a,", maxValues) + "]":            "the settings hold more than",
		"step_down_after: " + strings.Repeat("1s", 200):                   "is not a duration",
		"windows: ['" + strings.Repeat("Mon,", 200) + "Tue 01:00-03:00']": "is not a window",
	} {
		if _, err := Parse("s.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %.200v", text, err)
		}
	}
}

func TestSlipsInCommitmentsAreWarnedOf(t *testing.T) {
	for text, want := range map[string]string{
		"protected_families: [db.r6gg]":                                                   `protected_families[0]: "db.r6gg" is no family`,
		"reservations: [{type: c5.xlrage, count: 1}]":                                     "(c5.xlarge is)",
		"reservations: [{type: c5.large, count: 1, zone: euw1-az3}]":                      "reservations[0].zone: ",
		"savings_plans: [{kind: compute, hourly_usd: 1, discount_pct: 0.3}]":              "write 30",
		"savings_plans: [{kind: instance, family: c55, hourly_usd: 1, discount_pct: 30}]": "savings_plans[0].family: ",
		"discount_pct: 0.15":                          "write 15",
		"none_shared: true, protected_families: [c5]": "none_shared: ",
		"discount_pct: 15, protected_families: [c5, db.x2g], reservations: [{type: c5.large, count: 1, zone: us-west-2-lax-1a}]": "",
	} {
		if got := warningsOf(t, "commitments: {"+text+"}"); !strings.Contains(got, want) || (want == "" && got != "") {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
