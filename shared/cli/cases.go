package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/report"
)

// stackCases is one stack's part of a list that spans several.
type stackCases struct {
	stackID
	Cases []listedCase `json:"cases"`
}

// listedCase is a case in full, with what `check` and `patch` read of it.
type listedCase struct {
	*casefile.Case
	casefile.Effect
}

func (conn *connection) withEffects(ctx context.Context, cases []*casefile.Case) ([]listedCase, error) {
	records, err := conn.ledger.Records(ctx)
	if err != nil {
		return nil, err
	}
	standing := casefile.Standing(records)
	listed := make([]listedCase, len(cases))
	for i, c := range cases {
		listed[i] = listedCase{c, c.EffectAmong(standing)}
	}
	return listed, nil
}

func (a *app) cases() *cobra.Command {
	var state casefile.State
	var about string
	cmd := &cobra.Command{
		Use:   "cases",
		Short: "List the stack's cases, oldest first",
		Example: `  burstguard cases --open
  burstguard cases --resource i-0123456789abcdef0 --state resolved --json
  burstguard cases --drift
  burstguard cases --open --accounts 111122223333,444455556666 --role burstguard-scan`,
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
		casefile.AwaitingApproval, casefile.Waiting, casefile.Applying, casefile.Verifying, casefile.Recovering,
		casefile.Advised, casefile.Refused, casefile.Rejected, casefile.Expired,
		casefile.Resolved, casefile.Ineffective, casefile.RolledBack, casefile.Failed)
	matches := func(c *casefile.Case) bool {
		return (!*open || c.State.Open()) &&
			(state == "" || c.State == state) &&
			(about == "" || string(c.Resource) == about) &&
			(!*drift || c.Plan.ManagedBy != "")
	}
	read := func(ctx context.Context, conn *connection) (stackCases, error) {
		candidates := conn.ledger.Cases
		if *open || state.Open() {
			candidates = conn.ledger.OpenCases
		}
		cases, err := candidates(ctx)
		cases = filter(cases, matches)
		if err == nil && *drift {
			cases, err = conn.inPlace(ctx, cases)
		}
		if err != nil {
			return stackCases{stackID: conn.stackID()}, err
		}
		listed, err := conn.withEffects(ctx, cases)
		return stackCases{conn.stackID(), listed}, err
	}
	list := func(p *report.Printer, listed []listedCase) {
		var cases []*casefile.Case
		for _, item := range listed {
			cases = append(cases, item.Case)
		}
		if *drift {
			printDrift(p, cases)
		} else {
			p.Cases(cases)
		}
	}
	a.online(cmd, func(ctx context.Context, conn *connection, _ []string) error {
		found, err := read(ctx, conn)
		if err != nil {
			return err
		}
		return emit(a, *asJSON, found.Cases, func(p *report.Printer) {
			list(p, found.Cases)
			if len(found.Cases) == 0 {
				a.tell("No cases match.")
			}
		})
	})
	return a.fanOut(cmd, func(ctx context.Context, f *scope) error {
		return emitStacks(a, *asJSON, visit(ctx, f, stacksAtOnce, read), func(s stackCases, p *report.Printer) {
			p.Heading("%s: %s", s.title(), report.Count(len(s.Cases), "case"))
			list(p, s.Cases)
		})
	})
}

func printDrift(p *report.Printer, cases []*casefile.Case) {
	for _, c := range cases {
		p.Heading("Case %s: %s", c.ID, report.Named(c.Resource, c.Tags["Name"]))
		p.Field("Changed", "from %s to %s at %s", c.Plan.Before.Config, c.Progress.Set, p.Clock(c.Progress.LandedAt))
		p.Edits(c.Plan)
		p.Patch(c)
	}
}
