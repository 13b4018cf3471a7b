package report

import (
	"cmp"
	"fmt"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/notify"
	"github.com/burstguard/burstguard/shared/settings"
)

// Minutes words a length of time that may be zero for unknown.
func Minutes(minutes float64) string {
	if minutes == 0 {
		return ""
	}
	return resource.Span(time.Duration(min(minutes, 1e8) * float64(time.Minute)))
}

// StateStyle stresses the states that need a person.
func StateStyle(state casefile.State) Style {
	switch state {
	case casefile.Failed, casefile.Recovering, casefile.RolledBack, casefile.Ineffective:
		return Bad
	case casefile.AwaitingApproval, casefile.Waiting, casefile.Refused:
		return Wary
	}
	return Plain
}

// Cases prints a row for each case.
func (p *Printer) Cases(cases []*casefile.Case) {
	table := NewTable("CASE", "RESOURCE", "LIMIT", "ACTION", "STATE", "REASON")
	for _, c := range cases {
		table.Add(StateStyle(c.State), string(c.ID), Named(c.Resource, c.Tags["Name"]),
			string(c.Limit), string(c.Action), string(c.State), c.Reason)
	}
	p.Table(table)
}

// CaseTitle is a case's id, its resource, and where its change stands in the words of a notice.
func CaseTitle(c *casefile.Case) string {
	return fmt.Sprintf("%s of %s: %s", c.ID, Named(c.Resource, c.Tags["Name"]), notify.Standing(c))
}

// Case prints all that a case records.
func (p *Printer) Case(c *casefile.Case) {
	p.Heading("Case %s", CaseTitle(c))
	p.Field("State", "%s", c.State)
	p.Field("Reason", "%s", c.Reason)
	if c.Application != nil {
		p.Field("Application", "%s", c.Application.Summary)
	}
	p.Field("Opened", "%s by %s, under settings %s and build %s", p.Clock(c.OpenedAt), c.Origin, c.Settings, c.Build)
	if c.DryRun {
		p.Field("Dry run", "nothing is changed")
	}
	if c.Follows != "" {
		p.Field("Follows", "%s", c.Follows)
	}
	if c.Approval != nil {
		p.Field("Approved", "%s by %s", p.Clock(c.Approval.At), c.Approval.By)
	}
	p.Downtime(c)
	if c.Finding.Summary != "" {
		p.Heading("Finding")
		p.Finding(c.Finding)
	}
	p.Heading("Plan")
	plan := c.Plan
	if c.WentBack() {
		plan.Edits = nil
	}
	p.Plan(plan)
	p.Patch(c)
	if len(c.Verdicts) > 0 {
		p.Heading("Guards")
		p.verdicts(c.Verdicts)
	}
	p.Heading("History")
	p.History(c.History)
}

// Downtime prints a case's downtime, if it is of a kind that can have any.
func (p *Printer) Downtime(c *casefile.Case) {
	if downtime := c.Downtime(); downtime != "" {
		p.Field("Downtime", "%s", downtime)
	}
}

func (p *Printer) verdicts(verdicts []casefile.Verdict) {
	table := NewTable("GUARD", "VERDICT", "UNTIL", "REASON")
	for _, v := range verdicts {
		style, until := Wary, ""
		if v.Ruling == casefile.Pass {
			style = Plain
		}
		if !v.Until.IsZero() {
			until = p.Clock(v.Until)
		}
		table.Add(style, string(v.Rule), string(v.Ruling), until, v.Reason)
	}
	p.Table(table)
}

// History prints a case's steps.
func (p *Printer) History(entries []casefile.Entry) {
	table := NewTable("WHEN", "STATE", "WHAT")
	for _, entry := range entries {
		if entry.RequestID != "" {
			entry.Text += " (request " + entry.RequestID + ")"
		}
		table.Add(Plain, p.Clock(entry.At), string(entry.State), entry.Text)
	}
	p.Table(table)
}

// Findings prints a row for each limit, in the order given.
func (p *Printer) Findings(findings []casefile.Finding) {
	table := NewTable("RESOURCE", "LIMIT", "STATUS", "CONFIDENCE", ">BUCKET", "SUMMARY")
	for _, f := range findings {
		style := Plain
		if f.Binds() {
			style = Bad
		} else if f.Status == casefile.Costly || f.Status == casefile.Draining {
			style = Wary
		}
		table.Add(style,
			string(f.Resource), string(f.Limit), string(f.Status), string(f.Confidence), level(f), f.Summary)
	}
	p.Table(table)
}

func level(f casefile.Finding) string {
	switch {
	case f.LevelPct == nil:
		return ""
	case f.Estimated:
		return fmt.Sprintf("~%.0f%%", *f.LevelPct)
	}
	return fmt.Sprintf("%.0f%%", *f.LevelPct)
}

// Finding prints one limit with its evidence.
func (p *Printer) Finding(f casefile.Finding) {
	confidence := ""
	if f.Confidence != "" {
		confidence = fmt.Sprintf(", %s confidence", f.Confidence)
	}
	p.Field("Limit", "%s (%s%s): %s", f.Limit, f.Status, confidence, f.Summary)
	p.Fields("Evidence", f.Evidence)
	if !f.EmptyAt.IsZero() {
		estimate := ""
		if f.Estimated {
			estimate = " (an estimate: AWS publishes no size for this bucket)"
		}
		p.Field("Empty at", "%s%s", p.Clock(f.EmptyAt), estimate)
	}
}

// Plan prints the choice, the options weighed, and the edits that keep code in step with it.
func (p *Printer) Plan(plan casefile.Plan) {
	p.Field("Plan", "%s", plan.Summary)
	p.Options(plan)
	p.Fields("Note", plan.Notes)
	p.Edits(plan)
}

// Edits prints how to make a plan's change in the code that manages the resource.
func (p *Printer) Edits(plan casefile.Plan) {
	if plan.ManagedBy != "" {
		p.Field("Managed by", "%s", plan.ManagedBy)
	}
	for _, edit := range plan.Edits {
		p.Field("Edit", "in %s:", edit.Tool)
		p.Code(edit.Text)
	}
}

// Patch prints the command that writes a case's change into the code that manages its resource, if there is any.
func (p *Printer) Patch(c *casefile.Case) {
	if !c.Patchable() {
		return
	}
	command, needs := casefile.PatchCommand(c.ID, c.Plan.ManagedBy)
	p.Field("Patch", "%s", needs)
	p.Code(command)
}

// Options prints a plan's options with their prices, and why each runner-up lost.
func (p *Printer) Options(plan casefile.Plan) {
	if plan.Action == settings.RequestQuota || plan.Action == settings.Evacuate { // neither is priced
		return
	}
	table := NewTable("OPTION", ">A MONTH", ">RUN", ">A RUN", "VERDICT")
	add := func(style Style, o casefile.Option, verdict string) {
		if o.Config == (resource.Config{}) {
			return
		}
		perRun := ""
		if o.RunMinutes > 0 {
			perRun = o.RunUSD.String()
		}
		table.Add(style, o.Config.String(), o.Price(), Minutes(o.RunMinutes), perRun, verdict)
		table.Bar(1, float64(o.TrueUSD()))
	}
	add(Plain, plan.Before, "before")
	if plan.Action == casefile.Advise {
		add(Plain, plan.After, "the best alternative")
	} else {
		add(Good, plan.After, "chosen")
	}
	for _, o := range plan.Fallbacks {
		add(Plain, o, "fallback: "+cmp.Or(o.Lost, "holds"))
	}
	for _, o := range plan.Others {
		add(Plain, o, o.Lost)
	}
	p.Table(table)
}
