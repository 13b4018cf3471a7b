package demo

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/settings"
)

// bucket introduces a limit to a newcomer, and names the gauges that show it.
type bucket struct {
	about, work           string
	level, demand, served account.Gauge
}

var buckets = map[settings.Limit]bucket{
	settings.CPUCredits: {
		"CPU credits. A T instance earns them at a fixed rate and spends them when busy; " +
			"with none left it is held to its baseline.",
		"CPU", account.CPUCreditLevel, account.CPUDemand, account.CPUServed,
	},
	settings.VolumeBurst: {
		"gp2 burst balance. The volume earns I/Os by its size and spends them above that rate; " +
			"with none left it is held to it.",
		"I/O", account.VolumeBurstLevel, account.IOPSDemand, account.IOPSServed,
	},
	settings.InstanceEBSThroughput: {
		"the instance's own EBS bandwidth. It bursts too, and once that runs out a faster volume buys nothing.",
		"I/O", account.EBSByteLevel, account.IOPSDemand, account.IOPSServed,
	},
}

const introduction = `Small instances, gp2 volumes and "up to" links run on token buckets. ` +
	"When one empties, the workload slows down and the CPU graph looks fine. " +
	"This fleet runs twice, without burstguard and with it. " +
	"Every figure comes from those two simulations; nothing here touches AWS."

func (d *Demo) title() string {
	workloads, days := report.Count(len(d.Stories), "workload"), report.Count(d.days(), "day")
	return fmt.Sprintf("demo: %s over %s, in a simulated AWS account", workloads, days)
}

// Tell prints the stories and their sum.
func (d *Demo) Tell(p *report.Printer) {
	p.Clock = func(t time.Time) string {
		return fmt.Sprintf("day %d %s", t.Sub(d.Start)/resource.Day+1, t.Format("15:04"))
	}
	p.Heading("burstguard %s", d.title())
	p.Say(introduction)
	for _, story := range d.Stories {
		d.tellStory(p, story)
	}
	d.tellSum(p)
	p.Heading("Next")
	p.Verbatim(2, "burstguard demo --html demo.html          see this as charts\n"+
		"burstguard demo --scenario > fleet.yaml   edit this fleet, then simulate it\n"+
		"burstguard backtest --help                replay your own metrics\n"+
		"burstguard scan                           survey an account, read-only")
}

func (d *Demo) tellSum(p *report.Printer) {
	p.Heading("In all (simulated, at list prices, without burstguard's own cost)")
	table := report.NewTable("WORKLOAD", ">THROTTLED WITHOUT", ">WITH", ">COST WITHOUT", ">WITH", "CHANGES")
	throttled := func(t Tally) string { return strconv.Itoa(t.ThrottledMinutes) + " min" }
	add := func(style report.Style, name string, without, with Tally, changes string) {
		table.Add(style, name, throttled(without), throttled(with),
			without.CostUSD.String(), with.CostUSD.String(), changes)
		table.Bar(1, float64(without.ThrottledMinutes))
	}
	for _, story := range d.Stories {
		add(report.Plain, story.Name, story.Without, story.With, cmp.Or(strings.Join(story.steps(), ", then "), "none"))
	}
	if len(d.Stories) > 1 {
		add(report.Bold, "total", d.Without, d.With, "")
	}
	p.Table(table)
}

func (d *Demo) days() int { return int(d.End.Sub(d.Start) / resource.Day) }

func (d *Demo) tellStory(p *report.Printer, s Story) {
	p.Heading("== %s: %s", s.Name, s.About)
	p.Field("Runs on", "%s", s.setup())
	if b, known := buckets[s.limit()]; known {
		p.Field("Bucket", "%s", b.about)
		d.chart(p, s, b)
	}
	for _, c := range s.Cases {
		tellCase(p, c)
	}
	p.Gap()
	s.tellOutcome(p)
}

func (s Story) setup() string {
	var setup []string
	for _, r := range s.Resources {
		setup = append(setup, r.Before.String())
	}
	return strings.Join(setup, " with ")
}

// limit is the one that the story is about.
func (s Story) limit() settings.Limit {
	if len(s.Cases) == 0 {
		return settings.CPUCredits
	}
	return s.Cases[0].Limit
}

