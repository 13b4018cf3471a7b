// Package spot answers EC2's Spot notices. They come straight from their rule, past triage's queue, and every call
// that can be made at once is made in the invocation that receives them.
package spot

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/guard"
	"github.com/burstguard/burstguard/shared/internal/ledger"
	"github.com/burstguard/burstguard/shared/internal/observe"
	"github.com/burstguard/burstguard/shared/internal/remedy"
	"github.com/burstguard/burstguard/shared/internal/resource"
	"github.com/burstguard/burstguard/shared/internal/trigger"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	// warningLife is well past the two minutes, for an instance that EC2 is slow to take.
	warningLife = 10 * time.Minute
	// maxTurns bounds the steps of one invocation. The state machine takes any others.
	maxTurns = 20
)

// Handle takes a payload of Spot notices.
func Handle(ctx context.Context, a *observe.Account, payload []byte) error {
	triggers, err := trigger.Decode(payload)
	for _, event := range triggers {
		reason, failed := answer(ctx, a, event)
		if err = errors.Join(err, failed); reason != "" {
			a.Log.InfoContext(ctx, "dropping an event", "kind", event.Kind, "resources", event.Resources, "reason", reason)
		}
	}
	return err
}

// answer returns why it did nothing, if it did.
func answer(ctx context.Context, a *observe.Account, event trigger.Trigger) (string, error) {
	warned, life := event.Kind == trigger.SpotWarning, guard.RebalanceLife
	if warned {
		life = warningLife
	}
	switch {
	case !warned && event.Kind != trigger.SpotRebalance:
		return "it is not a Spot notice", nil
	case !a.Settings.Names(settings.Evacuate):
		return "the settings do not name Spot handling", nil
	case !event.Time.IsZero() && a.Now().Sub(event.Time) > life:
		return "the notice has expired", nil
	}
	instance, _, err := a.Instance(ctx, event.Resources[0])
	switch {
	case errors.Is(err, observe.ErrGone):
		return "the instance is gone", nil
	case err != nil:
		return "", err
	case !instance.Spot() || instance.State != resource.Running || a.Settings.TermsFor(instance.Tags).ModeFor(settings.Evacuate) == settings.Off:
		return "it is not a running, enrolled Spot instance", nil
	case guard.Kubernetes(instance.Tags):
		return "a Kubernetes controller owns the instance", nil
	}
	c, obstacle, err := open(ctx, a, newCase(a.Settings, instance, warned))
	if obstacle != "" || err != nil {
		return obstacle, err
	}
	return "", hurry(ctx, a, c)
}

func newCase(s *settings.Settings, instance resource.Instance, warned bool) *casefile.Case {
	c := &casefile.Case{
		Resource: instance.ID, Subject: instance.ID, Action: settings.Evacuate, Origin: casefile.FromSpot, Ordered: true, Warned: warned,
		Plan: casefile.Plan{Action: settings.Evacuate, Before: casefile.Option{Config: instance.Config()}},
	}
	parts, notice := []string{"take it out of the target groups in rights.target_groups"}, "a rebalance notice"
	if document := s.Spot.Checkpoint(); document != "" {
		parts = append(parts, "run "+document)
	}
	if group := instance.Group(); group != "" { // its members go one at a time
		c.Subject, parts = group, append(parts, "have "+group.GroupName()+" launch the replacement")
	}
	if warned {
		notice = "an interruption warning"
	}
	c.Plan.Summary = fmt.Sprintf("answer %s: %s", notice, strings.Join(parts, ", "))
	c.Topic = fmt.Sprintf("%s in %s", notice, c.ModeUnder(s.TermsFor(instance.Tags)))
	return c
}

// open returns the case to run. A warning takes over the case of an earlier rebalance notice.
func open(ctx context.Context, a *observe.Account, fresh *casefile.Case) (c *casefile.Case, obstacle string, err error) {
	err = a.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		record, err := tx.Record(fresh.Resource)
		if err != nil {
			return err
		}
		earlier, busy := record.Open[settings.Evacuate]
		if !busy {
			c = fresh
			obstacle, err = remedy.Open(a, tx, c)
			return err
		}
		if c, err = tx.Case(earlier); err != nil {
			return err
		}
		switch obstacle = ""; {
		case fresh.Warned && !c.Warned:
			remedy.Warn(c, a.Now())
			remedy.Summon(c, a.Now())
		case !remedy.Evacuating(c):
			obstacle = fmt.Sprintf("case %s is already open", c.ID)
		// The invocation that had the case may have crashed before it started an execution. While it may still be
		// running, a write would overtake it, so the execution is started as it is and waits for the lease.
		case !a.Now().Before(c.LeaseUntil):
			remedy.Summon(c, a.Now())
		}
		return nil
	})
	return c, obstacle, err
}

// hurry runs the case's steps for as long as each asks for the next at once, and then hands it to the state machine.
func hurry(ctx context.Context, a *observe.Account, c *casefile.Case) error {
	runner := remedy.Runner{Account: a, Function: settings.SpotFunction}
	turn := casefile.Turn{Format: casefile.Format, Function: settings.SpotFunction, Case: c.ID, Attempt: c.Attempt}
	for turn.WaitSeconds <= 1 && turn.Steps < maxTurns {
		var err error
		if turn, err = runner.Turn(ctx, turn); err != nil {
			a.Log.ErrorContext(ctx, "leaving a step to the state machine", "case", c.ID, "error", err)
			break
		}
		if turn.Done {
			return nil
		}
	}
	return remedy.Start(ctx, a, c)
}
