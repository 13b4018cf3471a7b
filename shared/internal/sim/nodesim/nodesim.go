// Package nodesim is the physics that simulated search domains and caches share. Its figures are written from AWS's
// documentation, and shared with nothing that it is there to test.
package nodesim

import (
	"math"

	"github.com/burstguard/burstguard/shared/internal/model/catalog/typetable"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/settings"
)

// rounding is the share of demand that may go unmet through floating-point error alone.
const rounding = 1e-9

// Limit is a rate per second. With a capacity, it reaches Peak until its tokens are gone.
type Limit struct {
	Baseline, Peak   float64
	Capacity, tokens float64
}

// Fixed is a limit that cannot burst. A rate of zero is no limit.
func Fixed(rate float64) Limit {
	if rate == 0 {
		rate = math.Inf(1)
	}
	return Limit{Baseline: rate, Peak: rate}
}

// Bursting is a full bucket.
func Bursting(baseline, peak, capacity float64) Limit {
	if peak <= baseline {
		return Fixed(baseline)
	}
	return Limit{baseline, peak, capacity, capacity}
}

// Lasting is a full bucket that holds its peak for so many seconds.
func Lasting(baseline, peak, seconds float64) Limit {
	return Bursting(baseline, peak, (peak-baseline)*seconds)
}

// StartAt sets the balance, unless percent is nil.
func (l *Limit) StartAt(percent *float64) {
	if percent != nil {
		l.tokens = l.Capacity * *percent / 100
	}
}

// Allows is the most that the next minute can average.
func (l *Limit) Allows() float64 { return min(l.Peak, l.Baseline+l.tokens/60) }

// Holds reports whether the limit is below a rate.
func (l *Limit) Holds(rate float64) bool { return l.Allows() < rate*(1-rounding) }

// Drained reports whether it is the balance, and not the peak, that sets what is allowed.
func (l *Limit) Drained() bool { return l.Allows() < l.Peak }

// Spend runs one minute at a rate.
func (l *Limit) Spend(rate float64) {
	if l.Capacity > 0 {
		l.tokens = min(max(l.tokens+(l.Baseline-rate)*60, 0), l.Capacity)
	}
}

// Percent is the balance, or NaN for a limit that has none.
func (l *Limit) Percent() float64 { return 100 * l.tokens / l.Capacity }

// Sample is one minute of the limit's chart.
func (l *Limit) Sample(demand, served float64) account.Sample {
	sample := account.Sample{Level: l.Percent(), Demand: demand, Served: served, Sustained: l.Baseline}
	if math.IsInf(l.Baseline, 1) {
		sample.Sustained = math.NaN()
	}
	return sample
}

// Hardware is the EC2 type that a node type is named after. An unknown one has two vCPUs and no other limit.
func Hardware(nodeType resource.NodeType) resource.InstanceType {
	if twin, known := typetable.FindCommon(nodeType.InstanceType()); known {
		return twin
	}
	return resource.InstanceType{VCPUs: 2}
}

var creditsPerHour = map[resource.TypeName]float64{
	"t2.micro": 6, "t2.small": 12, "t2.medium": 24,
	"t3.micro": 12, "t3.small": 24, "t3.medium": 24,
	"t4g.micro": 12, "t4g.small": 24, "t4g.medium": 24,
}

// CPU is a node's CPU, in vCPUs. A burstable one is in standard mode, and holds a day's credits.
type CPU struct{ Limit }

// NewCPU has a full balance.
func NewCPU(hardware resource.InstanceType) CPU {
	perHour, burstable := creditsPerHour[hardware.Name]
	if !burstable {
		return CPU{Fixed(float64(hardware.VCPUs))}
	}
	return CPU{Bursting(perHour/60, float64(hardware.VCPUs), perHour*24*60)}
}

// Credits is the balance in vCPU-minutes.
func (c *CPU) Credits() float64 { return c.tokens / 60 }

// Run serves a minute's demand, notes any throttling on the record, and returns the vCPUs that were used.
func (c *CPU) Run(record *account.Record, vcpus float64) float64 {
	switch {
	case c.Holds(vcpus) && c.Drained():
		record.Throttle(settings.CPUCredits)
	case c.Holds(vcpus):
		record.Throttle(settings.CPUCeiling)
	}
	used := min(vcpus, c.Allows())
	c.Spend(used)
	return used
}

// CPUChart traces vCPUs.
func CPUChart() account.Chart {
	return account.Chart{
		Meter:  resource.Meter{Level: "CPU credit balance", Rate: "CPU of a node", Unit: "vCPUs", Per: 1},
		Limits: []settings.Limit{settings.CPUCredits, settings.CPUCeiling},
	}
}
