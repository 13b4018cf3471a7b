package capture

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/internal/tool/compare"
)

// seededFleet has every kind of resource, each with a noisy daily surge that begins and ends on any minute.
func seededFleet(seed uint64) string {
	r := rand.New(rand.NewPCG(seed, 19))
	between := func(least, most float64) float64 { return math.Round(least + r.Float64()*(most-least)) }
	surge := func(quiet, least, most float64) string {
		from := between(30, 600)
		return fmt.Sprintf("{every: 24h, noise: 0.1, "+
			"steps: [{at: 0h, value: %g}, {at: %gm, value: %g}, {at: %gm, value: %g}]}",
			quiet, from, between(least, most), from+between(300, 700), quiet)
	}
	one := func(of ...string) string { return of[r.IntN(len(of))] }
	var text strings.Builder
	say := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	say("duration: 3d\nhistory: 1d\ninstances:")
	for i := 1; i <= 3; i++ {
		say("- {id: i-0000000%d, type: %s, credit_mode: standard, tags: {team: t%[1]d}, load: {cpu_pct: %[3]s}}",
			i, one("t3.micro", "t3.large", "t2.medium", "t4g.small"), surge(6, 70, 90))
	}
	for i := 4; i <= 5; i++ {
		say("- {id: i-0000000%d, type: t3.medium, credit_mode: standard, group: web, load: {cpu_pct: %s}}",
			i, surge(8, 60, 80))
	}
	say("- {id: i-00000006, type: t3.small, credit_mode: unlimited, load: {cpu_pct: %s}}", surge(15, 60, 80))
	say("- {id: i-00000007, type: m5.large, load: {cpu_pct: %s, network_out_gbps: %s}}",
		surge(10, 40, 70), surge(0.1, 2, 4))
	say("- {id: i-00000008, type: m5.2xlarge, load: {cpu_pct: 30}}")
	say("- {id: i-00000009, type: c5.xlarge, public_ip: true, load: {cpu_pct: 30}}")
	say("volumes:")
	for i := 1; i <= 2; i++ {
		say("- {id: vol-0000000%d, type: gp2, size_gib: %g, attached_to: i-00000008, load: {iops: %s}}",
			i, between(50, 200), surge(40, 1200, 2200))
	}
	say("- {id: vol-00000003, type: gp3, size_gib: 80, attached_to: i-00000008, load: {iops: %s}}",
		surge(100, 4500, 5500))
	say("- {id: vol-00000004, type: gp2, size_gib: 20, attached_to: i-00000004, root: true, load: {iops: 20}}")
	say("- {id: vol-00000005, type: gp2, size_gib: 500, age: 100d}")
	say("target_groups: [{name: front, targets: [i-00000004, i-00000005]}]\ndatabases:")
	say("- {id: orders, engine: postgres, class: db.m6i.xlarge, size_gib: %g, multi_az: true, "+
		"load: {cpu_pct: 20, iops: %s}}",
		between(60, 200), surge(50, 1500, 2200))
	say("- {id: users, engine: mysql, class: db.t3.medium, storage_type: gp3, size_gib: 50, load: {cpu_pct: %s}}",
		surge(12, 50, 80))
	say("file_systems:")
	say("- {id: fs-00000001, size_gib: %g, burst_balance: 30, load: {write_mibps: %s, read_mibps: 3}}",
		between(50, 200), surge(1, 30, 60))
	say("- {id: fs-00000002, size_gib: 40, throughput_mode: elastic, load: {read_mibps: %s, io_kib: 16}}",
		surge(0.1, 1, 3))
	say("reservations:\n- {type: m5.large, count: 2, discount_pct: %g}", between(20, 60))
	say("- {type: db.m6i.xlarge, multi_az: true, discount_pct: %g}", between(20, 60))
	say("savings_plans: [{hourly_usd: 0.15, discount_pct: %g}]", between(15, 50))
	say("timeline:\n- {at: %gm, stop: i-00000009}\n- {at: %gm, start: i-00000009}",
		between(600, 1200), between(2000, 3000))
	return text.String()
}

