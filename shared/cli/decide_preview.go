package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/command"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/settings"
)

// decidedCase is a selected case as it is previewed, and what came of answering it.
type decidedCase struct {
	stackID
	ID          casefile.ID     `json:"id"`
	Resource    resource.ID     `json:"resource"`
	Name        string          `json:"name,omitempty"`
	Team        string          `json:"team,omitempty"`
	Environment string          `json:"environment,omitempty"`
	Limit       settings.Limit  `json:"limit"`
	Action      settings.Action `json:"action"`
	Plan        string          `json:"plan"`
	// MonthlyUSD is what the plan adds to the bill, and WorstCaseUSD the most that it can. A saving is negative.
	MonthlyUSD   resource.USD `json:"monthly_usd"`
	WorstCaseUSD resource.USD `json:"worst_case_usd"`
	// TrueMonthlyUSD is MonthlyUSD under commitments and a discount, where that differs.
	TrueMonthlyUSD *resource.USD `json:"true_monthly_usd,omitempty"`
	Downtime       string        `json:"downtime,omitempty"`
	// Once the command is due to be sent, one of Answer and Error is set.
	Answer string `json:"answer,omitempty"`
	Error  string `json:"error,omitempty"`

	previewed *casefile.Case
}

func newDecidedCase(stack stackID, c *casefile.Case, labels settings.Notices) *decidedCase {
	monthly := c.Plan.After.MonthlyUSD - c.Plan.Before.MonthlyUSD
	worst := monthly
	for _, target := range c.Plan.Targets() {
		worst = max(worst, max(target.MonthlyUSD, target.WorstCaseUSD)-c.Plan.Before.MonthlyUSD)
	}
	if c.Plan.EventUSD > 0 { // a pre-warm lasts for its event, and not for a month
		monthly, worst = c.Plan.EventUSD, c.Plan.EventUSD
	}
	decided := &decidedCase{
		stackID: stack, ID: c.ID, Resource: c.Resource, Limit: c.Limit, Action: c.Action, Plan: c.Plan.Summary,
		Name: c.Tags["Name"], Team: labels.Team(c.Tags), Environment: labels.Environment(c.Tags),
		MonthlyUSD: monthly.Cents(), WorstCaseUSD: worst.Cents(),
		Downtime: c.Downtime(), previewed: c,
	}
	actual := casefile.TrueChangeUSD(c.Plan.Before, c.Plan.After).Cents()
	if actual != monthly.Cents() && c.Event == nil {
		decided.TrueMonthlyUSD = &actual
	}
	return decided
}

// details has all that an approval covers beyond the table's columns.
func (c *decidedCase) details(verb command.Verb) string {
	parts := []string{fmt.Sprintf("%s: %s", c.Action, c.Plan)}
	if labels := teamAndEnvironment(c.Team, c.Environment); labels != "" {
		parts = append(parts, labels)
	}
	if verb == command.Approve {
		for _, fallback := range c.previewed.Plan.Fallbacks {
			parts = append(parts, fmt.Sprintf("falls back to %s at %s a month", fallback.Config, fallback.MonthlyUSD))
		}
		parts = append(parts, c.previewed.Plan.Notes...)
		for _, reason := range accepted(c.previewed) {
			parts = append(parts, "you accept: "+reason)
		}
	}
	return strings.Join(parts, "; ")
}

func teamAndEnvironment(team, environment string) string {
	var parts []string
	if team != "" {
		parts = append(parts, "team "+team)
	}
	if environment != "" {
		parts = append(parts, "environment "+environment)
	}
	return strings.Join(parts, ", ")
}

func printSelected(p *report.Printer, verb command.Verb, cases []*decidedCase) {
	table := report.NewTable("CASE", "RESOURCE", ">A MONTH", "DOWNTIME", "PLAN")
	for _, c := range cases {
		table.Add(report.Plain,
			string(c.ID), report.Named(c.Resource, c.Name), signed(c.MonthlyUSD), c.Downtime, c.details(verb))
	}
	p.Table(table)
}

func (d decisions) printTotals(p *report.Printer, verb command.Verb) {
	stacks, actions, downtimes := map[stackID]bool{}, map[settings.Action]int{}, map[string]int{}
	groups := 0
	for _, c := range d.Cases {
		stacks[c.stackID] = true
		actions[c.Action]++
		if c.Downtime != "" {
			downtimes[c.Downtime]++
		}
		if c.Resource.Kind() == resource.KindGroup {
			groups++
		}
	}
	p.Heading("To %s: %s in %s", verb, report.Count(len(d.Cases), "case"), report.Count(len(stacks), "stack"))
	p.Field("Actions", "%s", tally(actions))
	p.Field("Cost", "%s a month at list prices, and %s at worst", signed(d.MonthlyUSD), signed(d.WorstCaseUSD))
	if d.TrueMonthlyUSD != nil {
		p.Field("True price", "%s a month under commitments and discounts", signed(*d.TrueMonthlyUSD))
	}
	if groups > 0 && groups < len(d.Cases) {
		p.Field("", "a group's price is for all its members, so a member that is also listed counts twice")
	}
	if len(downtimes) > 0 {
		p.Field("Downtime", "%s", tally(downtimes))
	}
	if verb == command.Approve {
		p.Say("Each approval is for the plan shown. The other guards still apply, and pace the changes.")
	} else {
		p.Say("None of these plans will be carried out, and each resource stays as it is.")
	}
}

// tally words counts, as in "resize (2), unlimited (40)".
func tally[T ~string](counts map[T]int) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%s (%d)", name, counts[name]))
	}
	return report.Join(parts)
}
