package notify

import (
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/decide/guard"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/settings"
)

// wantCommitments is asked where a saving waits until cover is known.
const wantCommitments casefile.Wanted = "make your commitments known"

// wantedOf is what a case's present state asks of a person.
func wantedOf(c *casefile.Case) casefile.Wanted {
	wanted := wantedByState(c)
	if wanted == casefile.WantNothing && applicationHarm(c) != "" {
		return casefile.WantCheck
	}
	return wanted
}

func wantedByState(c *casefile.Case) casefile.Wanted {
	switch {
	case c.Wanted != "":
		return c.Wanted
	case c.DryRun:
		return casefile.WantNothing
	}
	switch c.State {
	case casefile.AwaitingApproval:
		return "approve or reject"
	case casefile.Recovering, casefile.RolledBack, casefile.Failed, casefile.Ineffective:
		return casefile.WantCheck
	case casefile.Advised, casefile.Refused:
		return wantedWithoutFix(c)
	case casefile.Waiting:
		if hasCommand(c.Reason) { // a pause, the breaker or a budget alert, which only a person lifts
			return "lift the hold"
		}
		return wantedWhileUnfixed(c)
	case casefile.Verifying:
		if driftsFromCode(c) {
			return "update its code"
		}
	case casefile.Resolved:
		if c.Origin == casefile.FromBudget {
			return "review the budget"
		}
		if c.Origin == casefile.FromLaunch {
			return "retry the launch"
		}
	case casefile.Applying:
		if changesPlatform(c) && c.Approval == nil { // whoever approved it was told
			return "check it afterwards"
		}
	case casefile.Rejected, casefile.Expired:
		return wantedWhileUnfixed(c)
	}
	return casefile.WantNothing
}

// wantedWithoutFix asks for a person only if something suffers. A saving can wait, and so can a guess.
func wantedWithoutFix(c *casefile.Case) casefile.Wanted {
	binds := c.Finding.Binds() && c.Finding.Confidence != casefile.Low
	switch {
	case nextBestFollows(c):
		return "expect a cheaper fix, if one fits"
	case c.State == casefile.Refused && (binds || c.Ordered || c.Limit == settings.Quota):
		return "unblock the fix"
	case binds || c.Limit == settings.Quota || c.Action == settings.PreWarm:
		return "act on the advice"
	case c.ForMoneyAlone() && c.Plan.Cover != nil && c.Plan.Cover.Unknown != "":
		return wantCommitments
	}
	return casefile.WantNothing
}

// driftsFromCode reports whether the next deployment would take a lasting change back.
func driftsFromCode(c *casefile.Case) bool {
	return c.Plan.ManagedBy != "" && len(c.Plan.Edits) > 0 && c.Event == nil && !c.Reverses()
}

// changesPlatform reports whether the plan warns of a change of processor or hypervisor, which software may not
// survive. A stored case knows of that only through its notes.
func changesPlatform(c *casefile.Case) bool {
	return slices.ContainsFunc(c.Plan.Notes, func(note string) bool {
		return strings.Contains(note, "maker changes from") || strings.Contains(note, "hypervisor changes from")
	})
}

// isMinor reports whether another notice of the same fix says all that matters about this state.
func isMinor(c *casefile.Case) bool {
	was := func(state casefile.State) bool {
		return slices.ContainsFunc(c.History, func(e casefile.Entry) bool { return e.State == state })
	}
	switch {
	case c.Event != nil || c.Limit == settings.Quota: // how these end is news
		return false
	case c.State == casefile.Expired && !was(casefile.Verifying):
		// A request that is still needed is made again at once.
		return was(casefile.AwaitingApproval) && c.Approval == nil && c.Finding.Summary != ""
	}
	return (c.State == casefile.Resolved || c.State == casefile.Expired) && was(casefile.Verifying)
}

// nextBestFollows reports whether the budget has refused a fix for which triage now seeks a cheaper one.
func nextBestFollows(c *casefile.Case) bool {
	overBudget := c.State == casefile.Refused && guard.Strictest(c.Verdicts).Rule == guard.BudgetRule
	return overBudget && lacksFix(c) && c.Topic != "" && c.Event == nil && !c.Action.Lowers() && !c.Plan.NextBest
}