func throttled(result *sim.Result, kind resource.Kind) (minutes float64) {
	for id, used := range result.Usage {
		if kind == resource.KindUnknown || id.Kind() == kind {
			minutes += float64(used.ThrottledMinutes)
		}
	}
	return minutes
}

// withLoadsOf is the capture with the true demand. The source itself would not do for a run with burstguard, which
// would find a day of history there and act on it at once.
func withLoadsOf(truth, captured *scenario.Scenario) *scenario.Scenario {
	s := *captured
	s.Instances, s.Volumes = slices.Clone(s.Instances), slices.Clone(s.Volumes)
	s.Databases, s.FileSystems = slices.Clone(s.Databases), slices.Clone(s.FileSystems)
	for i := range s.Instances {
		s.Instances[i].Load = truth.Instances[i].Load
	}
	for i := range s.Volumes {
		s.Volumes[i].Load = truth.Volumes[i].Load
	}
	for i := range s.Databases {
		s.Databases[i].Load = truth.Databases[i].Load
	}
	for i := range s.FileSystems {
		s.FileSystems[i].Load = truth.FileSystems[i].Load
	}
	return &s
}

func errorPct[T ~float64](got, want T) float64 { return 100 * float64((got-want)/want) }

func TestRoundTrip(t *testing.T) {
	// A decision near a limit can tip: on seed 2 the five-minute mean softens the start of a surge, so that a file
	// system's fix comes in under limits.per_change_usd where the true one is refused. The guide reports that.
	const mostTipped = 1
	tipped := 0
	for seed := range uint64(5) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			from := newSource(t, seededFleet(seed))
			captured, _ := from.capture(t, Options{})
			if len(captured.Capture.Unread) > 0 {
				t.Errorf("not captured: %v", captured.Capture.Unread)
			}
			runs, err := compare.Run(t.Context(), captured, sim.Options{Seed: 1}, func(bool) {})
			must(t, err)
			within := func(what string, got, want float64) {
				t.Logf("%-24s %8.1f against %8.1f: %+.2f%%", what, got, want, errorPct(got, want))
				if !(math.Abs(errorPct(got, want)) <= 5) {
					t.Errorf("%s is off by more than 5%%", what)
				}
			}
			for _, kind := range []resource.Kind{
				resource.KindUnknown, resource.KindInstance, resource.KindVolume,
				resource.KindDatabase, resource.KindFileSystem,
			} {
				within("throttled "+string(kind), throttled(runs.Without, kind), throttled(from.truth, kind))
			}
			within("cost", float64(runs.Without.Cost), float64(from.truth.Cost))
			if len(runs.Balances) < 10 {
				t.Errorf("only %d balances were recorded", len(runs.Balances))
			}
			for _, b := range runs.Balances {
				if !b.Reproduced {
					t.Errorf("%s of %s is off by %g, and by %g at %s",
						b.Bucket, b.Resource, b.MeanError, b.WorstError, b.WorstAt)
				}
			}

			// What a fix costs depends on the demand that was hidden, so this is the test of the estimate.
			fixed := run(t, withLoadsOf(from.scenario, captured), false)
			off := errorPct(runs.With.Cost, fixed.Cost)
			t.Logf("cost with burstguard %s against %s: %+.2f%%", runs.With.Cost, fixed.Cost, off)
			if math.Abs(off) > 5 {
				if tipped++; tipped > mostTipped {
					t.Errorf("the cost with burstguard is off by more than 5%% on %d fleets", tipped)
				}
			}
			left, all := throttled(runs.With, resource.KindUnknown), throttled(runs.Without, resource.KindUnknown)
			t.Logf("throttled with burstguard %.0f against %.0f", left, throttled(fixed, resource.KindUnknown))
			if left > all/2 {
				t.Errorf("the default settings leave %g of %g throttled minutes", left, all)
			}
		})
	}
}
