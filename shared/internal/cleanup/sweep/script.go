package sweep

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

// script is the sweep function's part in doctor --rehearse.
func script(ctx context.Context, a *observe.Account, _ []resource.ID) (func(*rehearsal.Trial) error, error) {
	client, tagger := assets.New(a.AWS), ec2api.New(a.AWS)
	return func(t *rehearsal.Trial) error {
		return inventory.Rehearse(ctx, client, t, func(asset resource.Asset) {
			if _, backup := asset.Tags[settings.TagBackupOf]; !backup { // a backup is marked as it is made
				mark := zombie.MarkTags(t.ID, a.Settings.Sweep, a.Now())
				t.Tried("ec2:CreateTags", tagger.RehearseTag(ctx, t.ID, mark))
			}
			t.Tried("ec2:DeleteTags", tagger.RehearseUntag(ctx, t.ID, settings.TagDeleteAfter))
		})
	}, nil
}
