package plan

import (
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

const (
	// stopMemory is how long a stop counts against further stops for money.
	stopMemory = 30 * resource.Day
	// roundTrip moves, there and back, come at the usual stake. After mostStops, no stop is made for money.
	roundTrip = 2
	mostStops = 3
)

func (in Input) recentStops() []time.Time {
	return casefile.Within(in.Record(in.Instance.ID).Stops, in.Now, stopMemory)
}

// recentMoves counts the changes of type that landed. A stop that was rolled back says nothing about the load.
func (in Input) recentMoves() (moves int) {
	for _, change := range in.Record(in.Instance.ID).Changes {
		if change.Resized() && in.Now.Sub(change.At) < stopMemory {
			moves++
		}
	}
	return moves
}

// stopStake is the regret that a stop for money has to answer: a day of the least saving. A load that has had a round
// trip has misled the rule, so then it also has to make up a month of the least saving for each of those moves.
func (in Input) stopStake() resource.USD {
	months := resource.Day.Hours() / resource.HoursPerMonth
	if moves := in.recentMoves(); moves >= roundTrip {
		months += float64(moves)
	}
	return resource.USD(in.Settings.Limits.MinSavingUSD * months)
}

// untilNextStop is how long the instance may not be stopped for money, or zero if it may.
func (in Input) untilNextStop() time.Duration {
	stops := in.recentStops()
	if len(stops) < mostStops || in.Forced || in.isStopped() {
		return 0
	}
	return stops[len(stops)-mostStops].Add(stopMemory).Sub(in.Now)
}
