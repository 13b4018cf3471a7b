package deletion

import (
	"fmt"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/cleanup/assets"
	"github.com/burstguard/burstguard/shared/internal/cleanup/zombie"
	"github.com/burstguard/burstguard/shared/internal/engine/runner"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/notify"
	"github.com/burstguard/burstguard/shared/settings"
)

// dryRun is a try of a call that a deletion will need later.
type dryRun struct {
	action string
	try    func() error
}

// rehearseDeletion dry-runs the calls that lie ahead, so that nothing is stopped or copied for a deletion that AWS
// would deny. If it returns false, it has already scheduled a retry or ended the case.
func (r *run) rehearseDeletion(found resource.Asset) (bool, error) {
	id := r.Case.Resource
	ahead := []dryRun{{assets.DeleteAction(id), func() error { return r.Assets.RehearseDelete(r.Ctx, id) }}}
	if found.Running {
		ahead = append(ahead, dryRun{assets.BackUpAction(id), func() error {
			tags := zombie.BackupTags(found, r.Case.ID, r.retainUntil())
			return r.Assets.RehearseImage(r.Ctx, id, r.backupName(), tags)
		}})
	}
	for _, call := range ahead {
		err := call.try()
		if err == nil {
			continue
		}
		r.Note("dry run of %s: %s", call.action, awserr.Cause(err))
		r.Case.Tries++
		if awserr.Transient(err) && r.Case.Tries < runner.MaxTries {
			return false, r.Wait(runner.Backoff(r.Case.Tries))
		}
		return false, r.deletionRefused(call.action)(err)
	}
	return true, nil
}

// deletionRefused handles the failure of a call. It does not ask again for what AWS says is in use or locked.
func (r *run) deletionRefused(action string) func(error) error {
	return func(err error) error {
		failure, cause := awserr.Classify(err), awserr.Cause(err)
		way := action + " " + string(failure)
		switch {
		case failure == awserr.Gone:
			r.Finish(casefile.Expired, cause)
			return nil
		case failure == awserr.WrongState || assets.InUse(err):
			r.setClock(r.Case.Resource, restartClock)
			return r.deletionFailed(casefile.Expired, way, "AWS says that it is in use: "+cause)
		case failure == awserr.Rejected && action != assets.BackUpAction(r.Case.Resource):
			r.spare("AWS refused: " + cause)
			r.Finish(casefile.Refused, "AWS refused: "+cause)
			return nil
		case failure == awserr.Denied:
			reason := fmt.Sprintf("nothing was deleted, because the cleanup role lacks the right %s, "+
				"or a policy denies it: %s", action, cause)
			return r.deletionFailed(casefile.Failed, way, reason)
		}
		reason := fmt.Sprintf("nothing was deleted, because AWS refused %s: %s", action, cause)
		return r.deletionFailed(casefile.Failed, way, reason)
	}
}

// deletionFailed ends the case. If the last one failed in the same way, no sweep opens another until a person asks.
func (r *run) deletionFailed(state casefile.State, way, reason string) error {
	clock, err := r.Ledger.IdleRecord(r.Ctx, r.Case.Resource)
	if err != nil {
		return err
	}
	r.setClock(r.Case.Resource, func(s *casefile.IdleRecord) { s.NoteFailure(way) })
	if clock.FailsForGood(way) {
		r.giveUpDeletion(state, reason+"; it has failed before")
	} else {
		r.Finish(state, reason)
	}
	return nil
}

// giveUpDeletion ends the case, and leaves the next one to a person.
func (r *run) giveUpDeletion(state casefile.State, reason string) {
	r.setClock(r.Case.Resource, func(s *casefile.IdleRecord) { s.GivenUp = true })
	r.Finish(state, fmt.Sprintf("%s. It will not be tried again until you send a Sweep event with dry_run false, "+
		"or remove its %s tag", reason, settings.TagDeleteAfter))
}

// warnIfLeftStopped makes a step tell people if it ends a case that has stopped an instance and not terminated it.
// The cleanup role cannot start one.
func warnIfLeftStopped(step func(*run) error) func(*run) error {
	return func(r *run) error {
		c := r.Case
		if err := step(r); err != nil {
			return err
		}
		if c.State.Open() || c.State == casefile.Resolved || c.Progress.StoppedAt.IsZero() {
			return nil
		}
		in, exists, err := r.Assets.Asset(r.Ctx, c.Resource)
		if err == nil && (!exists || in.Running || in.UsedAt.After(c.Progress.StoppedAt)) {
			return nil
		}
		text := fmt.Sprintf("a sweep stopped it at %s%s, and has not terminated it: %s. "+
			"The instance stays stopped until you start it: aws ec2 start-instances --instance-ids %s",
			zombie.Stamp(c.Progress.StoppedAt), sweepReason(c), c.Reason, c.Resource)
		if foundInUse(c) || c.State == casefile.Failed {
			r.Page(casefile.PageLeftStopped, "is left stopped", text)
		} else { // a person's own tag or setting ended the case, or nobody approved it
			c.Outbox = append(c.Outbox, notify.About(c.Resource, "is left stopped: start it if it is needed", text))
		}
		return nil
	}
}

// foundInUse reports whether the last check found that something needs the resource after all.
func foundInUse(c *casefile.Case) bool {
	return slices.ContainsFunc(c.Verdicts, func(v casefile.Verdict) bool {
		return (v.Rule == ruleIdle && v.Ruling == casefile.Lapse) || v.Rule == ruleLocked
	})
}
