// Package physics steps the simulated account's buckets and ceilings, one minute at a time.
//
// Its tables and formulas are its own. It must never import package bucket or the catalog's rules: the simulator is
// what checks those, and a wrong formula would otherwise confirm itself.
package physics

import (
	"math"

	"github.com/burstguard/burstguard/shared/settings"
)

const (
	minute = 60.0 // seconds
	kib    = 1024.0
	mib    = 1024 * kib
	// rounding is the share of demand that may go unmet through floating-point error alone.
	rounding = 1e-9
)

var unbounded = math.Inf(1)

// Limits is a set of limits that left demand unmet.
type Limits uint16

// The limits, in the order of LimitNames.
const (
	CPUCredits Limits = 1 << iota
	CPUCeiling
	VolumeBurst
	VolumeIOPS
	VolumeThroughput
	InstanceEBSIOPS
	InstanceEBSThroughput
	NetworkIn
	NetworkOut
	NetworkFlow
	NetworkGateway
	NetworkPackets
	NetworkConnections
)

// LimitNames names each bit of Limits, lowest first.
var LimitNames = [...]settings.Limit{
	settings.CPUCredits, settings.CPUCeiling, settings.VolumeBurst, settings.VolumeIOPS, settings.VolumeThroughput,
	settings.InstanceEBSIOPS, settings.InstanceEBSThroughput, settings.NetworkIn, settings.NetworkOut,
	settings.NetworkFlow, settings.NetworkGateway, settings.NetworkPackets, settings.NetworkConnections,
}

// grant is an amount of work and the tightest limit that cut it down, if any did.
type grant struct {
	amount float64
	limit  Limits
}

func (g *grant) holdTo(most float64, limit Limits) {
	if most < g.amount*(1-rounding) {
		g.amount, g.limit = most, limit
	}
}

// tank is a store of tokens with a steady inflow. One of size zero is a plain ceiling at its inflow.
type tank struct {
	level, size float64
	inflow      float64 // per second
}

func fullTank(size, inflow float64) tank { return tank{level: size, size: size, inflow: inflow} }

// supply is the most that can be drawn over that many seconds.
func (t *tank) supply(seconds float64) float64 { return t.level + t.inflow*seconds }

// draw takes an amount evenly over that many seconds.
func (t *tank) draw(amount, seconds float64) {
	t.level = max(0, min(t.size, t.supply(seconds)-amount))
}

func (t *tank) percent() (float64, bool) {
	if t.size == 0 {
		return 0, false
	}
	return 100 * t.level / t.size, true
}

// orUnbounded treats a limit that AWS does not publish as no limit.
func orUnbounded(limit float64) float64 {
	if limit == 0 {
		return unbounded
	}
	return limit
}
