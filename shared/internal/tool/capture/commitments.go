package capture

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/ec2api"
	"github.com/burstguard/burstguard/shared/internal/aws/plansapi"
	"github.com/burstguard/burstguard/shared/internal/family/rds/rdsapi"
	"github.com/burstguard/burstguard/shared/internal/model/catalog/typetable"
	"github.com/burstguard/burstguard/shared/internal/model/commitment"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/sim/billing"
	"github.com/burstguard/burstguard/shared/internal/sim/physics"
	"github.com/burstguard/burstguard/shared/internal/sim/rdssim"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/settings"
)

// describeCommitments states discounts against the simulator's list prices, so that it bills the real fees.
func (c *Capture) describeCommitments(ctx context.Context, hosts []*host) {
	c.out.DiscountPct = c.out.Settings.Commitments.DiscountPct
	if len(c.options.Only) > 0 {
		c.lacks("reservations and Savings Plans", "left out: they cover the whole account, and this is a part of it")
		return
	}
	c.options.Progress("reservations and Savings Plans")
	reserved, err := ec2api.New(c.account.AWS).Reservations(ctx)
	c.failed("Reserved Instances", err)
	for _, r := range reserved {
		c.addReservation(instanceReservation(r))
	}
	reserved, err = rdsapi.New(c.account.AWS).Reservations(ctx)
	c.failed("reserved DB instances", err)
	for _, r := range reserved {
		c.addReservation(databaseReservation(r))
	}
	plans, err := plansapi.New(c.account.AWS).Plans(ctx, c.account.Region)
	c.failed("Savings Plans", err)
	eachOf(ctx, c, "the rates of Savings Plans", plans, func(p commitment.SavingsPlan) error {
		return c.addPlan(ctx, p, hosts)
	})
	c.addDeclared(c.out.Settings.Commitments)
}

// addDeclared bills by the commitments that the settings say other accounts have bought for this one.
func (c *Capture) addDeclared(declared settings.Commitments) {
	for _, r := range declared.Reservations {
		use := commitment.DatabaseUse(resource.DatabaseClass(r.Type), r.Engine, r.MultiAZ)
		use.Count *= float64(r.Count)
		out := databaseReservation(commitment.Reservation{Use: use, End: r.Until})
		if r.Engine == "" {
			use.Zone, use.Platform = r.Zone, resource.Platform(r.Platform).BilledAs()
			if r.Dedicated {
				use.Tenancy = string(scenario.TenancyDedicated)
			}
			out = instanceReservation(commitment.Reservation{Use: use, End: r.Until})
		}
		out.OtherAccount = true
		c.addReservation(out)
	}
	for _, p := range declared.SavingsPlans {
		out := scenario.SavingsPlan{
			Kind: scenario.PlanKind(p.Kind), Family: p.Family, Hourly: resource.USD(p.HourlyUSD),
			Terms: scenario.Terms{DiscountPct: new(p.DiscountPct), Until: until(p.Until), OtherAccount: true},
		}
		if c.fits("a Savings Plan of the settings", scenario.Scenario{SavingsPlans: []scenario.SavingsPlan{out}}) {
			c.out.SavingsPlans = append(c.out.SavingsPlans, out)
		}
	}
}

func (c *Capture) addReservation(r scenario.Reservation) {
	what := fmt.Sprintf("the reservation of %d %s", r.Instances(), r.Type)
	if c.fits(what, scenario.Scenario{Reservations: []scenario.Reservation{r}}) {
		c.out.Reservations = append(c.out.Reservations, r)
	}
}

func until(end time.Time) scenario.End { return scenario.End{At: end.UTC().Truncate(time.Hour)} }

// discountPct is nil, for the simulator's default, where a price is not known.
func discountPct(paid resource.USD, list billing.Use) *float64 {
	if paid <= 0 || list.Hourly <= list.Licence {
		return nil
	}
	share := float64((paid - list.Licence) / (list.Hourly - list.Licence))
	return new(min(max(math.Round(1000*(1-share))/10, 0), 99))
}

// instanceReservation puts a zonal reservation in the one zone where everything simulated runs.
func instanceReservation(r commitment.Reservation) scenario.Reservation {
	out := scenario.Reservation{Type: r.Type, Count: new(int(r.Count)), Tenancy: scenario.Tenancy(r.Tenancy)}
	if r.Platform != resource.Linux {
		out.Platform = r.Platform
	}
	if r.Zone != "" {
		out.Scope = scenario.ScopeZone
	}
	out.Until = until(r.End)
	if kind, known := typetable.Find(r.Type); known {
		out.DiscountPct = discountPct(r.Hourly/resource.USD(r.Count), account.HourOf(kind, r.Platform, out.Tenancy))
	}
	return out
}

// databaseReservation states a Multi-AZ reservation as twice as many Single-AZ ones, where the engine allows that.
func databaseReservation(r commitment.Reservation) scenario.Reservation {
	engine, _, _ := strings.Cut(string(r.Platform), "(")
	if engine == "postgresql" {
		engine = "postgres"
	}
	if r.Tenancy != "" {
		r.Count /= 2
	}
	out := scenario.Reservation{
		Type: r.Type, Count: new(int(r.Count)), Engine: physics.Engine(engine), MultiAZ: r.Tenancy != "",
	}
	out.Until = until(r.End)
	if _, known := scenario.HardwareOf(resource.DatabaseClass(r.Type)); known {
		out.DiscountPct = discountPct(r.Hourly/resource.USD(r.Count), billing.Use{Hourly: rdssim.ListHourly(out)})
	}
	return out
}

func (c *Capture) addPlan(ctx context.Context, p commitment.SavingsPlan, hosts []*host) (err error) {
	what := fmt.Sprintf("the %s Savings Plan of %s an hour", p.Kind, p.Hourly)
	out := scenario.SavingsPlan{Kind: scenario.ComputePlan, Hourly: p.Hourly}
	out.Until = until(p.End)
	switch p.Kind {
	case commitment.InstancePlan:
		out.Kind, out.Family = scenario.InstancePlan, p.Family
	case commitment.DatabasePlan:
		c.lacks(what, "left out: the simulator has no such kind")
		return nil
	}
	if c.fits(what, scenario.Scenario{SavingsPlans: []scenario.SavingsPlan{out}}) {
		out.DiscountPct, err = c.planDiscount(ctx, p, hosts)
		c.out.SavingsPlans = append(c.out.SavingsPlans, out)
	}
	return err
}

// planDiscount is the mean over the running instances that the plan can cover, since a scenario's plan has only one.
func (c *Capture) planDiscount(ctx context.Context, p commitment.SavingsPlan, hosts []*host) (*float64, error) {
	rates := map[commitment.Usage]commitment.Rates{}
	var paid resource.USD
	var list billing.Use
	for _, h := range hosts {
		usage, coverable := commitment.UsageOf(h.Instance)
		if !coverable || h.State != resource.Running || cmp.Or(p.Family, h.Type.Family()) != h.Type.Family() {
			continue
		}
		on := commitment.Usage{Platform: usage.Platform, Tenancy: usage.Tenancy}
		if rates[on] == nil {
			var err error
			if rates[on], err = plansapi.New(c.account.AWS).Rates(ctx, p.ID, c.account.Region, on); err != nil {
				return nil, err
			}
		}
		if rate := rates[on][h.Type]; rate > 0 {
			hour := account.HourOf(h.kind, usage.Platform, scenario.Tenancy(usage.Tenancy))
			paid, list.Hourly, list.Licence = paid+rate, list.Hourly+hour.Hourly, list.Licence+hour.Licence
		}
	}
	return discountPct(paid, list), nil
}
