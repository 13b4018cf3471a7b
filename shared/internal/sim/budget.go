package sim

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/aws/aws-lambda-go/events"

	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/settings"
)

// BudgetAlert is a notification from AWS Budgets, as the stack's budget topic hands it to Lambda.
func (w *World) BudgetAlert(kind scenario.AlertType) []byte {
	text := fmt.Sprintf("AWS Budget Notification %s\nAWS Account %s\n\nBudget Name: monthly\nBudget Type: Cost\nBudgeted Amount: $1,000.00\n"+
		"Alert Type: %[3]s\nAlert Threshold: > $1,000.00\n%[3]s Amount: $1,042.50\n", w.Now().Format("January 2, 2006"), account.Number, strings.ToUpper(string(kind)))
	payload, _ := json.Marshal(events.SNSEvent{Records: []events.SNSEventRecord{{EventSource: "aws:sns", SNS: events.SNSEntity{ // it holds only text and a time
		Type: "Notification", MessageID: w.NewID(), TopicArn: account.Stack.ARN("sns", account.Stack.BudgetTopic()), Timestamp: w.Now(), Message: text,
	}}}})
	return payload
}

// Notify delivers a payload as a topic's subscription does, straight to triage.
func (w *World) Notify(payload []byte) {
	w.After(deliveryTakes, func() { w.invokeAsync(settings.TriageFunction, payload, 0) })
}
