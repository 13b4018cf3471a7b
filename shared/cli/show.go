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
	"github.com/burstguard/burstguard/shared/internal/picture"
	"github.com/burstguard/burstguard/shared/internal/report"
	"github.com/burstguard/burstguard/shared/internal/resource"
)

var caseID = regexp.MustCompile(`^\d{8}-[0-9a-f]+$`)

func (a *app) show() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show CASE",
		Short: "Show a case: evidence, options, guards and history",
		Example: `  burstguard show 20260302-1a2b3c4d5e --html case.html
  burstguard show vol-0123456789abcdef0 --json`,
		Args: caseArg,
	}
	asJSON, page := jsonFlag(cmd), htmlFlag(cmd)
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
		return emitDrawn(a, *asJSON, c, func(p *report.Printer) { p.Case(c) }, page, func() picture.Page { return a.casePage(ctx, conn, c) })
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
