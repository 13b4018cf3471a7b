package doctor

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/burstguard/burstguard/internal/regions"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/settings"
)

// lateness is how long patrol's work may be overdue, as in the stack's own alarm.
const lateness = 20 * time.Minute

func (d *Doctor) name(part string) string { return d.Account.Stack.Name + "-" + part }

// known are the deployed settings or, if those could not be read, ones that ask only for what every stack has.
func (d *Doctor) known() *settings.Settings { return cmp.Or(d.deployed, &settings.Settings{}) }

func (d *Doctor) patrolLog() string { return "/aws/lambda/" + d.name("patrol") }

func (d *Doctor) deployment(ctx context.Context) Check {
	noted, err := d.Ledger.Deployment(ctx)
	if err != nil {
		return Unread("the table "+d.Account.Stack.Table(), err)
	}
	if noted.Settings == "" {
		next := "wait 5 minutes after deploying; then read " + d.patrolLog()
		return found(Unknown, next, "patrol has not yet reported on the stack")
	}
	d.rehearsalFormat = noted.Rehearsal
	d.deployed, err = settings.Parse("the deployed settings", []byte(noted.Settings))
	if err != nil {
		return found(Unknown, "use the command line of build "+noted.Build, "%v", err)
	}
	var outcomes []Check
	hash := d.deployed.Hash()
	if d.Expected != nil && d.Expected.Hash() != hash {
		outcomes = append(outcomes, found(Warning, "deploy the file to apply it",
			"the stack runs settings %s, and the file has %s", hash, d.Expected.Hash()))
	}
	outcomes = append(outcomes, missingBudget(d.deployed, d.Account.Stack)...)
	return worst(outcomes, fine("build %s in %s mode, with settings %s", noted.Build, d.deployed.Mode, hash))
}

// missingBudget reports a budget that the settings ask for and the template leaves out. It cannot see one made by hand.
func missingBudget(deployed *settings.Settings, stack settings.Stack) []Check {
	wanted := deployed.Budget != nil && deployed.Budget.MonthlyUSD != 0
	if !wanted || slices.Contains(regions.WithBudgets(), stack.Region) {
		return nil
	}
	next := "create a budget that notifies the topic " + stack.BudgetTopic() + ", and remove budget.monthly_usd"
	const summary = "budget.monthly_usd created no budget, because CloudFormation has none in %s"
	return []Check{found(Warning, next, summary, stack.Region)}
}

func (d *Doctor) functions(ctx context.Context) Check {
	var outcomes []Check
	d.roles = map[settings.Function]string{}
	for _, function := range d.known().Functions() {
		name := d.name(string(function))
		f, err := d.Admin.Function(ctx, name)
		d.roles[function] = f.Role
		switch {
		case err != nil:
			outcomes = append(outcomes, Unread("the function "+name, err))
		case f.Fault != "":
			const next = "remove any reserved concurrency, or deploy the stack again"
			outcomes = append(outcomes, found(Problem, next, "%s %s", name, f.Fault))
		}
	}
	return worst(outcomes, fine("all %d can run", len(d.roles)))
}

// essentialRules are in every deployment.
var essentialRules = []string{
	"alarms", "manual", "refusals", "launches", "schedule", "instances", "tags", "volumes", "sweeps",
	"databases",
}

// deliveryRules are those that fill the deliver function's queues.
func deliveryRules(channels settings.Channels) []string {
	switch {
	case channels.Webhook != nil && !channels.Webhook.PagesOnly:
		return []string{"pages", "watchdogs", "notices"}
	case channels.Webhook != nil, channels.PagerDuty != nil:
		return []string{"pages", "watchdogs"}
	}
	return nil
}

