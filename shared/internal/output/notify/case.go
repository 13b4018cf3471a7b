package notify

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	// findingLife is how long a finding's present tense and its "empties in 40 min" stay about true.
	findingLife = 15 * time.Minute
	timeLayout  = "2 Jan 15:04 UTC"
	costLabel   = "Cost: "
)

// OfCase tells where a case stands: what is wrong and what is wanted, then why, the cost, and the commands.
func OfCase(c *casefile.Case) casefile.Notice {
	wanted := wantedOf(c)
	first := headline(c)
	if harm := applicationHarm(c); harm != "" {
		first += fmt.Sprintf(" The application %s after the change.", harm)
	}
	lines := []string{first + " " + request(wanted)}
	add := func(label, text string) {
		if text != "" {
			lines = append(lines, label+text)
		}
	}
	reason := plainReason(c)
	add(reasonLabel(c), quoted(c, reason))
	add("Finding: ", findingOf(c))
	if c.Application != nil {
		add("Application: ", Verbatim(c.Application.Summary))
	}
	// Once a change has landed its plan is old news, unless it says why the budget took something back.
	planMatters := c.Progress.LandedAt.IsZero() || c.Origin == casefile.FromBudget
	if planMatters && !strings.Contains(reason, c.Plan.Summary) {
		add("Plan: ", quoted(c, c.Plan.Summary))
	}
	cost := costOf(c)
	add(costLabel, cost)
	add("Downtime: ", c.Downtime())
	if c.State == casefile.AwaitingApproval {
		add("Even if approved, not before: ", Earliest(c, c.EnteredAt()))
	}
	for _, note := range c.Plan.Notes {
		if !strings.Contains(cost, note) {
			add("Note: ", note)
		}
	}
	if nextBestFollows(c) {
		add("Next: ", "within minutes burstguard looks for the next best fix that fits the budget. It makes that "+
			"under the usual rules for approval and windows, even if it takes a restart. "+
			"If none fits, nothing is fixed until the budget has room.")
	}
	lines = slices.Concat(lines, editLines(c), commandLines(c))

	routine := slices.Contains([]casefile.Wanted{casefile.WantNothing, wantPatience, wantCommitments}, wanted) &&
		!cannotWait(c)
	return AsRequest(c, casefile.Notice{
		Resource: c.Resource, Case: c.ID, Subject: oneLine(subjectOf(c, wanted)), Text: joinLines(lines),
		Routine: routine, Minor: routine && isMinor(c),
	})
}

// OfCaseAt is OfCase for a notice that goes out some time after the case last moved. It says when that was.
func OfCaseAt(c *casefile.Case, now time.Time) casefile.Notice {
	later := *c
	later.History = slices.Clone(c.History)
	later.Note(now, c.Reason, "") // which ages the finding
	notice := OfCase(&later)
	notice.Text = afterFirstLine(notice.Text, "When: "+c.EnteredAt().UTC().Format(timeLayout))
	return notice
}

// WithCost adds a case's cost to a notice that lacks it, such as a page.
func WithCost(notice casefile.Notice, c *casefile.Case) casefile.Notice {
	if cost := costOf(c); cost != "" && !strings.Contains(notice.Text, "\n"+costLabel) {
		notice.Text = afterFirstLine(notice.Text, costLabel+cost)
	}
	return notice
}

func request(wanted casefile.Wanted) string {
	if wanted == casefile.WantNothing {
		return "Nothing to do."
	}
	return fmt.Sprintf("Please %s.", wanted)
}

func reasonLabel(c *casefile.Case) string {
	switch c.State {
	case casefile.Advised:
		return "Advice: "
	case casefile.Applying:
		return "Now: "
	case casefile.Verifying, casefile.Resolved, casefile.Ineffective:
		return "Result: "
	}
	return "Why: "
}

// plainReason leaves out the names of guards, which mean something only beside the verdicts that show lists.
func plainReason(c *casefile.Case) string {
	reason := c.Reason
	for _, verdict := range c.Verdicts {
		if verdict.Reason != "" {
			reason = strings.ReplaceAll(reason, fmt.Sprintf("%s (%s)", verdict.Reason, verdict.Rule), verdict.Reason)
		}
	}
	return reason
}

