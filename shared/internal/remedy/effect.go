package remedy

import (
	"errors"
	"fmt"
	"time"

	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/cloud"
)

const (
	// settleDelay lets EC2's reads catch up before they are asked whether a call took effect.
	settleDelay = time.Minute
	maxTries    = 8
	// A Spot warning has two minutes for all of its calls, so none may keep the next waiting for long.
	hurriedDelay = 5 * time.Second
	hurriedTries = 3
)

// errGaveUp is the failure of a call that was throttled or lost too many times.
var errGaveUp = errors.New("the call was throttled or went unanswered too many times")

// effect is one change to AWS, made at most once.
type effect struct {
	call string
	// gate, if set, runs just before each try. When it says no, it has also said what comes next.
	gate func() (bool, error)
	send func() (cloud.RequestID, error)
	// landed reads whether a call made at that time took effect.
	landed func(at time.Time) (bool, error)
	then   func() error
	// otherwise handles a call that certainly did not take effect.
	otherwise func(error) error
}

// perform records the intent, makes the call and records the result. An intent left with no result, by a crash or a
// lost reply, is settled by reading AWS and never by calling again.
func (r *run) perform(e effect) error {
	c := r.c
	settle, tries, pause := settleDelay, maxTries, backoff
	if c.Warned && c.State == casefile.Applying {
		settle, tries, pause = hurriedDelay, hurriedTries, func(int) time.Duration { return hurriedDelay }
	}
	if intent := c.Intent; intent != nil {
		if early := intent.At.Add(settle).Sub(r.now); early > 0 {
			return r.wait(early)
		}
		landed, err := e.landed(intent.At)
		if err != nil && settle == hurriedDelay {
			c.Intent = nil
			return e.otherwise(errGaveUp)
		}
		if err != nil {
			return err
		}
		if c.Intent = nil; landed {
			r.note("%s: no reply was recorded, but it took effect", intent.Call)
			return e.then()
		}
		r.note("%s: no reply was recorded, and it did not take effect", intent.Call)
		if c.Tries++; c.Tries >= tries {
			return e.otherwise(errGaveUp)
		}
	}
	if e.gate != nil {
		if open, err := e.gate(); !open || err != nil {
			return err
		}
	}
	if recorded, err := r.intend(e.call); !recorded || err != nil {
		return err
	}
	id, err := e.send()
	if err == nil {
		c.Intent = nil
		c.Note(r.now, e.call, string(id))
		return e.then()
	}
	c.Note(r.now, fmt.Sprintf("%s: %s", e.call, cloud.Cause(err)), string(cloud.RequestIDOf(err)))
	failure := cloud.Classify(err)
	if failure == cloud.Uncertain {
		return r.wait(settle)
	}
	c.Intent = nil
	if failure == cloud.Throttled {
		if c.Tries++; c.Tries < tries {
			return r.wait(pause(c.Tries))
		}
	}
	return e.otherwise(err)
}

func backoff(tries int) time.Duration { return min(5*time.Second<<min(tries, 6), 5*time.Minute) }

// intend writes the intent. For a case's first call, the same transaction takes the lock and the budget.
func (r *run) intend(call string) (bool, error) {
	intent := &casefile.Intent{Call: call, At: r.now}
	if r.c.Progress.BegunAt.IsZero() {
		return r.begin(intent)
	}
	r.c.Intent = intent
	return true, r.save()
}
