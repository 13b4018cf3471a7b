package physics

import (
	"strings"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Credits earned per hour, by size, from the EC2 User Guide's table of burstable types.
var (
	t2Earnings = map[string]float64{
		"nano": 3, "micro": 6, "small": 12, "medium": 24, "large": 36, "xlarge": 54, "2xlarge": 81.6,
	}
	t3Earnings = map[string]float64{
		"nano": 6, "micro": 12, "small": 24, "medium": 24, "large": 36, "xlarge": 96, "2xlarge": 192,
	}
)

const (
	launchCreditsPerVCPU = 30
	// hover is what a drained balance reads: EC2 eases the CPU down, so the metric never reaches zero.
	hover = 0.015

	flexBaseline    = 0.4
	flexWindow      = 24 * 60
	flexBurstsInDay = flexWindow * 95 / 100
)

// CPU is an instance's processors. Work is counted in vCPU-minutes, which are also credits.
type CPU struct {
	vcpus     float64
	t2        bool
	unlimited bool
	earned    tank
	launch    float64
	surplus   float64
	flex      *flexHistory
}

// CPUMinute is what one minute did.
type CPUMinute struct {
	Served  float64
	Charged float64 // surplus credits billed
	Limit   Limits
}

// NewCPU returns the CPU of a type, in standard mode and with no credits.
func NewCPU(t resource.InstanceType) *CPU {
	cpu := &CPU{vcpus: float64(t.VCPUs), t2: t.Name.Family() == "t2"}
	if t.Name.Flex() {
		cpu.flex = &flexHistory{}
	}
	if t.Burstable {
		_, size, _ := strings.Cut(string(t.Name), ".")
		perHour := t3Earnings[size]
		if cpu.t2 {
			perHour = t2Earnings[size]
		}
		cpu.earned = tank{size: 24 * perHour, inflow: perHour / 3600}
	}
	return cpu
}

// DefaultCreditMode is the mode of a burstable instance that was never given one.
func DefaultCreditMode(name resource.TypeName) resource.CreditMode {
	if name.Family() == "t2" {
		return resource.Standard
	}
	return resource.Unlimited
}

// Burstable reports whether the CPU runs on credits.
func (c *CPU) Burstable() bool { return c.earned.size > 0 }

// Unlimited reports whether the CPU borrows when its credits run out.
func (c *CPU) Unlimited() bool { return c.unlimited }

// Cap is the most credits that can be earned and kept.
func (c *CPU) Cap() float64 { return c.earned.size }

// LaunchCredits is what a start grants in standard mode.
func (c *CPU) LaunchCredits() float64 {
	if !c.t2 {
		return 0
	}
	return launchCreditsPerVCPU * c.vcpus
}

// Balance is the credits in hand, launch credits included.
func (c *CPU) Balance() float64 { return c.earned.level + c.launch }

// ReportedBalance is the balance as CloudWatch shows it.
func (c *CPU) ReportedBalance() float64 {
	if c.unlimited {
		return c.Balance()
	}
	return max(c.Balance(), hover)
}

// Surplus is the credits borrowed and not yet repaid or billed.
func (c *CPU) Surplus() float64 { return c.surplus }

// SetBalance replaces the credits in hand. Whatever is over the cap counts as launch credits.
func (c *CPU) SetBalance(credits float64) {
	c.earned.level = min(credits, c.earned.size)
	c.launch = credits - c.earned.level
}

// Owe replaces the credits in hand with a debt, if there is one.
func (c *CPU) Owe(credits float64) {
	if credits > 0 {
		c.earned.level, c.surplus = 0, credits
	}
}

// SetMode switches the credit mode and returns the surplus credits billed for it.
func (c *CPU) SetMode(mode resource.CreditMode) (charged float64) {
	c.unlimited = mode == resource.Unlimited && c.Burstable()
	if c.unlimited {
		c.launch = 0
		return 0
	}
	charged, c.surplus = c.surplus, 0
	return charged
}

// Stop returns the surplus credits billed for a stop.
func (c *CPU) Stop() (charged float64) {
	if c.t2 {
		c.SetBalance(0)
	}
	charged, c.surplus = c.surplus, 0
	return charged
}

// Start grants launch credits where they are due.
func (c *CPU) Start() {
	if !c.unlimited {
		c.launch = c.LaunchCredits()
	}
}

// Step runs one minute with that much work wanted.
func (c *CPU) Step(want float64) CPUMinute {
	work := grant{amount: want}
	work.holdTo(c.vcpus, CPUCeiling)
	var charged float64
	switch {
	case c.flex != nil:
		c.flex.step(&work, flexBaseline*c.vcpus)
	case c.unlimited:
		charged = c.borrow(work.amount)
	case c.Burstable():
		c.spend(&work)
	}
	return CPUMinute{Served: work.amount, Charged: charged, Limit: work.limit}
}

func (c *CPU) borrow(credits float64) (charged float64) {
	net := c.earned.supply(minute) - c.surplus - credits
	c.earned.level = min(c.earned.size, max(net, 0))
	c.surplus = min(c.earned.size, max(-net, 0))
	return max(-net-c.earned.size, 0)
}

// spend uses launch credits first, and earnings that overflow meanwhile are lost.
func (c *CPU) spend(work *grant) {
	var free, freeSeconds float64
	if c.launch > 0 && work.amount > 0 {
		free = min(c.launch, work.amount)
		freeSeconds = minute * free / work.amount
		c.launch -= free
		c.earned.draw(0, freeSeconds)
	}
	work.holdTo(free+c.earned.supply(minute-freeSeconds), CPUCredits)
	c.earned.draw(work.amount-free, minute-freeSeconds)
}

// flexHistory remembers which minutes of the last day ran above baseline.
type flexHistory struct {
	above [flexWindow]bool
	next  int
	count int
}

func (f *flexHistory) step(work *grant, baseline float64) {
	if f.above[f.next] {
		f.count--
	}
	if f.count >= flexBurstsInDay {
		work.holdTo(baseline, CPUCeiling)
	}
	f.above[f.next] = work.amount > baseline*(1+rounding)
	if f.above[f.next] {
		f.count++
	}
	f.next = (f.next + 1) % flexWindow
}
