package evacuate

import (
	"context"

	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/engine/rehearsal"
	"github.com/burstguard/burstguard/shared/internal/family/asg/asgapi"
	"github.com/burstguard/burstguard/shared/internal/family/ec2/ec2change"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Script is the spot function's part in doctor --rehearse. None of its calls has a dry run.
func Script(ctx context.Context, a *observe.Account, ids []resource.ID) (func(*rehearsal.Trial) error, error) {
	cast, err := ec2change.ReadCast(ctx, a, ids)
	groups := asgapi.New(a.AWS)
	return func(t *rehearsal.Trial) error {
		instance, err := cast.Instance(t.ID)
		if err != nil || !instance.Spot() || !t.Wants(settings.Evacuate, instance.Tags) {
			return err
		}
		if t.Settings.Spot.Checkpoint() != "" {
			t.NoDryRun("Systems Manager", "ssm:SendCommand")
		}
		if err := cast.RehearseDrain(t); err != nil || instance.Group() == "" {
			return err
		}
		found, err := groups.Groups(ctx, instance.Group())
		for _, group := range found {
			rehearseReplacement(t, group)
		}
		return err
	}, err
}

func rehearseReplacement(t *rehearsal.Trial, group resource.Group) {
	for _, call := range []string{"autoscaling:DetachInstances", "autoscaling:TerminateInstanceInAutoScalingGroup"} {
		if settings.Mode(group.Tags[settings.TagMode]).Changes() {
			t.NoDryRun("Auto Scaling", call)
		} else {
			t.Deny(call, string(group.ID)+" is not enrolled", "tag the group "+settings.TagMode+" = approve or auto")
		}
	}
}
