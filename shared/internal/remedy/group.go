package remedy

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/cloud"
	"github.com/burstguard/burstguard/shared/internal/observe"
	"github.com/burstguard/burstguard/shared/internal/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	stepAdopt        casefile.Step = "adopt-version"
	stepAwaitRefresh casefile.Step = "await-refresh"
	stepAwaitMembers casefile.Step = "await-members"

	// membersPatience is how long old members may linger before the change is called ineffective.
	membersPatience = 7 * resource.Day
)

// groupSteps serve update-template and refresh-group, which differ only in how the group adopts the new version.
func groupSteps() steps {
	return steps{
		casefile.FirstStep: addVersion,
		stepAdopt:          withGroup(adopt),
		stepAwaitRefresh:   withGroup(awaitRefresh),
		stepAwaitMembers:   withGroup(awaitMembers),
	}
}

func withGroup(step func(*run, resource.Group) error) func(*run) error {
	return func(r *run) error {
		group, err := r.Group(r.ctx, r.c.Resource)
		if errors.Is(err, observe.ErrGone) {
			r.finish(casefile.Expired, "the group was deleted")
			return nil
		}
		if err != nil {
			return err
		}
		return step(r, group)
	}
}

func (r *run) versionLabel() string { return fmt.Sprintf("%s %s", r.Stack.Name, r.c.ID) }

func addVersion(r *run) error {
	target := r.c.Plan.After.Config
	return r.perform(effect{
		call: "add a launch template version for " + target.String(),
		gate: r.guarded,
		send: func() (cloud.RequestID, error) {
			return r.Cloud.AddVersion(r.ctx, r.facts.Group.Template, target, r.versionLabel())
		},
		landed: func(time.Time) (bool, error) {
			groups, err := r.Cloud.Groups(r.ctx, r.c.Resource)
			if err != nil || len(groups) == 0 || groups[0].Template.ID == "" {
				return false, err
			}
			version, err := r.Cloud.VersionLabelled(r.ctx, groups[0].Template.ID, r.versionLabel())
			return version != "", err
		},
		then:      func() error { return r.goTo(stepAdopt, poll) },
		otherwise: r.refusedByAWS,
	})
}

// adopt has the group use the new version, in whichever way it follows its template.
func adopt(r *run, group resource.Group) (err error) {
	p := &r.c.Progress
	if p.Token == "" {
		if p.Token, err = r.Cloud.VersionLabelled(r.ctx, group.Template.ID, r.versionLabel()); err != nil {
			return err
		}
	}
	if p.Token == "" {
		if r.inStep() > 2*settleDelay {
			r.finish(casefile.Failed, "the new launch template version is gone")
		}
		return r.wait(poll)
	}
	version := p.Token
	e := effect{
		gate:      r.guarded,
		landed:    func(time.Time) (bool, error) { return strconv.FormatInt(group.Template.Version, 10) == version, nil },
		then:      r.templateLanded,
		otherwise: r.refusedByAWS,
	}
	switch {
	case r.c.Means() == settings.RefreshGroup:
		e.call = "start an instance refresh to version " + version
		e.send = func() (cloud.RequestID, error) {
			return r.Cloud.StartRefresh(r.ctx, group, version, group.Tags[settings.TagHealthAlarm])
		}
		e.landed = func(time.Time) (bool, error) {
			refresh, err := r.Cloud.Refresh(r.ctx, group.ID, version)
			return refresh.Status != "", err
		}
		e.then = func() error {
			r.announce()
			return r.goTo(stepAwaitRefresh, settleDelay)
		}
	case group.Template.Choice == resource.FollowLatest:
		return r.templateLanded()
	case group.Template.Choice == resource.FollowDefault:
		e.call = "make version " + version + " the template's default"
		e.send = func() (cloud.RequestID, error) { return r.Cloud.SetDefaultVersion(r.ctx, group.Template.ID, version) }
	default:
		e.call = "pin the group to version " + version
		e.send = func() (cloud.RequestID, error) { return r.Cloud.PinVersion(r.ctx, group, version) }
	}
	return r.perform(e)
}

// templateLanded also frees the group for its next case, since old members may take days to go.
func (r *run) templateLanded() error {
	r.land(r.c.Plan.After.Config)
	r.book(func(record *casefile.Record, _ *casefile.Fleet) { record.Dismiss(r.c) })
	r.enter(casefile.Verifying, "new members launch as "+r.c.Plan.After.Config.String())
	return r.goTo(stepAwaitMembers, settleDelay)
}

func awaitRefresh(r *run, group resource.Group) error {
	refresh, err := r.Cloud.Refresh(r.ctx, group.ID, r.c.Progress.Token)
	switch {
	case err != nil:
		return err
	case refresh.Result == resource.Refreshed:
		return r.templateLanded()
	case refresh.Result == resource.RefreshRolledBack:
		r.finish(casefile.RolledBack, "Auto Scaling rolled the refresh back: "+refresh.Reason)
	case refresh.Result == resource.RefreshFailed:
		outcome := fmt.Sprintf("the instance refresh ended as %s and was not rolled back, so members may be of either type: %s", refresh.Status, refresh.Reason)
		r.page("is half refreshed", outcome)
		r.finish(casefile.Failed, outcome)
	}
	if r.c.Progress.DownAt.IsZero() { // members are being replaced, so a failure is not tried again soon
		r.c.Progress.DownAt = r.now
	}
	return r.wait(max(settleDelay, r.inStep()/10))
}

// awaitMembers calls a group fixed only once no member has the old type.
func awaitMembers(r *run, group resource.Group) error {
	target := r.c.Plan.After.Config
	switch behind := group.Behind(); {
	case group.Template.Type != target.Type:
		r.finish(casefile.Ineffective, fmt.Sprintf("the group has since been changed to launch %s", group.Template.Type))
	case target.Type == r.c.Plan.Before.Config.Type:
		r.finish(casefile.Resolved, fmt.Sprintf("new members launch as %s; running ones are fixed one by one, online", group.Config(target.Device)))
	case behind == 0:
		r.finish(casefile.Resolved, fmt.Sprintf("all %d members are now %s", len(group.Members), target.Type))
	case r.inStep() > membersPatience:
		r.finish(casefile.Ineffective, fmt.Sprintf("new members launch as %s, but %d have not been replaced in %s; start an instance refresh",
			target.Type, behind, resource.Span(membersPatience)))
	default:
		r.c.Move(r.now, casefile.Verifying, fmt.Sprintf("new members launch as %s; %d of %d still have the old type", target, behind, len(group.Members)))
		return r.wait(min(max(r.inStep()/2, longestWait), reviewEvery))
	}
	return nil
}
