package deletion

import (
	"context"

	"github.com/burstguard/burstguard/shared/internal/aws/ec2api"
	"github.com/burstguard/burstguard/shared/internal/cleanup/assets"
	"github.com/burstguard/burstguard/shared/internal/cleanup/inventory"
	"github.com/burstguard/burstguard/shared/internal/cleanup/zombie"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/engine/rehearsal"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// script is the cleanup function's part in doctor --rehearse.
func script(ctx context.Context, a *observe.Account, _ []resource.ID) (func(*rehearsal.Trial) error, error) {
	const name = "burstguard-rehearsal"
	client, instances := assets.New(a.AWS), ec2api.New(a.AWS)
	return func(t *rehearsal.Trial) error {
		return inventory.Rehearse(ctx, client, t, func(asset resource.Asset) {
			marked := func(call string, try func() error, others ...string) {
				t.TriedOnceTagged(settings.TagDeleteAfter, asset.Tags, call, try, others...)
			}
			marked(assets.DeleteAction(t.ID), func() error { return client.RehearseDelete(ctx, t.ID) })
			if !zombie.NeedsBackup(t.ID) {
				return
			}
			tags := zombie.BackupTags(asset, name, a.Now())
			backUp := func() error { return client.RehearseSnapshot(ctx, t.ID, tags) }
			if t.ID.Kind() == resource.KindInstance {
				marked("ec2:StopInstances", func() error { return instances.RehearseStop(ctx, t.ID) })
				backUp = func() error { return client.RehearseImage(ctx, t.ID, name, tags) }
			}
			marked(assets.BackUpAction(t.ID), backUp, "ec2:CreateTags")
		})
	}, nil
}
