package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/command"
	"github.com/burstguard/burstguard/shared/internal/output/notify"
	"github.com/burstguard/burstguard/shared/internal/output/report"
)

func (a *app) approve() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve (CASE | FILTER...)",
		Short: "Let the plan of one case, or of many, go ahead",
		Long: "Approve a case's plan, fallbacks included. The approval is for that exact plan, and the other guards\n" +
			"still apply. Filters select among the cases that await approval, and all of them must match." +
			approveHelp,
		Example: `  burstguard approve 20260302-1a2b3c4d5e
  burstguard approve i-0123456789abcdef0 --yes --reason "agreed with the database team"
  burstguard approve --action unlimited --team web --profiles prod,staging --dry-run`,
	}
	return a.deciding(cmd, command.Approve, describeApproval)
}

func describeApproval(p *report.Printer, _ *connection, c *casefile.Case) {
	p.Heading("Approving case %s of %s: %s", c.ID, report.Named(c.Resource, c.Tags["Name"]), notify.Change(c))
	if c.Finding.Summary != "" {
		p.Finding(c.Finding)
	}
	p.Field("Plan", "%s", c.Plan.Summary)
	p.Options(c.Plan)
	p.Fields("Note", c.Plan.Notes)
	p.Downtime(c)
	for _, reason := range accepted(c) {
		p.Field("You accept", "%s", reason)
	}
}

// accepted lists the reasons for which the guards ask a person.
func accepted(c *casefile.Case) (reasons []string) {
	for _, verdict := range c.Verdicts {
		if verdict.Ruling == casefile.NeedsApproval {
			reasons = append(reasons, verdict.Reason)
		}
	}
	return reasons
}

func (a *app) reject() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reject (CASE | FILTER...)",
		Short: "Close cases that have not begun, or take over one that is stuck",
		Long: "Close a case that has not begun, and change nothing.\n" +
			"On a case that is stuck in mid-change and has paged, it ends the retries and the pages, and leaves the\n" +
			"resource as it is, even stopped or drained.\n" +
			"Filters select among the cases that await approval, and all of them must match.",
		Example: `  burstguard reject 20260302-1a2b3c4d5e --reason "it is being retired"
  burstguard reject --action resize --tag env=dev --profiles dev,staging`,
	}
	return a.deciding(cmd, command.Reject, describeRejection)
}

func describeRejection(p *report.Printer, conn *connection, c *casefile.Case) {
	named := report.Named(c.Resource, c.Tags["Name"])
	if c.Stuck(conn.now()) {
		p.Heading("Taking over case %s: burstguard will no longer try to bring %s back", c.ID, named)
		newOpenCase(c).printDisruption(p)
		return
	}
	p.Heading("Rejecting case %s: %s stays %s", c.ID, named, c.Plan.Before.Config)
	p.Field("Plan", "%s", c.Plan.Summary)
}

func (a *app) undo() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "undo CASE",
		Short: "Take a case's change back",
		Long:  "Open the opposite case. Asking is its approval, and the other guards still apply.",
		Example: `  burstguard undo 20260302-1a2b3c4d5e
  burstguard undo vol-0123456789abcdef0 --yes`,
		Args: caseArg,
	}
	a.sending(cmd, func(ctx context.Context, conn *connection, id string, p *report.Printer) (command.Command, error) {
		c, err := conn.findCase(ctx, id, " to undo", func(cases []*casefile.Case) ([]*casefile.Case, error) {
			return conn.inPlace(ctx, cases)
		})
		if err != nil {
			return command.Command{}, err
		}
		if !c.Undoable() {
			return command.Command{}, fmt.Errorf("case %s is %s and left no change to undo", c.ID, c.State)
		}
		opposite := &casefile.Case{Action: c.Action, State: casefile.Waiting, Plan: plan.Undo(c.Plan, c.Progress.Set)}
		p.Heading("Undoing case %s of %s: %s", c.ID, report.Named(c.Resource, c.Tags["Name"]), notify.Change(c))
		p.Field("Plan", "%s", opposite.Plan.Summary)
		p.Downtime(opposite)
		if c.Finding.Summary != "" {
			p.Field("It was for", "%s: %s", c.Limit, c.Finding.Summary)
		}
		return command.Command{Verb: command.Undo, Case: c.ID}, nil
	})
	return cmd
}
