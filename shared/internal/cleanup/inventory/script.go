package inventory

import (
	"context"

	"github.com/burstguard/burstguard/shared/internal/cleanup/assets"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/engine/rehearsal"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Rehearse reads an asset for a rehearsal, and passes it to try if a sweep may delete it.
func Rehearse(
	ctx context.Context, client assets.Client, t *rehearsal.Trial, try func(resource.Asset),
) error {
	asset, found, err := client.Asset(ctx, t.ID)
	if err != nil {
		return err
	}
	if !found {
		return observe.Gone(t.ID)
	}
	sweep, kind := t.Settings.Sweep, settings.ZombieKind(t.ID.Kind())
	_, backup := asset.Tags[settings.TagBackupOf]
	ofImage := kind == settings.ZombieSnapshot && sweep.Deletes(settings.ZombieImage)
	switch tag, kept := sweep.Keeps(asset.Tags); {
	case kept:
		t.Off(settings.Delete, "it has the tag "+tag)
	case sweep.Deletes(kind), ofImage, backup && sweep.ExpiresBackups(kind):
		try(asset)
	default:
		t.Off(settings.Delete, "sweep.mode or sweep.delete leaves its kind alone")
	}
	return nil
}
