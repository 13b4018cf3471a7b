package triage

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/engine/runner"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	// forecastEvery is how often a subject is looked at with no alarm, to catch a slow deficit.
	forecastEvery = resource.Day
	// While an alarm fires and nothing comes of it, looks back off from firstBackoff to lastBackoff.
	firstBackoff = 5 * time.Minute
	lastBackoff  = 6 * time.Hour
	// patrolSlack keeps a look that is due a moment after a patrol from waiting for the next one.
	patrolSlack = time.Minute
)

// look diagnoses a measured subject, opens a case for whatever calls for one, and sets when it is next looked at.
func (t Triage) look(ctx context.Context, v *Visit, origin casefile.Origin) (err error) {
	in, err := t.DiagnoseMeasured(v.Subject)
	if err != nil {
		return err
	}
	t.Log.InfoContext(ctx, "diagnosed", "resource", in.Subject, "diagnosis", in.Diagnosis.Summary())
	muted, err := v.mutedResources(ctx, in.Diagnosis)
	if err != nil {
		return err
	}
	if err := t.fund(ctx, in.Observation); err != nil {
		return err
	}
	if err := t.review(ctx, in); err != nil {
		return err
	}
	again, err := t.readMeter(ctx, in.Observation)
	if err != nil {
		return err
	}
	billAgain, err := t.readBill(ctx, &in, len(muted) > 0)
	if err != nil {
		return err
	}
	again = diagnose.Sooner(again, billAgain)
	if err := t.retryWithQuota(ctx, in, v.watch.Refusals); err != nil {
		return err
	}
	var againInAlarm time.Duration
	var found []string
	var proposed []*casefile.Case
	var answers []answered
	for _, reading := range in.Diagnosis {
		if !t.Watched(in.Observation, reading.Resource) || slices.Contains(muted, reading.Resource) {
			continue
		}
		if reading.Actionable() || reading.Status == casefile.Draining || reading.Pressed {
			found = append(found, fmt.Sprintf("%s/%s", reading.Resource, reading.Limit))
		}
		if reading.Actionable() {
			c, result, err := t.answer(ctx, &in, reading, origin)
			if err != nil {
				return err
			}
			reading.Again = result.Again
			answers = append(answers, answered{reading, result.Ready && !result.CanWait})
			if c != nil {
				proposed = append(proposed, c)
			}
			again = diagnose.Sooner(again, in.Record(reading.Resource).SuppressedFor(in.Now.Add(-patrolSlack)))
		}
		again = diagnose.Sooner(again, reading.Again)
		againInAlarm = diagnose.Sooner(againInAlarm, reading.AgainInAlarm)
	}
	var reviewDue bool
	err = t.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		watch, err := tx.Watch(in.Subject)
		if err != nil {
			return err
		}
		terms := t.Terms(in.Observation)
		if watch.Terms != terms {
			watch.ReviewAt = time.Time{}
		}
		reviewDue = origin == casefile.FromPatrol && !in.Now.Before(watch.ReviewAt)
		watch.Idle++
		if origin == casefile.FromAlarm {
			watch.Idle, watch.AlarmedAt = 0, in.Now
		}
		watch.LookedAt, watch.ClaimedUntil = in.Now, time.Time{}
		watch.Terms, watch.Retired = terms, false
		watch.Volumes = in.Resources()[1:]
		watch.Found, watch.Muted = found, len(muted) > 0
		watch.SurplusUSD = in.SurplusCharged()
		watch.Agent, watch.AgentAt = v.watch.Agent, v.watch.AgentAt
		backoff := min(firstBackoff<<min(watch.Idle, 10), lastBackoff)
		watch.LookAt = in.Now.Add(diagnose.Sooner(again, forecastEvery) - patrolSlack)
		watch.AlarmLookAt = in.Now.Add(diagnose.Sooner(againInAlarm, backoff) - patrolSlack)
		reviewRefusals(watch, in, proposed)
		t.noteThrottles(watch, in.Observation, in.Diagnosis, answers)
		return nil
	})
	if err != nil || !reviewDue {
		return err
	}
	return t.reviewSavings(ctx, in, muted)
}

// Terms sums up the settings, mode tags and funding that a look's conclusions depend on.
func (t Triage) Terms(o diagnose.Observation) string {
	terms := t.SettingsHash()
	for _, id := range o.Resources() {
		terms += " " + cmp.Or(o.Tags(id)[settings.TagMode], "-")
		if funding := t.Settings.FundingFor(o.Tags(id)); !funding.Equal(settings.Funding{}) {
			terms += fmt.Sprint(funding)
		}
	}
	return terms
}

