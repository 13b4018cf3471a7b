package doctor

import (
	"context"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/internal/tool/admin"
	"github.com/burstguard/burstguard/shared/internal/workflow/patrol"
	"github.com/burstguard/burstguard/shared/settings"
)

func (d *Doctor) rights(ctx context.Context) Check {
	if d.deployed == nil {
		return needsSettings()
	}
	var outcomes []Check
	stack := d.Account.Stack
	allowed := fine("IAM's simulator allows each function all that the settings need")
	for _, function := range d.deployed.Functions() {
		if d.roles[function] == "" {
			const next = "mend the functions check first"
			outcomes = append(outcomes, found(Unknown, next, "the role of %s is not known", function))
			continue
		}
		for _, right := range d.deployed.Rights(function, stack) {
			if right.Deny || len(right.Resources) == 0 {
				continue
			}
			denials, err := d.Admin.Denials(ctx, d.roles[function], stack.Region, right)
			for _, denial := range denials {
				outcomes = append(outcomes, denied(function, denial))
			}
			if err != nil {
				return worst(append(outcomes, Unread("the role of "+string(function), err)), allowed)
			}
		}
	}
	return worst(outcomes, allowed)
}

func denied(function settings.Function, denial admin.Denial) Check {
	if denial.Unsure {
		const next = "read the conditions of that policy"
		return found(Unknown, next, "%s may be denied %s by %s", function, denial.Action, denial.By)
	}
	const next = "allow it there, or deploy the stack again if the role was edited"
	return found(Problem, next, "%s is denied %s by %s", function, denial.Action, denial.By)
}

func (d *Doctor) alarms(ctx context.Context) Check {
	if d.deployed == nil {
		return needsSettings()
	}
	d.Account.Settings = d.deployed
	watching, err := patrol.Inventory(ctx, d.Account, d.Ledger)
	if err != nil {
		return Unread("the enrolled resources and their alarms", err)
	}
	var wanted, usage []string
	for _, alarm := range d.deployed.UsageAlarms(d.Account.Stack) {
		usage = append(usage, alarm.Name)
	}
	for _, rule := range watching.Alarms {
		wanted = append(wanted, rule.Name)
	}
	deployed, err := d.Account.Alarms.Named(ctx, usage...)
	if err != nil {
		return Unread("the list of alarms", err)
	}
	var outcomes []Check
	if missing := absent(wanted, watching.Own); len(missing) > 0 {
		next := "patrol creates them within 5 minutes; if it does not, read " + d.patrolLog()
		outcomes = append(outcomes, found(Problem, next,
			"%d of %d are missing: %s", len(missing), len(wanted), joinFirst(missing, ", ")))
	}
	if missing := absent(usage, deployed); len(missing) > 0 {
		outcomes = append(outcomes, found(Problem, redeploy, "quota alarms are missing: %s", joinFirst(missing, ", ")))
	}
	disabled := slices.DeleteFunc(watching.Own, func(alarm resource.Alarm) bool { return !alarm.Disabled })
	if len(disabled) > 0 {
		count := report.Count(len(disabled), "alarm")
		outcomes = append(outcomes, found(Warning, "enable its actions, unless that is meant",
			"%s switched off, such as %s, and such a resource is left alone", count, disabled[0].Name))
	}
	outcomes = append(outcomes, d.batchedLimits(watching)...)
	if len(watching.Subjects) == 0 {
		next := d.Hint("burstguard enroll RESOURCE")
		outcomes = append(outcomes, found(Warning, next, "no instance or volume is enrolled"))
	}
	if d.deployed.Alarms == settings.AlarmsExisting {
		return worst(outcomes, fine("the settings leave alarms to you"))
	}
	var batched string
	if n := len(watching.Batched); n > 0 {
		batched = "; patrol reads " + report.Count(n, "far limit") + " every " + resource.Span(casefile.CheckEvery)
	}
	return worst(outcomes,
		fine("all %d for the enrolled resources and quotas are in place%s", len(wanted)+len(usage), batched))
}

// batchedLimits tells of the limits that have no alarm, and that patrol is not reading either.
func (d *Doctor) batchedLimits(watching patrol.Watching) (outcomes []Check) {
	if ids := watching.Unchecked; len(ids) > 0 {
		next := "patrol checks them within 5 minutes; if it does not, read " + d.patrolLog()
		outcomes = append(outcomes, found(Problem, next,
			"limits that have no alarm have not been checked lately on %s, such as %s",
			report.Count(len(ids), "resource"), ids[0]))
	}
	if ids := watching.Unknown; len(ids) > 0 {
		next := "they get alarms if that lasts; a failed read is in " + d.patrolLog()
		outcomes = append(outcomes, found(Warning, next,
			"limits that have no alarm gave no datapoints on %s, such as %s", report.Count(len(ids), "resource"), ids[0]))
	}
	return outcomes
}

func absent(names []string, alarms []resource.Alarm) []string {
	exists := make(map[string]bool, len(alarms))
	for _, alarm := range alarms {
		exists[alarm.Name] = true
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return exists[name] })
}

func (d *Doctor) trail(ctx context.Context) Check {
	switch name, err := d.Admin.ActiveTrail(ctx); {
	case err != nil:
		return Unread("CloudTrail", err)
	case name == "":
		return found(Warning, "create or start a trail that logs management write events in "+d.Account.Stack.Region,
			"no trail is logging write calls, so a launch that EC2 refuses for want of quota goes unseen")
	default:
		return fine("%s is logging write calls", name)
	}
}
