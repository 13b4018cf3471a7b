package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/html"
	"github.com/burstguard/burstguard/shared/internal/output/notify"
	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/internal/sim"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

func (a *app) simulate() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "simulate FILE",
		Short: "Run burstguard against a simulated account",
		Long: "Run the shipped handlers against the account that a YAML or JSON scenario describes, on a virtual\n" +
			"clock. The same scenario and seed give the same result. docs/reference/scenarios.md has the format.",
		Example: `  burstguard demo --scenario > fleet.yaml
  burstguard simulate fleet.yaml --html fleet.html
  burstguard simulate fleet.yaml --without --json
  burstguard simulate fleet/scenario.yaml --compare --settings burstguard.yaml --html answer.html`,
		Args: oneArg("a scenario file"),
	}
	asJSON, page := jsonFlag(cmd), htmlFlag(cmd)
	var options sim.Options
	cmd.Flags().Uint64Var(&options.Seed, "seed", 1, "seed of noise, metric gaps and ids")
	cmd.Flags().BoolVar(&options.Without, "without", false, "leave burstguard undeployed, for comparison")
	compared := cmd.Flags().Bool("compare", false, "run with and without burstguard, and report the difference")
	loaded := settingsFlag(cmd, "settings `file` to run under, in place of the scenario's")
	enroll := enrollFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *compared && options.Without {
			return badInput("--compare runs both with and without burstguard; leave out --without")
		}
		s, err := scenario.Load(args[0])
		if err != nil {
			return err
		}
		for _, warning := range s.Warnings {
			a.warn("%s", warning)
		}
		if flagText(cmd, "settings") != "" {
			s.Adopt(*loaded)
		}
		s.Enroll = enroll.or(s.Enroll)
		options.Setups = page.wanted()
		options.Progress = a.progress(s, time.Now)
		defer sim.CollectLessOften(s)()
		name := cmp.Or(s.Name, args[0])
		if *compared {
			return a.compare(cmd.Context(), args[0], s, options, *asJSON, page)
		}
		result, err := sim.Run(cmd.Context(), s, options)
		if err != nil {
			return err
		}
		for _, warning := range result.Warnings {
			a.warn("%s", warning.Text)
		}
		result.AddWarnings(s.Warnings)
		text := func(p *report.Printer) {
			p.Heading("Simulated %s from %s for %s", name, p.Clock(result.Start), s.Duration)
			printSimulatedSummary(p, result, !options.Without)
			printEstimatedPrices(p, s)
			printSimulatedCases(p, result.Casefiles)
			if len(result.Casefiles) == 0 {
				p.Heading("No cases")
			}
			printCalls(p, result.Calls)
			printPagesAndFailures(p, result)
			printEndState(p, result)
		}
		draw := func() html.Page { return simulationPage(name, result, !options.Without) }
		return emitWithPage(a, *asJSON, result, text, page, draw)
	}
	return cmd
}

// progress tells how far a run has come, every ten seconds of the wall clock.
func (a *app) progress(s *scenario.Scenario, now func() time.Time) func(time.Time) {
	const large, every = 1000, 10 * time.Second
	if size := s.ResourceDays(); size >= large {
		a.tell("Simulating %d resource-days, which may take minutes…", size)
	}
	told := now()
	return func(reached time.Time) {
		if now().Sub(told) >= every {
			done := reached.Sub(s.StartTime())
			percent := int(100 * float64(done) / float64(s.Duration))
			a.tell("Simulated %s of %s (%d%%)…", resource.Span(done), s.Duration, percent)
			told = now()
		}
	}
}

func printSimulatedSummary(p *report.Printer, result *sim.Result, deployed bool) {
	p.Say("%s.", simulationHeadline(result, deployed))
	throttled, stops := 0, 0
	for _, used := range result.Usage {
		throttled += used.ThrottledMinutes
		stops += used.Stops
	}
	states := map[casefile.State]int{}
	for _, c := range result.Casefiles {
		states[c.State]++
	}
	pages := filter(result.Notices, isPage)
	p.Field("Throttled", "%s over all resources", report.Count(throttled, "minute"))
	p.Field("Stops", "%d", stops)
	p.Field("Cases", "%s", tally(states))
	if suffering := filter(result.Casefiles, (*casefile.Case).ApplicationSuffers); len(suffering) > 0 {
		p.Field("Application", "got worse or did not recover in %s", report.Count(len(suffering), "case"))
	}
	p.Field("Sent", "%s and %s",
		report.Count(len(pages), "page"), report.Count(len(result.Notices)-len(pages), "other notice"))
	if len(result.Failures)+len(result.DeadLetters) > 0 {
		p.Field("Errors", "%s and %s", report.Count(len(result.Failures), "failed invocation"),
			report.Count(len(result.DeadLetters), "dead letter"))
	}
	if names := stackAlarmNames(result); len(names) > 0 {
		p.Field("Alarms", "the stack's own would have paged: %s", report.Join(names))
	}
	p.Field("Cost", "%s, without burstguard's own cost", costOf(result))
	p.Field("Own cost", "%s, without the dashboard, alarms and idle polling that any stack has", result.OwnCost)
}

