package plan

import (
	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/catalog"
	"github.com/burstguard/burstguard/shared/internal/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// StopForBudget plans to stop an instance and leave it so. Its volumes are still paid for.
func StopForBudget(prices catalog.Prices, instance resource.Instance) casefile.Plan {
	hourly, _ := prices.Hourly(instance.Type)
	monthly, stopped := (hourly * resource.HoursPerMonth).Cents(), instance.Config()
	stopped.Stopped = true
	p := casefile.Plan{
		Action: settings.BudgetStop, After: casefile.Option{Config: stopped},
		Before: casefile.Option{Config: instance.Config(), MonthlyUSD: monthly, WorstCaseUSD: monthly},
	}
	p.Summary = "stop this non-production instance and leave it stopped, " + priceChange(p.Before, p.After)
	Input{Market: Market{Prices: prices}}.disclosePrices(&p)
	return p
}
