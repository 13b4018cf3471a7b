// Package patrol does what no event asks for: it wakes cases that are due, keeps alarms right, and looks again at
// resources that are still in ALARM or have not been forecast for a day. One invocation does it all for a small fleet.
// For a large one it keeps what is urgent, and workers under the state machine walk the rest.
package patrol

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/pace"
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
	sizes  Sizes
	memory *memory
}

// memory lasts from round to round while the function stays warm. Losing it costs at most a page sent early, or
// a notice of blindness that is repeated or not ended.
type memory struct {
	outages outageCache
	// cases are those of the subjects that are throttled or about to be.
	cases map[resource.ID]knownCases
	// goneMembers are the members of groups that are on a page and are known to have been terminated.
	goneMembers map[resource.ID]bool
	// roundsStopped counts the rounds in a row that have seen each instance stopped.
	roundsStopped map[resource.ID]int
	// blind has the needs that are failing, or are suspected to be.
	blind map[need]blindness
	// auditAt is the earliest that a quota audit can be due, which spares most rounds a read of the ledger.
	auditAt time.Time
	// noteAt is when the installation is next recorded.
	noteAt time.Time
}

// New returns a patrol that can make rounds.
func New(account *observe.Account) Patrol {
	return Patrol{triage.New(account), DefaultSizes(), &memory{
		outages:       outageCache{open: map[resource.ID]casefile.Outage{}, unsaved: map[resource.ID]casefile.Outage{}},
		roundsStopped: map[resource.ID]int{},
		blind:         map[need]blindness{},
	}}
}

// NewHandler returns the patrol function.
func NewHandler(a *observe.Account) handler.Handler { return NewSizedHandler(a, DefaultSizes()) }

// NewSizedHandler is NewHandler with other sizes.
func NewSizedHandler(a *observe.Account, sizes Sizes) handler.Handler {
	p := New(a)
	p.sizes = sizes
	return func(ctx context.Context, payload []byte) ([]byte, error) {
		if turn, err := handler.StepInput(payload); err == nil && turn.Function == settings.PatrolFunction {
			return handler.Reply(p.work(ctx, turn), nil)
		}
		p.Paces.KeepTo(pace.Whole()) // this copy of the function may have been a worker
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
			failed := p.round(ctx)
			err = errors.Join(err, failed, p.tellIfBlind(ctx, failed))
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

// visit sets one subject's alarms right at once. Everything else waits for the next round.
func (p Patrol) visit(ctx context.Context, id resource.ID) error {
	if !p.Settings.Alarms.Own() {
		return nil
	}
	if leaving, _, err := p.standing(ctx); leaving || err != nil {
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
