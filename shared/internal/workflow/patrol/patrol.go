// Package patrol does what no event asks for: it wakes cases that are due, keeps alarms right, and looks again at
// resources that are still in ALARM or have not been forecast for a day.
package patrol

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/engine/handler"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/input/trigger"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/workflow/triage"
	"github.com/burstguard/burstguard/shared/settings"
)

// Patrol makes the rounds.
type Patrol struct {
	triage.Triage
	memory *memory
}

// memory lasts from round to round while the function stays warm. Losing it costs at most a page sent early.
type memory struct {
	outages outageCache
	// cases are those of the subjects that are throttled or about to be.
	cases map[resource.ID]knownCases
	// goneMembers are the members of groups that are on a page and are known to have been terminated.
	goneMembers map[resource.ID]bool
	// roundsStopped counts the rounds in a row that have seen each instance stopped.
	roundsStopped map[resource.ID]int
	// auditAt is the earliest that a quota audit can be due, which spares most rounds a read of the ledger.
	auditAt time.Time
	// noteAt is when the installation is next recorded.
	noteAt time.Time
}

// New returns a patrol that can make rounds.
func New(account *observe.Account) Patrol {
	return Patrol{triage.New(account), &memory{
		outages:       outageCache{open: map[resource.ID]casefile.Outage{}, unsaved: map[resource.ID]casefile.Outage{}},
		roundsStopped: map[resource.ID]int{},
	}}
}

// NewHandler returns the patrol function.
func NewHandler(a *observe.Account) handler.Handler {
	p := New(a)
	return func(ctx context.Context, payload []byte) ([]byte, error) {
		return handler.Reply(struct{}{}, p.Handle(ctx, payload))
	}
}

// Handle makes a full round on a schedule, and a round of one subject when it is launched, tagged or changed.
func (p Patrol) Handle(ctx context.Context, payload []byte) error {
	triggers, err := trigger.Decode(payload)
	if err != nil {
		return err
	}
	for _, event := range triggers {
		switch event.Kind {
		case trigger.Schedule:
			err = errors.Join(err, p.round(ctx))
		case trigger.Change:
			for _, id := range event.Resources {
				err = errors.Join(err, p.visit(ctx, id))
			}
		default:
			p.Log.InfoContext(ctx, "dropping an event", "kind", event.Kind, "reason", event.Reason)
		}
	}
	return err
}

// round goes on past a part that fails, since the others may be what an instance needs in order to start again.
func (p Patrol) round(ctx context.Context) error {
	errs := []error{p.wake(ctx)}
	instances, err := p.EC2.ListInstances(ctx)
	if err != nil {
		return errors.Join(append(errs, err, p.keepOutages(ctx, nil))...)
	}
	errs = append(errs, p.checkStopped(ctx, instances))
	fleet, unlisted, err := p.listFleet(ctx, instances)
	if err != nil {
		return errors.Join(append(errs, err)...)
	}
	p.RememberTags(fleet...)
	leaving, err := p.uninstalling(ctx)
	errs = append(errs, err, p.recordDeployment(ctx))
	for _, event := range p.Settings.Prewarm {
		if !leaving {
			errs = append(errs, p.Prewarm(ctx, event))
		}
	}
	own, err := p.Alarms.WithPrefix(ctx, p.Stack.AlarmPrefix())
	if err != nil {
		return errors.Join(append(errs, err)...)
	}
	if leaving {
		errs = append(errs, p.Cases.ExpireWaiting(ctx), p.EndPagesToUninstall(ctx), p.keepAlarms(ctx, nil, own, nil, ""))
		return errors.Join(errs...)
	}
	// What a deadline cuts short is taken up by the next round. Alarms come before forecasts, so that a large fleet is
	// guarded before it has all been looked at.
	own, err = unlisted.spare(own)
	errs = append(errs, err)
	watches, err := p.Ledger.Watches(ctx)
	if err != nil {
		return errors.Join(append(errs, err, p.auditQuotas(ctx), p.keepAlarms(ctx, fleet, own, nil, ""))...)
	}
	own, watches, err = p.checkLimits(ctx, fleet, own, watches)
	errs = append(errs, err)
	looks, err := p.planLooks(ctx, fleet, own, watches, unlisted)
	errs = append(errs, err,
		looks.atFiring(ctx),
		p.auditQuotas(ctx),
		p.keepAlarms(ctx, fleet, own, watches, ""),
		looks.atRemaining(ctx))
	return errors.Join(errs...)
}

// checkStopped handles the instances that are stopped or in mid-change. Of EC2 it needs only their listing.
func (p Patrol) checkStopped(ctx context.Context, instances []resource.Instance) error {
	var errs []error
	listed := make(map[resource.ID]resource.Instance, len(instances))
	for _, instance := range instances {
		if instance.State.Gone() {
			continue
		}
		listed[instance.ID] = instance
		if _, marked := instance.Tags[settings.TagRecovering]; marked {
			errs = append(errs, p.startRecovery(ctx, instance))
		}
	}
	return errors.Join(append(errs, p.keepOutages(ctx, listed), p.useFreeStops(ctx, listed))...)
}

// visit sets one subject's alarms right at once. Everything else waits for the next round.
func (p Patrol) visit(ctx context.Context, id resource.ID) error {
	if !p.Settings.Alarms.Own() {
		return nil
	}
	if leaving, err := p.uninstalling(ctx); leaving || err != nil {
		return err
	}
	o, err := p.Locate(ctx, id)
	var subjects fleet
	ids := []resource.ID{id}
	switch {
	case err == nil:
		subjects, ids = fleet{o}, o.Resources()
	case !errors.Is(err, observe.ErrGone) && !errors.Is(err, observe.ErrNoFamily):
		return err
	}
	if !slices.Contains(ids, id) {
		ids = append(ids, id)
	}
	var own []resource.Alarm
	for _, id := range ids {
		found, err := p.Alarms.WithPrefix(ctx, p.Stack.AlarmPrefix()+string(id)+"/")
		if err != nil {
			return err
		}
		own = append(own, found...)
	}
	return p.keepAlarms(ctx, subjects, own, nil, o.Subject)
}
