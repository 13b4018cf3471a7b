package rehearsal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/aws/smithy-go"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Outside is the fix for a call that the settings allow and AWS denies.
const Outside = "the settings allow it, so look for an SCP or boundary outside the stack, or a role that was edited"

// Trial collects what is learned of one resource.
type Trial struct {
	Ctx      context.Context
	ID       resource.ID
	Settings *settings.Settings

	results []Result
	called  bool
}

func (t *Trial) add(outcome Outcome, call, why, fix string) {
	t.results = append(t.results, Result{t.ID, call, outcome, why, fix})
}

// Wants reports whether the settings and the tags let an action change the resource. If not, it records why.
func (t *Trial) Wants(action settings.Action, tags resource.Tags) bool {
	terms := t.Settings.TermsFor(tags)
	switch {
	case !t.Settings.Mode.Changes():
		t.Off(action, "the settings have mode: observe")
	case !t.Settings.Enables(action):
		t.Off(action, "the settings' actions do not have it as approve or auto")
	case !terms.Mode.Changes():
		t.Off(action, cmp.Or(terms.TagProblem, "the tag "+settings.TagMode+" is not approve or auto"))
	case !terms.ModeFor(action).Changes():
		t.Off(action, "a policy holds it to observe or off")
	default:
		return true
	}
	return false
}

// Off records that an action is not meant to change the resource.
func (t *Trial) Off(action settings.Action, why string) { t.add(Off, string(action), why, "") }

// Deny records a call that is sure to be denied, without making it.
func (t *Trial) Deny(call, why, fix string) { t.add(Denied, call, why, fix) }

// Unproved records a call that cannot be tried.
func (t *Trial) Unproved(call, why string) { t.add(Unproved, call, why, "") }

// NoDryRun records calls that could only be tried by making the change.
func (t *Trial) NoDryRun(service string, calls ...string) {
	for _, call := range calls {
		t.Unproved(call, service+" has no dry run")
	}
}

// OptedIn reports whether one of the lists under rights has the ARN. If not, it records the calls as denied.
func (t *Trial) OptedIn(key string, listed []string, arn string, calls ...string) bool {
	if settings.Listed(listed, arn) {
		return true
	}
	for _, call := range calls {
		t.Deny(call, "the role has no right on "+arn, "add it to rights."+key)
	}
	return false
}

// Tried records the answer to a dry run. The other calls are those that AWS authorises along with it.
func (t *Trial) Tried(call string, answer error, others ...string) {
	t.called = true
	_, answered := errors.AsType[smithy.APIError](answer)
	switch failure := awserr.Classify(answer); {
	case answer == nil:
		for _, allowed := range append([]string{call}, others...) {
			t.add(Allowed, allowed, "", "")
		}
	case failure == awserr.Denied:
		t.denied(call, answer)
	case answered && awserr.Transient(answer):
		t.add(Unknown, call, codeOf(answer), "run it again")
	case !answered: // such as a timeout
		t.add(Unknown, call, "AWS did not answer", "run it again")
	default: // such as a state in which the call cannot be made
		t.Unproved(call, "its dry run was answered with "+codeOf(answer))
	}
}

// TriedOnceTagged is Tried for a right that follows one of burstguard's own tags, which a rehearsal does not write.
func (t *Trial) TriedOnceTagged(key string, tags resource.Tags, call string, try func() error, others ...string) {
	if _, tagged := tags[key]; tagged {
		t.Tried(call, try(), others...)
		return
	}
	for _, unproved := range append([]string{call}, others...) {
		t.Unproved(unproved, "the right holds only once burstguard has set the tag "+key)
	}
}

var passedRole = regexp.MustCompile(`iam:PassRole on resource: (arn:[\w+=,.@:/-]*\w)`)

func (t *Trial) denied(call string, answer error) {
	const passRole = "iam:PassRole"
	message, roles := awserr.Cause(answer), t.Settings.OptIns.PassRoles
	launches := call == "ec2:RunInstances" || call == "ec2:CreateLaunchTemplateVersion"
	why := "AWS answers " + codeOf(answer)
	switch role := passedRole.FindStringSubmatch(message); {
	case role != nil:
		if t.OptedIn("pass_roles", roles, role[1], passRole) {
			t.Deny(passRole, why+" for "+role[1], Outside)
		}
	case strings.Contains(message, "service control policy"):
		t.Deny(call, why+", and names a service control policy", Outside)
	case strings.Contains(message, "permissions boundary"):
		t.Deny(call, why+", and names a permissions boundary", Outside)
	case launches: // an encoded message does not tell
		t.Deny(call, why, "if the template has a role, list it in rights.pass_roles; otherwise "+Outside)
	default:
		t.Deny(call, why, Outside)
	}
}

// failed records a read that failed.
func (t *Trial) failed(err error) {
	switch call := awserr.Action(err); {
	case errors.Is(err, observe.ErrGone):
		t.add(Gone, "", "", "")
	case awserr.Classify(err) == awserr.Denied:
		t.denied(call, err)
	default:
		t.add(Unknown, call, fmt.Sprintf("a read failed: %s", codeOf(err)), "run it again")
	}
}

// codeOf leaves out AWS's message, which differs from one resource to the next.
func codeOf(err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode()
	}
	return err.Error()
}
