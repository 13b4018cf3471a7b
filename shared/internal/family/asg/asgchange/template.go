package asgchange

import (
	"fmt"
	"strconv"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/engine/runner"
	"github.com/burstguard/burstguard/shared/internal/family/asg/asgapi"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	stepAdopt            casefile.Step = "adopt-version"
	stepAwaitRefresh     casefile.Step = "await-refresh"
	stepAwaitMembers     casefile.Step = "await-members"
	stepReturnVersion    casefile.Step = "return-version"
	stepAwaitGroupHealth casefile.Step = "await-group-health"
	stepTidyTemplate     casefile.Step = "tidy-template"

	// groupPoll is how often a group is read while something is happening to it.
	groupPoll = 3 * time.Minute
	// refreshPatience is how long a refresh may stand still before somebody is paged.
	refreshPatience = 45 * time.Minute
)

// groupSteps serve update-template and refresh-group, which differ only in how the group adopts the new version.
func groupSteps() steps {
	return steps{
		casefile.FirstStep:   resumingTrial(pagingIfUnread(addVersion)),
		stepAdopt:            withGroup(adopt),
		stepAwaitRefresh:     withGroup(awaitRefresh),
		stepAwaitMembers:     withView(awaitMembers),
		stepReturnVersion:    withView(returnVersion),
		stepAwaitGroupHealth: withView(awaitGroupHealth),
		stepTidyTemplate:     resumingTrial(tidyTemplate),
	}
}

func (r *run) versionLabel() string { return fmt.Sprintf("%s %s", r.Stack.Name, r.Case.ID) }

func versionOf(group resource.Group) string { return strconv.FormatInt(group.Template.Version, 10) }

func (r *run) changesType() bool {
	return r.Case.Plan.After.Config.Type != r.Case.Plan.Before.Config.Type
}

// needsTrial is false for a change of credit mode, which cannot keep a member from starting, and for an undo.
func (r *run) needsTrial() bool {
	changesVolume := r.Case.Plan.After.Config.Volume != r.Case.Plan.Before.Config.Volume
	return !r.Case.Reverses() && (r.changesType() || changesVolume)
}

func addVersion(r *run) error {
	target, p := r.Case.Plan.After.Config, &r.Case.Progress
	var draft asgapi.Version
	var template resource.Template
	return r.Perform(runner.Call{
		Description: "add a launch template version for " + target.String(),
		Before: func() (bool, error) {
			open, err := r.mayAddVersion()
			if !open || err != nil {
				return false, err
			}
			group := r.guarded()
			if draft, err = r.ASG.DraftVersion(r.Ctx, group.Template, target, r.versionLabel()); err != nil {
				return false, err
			}
			p.TemplateID, p.SourceVersion = group.Template.ID, versionOf(group)
			template, p.Choice = group.Template, group.Template.Choice
			return r.rehearseGroupChange(group, draft)
		},
		Send: func() (id awserr.RequestID, err error) {
			// A group on $Latest launches from the version at once, so the right to take it back has to come first.
			if err := r.markTemplate(template); err != nil {
				return awserr.RequestIDOf(err), err
			}
			// A case that starts again has deleted its first version, and the same token would only name that one.
			p.Token, id, err = r.ASG.AddDraft(r.Ctx, draft, fmt.Sprintf("%s %d", r.versionLabel(), p.BegunAt.Unix()))
			p.SeenVersion = p.Token
			return id, err
		},
		TookEffect: func(time.Time) (bool, error) {
			groups, err := r.ASG.Groups(r.Ctx, r.Case.Resource)
			if err == nil && len(groups) > 0 && groups[0].Template.ID != "" {
				p.Token, err = r.ASG.VersionLabelled(r.Ctx, groups[0].Template.ID, r.versionLabel())
			}
			return p.Token != "", unread(err)
		},
		OnSuccess: func() error { return r.GoTo(stepAdopt, runner.Poll) },
		OnFailure: r.versionRefused,
	})
}

// mayAddVersion runs the guards. An earlier try may have tagged the template, so a case that they now hold back
// tidies up before it starts again.
func (r *run) mayAddVersion() (bool, error) {
	if r.Case.Progress.BegunAt.IsZero() || !r.needsTrial() {
		return r.GuardsPass()
	}
	verdict, err := r.CheckGuards()
	if err != nil || verdict.Ruling == casefile.Pass {
		return err == nil, err
	}
	return false, r.endGroupCase(casefile.Ending{})
}

// versionRefused leaves no tag behind on a template that did not get its version.
func (r *run) versionRefused(err error) error {
	if !r.needsTrial() {
		return r.RefusedByAWS(err)
	}
	ending := casefile.Ending{State: casefile.Failed, Reason: "AWS refused the change: " + awserr.Cause(err)}
	if awserr.Classify(err) == awserr.Gone {
		ending = casefile.Ending{State: casefile.Expired, Reason: awserr.Cause(err)}
	}
	return r.endGroupCase(ending)
}

