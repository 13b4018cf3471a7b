package asgchange

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/engine/runner"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// tidyPatience is how long a case puts off its end for the sake of a version or a tag that will not go.
const tidyPatience = 15 * time.Minute

const callMark = "tag the template " + settings.TagRecovering

var errVersionInUse = errors.New("a group is pinned to it")

// markTemplate writes the tag that keeps the rights to take the version back, should the template lose its mode tag.
// If two cases are being watched, the one that changes the type gets the tag.
func (r *run) markTemplate(t resource.Template) error {
	mark := t.Tags[settings.TagRecovering]
	if !r.needsTrial() || mark == r.versionLabel() || (mark != "" && !r.changesType()) {
		return nil
	}
	id, err := r.EC2.Tag(r.Ctx, resource.ID(t.ID), settings.TagRecovering, r.versionLabel())
	if err != nil {
		return err
	}
	r.Case.Progress.Marked = true
	r.Case.Note(r.Now, callMark, string(id))
	return nil
}

// remarkTemplate is for a version that is in use already, so the case goes on if the tag cannot be written.
func (r *run) remarkTemplate(t resource.Template) {
	if err := r.markTemplate(t); err != nil {
		r.Note("%s: %s", callMark, awserr.Cause(err))
	}
}

// keepMarked takes over the mark of another case that has ended. It does so once, so as not to fight a deployment.
func (r *run) keepMarked(view groupView) {
	trial := &r.Case.Progress.Trial
	unmarked := !view.assumed && view.Template.Tags[settings.TagRecovering] == ""
	if unmarked && !trial.Remarked && r.Settings.Enables(r.Case.Operation()) {
		trial.Remarked = true
		r.remarkTemplate(view.Template)
	}
}

// endGroupCase ends the case, or starts it again, once nothing of it is left on the template.
func (r *run) endGroupCase(ending casefile.Ending) error {
	r.Case.Progress.Ending, r.Case.Progress.Obstacle, r.Case.Intent = ending, "", nil
	return r.GoTo(stepTidyTemplate, 0)
}

func tidyTemplate(r *run) error {
	p := &r.Case.Progress
	if p.Ending.Discard {
		id, err := r.deleteOwnVersion()
		if r.retriesTidying(err) {
			return r.Wait(groupPoll)
		}
		p.Ending.Discard = false
		if err != nil {
			r.leaveVersionBehind(err)
		} else if id != "" {
			r.Case.Note(r.Now, "delete version "+p.Token, string(id))
		}
	}
	err := r.unmarkTemplate()
	if r.retriesTidying(err) {
		return r.Wait(groupPoll)
	}
	if err != nil && awserr.Classify(err) != awserr.Gone {
		r.Note("removing any %s tag from the template: %s", settings.TagRecovering, awserr.Cause(err))
	}
	if p.Ending.State == "" {
		r.ReleaseLock()
		return r.GoTo(casefile.FirstStep, runner.Poll)
	}
	r.Finish(p.Ending.State, p.Ending.Reason)
	return nil
}

func (r *run) retriesTidying(err error) bool {
	return err != nil && !errors.Is(err, errVersionInUse) && awserr.Transient(err) && r.TimeInStep() < tidyPatience
}

// waitsForRead reports whether to try a failed read again before a deletion, since only that read shows whether an
// earlier deletion took effect. Taking a version back cannot wait, and nor can a case that a person has taken over.
func (r *run) waitsForRead(err error) bool {
	return r.Case.Step == stepTidyTemplate && r.Case.Progress.LeftTo == "" && r.retriesTidying(err)
}

// leaveVersionBehind also keeps the case from starting again, which would add one version after another.
func (r *run) leaveVersionBehind(err error) {
	p := &r.Case.Progress
	if p.Ending.State == "" {
		p.Ending.State, p.Ending.Reason = casefile.Failed, "the change was held back after its version was added"
	}
	p.Ending.Reason += fmt.Sprintf("; version %s of launch template %s could not be deleted (%s)",
		p.Token, p.TemplateID, awserr.Cause(err))
}

// deleteOwnVersion spares a version that a group is pinned to, which EC2 would delete all the same.
func (r *run) deleteOwnVersion() (awserr.RequestID, error) {
	p := &r.Case.Progress
	if p.VersionDeleted {
		return "", nil
	}
	version, err := r.ASG.VersionLabelled(r.Ctx, p.TemplateID, r.versionLabel())
	if err != nil && p.Token != "" && !r.waitsForRead(err) { // go by the case's own record
		version, err = p.Token, nil
	}
	if version == "" || err != nil {
		return "", err
	}
	groups, err := r.ASG.Groups(r.Ctx)
	if err != nil {
		return "", err
	}
	for _, group := range groups {
		if group.Template.ID == p.TemplateID && string(group.Template.Choice) == version {
			return "", fmt.Errorf("%w: %s", errVersionInUse, group.ID)
		}
	}
	id, err := r.ASG.DeleteVersion(r.Ctx, p.TemplateID, version)
	p.VersionDeleted = err == nil
	return id, err
}

// unmarkTemplate removes this case's mark, or that of the case which it has undone.
func (r *run) unmarkTemplate() error {
	id := r.Case.Progress.TemplateID
	if id == "" || (!r.needsTrial() && !r.Case.Reverses()) {
		return nil
	}
	t, err := r.ASG.Template(r.Ctx, resource.Template{ID: id, Choice: resource.FollowDefault})
	if err != nil && r.Case.Progress.Marked && !r.waitsForRead(err) { // a tag that stayed would leave rights behind
		_, err = r.EC2.Untag(r.Ctx, resource.ID(id), settings.TagRecovering)
		return err
	}
	if err != nil {
		return err
	}
	marker, ours := strings.CutPrefix(t.Tags[settings.TagRecovering], r.Stack.Name+" ")
	if ours && (casefile.ID(marker) == r.Case.ID || casefile.ID(marker) == r.Case.Follows) {
		_, err = r.EC2.Untag(r.Ctx, resource.ID(id), settings.TagRecovering)
	}
	return err
}
