package cli

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/ledger"
	"github.com/burstguard/burstguard/shared/internal/report"
	"github.com/burstguard/burstguard/shared/internal/resource"
)

var caseID = regexp.MustCompile(`^\d{8}-[0-9a-f]+$`)

func (a *app) cases() *cobra.Command {
	var state casefile.State
	var about string
	cmd := &cobra.Command{
		Use:   "cases",
		Short: "List the stack's cases, oldest first",
		Example: `  burstguard cases --open
  burstguard cases --resource i-0123456789abcdef0 --state resolved --json
  burstguard cases --drift`,
		Args: cobra.MatchAll(cobra.NoArgs, func(*cobra.Command, []string) (err error) {
			if about != "" {
				_, err = resource.ParseID(about)
			}
			return err
		}),
	}
	asJSON := jsonFlag(cmd)
	open := cmd.Flags().Bool("open", false, "only those that can still move")
	drift := cmd.Flags().Bool("drift", false, "only fixes still in place on resources that code manages")
	cmd.Flags().StringVar(&about, "resource", "", "only those of this resource")
	choiceFlag(cmd, &state, "state", "only those in one state",
		casefile.AwaitingApproval, casefile.Waiting, casefile.Applying, casefile.Verifying, casefile.Recovering, casefile.Advised,
		casefile.Refused, casefile.Rejected, casefile.Expired, casefile.Resolved, casefile.Ineffective, casefile.RolledBack, casefile.Failed)
	return a.online(cmd, func(ctx context.Context, conn *connection, _ []string) error {
		cases, err := conn.ledger.Cases(ctx)
		if err != nil {
			return err
		}
		cases = slices.DeleteFunc(cases, func(c *casefile.Case) bool {
			return (*open && !c.State.Open()) || (state != "" && c.State != state) || (about != "" && string(c.Resource) != about) ||
				(*drift && c.Plan.ManagedBy == "")
		})
		if *drift {
			if cases, err = conn.inPlace(ctx, cases); err != nil {
				return err
			}
		}
		return emit(a, *asJSON, cases, func(p *report.Printer) {
			switch {
			case len(cases) == 0:
				a.tell("No cases match.")
			case *drift:
				printDrift(p, cases)
			default:
				p.Cases(cases)
			}
		})
	})
}

func printDrift(p *report.Printer, cases []*casefile.Case) {
	for _, c := range cases {
		p.Heading("Case %s: %s", c.ID, c.Resource)
		p.Field("Changed", "from %s to %s at %s", c.Plan.Before.Config, c.Progress.Set, p.Clock(c.Progress.LandedAt))
		p.Edits(c.Plan)
	}
}

// inPlace keeps the cases whose change has been neither taken back nor followed by another that stands.
func (conn *connection) inPlace(ctx context.Context, cases []*casefile.Case) ([]*casefile.Case, error) {
	records, err := conn.ledger.Records(ctx)
	if err != nil {
		return nil, err
	}
	standing := map[casefile.ID]bool{}
	for _, record := range records {
		standing[record.LastChangeInPlace().Case] = true
	}
	return slices.DeleteFunc(cases, func(c *casefile.Case) bool { return !c.Undoable() || !standing[c.ID] }), nil
}

func (a *app) show() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show CASE",
		Short: "Show a case: evidence, options, guards and history",
		Example: `  burstguard show 20260302-1a2b3c4d5e
  burstguard show vol-0123456789abcdef0 --json`,
		Args: caseArg,
	}
	asJSON := jsonFlag(cmd)
	return a.online(cmd, func(ctx context.Context, conn *connection, args []string) error {
		c, err := conn.findCase(ctx, args[0], "", func(cases []*casefile.Case) ([]*casefile.Case, error) {
			if open := keep(cases, func(c *casefile.Case) bool { return c.State.Open() }); len(open) > 0 {
				return open, nil
			}
			return cases, nil
		})
		if err != nil {
			return err
		}
		return emit(a, *asJSON, c, func(p *report.Printer) { p.Case(c) })
	})
}

func keep(cases []*casefile.Case, wanted func(*casefile.Case) bool) []*casefile.Case {
	return slices.DeleteFunc(slices.Clone(cases), func(c *casefile.Case) bool { return !wanted(c) })
}

func caseArg(cmd *cobra.Command, args []string) error {
	if err := oneArg("a case id, or the id of its resource")(cmd, args); err != nil {
		return err
	}
	if _, err := resource.ParseID(args[0]); err != nil && !caseID.MatchString(args[0]) {
		return fmt.Errorf("%q is neither a case id like 20260302-1a2b3c4d5e nor a resource id like i-0123456789abcdef0", args[0])
	}
	return nil
}

// findCase reads a case by its id, or the one case of a resource that narrow leaves. Purpose words what narrow keeps.
func (conn *connection) findCase(ctx context.Context, id, purpose string, narrow func([]*casefile.Case) ([]*casefile.Case, error)) (*casefile.Case, error) {
	if caseID.MatchString(id) {
		c, err := conn.ledger.Case(ctx, casefile.ID(id))
		if errors.Is(err, ledger.ErrNoCase) {
			return nil, fmt.Errorf("stack %s has no case %s; `burstguard cases` lists them", conn.stack.Name, id)
		}
		return c, err
	}
	cases, err := conn.ledger.Cases(ctx)
	if err == nil {
		cases, err = narrow(keep(cases, func(c *casefile.Case) bool { return string(c.Resource) == id }))
	}
	switch {
	case err != nil:
		return nil, err
	case len(cases) == 0:
		return nil, fmt.Errorf("%s has no case%s; see `burstguard cases --resource %[1]s`", id, purpose)
	case len(cases) > 1:
		var list string
		for _, c := range cases {
			list += fmt.Sprintf("\n  %s  %s, %s", c.ID, c.Action, c.State)
		}
		return nil, badInput("%s has %d cases%s; name one:%s", id, len(cases), purpose, list)
	}
	return cases[0], nil
}
