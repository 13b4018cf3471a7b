package html

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-analyze/charts/chartdraw"

	"github.com/burstguard/burstguard/internal/awstest"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

func TestMain(m *testing.M) {
	awstest.Isolate()
	m.Run()
}

var start = time.Date(2026, 3, 2, 9, 7, 0, 0, time.UTC)

func labels(ticks []chartdraw.Tick) string {
	var list []string
	for _, tick := range ticks {
		list = append(list, tick.Label)
	}
	return strings.Join(list, ", ")
}

func TestTicksAreRound(t *testing.T) {
	for top, want := range map[float64]string{
		0: "0, 0.2, 0.4, 0.6, 0.8, 1", 100: "0, 20, 40, 60, 80, 100", 0.7: "0, 0.2, 0.4, 0.6, 0.8", 256_000: "0, 100000, 200000, 300000",
	} {
		if got := labels(valueTicks(top)); got != want {
			t.Errorf("up to %g: got %s, want %s", top, got, want)
		}
	}
	for span, want := range map[time.Duration]string{
		3 * time.Hour:    "2 Mar 09:30, 10:00, 10:30, 11:00, 11:30, 12:00",
		resource.Day:     "12:00, 18:00, 3 Mar, 06:00",
		8 * resource.Day: "3 Mar, 5 Mar, 7 Mar, 9 Mar",
	} {
		if got := labels(Chart{from: start, until: start.Add(span)}.timeTicks()); got != want {
			t.Errorf("over %s: got %s, want %s", span, got, want)
		}
	}
}

func TestALongLineKeepsItsSpikeAndItsGap(t *testing.T) {
	s := resource.Series{Start: start, Period: time.Minute, Values: slices.Repeat([]float64{1}, 50_000)}
	s.Values[777] = 9
	for i := range 1000 {
		s.Values[30_000+i] = math.NaN()
	}
	runs := Chart{from: start, until: s.End(), per: 1}.runs(Line{Points: points(s, 0)})
	if len(runs) != 2 || slices.Max(runs[0].YValues) != 9 || runs[0].Len()+runs[1].Len() > 4*plot.Width() {
		t.Fatalf("got %d runs, of which the first has %d points", len(runs), runs[0].Len())
	}
}

func simulated(t *testing.T, text string) *sim.Result {
	t.Helper()
	s, err := scenario.Parse("s.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	run, err := sim.Run(t.Context(), s, sim.Options{Setups: true})
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func TestAFixMovesTheBaselineAndNotTheDemand(t *testing.T) {
	run := simulated(t, `
duration: 6h
settings: {mode: auto}
instances: [{id: i-00000001, type: m5.4xlarge, load: {network_out_gbps: 7, network_flow: true}}]
volumes: [{id: vol-00000001, type: sc1, size_gib: 1024, attached_to: i-00000001, tags: {"burstguard:mode": auto}, load: {throughput_mibps: 70}}]
`)
	rate := Simulation{Run: run}.Buckets("vol-00000001")[0].Rate
	wanted, baseline := rate[0], rate[len(rate)-1]
	var got []float64
	// The conversion takes longer than the bucket lasts, so it begins within minutes.
	for _, at := range []time.Time{run.Start.Add(time.Minute), run.End.Add(-time.Minute)} {
		demandAt := latest(at, wanted.Points[0].At) // the first point is in the middle of its step
		got = append(got, math.Round(wanted.at(demandAt)/(1<<20)), baseline.at(at)/(1<<20))
	}
	if want := []float64{70, 12, 70, 125}; !slices.Equal(got, want) {
		t.Errorf("demand and baseline before and after are %v MiB/s, want %v", got, want)
	}
	if buckets := (Simulation{Run: run}).Buckets("i-00000001"); len(buckets) != 1 || buckets[0].Meter != NetworkOut {
		t.Errorf("want only the direction that has traffic, got %d buckets", len(buckets))
	}
}

func TestASimulatedInstanceIsDrawnInItsOwnUnits(t *testing.T) {
	run := simulated(t, `
duration: 3h
instances: [{id: i-00000001, type: m5.large}]
volumes:
  - {id: vol-00000001, type: gp3, size_gib: 100, attached_to: i-00000001, load: {throughput_mibps: 120}}
  - {id: vol-00000002, type: gp3, size_gib: 100, attached_to: i-00000001, load: {throughput_mibps: 110}}
`)
	buckets := Simulation{Run: run}.Buckets("i-00000001")
	if len(buckets) != 1 || buckets[0].Meter != InstanceBytes {
		t.Fatalf("got %d buckets", len(buckets))
	}
	const baselineOfM5Large = 81.25e6
	want := map[Role]float64{Wanted: 230 << 20, Met: baselineOfM5Large, Actual: baselineOfM5Large, Baseline: baselineOfM5Large}
	for _, line := range buckets[0].Rate {
		if got := line.at(run.End); !(math.Abs(got/want[line.Role]-1) < 0.001) {
			t.Errorf("%s ends at %g, want %g", line.Role, got, want[line.Role])
		}
	}
}
