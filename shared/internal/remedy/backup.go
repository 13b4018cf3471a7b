package remedy

import (
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/cloud"
	"github.com/burstguard/burstguard/shared/internal/observe"
	"github.com/burstguard/burstguard/shared/internal/resource"
	"github.com/burstguard/burstguard/shared/internal/zombie"
)

const (
	// backupAppears is how long a new backup may be missing from EC2's listings.
	backupAppears = 10 * time.Minute
	backupTakes   = 3 * resource.Day
)

func (r *run) retainUntil() time.Time {
	return r.now.Add(time.Duration(r.Settings.Sweep.BackupRetention))
}

// retain makes a clock that of one of our backups.
func (r *run) retain(s *casefile.Suspect) {
	s.Reset()
	s.Backup, s.Doubt, s.DeleteAfter = true, true, r.retainUntil()
}

func backUp(r *run) error {
	c := r.c
	var source observe.Judged
	var backup resource.ID
	return r.perform(effect{
		call: "back up the " + string(c.Resource.Kind()),
		gate: func() (cleared bool, err error) {
			source, cleared, err = r.recheck()
			return cleared, err
		},
		send: func() (request cloud.RequestID, err error) {
			backup, request, err = r.Cloud.BackUp(r.ctx, c.Resource, "burstguard-backup-"+string(c.ID), zombie.BackupTags(source.Asset, c.ID, r.retainUntil()))
			return request, err
		},
		landed: func(time.Time) (bool, error) {
			backups, err := r.Cloud.Backups(r.ctx, c.Resource)
			for _, candidate := range backups {
				if blueprint, _, err := zombie.Original(candidate); err == nil && blueprint.Case == string(c.ID) {
					backup = candidate.ID
				}
			}
			return backup != "", err
		},
		then: func() error {
			c.Progress.Token = string(backup)
			r.setClock(backup, r.retain)
			return r.goTo(stepAwaitBackup, poll)
		},
		otherwise: r.deletionRefused,
	})
}

func awaitBackup(r *run) error {
	id := resource.ID(r.c.Progress.Token)
	backup, exists, err := r.Cloud.Asset(r.ctx, id)
	switch {
	case err != nil:
		return err
	case backup.Phase == resource.Settled:
		for _, part := range backup.Parts {
			r.setClock(part, r.retain)
		}
		r.note("the backup %s is complete", id)
		return r.goTo(stepDelete, 0)
	case backup.Phase == resource.Broken || (!exists && r.inStep() > backupAppears) || r.inStep() > backupTakes:
		r.finish(casefile.Failed, fmt.Sprintf("nothing was deleted, because the backup %s did not complete", id))
		return nil
	}
	return r.wait(min(max(r.inStep()/4, time.Minute), 2*longestWait))
}

// confirmBackup reads the backup once more. It returns the snapshots and the image that make it up, or its flaw.
func (r *run) confirmBackup(source observe.Judged) (ids []resource.ID, flaw string, err error) {
	id := resource.ID(r.c.Progress.Token)
	if id == "" {
		return nil, "it has no backup", nil
	}
	backup, _, err := r.Cloud.Asset(r.ctx, id)
	switch {
	case err != nil:
		return nil, "", err
	case backup.Phase != resource.Settled:
		return nil, fmt.Sprintf("its backup %s is gone or incomplete", id), nil
	// An older one could lack what was written before the clock restarted, or expire as the original goes.
	case backup.CreatedAt.Before(source.Clock.MarkedAt) || r.now.Sub(backup.CreatedAt) > time.Duration(r.Settings.Sweep.BackupRetention)/2:
		return nil, fmt.Sprintf("its backup %s is too old, so the next sweep makes another", id), nil
	}
	volumes, snapshots := []resource.ID{source.ID}, []resource.Asset{backup}
	if source.ID.Kind() == resource.KindInstance {
		volumes, snapshots = source.Parts, nil
		if len(backup.Parts) > 0 {
			err = r.Cloud.EachAsset(r.ctx, resource.KindSnapshot, cloud.Among("snapshot-id", backup.Parts...), func(s resource.Asset) { snapshots = append(snapshots, s) })
		}
	}
	for _, volume := range volumes {
		if !slices.ContainsFunc(snapshots, func(s resource.Asset) bool { return s.Source == volume && s.Phase == resource.Settled }) {
			return nil, fmt.Sprintf("its backup %s does not hold %s", id, volume), err
		}
	}
	return append([]resource.ID{id}, backup.Parts...), "", err
}
