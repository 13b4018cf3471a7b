package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/burstguard/burstguard/shared/internal/command"
	"github.com/burstguard/burstguard/shared/internal/report"
)

func (a *app) pause() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "pause",
		Short:   "Hold back every change but recovery",
		Example: `  burstguard pause --reason "incident 4711"`,
		Args:    cobra.NoArgs,
	}
	return a.sending(cmd, func(_ context.Context, _ *connection, _ []string, p *report.Printer) (command.Command, error) {
		p.Say("Pausing: no change begins, and an instance that is stopped is still started.")
		return command.Command{Verb: command.Pause}, nil
	})
}

func (a *app) resume() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "resume",
		Short:   "End a pause and reset the breaker",
		Example: `  burstguard resume --yes --reason "incident closed"`,
		Args:    cobra.NoArgs,
	}
	return a.sending(cmd, func(ctx context.Context, conn *connection, _ []string, p *report.Printer) (command.Command, error) {
		s, err := conn.status(ctx)
		if err != nil {
			return command.Command{}, err
		}
		p.Heading("Resuming: any pause ends, the breaker is reset, and waiting cases may begin")
		s.printHalts(p)
		for _, c := range s.Open {
			p.Field("Open", "%s: %s on %s is %s", c.ID, c.Action, c.Resource, c.State)
		}
		return command.Command{Verb: command.Resume}, nil
	})
}
