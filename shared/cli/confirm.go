package cli

import (
	"bufio"
	"errors"
	"fmt"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/output/report"
)

// preview returns a printer on stderr for what a command is about to do, headed by the stack's name.
func (a *app) preview(conn *connection) *report.Printer {
	p := report.New(a.stderr, false)
	p.Say("%s", conn.stackID().title())
	return p
}

func (a *app) confirm(action string) error {
	if !a.interactive {
		return badInput("there is no terminal to ask on, so nothing was sent; pass --yes to %s", action)
	}
	fmt.Fprintf(a.stderr, "Go ahead and %s? [y/N] ", report.Clean(action))
	typed := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.stdin).ReadString('\n') // a reply that cannot be read is a no
		typed <- line
	}()
	var reply string
	select {
	case line := <-typed:
		reply = strings.ToLower(strings.TrimSpace(line))
	case <-a.interrupted:
		fmt.Fprintln(a.stderr)
		return errors.New("interrupted; nothing was sent")
	}
	if reply != "y" && reply != "yes" {
		return errors.New("nothing was sent")
	}
	return nil
}