func (s Story) tellOutcome(p *report.Printer) {
	if len(s.Cases) == 0 {
		p.Field("Left alone", "Nothing called for a change, so burstguard opened no case.")
	}
	p.Field("Without", "%s", s.Without.words(p))
	p.Field("With", "%s", s.With.words(p))
	throttledAfterModify := func(c *casefile.Case) bool {
		landed := c.Progress.LandedAt
		modifies := c.Action == settings.ModifyVolume || c.Action == settings.ModifyDatabase
		return modifies && !landed.IsZero() && s.With.FirstThrottle.After(landed)
	}
	if slices.ContainsFunc(s.Cases, throttledAfterModify) {
		p.Field("", "A modified volume reaches its new speed gradually, so it can still throttle for a while.")
	}
}

func (d *Demo) chart(p *report.Printer, s Story, b bucket) {
	trace := func(gauge account.Gauge) (without, with []float64) {
		i := slices.IndexFunc(s.Resources, func(r Resource) bool { return len(traceOf(r.without, gauge)) > 0 })
		if i < 0 {
			return nil, nil
		}
		return d.whole(traceOf(s.Resources[i].without, gauge)), d.whole(traceOf(s.Resources[i].with, gauge))
	}
	level, _ := trace(b.level)
	demand, _ := trace(b.demand)
	without, with := trace(b.served)
	top := resource.Series{Values: demand}.Max()
	p.Gap()
	p.Chart(b.work+" wanted", demand, top)
	p.Chart("bucket, left alone", level, 100)
	p.Chart(b.work+" served, left alone", without, top)
	p.Chart(b.work+" with burstguard", with, top)
	var days []string
	for day := range d.days() {
		days = append(days, fmt.Sprint("day ", day+1))
	}
	p.Axis(days...)
}

// traceOf also finds a database's I/O, which is in a chart of its own.
func traceOf(used account.Usage, gauge account.Gauge) []float64 {
	for _, chart := range used.Charts {
		if slices.Contains(chart.Limits, settings.VolumeBurst) {
			return map[account.Gauge][]float64{
				account.VolumeBurstLevel: chart.Level,
				account.IOPSDemand:       chart.Demand,
				account.IOPSServed:       chart.Served,
			}[gauge]
		}
	}
	return used.Traces[gauge]
}

// whole pads a trace that ended early to the length of the run.
func (d *Demo) whole(trace []float64) []float64 {
	missing := int(d.End.Sub(d.Start)/account.TraceStep) - len(trace)
	return slices.Concat(trace, slices.Repeat([]float64{math.NaN()}, max(missing, 0)))
}

func tellCase(p *report.Printer, c *casefile.Case) {
	p.Gap()
	p.Field(p.Clock(c.OpenedAt), "Found %s: %s", c.Limit, c.Finding.Summary)
	p.Field("Plan", "%s", c.Plan.Summary)
	p.Options(c.Plan)
	if landed := c.Progress.LandedAt; !landed.IsZero() {
		p.Field(p.Clock(landed), "Done: it is now %s. Downtime: %s.", c.Progress.Set, c.Downtime())
	}
	verdict := string(c.State)
	if c.State == casefile.Resolved {
		verdict = "Verified from later metrics"
	}
	p.Field(p.Clock(c.EnteredAt()), "%s: %s", verdict, c.Reason)
}

func (t Tally) words(p *report.Printer) string {
	text := "never throttled"
	if t.ThrottledMinutes > 0 {
		minutes := report.Count(t.ThrottledMinutes, "minute")
		text = fmt.Sprintf("throttled for %s, first on %s", minutes, p.Clock(t.FirstThrottle))
	}
	if t.RunMinutes > 0 {
		text += "; the last run took " + report.Minutes(t.RunMinutes)
	}
	return text + "; cost " + t.CostUSD.String()
}

func (s Story) steps() []string {
	var steps []string
	for _, c := range s.Cases {
		if set := c.Progress.Set; !c.Progress.LandedAt.IsZero() {
			switch c.Action {
			case settings.Resize:
				steps = append(steps, string(set.Type))
			case settings.ModifyVolume:
				steps = append(steps, string(set.Volume.Type))
			case settings.ModifyDatabase:
				steps = append(steps, string(set.Database.Storage.Type))
			default:
				steps = append(steps, string(c.Action))
			}
		}
	}
	return steps
}