// stackAlarmNames has each of the stack's own alarms that would have fired, once.
func stackAlarmNames(result *sim.Result) (names []string) {
	for _, alarm := range result.StackAlarms {
		if !slices.Contains(names, alarm.Name) {
			names = append(names, alarm.Name)
		}
	}
	return names
}

// isPage leaves out the all-clears, which share the pages' topic.
func isPage(notice account.Notice) bool { return notice.Urgent && !notify.IsAllClear(notice.Text) }

func printSimulatedCases(p *report.Printer, cases []*casefile.Case) {
	for _, c := range cases {
		p.Heading("Case %s", report.CaseTitle(c))
		if c.Finding.Summary != "" {
			p.Finding(c.Finding)
		}
		p.Field("Plan", "%s", c.Plan.Summary)
		p.Options(c.Plan)
		if c.Application != nil {
			p.Field("Application", "%s", c.Application.Summary)
		}
		p.History(c.History)
	}
}

func printCalls(p *report.Printer, calls []account.Call) {
	if len(calls) == 0 {
		p.Heading("No calls to change the account")
		return
	}
	p.Heading("Calls to change the account")
	table := report.NewTable("WHEN", "CALL", "RESOURCE", "DETAIL")
	for _, call := range calls {
		style := report.Plain
		if call.Error != "" {
			style = report.Bad
			call.Detail += " failed: " + call.Error
		}
		table.Add(style, p.Clock(call.At), call.Action, string(call.Resource), call.Detail)
	}
	p.Table(table)
}

func printPagesAndFailures(p *report.Printer, result *sim.Result) {
	const mostFailures = 10
	table := report.NewTable("WHEN", "KIND", "WHAT")
	for _, notice := range result.Notices {
		switch {
		case isPage(notice):
			table.Add(report.Bad, p.Clock(notice.At), "page", notice.Text)
		case notice.Urgent:
			table.Add(report.Plain, p.Clock(notice.At), "all-clear", notice.Text)
		}
	}
	for _, alarm := range result.StackAlarms {
		until := "the end"
		if !alarm.Until.IsZero() {
			until = p.Clock(alarm.Until)
		}
		table.Add(report.Bad, p.Clock(alarm.At), "alarm", alarm.Name+" would page, and be in ALARM until "+until)
	}
	for _, failure := range result.Failures[:min(len(result.Failures), mostFailures)] {
		table.Add(report.Wary, p.Clock(failure.At), "failure", fmt.Sprintf("%s: %s", failure.Function, failure.Error))
	}
	p.Heading("%s, %s, %s", report.Count(len(result.Notices), "notice"),
		report.Count(len(result.Failures), "failed invocation"), report.Count(len(result.DeadLetters), "dead letter"))
	p.Table(table)
	if len(result.UnfiredFaults) > 0 {
		p.Field("Not fired", "%s", report.Join(result.UnfiredFaults))
	}
}

func printEndState(p *report.Printer, result *sim.Result) {
	p.Heading("At the end, %s", p.Clock(result.End))
	table := report.NewTable("RESOURCE", "CONFIGURATION", "STATE", ">THROTTLED", ">STOPS", ">COST")
	add := func(id resource.ID, config resource.Config, state string, used account.Usage) {
		stops := ""
		if used.Stops > 0 {
			stops = strconv.Itoa(used.Stops)
		}
		throttled := fmt.Sprint(used.ThrottledMinutes, " min")
		table.Add(report.Plain, string(id), config.String(), state, throttled, stops, used.Cost.String())
	}
	for _, i := range result.Instances {
		add(i.ID, resource.Config{Type: i.Type, CreditMode: i.CreditMode}, string(i.State), i.Usage)
	}
	for _, v := range result.Volumes {
		add(v.ID, resource.Config{Volume: v.Spec()}, string(v.State), v.Usage)
	}
	for _, r := range result.Standalone {
		add(r.ID, r.Config, r.State, result.Usage[r.ID])
	}
	p.Table(table)
	p.Field("Total", "%s, without burstguard's own cost", costOf(result))
}

// costOf is a run's cost, and the prices that it is at.
func costOf(result *sim.Result) string {
	if result.Bill == nil {
		return fmt.Sprintf("%s at list prices", result.Cost)
	}
	return fmt.Sprintf("%s as billed (%s at list prices; %s of commitments unused)",
		result.Cost, result.Bill.List, result.Bill.Unused)
}