// answer plans for one reading and opens a case if it is time. It returns that case, even if its topic is quiet, and
// what the planner said.
func (t Triage) answer(
	ctx context.Context, in *observe.Examined, reading diagnose.Reading, origin casefile.Origin,
) (c *casefile.Case, result plan.Result, err error) {
	// A volume that is still optimizing falls short of its new figures, which looks like bursts too short to see.
	changing := reading.Resource.Kind() == resource.KindVolume && len(in.Record(reading.Resource).Open) > 0
	if changing && reading.Confidence == casefile.Low {
		return nil, result, nil
	}
	if err := in.LoadPricing(ctx); err != nil {
		return nil, result, err
	}
	result = in.Plan(reading)
	member := in.Instance != nil && in.Instance.Group() != ""
	// A member gets only the fixes that need no stop. The rest are made to its group's launch template.
	if result.Ready && (!member || !plan.NeedsStop(reading)) {
		c = newCase(*in, reading.Resource, reading.Finding, result.Plan, origin)
		if result.TakesBack {
			t.takeBackForBudget(c)
		}
		if err := t.open(ctx, c, in.Tags(c.Resource)); err != nil {
			return nil, result, err
		}
		again, err := t.openNextBest(ctx, *in, reading, c)
		if err != nil {
			return nil, result, err
		}
		result.Again = diagnose.Sooner(result.Again, again)
	}
	if member {
		return c, result, t.openGroupCase(ctx, *in, reading, result, origin)
	}
	return c, result, nil
}

// open opens and starts a case, unless its topic has been concluded under the same mode and settings.
func (t Triage) open(ctx context.Context, c *casefile.Case, tags resource.Tags) error {
	c.Tags = tags
	mode := c.ModeUnder(t.Settings.TermsFor(tags))
	c.Topic = fmt.Sprintf("%s from %s in %s under %s", c.Action, c.Plan.Before.Config, mode, t.SettingsHash())
	if c.Operation() == casefile.Advise { // two limits often lead to the same change, but not to the same advice
		c.Topic += " on " + string(c.Limit)
	}
	if c.Plan.NextBest {
		c.Topic += " as the next best"
	}
	c.Tags = tags
	_, err := t.file(ctx, c)
	return err
}

// file opens a case that has its topic, and reports whether nothing stood in the way. It starts the case unless so many
// have been started that EC2's rate limits are at stake, and then patrol does.
func (t Triage) file(ctx context.Context, c *casefile.Case) (bool, error) {
	var obstacle string
	err := t.Ledger.Update(ctx, func(tx *ledger.Tx) (err error) {
		obstacle, err = runner.Open(t.Account.Account, tx, c)
		if err != nil || obstacle != "" || !c.ModeUnder(t.Settings.TermsFor(c.Tags)).Changes() {
			return err
		}
		return runner.ClaimTurn(t.Settings, tx, c, t.Now())
	})
	opened := err == nil && obstacle == ""
	if opened && t.Paces.Calls.Allow(ctx, Calls(c)) {
		t.launch(ctx, c)
	}
	return opened, err
}

// suppress keeps a topic of one resource from being raised again for a span.
func (t Triage) suppress(ctx context.Context, id resource.ID, topic string, from time.Time, span time.Duration) error {
	return t.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		record, err := tx.Record(id)
		if err == nil {
			record.Suppress(topic, from, span)
		}
		return err
	})
}

// Calls is the most calls of one EC2 action that guarding a case takes. A stop also lists the running instances, and
// those that are recovering.
func Calls(c *casefile.Case) int {
	if c.Stops() {
		return 3
	}
	return 1
}

func newCase(
	in observe.Examined, id resource.ID, finding casefile.Finding, p casefile.Plan, origin casefile.Origin,
) *casefile.Case {
	c := &casefile.Case{
		Resource: id, Subject: in.Subject, Origin: origin,
		Limit: finding.Limit, Finding: finding, Action: p.Action, Plan: p,
	}
	if volume, attached := in.Volume(id); attached {
		c.Device = volume.Device
		if in.Subject != id {
			c.SubjectTags = casefile.StackTags(in.Tags(in.Subject))
		}
	}
	in.Family.AddEdits(&c.Plan, in.Input, id)
	if last := in.Record(id).LastChange(); !last.Undo && p.Before.Config.Keeps(last.After) {
		c.Follows = last.Case
	}
	noteReapplied(c, in.Record(id), in.Now)
	return c
}

// launch starts a case that is safely in the ledger, so a failure here costs only the wait for patrol.
func (t Triage) launch(ctx context.Context, c *casefile.Case) {
	t.Log.InfoContext(ctx, "starting a case",
		"case", c.ID, "resource", c.Resource, "action", c.Action, "attempt", c.Attempt)
	if err := t.Cases.Start(ctx, c); err != nil {
		t.Log.ErrorContext(ctx, "leaving a case for patrol to start", "case", c.ID, "error", err)
	}
}
