package plan

import (
	"fmt"
	"math"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	// A reading needs leastMetered of metrics since the first aid, the newest no older than meterStale.
	leastMetered = 20 * time.Minute
	meterStale   = 30 * time.Minute
	// An instance that has not been started for longStop is not one that is off each night.
	longStop = 3 * resource.Day
)

// ReadMeter works out what an instance's first aid has cost and will cost. Without metrics the last reading stands,
// and the budget holds the worst case for the time since.
func ReadMeter(o diagnose.Observation, aid casefile.Change) casefile.Meter {
	cpu, _ := catalog.Credits(o.Instance.Type, o.Instance.Platform)
	worst := monthlySurplus(cpu, float64(cpu.VCPUs))
	meter := casefile.Meter{Case: aid.Case, ForecastUSD: worst, ChargedUntil: aid.At, ReadAt: o.Now}
	if last := o.Record(o.Subject).Meter; last != nil {
		meter = *last
	}
	if o.Instance.State == resource.Stopped {
		if o.Now.Sub(o.Instance.StartedAt) > longStop {
			return meter.Stopped(o.Now)
		}
		return meter
	}
	day := o.CPU().History.Since(o.Now.Add(-resource.Day))
	aided := day.Since(aid.At)
	owed, reported := history(o, resource.SurplusBalance).Latest()
	if aided.Covered() < leastMetered || !reported || o.Now.Sub(owed.At) > meterStale {
		return meter
	}
	// A few busy hours may be the day's one burst, so only the whole day can raise the forecast. They can lower it.
	forecast := max(monthlySurplus(cpu, day.Mean()), min(monthlySurplus(cpu, aided.Mean()), meter.ForecastUSD))
	meter.ForecastUSD, meter.RiskUSD = forecast, (worst - forecast).Cents()
	meter.OwedUSD = resource.USD(cpu.SurplusCost(owed.Value))
	addCharges(&meter, o, cpu)
	meter.ReadAt = o.Now
	return meter
}

// addCharges adds what AWS has charged since the last reading, within this month.
func addCharges(meter *casefile.Meter, o diagnose.Observation, cpu bucket.CPU) {
	start := casefile.MonthStart(o.Now)
	if meter.ReadAt.Before(start) {
		meter.ChargedUSD = 0
	}
	if meter.ChargedUntil.Before(start) {
		meter.ChargedUntil = start
	}
	if oldest := o.Now.Add(-diagnose.HistorySpan); meter.ChargedUntil.Before(oldest) {
		meter.ChargedUSD += meter.ForecastUSD * casefile.Months(oldest.Sub(meter.ChargedUntil))
		meter.ChargedUntil = oldest
	}
	if charged := history(o, resource.SurplusCharged).Since(meter.ChargedUntil).Trimmed(); len(charged.Values) > 0 {
		meter.ChargedUSD += resource.USD(cpu.SurplusCost(charged.Load().Total()))
		meter.ChargedUntil = charged.End()
	}
}

func history(o diagnose.Observation, metric resource.Metric) resource.Series {
	return o.Signals[diagnose.SignalKey{Resource: o.Subject, Metric: metric}].History
}

// monthlySurplus is what a month at a mean use of that many vCPUs costs in surplus credits.
func monthlySurplus(cpu bucket.CPU, vcpus float64) resource.USD {
	if cpu.VCPUs == 0 || math.IsNaN(vcpus) {
		return 0
	}
	return resource.USD(cpu.HourlySurplusCost(vcpus/float64(cpu.VCPUs)) * resource.HoursPerMonth).Cents()
}

// TakeBackFirstAid plans to return an instance to standard credits, for a reason that follows "because".
func TakeBackFirstAid(
	prices catalog.Prices, instance resource.Instance, meter casefile.Meter, because string,
) casefile.Plan {
	standard := listOption(prices, instance.Config())
	standard.Config.CreditMode = resource.Standard
	p := casefile.Plan{
		Action: settings.Unlimited,
		Before: casefile.Option{
			Config: instance.Config(), Relief: standard.Relief,
			MonthlyUSD:   (standard.MonthlyUSD + meter.ForecastUSD).Cents(),
			WorstCaseUSD: (standard.MonthlyUSD + meter.ForecastUSD + meter.RiskUSD).Cents(),
		},
		After: standard,
		Notes: []string{
			"it can be throttled again, and gets first aid again when the budget has room; " +
				"raise the limit to make some",
		},
	}
	p.Summary = fmt.Sprintf("go back to standard credits, because %s; its surplus credits come to %s a month",
		because, meter.ForecastUSD)
	Input{Market: Market{Prices: prices}}.disclosePrices(&p)
	return p
}

// TakeBackTemplate plans the opposite of a template's switch to unlimited credits, for a reason that follows "because".
func TakeBackTemplate(switched casefile.Plan, because string) casefile.Plan {
	return casefile.Plan{
		Action: settings.UpdateTemplate, Before: switched.After, After: switched.Before, Members: switched.Members,
		Summary: "launch new members on standard credits again, because " + because,
		Notes:   []string{"running members keep their credit mode, unless a case of their own takes it back"},
	}
}
