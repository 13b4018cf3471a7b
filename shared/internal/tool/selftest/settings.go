package selftest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// What the steps need of the stack's settings.
const (
	longestGrace      = 5 * time.Minute
	shortestRetention = 2 * time.Hour
	leastPerChangeUSD = 100
	leastMonthlyUSD   = 200
	leastChanges      = 10
	// runLasts is how long windows must stay open, and freezes away.
	runLasts = 90 * time.Minute
)

// settings are the shortest that let the steps run. Left to itself, auto mode would ask for quota when the run's
// instances come near it.
func (o Options) settings() string {
	actions := []string{"request-quota: observe"}
	if o.Quotas {
		actions = []string{"request-quota: auto"}
	}
	if o.Databases {
		actions = append(actions, "modify-database: auto")
	}
	return "mode: auto\n" +
		"windows: [always]\n" +
		"actions: {" + strings.Join(actions, ", ") + "}\n" +
		"sweep: {mode: auto, delete: [volume, instance], grace: 2m}\n"
}

// obstacles lists what in the settings would hold a step up, or make the stack do more than was agreed to.
func (o Options) obstacles(s *settings.Settings, now time.Time) []string {
	var found []string
	need := func(met bool, format string, args ...any) {
		if !met {
			found = append(found, fmt.Sprintf(format, args...))
		}
	}
	terms := s.TermsFor(resource.Tags{settings.TagMode: string(settings.Auto)})
	for _, action := range o.actions() {
		need(terms.ModeFor(action) == settings.Auto, "%s is %s, and must be auto", action, terms.ModeFor(action))
	}
	if o.Quotas {
		need(s.QuotaMode() == settings.Auto, "request-quota is %s, and must be auto", s.QuotaMode())
	} else {
		need(s.QuotaMode() != settings.Auto, "request-quota is auto, so the run could set off a request; "+
			"lower it, or pass --quotas")
	}
	opens, fits := settings.NextFit(terms.Windows, now, runLasts)
	need(fits && !opens.After(now), "no window is open for the next %s", resource.Span(runLasts))
	_, frozen := s.Frozen(now, runLasts)
	need(!frozen, "a freeze falls in the next %s", resource.Span(runLasts))
	need(s.Alarms.Own(), "alarms is %s, so nothing would set first aid off", s.Alarms)
	for _, name := range []resource.TypeName{largerType, fixedType} {
		allowed := settings.Listed(s.InstanceTypes.Allow, string(name))
		need(allowed && !settings.Listed(s.InstanceTypes.Deny, string(name)), "instance_types rules %s out", name)
	}

	limits := s.Limits
	need(limits.PerChangeUSD >= leastPerChangeUSD, "limits.per_change_usd is under %d", leastPerChangeUSD)
	need(limits.MonthlyUSD >= leastMonthlyUSD, "limits.monthly_usd is under %d", leastMonthlyUSD)
	need(limits.ChangesPerHour >= leastChanges, "limits.changes_per_hour is under %d", leastChanges)
	need(limits.DeletionsPerDay >= 2, "limits.deletions_per_day is under 2")

	sweep := s.Sweep
	need(sweep.Mode == settings.Auto, "sweep.mode is %s, and must be auto", sweep.Mode)
	for _, kind := range []settings.ZombieKind{settings.ZombieVolume, settings.ZombieInstance} {
		need(slices.Contains(sweep.Delete, kind), "sweep.delete does not name %s", kind)
	}
	need(time.Duration(sweep.Grace) <= longestGrace, "sweep.grace is over %s", resource.Span(longestGrace))
	need(time.Duration(sweep.BackupRetention) >= shortestRetention,
		"sweep.backup_retention is under %s", resource.Span(shortestRetention))
	return found
}

// actions are those that the stack must take unasked on the run's resources.
func (o Options) actions() []settings.Action {
	actions := []settings.Action{settings.Unlimited, settings.Resize, settings.ModifyVolume, settings.UpdateTemplate}
	if o.Databases {
		actions = append(actions, settings.ModifyDatabase)
	}
	if o.FileSystems {
		actions = append(actions, settings.ModifyFileSystem)
	}
	return actions
}
