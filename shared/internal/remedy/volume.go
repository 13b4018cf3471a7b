package remedy

import (
	"errors"
	"time"

	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/cloud"
	"github.com/burstguard/burstguard/shared/internal/observe"
	"github.com/burstguard/burstguard/shared/internal/resource"
)

const stepOptimize casefile.Step = "await-optimized"

func volumeSteps() steps {
	return steps{casefile.FirstStep: modifyVolume, stepOptimize: awaitOptimized, stepVerify: verify, stepHold: hold}
}

// modifyVolume lands as soon as AWS accepts it, so that hours of optimizing block nothing else on the instance.
func modifyVolume(r *run) error {
	id, target := r.c.Resource, r.c.Plan.After.Config
	return r.perform(effect{
		call: "modify the volume to " + target.String(),
		gate: r.guarded,
		send: func() (cloud.RequestID, error) { return r.Cloud.ModifyVolume(r.ctx, id, target.Volume) },
		landed: func(at time.Time) (bool, error) {
			m, err := r.Cloud.Modification(r.ctx, id)
			if err != nil && cloud.Classify(err) == cloud.Gone {
				return false, nil
			}
			return m.Target == target.Volume && m.StartedAt.After(at.Add(-settleDelay)), err
		},
		then: func() error {
			r.land(target)
			r.enter(casefile.Verifying, "AWS is modifying the volume to "+target.String())
			return r.goTo(stepOptimize, settleDelay)
		},
		otherwise: r.refusedByAWS,
	})
}

// awaitOptimized waits until the volume and its modification record agree, since either can run ahead of the other.
func awaitOptimized(r *run) error {
	c, target := r.c, r.c.Plan.After.Config.Volume
	volume, err := r.Volume(r.ctx, c.Resource)
	if errors.Is(err, observe.ErrGone) {
		r.finish(casefile.Expired, "the volume was deleted before the change could be verified")
		return nil
	}
	if err != nil {
		return err
	}
	m, err := r.Cloud.Modification(r.ctx, c.Resource)
	switch {
	case err != nil:
		return err
	case m.State == resource.ModificationFailed && m.Target == target:
		c.Progress.LandedAt = time.Time{}
		r.book(func(record *casefile.Record, fleet *casefile.Fleet) {
			if record.Retract(c.ID); c.Reverses() {
				fleet.Reinstate(record, c.Follows, -c.Plan.AddedUSD())
			}
		})
		r.finish(casefile.Failed, "AWS could not modify the volume: "+m.Message)
		return nil
	case m.UnderWay():
		return r.wait(min(max(r.inStep()/4, 2*time.Minute), 2*longestWait))
	case volume.Spec != target && r.inStep() < longestWait:
		return r.wait(settleDelay)
	}
	return r.startVerifying("the volume is now " + volume.Spec.String())
}
