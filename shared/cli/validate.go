package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/settings"
)

// settingsSummary is what a settings file lets a stack do, and what that costs.
type settingsSummary struct {
	File     string                            `json:"file"`
	Hash     string                            `json:"hash"`
	Mode     settings.Mode                     `json:"mode"`
	Actions  map[settings.Action]settings.Mode `json:"actions"`
	Rights   []writeRight                      `json:"write_rights"`
	Cost     estimate                          `json:"own_cost"`
	Warnings []string                          `json:"warnings"`
}

// writeRight is a right to change something other than the stack's own ledger, logs, events, topics and queues.
type writeRight struct {
	Function   settings.Function `json:"function"`
	Action     string            `json:"action"`
	Conditions []string          `json:"conditions"`
}

func (a *app) validate() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate [FILE]",
		Short: "Check a settings file, and sum up what it allows and what the stack will cost",
		Example: `  burstguard validate
  burstguard validate production.yaml --json`,
		Args: cobra.MaximumNArgs(1),
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		path := settings.FileName
		if len(args) > 0 {
			path = args[0]
		}
		s, err := settings.Load(path)
		if errors.Is(err, fs.ErrNotExist) && len(args) == 0 {
			return fmt.Errorf("%w; name the settings file, or run this where it is", err)
		} else if err != nil {
			return err
		}
		allowed := settingsSummary{
			File: path, Hash: s.Hash(), Mode: s.Mode, Actions: map[settings.Action]settings.Mode{},
			Rights: writeRights(s), Cost: newEstimate(s), Warnings: append([]string{}, s.Warnings()...),
		}
		allowed.Warnings = append(allowed.Warnings, s.Commitments.Ended(time.Now())...)
		for _, warning := range allowed.Warnings {
			a.warn("%s: %s", path, warning)
		}
		for _, action := range settings.Actions() {
			allowed.Actions[action] = settings.Off
			if s.Names(action) {
				allowed.Actions[action] = s.Mode.Stricter(cmp.Or(s.Actions[action], settings.Auto))
			}
		}
		allowed.Actions[settings.Delete] = s.Sweep.Mode
		if !s.Refreshes() {
			allowed.Actions[settings.RefreshGroup] = settings.Observe
		}
		return emit(a, *asJSON, allowed, func(p *report.Printer) { allowed.print(p, s) })
	}
	return cmd
}

func writeRights(s *settings.Settings) []writeRight {
	stack := settings.Stack{Name: settings.DefaultName, Partition: "PARTITION", Region: "REGION", Account: "ACCOUNT"}
	ownServices := []string{"dynamodb", "events", "logs", "sns", "sqs", "states"}
	rights := []writeRight{}
	for _, function := range settings.Functions() {
		for _, statement := range s.Rights(function, stack) {
			for _, action := range statement.Actions {
				service, verb, _ := strings.Cut(action, ":")
				hasPrefix := func(prefix string) bool { return strings.HasPrefix(verb, prefix) }
				reads := hasPrefix("Describe") || hasPrefix("Get") || hasPrefix("List")
				if !statement.Deny && !reads && !slices.Contains(ownServices, service) {
					rights = append(rights, writeRight{function, action, conditions(statement)})
				}
			}
		}
	}
	return rights
}

func conditions(statement settings.Statement) []string {
	var words []string
	for _, c := range statement.Conditions {
		tag, onTag := strings.CutPrefix(c.Key, "aws:ResourceTag/")
		values := strings.Join(c.Values, " or ")
		switch {
		case onTag && c.Operator == settings.Null && values == "false":
			words = append(words, "tagged "+tag)
		case onTag && c.Operator == settings.StringEquals:
			words = append(words, "tagged "+tag+"="+values)
		case c.Key == "aws:TagKeys" && c.Operator == settings.AllValuesEqual:
			words = append(words, "only the tag "+values)
		case c.Key == "aws:TagKeys" && c.Operator == settings.Null: // it only closes a loophole in the test above
		case c.Operator == settings.Null && values == "false":
			words = append(words, "only with "+c.Key)
		default:
			words = append(words, fmt.Sprintf("%s %s %s", c.Key, c.Operator, values))
		}
	}
	for _, arn := range statement.Resources {
		if len(statement.Conditions) == 0 || !strings.HasSuffix(arn, "*") {
			parts := strings.SplitN(arn, ":", 6)
			words = append(words, "on "+parts[len(parts)-1])
		}
	}
	return words
}

