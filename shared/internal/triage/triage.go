// Package triage turns events into cases. An alarm is only a hint: what is done rests on fresh reads.
package triage

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/observe"
	"github.com/burstguard/burstguard/shared/internal/quota"
	"github.com/burstguard/burstguard/shared/internal/resource"
	"github.com/burstguard/burstguard/shared/internal/trigger"
	"github.com/burstguard/burstguard/shared/settings"
)

// Triage handles events.
type Triage struct {
	*observe.Account
}

// Reply tells SQS which messages of a batch to deliver again.
type Reply struct {
	Failures []Failure `json:"batchItemFailures"`
}

// Failure names one such message.
type Failure struct {
	MessageID string `json:"itemIdentifier"`
}

// Handle takes one payload, which may be a batch. Each message succeeds or fails by itself.
func (t Triage) Handle(ctx context.Context, payload []byte) (Reply, error) {
	reply, seen := Reply{Failures: []Failure{}}, looks{}
	for _, message := range trigger.Split(payload) {
		err := t.message(ctx, message, seen)
		if err == nil {
			continue
		}
		if message.ID == "" {
			return reply, err
		}
		t.Log.ErrorContext(ctx, "will try a message again", "message", message.ID, "error", err)
		reply.Failures = append(reply.Failures, Failure{message.ID})
	}
	return reply, nil
}

// looks holds the result for each resource already examined in this batch, so that an instance is read once.
type looks map[resource.ID]error

func (t Triage) message(ctx context.Context, message trigger.Message, seen looks) error {
	if message.QueueARN == t.Stack.ARN("sqs", t.Stack.CommandQueue()) {
		return t.command(ctx, message)
	}
	triggers, err := trigger.Decode(message.Body)
	if err != nil {
		return t.deadLetter(ctx, message, err)
	}
	var errs []error
	for _, event := range triggers {
		errs = append(errs, t.trigger(ctx, event, message, seen))
	}
	return errors.Join(errs...)
}

// deadLetter sets a malformed message aside at once, with its cause, since no retry would mend it.
func (t Triage) deadLetter(ctx context.Context, message trigger.Message, cause error) error {
	t.Log.ErrorContext(ctx, "dead-lettering a malformed message", "message", message.ID, "cause", cause)
	body := message.Body
	if len(body) == 0 {
		body = []byte("(empty)") // SQS refuses an empty body
	}
	_, err := t.Cloud.Enqueue(ctx, t.Stack.QueueURL(t.Stack.DeadLetterQueue()), body, cause.Error())
	return err
}

func (t Triage) trigger(ctx context.Context, event trigger.Trigger, message trigger.Message, seen looks) error {
	drop := func(reason string) error {
		t.Log.InfoContext(ctx, "dropping an event", "kind", event.Kind, "alarm", event.Name, "reason", reason)
		return nil
	}
	switch event.Kind {
	case trigger.Alarm:
		if !event.Firing() {
			return drop(fmt.Sprintf("the alarm is %s, muted: %t", event.State, event.Muted))
		}
		if event.Namespace == settings.UsageNamespace && len(event.Resources) == 0 {
			event.Resources = quota.Named(t.Settings.Quotas.Watch) // only Service Quotas knows whose metric it is
		}
		ids, err := t.alarmed(ctx, event)
		if err == nil && len(ids) == 0 {
			return drop("the alarm names no resource, or its actions are disabled")
		}
		for _, id := range ids {
			err = errors.Join(err, t.hint(ctx, id, seen))
		}
		return err
	case trigger.Sweep:
		return t.sweep(ctx, event, message)
	case trigger.Remediate, trigger.RequestQuota, trigger.Prewarm:
		return t.manual(ctx, event, message)
	case trigger.Budget:
		if reason := t.noBudgetAlert(event); reason != "" {
			return drop(reason)
		}
		return t.budgetAlert(ctx, event)
	case trigger.Refusal:
		return t.refused(ctx, event)
	case trigger.Ignored:
		return drop(event.Reason)
	}
	return drop("it is for another function")
}

// maxCompositeDepth bounds the walk down a composite alarm.
const maxCompositeDepth = 5

// alarmed returns the resources behind an alarm. The event does not say whether its actions are disabled, and a
// composite's names only its children, so the alarms are read too.
func (t Triage) alarmed(ctx context.Context, event trigger.Trigger) ([]resource.ID, error) {
	if len(event.Resources) == 0 && len(event.Children) == 0 {
		return nil, nil
	}
	ids, visited := slices.Clone(event.Resources), map[string]bool{}
	names := map[string]bool{event.Name: true}
	for _, child := range event.Children {
		names[child] = true
	}
	delete(names, "")
	for depth := 0; len(names) > 0 && depth < maxCompositeDepth; depth++ {
		alarms, err := t.Cloud.AlarmsNamed(ctx, slices.Sorted(maps.Keys(names))...)
		if err != nil {
			return nil, err
		}
		maps.Copy(visited, names)
		clear(names)
		for _, alarm := range alarms {
			if alarm.Name == event.Name {
				if alarm.Disabled {
					return nil, nil
				}
				continue
			}
			ids = append(ids, alarm.Resources...)
			for _, child := range trigger.RuleChildren(alarm.Rule) {
				if !visited[child] {
					names[child] = true
				}
			}
		}
	}
	return ids, nil
}
