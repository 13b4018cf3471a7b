// Package doctor checks that a deployed stack can do its job. It changes nothing.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/family/all"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/internal/tool/admin"
	"github.com/burstguard/burstguard/shared/settings"
)

// Status is the outcome of a check.
type Status string

// The statuses. A warning is something that may be meant, and unknown is a check that could not be made.
const (
	Fine    Status = "fine"
	Warning Status = "warning"
	Unknown Status = "unknown"
	Problem Status = "problem"
)

// Check is one finding about the stack.
type Check struct {
	Name    string `json:"name"`
	Status  Status `json:"status"`
	Summary string `json:"summary"`
	// Next is what to do about it.
	Next string `json:"next,omitempty"`
}

// Doctor examines one stack.
type Doctor struct {
	// Account needs no settings: it is given the deployed ones, which patrol notes in the stack's Ledger.
	Account *all.Account
	Ledger  *ledger.Ledger
	Admin   admin.Clients
	// Expected, if set, are the settings that should be deployed.
	Expected *settings.Settings
	// Hint completes a command in a next step, so that it reaches this stack.
	Hint func(command string) string

	deployed *settings.Settings
	roles    map[settings.Function]string
	// rehearsalFormat is what the deployed functions take.
	rehearsalFormat string
}

// Examine makes every check, and says which it is about to make.
func (d *Doctor) Examine(ctx context.Context, starting func(name string)) []Check {
	var checks []Check
	for _, step := range []struct {
		name  string
		check func(context.Context) Check
	}{
		{"deployment", d.deployment},
		{"functions", d.functions},
		{"triggers", d.triggers},
		{"patrol", d.patrol},
		{"halts", d.halts},
		{"rights", d.rights},
		{"alarms", d.alarms},
		{"notices", d.notices},
		{"trail", d.trail},
		{"dead-letters", d.deadLetters},
	} {
		starting(step.name)
		check := step.check(ctx)
		check.Name = step.name
		checks = append(checks, check)
	}
	return checks
}

// found is a check's outcome: its status, the step to take next, and its summary.
func found(status Status, next, format string, args ...any) Check {
	return Check{Status: status, Summary: fmt.Sprintf(format, args...), Next: next}
}

func fine(format string, args ...any) Check { return found(Fine, "", format, args...) }

const redeploy = "deploy the stack again, or check --stack, --region and --profile"

// Unread is the outcome of a check that met an error while it read something.
func Unread(what string, err error) Check {
	switch {
	case admin.Missing(err):
		return found(Problem, redeploy, "%s does not exist", what)
	case awserr.Classify(err) == awserr.Denied:
		const next = "use credentials with the rights that docs/reference/rights.md lists for doctor"
		return found(Unknown, next, "%s: %s", what, awserr.Cause(err))
	}
	return found(Unknown, "run doctor again", "%s: %s", what, awserr.Cause(err))
}

func needsSettings() Check {
	return found(Unknown, "mend the deployment check first", "it depends on the deployed settings, which are not known")
}

// worst joins the outcomes that have the most severe status, so that an unreadable part hides no problem elsewhere.
func worst(outcomes []Check, otherwise Check) Check {
	for _, status := range []Status{Problem, Unknown, Warning} {
		var summaries, steps []string
		for _, outcome := range outcomes {
			if outcome.Status != status {
				continue
			}
			summaries = append(summaries, outcome.Summary)
			if !slices.Contains(steps, outcome.Next) {
				steps = append(steps, outcome.Next)
			}
		}
		if len(summaries) > 0 {
			return Check{Status: status, Summary: joinFirst(summaries, "; "), Next: strings.Join(steps, "; ")}
		}
	}
	return otherwise
}

// joinFirst joins the first few items, and counts the rest.
func joinFirst(items []string, separator string) string {
	const most = 4
	if len(items) > most {
		items = append(items[:most:most], fmt.Sprintf("and %d more", len(items)-most))
	}
	return strings.Join(items, separator)
}
