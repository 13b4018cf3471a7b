// Package notify words and sends burstguard's messages to people.
package notify

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/cloud"
	"github.com/burstguard/burstguard/shared/internal/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// maxSubject is SNS's limit, less one.
const maxSubject = 99

// Send publishes a notice to the stack's topic, or to the one that pages if it is urgent.
func Send(ctx context.Context, clients cloud.Clients, stack settings.Stack, notice casefile.Notice) error {
	topic := stack.Topic()
	if notice.Urgent {
		topic = stack.UrgentTopic()
	}
	subject := strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' {
			return '?' // SNS takes only printable ASCII here
		}
		return r
	}, stack.Name+": "+notice.Subject)
	return clients.Publish(ctx, stack.ARN("sns", topic), subject[:min(len(subject), maxSubject)], notice.Text, notice.Resource)
}

// About is a notice that belongs to no case.
func About(id resource.ID, subject, text string) casefile.Notice {
	if id != "" {
		subject, text = string(id)+" "+subject, string(id)+": "+text
	}
	return casefile.Notice{Resource: id, Subject: subject, Text: text}
}

// Page is a notice that wakes somebody.
func Page(id resource.ID, subject, text string) casefile.Notice {
	notice := About(id, subject, text+"\nSee docs/runbook.md.")
	notice.Urgent = true
	return notice
}

// OfCase tells where a case stands: the finding, the plan, its cost and downtime, and what a person can do next.
func OfCase(c *casefile.Case) casefile.Notice {
	var text strings.Builder
	line := func(label, format string, args ...any) {
		fmt.Fprintf(&text, "\n%s: %s", label, fmt.Sprintf(format, args...))
	}
	fmt.Fprintf(&text, "%s: %s is %s: %s", c.Resource, c.Action, c.State, c.Reason)
	if c.Finding.Summary != "" {
		line("Finding", "%s: %s (%s confidence)", c.Finding.Limit, c.Finding.Summary, c.Finding.Confidence)
	}
	if !strings.Contains(c.Reason, c.Plan.Summary) {
		line("Plan", "%s", c.Plan.Summary)
	}
	if c.Plan.After.Config != (resource.Config{}) && c.Limit != settings.Quota {
		line("Cost", "%s a month as %s, %s as %s", c.Plan.Before.MonthlyUSD, c.Plan.Before.Config, c.Plan.After.MonthlyUSD, c.Plan.After.Config)
	}
	switch downtime := time.Duration(c.Progress.DowntimeSeconds) * time.Second; {
	case downtime > 0:
		line("Downtime", "%s", resource.Span(downtime))
	case c.Stops() && c.Progress.DownAt.IsZero() && c.State.Open():
		line("Downtime", "one stop and start")
	}
	for _, note := range c.Plan.Notes {
		line("Note", "%s", note)
	}
	switch {
	case c.State == casefile.AwaitingApproval:
		line("Next", "burstguard approve %[1]s, or burstguard reject %[1]s", c.ID)
	case c.Undoable():
		line("Undo", "burstguard undo %s", c.ID)
	}
	line("Details", "burstguard show %s", c.ID)
	return casefile.Notice{Resource: c.Resource, Subject: fmt.Sprintf("%s %s %s", c.Resource, c.Action, c.State), Text: text.String()}
}
