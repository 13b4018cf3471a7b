package bench

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/input/series"
	"github.com/burstguard/burstguard/shared/internal/model/catalog/corpustest"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
)

// profile is settings, and BenchmarkOutcome's targets under them. No run may be throttled.
type profile struct {
	name, settings          string
	mostTotal, mostInOneRun float64 // times hindsight
	mostStops               int
}

var profiles = []profile{
	{"default", "", 1.08, 1.27, 2},
	{"right-size", "actions: {right-size: auto}, limits: {min_saving_usd: 1}, step_down_after: 3d", 1.03, 1.20, 3},
}

var startingTypes = []resource.TypeName{"t3.micro", "t3.medium", "t3.large", "t3.xlarge", "t2.medium"}

// variants show whether a rule is tuned to the traces.
var variants = []string{"plain", "reversed", "rotated", "tripled"}

var (
	variant = flag.String("variant", "", "play the traces only as one of "+strings.Join(variants, ", "))
	shift   = flag.Float64("shift", 0, "begin the traces at this share of their length")
	scale   = flag.Float64("scale", 1, "multiply the traces by this")
)

func varied(b *testing.B, percent bucket.Load, variant string) bucket.Load {
	if *shift < 0 || *shift >= 1 || *scale <= 0 {
		b.Fatalf("-shift is %g and -scale %g; they take a share from 0 to under 1, and more than 0", *shift, *scale)
	}
	switch variant {
	case "", "plain":
	case "reversed":
		slices.Reverse(percent)
	case "rotated":
		percent = rotated(percent, 0.5)
	case "tripled":
		percent = multiplied(percent, 3)
	default:
		b.Fatalf("-variant is %q; it takes %s", variant, strings.Join(variants, ", "))
	}
	return multiplied(rotated(percent, *shift), *scale)
}

func rotated(percent bucket.Load, share float64) bucket.Load {
	first := int(share * float64(len(percent)))
	return slices.Concat(percent[first:], percent[:first])
}

func multiplied(percent bucket.Load, factor float64) bucket.Load {
	for i := range percent {
		percent[i].Rate = min(factor*percent[i].Rate, 100)
	}
	return percent
}

// trial is one trace on one starting type.
type trial struct {
	trace string
	// percent is the demand, as a share of the starting type's vCPUs.
	percent bucket.Load
	start   resource.TypeName

	nothing, unlimited, sizeUp, hindsight, burstguard fared
}

// fared is what one strategy made of a trial.
type fared struct {
	// cost is the instance's, and own is burstguard's.
	cost, own resource.USD
	throttled float64 // minutes
	stops     int
	end       resource.Config
}

func (f fared) allIn() resource.USD { return f.cost + f.own }

// BenchmarkOutcome runs real CPU traces through the whole loop, beside simpler strategies and hindsight.
func BenchmarkOutcome(b *testing.B) {
	chosen := variants
	if *variant != "" {
		chosen = []string{*variant}
	}
	for _, p := range profiles {
		for _, variant := range chosen {
			b.Run(p.name+"/"+variant, func(b *testing.B) { p.run(b, variant) })
		}
	}
}

func (p profile) run(b *testing.B, variant string) {
	trials := readTrials(b, variant, startingTypes...)
	market := shelf{corpustest.Types(b), corpustest.Prices(b)}
	for b.Loop() {
		inParallel(len(trials), func(i int) {
			t := trials[i]
			t.nothing = t.simulate(b, p, resource.Standard, sim.Options{Without: true})
			t.unlimited = t.simulate(b, p, resource.Unlimited, sim.Options{Without: true})
			t.burstguard = t.simulate(b, p, resource.Standard, sim.Options{})
			t.sizeUp, t.hindsight = market.sizeUp(t), market.hindsight(t)
		})
	}
	printTrials(trials)

	ours := tallyOf(trials, func(t *trial) fared { return t.burstguard })
	b.ReportMetric(ours.throttled, "throttled-min")
	b.ReportMetric(ours.ratio, "x-hindsight")
	b.ReportMetric(ours.worstRatio, "x-worst-run")
	b.ReportMetric(float64(ours.mostStops), "most-stops")
	atMost := func(what string, got, target float64) {
		if got > target {
			b.Errorf("missed a target: %s is %.4g, and should be at most %g", what, got, target)
		}
	}
	atMost("the count of throttled minutes", ours.throttled, 0)
	atMost("the cost against hindsight", ours.ratio, p.mostTotal)
	atMost("the worst run against hindsight", ours.worstRatio, p.mostInOneRun)
	atMost("the count of stops in one run", float64(ours.mostStops), float64(p.mostStops))
}

// inParallel does n jobs on every core.
func inParallel(n int, do func(int)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n {
		group.Go(func() error { do(i); return nil })
	}
	_ = group.Wait() // no job returns an error
}

