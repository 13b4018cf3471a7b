//go:build unix

package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
)

const (
	simulatedInstances = 100
	simulatorTarget    = 20 * time.Second
)

// BenchmarkSimulator times 30 days of a fleet under real CPU traces, with the whole loop running.
func BenchmarkSimulator(b *testing.B) {
	s := tracedFleet(b)
	defer sim.CollectLessOften(s)() // as simulate does
	for b.Loop() {
		began, cpuBefore := time.Now(), cpuTime()
		result, err := sim.Run(b.Context(), s, sim.Options{})
		took, cpu := time.Since(began), cpuTime()-cpuBefore
		if err != nil {
			b.Fatal(err)
		}
		if len(result.Failures) > 0 || len(result.Calls) == 0 {
			b.Fatalf("burstguard made %d changes and failed with %v, want changes and no failure", len(result.Calls), result.Failures)
		}
		b.Logf("%.1f s, %.1f s of CPU, %d cases, %d reads of metrics",
			took.Seconds(), cpu.Seconds(), len(result.Cases), result.CallCounts["cloudwatch:GetMetricData"])
		if took > simulatorTarget {
			b.Errorf("missed the target of under %v", simulatorTarget)
		}
	}
}

// tracedFleet deals the traces and the starting types round, and gives each instance a root volume.
func tracedFleet(b *testing.B) *scenario.Scenario {
	trials := readTrials(b, *variant, startingTypes...)
	var instances, volumes string
	for i := range simulatedInstances {
		instances += fmt.Sprintf("\n- {id: i-%08x, type: %s, credit_mode: %s, tags: $AUTO}", i, trials[i%len(trials)].start, resource.Standard)
		volumes += fmt.Sprintf("\n- {id: vol-%08x, type: gp2, size_gib: 100, root: true, attached_to: i-%08[1]x, load: {iops: 100, noise: 0.1}}", i)
	}
	s, err := scenario.Parse("fleet.yaml", []byte(simtest.Expand(
		"duration: 30d\nsettings: {mode: auto, windows: [always]}\ninstances:"+instances+"\nvolumes:"+volumes)))
	if err != nil {
		b.Fatal(err)
	}
	for i := range s.Instances {
		s.Instances[i].Load.CPU = repeating(trials[i%len(trials)].percent)
	}
	return s
}
