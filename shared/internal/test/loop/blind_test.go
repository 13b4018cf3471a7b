package loop

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/test/simtest"
)

// failing runs a quiet instance while an action fails from the second hour on.
func failing(t *testing.T, action, until, duration string) simtest.Outcome {
	t.Helper()
	return simtest.Run(t, fmt.Sprintf(`
duration: %s
faults: [{action: %q, error: InternalFailure, from: 2h, until: %s}]
instances: [{id: $I1, type: m6i.large, tags: $AUTO, load: {cpu_pct: 40}}]`, duration, action, until))
}

func TestBlindnessIsToldDailyWithItsCauseAndItsEnd(t *testing.T) {
	for action, task := range map[string]string{
		"cloudwatch:GetMetricData":  "read CloudWatch's metrics",
		"cloudwatch:DescribeAlarms": "read CloudWatch's alarms",
		"dynamodb:*":                "use its ledger",
		"ec2:DescribeInstances":     "list instances",
		"ec2:DescribeVolumes":       "list volumes",
	} {
		t.Run(action, func(t *testing.T) {
			o := failing(t, action, "30h", "32h")
			var got []string
			for _, n := range o.Notices {
				switch at := n.At.Sub(o.Start); {
				case strings.Contains(n.Text, "is blind: it has been unable to "+task):
					got = append(got, fmt.Sprint("blind at ", at))
				case strings.Contains(n.Text, "can "+task+" again"):
					got = append(got, fmt.Sprint("sees at ", at))
				case strings.Contains(n.Text, "blind") || (strings.Contains(n.Text, "quotas.ignore") && action[0] != 'e'):
					got = append(got, n.Text)
				}
			}
			want := []string{"blind at 2h30m0s", "blind at 26h30m0s", "sees at 30h0m0s"}
			if action == "cloudwatch:GetMetricData" { // the first read to fail is the check ten minutes in
				want[0], want[1] = "blind at 2h40m0s", "blind at 26h40m0s"
			}
			if !slices.Equal(got, want) {
				t.Errorf("the notices are %q, want %q", got, want)
			}
			text := o.WantNotice("Cause: " + strings.TrimSuffix(action, "*")).Text
			if !strings.Contains(text, "InternalFailure") {
				t.Errorf("the notice lacks AWS's error: %s", text)
			}
		})
	}
}

func TestABriefFaultIsNotCalledBlindness(t *testing.T) {
	for _, action := range []string{"cloudwatch:GetMetricData", "dynamodb:*"} {
		if o := failing(t, action, "145m", "4h"); len(o.Notices) > 0 {
			t.Errorf("25 minutes without %s led to the notice %q", action, o.Notices[0].Text)
		}
	}
}

func TestARunSaysWhichOfTheStacksAlarmsWouldHavePaged(t *testing.T) {
	const deadLetters = "burstguard-dead-letters-waiting from 2h5m0s"
	for until, want := range map[string][]string{
		"121m": nil, // the first retry succeeds
		"129m": {deadLetters},
		"3h":   {deadLetters, "burstguard-patrol-failing from 2h15m0s to 3h5m0s"},
	} {
		o := failing(t, "dynamodb:*", until, "4h")
		since := func(at time.Time) string { return at.Sub(o.Start).String() }
		var got []string
		for _, alarm := range o.StackAlarms {
			spell := alarm.Name + " from " + since(alarm.At)
			if !alarm.Until.IsZero() {
				spell += " to " + since(alarm.Until)
			}
			got = append(got, spell)
		}
		if !slices.Equal(got, want) {
			t.Errorf("with a fault until %s the alarms are %q, want %q", until, got, want)
		}
	}
}
