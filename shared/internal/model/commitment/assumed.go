package commitment

import (
	"maps"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Assumed are the moves that a report has recommended so far, so that its next finding does not count on the same
// commitment. The zero value has none.
type Assumed struct {
	moves map[resource.ID]Move
	net   map[Usage]float64
}

// Add keeps the first move of each resource.
func (a *Assumed) Add(id resource.ID, move Move) {
	if a.moves == nil {
		a.moves, a.net = map[resource.ID]Move{}, map[Usage]float64{}
	}
	if _, known := a.moves[id]; known {
		return
	}
	a.moves[id] = move
	for _, use := range move.Uses() {
		a.net[use.Usage] += use.Count
	}
}

// Without is what the moves of all other resources start and stop together.
func (a *Assumed) Without(id resource.ID) []Use {
	net := maps.Clone(a.net)
	for _, use := range a.moves[id].Uses() {
		net[use.Usage] -= use.Count
	}
	var uses []Use
	for usage, count := range net {
		if count != 0 {
			uses = append(uses, Use{usage, count})
		}
	}
	return sorted(uses)
}
