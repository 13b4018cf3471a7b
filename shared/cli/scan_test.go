package cli

import (
	"testing"

	"github.com/burstguard/burstguard/shared/internal/scan"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/internal/sim/simtest"
)

func TestScanListsWhatBitesSoonestFirstAndChangesNothing(t *testing.T) {
	o := newOperator(t, untagged, 0)
	found := decoded[scan.Report](t, o.run(exitOK, "scan --json"))
	if f := found.Findings; len(f) != 2 || f[0].Resource != simtest.V1 || f[1].Resource != simtest.I1 || f[0].Kind != scan.Limit || f[0].MonthlyUSD != 1.88 {
		t.Errorf("want the throttled volume and then the credits: %+v", f)
	}
	o.run(exitOK, "scan", "2 findings", "switch to unlimited")
	o.Until(0).WantUntouched()
}

func TestScanSaysWhatItCouldNotRead(t *testing.T) {
	o := newOperator(t, untagged, 0)
	o.AddFault(scenario.Fault{Action: "cloudwatch:GetMetricData", Error: "AccessDenied", Times: 1})
	o.run(exitOK, "scan", "there may be more", "the limits of $I1: AccessDenied")
}
