// Package spot answers EC2's Spot notices. They come straight from their rule, past triage's queue, and every call
// that can be made at once is made in the invocation that receives them.
package spot

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/engine/handler"
	"github.com/burstguard/burstguard/shared/internal/engine/launch"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/engine/rehearsal"
	"github.com/burstguard/burstguard/shared/internal/engine/runner"
	"github.com/burstguard/burstguard/shared/internal/family/ec2"
	"github.com/burstguard/burstguard/shared/internal/family/ec2/evacuate"
	"github.com/burstguard/burstguard/shared/internal/input/trigger"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	// warningLife is well past the two minutes, for an instance that EC2 is slow to take.
	warningLife = 10 * time.Minute
	// maxSteps bounds the steps of one invocation. The state machine takes any others.
	maxSteps = 20
)

type spot struct {
	evacuate.Runner
	cases launch.Launcher
}

// NewHandler returns the spot function, which takes Spot notices and the later steps of their cases.
func NewHandler(account *observe.Account) handler.Handler {
	s := spot{evacuate.NewRunner(account), launch.New(account)}
	return rehearsal.Handler(account, evacuate.Script, func(ctx context.Context, payload []byte) ([]byte, error) {
		input, err := handler.StepInput(payload)
		switch {
		case err != nil:
			return nil, err
		case input.Function == "":
			return handler.Reply(struct{}{}, s.answerAll(ctx, payload))
		}
		return handler.Reply(s.RunStep(ctx, input))
	})
}

func (s spot) answerAll(ctx context.Context, payload []byte) error {
	triggers, err := trigger.Decode(payload)
	for _, event := range triggers {
		reason, failed := s.answer(ctx, event)
		err = errors.Join(err, failed)
		if reason != "" {
			s.Log.InfoContext(ctx, "dropping an event",
				"kind", event.Kind, "resources", event.Resources, "reason", reason)
		}
	}
	return err
}

// answer returns why it did nothing, if it did.
func (s spot) answer(ctx context.Context, event trigger.Trigger) (string, error) {
	warned, life := event.Kind == trigger.SpotWarning, ec2.RebalanceLife
	if warned {
		life = warningLife
	}
	switch {
	case !warned && event.Kind != trigger.SpotRebalance:
		return "it is not a Spot notice", nil
	case !s.Settings.Names(settings.Evacuate):
		return "the settings do not name Spot handling", nil
	case !event.Time.IsZero() && s.Now().Sub(event.Time) > life:
		return "the notice has expired", nil
	}
	instance, _, err := s.EC2.Instance(ctx, event.Resources[0])
	enrolled := s.Settings.TermsFor(instance.Tags).ModeFor(settings.Evacuate) != settings.Off
	switch {
	case errors.Is(err, observe.ErrGone):
		return "the instance is gone", nil
	case err != nil:
		return "", err
	case !instance.Spot() || instance.State != resource.Running || !enrolled:
		return "it is not a running, enrolled Spot instance", nil
	case ec2.Kubernetes(instance.Tags):
		return "a Kubernetes controller owns the instance", nil
	}
	c, obstacle, err := s.open(ctx, newCase(s.Settings, instance, warned), event)
	if obstacle != "" || err != nil {
		return obstacle, err
	}
	return "", s.hurry(ctx, c)
}

func newCase(s *settings.Settings, instance resource.Instance, warned bool) *casefile.Case {
	c := &casefile.Case{
		Resource: instance.ID, Subject: instance.ID, Action: settings.Evacuate,
		Origin: casefile.FromSpot, Ordered: true, Warned: warned,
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

// noticeTopic is the same for each delivery of one notice. It is empty for a notice with no time to tell it by.
func noticeTopic(notice trigger.Trigger) string {
	if notice.Time.IsZero() {
		return ""
	}
	return fmt.Sprintf("%s at %s", notice.Kind, notice.Time.UTC().Format(time.RFC3339))
}

// open returns the case to run. A warning takes over the case of an earlier rebalance notice.
func (s spot) open(
	ctx context.Context, fresh *casefile.Case, notice trigger.Trigger,
) (c *casefile.Case, obstacle string, err error) {
	topic := noticeTopic(notice)
	err = s.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		record, err := tx.Record(fresh.Resource)
		if err != nil {
			return err
		}
		earlier, busy := record.Open[settings.Evacuate]
		// EventBridge may deliver a notice again after its case has ended.
		_, seen := record.SuppressedUntil[topic]
		if !seen {
			record.Suppress(topic, s.Now(), ec2.RebalanceLife)
		}
		if seen && !busy {
			obstacle = "the notice has been answered already"
			return nil
		}
		if !busy {
			c = fresh
			obstacle, err = runner.Open(s.Account, tx, c)
			return err
		}
		if c, err = tx.Case(earlier); err != nil {
			return err
		}
		switch obstacle = ""; {
		case fresh.Warned && !c.Warned:
			evacuate.Warn(c, s.Now())
			runner.NextAttempt(c, s.Now())
		case !evacuate.Evacuating(c):
			obstacle = fmt.Sprintf("case %s is already open", c.ID)
		// The invocation that had the case may have crashed before it started an execution. While it may still be
		// running, a write would overtake it, so the execution is started as it is and waits for the lease.
		case !s.Now().Before(c.LeaseUntil):
			runner.NextAttempt(c, s.Now())
		}
		return nil
	})
	return c, obstacle, err
}

// hurry runs the case's steps for as long as each asks for the next at once, and then hands it to the state machine.
func (s spot) hurry(ctx context.Context, c *casefile.Case) error {
	turn := casefile.StepInput{Format: casefile.Format, Function: settings.SpotFunction, Case: c.ID, Attempt: c.Attempt}
	for turn.WaitSeconds <= 1 && turn.Steps < maxSteps {
		var err error
		if turn, err = s.RunStep(ctx, turn); err != nil {
			s.Log.ErrorContext(ctx, "leaving a step to the state machine", "case", c.ID, "error", err)
			break
		}
		if turn.Done {
			return nil
		}
	}
	return s.cases.Start(ctx, c)
}
