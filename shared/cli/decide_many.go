package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/command"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/report"
)

// decider is approve or reject, with its flags.
type decider struct {
	*app
	sender
	verb           command.Verb
	selected       *selection
	dryRun, asJSON *bool
	// describe previews in full a case that was named.
	describe func(*report.Printer, *connection, *casefile.Case)
}

// decisions is the result of answering the selected cases. The sums are over all of them, whatever the answers.
type decisions struct {
	DryRun       bool           `json:"dry_run"`
	Cases        []*decidedCase `json:"cases"`
	MonthlyUSD   resource.USD   `json:"monthly_usd"`
	WorstCaseUSD resource.USD   `json:"worst_case_usd"`
	// TrueMonthlyUSD is MonthlyUSD under commitments and a discount, where that differs.
	TrueMonthlyUSD *resource.USD `json:"true_monthly_usd,omitempty"`
	Failed         []failure     `json:"failed"`
}

// deciding makes cmd answer one case or many, in one stack or many.
func (a *app) deciding(
	cmd *cobra.Command, verb command.Verb, describe func(*report.Printer, *connection, *casefile.Case),
) *cobra.Command {
	d := decider{
		app: a, sender: senderFlags(cmd), verb: verb, selected: selectionFlags(cmd), describe: describe,
		dryRun: cmd.Flags().Bool("dry-run", false, "show the preview, and send nothing"), asJSON: jsonFlag(cmd),
	}
	read := func(ctx context.Context, conn *connection) ([]*decidedCase, error) {
		return d.selected.read(ctx, conn, verb)
	}
	a.online(cmd, func(ctx context.Context, conn *connection, _ []string) error {
		if d.selected.id != "" && !*d.asJSON && !*d.dryRun {
			return d.decideOne(ctx, conn)
		}
		cases, err := read(ctx, conn)
		if err != nil {
			return err
		}
		return d.decideAll(ctx, outcomes[[]*decidedCase]{{conn: conn, value: cases}})
	})
	return a.fanOut(cmd, func(ctx context.Context, f *scope) error {
		return d.decideAll(ctx, visit(ctx, f, stacksAtOnce, read))
	})
}

// commandFor ties an approval to the plan as it was read, so that the stack declines it if the plan has changed.
func (d decider) commandFor(c *casefile.Case) command.Command {
	answer := command.Command{Verb: d.verb, Case: c.ID, Reason: *d.reason}
	if d.verb == command.Approve {
		answer.Plan = c.PlanHash()
	}
	return answer
}

func (d decider) decideOne(ctx context.Context, conn *connection) error {
	c, err := conn.findUndecided(ctx, d.selected.id, d.verb)
	if err != nil {
		return err
	}
	d.describe(d.preview(conn), conn, c)
	return d.confirmAndSend(ctx, conn, d.sender, d.commandFor(c))
}

// decideAll shows every selected case, asks once, and answers only those that it showed.
func (d decider) decideAll(ctx context.Context, stacks outcomes[[]*decidedCase]) error {
	result := decisions{DryRun: *d.dryRun, Cases: []*decidedCase{}, Failed: stacks.failures()}
	for _, c := range slices.Concat(stacks.values()...) {
		result.Cases = append(result.Cases, c)
		if c.TrueMonthlyUSD != nil || result.TrueMonthlyUSD != nil {
			sum := *cmp.Or(result.TrueMonthlyUSD, &result.MonthlyUSD) + *cmp.Or(c.TrueMonthlyUSD, &c.MonthlyUSD)
			result.TrueMonthlyUSD = new(sum.Cents())
		}
		result.MonthlyUSD = (result.MonthlyUSD + c.MonthlyUSD).Cents()
		result.WorstCaseUSD = (result.WorstCaseUSD + c.WorstCaseUSD).Cents()
	}
	if err := d.checkNamed(result); err != nil {
		return errors.Join(err, stacks.err())
	}
	d.previewAll(stacks, result)
	if len(result.Cases) > 0 && !*d.dryRun {
		if !*d.yes {
			if err := d.confirm(fmt.Sprintf("%s %s", d.verb, report.Count(len(result.Cases), "case"))); err != nil {
				return err
			}
		}
		var running sync.WaitGroup
		slots := make(semaphore, stacksAtOnce)
		for _, stack := range stacks {
			running.Go(func() { slots.run(func() { d.sendAll(ctx, stack.conn, stack.value) }) })
		}
		running.Wait()
	}
	return errors.Join(emit(d.app, *d.asJSON, result, result.print), result.err(), stacks.err())
}

