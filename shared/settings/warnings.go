package settings

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/input/typo"
)

// maxWarnings is more than anybody reads before correcting the first.
const maxWarnings = 50

// Warnings names the valid settings that probably do not do what was meant, such as a tag that can match nothing.
// Each is one line that starts with the setting's key.
func (s *Settings) Warnings() []string {
	w := warner{found: slices.Clone(s.LayoutWarnings)}
	w.tags(s)
	w.types("instance_types.allow", s.InstanceTypes.Allow)
	w.types("instance_types.deny", s.InstanceTypes.Deny)
	w.rights(s.OptIns)
	w.commitments(&s.Commitments)
	w.durations(s)
	w.windows("windows", s.Windows)
	w.deletion("actions.delete", s.Actions, s.Sweep)
	for i, policy := range s.Policies {
		path := item("policies", i)
		w.deletion(path+".actions.delete", policy.Actions, s.Sweep)
		if policy.MonthlyUSD != nil && *policy.MonthlyUSD > s.Limits.MonthlyUSD {
			w.warn(path+".monthly_usd", "%v has no effect, since limits.monthly_usd of %v holds for all fixes together",
				*policy.MonthlyUSD, s.Limits.MonthlyUSD)
		}
		if policy.Windows != nil {
			w.windows(path+".windows", *policy.Windows)
		}
	}
	for _, limit := range slices.Sorted(maps.Keys(s.Thresholds)) {
		w.percentage("thresholds."+string(limit), s.Thresholds[limit])
	}
	w.percentage("quotas.threshold_pct", s.Quotas.ThresholdPct)
	w.quotas(s.Quotas)
	return w.found
}

type warner struct{ found []string }

func (w *warner) full() bool { return len(w.found) >= maxWarnings }

func (w *warner) warn(path, format string, args ...any) {
	if !w.full() {
		w.found = append(w.found, strings.Join(strings.Fields(path), " ")+": "+fmt.Sprintf(format, args...))
	}
}

func (w *warner) deletion(path string, ceilings map[Action]Mode, sweep Sweep) {
	if ceiling, set := ceilings[Delete]; set && sweep.Mode.Changes() && sweep.Mode.Stricter(ceiling) != sweep.Mode {
		w.warn(path, "%s has no effect, since sweep.mode alone decides, and it is %s; "+
			"change that, or use sweep.keep_tags", ceiling, sweep.Mode)
	}
}

func (w *warner) percentage(path string, value float64) {
	if value < 1 {
		w.warn(path, "%v means %[1]v%%; if it is a fraction, write %.4g", value, value*100)
	}
}

func (w *warner) durations(s *Settings) {
	w.tooShort("sweep.grace", s.Sweep.Grace, day, "an owner has no time to object to a deletion")
	w.tooShort("sweep.snapshot_age", s.Sweep.SnapshotAge, day, "today's snapshots and images count as old")
	w.tooShort("sweep.backup_retention", s.Sweep.BackupRetention, day, "a backup is too old by the next daily sweep")
	w.tooShort("step_down_after", s.StepDownAfter, day, "a fix is taken back before a daily load returns")
	w.tooShort("approvals.expire_after", s.Approvals.ExpireAfter, time.Hour,
		"a request expires before most people see it")
	for i, policy := range s.Policies {
		w.tooShort(item("policies", i)+".run_time", policy.RunTime, 5*time.Minute,
			"it is less than one period of the metrics")
	}
	for i, event := range s.Prewarm {
		w.tooShort(item("prewarm", i)+".lead", event.Lead, 5*time.Minute,
			"the change may come after the event has begun")
	}
}

func (w *warner) tooShort(path string, value Duration, least time.Duration, consequence string) {
	if value == 0 || time.Duration(value) >= least {
		return
	}
	var units string
	if strings.HasSuffix(value.String(), "m") {
		units = " (m is minutes; a month is 30d)"
	}
	w.warn(path, "%v is so short that %s; use %v or more%s", value, consequence, Duration(least), units)
}

// shortestStop is the least that the window guard asks for a stop and its rollback.
const shortestStop = 35 * time.Minute

func (w *warner) windows(path string, windows []Window) {
	anyWeek := time.Date(2026, time.June, 1, 0, 0, 0, 0, time.UTC)
	for i, window := range windows {
		length := time.Duration(window.closes-window.opens) * time.Minute
		if window.zone == nil || length >= shortestStop || w.full() {
			continue
		}
		// It may touch others, and be long enough with them.
		opens, _ := NextFit(windows[i:i+1], anyWeek, length)
		start, fits := NextFit(windows, opens.Add(length-shortestStop), shortestStop)
		if !fits || start.After(opens) {
			w.warn(item(path, i), "%q lasts %v, and no stop fits in less than %v; lengthen it",
				window, Duration(length), Duration(shortestStop))
		}
	}
}

// quotas looks for a ceiling under a misspelt name, which leaves the quota that was meant with none.
func (w *warner) quotas(q Quotas) {
	services := []string{"ec2", "ebs", "vpc", "elasticloadbalancing", "autoscaling", "lambda"}
	known := slices.Clone(q.Watch)
	for _, alarm := range Default().UsageAlarms(Stack{}) {
		known = append(known, alarm.Quota)
	}
	for _, name := range slices.Sorted(maps.Keys(q.Ceilings)) {
		path := "quotas.ceilings." + string(name)
		service, _, _ := strings.Cut(string(name), "/")
		switch hint := typo.Hint(name, known...); {
		case w.full():
			return
		case hint != "":
			w.warn(path, "no quota of this name is watched%s", hint)
		case !slices.Contains(services, service) && !slices.Contains(known, name):
			w.warn(path, "no quota of the service %q is watched; correct it, or list the quota under quotas.watch",
				service)
		}
	}
}