func (allowed settingsSummary) print(p *report.Printer, s *settings.Settings) {
	var but string
	if len(allowed.Warnings) > 0 {
		but = ", with " + report.Count(len(allowed.Warnings), "warning")
	}
	p.Heading("%s is valid%s (settings %s)", allowed.File, but, allowed.Hash)
	p.Field("Mode", "%s; a resource's %s tag can only make it stricter", s.Mode, settings.TagMode)
	var actions, windows []string
	for _, action := range settings.Actions() {
		actions = append(actions, fmt.Sprintf("%s: %s", action, allowed.Actions[action]))
	}
	p.Field("Actions", "%s", report.Join(actions))
	p.Field("Watches", "%s resources, with %s alarms", s.Scope, s.Alarms)
	for _, window := range s.Windows {
		windows = append(windows, window.String())
	}
	stops := s.Enables(settings.Resize) || s.Enables(settings.BudgetStop) || s.Enables(settings.ResizeDatabase)
	switch {
	case !stops && s.Sweep.Deletes(settings.ZombieInstance):
		p.Field("Stops", "only of idle instances, by the sweep")
	case !stops:
		p.Field("Stops", "never")
	case len(windows) == 0:
		p.Field("Stops", "need approval, unless a policy sets a window")
	default:
		p.Field("Stops", "%s; %d at a time", strings.Join(windows, "; "), s.Limits.ConcurrentStops)
	}
	for _, freeze := range s.Freezes {
		except := ""
		if allowed := freeze.Allowed(); len(allowed) > 0 {
			except = ", except for " + report.Join(allowed)
		}
		p.Field("Freeze", "%s to %s%s", p.Clock(freeze.From), p.Clock(freeze.Until), except)
	}
	p.Field("Budget",
		"%s a month in all and %s for one change; %s an hour; a stop must save %s a month or lift a limit",
		resource.USD(s.Limits.MonthlyUSD), resource.USD(s.Limits.PerChangeUSD),
		report.Count(s.Limits.ChangesPerHour, "change"), resource.USD(s.Limits.MinSavingUSD))
	p.Field("Cover", "%s", declaredCover(&s.Commitments))
	p.Field("Types", "allow %s; deny %s", report.Join(s.InstanceTypes.Allow), report.Join(s.InstanceTypes.Deny))
	for _, policy := range s.Policies {
		var tags []string
		for key, value := range policy.Tags {
			tags = append(tags, key+"="+value)
		}
		slices.Sort(tags)
		p.Field("Policy", "overrides for resources tagged %s", report.Join(tags))
	}

	p.Heading("Write rights, beyond the stack's own ledger, logs, events, topics and queues")
	table := report.NewTable("FUNCTION", "ACTION", "WHERE")
	for _, right := range allowed.Rights {
		table.Add(report.Plain, string(right.Function), right.Action, strings.Join(right.Conditions, "; "))
	}
	p.Table(table)
	p.Field("Recovery", "rights that follow %s stay in every mode, so that a redeploy cannot strand a stopped instance",
		settings.TagRecovering)
	p.Field("Exception", "a database has no such rights: removing its tag %s, or a redeploy that no longer allows %s, "+
		"denies the rollback of a change under way", settings.TagMode, settings.ResizeDatabase)
	p.Field("Databases", "%s", databaseRights(s))
	allowed.Cost.print(p)
}

// databaseRights explains the one grant that IAM cannot narrow to what burstguard does with it.
func databaseRights(s *settings.Settings) string {
	const why = "rds:ModifyDBInstance can also set the master password, and IAM cannot narrow that"
	if s.Enables(settings.ModifyDatabase) || s.Enables(settings.ResizeDatabase) {
		return fmt.Sprintf("%s; only the %s function has it, on databases tagged %s=approve or auto",
			why, settings.DatabaseFunction, settings.TagMode)
	}
	return fmt.Sprintf("only advised, with no rights, until actions names %s or %s as approve or auto, because %s",
		settings.ModifyDatabase, settings.ResizeDatabase, why)
}

func declaredCover(c *settings.Commitments) string {
	parts := []string{"the account's own commitments"}
	add := func(applies bool, text string) {
		if applies {
			parts = append(parts, text)
		}
	}
	add(len(c.Reservations) > 0, report.Count(len(c.Reservations), "declared reservation"))
	add(len(c.SavingsPlans) > 0, report.Count(len(c.SavingsPlans), "declared Savings Plan"))
	add(len(c.ProtectedFamilies) > 0, "all of "+report.Join(c.ProtectedFamilies))
	add(c.CostExplorer, "what Cost Explorer shows")
	add(c.DiscountPct > 0, fmt.Sprintf("a discount of %v%%", c.DiscountPct))
	add(!c.TellOfOthers(), "in an organisation, a stop for money alone is only advised")
	return strings.Join(parts, "; ")
}
