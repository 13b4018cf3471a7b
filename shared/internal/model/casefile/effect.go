package casefile

import (
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Target is the option that the resource was given, which may be a fallback, or else the one that is planned.
func (c *Case) Target() Option {
	for _, option := range c.Plan.Targets() {
		if option.Config == c.Progress.Set {
			return option
		}
	}
	return c.Plan.After
}

// Effect is what the lists of cases say of a change, so that `check` and `patch` read them all alike.
type Effect struct {
	Before resource.Config `json:"before,omitzero"`
	After  resource.Config `json:"after,omitzero"`
	// InPlace means that the change landed, and has not been seen to be undone, put back or superseded.
	InPlace bool `json:"in_place"`
}

// Standing has the cases whose changes the records show to be in place.
func Standing(records []*Record) map[ID]bool {
	standing := map[ID]bool{}
	for _, record := range records {
		for _, change := range record.Changes {
			standing[change.Case] = !change.Undo && change.RevertedAt.IsZero() && change.EndedAt.IsZero()
		}
	}
	return standing
}

// EffectAmong is the effect of the case, given what is Standing.
func (c *Case) EffectAmong(standing map[ID]bool) Effect {
	return Effect{Before: c.Plan.Before.Config, After: c.Target().Config, InPlace: standing[c.ID] && !c.WentBack()}
}
