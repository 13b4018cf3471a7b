package asgchange

import (
	"context"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/engine/rehearsal"
	"github.com/burstguard/burstguard/shared/internal/family/asg/asgapi"
	"github.com/burstguard/burstguard/shared/internal/family/asg/asgread"
	"github.com/burstguard/burstguard/shared/internal/family/ec2/ec2read"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	updateGroup = "autoscaling:UpdateAutoScalingGroup"
	addsVersion = "ec2:CreateLaunchTemplateVersion"
	// fixedType stands for any type with no credits, a move to which copies the whole version and so its role.
	fixedType resource.TypeName = "m5.large"
)

type cast struct {
	*observe.Account
	EC2 *ec2read.Reader
	ASG *asgread.Reader
}

// script is the group function's part in doctor --rehearse.
func script(_ context.Context, a *observe.Account, _ []resource.ID) (func(*rehearsal.Trial) error, error) {
	return cast{a, ec2read.Connect(a), asgread.New(a)}.rehearse, nil
}

func (c cast) rehearse(t *rehearsal.Trial) error {
	group, err := c.ASG.Group(t.Ctx, t.ID)
	if err != nil {
		return err
	}
	if t.Settings.Names(settings.PreWarm) && t.Wants(settings.PreWarm, group.Tags) {
		t.NoDryRun("Auto Scaling", updateGroup)
	}
	if group.Template.ID == "" {
		t.Off(settings.UpdateTemplate, "a launch configuration or a mixed instances policy only gets advice")
		return nil
	}
	_, named := t.Settings.Actions[settings.RefreshGroup]
	refreshes := named && t.Wants(settings.RefreshGroup, group.Tags)
	updates := t.Wants(settings.UpdateTemplate, group.Tags)
	if refreshes || (updates && group.Template.Choice.Pinned()) {
		c.rehearseLaunch(t, group.Template, refreshes)
	}
	if updates || (refreshes && t.Settings.Refreshes()) {
		return c.rehearseVersions(t, group.Template, updates)
	}
	return nil
}

// rehearseLaunch tries what Auto Scaling demands of whoever changes a group's version.
func (c cast) rehearseLaunch(t *rehearsal.Trial, template resource.Template, refreshes bool) {
	calls := []string{updateGroup}
	if refreshes {
		calls = append(calls, "autoscaling:StartInstanceRefresh")
	}
	const launch = "ec2:RunInstances"
	arn := c.Stack.ARN("ec2", "launch-template/"+template.ID)
	if t.OptedIn("launch_templates", t.Settings.OptIns.LaunchTemplates, arn, append(slices.Clone(calls), launch)...) {
		t.NoDryRun("Auto Scaling", calls...)
		t.Tried(launch, asgapi.RehearseLaunch(t.Ctx, c.AWS, template))
	}
}

func (c cast) rehearseVersions(t *rehearsal.Trial, template resource.Template, updates bool) error {
	if !settings.Mode(template.Tags[settings.TagMode]).Changes() {
		t.Deny(addsVersion, "the launch template is not enrolled",
			"tag the template "+settings.TagMode+" = approve or auto, as enroll does")
		return nil
	}
	config := resource.Config{Type: template.Type}
	if template.CreditMode != "" {
		config.Type = fixedType
	}
	draft, err := c.ASG.DraftVersion(t.Ctx, template, config, "rehearsal")
	if err != nil {
		return err
	}
	id := resource.ID(template.ID)
	t.Tried(addsVersion, c.ASG.RehearseAddDraft(t.Ctx, draft))
	t.Tried("ec2:DeleteLaunchTemplateVersions", c.ASG.RehearseDeleteVersion(t.Ctx, template))
	t.Tried("ec2:CreateTags", c.EC2.RehearseTag(t.Ctx, id, resource.Tags{settings.TagRecovering: "rehearsal"}))
	t.Tried("ec2:DeleteTags", c.EC2.RehearseUntag(t.Ctx, id, settings.TagRecovering))
	if updates {
		t.Tried("ec2:ModifyLaunchTemplate", c.ASG.RehearseSetDefaultVersion(t.Ctx, template))
	}
	// The way back has these rights a second time, for a template that is un-enrolled during a trial.
	if _, marked := template.Tags[settings.TagRecovering]; !marked {
		why := "taking a version back after an un-enrolment rests on the tag " + settings.TagRecovering
		t.Unproved("ec2:DeleteLaunchTemplateVersions", why)
		t.Unproved("ec2:ModifyLaunchTemplate", why)
	}
	return nil
}
