package ec2change

import (
	"errors"
	"fmt"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/engine/runner"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// restorePatience is how long a rollback tries to restore the type before it starts the instance as it is.
const restorePatience = 30 * time.Minute

// setting is one difference between a stopped instance and its target.
type setting struct {
	call string
	send func() (awserr.RequestID, error)
	// copyTo carries this one setting from the target to a configuration.
	copyTo func(*resource.Config)
}

func (r *Run) nextSetting(instance resource.Instance) (setting, bool) {
	id, have, want := instance.ID, r.Case.Progress.Set, r.target()
	switch {
	case have.Type != want.Type:
		return setting{
			"set the type to " + string(want.Type),
			func() (awserr.RequestID, error) { return r.EC2.SetType(r.Ctx, id, want.Type) },
			func(c *resource.Config) { c.Type = want.Type },
		}, true
	case have.CreditMode != want.CreditMode && want.CreditMode != "":
		return setting{
			"set the credit mode to " + string(want.CreditMode),
			func() (awserr.RequestID, error) { return r.EC2.SetCreditMode(r.Ctx, id, want.CreditMode) },
			func(c *resource.Config) { c.CreditMode = want.CreditMode },
		}, true
	case have.Weighting != want.Weighting:
		return setting{
			fmt.Sprintf("set the bandwidth weighting to %q", want.Weighting),
			func() (awserr.RequestID, error) { return r.EC2.SetWeighting(r.Ctx, id, want.Weighting) },
			func(c *resource.Config) { c.Weighting = want.Weighting },
		}, true
	case have.PlacementGroup != want.PlacementGroup:
		return setting{
			fmt.Sprintf("set the placement group to %q", want.PlacementGroup),
			func() (awserr.RequestID, error) { return r.EC2.SetPlacementGroup(r.Ctx, id, want.PlacementGroup) },
			func(c *resource.Config) { c.PlacementGroup = want.PlacementGroup },
		}, true
	}
	return setting{}, false
}

// configure gives the stopped instance its target, one call for each turn.
func configure(r *Run, instance resource.Instance) error {
	p := &r.Case.Progress
	_, marked := instance.Tags[settings.TagRecovering]
	switch {
	case r.startedBySomebody(instance):
		r.Case.Intent = nil
		p.Set, p.StartedAt = instance.Config(), r.Now
		if p.Set != r.target() {
			r.goBackForPerson(
				"somebody started the instance before it had been changed, or a recovery from its tag did")
		}
		return r.GoTo(stepAwaitRunning, runner.Poll)
	case instance.State != resource.Stopped:
		return r.Wait(runner.Poll)
	// EC2 can report the old type, or miss the tag, for a while after it has accepted a change.
	case r.Case.Intent == nil && (instance.Type != p.Set.Type || !marked) && r.TimeInStep() < runner.SettleDelay:
		return r.Wait(runner.Poll / 3)
	// Somebody may have changed the instance while it would not start. Only a settled read can tell.
	case r.Case.Intent == nil && r.goingBack() && r.TimeInStep() >= runner.SettleDelay:
		p.Set = instance.Config()
	}
	// Whoever removed the tag removed the rights to go on and to go back. It is written again, once for each setting,
	// unless the stack has since been deployed in a mode with no right to.
	intent := r.Case.Intent
	tagRemoved := intent == nil && !marked && r.Case.Tries == 0 && r.Settings.Mode.Changes()
	if tagRemoved || (intent != nil && intent.Call == callMark) {
		again := func() error {
			r.Case.Tries++
			return r.Wait(runner.Poll)
		}
		return r.Perform(r.marking(runner.Call{OnSuccess: again, OnFailure: func(error) error { return again() }}))
	}
	if p.Set.CreditMode == "" && r.Case.Intent == nil {
		p.Set.CreditMode = instance.CreditMode
	}
	return r.applyNextSetting(instance, func(change setting) bool {
		changed := instance.Config()
		change.copyTo(&changed)
		return changed == instance.Config()
	})
}

// applyNextSetting makes the next call towards the target, or moves on to the start. isSet settles a lost reply.
func (r *Run) applyNextSetting(instance resource.Instance, isSet func(setting) bool) error {
	p := &r.Case.Progress
	change, differs := r.nextSetting(instance)
	if !differs {
		return r.GoTo(stepStart, 0)
	}
	applied := func() error {
		before := p.Set.Type
		change.copyTo(&p.Set)
		p.Reconfigured = true
		if p.Set.Type != before {
			p.Set.CreditMode = "" // what a change of type does to it has to be read
		}
		return r.GoTo(stepConfigure, runner.Poll/3)
	}
	return r.Perform(runner.Call{
		Description: change.call,
		Before:      func() (bool, error) { return r.stillWanted(instance) },
		Send:        change.send,
		TookEffect:  func(time.Time) (bool, error) { return isSet(change), nil },
		OnSuccess:   applied,
		OnFailure: func(err error) error {
			if r.waitsForOriginalType(err) {
				r.Case.Tries = 1 // not zero, at which a missing tag is written again
				return r.Wait(runner.SettleDelay)
			}
			if r.goingBack() { // running as anything is better than stopped
				return r.GoTo(stepStart, 0)
			}
			// The next target would fare no better, and the instance is down meanwhile.
			if errors.Is(err, runner.ErrGaveUp) {
				r.goBack("burstguard could not " + change.call + ": " + err.Error())
				return r.GoTo(stepConfigure, 0)
			}
			return r.nextTarget("was refused: " + awserr.Cause(err))
		},
	})
}

// undoesFailedStart reports whether the instance is down again in order to leave what it was last started as.
func (r *Run) undoesFailedStart() bool {
	p := r.Case.Progress
	return r.goingBack() && !p.StartedAt.IsZero() && p.StoppedAt.After(p.StartedAt)
}

// waitsForOriginalType reports whether to sit out a failure to restore the type. A start on the type that has just
// failed would bring no service back, and would cost another stop.
func (r *Run) waitsForOriginalType(err error) bool {
	p := r.Case.Progress
	mayPass := errors.Is(err, runner.ErrGaveUp) || awserr.Transient(err) || awserr.Classify(err) == awserr.WrongState
	onFailedType := r.undoesFailedStart() && p.Set.Type != r.target().Type
	return mayPass && onFailedType && r.Now.Sub(p.StoppedAt) < restorePatience
}

// stillWanted turns a resize back if the instance was un-enrolled, or burstguard paused, while it was down.
func (r *Run) stillWanted(instance resource.Instance) (bool, error) {
	if r.goingBack() {
		return true, nil
	}
	fleet, err := r.Ledger.Fleet(r.Ctx)
	switch mode := r.Case.ModeUnder(r.Settings.TermsFor(instance.Tags)); {
	case err != nil:
		return false, err
	case fleet.Paused != nil:
		r.goBackForPerson("burstguard was paused")
	case !mode.Changes():
		r.goBackForPerson(fmt.Sprintf("the instance's mode became %s", mode))
	default:
		return true, nil
	}
	return false, r.GoTo(stepConfigure, 0)
}
