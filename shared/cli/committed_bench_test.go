package cli

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/catalog/typetable"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
	"github.com/burstguard/burstguard/shared/internal/tool/savings"
)

// mostReportErrorPct is the target: how far the report's saving may be from the simulator's.
const mostReportErrorPct = 2

// committedFleet has 28 instances and 2 databases, of which commitments cover 18. Nothing uses the m6a.
func committedFleet() string {
	text := `
duration: 14d
history: 8d
settings:
  mode: auto
  windows: [always]
  step_down_after: 7d
  actions: {right-size: auto, resize-database: auto}
  instance_types: {any_cpu_maker: true, xen_to_nitro: true}
reservations:
  - {type: m5.xlarge, count: 4}
  - {type: c5.xlarge, count: 3, scope: zone}
  - {type: m5.large, count: 2, platform: Windows}
  - {type: m6a.xlarge}
  - {type: db.m5.xlarge}
savings_plans:
  - {kind: instance, family: r5, hourly_usd: 0.2646}
  - {kind: compute, hourly_usd: 0.382}
databases:
  - {id: orders, engine: mysql, class: db.m5.xlarge, storage_type: gp3, size_gib: 100, tags: $AUTO,
     load: {cpu_pct: 6, memory_pct: 20}}
  - {id: users, engine: mysql, class: db.m5.xlarge, storage_type: gp3, size_gib: 100, tags: $AUTO,
     load: {cpu_pct: 9, memory_pct: 20}}
instances:
`
	serial := 0
	for _, group := range []struct {
		setup string
		loads []int
	}{
		{"type: m5.xlarge", []int{5, 12, 20, 35, 50, 65}},
		{"type: c5.xlarge", []int{8, 18, 45, 60}},
		{"type: r5.large", []int{6, 15, 40, 55}},
		{"type: m5.large, platform: Windows", []int{7, 14, 50}},
		{"type: m6i.2xlarge", []int{9, 25, 55}},
		{"type: m7i.xlarge", []int{4, 16, 30, 48, 62}},
		{"type: t3.large, credit_mode: standard", []int{15, 45, 85}},
	} {
		for _, load := range group.loads {
			serial++
			text += fmt.Sprintf("  - {id: i-%08x, %s, tags: $AUTO, load: {cpu_pct: %d}}\n", serial, group.setup, load)
		}
	}
	return text
}

// BenchmarkCommittedFleet holds what report says against the simulator's bill, which shares no code with it.
func BenchmarkCommittedFleet(b *testing.B) {
	for b.Loop() {
		text := committedFleet()
		fleet, err := scenario.Parse("fleet", []byte(simtest.Expand(text)))
		if err != nil {
			b.Fatal(err)
		}
		o := newOperator(b, text, 0)
		ours, untouched := o.Until(fleet.EndTime().Sub(fleet.StartTime())), leftAlone(b, fleet)
		stated := decoded[monthlyReport](b, o.run(exitOK, "report --month --json"))

		falseClaims := judgeChanges(b, fleet, stated.Lines, ours.Casefiles)
		saved, said := untouched.Cost-ours.Cost, stated.TrueSavedUSD-stated.TrueSpentUSD
		errorPct := 100 * math.Abs(float64(said/saved)-1)
		fmt.Printf("left alone: %s, %+v\nwith burstguard: %s, %+v\n", untouched.Cost, *untouched.Bill, ours.Cost, *ours.Bill)
		fmt.Printf("saved %s; the report says %s, and %s at list prices\n", saved, said, stated.SavedUSD-stated.SpentUSD)
		b.ReportMetric(errorPct, "%-report-error")
		b.ReportMetric(float64(falseClaims), "false-claims")
		if falseClaims > 0 || saved <= 0 || !(errorPct <= mostReportErrorPct) {
			b.Errorf("missed a target: a saving, reported within %d%%, and no change that claims one and raises the bill",
				mostReportErrorPct)
		}
	}
}

func leftAlone(b *testing.B, s *scenario.Scenario) *sim.Result {
	result, err := sim.Run(b.Context(), s, sim.Options{Seed: 1, Without: true})
	if err != nil {
		b.Fatal(err)
	}
	return result
}

// judgeChanges makes the changes again, one at a time, and bills a day of the fleet after each. It counts those that
// claim a saving and raise the bill.
func judgeChanges(b *testing.B, fleet *scenario.Scenario, lines []savings.Line, cases []*casefile.Case) (falseClaims int) {
	day := *fleet
	day.History, day.Duration = 0, scenario.Duration(resource.Day)
	day.Instances, day.Databases = slices.Clone(fleet.Instances), slices.Clone(fleet.Databases)
	monthly := func() resource.USD { return leftAlone(b, &day).Cost / 24 * resource.HoursPerMonth }

	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "resource\taction\tchange\tlist\treported\tbilled")
	before := monthly()
	for _, line := range lines {
		at := slices.IndexFunc(cases, func(c *casefile.Case) bool { return c.ID == line.Case })
		configure(&day, line.Resource, cases[at].Progress.Set)
		after := monthly()
		billed := (after - before).Cents()
		if line.TrueMonthlyUSD < 0 && billed > 0 {
			falseClaims++
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\n",
			line.Resource, line.Action, line.Change, line.MonthlyUSD, line.TrueMonthlyUSD, billed)
		before = after
	}
	w.Flush()
	return falseClaims
}

// configure leaves a T type with no credits, so that one day shows the surplus of every day.
func configure(s *scenario.Scenario, id resource.ID, to resource.Config) {
	for i := range s.Instances {
		if in := &s.Instances[i]; in.ID == id {
			in.Load.CPU = rescaled(in.Load.CPU, in.Type, to.Type)
			in.Type, in.CreditMode, in.CreditBalance = to.Type, to.CreditMode, nil
			if strings.HasPrefix(string(to.Type), "t") {
				in.CreditBalance = new(0.0)
			}
		}
	}
	for i := range s.Databases {
		if d := &s.Databases[i]; resource.DatabaseID(d.Name) == id {
			d.Load.CPU = rescaled(d.Load.CPU, d.Class.InstanceType(), to.Database.Class.InstanceType())
			d.Class, d.CreditBalance = to.Database.Class, nil
			if strings.HasPrefix(string(d.Class), "db.t") {
				d.CreditBalance = new(0.0)
			}
		}
	}
}

// rescaled is the same work as a percentage of another type.
func rescaled(cpu scenario.Curve, from, to resource.TypeName) scenario.Curve {
	old, _ := typetable.Find(from)
	next, _ := typetable.Find(to)
	cpu.Steps = slices.Clone(cpu.Steps)
	for i := range cpu.Steps {
		cpu.Steps[i].Value *= float64(old.VCPUs) / float64(next.VCPUs)
	}
	return cpu
}
