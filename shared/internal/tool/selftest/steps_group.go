package selftest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

func moveGroup(t *task) error {
	template, err := t.createTemplate(machine{kind: smallType, tags: t.enrolled()})
	if err != nil {
		return err
	}
	if err := t.deleteLatest(template); err != nil {
		return err
	}
	group, err := t.createGroup(template, t.enrolled())
	if err != nil {
		return err
	}
	first, err := t.awaitMember(group, smallType)
	if err != nil {
		return err
	}
	if err := t.order(group, strconv.Quote(string(fixedType))); err != nil {
		return err
	}
	if _, err := t.scaling.Replace(t.ctx, first); err != nil {
		return fmt.Errorf("replacing the member: %w", err)
	}
	_, err = t.awaitMember(group, fixedType)
	return err
}

// awaitMember returns a member of that type once it is in service and has passed its status checks.
func (t *task) awaitMember(id resource.ID, kind resource.TypeName) (member resource.ID, err error) {
	err = t.await("a "+string(kind)+" to serve in the group", func() (bool, error) {
		groups, err := t.scaling.Groups(t.ctx, id)
		for _, g := range groups {
			for _, m := range g.Members {
				if m.Type == kind && m.InService {
					member = m.ID
				}
			}
		}
		return member != "", err
	})
	if err != nil {
		return "", err
	}
	return member, t.awaitHealthy(member)
}

// deleteLatest adds a second version and deletes it, as the stack's way back does.
func (t *task) deleteLatest(template string) error {
	err := t.await("the template to take a version", func() (bool, error) {
		_, err := t.templateAPI.CreateLaunchTemplateVersion(t.ctx, &ec2.CreateLaunchTemplateVersionInput{
			LaunchTemplateId:   &template,
			ClientToken:        new(t.name()),
			SourceVersion:      new("1"),
			LaunchTemplateData: &ec2types.RequestLaunchTemplateData{InstanceType: ec2types.InstanceType(largerType)},
		})
		return true, err
	})
	if err != nil {
		return err
	}
	err = t.await("the version to be the latest", func() (bool, error) {
		latest, err := t.latest(template)
		return latest == 2, err
	})
	if err != nil {
		return err
	}
	if _, err := t.scaling.DeleteVersion(t.ctx, template, "2"); err != nil {
		return fmt.Errorf("deleting a version: %w", err)
	}
	var latest int64
	var refusal error
	consistentAt := t.Now().Add(quietFor)
	err = t.await("the latest version to fall back", func() (bool, error) {
		latest, refusal = t.latest(template)
		return latest == 1 || !t.Now().Before(consistentAt), nil
	})
	switch {
	case err != nil:
		return err
	case refusal == nil:
		t.judge(latestFallback, latest == 1, "with version 2 deleted, $Latest is version %d", latest)
	case awserr.Transient(refusal), awserr.Classify(refusal) == awserr.Denied:
		return refusal
	default:
		t.settle(latestFallback, Failed, "with version 2 deleted, $Latest gives %s", awserr.Cause(refusal))
	}
	return nil
}

func (t *task) latest(template string) (int64, error) {
	reply, err := t.templateAPI.DescribeLaunchTemplateVersions(t.ctx, &ec2.DescribeLaunchTemplateVersionsInput{
		LaunchTemplateId: &template, Versions: []string{latestVersion},
	})
	if err != nil || len(reply.LaunchTemplateVersions) == 0 {
		return 0, err
	}
	return aws.ToInt64(reply.LaunchTemplateVersions[0].VersionNumber), nil
}

// startGroup makes a group that the stack leaves alone.
func (t *task) startGroup(m machine) (resource.ID, error) {
	m.tags = t.kept()
	template, err := t.createTemplate(m)
	if err != nil {
		return "", err
	}
	err = t.await("the template to be listed", func() (bool, error) {
		latest, err := t.latest(template)
		return latest > 0, err
	})
	if err != nil {
		return "", err
	}
	return t.createGroup(template, m.tags)
}

// awaitActivity returns the group's first activity of one of the kinds, as the stack itself would read it.
func (t *task) awaitActivity(
	group resource.ID, what string, kinds ...resource.ActivityKind,
) (first resource.GroupActivity, err error) {
	err = t.await(what, func() (bool, error) {
		newestFirst, err := t.scaling.Activities(t.ctx, group, time.Time{})
		for _, activity := range newestFirst {
			if slices.Contains(kinds, activity.Kind) {
				first = activity
			}
		}
		return first.Kind != "", err
	})
	return first, err
}

func failMember(t *task) error {
	group, err := t.startGroup(machine{kind: smallType, failsOn: smallType})
	if err != nil {
		return err
	}
	ended, err := t.awaitActivity(group, "the group to replace its member",
		resource.MemberFailed, resource.MemberStopped, resource.MemberRetired)
	if err != nil {
		return err
	}
	t.judge(replacementCause, ended.Kind == resource.MemberFailed, "the cause is read as %s: %s",
		ended.Kind, cmp.Or(ended.Reason, "it has none of the assumed words"))
	return nil
}

// launchWithCredits may be refused when the group is made, or only when it launches.
func launchWithCredits(t *task) error {
	group, err := t.startGroup(machine{kind: fixedType})
	if awserr.HasCode(err, "ValidationError") && blamesCredits(awserr.Cause(err)) {
		t.settle(creditTemplate, Held, "the group was refused with %s", awserr.Cause(err))
		return nil
	}
	if err != nil {
		return err
	}
	launch, err := t.awaitActivity(group, "the group's first launch", resource.MemberLaunched, resource.LaunchFailed)
	switch {
	case err != nil:
		return err
	case launch.Kind == resource.MemberLaunched:
		t.settle(creditTemplate, Failed, "a %s was launched, so dropping the credit mode is needless", fixedType)
	case blamesCredits(launch.Reason):
		t.settle(creditTemplate, Held, "the launch failed: %s", launch.Reason)
	default:
		t.settle(creditTemplate, NotSettled, "the launch failed, perhaps for another reason: %s", launch.Reason)
	}
	return nil
}

// blamesCredits leaves out the step's own name, which a message may quote.
func blamesCredits(message string) bool {
	message = strings.ReplaceAll(strings.ToLower(message), string(stepCreditTemplate), "")
	return strings.Contains(message, "credit")
}
