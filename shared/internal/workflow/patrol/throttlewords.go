package patrol

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/decide/guard"
	"github.com/burstguard/burstguard/shared/internal/engine/runner"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/notify"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	// These keep a page readable on a phone: maxDetailed resources get a line each, and maxNamed are named in all.
	maxDetailed  = 3
	maxNamed     = 12
	maxTeamRunes = 20
	maxNoteRunes = 300
	// forecastSpare keeps the limit that a page suggests from being passed by the next small rise in load.
	forecastSpare = 1.1
)

// causeWords has for each cause what follows "throttled, and", and what a person can do about it.
var causeWords = map[casefile.Cause]struct{ because, advice string }{
	casefile.CauseApproval: {"the fix needs approval",
		"Approve the fix. To leave things as they are and end this page, use reject in place of approve."},
	casefile.CauseBudget: {"the budget does not allow the fix",
		"The fix is made as soon as the budget has room. If it cannot wait, make the change by hand."},
	casefile.CauseBudgetAlert: {"an alert from AWS Budgets holds the fix back",
		"Approve the fix, or run `burstguard resume` to lift the hold on all of them."},
	casefile.CauseFreeze: {"a freeze holds the fix back",
		"Make the change by hand, or name the action under the freeze's allow and deploy."},
	casefile.CausePause: {"burstguard is paused", "Resume burstguard, or make the change by hand."},
	casefile.CauseBreaker: {"the breaker has halted all fixes",
		"Several changes failed, and `burstguard status` says why. Remove that cause, then resume."},
	casefile.CauseStorm: {"stops are held back while much of the fleet is in ALARM",
		"Look for a common cause, such as a deployment. If there is none, approve the fix."},
	casefile.CauseWindow: {"the fix needs a stop and waits for a window",
		"If it cannot wait, make the change by hand, or add a window to the settings and deploy."},
	casefile.CauseQueue: {"the fix has been waiting for a long time",
		"If it cannot wait, make the change by hand, or raise the limit that holds it and deploy."},
	casefile.CauseStalled: {"burstguard is unable to run the fix",
		"Step Functions or one of burstguard's functions is failing, and `burstguard doctor` looks for the cause. " +
			"If it cannot wait, make the change by hand."},
	casefile.CauseReverted: {"the fix keeps being undone",
		"If a deployment undoes it, put the change in your code."},
	casefile.CauseMode: {"the settings allow only advice",
		"Make the change by hand, or allow the action in the settings and deploy."},
	casefile.CauseRefused: {"a safety check refused the fix",
		"Remove the obstacle, or make the change by hand if you know it to be safe."},
	casefile.CauseFailed: {"the fix failed",
		"Remove the cause of the failure, or make the change by hand. " + asksBeforeRetry},
	casefile.CauseIneffective: {"the fix did not help",
		"Find out what the load is, and reduce it or add capacity."},
	casefile.CauseOldMembers: {"only new members of the group get the fix",
		"The launch template has the fix. Replace the running members."},
	casefile.CauseNoFix: {"burstguard has no automatic fix",
		"Find out what the load is, and reduce it or spread it."},
}

// wordPage words the page about throttles that share a cause and a team. They come in order of priority.
func (r *throttleRound) wordPage(key casefile.PageKey, list []*throttled) casefile.Notice {
	list = onePerResource(list)
	first, words := list[0], causeWords[list[0].Cause]
	id, labels := first.Resource, first.labels
	subject := "is throttled, and " + words.because
	lines := []string{"it " + subject + "."}
	if len(list) > 1 {
		id, labels = "", sharedLabels(list)
		subject = fmt.Sprintf("%d resources%s are throttled, and %s", len(list), ofTeam(labels), words.because)
		lines = append([]string{subject + "."}, costOfFixes(list)...)
	}
	lines = append(lines, r.budgetLines(list)...)
	lines = append(lines, r.adviceLines(list)...)
	lines = append(lines, r.resourceLines(list)...)
	lines = append(lines, r.movedOnLines(key, list)...)
	lines = append(lines, noteLines(list)...)
	if len(list) == 1 {
		lines = append(lines, r.stepsByHand(first)...)
		if first.awaitsApproval() {
			lines = append(lines, runner.DetailsLine(first.by.ID))
		}
	}
	notice := notify.Page(key, id, subject, lines...)
	notice.Labels = labels
	if len(list) == 1 && first.awaitsFix() {
		notice = notify.AsRequest(first.by, notify.WithCost(notice, first.by))
	}
	return notice
}

