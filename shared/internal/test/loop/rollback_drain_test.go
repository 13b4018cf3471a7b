package loop

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/burstguard/burstguard/shared/internal/engine/runner"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
)

func TestARollbackWhoseDeregistrationIsLostAndUnread(t *testing.T) {
	t.Parallel()
	const readTargets = "elasticloadbalancing:DescribeTargetHealth"
	for name, test := range map[string]struct{ failedReads, drains int }{
		"reads again, and drains before the stop": {failedReads: 1, drains: 2},
		"drains again if no read succeeds":        {failedReads: math.MaxInt, drains: 2},
	} {
		t.Run(name, func(t *testing.T) {
			w := simtest.Start(t, withPeer(loneInstance("1h", "type: m5.large, fails_health_checks_on: [m5.xlarge]",
				askForXLarge, inWebTargets, "settings: {mode: auto, windows: [always], "+mayDrain+"}")))
			sent, failedReads, stops := 0, 0, 0
			w.Hooks.Before = func(call account.Call) error {
				switch {
				case call.Action == deregister:
					sent++
					if sent == 2 { // the rollback's
						return errors.New("connection reset by peer")
					}
				case call.Action == readTargets && sent == 2 && stops == 0 && failedReads < test.failedReads:
					failedReads++
					return errors.New("connection reset by peer")
				case call.Action == "ec2:StopInstances" && sent >= 2:
					stops++
				}
				return nil
			}
			o := w.Finish()
			want(t, "a read failed", failedReads > 0, true)
			want(t, "drains", len(o.Made(deregister)), test.drains)
			wantRunningAs(t, o, "m5.large")
			want(t, "target groups at the end", len(o.Instance(i1).TargetGroups), 1)
		})
	}
}

func TestARollbackGoesBackIfNoDrainCanBeConfirmed(t *testing.T) {
	t.Parallel()
	w := simtest.Start(t, withPeer(loneInstance("2h", "type: m5.large, fails_health_checks_on: [m5.xlarge]",
		askForXLarge, inWebTargets, "settings: {mode: auto, windows: [always], "+mayDrain+"}")))
	sent, stopped := 0, false
	w.Hooks.Before = func(call account.Call) error {
		if call.Action == deregister {
			sent++
		}
		stopped = stopped || (call.Action == "ec2:StopInstances" && sent >= 2 && !call.DryRun)
		if sent >= 2 && !stopped && strings.HasPrefix(call.Action, "elasticloadbalancing:") {
			return errors.New("connection reset by peer")
		}
		return nil
	}
	o := w.Finish()
	want(t, "deregistrations sent", sent, 1+runner.MaxTries)
	wantRunningAs(t, o, "m5.large")
	want(t, "target groups at the end", len(o.Instance(i1).TargetGroups), 1)
}