func readTrials(b *testing.B, variant string, starts ...resource.TypeName) []*trial {
	pattern := corpustest.Path(b, "traces/*/*cpu*.csv")
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		b.Fatalf("no trace matches %s", pattern)
	}
	var trials []*trial
	for _, path := range paths {
		read, err := series.Read(path, series.Options{})
		if err != nil {
			b.Fatal(err)
		}
		percent := make(bucket.Load, len(read.Points))
		for i, point := range read.Points {
			percent[i] = bucket.Span{Duration: resource.BasicPeriod, Rate: min(point.Value, 100)}
			if i > 0 { // the simulator steps by the minute
				percent[i-1].Duration = point.At.Truncate(time.Minute).Sub(read.Points[i-1].At.Truncate(time.Minute))
			}
		}
		percent = slices.DeleteFunc(percent, func(span bucket.Span) bool { return span.Duration == 0 })
		percent = varied(b, percent, variant)
		for _, start := range starts {
			trials = append(trials, &trial{trace: strings.TrimSuffix(filepath.Base(path), ".csv"), percent: percent, start: start})
		}
	}
	return trials
}

func (t *trial) simulate(b *testing.B, p profile, mode resource.CreditMode, options sim.Options) fared {
	return t.play(b, options, t.percent, fmt.Sprintf(`
duration: %.0fm
settings: {mode: auto, windows: [always], instance_types: {any_cpu_maker: true, xen_to_nitro: true}, %s}
instances: [{id: $I1, type: %s, credit_mode: %s, tags: $AUTO}]`,
		t.percent.Duration().Minutes(), p.settings, t.start, mode))
}

// play runs a scenario of one instance, whose load repeats, so that its end is any history.
func (t *trial) play(b *testing.B, options sim.Options, percent bucket.Load, text string) fared {
	s, err := scenario.Parse(t.trace, []byte(simtest.Expand(text)))
	if err != nil {
		b.Error(err)
		return fared{}
	}
	s.Instances[0].Load.CPU = repeating(percent)
	result, err := sim.Run(b.Context(), s, options)
	if err != nil {
		b.Error(err)
		return fared{}
	}
	if len(result.Failures) > 0 {
		b.Errorf("%s on %s: %v", t.trace, t.start, result.Failures[0])
	}
	end := result.Instances[0]
	return fared{
		cost: end.Cost, own: result.OwnCost, throttled: float64(end.ThrottledMinutes), stops: end.Stops,
		end: resource.Config{Type: end.Type, CreditMode: end.CreditMode},
	}
}

func repeating(load bucket.Load) scenario.Curve {
	curve, elapsed := scenario.Curve{Every: scenario.Duration(load.Duration())}, time.Duration(0)
	for _, span := range load {
		curve.Steps = append(curve.Steps, scenario.Step{At: scenario.Duration(elapsed), Value: span.Rate})
		elapsed += span.Duration
	}
	return curve
}

// tally is one strategy over all the trials.
type tally struct {
	fared
	removedPct, ratio, worstRatio float64
	mostStops                     int
}

func tallyOf(trials []*trial, strategy func(*trial) fared) tally {
	var sum tally
	var hindsight resource.USD
	var untreated float64
	for _, t := range trials {
		f := strategy(t)
		sum.cost, sum.own = sum.cost+f.cost, sum.own+f.own
		sum.throttled, sum.stops = sum.throttled+f.throttled, sum.stops+f.stops
		sum.worstRatio = max(sum.worstRatio, float64(f.allIn()/t.hindsight.cost))
		sum.mostStops = max(sum.mostStops, f.stops)
		hindsight, untreated = hindsight+t.hindsight.cost, untreated+t.nothing.throttled
	}
	sum.ratio, sum.removedPct = float64(sum.allIn()/hindsight), 100*(1-sum.throttled/max(untreated, 1))
	return sum
}

// printTrials writes to standard output, because a benchmark's log is cut at ten lines.
func printTrials(trials []*trial) {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer w.Flush()
	fmt.Fprintln(w, "trace\tstart\tends as\tthrottled min\tuntreated\tstops\tcost\town\thindsight\t\tratio")
	for _, t := range trials {
		ours := t.burstguard
		fmt.Fprintf(w, "%s\t%s\t%s\t%.0f\t%.0f\t%d\t%s\t%s\t%s\t%s\t%.3f\n",
			t.trace, t.start, ours.end, ours.throttled, t.nothing.throttled, ours.stops,
			ours.cost, ours.own, t.hindsight.cost, t.hindsight.end, ours.allIn()/t.hindsight.cost)
	}
	fmt.Fprintln(w, "\nstrategy\tthrottled min\tremoved\tcost\town\tratio\tworst run\tstops\tmost in a run")
	line := func(name string, strategy func(*trial) fared) {
		sum := tallyOf(trials, strategy)
		fmt.Fprintf(w, "%s\t%.0f\t%.3f%%\t%s\t%s\t%.3f\t%.3f\t%d\t%d\n",
			name, sum.throttled, sum.removedPct, sum.cost, sum.own, sum.ratio, sum.worstRatio, sum.stops, sum.mostStops)
	}
	line("do nothing", func(t *trial) fared { return t.nothing })
	line("always unlimited", func(t *trial) fared { return t.unlimited })
	line("one size up under 20%", func(t *trial) fared { return t.sizeUp })
	line("burstguard", func(t *trial) fared { return t.burstguard })
	line("hindsight", func(t *trial) fared { return t.hindsight })
}
