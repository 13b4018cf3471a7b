package cli

import (
	"errors"
	"fmt"

	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/internal/tool/savings"
)

// stackReport is one stack's part of a report that spans several.
type stackReport struct {
	stackID
	monthlyReport
}

// fleetReport is the month of many stacks. Its total is of those that answered.
type fleetReport struct {
	stackList[stackReport]
	Total savings.Total `json:"total"`
}

func (a *app) emitFleetReport(all outcomes[stackReport], asJSON, asCSV bool) error {
	r := fleetReport{stackList: all.list()}
	var statements []savings.Placed
	for _, s := range r.Stacks {
		statements = append(statements, savings.Placed{Account: s.Account, Region: s.Region, Statement: s.Statement})
	}
	r.Total = savings.Combine(statements)
	if asCSV {
		a.tellCSVNotes(r.notes())
		return errors.Join(all.err(), savings.WritePlacedCSV(a.stdout, statements))
	}
	return errors.Join(all.err(), emit(a, asJSON, r, r.print))
}

func (r fleetReport) notes() []string {
	var notes []string
	for _, s := range r.Stacks {
		notes = append(notes, s.Notes...)
	}
	return distinct(notes)
}

func (r fleetReport) print(p *report.Printer) {
	if len(r.Stacks) == 0 {
		return
	}
	period := r.Stacks[0].Period
	p.Heading("%s in %s, from %s to %s", period.From.Format("January 2006"), report.Count(len(r.Stacks), "stack"),
		p.Clock(period.From), p.Clock(period.Until))
	if len(r.Failed) > 0 {
		p.Say("The sums leave out %s that could not be read.", report.Count(len(r.Failed), "place"))
	}
	table := report.NewTable("ACCOUNT", "REGION", ">CHANGES", ">SPENT", ">SAVED", ">OWN COST", ">NET SAVING")
	for _, s := range r.Stacks {
		table.Add(report.Plain, s.Account, s.Region, fmt.Sprint(s.Changes),
			report.BesideList(s.TrueSpentUSD, s.SpentUSD), report.BesideList(s.TrueSavedUSD, s.SavedUSD),
			s.OwnUSD.String(), report.BesideList(s.TrueNetUSD, s.NetUSD))
	}
	p.Table(table)
	p.Gap()
	printSums(p, r.Total)
	for _, s := range r.Stacks {
		if len(s.Lines) > 0 {
			p.Heading("%s", s.title())
			s.printChanges(p)
		}
	}
	p.Gap()
	for _, note := range r.notes() {
		p.Say("%s", note)
	}
	if r.Total.Tag == "" {
		p.Say("To sum by a tag, pass --tag KEY or give every stack the same first of cost_tags.")
	}
}
