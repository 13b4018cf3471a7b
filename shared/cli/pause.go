package cli

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/burstguard/burstguard/shared/internal/command"
	"github.com/burstguard/burstguard/shared/internal/report"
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
	a.sending(cmd, func(_ context.Context, _ *connection, _ []string, p *report.Printer) (command.Command, error) {
		p.Say(pausing)
		return command.Command{Verb: command.Pause}, nil
	})
	return a.fanOut(cmd, func(ctx context.Context, f *fan) error {
		b, err := newBroadcast(cmd, command.Pause)
		if err != nil {
			return err
		}
		a.tell(pausing)
		return a.printAnswers(visit(ctx, f, stacksAtOnce, b.send))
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
	a.sending(cmd, func(ctx context.Context, conn *connection, _ []string, p *report.Printer) (command.Command, error) {
		s, err := conn.status(ctx)
		if err != nil {
			return command.Command{}, err
		}
		p.Heading(resuming)
		s.printHeld(p)
		return command.Command{Verb: command.Resume}, nil
	})
	return a.fanOut(cmd, func(ctx context.Context, f *fan) error {
		b, err := newBroadcast(cmd, command.Resume)
		if err != nil {
			return err
		}
		return a.resumeAll(ctx, f, b)
	})
}

func (s *stackStatus) printHeld(p *report.Printer) {
	s.printHalts(p)
	for _, c := range s.Open {
		p.Field("Open", "%s: %s on %s is %s", c.ID, c.Action, c.Resource, c.State)
	}
}

// resumeAll shows every stack, asks once, and sends only to the stacks that it showed.
func (a *app) resumeAll(ctx context.Context, f *fan, b broadcast) error {
	held := visit(ctx, f, stacksAtOnce, func(ctx context.Context, conn *connection) (*stackStatus, error) { return conn.status(ctx) })
	preview, answers := report.New(a.stderr, false), make(outcomes[string], len(held))
	preview.Heading(resuming)
	for i, stack := range held {
		answers[i] = outcome[string]{place: stack.place, err: stack.err}
		if preview.Heading("Stack %s in %s", f.stack, stack.place); stack.err != nil {
			preview.Field("Left out", "%v", stack.err)
		} else {
			stack.value.printHeld(preview)
		}
	}
	if !b.confirmed && len(held.values()) > 0 {
		if err := a.confirm(command.Resume); err != nil {
			return err
		}
	}
	var senders errgroup.Group
	senders.SetLimit(stacksAtOnce)
	for i, stack := range held {
		if stack.err == nil {
			senders.Go(func() error {
				answer, err := b.send(ctx, stack.conn)
				answers[i].value, answers[i].err = answer, nameCause(err, stack.conn.stack)
				return nil
			})
		}
	}
	return errors.Join(senders.Wait(), a.printAnswers(answers))
}

// broadcast is one command for many stacks.
type broadcast struct {
	command   command.Command
	timeout   time.Duration
	confirmed bool
}

// newBroadcast reads the flags that sending gave the command.
func newBroadcast(cmd *cobra.Command, verb command.Verb) (broadcast, error) {
	reason := flagText(cmd, "reason")
	if len(reason) > maxReason {
		return broadcast{}, badInput("--reason has %d bytes; keep it to %d", len(reason), maxReason)
	}
	timeout := cmd.Flags().Lookup("timeout").Value.(duration)
	return broadcast{command.Command{Verb: verb, Reason: reason}, time.Duration(*timeout.Duration), flagText(cmd, "yes") == "true"}, nil
}

func (b broadcast) send(ctx context.Context, conn *connection) (string, error) {
	answer, err := conn.send(ctx, b.command, b.timeout)
	if strings.HasPrefix(answer, command.Declined) {
		return "", errors.New(answer)
	}
	return answer, err
}

func (a *app) printAnswers(answers outcomes[string]) error {
	for _, answer := range answers {
		if answer.err == nil {
			a.out.Say("%s: %s", answer.place, answer.value)
		}
	}
	return answers.err()
}
