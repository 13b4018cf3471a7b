package ebschange

import (
	"context"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/aws/ec2api"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/engine/rehearsal"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// script is the volume function's part in doctor --rehearse. It asks for what each volume is already.
func script(ctx context.Context, a *observe.Account, ids []resource.ID) (func(*rehearsal.Trial) error, error) {
	client := ec2api.New(a.AWS)
	volumes, err := client.Volumes(ctx, ids...)
	return func(t *rehearsal.Trial) error {
		i := slices.IndexFunc(volumes, func(v resource.Volume) bool { return v.ID == t.ID })
		if i < 0 {
			return observe.Gone(t.ID)
		}
		if t.Wants(settings.ModifyVolume, volumes[i].Tags) {
			t.Tried("ec2:ModifyVolume", client.RehearseModifyVolume(ctx, t.ID, volumes[i].Spec))
		}
		return nil
	}, err
}
