package scan

import (
	"slices"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/family"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/owncost"
	"github.com/burstguard/burstguard/shared/settings"
)

// WatchCost estimates burstguard's own monthly cost if all that was scanned were enrolled. Fixes are extra.
type WatchCost struct {
	// Stacks counts the regions that have anything to watch, each of which needs a stack.
	Stacks int `json:"stacks"`
	// Resources counts instances, volumes and the resources that have no instance.
	Resources    int          `json:"resources"`
	StacksUSD    resource.USD `json:"stacks_usd"`
	ResourcesUSD resource.USD `json:"resources_usd"`
	MonthlyUSD   resource.USD `json:"monthly_usd"`
}

func (w *WatchCost) add(other WatchCost) {
	w.Stacks += other.Stacks
	w.Resources += other.Resources
	w.StacksUSD = (w.StacksUSD + other.StacksUSD).Cents()
	w.ResourcesUSD = (w.ResourcesUSD + other.ResourcesUSD).Cents()
	w.MonthlyUSD = (w.StacksUSD + w.ResourcesUSD).Cents()
}

// priceWatching prices the alarms, checks and daily look that patrol would keep for the subjects while they are quiet.
func (s *scanner) priceWatching(subjects []*family.Subject) {
	var watched []diagnose.Observation
	var alarms, batched []resource.AlarmRule
	resources := 0
	for _, one := range subjects {
		o := one.Observation
		enrolled := func(id resource.ID) bool { return s.wouldWatch(o, id) }
		ids := slices.DeleteFunc(o.Resources(), func(id resource.ID) bool { return !enrolled(id) })
		f, err := s.Family(o.Subject)
		if err != nil || len(ids) == 0 { // a subject with no family is reported when it is examined
			continue
		}
		watched = append(watched, o)
		resources += len(ids)
		if !s.Settings.Alarms.Own() {
			continue
		}
		kept, read := owncost.WhileFar(s.Settings, f.Alarms(o, diagnose.Thresholds(s.Settings.Thresholds), enrolled))
		alarms = append(alarms, kept...)
		if o.InUse() {
			batched = append(batched, read...)
		}
		if enrolled(o.Subject) {
			alarms = append(alarms, diagnose.CounterAlarms(counterProbes(o.Agent))...)
		}
	}
	if len(watched) == 0 {
		return
	}
	s.report.Watching.add(WatchCost{
		Stacks: 1, Resources: resources,
		StacksUSD:    owncost.Stack(s.Settings).MonthlyUSD(),
		ResourcesUSD: owncost.Fleet(s.Settings, watched, alarms, batched, s.Standalone...).MonthlyUSD(),
	})
}

// wouldWatch is false for what is tagged off, which enrolling leaves alone.
func (s *scanner) wouldWatch(o diagnose.Observation, id resource.ID) bool {
	_, tagged := o.Tags(id)[settings.TagMode]
	_, subjectTagged := o.Tags(o.Subject)[settings.TagMode]
	return (!tagged && !subjectTagged) || s.Watched(o, id)
}

// counterProbes are those of the agent's metrics that get an alarm.
func counterProbes(agent []resource.Probe) []resource.Probe {
	return slices.DeleteFunc(slices.Clone(agent), func(probe resource.Probe) bool {
		return !slices.Contains(diagnose.Counters(), probe.Metric)
	})
}
