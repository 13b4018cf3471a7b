package sim

import (
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/burstguard/burstguard/shared/internal/command"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	batchSize        = 10
	maxReceives      = 5
	eventBatchWindow = 5 * time.Second

	// Operator is the SenderId of commands, in the form that SQS gives an assumed role.
	Operator    = "AROASIMULATEDOPERATOR:operator"
	eventBridge = "AIDASIMULATEDEVENTBUS"
)

var visibilityTimeout = 6*time.Duration(settings.TriageFunction.TimeoutSeconds())*time.Second + eventBatchWindow

// queue is an SQS queue with the event source mapping that feeds it to triage.
type queue struct {
	name    string
	window  time.Duration
	visible []*message
}

type message struct {
	id, body, sender string
	sentAt           time.Time
	receives         int
}

// SendEvent puts any text on the event queue.
func (w *World) SendEvent(body []byte) { w.send(&w.events, body, eventBridge) }

// SendCommand puts an operator's command on the command queue.
func (w *World) SendCommand(c command.Command) {
	body, _ := json.Marshal(c) // a command holds only text
	w.send(&w.commands, body, Operator)
}

func (w *World) send(q *queue, body []byte, sender string) {
	w.show(q, &message{id: w.NewID(), body: string(body), sender: sender, sentAt: w.Now()})
}

func (w *World) show(q *queue, m *message) {
	if m.receives == maxReceives {
		w.DeadLetter(m.body)
		return
	}
	if q.visible = append(q.visible, m); len(q.visible) > 1 {
		return
	}
	w.After(q.window, func() {
		waiting := q.visible
		q.visible = nil
		for batch := range slices.Chunk(waiting, batchSize) {
			w.deliver(q, batch)
		}
	})
}

func (w *World) deliver(q *queue, batch []*message) {
	var event events.SQSEvent
	for _, m := range batch {
		m.receives++
		event.Records = append(event.Records, events.SQSMessage{
			MessageId: m.id, ReceiptHandle: w.NewID(), Body: m.body, MessageAttributes: map[string]events.SQSMessageAttribute{},
			EventSource: "aws:sqs", EventSourceARN: account.Stack.ARN("sqs", q.name), AWSRegion: account.Region,
			Attributes: map[string]string{
				"SenderId": m.sender, "SentTimestamp": strconv.FormatInt(m.sentAt.UnixMilli(), 10), "ApproximateReceiveCount": strconv.Itoa(m.receives),
			},
		})
	}
	payload, _ := json.Marshal(event) // the records hold only text
	failed := batch
	if reply, err := w.Invoke(w.ctx, settings.TriageFunction, payload); err == nil {
		failed = reportedFailures(reply, batch)
	}
	for _, m := range failed {
		w.After(visibilityTimeout, func() { w.show(q, m) })
	}
}

// reportedFailures fails the whole batch on a reply that Lambda could not make sense of.
func reportedFailures(reply []byte, batch []*message) []*message {
	var response events.SQSEventResponse
	if len(reply) > 0 && json.Unmarshal(reply, &response) != nil {
		return batch
	}
	var failed []*message
	for _, failure := range response.BatchItemFailures {
		i := slices.IndexFunc(batch, func(m *message) bool { return m.id == failure.ItemIdentifier })
		if i < 0 {
			return batch
		}
		if !slices.Contains(failed, batch[i]) {
			failed = append(failed, batch[i])
		}
	}
	return failed
}
