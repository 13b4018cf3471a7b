package loop

import (
	"testing"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
)

// At 80% for 10 hours a day and otherwise 5%, a t3.medium averages 36.25% against its baseline of 20%. That is $11.86
// a month on top of $30.37, and 80% all month would be $43.80.
func TestANoticeAtTheBusyHourPricesTheDailyCycleAndTheBudgetThePeak(t *testing.T) {
	o := simtest.Run(t, "duration: 1h\nhistory: 9d"+anyTime+`
instances:
  - {id: $I1, type: t3.medium, credit_mode: standard, tags: $AUTO, load: {cpu_pct: {every: 24h,
      steps: [{at: 0h, value: 80}, {at: 5h, value: 5}, {at: 19h, value: 80}]}}}`)
	p := o.Casefiles[0].Plan
	want(t, "the price", (p.After.MonthlyUSD - p.Before.MonthlyUSD).Cents(), resource.USD(11.86))
	want(t, "the budget's forecast", p.BudgetedUSD().Cents(), resource.USD(43.80))
	o.WantNotice("$42.23 as t3.medium unlimited at the demand of the last 7 days, and at most $88.77")
}
