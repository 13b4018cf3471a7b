package campaign

import (
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// vetoLasts is how long a veto document may take to answer, with a turn to spare.
const vetoLasts = 4 * time.Minute

// record follows what a call did, and checks its effect against Once and Limits.
func (c change) record() {
	c.stopAsked = c.stopAsked || c.Action == actionStop
	if c.Action == actionVolume {
		if recent := within(c.watch.modified[c.Resource], c.At, resource.Day); recent >= 4 {
			c.violate(Limits, "%s is modified after %d changes in a day", c.Resource, recent)
		}
	}
	if c.Error != "" {
		c.sawFault()
		if c.Action == actionStart {
			c.count(RefusedStart)
		}
		// A drain that ends in a server error may yet take effect, so the put-back after it is no repeat.
		if c.Action == actionDrain && c.Error == "ServiceUnavailable" {
			delete(c.watch.settings, setting{c.Resource, settingTarget + c.Detail})
		}
		if a := c.watch.away[c.Resource]; a != nil && c.Action == actionPutBack && a.refusedAt.IsZero() {
			c.count(RefusedPutBack)
			a.refusedAt = c.At
		}
		return
	}
	c.checkRepeat()
	c.checkPace()
	if o := c.watch.down[c.hostOf(c.Resource)]; o != nil && o.by != c.turn.Case && c.turn.Recover == "" {
		c.violate(Limits, "%s on %s while case %s has the instance down", c.Action, c.Resource, o.by)
	}
	if c.whileDown() && !c.recovery() {
		c.changed = true
	}
	c.recordEffect()
}

func within(times []time.Time, now time.Time, span time.Duration) int {
	return len(slices.DeleteFunc(slices.Clone(times), func(at time.Time) bool { return now.Sub(at) >= span }))
}

func (c change) recordEffect() {
	w, id := &c.watch, c.Resource
	if c.onTemplate() && c.Action != actionVersion {
		return
	}
	switch c.Action {
	case actionMark:
		c.markedAt = c.At
		if c.stops == 0 {
			c.original = c.before
			// A case that starts again on a running instance has yet to ask for its stop.
			c.stopAsked = c.stopAsked && c.before.State != resource.Running
		}
	case actionUnmark:
		if !c.stopAsked && !c.changed {
			c.count(Withdrawal)
			w.forget(id)
		}
		if !c.tookAway && !c.changed { // a tag that came and went is no change
			c.firstChange = time.Time{}
		}
	case actionVeto:
		c.vetoAt = c.At
		if c.plan.veto.covers(c.elapsed()) {
			c.count(Veto)
		}
	case actionDrain:
		c.count(Drain)
		w.out[id] = append(w.out[id], c.Detail)
		c.beginAbsence()
	case actionPutBack:
		w.out[id] = slices.DeleteFunc(w.out[id], func(name string) bool { return name == c.Detail })
		if !slices.Contains(c.before.TargetGroups, c.Detail) {
			w.joinedAt[id] = c.At
		}
		c.endAbsence(id)
	case actionStop:
		c.recordStop()
	case actionStart:
		if !c.mode.Changes() || !settings.Mode(c.world.TagNow(id, settings.TagMode)).Changes() {
			c.count(LateRecovery)
		}
	case actionType:
		delete(w.settings, setting{id, actionCredits}) // a new type brings its own
		if c.recovery() {
			c.count(Restoration)
			break
		}
		c.newTypes++
		if c.newTypes > 1 {
			c.count(Fallback)
		}
	case actionCredits:
		c.count(CreditChange)
		w.madeUnlimited[id] = c.Detail == string(resource.Unlimited)
	case actionVolume:
		c.count(VolumeChange)
		w.modified[id] = append(w.modified[id], c.At)
	case actionVersion:
		c.count(NewVersion)
	case actionRefresh:
		c.count(Refresh)
	}
}

// checkRepeat treats a call and its opposite as two values of one setting.
func (c change) checkRepeat() {
	name, value := c.Action, c.Detail
	switch c.Action {
	case actionStop, actionStart:
		name, value = settingPower, c.Action
	case actionMark, actionUnmark:
		name, value = settings.TagRecovering, c.Action
	case actionDrain, actionPutBack:
		name, value = settingTarget+c.Detail, c.Action
	case actionVeto: // it may be asked again after any wait, but only once at a time
		value = c.At.String()
	case actionVersion: // under the same client token, the same call is answered with the same version
		value = ""
		for _, group := range c.world.Summary().Groups {
			if group.TemplateID == c.Resource && group.LatestVersion > c.watch.versions[c.Resource] {
				c.watch.versions[c.Resource], value = group.LatestVersion, c.Detail
			}
		}
		if value == "" {
			return
		}
	}
	// A recovery with no case has no ledger to take turns by. All its calls are idempotent.
	if c.turn.Recover != "" {
		c.watch.forget(c.Resource)
		return
	}
	// While no read can show whether a start or a put-back took effect, the only safe course is to send it again.
	unsure := (c.Action == actionStart || c.Action == actionPutBack) && c.failing(readInstances, readTargets)
	key, now := setting{c.Resource, name}, given{c.turn.Case, value}
	if c.watch.settings[key] == now && !unsure {
		c.violate(Once, "%s %s on %s is made twice", c.Action, c.Detail, c.Resource)
	}
	c.watch.settings[key] = now
}

// checkPace counts a case as begun within the hour only if no fault can have come between its start and its first call.
// A change begins with the run of the veto document that let it through.
func (c change) checkPace() {
	if !c.firstChange.IsZero() || c.turn.Case == "" || c.Action == actionVeto {
		return
	}
	c.firstChange = c.At
	heldUpAfterVeto := c.troubledAt.After(c.vetoAt) && c.troubledAt.Sub(c.vetoAt) <= vetoLasts
	if c.At.Sub(c.vetoAt) <= vetoLasts || heldUpAfterVeto {
		c.firstChange = c.vetoAt
	}
	var begun []time.Time
	for _, other := range c.watch.conduct {
		if !other.firstChange.IsZero() {
			earliest := other.firstChange
			if !other.troubledAt.IsZero() && other.troubledAt.Before(earliest) {
				earliest = other.troubledAt
			}
			begun = append(begun, earliest)
		}
	}
	if n := within(begun, c.At, time.Hour); n > c.plan.perHour {
		c.violate(Limits, "%d changes are begun in an hour, over the limit of %d", n, c.plan.perHour)
	}
}

func (c change) recordStop() {
	if c.before.State != resource.Running {
		return
	}
	c.stops++
	switch {
	case c.stops == 1:
		c.count(Stop)
	case c.stops == 2 && c.changed:
		c.count(Rollback)
	default:
		c.violate(Once, "%s is stopped %d times by one case", c.Resource, c.stops)
	}
	for _, other := range sorted(c.watch.down) {
		mine, theirs := c.plan.machine(c.Resource), c.plan.machine(other)
		if mine != nil && theirs != nil && mine.cluster != "" && mine.cluster == theirs.cluster {
			c.violate(Limits, "%s is stopped while %s of the same cluster is down", c.Resource, other)
		}
	}
	c.beginAbsence()
	c.watch.down[c.Resource] = &outage{by: c.turn.Case}
	if len(c.watch.down) > c.plan.stops {
		c.violate(Limits, "%d instances are down at once, over the limit of %d", len(c.watch.down), c.plan.stops)
	}
}