// quoted keeps as written what has users' text in it: a rejection has their reason, and a plan that the budget made may
// name the resource that needs the money.
func quoted(c *casefile.Case, text string) string {
	switch {
	case c.State == casefile.Rejected:
		return Verbatim(text)
	case c.Origin == casefile.FromBudget:
		return strings.ReplaceAll(text, c.Plan.Summary, Verbatim(c.Plan.Summary))
	}
	return text
}

func findingIsOld(c *casefile.Case) bool {
	return len(c.History) > 0 && c.History[len(c.History)-1].At.Sub(c.OpenedAt) > findingLife
}

// findingOf dates an old finding, and leaves out its forecast, which time has overtaken.
func findingOf(c *casefile.Case) string {
	finding, foundAt := c.Finding, c.OpenedAt.UTC().Format(timeLayout)
	switch {
	case finding.Summary == "":
		return ""
	case !findingIsOld(c):
		return fmt.Sprintf("%s (%s confidence)", finding.Summary, finding.Confidence)
	case finding.EmptyAt.IsZero():
		return fmt.Sprintf("as of %s, %s", foundAt, finding.Summary)
	}
	return fmt.Sprintf("it was %s on %s", trouble(c), foundAt)
}

func costOf(c *casefile.Case) string {
	price := casefile.Option.Price
	switch before, after := c.Plan.Before, c.Target(); {
	case c.Limit == settings.Quota:
		return ""
	case c.Action == settings.Delete && c.State == casefile.Resolved:
		return fmt.Sprintf("it was %s a month", price(before))
	case c.Action == settings.Delete:
		return fmt.Sprintf("%s a month until it is deleted", price(before))
	case after.Config != resource.Config{}:
		prices := fmt.Sprintf("%s a month as %s, %s as %s", price(before), before.Config, price(after), after.Config)
		if c.Plan.Assumes != "" {
			prices += fmt.Sprintf(" %s, and at most %s", c.Plan.Assumes, after.TrueWorstUSD())
		}
		if note := c.Plan.Cover.Note(); note != "" {
			prices += "; " + note
		}
		return prices
	case before.MonthlyUSD > 0:
		return fmt.Sprintf("%s a month as it is", price(before))
	}
	return ""
}

// editLines give a standalone resource's edits, which are a few flat lines. Of any other, show has them.
func editLines(c *casefile.Case) []string {
	var lines []string
	if c.State == casefile.Verifying && driftsFromCode(c) {
		lines = append(lines, fmt.Sprintf(
			"Next: make the same change in %s, or a deployment will take it back. The details have the edit.",
			c.Plan.ManagedBy))
	}
	if c.Patchable() {
		lines = append(lines, PatchLines(c.ID, c.Plan.ManagedBy)...)
	}
	if !c.Resource.Kind().IsStandalone() || c.WentBack() {
		return lines
	}
	return append(lines, EditLines(c.Plan)...)
}

// PatchLines give the command that writes a case's change into code, on a line that can be copied whole.
func PatchLines(id casefile.ID, managedBy string) []string {
	command, needs := casefile.PatchCommand(id, managedBy)
	return []string{"Patch: " + command, needs}
}

// EditLines give a plan's edits, each under the name of its tool.
func EditLines(p casefile.Plan) (lines []string) {
	for _, edit := range p.Edits {
		lines = append(lines, "Edit in "+edit.Tool+":")
		for code := range strings.SplitSeq(edit.Text, "\n") {
			lines = append(lines, "  "+code)
		}
	}
	return lines
}

// commandLines have one command each, so that a line can be copied whole.
func commandLines(c *casefile.Case) []string {
	var lines []string
	switch id := string(c.ID); {
	case c.State == casefile.AwaitingApproval:
		lines = []string{"Next: burstguard approve " + id, "Or: burstguard reject " + id}
	case c.State == casefile.Waiting && c.Progress.BegunAt.IsZero():
		lines = []string{"To call it off: burstguard reject " + id}
	case c.Undoable() && c.State != casefile.RolledBack && c.Limit != settings.Quota:
		lines = []string{"Undo: burstguard undo " + id}
	}
	return append(lines, "Details: burstguard show "+string(c.ID))
}
