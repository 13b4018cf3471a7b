package patrol

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/aws/pace"
	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// keepAlarms creates, updates and deletes alarms until own, the stack's alarms for these subjects, are the ones that
// they need. A batched limit's alarm is made or deleted only on the word of its subject's watch, so with no watches
// those stay as they are. If only is set, it names the one subject. Throttling is no error, since the next round
// goes on.
func (p Patrol) keepAlarms(
	ctx context.Context, subjects fleet, own []resource.Alarm, watches []*casefile.Watch, only resource.ID,
) error {
	wanted, err := p.wantedAlarms(ctx, subjects, byName(own), watches, only)
	if err != nil {
		return err
	}
	return p.setAlarms(ctx, wanted, own)
}

// setAlarms writes the wanted alarms that own lacks or has otherwise, and deletes the rest of own.
func (p Patrol) setAlarms(ctx context.Context, wanted []resource.AlarmRule, own []resource.Alarm) (err error) {
	existing := byName(own)
	for _, rule := range wanted {
		rule = p.asKept(rule)
		alarm, exists := existing[rule.Name]
		delete(existing, rule.Name)
		if exists && alarm.Description == rule.Description && alarm.Threshold == rule.Threshold {
			continue
		}
		if pace.OutOfTime(ctx) {
			return nil
		}
		p.Paces.Alarms.Wait(ctx, 1)
		failed := p.Alarms.Put(ctx, rule, alarm.Disabled)
		if isThrottling(failed) {
			return err
		}
		err = errors.Join(err, failed)
	}
	// Somebody's own alarm may share the prefix; only the description proves that one is ours.
	maps.DeleteFunc(existing, func(_ string, alarm resource.Alarm) bool { return !Owns(alarm) })
	if failed := p.Alarms.Delete(ctx, slices.Sorted(maps.Keys(existing))); !isThrottling(failed) {
		err = errors.Join(err, failed)
	}
	return err
}

func isThrottling(err error) bool { return err != nil && awserr.Classify(err) == awserr.Throttled }

// ownership is in the description of every alarm that patrol keeps.
const ownership = "Kept by burstguard, which overwrites edits; disable its actions to mute it. Rule "

// asKept gives a rule the name and description that its alarm has in CloudWatch.
func (p Patrol) asKept(rule resource.AlarmRule) resource.AlarmRule {
	rule.Name = p.Stack.AlarmPrefix() + rule.Name
	rule.Description += " " + ownership + rule.Fingerprint()
	return rule
}

func byName(alarms []resource.Alarm) map[string]resource.Alarm {
	named := make(map[string]resource.Alarm, len(alarms))
	for _, alarm := range alarms {
		named[alarm.Name] = alarm
	}
	return named
}

// rulesOf has a rule for each limit of a subject's watched resources, the agent's counters apart.
func (p Patrol) rulesOf(o diagnose.Observation) ([]resource.AlarmRule, error) {
	family, err := p.Family(o.Subject)
	if err != nil {
		return nil, err
	}
	watched := func(id resource.ID) bool { return p.Watched(o, id) }
	return family.Alarms(o, diagnose.Thresholds(p.Settings.Thresholds), watched), nil
}

// needsAlarm reports whether a limit is to have its alarm now.
func (p Patrol) needsAlarm(rule resource.AlarmRule, existing map[string]resource.Alarm, check casefile.Check) bool {
	if !rule.Batched || p.Settings.Alarms == settings.AlarmsFull {
		return true
	}
	alarm, exists := existing[p.Stack.AlarmPrefix()+rule.Name]
	return !mayRelease(alarm) || check.Needs(rule.Name, exists, p.Now())
}

// limitAlarms returns the rules that are to have an alarm, the agent's counters apart.
func (p Patrol) limitAlarms(
	subjects fleet, existing map[string]resource.Alarm, watches []*casefile.Watch,
) (rules []resource.AlarmRule, err error) {
	if !p.Settings.Alarms.Own() {
		return nil, nil
	}
	watchOf := watchesBySubject(watches)
	for _, o := range subjects {
		all, err := p.rulesOf(o)
		if err != nil {
			return nil, err
		}
		for _, rule := range all {
			if p.needsAlarm(rule, existing, watchOf(o.Subject).Check) {
				rules = append(rules, rule)
			}
		}
	}
	return rules, nil
}

// wantedAlarms returns all the rules that are to have an alarm.
func (p Patrol) wantedAlarms(
	ctx context.Context, subjects fleet, existing map[string]resource.Alarm, watches []*casefile.Watch,
	only resource.ID,
) ([]resource.AlarmRule, error) {
	rules, err := p.limitAlarms(subjects, existing, watches)
	instances := map[resource.ID]bool{}
	for _, o := range subjects {
		if o.Instance != nil && p.Watched(o, o.Subject) {
			instances[o.Subject] = true
		}
	}
	if err != nil || len(instances) == 0 || !p.Settings.Alarms.Own() {
		return rules, err
	}
	for _, counter := range diagnose.Counters() {
		probes, err := p.Metrics.AgentProbes(ctx, only, counter)
		if err != nil {
			return nil, err
		}
		probes = slices.DeleteFunc(probes, func(probe resource.Probe) bool { return !instances[probe.Resource] })
		rules = append(rules, diagnose.CounterAlarms(probes)...)
	}
	return rules, nil
}
