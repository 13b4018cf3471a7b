package diagnose

import (
	"slices"
	"testing"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

func TestSignalsLeavesItsSamplesAlone(t *testing.T) {
	ops := resource.Probes(testVolume, resource.VolumeReadOps)
	history := seriesToNow(resource.BasicPeriod, []float64{900, 360})
	minutes := seriesToNow(resource.DetailedPeriod, slices.Repeat([]float64{900}, 10))

	signals := Signals(Samples{ops, []resource.Series{history}}, Samples{ops, []resource.Series{minutes}})

	if got := signals[SignalKey{testVolume, resource.VolumeReadOps}].History.Values; !slices.Equal(got, []float64{900, 900}) {
		t.Errorf("the signal is %v, want the partial sum mended", got)
	}
	if !slices.Equal(history.Values, []float64{900, 360}) {
		t.Errorf("the caller's series became %v", history.Values)
	}
}
