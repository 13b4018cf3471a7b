package burstguard_test

import (
	"testing"

	"github.com/burstguard/burstguard/infra/burstguard"
	"github.com/burstguard/burstguard/internal/cfntest"
	"github.com/burstguard/burstguard/shared/settings"
)

func TestTheStacksBudgetNotifiesTriageThroughItsTopic(t *testing.T) {
	s := settings.Default()
	s.Budget = &settings.Budget{MonthlyUSD: 4000}
	template, topic := synthesize(t, newStack(t), burstguard.Props{Settings: s}), target.ARN("sns", target.BudgetTopic())
	budget := cfntest.Properties[struct {
		Budget                       struct{ BudgetLimit struct{ Amount float64 } }
		NotificationsWithSubscribers []struct{ Subscribers []struct{ Address string } }
	}](t, template.OfType("AWS::Budgets::Budget")[0])
	if budget.Budget.BudgetLimit.Amount != 4000 || budget.NotificationsWithSubscribers[0].Subscribers[0].Address != topic {
		t.Errorf("the budget is %+v", budget)
	}
	subscription := cfntest.Properties[struct{ TopicArn, Endpoint string }](t, template.OfType("AWS::SNS::Subscription")[0])
	if subscription.TopicArn != topic || subscription.Endpoint != target.ARN("lambda", "function:"+functionName(settings.TriageFunction)) {
		t.Errorf("the subscription is %+v", subscription)
	}
}
