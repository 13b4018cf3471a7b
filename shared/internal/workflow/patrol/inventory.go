package patrol

import (
	"context"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/family/all"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/internal/workflow/triage"
)

// Watching is what patrol watches, and by what means.
type Watching struct {
	Subjects []diagnose.Observation
	// Alarms are those that a round would keep, by full name. Batched are the limits of running subjects that it
	// reads instead.
	Alarms, Batched []resource.AlarmRule
	// Own are the alarms that exist under the stack's prefix.
	Own []resource.Alarm
	// Unchecked are the subjects whose Batched limits have had no recent check, and Unknown those of which the last
	// check could not read some.
	Unchecked, Unknown []resource.ID
}

// Inventory finds what is watched. It only reads the stack's ledger, and leaves what it caches in the account's.
func Inventory(ctx context.Context, a *all.Account, stack *ledger.Ledger) (w Watching, err error) {
	p := Patrol{Triage: triage.Triage{Account: a}, sizes: DefaultSizes()}
	instances, err := p.EC2.ListInstances(ctx)
	if err != nil {
		return w, err
	}
	if w.Subjects, _, err = p.listFleet(ctx, instances); err != nil {
		return w, err
	}
	if w.Own, err = p.Alarms.WithPrefix(ctx, p.Stack.AlarmPrefix()); err != nil || !p.Settings.Alarms.Own() {
		return w, err
	}
	watches, err := stack.Watches(ctx)
	if err != nil {
		return w, err
	}
	existing, watchOf := byName(w.Own), watchesBySubject(watches)
	if w.Alarms, err = p.wantedAlarms(ctx, w.Subjects, existing, watches, ""); err != nil {
		return w, err
	}
	for i := range w.Alarms {
		w.Alarms[i].Name = p.Stack.AlarmPrefix() + w.Alarms[i].Name
	}
	for _, o := range w.Subjects {
		rules, err := p.rulesOf(o)
		if err != nil {
			return w, err
		}
		check := watchOf(o.Subject).Check
		rules = slices.DeleteFunc(rules, func(r resource.AlarmRule) bool { return p.needsAlarm(r, existing, check) })
		if len(rules) == 0 || !o.InUse() {
			continue
		}
		w.Batched = append(w.Batched, rules...)
		if !check.Current(p.Now()) {
			w.Unchecked = append(w.Unchecked, o.Subject)
		} else if !check.UnknownSince.IsZero() {
			w.Unknown = append(w.Unknown, o.Subject)
		}
	}
	return w, nil
}
