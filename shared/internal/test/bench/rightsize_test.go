package bench

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/model/catalog/corpustest"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
)

// leastSharePct is the target: the share of hindsight's saving that right-sizing reaches.
const leastSharePct = 80

// minSaving is the default of limits.min_saving_usd, which binds hindsight too.
const minSaving resource.USD = 10

// savings are one trial's costs over the half of its trace that the planner had not seen.
type savings struct {
	untouched, ours fared
	x86, graviton   fared
}

// BenchmarkRightSize shows each trace's first half as history, and measures the second.
func BenchmarkRightSize(b *testing.B) {
	trials, market := readTrials(b, *variant, "m5.large", "m5.xlarge"), shelf{corpustest.Types(b), corpustest.Prices(b)}
	results := make([]savings, len(trials))
	for b.Loop() {
		inParallel(len(trials), func(i int) {
			t := trials[i]
			unseen := t.percent[len(t.percent)/2:]
			results[i] = savings{
				untouched: t.rightSize(b, sim.Options{Without: true}), ours: t.rightSize(b, sim.Options{}),
				x86: market.bestStop(t.start, unseen, resource.X86), graviton: market.bestStop(t.start, unseen, resource.X86, resource.Arm),
			}
		})
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "trace\tstart\tuntouched\tburstguard\t\tstops\tthrottled min added\thindsight\t\twith Graviton\t")
	totals, added := map[resource.TypeName]*[4]resource.USD{"": {}}, 0.0
	for i, r := range results {
		t, more := trials[i], r.ours.throttled-r.untouched.throttled
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%d\t%.0f\t%s\t%s\t%s\t%s\n", t.trace, t.start, r.untouched.cost, r.ours.cost, r.ours.end, r.ours.stops, more,
			r.x86.cost, r.x86.end, r.graviton.cost, r.graviton.end)
		if added += max(more, 0); totals[t.start] == nil {
			totals[t.start] = &[4]resource.USD{}
		}
		for n, f := range []fared{r.untouched, r.ours, r.x86, r.graviton} {
			totals[t.start][n] += f.cost
			totals[""][n] += f.cost
		}
	}
	fmt.Fprintln(w, "\nstart\tsaved\thindsight\twith Graviton\tshare of hindsight")
	var share float64
	for _, start := range []resource.TypeName{"m5.large", "m5.xlarge", ""} {
		sum := totals[start]
		saved := func(n int) float64 { return 100 * float64(1-sum[n]/sum[0]) }
		share = 100 * saved(1) / saved(2)
		fmt.Fprintf(w, "%s\t%.1f%%\t%.1f%%\t%.1f%%\t%.1f%%\n", start, saved(1), saved(2), saved(3), share)
	}
	w.Flush()
	b.ReportMetric(share, "%-of-hindsight")
	b.ReportMetric(added, "throttled-min-added")
	if (share < leastSharePct || added > 0) && *variant == "" {
		b.Errorf("missed a target: at least %d%% of hindsight's saving, and no throttled minute added", leastSharePct)
	}
}

// rightSize sets step_down_after to the history's length, since no trace is long enough for the default.
func (t *trial) rightSize(b *testing.B, options sim.Options) fared {
	half := len(t.percent) / 2
	seen := t.percent[:half].Duration()
	return t.play(b, options, slices.Concat(t.percent[half:], t.percent[:half]), fmt.Sprintf(`
history: %.0fm
duration: %.0fm
settings: {mode: auto, windows: [always], instance_types: {any_cpu_maker: true, xen_to_nitro: true}, step_down_after: %.0fh, actions: {right-size: auto}}
instances: [{id: $I1, type: %s, tags: $AUTO}]`, seen.Minutes(), (t.percent.Duration()-seen).Minutes(), seen.Truncate(resource.Day).Hours(), t.start))
}

// bestStop is hindsight under the planner's rules: one stop at the start, for no less than minSaving, to a type of the
// fourth generation or later with no fewer vCPUs, no less memory and no instance store. A T type starts with no credits.
func (s shelf) bestStop(from resource.TypeName, percent bucket.Load, on ...resource.Architecture) fared {
	start := s.named(from)
	vcpus := percent.Scaled(float64(start.VCPUs) / 100)
	hours := resource.USD(vcpus.Duration().Hours())
	best := fared{cost: s.hourly[from] * hours, end: resource.Config{Type: from}}
	worthAStop := best.cost - minSaving*hours/resource.HoursPerMonth
	for _, kind := range s.types {
		runs := slices.ContainsFunc(kind.Architectures, func(a resource.Architecture) bool { return slices.Contains(on, a) })
		if s.hourly[kind.Name] == 0 || !runs || kind.VCPUs < start.VCPUs || kind.Memory < start.Memory || kind.InstanceStore || kind.Xen() || kind.Name.Family() == "a1" {
			continue
		}
		f := fared{cost: s.hourly[kind.Name] * hours, end: resource.Config{Type: kind.Name}}
		if cpu, burstable := bucket.CPUFor(string(kind.Name)); burstable {
			credits, _ := cpu.Replay(bucket.Credits{}, bucket.Unlimited, vcpus)
			f.cost, f.end.CreditMode = f.cost+resource.USD(cpu.SurplusCost(credits.Owed())), resource.Unlimited
		}
		if f.cost <= worthAStop && f.cost < best.cost {
			best = f
		}
	}
	return best
}

// BenchmarkFleetSavings shows what each kind of saving adds on one made-up fleet.
func BenchmarkFleetSavings(b *testing.B) {
	text := "duration: 16d\nhistory: 8d\nsettings: {mode: auto, windows: [always], instance_types: {any_cpu_maker: true, xen_to_nitro: true}, " +
		"step_down_after: 7d, actions: {right-size: auto}, sweep: {mode: auto}}\ninstances:\n"
	var volumes string
	for n := range 10 {
		text += fmt.Sprintf("  - {id: i-%08x, type: m5.xlarge, tags: $AUTO, load: {cpu_pct: %d}}\n", n+1, 5+7*n)
		volumes += fmt.Sprintf("  - {id: vol-%08x, type: gp2, size_gib: 500, attached_to: i-%08[1]x, tags: $AUTO, load: {iops: 300}}\n", n+1)
	}
	for n := range 4 {
		volumes += fmt.Sprintf("  - {id: vol-%08x, type: gp2, size_gib: 200}\n", n+0x101)
	}
	s, err := scenario.Parse("fleet", []byte(simtest.Expand(text+"volumes:\n"+volumes)))
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		w, err := sim.NewWorld(s, sim.Options{})
		if err != nil {
			b.Fatal(err)
		}
		monthly := func() (sums [3]resource.USD) {
			for _, instance := range s.Instances {
				sums[0] += w.MonthlyPrice(instance.ID)
			}
			for _, volume := range w.Summary().Volumes {
				if volume.AttachedTo != "" {
					sums[1] += w.MonthlyPrice(volume.ID)
				} else {
					sums[2] += w.MonthlyPrice(volume.ID)
				}
			}
			return sums
		}
		before := monthly()
		if err := w.AdvanceTo(b.Context(), s.StartTime().Add(time.Duration(s.Duration))); err != nil {
			b.Fatal(err)
		}
		bill := before[0] + before[1] + before[2]
		for i, after := range monthly() {
			part := []string{"instances", "gp2-to-gp3", "sweeping"}[i]
			fmt.Printf("%s: %s a month becomes %s, %.1f%% of the bill of %s\n", part, before[i], after, 100*float64((before[i]-after)/bill), bill)
		}
	}
}
