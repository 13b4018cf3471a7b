package sim

import (
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/burstguard/burstguard/shared/internal/model/command"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	maxReceives        = 5
	messagesPerRequest = 10

	// Operator is the SenderId of commands, in the form that SQS gives an assumed role.
	Operator    = "AROASIMULATEDOPERATOR:operator"
	eventBridge = "AIDASIMULATEDEVENTBUS"
)

var visibilityTimeout = time.Second *
	time.Duration(6*settings.TriageFunction.TimeoutSeconds()+settings.EventFeed().WindowSeconds)

// queue is an SQS queue with the event source mapping that feeds it to triage.
type queue struct {
	name string
	settings.Feed
	visible []*message
	// gathering holds while the window is open, and running counts the batches that triage has.
	gathering bool
	running   int
}

type message struct {
	id, body, sender string
	sentAt           time.Time
	receives         int
}

// SendEvent puts any text on the event queue.
func (w *World) SendEvent(body []byte) {
	w.Meter.Queued(1)
	w.send(&w.events, body, eventBridge)
}

// SendCommand puts an operator's command on the command queue.
func (w *World) SendCommand(c command.Command) {
	body, _ := json.Marshal(c) // a command holds only text
	w.Meter.Queued(1)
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
	q.visible = append(q.visible, m)
	if len(q.visible) > 1 {
		return
	}
	q.gathering = true
	w.After(time.Duration(q.WindowSeconds)*time.Second, func() {
		q.gathering = false
		w.drain(q)
	})
}

// drain hands out batches while the queue's concurrency allows. Unless calls take time, each ends before the next.
func (w *World) drain(q *queue) {
	for len(q.visible) > 0 && !q.gathering && q.running < q.Concurrency {
		size := min(len(q.visible), q.BatchSize)
		batch := q.visible[:size:size]
		q.visible = q.visible[size:]
		q.running++
		w.spawn(func() {
			w.deliver(q, batch)
			if q.running--; q.running == q.Concurrency-1 {
				w.After(0, func() { w.drain(q) })
			}
		})
	}
}

func (w *World) deliver(q *queue, batch []*message) {
	w.Meter.Queued(2 * ((len(batch) + messagesPerRequest - 1) / messagesPerRequest)) // to receive, and to delete
	var event events.SQSEvent
	for _, m := range batch {
		m.receives++
		event.Records = append(event.Records, events.SQSMessage{
			MessageId:         m.id,
			ReceiptHandle:     w.NewID(),
			Body:              m.body,
			MessageAttributes: map[string]events.SQSMessageAttribute{},
			EventSource:       "aws:sqs",
			EventSourceARN:    account.Stack.ARN("sqs", q.name),
			AWSRegion:         account.Region,
			Attributes: map[string]string{
				"SenderId":                m.sender,
				"SentTimestamp":           strconv.FormatInt(m.sentAt.UnixMilli(), 10),
				"ApproximateReceiveCount": strconv.Itoa(m.receives),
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
