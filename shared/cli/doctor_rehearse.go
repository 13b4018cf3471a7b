package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/burstguard/burstguard/shared/internal/aws/sdkvalue"
	"github.com/burstguard/burstguard/shared/internal/engine/rehearsal"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/internal/tool/doctor"
	"github.com/burstguard/burstguard/shared/settings"
)

// rehearsalResult is the result of doctor --rehearse. It is healthy if nothing is denied and every try was answered.
type rehearsalResult struct {
	stackID
	Healthy  bool             `json:"healthy"`
	Findings []doctor.Finding `json:"findings"`
}

// rehearsalArgs allows resources only with --rehearse, which replaces the checks and so takes none of their flags.
func rehearsalArgs(cmd *cobra.Command, args []string) error {
	if flagText(cmd, "rehearse") != "true" {
		if cmd.Flags().Changed("policy") {
			return errors.New("--policy goes only with --rehearse")
		}
		return cobra.NoArgs(cmd, args)
	}
	for _, flag := range []string{"send-event", "settings", "timeout"} {
		if cmd.Flags().Changed(flag) {
			return fmt.Errorf("--%s does not go with --rehearse; run doctor once for each", flag)
		}
	}
	for _, flag := range []string{"regions", "profiles", "accounts"} {
		if cmd.Flags().Changed(flag) && len(args) > 0 {
			return fmt.Errorf("a resource is in one account and region; leave out --%s", flag)
		}
	}
	for _, arg := range args {
		id, err := resource.ParseID(arg)
		if err != nil {
			return err
		}
		if !doctor.Rehearsable(id.Kind()) {
			return fmt.Errorf("burstguard never changes %s, so there is nothing to rehearse", id)
		}
	}
	return nil
}

// withRehearsalPolicy adds --policy, which needs no credentials and so names no account.
func (a *app) withRehearsalPolicy(cmd *cobra.Command) *cobra.Command {
	wanted := cmd.Flags().Bool("policy", false, "print the IAM policy that --rehearse needs beyond a viewer's")
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !*wanted {
			return run(cmd, args)
		}
		flags := awsFlags{stack: flagText(cmd, "stack")}
		flags.Region = flagText(cmd, "region")
		if err := flags.check(); err != nil {
			return err
		}
		stack := settings.Stack{Name: flags.stack, Partition: "*", Region: cmp.Or(flags.Region, "*"), Account: "*"}
		policy := iamPolicy{Version: "2012-10-17"}
		for _, right := range settings.RehearseRights(stack) {
			for _, arn := range right.Resources {
				policy.Statement = append(policy.Statement, iamStatement{"Allow", right.Actions, arn})
			}
		}
		return report.JSON(a.out, policy)
	}
	return cmd
}

func (a *app) rehearse(
	ctx context.Context, conn *connection, args []string, progress doctor.Progress,
) (rehearsalResult, error) {
	d := &doctor.Doctor{Account: a.reader(conn, nil), Admin: conn.admin, Ledger: conn.ledger, Hint: conn.route.hint}
	if d.Absent(ctx) {
		return rehearsalResult{}, noStackError{conn.stack}
	}
	var ids []resource.ID
	for _, arg := range distinct(args) {
		ids = append(ids, resource.ID(arg))
	}
	findings, err := d.Rehearse(ctx, ids, progress)
	result := rehearsalResult{stackID: conn.stackID(), Findings: findings}
	result.Healthy = result.err() == nil
	return result, err
}

func (a *app) rehearseOne(ctx context.Context, conn *connection, args []string, asJSON bool) error {
	result, err := a.rehearse(ctx, conn, args, func(function settings.Function, done, total int) {
		if a.interactive || total > rehearsal.Batch {
			a.tell("Rehearsed %d of %d with the %s function", done, total, function)
		}
	})
	if err != nil {
		return err
	}
	return errors.Join(emit(a, asJSON, result, result.print), result.err())
}

func (a *app) rehearseMany(ctx context.Context, f *scope, asJSON bool) error {
	all := visit(ctx, f, stacksAtOnce, func(ctx context.Context, conn *connection) (rehearsalResult, error) {
		return a.rehearse(ctx, conn, nil, func(settings.Function, int, int) {})
	})
	failures := []error{emitStacks(a, asJSON, all, rehearsalResult.print)}
	for _, one := range all {
		if one.err == nil && !one.value.Healthy {
			failures = append(failures, fmt.Errorf("%s: %w", one.place, one.value.err()))
		}
	}
	return errors.Join(failures...)
}

func (r rehearsalResult) with(outcome rehearsal.Outcome) []doctor.Finding {
	return filter(r.Findings, func(f doctor.Finding) bool { return f.Outcome == outcome })
}

func (r rehearsalResult) err() error {
	var problems []string
	if denied := len(r.with(rehearsal.Denied)); denied > 0 {
		problems = append(problems, report.Count(denied, "denial"))
	}
	if unknown := len(r.with(rehearsal.Unknown)); unknown > 0 {
		problems = append(problems, report.Count(unknown, "check")+" that could not be made")
	}
	if len(problems) == 0 {
		return nil
	}
	return errors.New(strings.Join(problems, " and "))
}

var outcomeHeadings = map[rehearsal.Outcome]string{
	rehearsal.Denied:   "Would be denied",
	rehearsal.Unknown:  "Could not be tried",
	rehearsal.Unproved: "Not proved",
	rehearsal.Off:      "Off, as the settings and tags intend",
	rehearsal.Allowed:  "Allowed in a dry run",
}

func (r rehearsalResult) print(p *report.Printer) {
	const resourcesShown = 3
	p.Heading("%s", r.title())
	switch {
	case !r.Healthy:
		p.Say("The rehearsal changed nothing. It found %v.", r.err())
	case len(r.with(rehearsal.Allowed)) == 0:
		p.Say("The rehearsal changed nothing. No call could be tried as a dry run.")
	default:
		p.Say("The rehearsal changed nothing. No call that it tried would be denied.")
	}
	for _, outcome := range doctor.Outcomes {
		findings := r.with(outcome)
		if len(findings) > 0 {
			p.Heading("%s", outcomeHeadings[outcome])
		}
		for _, f := range findings {
			text := cmp.Or(strings.Join(f.Calls, ", "), "every call")
			if len(f.Resources) > 0 {
				text += " on " + report.JoinFirst(sdkvalue.Strings(f.Resources), resourcesShown)
			}
			if f.Why != "" {
				text += ": " + f.Why
			}
			p.Field(cmp.Or(string(f.Function), "stack"), "%s", text)
			if f.Fix != "" {
				p.Field("  Fix", "%s", f.Fix)
			}
		}
	}
}