// awaitsFix reports whether a case has a fix for it that has not been made.
func (t *throttled) awaitsFix() bool {
	return t.by != nil && t.by.Operation() != casefile.Advise && t.by.Progress.LandedAt.IsZero()
}

// costOfFixes is a line with the cost of the fixes that have not been made, if there are any. Members of a group may
// share one.
func costOfFixes(list []*throttled) []string {
	var before, after resource.USD
	counted := map[casefile.ID]bool{}
	for _, t := range list {
		if t.awaitsFix() && !counted[t.by.ID] {
			counted[t.by.ID] = true
			before += t.by.Plan.Before.TrueUSD()
			after += t.by.Plan.After.TrueUSD()
		}
	}
	if len(counted) == 0 {
		return nil
	}
	fixes := "fixes"
	if !slices.ContainsFunc(list, func(t *throttled) bool { return t.nextBest == "" }) {
		fixes = "alternatives"
	}
	return []string{fmt.Sprintf("Cost: %s a month without the %s, %s with them", before.Cents(), fixes, after.Cents())}
}

func onePerResource(list []*throttled) (distinct []*throttled) {
	named := map[resource.ID]bool{}
	for _, t := range list {
		if !named[t.Resource] {
			named[t.Resource] = true
			distinct = append(distinct, t)
		}
	}
	return distinct
}

// sharedLabels are those that all the resources of a page have in common.
func sharedLabels(list []*throttled) casefile.Labels {
	shared := list[0].labels
	shared.Name = ""
	for _, t := range list {
		if t.labels.Environment != shared.Environment {
			shared.Environment = ""
		}
		if t.labels.Group != shared.Group {
			shared.Group = ""
		}
	}
	return shared
}

// ofTeam tells one team's page from another's, in a subject that names no resource.
func ofTeam(labels casefile.Labels) string {
	if team := notify.Label(notify.Clip(labels.Team, maxTeamRunes)); team != "" {
		return " of team " + team
	}
	return ""
}

// title names the resource as its owners know it.
func (t *throttled) title() string {
	if name := notify.Label(t.labels.Name); name != "" {
		return fmt.Sprintf("%s (%s)", name, t.Resource)
	}
	return string(t.Resource)
}

// resourceLines have the first resources in full, then the names of more. One command approves all that can be.
func (r *throttleRound) resourceLines(list []*throttled) (lines []string) {
	approveAll := r.approveAll(list)
	detailed := list[:min(len(list), maxDetailed)]
	shared := r.explanation(detailed[0])
	if len(list) == 1 || slices.ContainsFunc(list, func(t *throttled) bool { return r.explanation(t) != shared }) {
		shared = ""
	}
	if shared != "" {
		lines = append(lines, "The same holds for each."+shared)
	}
	if approveAll != "" {
		lines = append(lines, approveAll)
	}
	for _, t := range detailed {
		line := fmt.Sprintf("- %s: at its %s limit since %s.",
			t.title(), t.Limit, t.Since.UTC().Format(notify.ClockLayout))
		if shared == "" {
			line += r.explanation(t)
		}
		if approveAll == "" || !t.awaitsApproval() {
			line += r.commands(t)
		}
		lines = append(lines, line)
	}
	if rest := list[len(detailed):]; len(rest) > 0 {
		lines = append(lines, "Also throttled: "+titles(rest, maxNamed-maxDetailed)+".", "Every case: burstguard cases")
	}
	return lines
}

