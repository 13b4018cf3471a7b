package loop

import (
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
)

func TestARollbackDoesNotStartTheTypeThatFailed(t *testing.T) {
	t.Parallel()
	for name, failure := range map[string]scenario.Fault{
		"EC2 is throttled":            {Action: "ec2:*", Error: "ThrottlingException"},
		"the instance cannot be read": {Action: "ec2:DescribeInstances", Error: "ServiceUnavailable"},
		"the type cannot be set":      {Action: "ec2:ModifyInstanceAttribute", Error: "ServiceUnavailable"},
	} {
		t.Run(name, func(t *testing.T) {
			w := simtest.Start(t, loneInstance("3h",
				"type: m5.large, fails_status_checks_on: [m5.xlarge]", askForXLarge))
			began, stops := w.Now(), 0
			w.Hooks.After = func(call account.Call) error {
				if call.Action != "ec2:StopInstances" || call.DryRun || call.Resource == "" {
					return nil
				}
				stops++
				if stops == 2 { // the rollback's
					failure.Until = scenario.Duration(w.Now().Sub(began) + 20*time.Minute)
					w.AddFault(failure)
				}
				return nil
			}
			o := w.Finish()
			want(t, "stops", o.Instance(i1).Stops, 2)
			wantRunningAs(t, o, "m5.large")
			o.WantCases(i1, "resize rolled-back")
		})
	}
}