func (d *Doctor) triggers(ctx context.Context) Check {
	var outcomes []Check
	stack := d.Account.Stack
	channels := d.known().Channels
	rules, err := d.Admin.Rules(ctx, d.name(""))
	if err != nil {
		outcomes = append(outcomes, Unread("the list of rules", err))
	}
	// A rule with a further hyphen belongs to another stack, such as burstguard-dev.
	maps.DeleteFunc(rules, func(name string, _ bool) bool {
		return strings.Contains(strings.TrimPrefix(name, d.name("")), "-")
	})
	for _, rule := range slices.Concat(essentialRules, deliveryRules(channels)) {
		if _, exists := rules[d.name(rule)]; !exists && err == nil {
			outcomes = append(outcomes, found(Problem, redeploy, "the rule %s does not exist", d.name(rule)))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(rules)) {
		if !rules[name] {
			next := d.Hint("aws events enable-rule --name " + name)
			outcomes = append(outcomes, found(Problem, next, "the rule %s is disabled", name))
		}
	}
	outcomes = append(outcomes, d.readers(ctx, settings.TriageFunction, stack.EventQueue(), stack.CommandQueue())...)
	outcomes = append(outcomes, d.readers(ctx, settings.DeliverFunction, channels.DeliveryQueues(stack)...)...)
	return worst(outcomes, fine("%d rules are enabled, and each queue is read", len(rules)))
}

// readers reports the queues that a function should read, and does not.
func (d *Doctor) readers(ctx context.Context, function settings.Function, queues ...string) (outcomes []Check) {
	for _, queue := range queues {
		feeds, err := d.Admin.Feeds(ctx, d.Account.Stack.ARN("sqs", queue), d.name(string(function)))
		if err != nil {
			outcomes = append(outcomes, Unread("the trigger on "+queue, err))
		} else if !feeds {
			next := "enable " + string(function) + "'s event source mappings"
			outcomes = append(outcomes, found(Problem, next, "nothing reads the queue %s", queue))
		}
	}
	return outcomes
}

func (d *Doctor) patrol(ctx context.Context) Check {
	var outcomes []Check
	now := d.Account.Now()
	readLog := "read " + d.patrolLog() + ", and see docs/guides/answering-a-page.md"
	watchdogs := []string{d.name("patrol-failing"), d.name("patrol-silent")}
	alarms, err := d.Account.Alarms.Named(ctx, watchdogs...)
	for _, name := range watchdogs {
		switch i := slices.IndexFunc(alarms, func(alarm resource.Alarm) bool { return alarm.Name == name }); {
		case err != nil:
			outcomes = append(outcomes, Unread("the alarm "+name, err))
		case i < 0:
			outcomes = append(outcomes, found(Problem, redeploy, "the alarm %s does not exist", name))
		case alarms[i].Firing:
			outcomes = append(outcomes, found(Problem, readLog, "%s is in ALARM", name))
		case alarms[i].Disabled:
			outcomes = append(outcomes, found(Warning, "enable its actions", "%s would page nobody", name))
		}
	}
	noted, err := d.Ledger.Deployment(ctx)
	var overdue []casefile.ID
	if err == nil {
		overdue, err = d.Ledger.DueCases(ctx, now.Add(-lateness))
	}
	switch {
	case err != nil:
		outcomes = append(outcomes, Unread("the table "+d.Account.Stack.Table(), err))
	case noted.Latest().SeenAt.IsZero():
		outcomes = append(outcomes, found(Unknown, readLog, "patrol has not yet reported"))
	case now.Sub(noted.Latest().SeenAt) > casefile.NoteEvery+lateness:
		silence := resource.Span(now.Sub(noted.Latest().SeenAt))
		outcomes = append(outcomes, found(Problem, readLog, "patrol last reported %s ago", silence))
	case len(overdue) > 0:
		count := report.Count(len(overdue), "overdue case")
		outcomes = append(outcomes, found(Problem, readLog, "nothing has woken %s, such as %s", count, overdue[0]))
	}
	return worst(outcomes, fine("it runs on schedule, and no case is overdue"))
}

func (d *Doctor) halts(ctx context.Context) Check {
	fleet, err := d.Ledger.Fleet(ctx)
	resume := d.Hint("burstguard resume")
	switch {
	case err != nil:
		return Unread("the table "+d.Account.Stack.Table(), err)
	case fleet.Uninstall != nil:
		next := "delete the stack, or put it back to work with `" + resume + "`"
		return found(Problem, next, "%s began to uninstall it", fleet.Uninstall.By)
	case fleet.Tripped != nil:
		return found(Problem, "remove the cause, then `"+resume+"`", "the breaker tripped: %s", fleet.Tripped.Reason)
	case fleet.SweepHalted != nil:
		next := "check what the sweep found, then `" + resume + "`"
		return found(Problem, next, "the sweep is halted: %s", fleet.SweepHalted.Reason)
	case fleet.Paused != nil:
		ago := resource.Span(d.Account.Now().Sub(fleet.Paused.At))
		return found(Warning, resume, "%s paused it %s ago", fleet.Paused.By, ago)
	case fleet.Storm != nil:
		return found(Warning, "see docs/guides/answering-a-page.md", "stops are held back: %s", fleet.Storm.Reason)
	}
	if hold, _ := fleet.BudgetHold(d.Account.Now()); hold != nil {
		next := "wait for the month to end, or `" + resume + "`"
		return found(Warning, next, "fixes that add cost are held back: %s", hold.Reason)
	}
	return fine("it is not paused, and the breaker has not tripped")
}

func (d *Doctor) deadLetters(ctx context.Context) Check {
	queue := d.Account.Stack.DeadLetterQueue()
	switch waiting, err := d.Admin.Backlog(ctx, d.Account.Stack.QueueURL(queue)); {
	case err != nil:
		return Unread("the queue "+queue, err)
	case waiting > 0:
		next := "read each in the queue " + queue + " and delete it; docs/guides/answering-a-page.md says how"
		return found(Problem, next, "%s could not be handled", report.Count(waiting, "event"))
	}
	return fine("none")
}

func (d *Doctor) notices(ctx context.Context) Check {
	var outcomes []Check
	stack, teams := d.Account.Stack, d.known().Channels.Teams
	check := func(topic, next string) {
		if subscribers, err := d.Admin.Subscribers(ctx, stack.ARN("sns", topic)); err != nil {
			outcomes = append(outcomes, Unread("the topic "+topic, err))
		} else if subscribers == 0 {
			outcomes = append(outcomes, found(Warning, next, "nobody receives %s", topic))
		}
	}
	topics := []string{stack.UrgentTopic(), stack.NoticeTopic()}
	for _, topic := range topics {
		check(topic, "deploy with urgent_emails and notice_emails, and confirm by email")
		for _, team := range teams {
			check(team.Topic(topic), "give the team addresses under channels.teams, deploy, and confirm by email")
		}
	}
	if len(teams) > 0 {
		return worst(outcomes, fine("all %d topics have a confirmed subscriber", len(topics)*(1+len(teams))))
	}
	return worst(outcomes, fine("both topics have a confirmed subscriber"))
}
