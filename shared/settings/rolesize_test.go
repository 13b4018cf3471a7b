package settings_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/burstguard/burstguard/shared/settings"
)

const everyOptIn = `mode: auto
actions: {refresh-group: auto, pre-warm: auto}
budget: {non_production: {env: [dev, test], stage: [qa]}}
spot: {checkpoint_document: checkpoint}
sweep: {mode: auto, delete: [volume, snapshot, image, address, interface, nat-gateway, instance], keep_tags: [a, b=c]}` + optIns

func TestEveryOptInTogetherIsAPolicyThatIAMTakes(t *testing.T) {
	s, err := settings.Parse("burstguard.yaml", []byte(everyOptIn))
	if err != nil {
		t.Fatal(err)
	}
	for _, function := range settings.Functions() {
		rights := s.Rights(function, stack)
		for i, right := range rights {
			if slices.ContainsFunc(rights[:i], func(earlier settings.Statement) bool { return earlier.Sid == right.Sid }) {
				t.Errorf("%s has the Sid %s twice", function, right.Sid)
			}
			if slices.Contains(right.Actions, "ssm:GetParameters") && !tests(right, "aws:CalledVia", "ec2-images.amazonaws.com") {
				t.Errorf("%s may read any parameter", function)
			}
		}
		encoded, err := json.Marshal(rights) // which is a little longer than IAM's own grammar
		if t.Logf("%s: %d characters", function, len(encoded)); err != nil || len(encoded) > 10_240 {
			t.Errorf("the policy of %s is too long for a role (%v)", function, err)
		}
	}
}

func TestListsThatOverflowARoleAreRefused(t *testing.T) {
	many := func(n int, format string) string {
		var items []string
		for i := range n {
			items = append(items, fmt.Sprintf(format, i))
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	const group = `"arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/web/%016d"`
	for yaml, want := range map[string]string{
		"mode: auto\nrights: {target_groups: " + many(20, group) + "}":                         "",
		"mode: auto\nrights: {target_groups: " + many(60, group) + "}":                         "rights: the role of instance",
		"sweep: {mode: auto, delete: [volume, instance], keep_tags: " + many(10, "k%d") + "}":  "",
		"sweep: {mode: auto, delete: [volume, instance], keep_tags: " + many(40, "k%d") + "}":  "sweep.keep_tags: the role of cleanup",
		"sweep: {mode: auto, delete: [volume, instance], keep_tags: " + many(40, "k%d*") + "}": "",
	} {
		_, err := settings.Parse("burstguard.yaml", []byte(yaml))
		if (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
			t.Errorf("%.70q gave %v, want %q", yaml, err, want)
		}
	}
}
