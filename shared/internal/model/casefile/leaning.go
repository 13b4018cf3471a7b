package casefile

import (
	"slices"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Size is the least that a type has to have.
type Size struct {
	VCPUs  int          `json:"vcpus,omitempty"`
	Memory resource.MiB `json:"memory_mib,omitempty"`
}

// Leaning is what is remembered of a change whose type a commitment made cheaper, and so may be larger than needed.
type Leaning struct {
	// Needs is the size that was asked for. It is zero where a person chose the type.
	Needs Size `json:"needs,omitzero"`
	// Relief is that of the new type when the change was made, for all its Members.
	Relief
	Members int `json:"members"`
	// HeldUSD is what the budget then held for the change.
	HeldUSD resource.USD `json:"held_usd"`
}

// LeaningOn is nil unless commitments pay more for the target that a plan has ended on than for what it left.
func (p Plan) LeaningOn(config resource.Config, held resource.USD) *Leaning {
	for _, target := range p.Targets() {
		if target.Config == config && p.Retypes() && target.CoveredUSD-p.Before.CoveredUSD >= leastCover {
			return &Leaning{Needs: p.Needs, Relief: target.Relief, Members: max(p.Members, 1), HeldUSD: held}
		}
	}
	return nil
}

// leastCover a month is more than an error of rounding.
const leastCover resource.USD = 1

// LostUSD is how much less commitments pay a month than they did, given what they pay for each instance's hour now.
func (l *Leaning) LostUSD(covered resource.USD) resource.USD {
	lost := l.CoveredUSD - covered*resource.HoursPerMonth*resource.USD(l.Members)
	if lost < leastCover {
		return 0
	}
	return lost.Cents()
}

// HoldUSD is what the budget has to hold for the change under that cover.
func (l *Leaning) HoldUSD(covered resource.USD) resource.USD {
	return (l.HeldUSD + l.Discounted(max(l.LostUSD(covered)-l.EndingUSD, 0))).Cents()
}

// Retypings lists the changes of type or class that led to the present one, newest first.
func (r *Record) Retypings(present resource.TypeName) []Change {
	var run []Change
	for _, change := range slices.Backward(r.Changes) {
		from, to := Option{Config: change.Before}.BilledType(), Option{Config: change.After}.BilledType()
		if change.Undo || !change.RevertedAt.IsZero() || from == to || from == "" || to == "" {
			continue
		}
		if to != present {
			break
		}
		run, present = append(run, change), from
	}
	return run
}

// Leans returns the change that gave a resource its present type, if that leaned on a commitment.
func (r *Record) Leans(present resource.TypeName) (Change, bool) {
	if run := r.Retypings(present); len(run) > 0 && run[0].Leaning != nil {
		return run[0], true
	}
	return Change{}, false
}
