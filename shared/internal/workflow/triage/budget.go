package triage

import (
	"context"
	"fmt"

	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/input/trigger"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/notify"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/settings"
)

// whyIgnoreAlert says why a budget notification is not to be acted on, or nothing if it is.
func (t Triage) whyIgnoreAlert(event trigger.Trigger) string {
	switch now := t.Now(); {
	case t.Settings.Budget == nil:
		return "the settings have no budget section"
	case event.Alert.Topic != t.Stack.ARN("sns", t.Stack.BudgetTopic()):
		return "it did not come through the stack's budget topic"
	case now.Sub(event.Time) > resource.Day || !now.Before(casefile.MonthEnd(event.Time)):
		return "it is more than a day old, or of last month"
	}
	return ""
}

// budgetAlert holds back the fixes that add cost and, for money really spent, stops what is not production. Each part
// can be repeated, so the receipt comes last.
func (t Triage) budgetAlert(ctx context.Context, event trigger.Trigger) error {
	var fresh bool
	err := t.Ledger.Update(ctx, func(tx *ledger.Tx) (err error) {
		fresh, err = tx.Unreceived(event.ID)
		if !fresh || err != nil {
			return err
		}
		fleet, err := tx.Fleet()
		if err != nil {
			return err
		}
		// A resume sent since the alert overrides it.
		fresh = fleet.Paused != nil || !fleet.CommandAt.After(event.Time)
		if fresh {
			fleet.OverBudget = &casefile.Halt{At: t.Now(), Reason: event.Alert.String(), Told: true}
		}
		return nil
	})
	if !fresh || err != nil {
		return err
	}
	text := fmt.Sprintf("%s. Fixes that add cost are held back until the month ends; "+
		"`burstguard status` lists those to approve, and `burstguard resume` lets all through.", event.Alert)
	if event.Alert.Actual {
		opened, err := t.stopNonProduction(ctx)
		if err != nil {
			return err
		}
		text += fmt.Sprintf(" Cases to stop a non-production instance: %d.", opened)
	}
	if err := t.Notify(ctx, notify.About("", "a budget alert is in force", text)); err != nil {
		return err
	}
	return t.Ledger.Update(ctx, func(tx *ledger.Tx) error { return tx.Receive(event.ID, t.Now(), text) })
}

func (t Triage) stopNonProduction(ctx context.Context) (opened int, err error) {
	enrolled, err := t.EC2.InstancesTagged(ctx, settings.TagMode)
	if err != nil {
		return 0, err
	}
	for _, listed := range enrolled {
		mode := t.Settings.TermsFor(listed.Tags).ModeFor(settings.BudgetStop)
		if listed.State != resource.Running || mode == settings.Off || !t.Settings.Budget.MayStop(listed.Tags) {
			continue
		}
		instance, _, err := t.EC2.Instance(ctx, listed.ID)
		var prices catalog.Prices
		if err == nil {
			prices, err = t.EC2.PricesOf(ctx, instance, nil)
		}
		var filed bool
		if err == nil {
			filed, err = t.file(ctx, &casefile.Case{
				Resource: instance.ID, Subject: instance.ID,
				Action: settings.BudgetStop, Origin: casefile.FromBudget, Ordered: true,
				Plan:  plan.StopForBudget(prices, instance),
				Topic: fmt.Sprintf("%s in %s", settings.BudgetStop, mode),
			})
		}
		if err = unlessGone(err); err != nil {
			return opened, err
		}
		if filed {
			opened++
		}
	}
	return opened, nil
}
