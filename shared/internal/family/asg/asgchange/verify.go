package asgchange

import (
	"fmt"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/engine/runner"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// membersMeasured is few, since metric reads cost money and a group's members share its load.
const membersMeasured = 2

// verifyMembers ends a case whose new members are healthy, by whether a limit still holds back the oldest of them.
// It does not wait for the load to come back: a member that is throttled later opens a case of its own.
func (r *run) verifyMembers(newMembers []resource.Member, healthy string) error {
	end := func(state casefile.State, reason string) error {
		return r.endGroupCase(casefile.Ending{State: state, Reason: reason})
	}
	trial := &r.Case.Progress.Trial
	trial.MeasuringSince = sinceOr(trial.MeasuringSince, r.Now)
	ids := idsOfMembers(newMembers)
	slices.SortStableFunc(ids, func(a, b resource.ID) int { return trial.Joined[a].Compare(trial.Joined[b]) })

	shown, lacking := "", "there are too few metrics"
	for _, id := range ids[:min(len(ids), membersMeasured)] {
		effect, seen, err := r.effectOnMember(id)
		switch {
		case err != nil:
			lacking = awserr.Failed(err)
		case effect == diagnose.StillBound || effect == diagnose.BoundElsewhere:
			return end(casefile.Ineffective, fmt.Sprintf("%s, but on the new member %s, %s", r.Made(), id, seen))
		case effect == diagnose.Worked:
			shown = fmt.Sprintf("on %s, %s", id, seen)
		case effect == diagnose.Unproven && shown == "":
			shown = fmt.Sprintf("no limit binds on %s, though %s", id, seen)
		}
	}
	switch {
	case shown != "":
		return end(casefile.Resolved, healthy+"; "+shown)
	case r.Now.Sub(trial.MeasuringSince) > runner.MetricsPatience:
		return end(casefile.Ineffective, fmt.Sprintf("%s, but %s have not shown that it helped: %s",
			healthy, resource.Span(runner.MetricsPatience), lacking))
	}
	r.Case.Move(r.Now, casefile.Verifying, healthy+"; not verified yet, because "+lacking)
	return r.Wait(idlePoll)
}

// effectOnMember judges the change as if it had been made to the member, or to its volume, at its launch.
func (r *run) effectOnMember(id resource.ID) (diagnose.Effect, string, error) {
	o, err := r.Locate(r.Ctx, id)
	if err != nil {
		return "", "", err
	}
	own := *r.Case
	own.Resource, own.Subject = id, id
	for _, volume := range o.Volumes {
		if !r.changesType() && volume.Device == own.Plan.After.Config.Device {
			own.Resource = volume.ID
		}
	}
	in, err := r.Diagnose(r.Ctx, o)
	if err != nil {
		return "", "", err
	}
	if later := in.Record(own.Resource).LastChange(); runner.FellShort(&own, later) {
		seen := fmt.Sprintf("case %s has had to make a further change, for %s", later.Case, later.Limit)
		return diagnose.StillBound, seen, nil
	}
	launchedAt := o.Instance.StartedAt
	effect, seen := diagnose.Verify(in.Observation, &own, launchedAt)
	r.NoteApplication(diagnose.ApplicationOf(r.Settings, r.Case.Resource, r.Case.Tags), effect, launchedAt)
	if effect != diagnose.StillBound && effect != diagnose.BoundElsewhere {
		return effect, seen, nil
	}
	// A batch job fills any ceiling, so it is judged by its run time.
	runs, batch := plan.RunsSince(in.Input, diagnose.Holder(in.Observation, &own, launchedAt), launchedAt)
	switch inTime := batch && runs.Longest <= runs.Tolerated; {
	case inTime && runs.Whole:
		return diagnose.Worked, fmt.Sprintf("a run took %s of the tolerated %s",
			resource.Span(runs.Longest), resource.Span(runs.Tolerated)), nil
	case inTime:
		return diagnose.TooEarly, "", nil
	}
	return effect, seen, nil
}
