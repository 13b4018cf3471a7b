package remedy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/cloud"
	"github.com/burstguard/burstguard/shared/internal/ledger"
	"github.com/burstguard/burstguard/shared/internal/notify"
	"github.com/burstguard/burstguard/shared/internal/observe"
	"github.com/burstguard/burstguard/shared/internal/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	// recoverEvery is how often patrol starts a recovery that has no case, and recoverySteps how long one goes on.
	recoverEvery  = 15 * time.Minute
	recoverySteps = 10
	// overdue is how long an instance may be down before somebody is paged, whatever the reason.
	overdue = 30 * time.Minute
)

// recovering is the value of the recovering tag: enough to bring the instance back with no ledger at all.
type recovering struct {
	Stack      string
	Case       casefile.ID
	Type       resource.TypeName
	WasRunning bool
}

func (m recovering) String() string {
	state := resource.Stopped
	if m.WasRunning {
		state = resource.Running
	}
	return fmt.Sprintf("%s %s %s %s", m.Stack, m.Case, m.Type, state)
}

// recoveringOf takes a value that it cannot read to mean an instance that should be running.
func recoveringOf(instance resource.Instance) recovering {
	fields := strings.Fields(instance.Tags[settings.TagRecovering])
	if len(fields) < 4 {
		return recovering{WasRunning: true}
	}
	return recovering{fields[0], casefile.ID(fields[1]), resource.TypeName(fields[2]), fields[3] != string(resource.Stopped)}
}

// Rescue makes sure that somebody is looking after an instance with the recovering tag: its case, a recovery that
// needs none, or a person.
func Rescue(ctx context.Context, a *observe.Account, instance resource.Instance) error {
	mark, now := recoveringOf(instance), a.Now()
	if mark.Stack != "" && mark.Stack != a.Stack.Name {
		return nil
	}
	var c *casefile.Case
	err := ledger.ErrNoCase
	if mark.Case != "" {
		c, err = a.Ledger.Case(ctx, mark.Case)
	}
	switch {
	case err == nil && c.State.Open() && Runnable(c):
		return pageIfOverdue(ctx, a, c, instance)
	case err != nil && !errors.Is(err, ledger.ErrNoCase) && !errors.Is(err, ledger.ErrFormat):
		return err
	}
	turn := casefile.Turn{Format: casefile.Format, Function: settings.InstanceFunction, Recover: instance.ID}
	return start(ctx, a, fmt.Sprintf("recover-%s-%d", instance.ID, now.Truncate(recoverEvery).Unix()), turn)
}

// pageIfOverdue covers what a runner cannot: that it is not running, or cannot read anything.
func pageIfOverdue(ctx context.Context, a *observe.Account, c *casefile.Case, instance resource.Instance) error {
	p := c.Progress
	if p.Paged || !p.WasRunning || instance.State == resource.Running || a.Now().Sub(p.BegunAt) < overdue {
		return nil
	}
	err := a.Tell(ctx, notify.Page(c.Resource, "is still down", fmt.Sprintf(
		"burstguard set out to resize this instance %s ago, and it is %s. The case is at the step %q and keeps trying.\nDetails: burstguard show %s",
		resource.Span(a.Now().Sub(p.BegunAt)), instance.State, c.Step, c.ID)))
	if err != nil {
		return err
	}
	return a.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		stored, err := tx.Case(c.ID)
		if err == nil && !a.Now().Before(stored.LeaseUntil) {
			stored.Progress.Paged = true
		}
		return err
	})
}

// recoverOnly starts a stopped instance from its tag alone, and writes nothing to the ledger. It is all that a
// function does for a case that it cannot read.
func (r Runner) recoverOnly(ctx context.Context, turn casefile.Turn) (casefile.Turn, error) {
	if r.Function != settings.InstanceFunction {
		return done(turn), nil
	}
	marked, err := r.Cloud.InstancesTagged(ctx, settings.TagRecovering)
	if err != nil {
		return turn, err
	}
	i := slices.IndexFunc(marked, func(instance resource.Instance) bool {
		return !instance.State.Gone() && (instance.ID == turn.Recover || (turn.Case != "" && recoveringOf(instance).Case == turn.Case))
	})
	if i < 0 {
		return done(turn), nil
	}
	instance, mark := marked[i], recoveringOf(marked[i])
	// The first turn only waits, so that a stop sent just before it shows in the reads.
	first := turn.Recover == "" || turn.Steps <= 1
	if turn.Recover = instance.ID; first {
		turn.Steps = 1
		return after(turn, settleDelay), nil
	}
	switch {
	case instance.State == resource.Running || (instance.State == resource.Stopped && !mark.WasRunning):
		if _, err := r.Cloud.Untag(ctx, instance.ID, settings.TagRecovering); err != nil {
			return turn, err
		}
		return done(turn), r.Tell(ctx, notify.About(instance.ID, "was recovered",
			fmt.Sprintf("it had the tag %s and no case that this version can run; it is %s as %s", settings.TagRecovering, instance.State, instance.Type)))
	case turn.Steps >= recoverySteps:
		return done(turn), r.Tell(ctx, notify.Page(instance.ID, "is stopped and will not start",
			fmt.Sprintf("it has the tag %s and is still %s. burstguard keeps trying.", settings.TagRecovering, instance.State)))
	case instance.State == resource.Stopped && mark.Type != "" && instance.Type != mark.Type && turn.Steps < recoverySteps/2:
		_, err = r.Cloud.SetType(ctx, instance.ID, mark.Type)
	case instance.State == resource.Stopped:
		_, err = r.Cloud.Start(ctx, instance.ID)
	}
	if err != nil {
		r.Log.ErrorContext(ctx, "recovery failed", "resource", instance.ID, "error", cloud.Cause(err))
	}
	return after(turn, settleDelay), nil
}