// movedOnLines name those that keep a page open though their cause has changed. If sending it failed the first time,
// nobody has heard that they are on it.
func (r *throttleRound) movedOnLines(key casefile.PageKey, listed []*throttled) []string {
	var others []*throttled
	for _, t := range r.all {
		isListed := slices.ContainsFunc(listed, func(other *throttled) bool { return other.Resource == t.Resource })
		if !isListed && t.Status == casefile.Throttled && slices.Contains(t.pages(), key) {
			others = append(others, t)
		}
	}
	if len(others) == 0 {
		return nil
	}
	names := titles(onePerResource(others), maxNamed)
	return []string{"Also throttled: " + names + ", now for another reason. This page stays open until that ends too."}
}

func titles(list []*throttled, most int) string {
	var names []string
	for _, t := range list[:min(len(list), most)] {
		names = append(names, t.title())
	}
	if more := len(list) - most; more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(names, ", ")
}

// explanation gives the fix, what it takes, and what is in its way where the cause alone does not say.
func (r *throttleRound) explanation(t *throttled) string {
	c := t.by
	if c == nil {
		return ""
	}
	summary := notify.Clip(c.Plan.Summary, maxNoteRunes)
	switch {
	case c.Operation() == casefile.Advise:
		return " Advice: " + summary + "."
	case !c.Progress.LandedAt.IsZero() && t.Cause != casefile.CauseOldMembers:
		return " The last fix: " + notify.Clip(c.Reason, maxNoteRunes) + "."
	case t.nextBest == casefile.CauseBudget:
		return " The budget has no room for the next best fix either, which is to " + summary + "."
	case t.nextBest != "":
		return " The alternative, which fits the budget: " + summary + "." + r.caveats(c) + t.obstacle()
	}
	return " Fix: " + summary + "." + r.caveats(c) + t.obstacle() + r.replicaObstacle(t)
}

// caveats are what somebody has to know before approving a fix or counting on it.
func (r *throttleRound) caveats(c *casefile.Case) (text string) {
	switch {
	case !c.State.Open():
		return ""
	case c.Operation() == settings.ResizeDatabase: // the plan's summary has the restart or the failover
		text = " That drops its connections."
	case c.Stops():
		text = " That stops and starts the instance."
	case c.Operation() == settings.RefreshGroup:
		text = " That replaces the group's members in turn."
	}
	if earliest := notify.Earliest(c, r.Now()); earliest != "" {
		text += " It cannot begin before " + earliest + "."
	}
	return text
}

// obstacle is a sentence on what holds the case back. It is empty where the rest of the page has said so.
func (t *throttled) obstacle() string {
	c, cause := t.by, cmp.Or(t.nextBest, t.Cause)
	reason := notify.Clip(guard.Strictest(c.Verdicts).Reason, maxNoteRunes)
	switch {
	case t.nextBest == casefile.CauseStorm:
		return " It waits while much of the fleet is in ALARM, unless you approve it."
	case c.State == casefile.AwaitingApproval && asksAfterFailures(c):
		return " It needs approval because " + reason + "."
	case cause == casefile.CauseApproval && whyApproval(c) != "":
		return " It needs approval because " + whyApproval(c) + "."
	case slices.Contains(selfExplained, cause):
		return ""
	case cause == casefile.CauseFailed && !c.State.Open() && c.State != casefile.Refused:
		return " It failed: " + notify.Clip(cmp.Or(c.Progress.Setback, c.Reason), maxNoteRunes) + "."
	case c.State == casefile.Expired:
		return " It was called off: " + notify.Clip(c.Reason, maxNoteRunes) + "."
	case reason == "":
		return ""
	}
	return " It has not been made, because " + reason + "."
}

// selfExplained are the causes of which a guard's reason would tell no more than the page does.
var selfExplained = []casefile.Cause{
	casefile.CauseApproval, casefile.CausePause, casefile.CauseBreaker, casefile.CauseStorm, casefile.CauseWindow,
	casefile.CauseBudgetAlert, casefile.CauseOldMembers, casefile.CauseStalled,
}

