package settings

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Budget says what to do when AWS Budgets reports to the stack's budget topic. It is off unless present.
type Budget struct {
	// MonthlyUSD, if set, has the stack create a budget of that much for the account.
	MonthlyUSD float64 `yaml:"monthly_usd,omitempty"`
	// NonProduction lists, by tag key, the exact values that mark an instance as one that may be stopped for money.
	NonProduction map[string][]string `yaml:"non_production,omitempty"`
}

// BudgetTopic is the name of the topic that takes AWS Budgets' notifications.
func (s Stack) BudgetTopic() string { return s.Name + "-budget" }

// MayStop reports whether the tags call an instance non-production. It compares exactly, as IAM will.
func (b *Budget) MayStop(tags map[string]string) bool {
	if b == nil {
		return false
	}
	for key, values := range b.NonProduction {
		if value, tagged := tags[key]; tagged && slices.Contains(values, value) {
			return true
		}
	}
	return false
}

func (b *Budget) check(c *checker) {
	if b == nil {
		return
	}
	atLeast(c, "budget.monthly_usd", b.MonthlyUSD, 0)
	for _, key := range slices.Sorted(maps.Keys(b.NonProduction)) {
		path, values := "budget.non_production."+key, b.NonProduction[key]
		usersOwn := strings.TrimSpace(key) != "" && !strings.HasPrefix(key, "burstguard:")
		c.require(usersOwn, path, "name a tag of your own, as in env: [dev, test]")
		c.require(len(values) > 0, path, "lists no value; write them as in env: [dev, test]")
		c.require(!strings.Contains(key+strings.Join(values, ""), "*"), path,
			"takes no wildcard, so that production cannot match by accident; list each value")
	}
}

// budgetRights reach only instances with a non-production tag, so IAM also keeps production from being stopped.
func (s *Settings) budgetRights(stack Stack) []Statement {
	if !s.Enables(BudgetStop) {
		return nil
	}
	var rights []Statement
	for i, key := range slices.Sorted(maps.Keys(s.Budget.NonProduction)) {
		stop := allow(fmt.Sprint("StopForBudget", i+1), anyInstance(stack), "ec2:StopInstances", "ec2:StartInstances")
		nonProduction := equals("aws:ResourceTag/"+key, s.Budget.NonProduction[key]...)
		rights = append(rights, stop.when(enrolled(), nonProduction))
	}
	return rights
}
