package plan

import (
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// StopForBudget plans to stop an instance and leave it so. Its volumes are still paid for.
func StopForBudget(prices catalog.Prices, instance resource.Instance) casefile.Plan {
	stopped := casefile.Option{Config: instance.Config()}
	stopped.Config.Stopped, stopped.Relief = true, Market{Prices: prices}.relief("")
	p := casefile.Plan{Action: settings.BudgetStop, Before: listOption(prices, instance.Config()), After: stopped}
	p.Summary = "stop this non-production instance and leave it stopped, " + priceChange(p.Before, p.After)
	Input{Market: Market{Prices: prices}}.disclosePrices(&p)
	return p
}
