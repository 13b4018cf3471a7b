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
	coverDue, coverErr := t.followCommitment(ctx, &in, in.Record(in.Subject))
	reductions, err := t.Reductions(ctx, in, ids...)
	err = errors.Join(coverErr, err)
	for i, r := range reductions {
		again = diagnose.Sooner(again, r.Again)
		if r.Ready {
			err = errors.Join(err, t.open(ctx, reductionCase(in, ids[i], r, casefile.FromPatrol), in.Tags(ids[i])))
		}
	}
	if in.Instance != nil && in.Instance.Group() != "" && !slices.Contains(muted, in.Subject) {
		groupDue, groupErr := t.stepDownGroup(ctx, in)
		coverDue, err = diagnose.Sooner(coverDue, groupDue), errors.Join(err, groupErr)
	}
	if err != nil {
		return err
	}
	again = diagnose.Sooner(again, coverDue)
	return t.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		watch, err := tx.Watch(in.Subject)
		if err == nil {
			watch.ReviewAt = in.Now.Add(again - time.Hour) // the daily look comes a little earlier each day
			if again == coverDue || slices.ContainsFunc(reductions, func(r plan.Reduction) bool { return r.Punctual }) {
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
// It returns when a commitment that the group leans on next needs a review, or zero.
func (t Triage) stepDownGroup(ctx context.Context, in observe.Examined) (time.Duration, error) {
	record, err := t.Ledger.Record(ctx, in.Instance.Group())
	if err != nil || len(record.Changes) == 0 || slices.ContainsFunc(in.Diagnosis, diagnose.Reading.Actionable) {
		return 0, err
	}
	group, err := t.ASG.Group(ctx, record.Resource)
	if err != nil {
		return 0, unlessGone(err)
	}
	original, fixedAt, raised := record.Raised(group.Config(""))
	first := slices.IndexFunc(group.Members, func(m resource.Member) bool { return m.Type == group.Template.Type })
	_, leans := record.Leans(group.Template.Type)
	lowers := raised && !t.Settings.TermsFor(group.Tags).Withholds(settings.StepDown)
	due := lowers && t.Now().Sub(fixedAt) >= time.Duration(t.Settings.StepDownAfter)
	if speaksForGroup := first >= 0 && group.Members[first].ID == in.Subject; !speaksForGroup || (!due && !leans) {
		return 0, nil
	}
	if err := errors.Join(in.LoadPricing(ctx), t.asGroup(ctx, &in, group, diagnose.LongSpan)); err != nil {
		return 0, err
	}
	coverDue, err := t.followCommitment(ctx, &in, record)
	if err != nil || !lowers {
		return coverDue, err
	}
	r := plan.DownsizeMember(in.Input, original, fixedAt)
	if !r.Ready {
		return coverDue, nil
	}
	c, differs := t.groupCase(in, newCase(in, in.Subject, casefile.Finding{}, r.Plan, casefile.FromPatrol), group)
	if !differs {
		return coverDue, nil
	}
	c.Action, c.Limit = settings.StepDown, record.LastChangeInPlace().Limit
	return coverDue, t.open(ctx, c, group.Tags)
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
