package capture

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/burstguard/burstguard/shared/internal/sim"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/settings"
)

// Every name in these has "acme" in it, and every id "a1b2c3".
const (
	named = `
duration: 1d
instances:
- id: $I1
  type: t3.micro
  credit_mode: standard
  credit_balance: 20
  tags: {"burstguard:mode": auto, Name: acme-api, Team: acme-pay, acme-tier: acme-gold,
    "burstguard:health-alarm": acme-up}
  load: {cpu_pct: 90}
- {id: $I2, type: t3.micro, credit_mode: standard, credit_balance: 20, group: acme-web, load: {cpu_pct: 90},
   tags: {"burstguard:mode": auto, team: acme-pay, kubernetes.io/cluster/acme-prod: owned, peer: $I1,
     "burstguard:metric": acme Latency p99 lower Site=acme}}
- {id: $I3, type: m5.large, placement_group: acme-near, operator: acme.example, tags: {"burstguard:mode": acme}}
volumes:
- {id: $V1, type: gp2, size_gib: 50, attached_to: $I3, kms_key: acme-key, load: {iops: 2000},
   tags: {"burstguard:mode": auto, ManagedBy: terraform, note: acme says do not delete}}
- {id: $V2, type: gp2, size_gib: 50, attached_to: $I3, load: {iops: 2000}, tags: {"burstguard:mode": "off"}}
groups: [{name: acme-web, template: acme-template, template_tags: {acme: acme}}]
target_groups: [{name: acme-front, targets: [$I2]}]
databases:
- {id: acme-orders, engine: postgres, class: db.m6i.large, size_gib: 100, load: {cpu_pct: [{at: 1h, value: 9}]}}
- {id: acme-copy, engine: postgres, class: db.m6i.large, size_gib: 100, replica_of: acme-orders}
- {id: acme-aurora, engine: aurora-mysql, class: db.r6g.large, cluster: acme-cluster}
- {id: acme-odd, engine: postgres, class: db.z99.huge, unlisted: true, size_gib: 100}
file_systems: [{id: fs-0a1b2c3d4e5f60001, size_gib: 100, tags: {Name: acme-share}}]
`
	namedSettings = `
mode: auto
windows: [always]
policies:
- {tags: {acme-tier: "acme-g*"}, actions: {unlimited: observe, resize: observe}, veto_document: acme-veto}
- {tags: {acme-tier: acme-tin}, cluster_tag: acme-ring}
rights: {kms_keys: ["arn:aws:kms:us-east-1:999988887777:key/acme"]}
sweep: {keep_tags: [acme-keep], owner_tag: acme-owner}
cost_tags: [acme-centre]
`
)

func TestNoIdentifierSurvives(t *testing.T) {
	from := newSource(t, named)
	given, err := settings.Parse("settings.yaml", []byte(namedSettings))
	must(t, err)
	secrets := []string{"acme", "a1b2c3", account.Number, "999988887777", "assumed-role"}
	for _, denied := range []string{
		"", "cloudwatch:GetMetricData", "ec2:DescribeInstances",
		"elasticloadbalancing:DescribeTargetHealth", "kms:DescribeKey",
	} {
		from.grant(slices.DeleteFunc(Rights(), func(r string) bool { return r == denied }))
		options := Options{Anonymise: true, Settings: given}
		var output string
		if denied == "cloudwatch:GetMetricData" || denied == "ec2:DescribeInstances" {
			output = from.failure(t, options).Error()
		} else {
			_, dir := from.capture(t, options)
			output = everything(t, dir)
		}
		for line := range strings.Lines(strings.ToLower(output)) {
			if slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(line, secret) }) {
				t.Errorf("with %q denied, this survives: %s", denied, line)
			}
		}
	}
}

func TestAnonymisingKeepsBehaviour(t *testing.T) {
	from := newSource(t, named)
	given, err := settings.Parse("settings.yaml", []byte(namedSettings))
	must(t, err)
	story := func(result *sim.Result) (lines []string) {
		for _, c := range result.Cases {
			lines = append(lines, fmt.Sprint(c.Resource.Kind(), " ", c.Limit, " ", c.Action, " ", c.State))
		}
		return append(slices.Sorted(slices.Values(lines)), result.Cost.String())
	}
	plain, _ := from.capture(t, Options{Settings: given})
	masked, _ := from.capture(t, Options{Settings: given, Anonymise: true})
	want, got := story(run(t, plain, false)), story(run(t, masked, false))
	if t.Log(want); len(want) < 4 || !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	first, second := masked.Instances[0], masked.Instances[1]
	if team := first.Tags["Team"]; team == "" || team != second.Tags["team"] {
		t.Errorf("one team has two names: %v and %v", first.Tags, second.Tags)
	}
	if !strings.Contains(fmt.Sprint(second.Tags), string(first.ID)) {
		t.Errorf("a tag that named %s no longer does: %v", first.ID, second.Tags)
	}
}