// checkNamed makes sure that a CASE argument stands for one case. Groups and quotas have the same names in many
// accounts, and so can their cases.
func (d decider) checkNamed(found decisions) error {
	id := d.selected.id
	switch {
	case id == "":
		return nil
	case len(found.Cases) == 0:
		return fmt.Errorf("found no case %s to %s; `burstguard cases --open` lists them", id, d.verb)
	case len(found.Cases) > 1:
		var list strings.Builder
		for _, c := range found.Cases {
			fmt.Fprintf(&list, "\n  %s  account %s, %s", c.ID, c.Account, c.Region)
		}
		return badInput("%s stands for a case in %d stacks; name one account and region, or pass --resource for all:%s",
			id, len(found.Cases), &list)
	}
	kind := found.Cases[0].Resource.Kind()
	if len(found.Failed) > 0 && (kind == resource.KindGroup || kind == resource.KindQuota) {
		return fmt.Errorf("%s may also stand for a case in a stack that could not be read, so nothing was sent", id)
	}
	return nil
}

func (d decider) previewAll(stacks outcomes[[]*decidedCase], result decisions) {
	p := report.New(d.stderr, false)
	for _, stack := range stacks {
		switch {
		case stack.err != nil:
			p.Heading("Left out: %s", stack.place)
			p.Field("Because", "%v", stack.err)
		case len(stack.value) == 0:
		case d.selected.id != "":
			p.Heading("%s", stack.conn.stackID().title())
			d.describe(p, stack.conn, stack.value[0].previewed)
		default:
			p.Heading("%s", stack.conn.stackID().title())
			printSelected(p, d.verb, stack.value)
		}
	}
	if len(result.Cases) == 0 {
		p.Heading("No case that awaits approval matches.")
	} else if d.selected.id == "" {
		result.printTotals(p, d.verb)
	}
}

// sendAll queues a stack's commands before it waits for any answer, and notes each outcome in its case.
func (d decider) sendAll(ctx context.Context, conn *connection, cases []*decidedCase) {
	messages := map[casefile.ID]string{}
	for _, c := range cases {
		message, err := d.enqueueUnchanged(ctx, conn, c.previewed)
		if err != nil {
			c.Error = nameCause(err, conn.stack).Error()
			continue
		}
		messages[c.ID] = message
	}
	silent := false
	for _, c := range cases {
		if c.Error != "" {
			continue
		}
		// A stack that has let one wait run out is not waited for again.
		deadline := conn.now()
		if !silent {
			deadline = deadline.Add(*d.timeout)
		}
		answer, err := conn.answer(ctx, messages[c.ID], deadline)
		silent = silent || errors.Is(err, errTimedOut)
		c.Answer = answer
		if err != nil {
			c.Error = nameCause(err, conn.stack).Error()
		}
	}
}

// enqueueUnchanged reads a case again before a rejection, which unlike an approval the stack does not tie to a plan.
func (d decider) enqueueUnchanged(ctx context.Context, conn *connection, previewed *casefile.Case) (string, error) {
	if d.verb == command.Reject {
		current, err := conn.ledger.Case(ctx, previewed.ID)
		if err != nil {
			return "", err
		}
		if current.State != previewed.State || !current.HasPlan(previewed.PlanHash()) {
			return "", errors.New("it has changed since the preview, so nothing was sent; read it again")
		}
	}
	return conn.enqueue(ctx, d.commandFor(previewed))
}

func (d decisions) print(p *report.Printer) {
	if d.DryRun {
		p.Say("This was a dry run, so nothing was sent.")
	}
	for _, c := range d.Cases {
		if c.Answer != "" {
			p.Say("%s in %s %s: %s", report.Named(c.Resource, c.Name), c.Account, c.Region, c.Answer)
		}
	}
}

// err names every case that its stack declined or did not answer.
func (d decisions) err() error {
	var lines []string
	for _, c := range d.Cases {
		if c.Error != "" {
			cause := strings.ReplaceAll(c.Error, "\n", "\n  ")
			lines = append(lines, fmt.Sprintf("case %s in %s %s: %s", c.ID, c.Account, c.Region, cause))
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return fmt.Errorf("%d of %s failed\n%s", len(lines), report.Count(len(d.Cases), "case"), strings.Join(lines, "\n"))
}