// budgetLines tell of the budget's part, which it can have on the page of another cause too.
func (r *throttleRound) budgetLines(list []*throttled) []string {
	raises := r.limitsToRaise(list)
	switch isCause := list[0].Cause == casefile.CauseBudget; {
	case isCause && len(raises) == 0: // a group's refusal is not on its members' watches
		return []string{"Raise limits.monthly_usd, or whichever limit the refused case names, and deploy."}
	case !isCause && len(raises) > 0:
		return append([]string{"The budget has also refused a fix."}, raises...)
	}
	return raises
}

// limitsToRaise says what the limits would have to be for the refused fixes to fit.
func (r *throttleRound) limitsToRaise(list []*throttled) (lines []string) {
	var needed, dearest resource.USD
	neededOf := map[settings.PolicyName]resource.USD{}
	for _, t := range list {
		for _, refusal := range t.watch.Refusals {
			if refusal.Resource == t.Resource && refusal.Quota == "" && !refusal.Dormant {
				needed += max(refusal.ShareUSD, 0)
				dearest = max(dearest, refusal.WorstUSD)
				for _, policy := range refusal.Funding.Policies {
					neededOf[policy] += max(refusal.ShareUSD, 0)
				}
			}
		}
	}
	used, limit := r.state.UsedUSD(r.Now()), resource.USD(r.Settings.Limits.MonthlyUSD)
	if needed > 0 && used+needed > limit {
		lines = append(lines, fmt.Sprintf(
			"Raise limits.monthly_usd from %s to about %s and deploy, or undo a fix: those in place use %s.",
			limit, wholeUSD((used+needed)*forecastSpare), used))
	}
	policyBudgets := r.state.Budgets(r.Settings, slices.Sorted(maps.Keys(neededOf)), r.Now())[1:]
	for _, own := range policyBudgets {
		if needed := neededOf[own.Policy]; needed > max(own.LeftUSD(), 0) {
			lines = append(lines, fmt.Sprintf("Raise %s and deploy: its fixes use %s, and those that wait need %s.",
				own, own.UsedUSD, needed.Cents()))
		}
	}
	if each := resource.USD(r.Settings.Limits.PerChangeUSD); dearest > each {
		lines = append(lines, fmt.Sprintf(
			"Raise limits.per_change_usd from %s to at least %s and deploy.", each, wholeUSD(dearest)))
	}
	return lines
}

func wholeUSD(amount resource.USD) resource.USD { return resource.USD(math.Ceil(float64(amount))) }

// wordAllClear says what became of the last resources on a page. It is no all-clear if one may still be throttled.
func wordAllClear(key casefile.PageKey, page casefile.OpenPage, left []*throttled) casefile.Notice {
	left = onePerResource(left)
	slices.SortStableFunc(left, func(a, b *throttled) int { return trueFirst(a.ended.unfixed, b.ended.unfixed) })
	end, news := notify.AllClear, "the throttling is over"
	switch {
	case len(left) == 0: // a round that failed has lost what became of them
		end, news = notify.Closed, "no resource is left on this page"
	case left[0].ended.unfixed:
		end, news = notify.Closed, "the throttling may go on"
	}
	subject := "- " + news
	if page.Resource == "" {
		subject = news
		if team := notify.Label(notify.Clip(page.Labels.Team, maxTeamRunes)); team != "" {
			subject = "team " + team + ": " + news
		}
	}
	lines := []string{fmt.Sprintf(`%s. This ends the page "throttled, and %s".`, news, causeWords[page.Cause].because)}
	for _, t := range left[:min(len(left), maxDetailed)] {
		ending := notify.Verbatim(notify.Clip(t.ended.text, maxNoteRunes))
		lines = append(lines, fmt.Sprintf("- %s %s.", t.title(), ending))
	}
	if len(left) > maxDetailed {
		lines = append(lines, "Also off the page: "+titles(left[maxDetailed:], maxNamed-maxDetailed)+".")
	}
	return end(key, page.Resource, subject, lines...)
}
