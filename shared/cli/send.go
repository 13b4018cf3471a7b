package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/burstguard/burstguard/shared/internal/command"
	"github.com/burstguard/burstguard/shared/internal/report"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	answerTimeout = 30 * time.Second
	pollEvery     = 500 * time.Millisecond
	// maxReason keeps a reason from bloating the records that repeat it.
	maxReason = 500
)

// draft makes a command and says what it will do.
type draft func(ctx context.Context, conn *connection, args []string, preview *report.Printer) (command.Command, error)

// sending makes a command that previews, confirms, sends and awaits the answer. Only the stack writes its ledger,
// and it learns who asked from SQS.
func (a *app) sending(cmd *cobra.Command, compose draft) *cobra.Command {
	yes := yesFlag(cmd)
	reason := cmd.Flags().String("reason", "", "why, for the record")
	timeout := settings.Duration(answerTimeout)
	cmd.Flags().Var(duration{&timeout}, "timeout", "how long to wait for the stack's answer")
	return a.online(cmd, func(ctx context.Context, conn *connection, args []string) error {
		if len(*reason) > maxReason {
			return badInput("--reason has %d bytes; keep it to %d", len(*reason), maxReason)
		}
		c, err := compose(ctx, conn, args, a.preview(conn))
		if err != nil {
			return err
		}
		// A pause is what people reach for in a hurry, and it does no harm.
		if !*yes && c.Verb != command.Pause {
			if err := a.confirm(c.Verb); err != nil {
				return err
			}
		}
		c.Reason = *reason
		answer, err := conn.send(ctx, c, time.Duration(timeout))
		if err != nil {
			return err
		}
		if strings.HasPrefix(answer, command.Declined) {
			return errors.New(answer)
		}
		a.out.Say("%s", answer)
		return nil
	})
}

// preview starts, on stderr, the account of what a command is about to do.
func (a *app) preview(conn *connection) *report.Printer {
	p := report.New(a.stderr, false)
	p.Say("Stack %s in account %s, %s", conn.stack.Name, conn.stack.Account, conn.stack.Region)
	return p
}

func (a *app) confirm(verb command.Verb) error {
	if !a.interactive {
		return badInput("there is no terminal to ask on, so nothing was sent; pass --yes to %s", verb)
	}
	fmt.Fprintf(a.stderr, "Go ahead and %s? [y/N] ", verb)
	reply, _ := bufio.NewReader(a.stdin).ReadString('\n') // a reply that cannot be read is a no
	if reply = strings.ToLower(strings.TrimSpace(reply)); reply != "y" && reply != "yes" {
		return errors.New("nothing was sent")
	}
	return nil
}

func (conn *connection) send(ctx context.Context, c command.Command, timeout time.Duration) (string, error) {
	body, err := json.Marshal(c)
	if err != nil {
		return "", fmt.Errorf("writing the command: %w", err)
	}
	id, err := conn.clients.Enqueue(ctx, conn.stack.QueueURL(conn.stack.CommandQueue()), body, "")
	if err != nil {
		return "", err
	}
	var answer string
	err = conn.await(ctx, conn.now().Add(timeout), pollEvery, func() (answered bool, err error) {
		answer, answered, err = conn.ledger.Answer(ctx, id)
		return answered, err
	})
	if errors.Is(err, errTimedOut) {
		err = fmt.Errorf("it gave none within %s", timeout)
	}
	if err != nil {
		return "", fmt.Errorf("the command is queued as %s and may still be carried out; check `burstguard status`\n"+
			"waiting for the stack's answer: %w", id, err)
	}
	return answer, nil
}

var errTimedOut = errors.New("the time ran out")

// await polls until something is done, fails or is past its deadline.
func (conn *connection) await(ctx context.Context, deadline time.Time, every time.Duration, done func() (bool, error)) error {
	for {
		if finished, err := done(); finished || err != nil {
			return err
		}
		if !conn.now().Before(deadline) {
			return errTimedOut
		}
		if err := conn.sleep(ctx, every); err != nil {
			return err
		}
	}
}
