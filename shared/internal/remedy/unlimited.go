package remedy

import (
	"time"

	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/cloud"
)

func unlimitedSteps() steps {
	return steps{casefile.FirstStep: setCreditMode, stepVerify: verify, stepHold: hold}
}

func setCreditMode(r *run) error {
	id, target := r.c.Resource, r.c.Plan.After.Config
	return r.perform(effect{
		call: "set the credit mode to " + string(target.CreditMode),
		gate: r.guarded,
		send: func() (cloud.RequestID, error) { return r.Cloud.SetCreditMode(r.ctx, id, target.CreditMode) },
		landed: func(time.Time) (bool, error) {
			config, err := r.config()
			return config.CreditMode == target.CreditMode, err
		},
		then: func() error {
			r.land(target)
			return r.startVerifying("switched to " + string(target.CreditMode) + " credits")
		},
		otherwise: r.refusedByAWS,
	})
}
