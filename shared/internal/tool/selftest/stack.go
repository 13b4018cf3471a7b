package selftest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/input/trigger"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/internal/tool/admin"
	"github.com/burstguard/burstguard/shared/settings"
)

// detail is that of a manual event. It is never a dry run.
type detail struct {
	Resource resource.ID     `json:"resource,omitempty"`
	Target   json.RawMessage `json:"target,omitempty"`
	Service  string          `json:"service,omitempty"`
	Code     string          `json:"code,omitempty"`
	Value    float64         `json:"value,omitempty"`
	DryRun   bool            `json:"dry_run"`
}

// send puts a manual event on the bus and returns triage's answer.
func (t *task) send(detailType string, d detail) (answer string, err error) {
	encoded, err := json.Marshal(d)
	if err != nil {
		return "", err
	}
	id, err := t.Admin.PutEvent(t.ctx, admin.ManualEvent{DetailType: detailType, Detail: string(encoded)})
	if err != nil {
		return "", err
	}
	err = t.await("triage to answer a "+detailType+" event", func() (answered bool, err error) {
		answer, answered, err = t.Ledger.Answer(t.ctx, id)
		return answered, err
	})
	return answer, err
}

// open sends an event that should open a case.
func (t *task) open(detailType string, d detail) (casefile.ID, error) {
	answer, err := t.send(detailType, d)
	if err != nil {
		return "", err
	}
	id, opened := strings.CutPrefix(answer, "opened case ")
	if !opened {
		return "", fmt.Errorf("the stack opened no case: %s", answer)
	}
	return casefile.ID(id), nil
}

// order has the stack change a resource to a target in JSON, and returns once the change has landed.
func (t *task) order(id resource.ID, target string) error {
	opened, err := t.open(trigger.DetailRemediate, detail{Resource: id, Target: json.RawMessage(target)})
	if err != nil {
		return err
	}
	return t.awaitLanding(opened)
}

func (t *task) awaitLanding(id casefile.ID) error {
	landed := func(c *casefile.Case) bool { return !c.Progress.LandedAt.IsZero() }
	c, err := t.follow(id, "the change to land", landed)
	if err == nil && (!landed(c) || c.WentBack()) {
		return unexpected(c)
	}
	return err
}

// follow returns a case once it has reached a point, has ended, or needs a person.
func (t *task) follow(id casefile.ID, what string, reached func(*casefile.Case) bool) (*casefile.Case, error) {
	var latest *casefile.Case
	err := t.await(what, func() (bool, error) {
		c, err := t.Ledger.Case(t.ctx, id)
		if err != nil {
			return false, err
		}
		latest = c
		return reached(c) || !c.State.Open() || c.State == casefile.AwaitingApproval, nil
	})
	if err != nil && latest != nil {
		err = errors.Join(err, unexpected(latest))
	}
	return latest, err
}

func (t *task) followToEnd(id casefile.ID, what string) (*casefile.Case, error) {
	return t.follow(id, what, func(*casefile.Case) bool { return false })
}

func unexpected(c *casefile.Case) error {
	return fmt.Errorf("the %s case is %s: %s", c.Action, c.State, c.Reason)
}

// caseOf finds a case that the stack opened by itself. It is empty if there is none yet.
func (t *task) caseOf(id resource.ID, action settings.Action) (casefile.ID, error) {
	cases, err := t.Ledger.Cases(t.ctx)
	for _, c := range cases {
		if c.Resource == id && c.Action == action {
			return c.ID, nil
		}
	}
	return "", err
}

// denied reports whether a case ended for want of a right.
func denied(c *casefile.Case, right string) bool {
	return !c.State.Open() && strings.Contains(c.Reason, right) && strings.Contains(c.Reason, "UnauthorizedOperation")
}

func (s Site) countDeadLetters(ctx context.Context) (int, error) {
	count, err := s.Admin.Backlog(ctx, s.Stack.QueueURL(s.Stack.DeadLetterQueue()))
	if err != nil {
		return 0, fmt.Errorf("reading the dead-letter queue: %w", err)
	}
	return count, nil
}

// checkDeadLetters catches what the stack dropped without holding up any step.
func (r *run) checkDeadLetters(ctx context.Context) Outcome {
	count, err := r.countDeadLetters(ctx)
	if err == nil && count > r.deadLetters {
		err = fmt.Errorf("the stack's dead-letter queue gained %s", report.Count(count-r.deadLetters, "message"))
	}
	if err != nil {
		return Outcome{Step: stepDeadLetters, Result: StepFailed, Reason: err.Error()}
	}
	return Outcome{Step: stepDeadLetters, Result: StepPassed}
}
