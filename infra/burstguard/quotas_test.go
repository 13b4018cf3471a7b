package burstguard_test

import (
	"strings"
	"testing"

	"github.com/burstguard/burstguard/infra/burstguard"
	"github.com/burstguard/burstguard/internal/cfntest"
)

func TestTheStackDeploysTheDeclaredUsageAlarms(t *testing.T) {
	s := parse(t, "quotas: {threshold_pct: 70, ignore: [ec2/L-34B43A08]}")
	template, declared := synthesize(t, newStack(t), burstguard.Props{Settings: s}), s.UsageAlarms(target)
	if len(declared) != 6 {
		t.Fatalf("declared %v, want all but the ignored one", declared)
	}
	for _, alarm := range declared {
		found := template.Find(t, "AWS::CloudWatch::Alarm", alarm.Name)
		for _, want := range []string{"SERVICE_QUOTA(m1)", `"Maximum"`, alarm.Class, "AWS/Usage"} {
			if !strings.Contains(string(found.Properties), want) {
				t.Errorf("%s lacks %s: %s", alarm.Name, want, found.Properties)
			}
		}
		if got := cfntest.Properties[struct{ Threshold float64 }](t, found).Threshold; got != 70 {
			t.Errorf("%s has the threshold %v", alarm.Name, got)
		}
	}
}
