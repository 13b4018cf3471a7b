package triage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/input/trigger"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/settings"
)

// reviewSavings opens a case for each resource that has capacity to give back, and sets the subject's next review.
func (t Triage) reviewSavings(ctx context.Context, in observe.Examined, muted []resource.ID) error {
	ids := slices.DeleteFunc(in.Resources(), func(id resource.ID) bool {
		purpose := settings.RightSize
		if _, _, raised := in.Record(id).Raised(in.Config(id)); raised {
			purpose = settings.StepDown
		}
		off := t.Settings.TermsFor(in.Tags(id)).Withholds(purpose)
		return off || !t.Watched(in.Observation, id) || slices.Contains(muted, id) || len(in.Record(id).Open) > 0
	})
	again := plan.ReviewEvery
	if slices.ContainsFunc(in.Resources(), func(id resource.ID) bool { return len(in.Record(id).Open) > 0 }) {
		again = resource.Day
	}
	reductions, err := t.Reductions(ctx, in, ids...)
	for i, r := range reductions {
		again = diagnose.Sooner(again, r.Again)
		if r.Ready {
			err = errors.Join(err, t.open(ctx, reductionCase(in, ids[i], r, casefile.FromPatrol), in.Tags(ids[i])))
		}
	}
	if in.Instance != nil && in.Instance.Group() != "" && !slices.Contains(muted, in.Subject) {
		err = errors.Join(err, t.stepDownGroup(ctx, in))
	}
	if err != nil {
		return err
	}
	return t.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		watch, err := tx.Watch(in.Subject)
		if err == nil {
			watch.ReviewAt = in.Now.Add(again - time.Hour) // the daily look comes a little earlier each day
			if slices.ContainsFunc(reductions, func(r plan.Reduction) bool { return r.Punctual }) {
				watch.LookBy(in.Now.Add(again))
			}
		}
		return err
	})
}

func reductionCase(in observe.Examined, id resource.ID, r plan.Reduction, origin casefile.Origin) *casefile.Case {
	c := newCase(in, id, casefile.Finding{}, r.Plan, origin)
	c.Action = r.Purpose
	if r.Purpose == settings.StepDown {
		c.Limit = in.Record(id).LastChangeInPlace().Limit
	}
	return c
}

// stepDownGroup gives back a change to a group's type or credit mode. One member of those that have it speaks for all.
func (t Triage) stepDownGroup(ctx context.Context, in observe.Examined) error {
	record, err := t.Ledger.Record(ctx, in.Instance.Group())
	if err != nil || len(record.Changes) == 0 || slices.ContainsFunc(in.Diagnosis, diagnose.Reading.Actionable) {
		return err
	}
	group, err := t.ASG.Group(ctx, record.Resource)
	if err != nil {
		return unlessGone(err)
	}
	original, fixedAt, raised := record.Raised(group.Config(""))
	first := slices.IndexFunc(group.Members, func(m resource.Member) bool { return m.Type == group.Template.Type })
	due := t.Now().Sub(fixedAt) >= time.Duration(t.Settings.StepDownAfter)
	speaksForGroup := first >= 0 && group.Members[first].ID == in.Subject
	if !raised || !due || !speaksForGroup || t.Settings.TermsFor(group.Tags).Withholds(settings.StepDown) {
		return nil
	}
	if err := errors.Join(in.LoadPricing(ctx), t.asGroup(ctx, &in, group, diagnose.LongSpan)); err != nil {
		return err
	}
	r := plan.DownsizeMember(in.Input, original, fixedAt)
	if !r.Ready {
		return nil
	}
	c, differs := t.groupCase(in, newCase(in, in.Subject, casefile.Finding{}, r.Plan, casefile.FromPatrol), group)
	if !differs {
		return nil
	}
	c.Action, c.Limit = settings.StepDown, record.LastChangeInPlace().Limit
	return t.open(ctx, c, group.Tags)
}

func unlessGone(err error) error {
	if errors.Is(err, observe.ErrGone) {
		return nil
	}
	return err
}

func (t Triage) requestedReduction(
	ctx context.Context, in observe.Examined, event trigger.Trigger,
) (*casefile.Case, string, error) {
	id := event.Resources[0]
	reductions, err := t.Reductions(ctx, in, id)
	if err != nil {
		return nil, "", err
	}
	r := reductions[0]
	switch {
	case !r.Ready:
		return nil, r.Plan.Summary, nil
	case r.Purpose != event.Action:
		return nil, fmt.Sprintf("what it calls for is %s, which would %s", r.Purpose, r.Plan.Summary), nil
	}
	return reductionCase(in, id, r, casefile.FromManual), "", nil
}
