package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/burstguard/burstguard/shared/internal/model/command"
	"github.com/burstguard/burstguard/shared/internal/output/report"
)

const (
	pausing  = "Pausing: no change begins, and an instance that is stopped is still started."
	resuming = "Resuming: any pause ends, the breaker is reset, and waiting cases may begin"
)

func (a *app) pause() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pause",
		Short: "Hold back every change but recovery",
		Example: `  burstguard pause --reason "incident 4711"
  burstguard pause --profiles prod,staging --regions all --reason "incident 4711"`,
		Args: cobra.NoArgs,
	}
	draft := func(_ context.Context, _ *connection, _ string, p *report.Printer) (command.Command, error) {
		p.Say(pausing)
		return command.Command{Verb: command.Pause}, nil
	}
	sender := a.sending(cmd, draft)
	cmd.Flags().Lookup("yes").Usage = "has no effect, since a pause never asks"
	return a.fanOut(cmd, func(ctx context.Context, f *scope) error {
		a.tell(pausing)
		return a.printAnswers(visit(ctx, f, stacksAtOnce, func(ctx context.Context, conn *connection) (string, error) {
			return sender.send(ctx, conn, command.Command{Verb: command.Pause})
		}))
	})
}

func (a *app) resume() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resume",
		Short: "End a pause and reset the breaker",
		Example: `  burstguard resume --yes --reason "incident closed"
  burstguard resume --profiles prod,staging --regions all`,
		Args: cobra.NoArgs,
	}
	draft := func(ctx context.Context, conn *connection, _ string, p *report.Printer) (command.Command, error) {
		s, err := conn.status(ctx)
		if err != nil {
			return command.Command{}, err
		}
		p.Heading(resuming)
		s.printHeld(p)
		return command.Command{Verb: command.Resume}, nil
	}
	sender := a.sending(cmd, draft)
	return a.fanOut(cmd, func(ctx context.Context, f *scope) error {
		return a.resumeAll(ctx, f, sender)
	})
}

func (s *stackStatus) printHeld(p *report.Printer) {
	s.printHalts(p)
	for _, c := range s.Open {
		p.Field("Open", "%s", c.title)
	}
}

// resumeAll shows every stack, asks once, and sends only to the stacks that it showed.
func (a *app) resumeAll(ctx context.Context, f *scope, s sender) error {
	held := visit(ctx, f, stacksAtOnce, func(ctx context.Context, conn *connection) (*stackStatus, error) {
		return conn.status(ctx)
	})
	answers := make(outcomes[string], len(held))
	preview := report.New(a.stderr, false)
	preview.Heading(resuming)
	for i, stack := range held {
		answers[i] = outcome[string]{place: stack.place, err: stack.err}
		preview.Heading("Stack %s in %s", f.stack, stack.place)
		if stack.err != nil {
			preview.Field("Left out", "%v", stack.err)
		} else {
			stack.value.printHeld(preview)
		}
	}
	if !*s.yes && len(held.values()) > 0 {
		if err := a.confirm("resume"); err != nil {
			return err
		}
	}
	var senders errgroup.Group
	senders.SetLimit(stacksAtOnce)
	for i, stack := range held {
		if stack.err == nil {
			senders.Go(func() error {
				answer, err := s.send(ctx, stack.conn, command.Command{Verb: command.Resume})
				answers[i].value, answers[i].err = answer, nameCause(err, stack.conn.stack)
				return nil
			})
		}
	}
	return errors.Join(senders.Wait(), a.printAnswers(answers))
}

func (a *app) printAnswers(answers outcomes[string]) error {
	for _, answer := range answers {
		if answer.err == nil {
			a.out.Say("%s: %s", answer.place, answer.value)
		}
	}
	return answers.err()
}
