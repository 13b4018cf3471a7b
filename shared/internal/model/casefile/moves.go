package casefile

import (
	"slices"

	"github.com/burstguard/burstguard/shared/internal/model/commitment"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// PlannedMove is an open case's claim on the commitments that its change would use or free.
type PlannedMove struct {
	Case     ID          `json:"case"`
	Resource resource.ID `json:"resource"`
	commitment.Move
	// Begun means that the change is being made, so the resource may be seen as either type, or stopped.
	Begun bool `json:"begun,omitempty"`
}

// mostMoves keeps the fleet's record small. A case beyond it has no claim until it begins, and is checked all the same.
const mostMoves = 200

// FleetMoves is the part of the fleet's record that keeps two cases from counting on the same commitment.
type FleetMoves struct {
	// Moves are in the order in which their cases opened.
	Moves []PlannedMove `json:"moves,omitempty"`
	// MovesMade counts the beginnings and ends of moves. A count of what runs is out of date once it has changed.
	MovesMade int `json:"moves_made,omitempty"`
}

// Claims reports whether the case's price rests on commitments that another case could take.
func (c *Case) Claims() bool { return c.Plan.Cover != nil && len(c.Plan.Cover.From) > 0 }

// PlanMove notes the move of a case that has opened.
func (f *FleetMoves) PlanMove(c *Case) {
	if c.Claims() && len(f.Moves) < mostMoves {
		f.Moves = append(f.Moves, moveOf(c))
	}
}

func moveOf(c *Case) PlannedMove {
	move := commitment.Move{From: c.Plan.Cover.From, To: c.Plan.After.BilledType()}
	return PlannedMove{Case: c.ID, Resource: c.Resource, Move: move}
}

func (f *FleetMoves) beginMove(c *Case) {
	if !c.Claims() {
		return
	}
	f.DropMove(c)
	move := moveOf(c)
	move.Begun = true
	f.Moves = append(f.Moves, move)
	f.MovesMade++
}

// endMove follows a change that has landed or been given up.
func (f *FleetMoves) endMove(c *Case) {
	if slices.ContainsFunc(f.Moves, func(m PlannedMove) bool { return m.Case == c.ID && m.Begun }) {
		f.DropMove(c)
		f.MovesMade++
		// A group's members change only as they are replaced, so its claim stands while the case is open.
		if c.Operation() == settings.UpdateTemplate && !c.Progress.LandedAt.IsZero() {
			f.Moves = slices.Insert(f.Moves, 0, moveOf(c))
		}
	}
}

// DropMove gives up a case's claim.
func (f *FleetMoves) DropMove(c *Case) {
	f.Moves = slices.DeleteFunc(f.Moves, func(m PlannedMove) bool { return m.Case == c.ID })
}

// MovesAhead is what is started and stopped by the moves that have not begun and go before a resource's own, or by all
// of them if it has none.
func (f *FleetMoves) MovesAhead(id resource.ID) []commitment.Use {
	var ahead []commitment.Use
	for _, m := range f.Moves {
		if m.Resource == id {
			break
		}
		if !m.Begun {
			ahead = append(ahead, m.Uses()...)
		}
	}
	return ahead
}