// adopt has the group use the new version, in whichever way it follows its template.
func adopt(r *run, group resource.Group) (err error) {
	p := &r.Case.Progress
	if p.Token == "" {
		if p.Token, err = r.ASG.VersionLabelled(r.Ctx, group.Template.ID, r.versionLabel()); err != nil {
			return unreadError{err}
		}
	}
	if p.Token == "" {
		if r.TimeInStep() > 2*runner.SettleDelay {
			const reason = "the new launch template version is gone"
			return r.endGroupCase(casefile.Ending{State: casefile.Failed, Reason: reason})
		}
		return r.Wait(runner.Poll)
	}
	version := p.Token
	call := runner.Call{
		Before:     r.mayAdopt,
		TookEffect: func(time.Time) (bool, error) { return versionOf(group) == version, nil },
		OnSuccess:  func() error { return r.templateLanded(group) },
		OnFailure:  r.adoptionRefused,
	}
	switch {
	case r.Case.Operation() == settings.RefreshGroup:
		call.Description = "start an instance refresh to version " + version
		call.Send = func() (awserr.RequestID, error) {
			return r.ASG.StartRefresh(r.Ctx, group, version, group.Tags[settings.TagHealthAlarm])
		}
		call.TookEffect = func(time.Time) (bool, error) {
			refresh, err := r.ASG.Refresh(r.Ctx, group.ID, version)
			return refresh.Status != "", unread(err)
		}
		call.OnSuccess = func() error {
			r.remarkTemplate(group.Template)
			r.NotifyState()
			return r.GoTo(stepAwaitRefresh, runner.SettleDelay)
		}
	case group.Template.Choice == resource.FollowLatest:
		return r.templateLanded(group)
	case group.Template.Choice == resource.FollowDefault:
		call.Description = "make version " + version + " the template's default"
		call.Send = func() (awserr.RequestID, error) {
			return r.ASG.SetDefaultVersion(r.Ctx, group.Template.ID, version)
		}
	default:
		call.Description = "pin the group to version " + version
		call.Send = func() (awserr.RequestID, error) { return r.ASG.PinVersion(r.Ctx, group, version) }
	}
	return r.Perform(call)
}

// mayAdopt guards again. If the answer has changed, or the group has moved to a version that the new one was not
// made from, the new one is deleted and the case starts again.
func (r *run) mayAdopt() (bool, error) {
	verdict, err := r.CheckGuards()
	if err != nil {
		return false, unreadError{err}
	}
	source := r.Case.Progress.SourceVersion
	if verdict.Ruling == casefile.Pass && (source == "" || source == versionOf(r.guarded())) {
		return true, nil
	}
	return false, r.endGroupCase(casefile.Ending{Discard: true})
}

// adoptionRefused leaves no version behind that the group never took.
func (r *run) adoptionRefused(err error) error {
	reason := "AWS refused the change: " + awserr.Cause(err)
	ending := casefile.Ending{State: casefile.Failed, Reason: reason, Discard: true}
	switch failure := awserr.Classify(err); {
	case failure == awserr.WrongState && r.Case.Tries < runner.MaxTries:
		r.Case.Tries++
		return r.Wait(groupPoll)
	// Auto Scaling has no dry run of a refresh, so only now does a missing right show.
	case failure == awserr.Denied && r.Case.Operation() == settings.RefreshGroup:
		ending.State, ending.Reason = casefile.Refused, r.withoutRight("autoscaling:StartInstanceRefresh", err)
	}
	return r.endGroupCase(ending)
}

// templateLanded also frees the group for its next case, since old members may take days to go.
func (r *run) templateLanded(group resource.Group) error {
	target := r.Case.Plan.After.Config
	r.RecordChange(target)
	r.assumeVersion(r.Case.Progress.Token)
	r.UpdateRecords(func(record *casefile.Record, _ *casefile.Fleet) { record.RemoveOpen(r.Case) })
	r.remarkTemplate(group.Template)
	r.EnterState(casefile.Verifying, "new members launch as "+target.String())
	return r.GoTo(stepAwaitMembers, runner.SettleDelay)
}

func awaitRefresh(r *run, group resource.Group) error {
	p := &r.Case.Progress
	if p.DownAt.IsZero() { // members are being replaced, so a failure is not tried again soon
		p.DownAt = r.Now
	}
	refresh, err := r.ASG.Refresh(r.Ctx, group.ID, p.Token)
	if err != nil {
		return unreadError{err}
	}
	switch refresh.Result {
	case resource.Refreshed:
		r.endGroupPage(pageStuckRefresh, "is refreshed", "the refresh has finished.")
		return r.templateLanded(group)
	case resource.RefreshRolledBack:
		outcome := "Auto Scaling rolled the refresh back: " + refresh.Reason
		r.rememberUnfit()
		r.pageGroup("failed as "+string(r.Case.Plan.After.Config.Type), never, outcome)
		return r.endGroupCase(casefile.Ending{State: casefile.RolledBack, Reason: outcome, Discard: true})
	case resource.RefreshFailed, resource.RefreshCancelled:
		if refresh.Result == resource.RefreshFailed {
			r.rememberUnfit()
		}
		outcome := fmt.Sprintf(
			"the instance refresh ended as %s and was not rolled back, so members may be of either type: %s",
			refresh.Status, refresh.Reason)
		r.CountPage(outcome)
		r.QueuePage(casefile.PageHalfRefreshed, "is half refreshed", outcome,
			"Check that its members are healthy, then start a refresh to either version.")
		return r.endGroupCase(casefile.Ending{State: casefile.Failed, Reason: outcome, Discard: true})
	}
	if p.RefreshMovedAt.IsZero() || refresh.Percent != p.RefreshPercent {
		p.RefreshMovedAt, p.RefreshPercent = r.Now, refresh.Percent
		r.endGroupPage(pageStuckRefresh, "is being refreshed again", "the refresh is moving again.")
	}
	if still := r.Now.Sub(p.RefreshMovedAt); still >= refreshPatience {
		r.pageGroup(pageStuckRefresh, resource.Day,
			fmt.Sprintf("the refresh to %s has stood at %d%% for %s. %s",
				r.Case.Plan.After.Config, refresh.Percent, resource.Span(still), refresh.Reason),
			"To give it up: aws autoscaling rollback-instance-refresh, with the group's name.")
	}
	return r.Wait(min(max(runner.SettleDelay, r.TimeInStep()/10), groupPoll))
}
