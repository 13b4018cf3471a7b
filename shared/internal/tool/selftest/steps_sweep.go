package selftest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/burstguard/burstguard/shared/internal/aws/sdkvalue"
	"github.com/burstguard/burstguard/shared/internal/cleanup/assets"
	"github.com/burstguard/burstguard/shared/internal/cleanup/restore"
	"github.com/burstguard/burstguard/shared/internal/cleanup/zombie"
	"github.com/burstguard/burstguard/shared/internal/input/trigger"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// sweepAndRestore offers the sweep an unattached volume, and a running instance that has expired.
func sweepAndRestore(t *task) error {
	volume, err := t.createVolume()
	if err != nil {
		return err
	}
	expired := t.sweepable()
	expired[settings.TagExpires] = zombie.Stamp(t.Now())
	instance, err := t.launch(machine{kind: smallType, tags: expired, volumeTags: t.sweepable()})
	if err != nil {
		return err
	}
	root, err := t.rootVolume(instance)
	if err != nil {
		return err
	}
	zombies := []resource.ID{volume, instance}
	cases, err := t.sweepUntilDue(zombies)
	if err != nil {
		return err
	}
	var failures error
	for _, id := range cases {
		failures = errors.Join(failures, t.awaitDeletion(id, root))
	}
	if failures != nil {
		return failures
	}
	t.settle(deletionDryRun, NotSettled,
		"needs a person, to take a right away: each dry run and each real call was allowed, and no denial was tried")
	for _, id := range zombies {
		if err := t.restore(id); err != nil {
			return err
		}
	}
	return nil
}

// sweepUntilDue sweeps to mark the zombies, and again after each grace period until all have cases.
func (t *task) sweepUntilDue(zombies []resource.ID) ([]casefile.ID, error) {
	for {
		// Somebody may have made something since the run began.
		if err := t.checkSweep(t.ctx, t.clients, t.deployed.Sweep, t.id); err != nil {
			return nil, err
		}
		if _, err := t.send(trigger.DetailSweep, detail{}); err != nil {
			return nil, err
		}
		var cases []casefile.ID
		again := t.Now().Add(time.Duration(t.deployed.Sweep.Grace) + time.Minute)
		if again.After(t.until) {
			return nil, fmt.Errorf("%w before a sweep opened its cases", errDeadline)
		}
		err := t.await("the grace period, or the sweep's cases", func() (bool, error) {
			cases = nil
			for _, id := range zombies {
				opened, err := t.caseOf(id, settings.Delete)
				if opened == "" {
					return t.Now().After(again), err
				}
				cases = append(cases, opened)
			}
			return true, nil
		})
		if err != nil || len(cases) == len(zombies) {
			return cases, err
		}
	}
}

func (t *task) awaitDeletion(id casefile.ID, root resource.ID) error {
	c, err := t.followToEnd(id, "the backup and the deletion")
	if err != nil {
		return err
	}
	backup := resource.ID(c.Progress.Token)
	if backup != "" && denied(c, assets.DeleteAction(c.Resource)) { // a backup is made only after the dry run
		t.settle(deletionDryRun, Failed, "the dry run was allowed, and then: %s", c.Reason)
	}
	if backup.Kind() == resource.KindImage {
		if err := t.readImage(backup, root); err != nil {
			return err
		}
	}
	if c.State != casefile.Resolved {
		return unexpected(c)
	}
	return nil
}

// readImage checks what ties the snapshot of a one-volume image to that volume and to the image.
func (t *task) readImage(id, root resource.ID) error {
	image, _, err := t.assets.Asset(t.ctx, id)
	if err != nil || image.Phase != resource.Settled || len(image.Parts) == 0 {
		return err
	}
	reply, err := t.assets.Lists.DescribeSnapshots(t.ctx, &ec2.DescribeSnapshotsInput{
		OwnerIds: []string{"self"}, SnapshotIds: sdkvalue.Strings(image.Parts),
	})
	if err != nil {
		return fmt.Errorf("reading the image's snapshot: %w", err)
	}
	for _, snapshot := range reply.Snapshots {
		namesVolume := aws.ToString(snapshot.VolumeId) == string(root)
		namesImage := slices.Contains(strings.Fields(aws.ToString(snapshot.Description)), string(id))
		t.judge(imageSnapshots, namesVolume && namesImage,
			"the root snapshot names its volume: %t; its description names the image: %t", namesVolume, namesImage)
	}
	return nil
}

// restore does what `burstguard restore` does, and checks what comes back.
func (t *task) restore(id resource.ID) error {
	err := t.await("the "+string(id.Kind())+" to be gone", func() (bool, error) {
		_, exists, err := t.assets.Asset(t.ctx, id)
		return !exists, err
	})
	if err != nil {
		return err
	}
	result, err := restore.Restorer{Assets: t.assets, EC2: t.ec2, Sleep: t.Sleep}.Restore(t.ctx, string(id))
	if err != nil {
		return err
	}
	var back resource.Asset
	err = t.await("the restored "+string(id.Kind()), func() (_ bool, err error) {
		back, _, err = t.assets.Asset(t.ctx, result.Restored)
		return back.Phase == resource.Settled, err
	})
	switch {
	case err != nil:
		return err
	case !maps.Equal(back.Tags, t.sweepable()):
		return fmt.Errorf("the %s came back with the tags %v", id.Kind(), slices.Sorted(maps.Keys(back.Tags)))
	case id.Kind() == resource.KindInstance:
		return t.awaitHealthy(back.ID)
	case back.Size != spareGiB:
		return fmt.Errorf("the volume came back with %d GiB", back.Size)
	}
	return nil
}
