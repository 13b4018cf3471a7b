package patrol

import (
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"maps"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/pace"
	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/internal/workflow/triage"
	"github.com/burstguard/burstguard/shared/settings"
)

// namesPerCall is how many alarms DescribeAlarms takes by name.
const namesPerCall = 100

// readSubjects asks for resources by id, and returns the watched subjects that they belong to. So one that it leaves
// out is gone or not enrolled, unless its kind is among the unlisted. A large fleet has no other proof of that.
func (p Patrol) readSubjects(ctx context.Context, ids []resource.ID) (fleet, unlistedKinds, error) {
	found, unlisted := map[resource.ID]diagnose.Observation{}, unlistedKinds{}
	ids = slices.DeleteFunc(sortedSet(ids), func(id resource.ID) bool { return !isEC2(id) && !p.isStandalone(id) })
	for batch := range slices.Chunk(ids, p.sizes.Slice) {
		if pace.OutOfTime(ctx) {
			return nil, nil, triage.ErrOutOfTime
		}
		p.Paces.Calls.Wait(ctx, 1)
		located := p.LocateAll(ctx, batch...)
		for _, id := range batch {
			switch s := located[id]; {
			case errors.Is(s.Err, observe.ErrGone):
			case s.Err == nil, s.Instance != nil: // only a look needs the credit mode and the placement
				if p.WatchesAny(s.Observation) {
					found[s.Subject] = s.Observation
				}
			case isEC2(id):
				return nil, nil, s.Err
			default:
				unlisted[id.Kind()] = s.Err
			}
		}
	}
	return slices.SortedFunc(maps.Values(found), bySubject), unlisted, nil
}

func bySubject(a, b diagnose.Observation) int { return cmp.Compare(a.Subject, b.Subject) }

func isEC2(id resource.ID) bool {
	return id.Kind() == resource.KindInstance || id.Kind() == resource.KindVolume
}

func (p Patrol) isStandalone(id resource.ID) bool {
	for _, family := range p.Standalone {
		if slices.Contains(family.Kinds(), id.Kind()) {
			return true
		}
	}
	return false
}

func (f fleet) ids() []resource.ID {
	ids := make([]resource.ID, len(f))
	for i, o := range f {
		ids[i] = o.Subject
	}
	return ids
}

// readWatches reads watches one by one. As a listing does, it leaves out those of a later version.
func (p Patrol) readWatches(ctx context.Context, ids []resource.ID) (watches []*casefile.Watch, err error) {
	for _, id := range ids {
		if pace.OutOfTime(ctx) {
			return nil, triage.ErrOutOfTime
		}
		switch watch, err := p.Ledger.Watch(ctx, id); {
		case err == nil:
			watches = append(watches, watch)
		case !errors.Is(err, ledger.ErrFormat):
			return nil, err
		}
	}
	return watches, nil
}

func indexWatches(watches []*casefile.Watch) map[resource.ID]*casefile.Watch {
	bySubject := make(map[resource.ID]*casefile.Watch, len(watches))
	for _, watch := range watches {
		bySubject[watch.Subject] = watch
	}
	return bySubject
}

// readAlarms reads those of the rules' alarms that exist.
func (p Patrol) readAlarms(ctx context.Context, rules []resource.AlarmRule) (own []resource.Alarm, err error) {
	if !p.Settings.Alarms.Own() {
		return nil, nil
	}
	for batch := range slices.Chunk(rules, namesPerCall) {
		names := make([]string, len(batch))
		for i, rule := range batch {
			names[i] = p.Stack.AlarmPrefix() + rule.Name
		}
		p.Paces.AlarmReads.Wait(ctx, 1)
		found, err := p.Alarms.Named(ctx, names...)
		if err != nil {
			return nil, err
		}
		own = append(own, found...)
	}
	return own, nil
}

// likelyAlarms are the rules of the subjects that may have an alarm. It leaves out the batched limits that a recent
// check found without one, which in a quiet fleet is most. Once a day it leaves out none, to find any that were missed.
func (p Patrol) likelyAlarms(subjects fleet, watches []*casefile.Watch) (likely []resource.AlarmRule, err error) {
	watchOf := watchesBySubject(watches)
	for _, o := range subjects {
		rules, err := p.rulesOf(o)
		if err != nil {
			return nil, err
		}
		check := watchOf(o.Subject).Check
		known := p.Settings.Alarms == settings.AlarmsManaged && check.Current(p.Now()) &&
			dayOf(o.Subject, check.At).Equal(dayOf(o.Subject, p.Now()))
		for _, rule := range rules {
			named := slices.Contains(check.Alarmed, rule.Name) || slices.Contains(check.Released, rule.Name)
			if !rule.Batched || !known || named {
				likely = append(likely, rule)
			}
		}
	}
	return likely, nil
}

// dayOf is the day of a time, where each subject's days begin at a minute of its own, to spread daily work.
func dayOf(subject resource.ID, at time.Time) time.Time {
	minutes := crc32.ChecksumIEEE([]byte(subject)) % uint32(resource.Day/time.Minute)
	return at.Add(time.Duration(minutes) * time.Minute).Truncate(resource.Day)
}

// counterAlarms are the alarms on the agent's counters, as each subject's last look found those. Listing them afresh
// would take a call for each instance, or a listing of the whole account.
func (p Patrol) counterAlarms(subjects fleet, watches []*casefile.Watch) (rules []resource.AlarmRule) {
	watchOf := indexWatches(watches)
	for _, o := range subjects {
		if watch := watchOf[o.Subject]; watch != nil {
			rules = append(rules, p.counterAlarmsOf(o, triage.AgentProbes(o.Subject, watch.Agent))...)
		}
	}
	return rules
}

func (p Patrol) counterAlarmsOf(o diagnose.Observation, agent []resource.Probe) (rules []resource.AlarmRule) {
	if !p.Settings.Alarms.Own() || o.Instance == nil || !p.Watched(o, o.Subject) {
		return nil
	}
	for _, counter := range diagnose.Counters() {
		other := func(probe resource.Probe) bool { return probe.Metric.Name != counter.Name }
		rules = append(rules, diagnose.CounterAlarms(slices.DeleteFunc(slices.Clone(agent), other))...)
	}
	return rules
}
