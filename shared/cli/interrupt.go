package cli

import (
	"regexp"
	"slices"
	"strings"
)

// cancellation is how Go and the SDK word an interrupt. It goes by the text, since some errors keep only that.
var cancellation = regexp.MustCompile(`(operation error .*)?(context canceled|interrupt signal received)`)

// onlyRead are the commands that never change an account.
var onlyRead = []string{
	"audit", "backtest", "cases", "check", "demo", "explain", "report", "scan", "schema", "show", "simulate", "status",
	"validate",
}

// tellInterrupt says what an interrupt has left behind. Where a command may have changed something, it keeps what
// the error says of how far it came.
func (a *app) tellInterrupt(command string, err error) {
	switch {
	case command == "capture":
		a.tell("burstguard: interrupted; nothing was written")
	case slices.Contains(onlyRead, command):
		a.tell("burstguard: interrupted; nothing was changed")
	default:
		a.tell("burstguard: interrupted; anything that it had already sent or changed stands")
		for _, line := range distinct(strings.Split(cancellation.ReplaceAllString(err.Error(), "interrupted"), "\n")) {
			if line != "interrupted" {
				a.tell("  %s", line)
			}
		}
	}
}
