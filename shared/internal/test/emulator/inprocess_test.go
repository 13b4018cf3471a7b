package emulator

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/burstguard/burstguard/shared/internal/aws/connect"
	"github.com/burstguard/burstguard/shared/internal/aws/pace"
	"github.com/burstguard/burstguard/shared/internal/engine/handler"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/input/trigger"
	"github.com/burstguard/burstguard/shared/internal/sim"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/settings"
)

// localStack runs the shipped handlers in this process against moto, on a clock that skips the waits. It needs no
// build, and an hour of the stack's time takes seconds.
type localStack struct {
	*account
	ledger   *ledger.Ledger
	handlers map[settings.Function]handler.Handler
	skipped  time.Duration

	mu sync.Mutex // the proxy adds to pending
	// pending are the invocations to come.
	pending []invocation
}

type invocation struct {
	due      time.Time
	function settings.Function
	payload  []byte
	// inMachine means that it is a step of an execution.
	inMachine bool
}

// machineTurn is the part of a step's input and output that the state machine reads.
type machineTurn struct {
	Function    settings.Function `json:"function"`
	Done        bool              `json:"done"`
	WaitSeconds int               `json:"wait_seconds"`
}

func (a *account) deployLocally(settingsText string) *localStack {
	t := a.t
	deployed, err := settings.Parse(settings.FileName, []byte(settingsText))
	check(t, err)
	s := &localStack{account: a, ledger: ledger.New(&ledger.Memory{})}
	s.handlers = map[settings.Function]handler.Handler{}
	for _, function := range settings.Functions() {
		config := a.config.Copy()
		config.Credentials = credentials.NewStaticCredentialsProvider(functionName(function), "testing", "")
		s.handlers[function] = sim.NewHandler(observe.Deps{
			Function: function, Settings: deployed, Stack: stack, AWS: connect.Source{Config: config},
			Ledger: s.ledger, Clock: pace.Clock{Now: s.now}, Log: slog.New(slog.DiscardHandler), Version: "emulated",
		})
	}
	for _, queue := range []string{stack.EventQueue(), stack.DeadLetterQueue()} {
		_, err := a.sqs.CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: &queue})
		check(t, err)
	}
	for _, topic := range []string{stack.NoticeTopic(), stack.UrgentTopic()} {
		_, err := sns.NewFromConfig(a.config).CreateTopic(t.Context(), &sns.CreateTopicInput{Name: &topic})
		check(t, err)
	}
	trail := &cloudwatchlogs.CreateLogGroupInput{LogGroupName: new(stack.AuditLog())}
	_, err = cloudwatchlogs.NewFromConfig(a.config).CreateLogGroup(t.Context(), trail)
	check(t, err)
	a.proxy.fill("events:PutEvents", s.putEvents)
	a.proxy.fill("states:StartExecution", s.startExecution)
	return s
}

func (s *localStack) patrol() {
	rule := stack.ARN("events", "rule/"+stack.Name+"-schedule")
	event := busEvent("patrol", "aws.events", "Scheduled Event", "{}", rule)
	s.add(invocation{function: settings.PatrolFunction, payload: event})
	check(s.t, s.sleep(s.t.Context(), 0))
}

func busEvent(id, source, detailType, detail string, resources ...string) []byte {
	encoded, _ := json.Marshal(events.EventBridgeEvent{ // the detail is JSON
		Version: "0", ID: id, Source: source, DetailType: detailType, AccountID: stack.Account, Region: stack.Region,
		Time: time.Now().UTC(), Resources: resources, Detail: json.RawMessage(detail),
	})
	return encoded
}

func (s *localStack) now() time.Time { return time.Now().Add(s.skipped) }

func (s *localStack) add(next invocation) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pending = append(s.pending, next)
}

// enqueue hands an event to triage as the event queue would.
func (s *localStack) enqueue(event []byte) {
	batch, _ := json.Marshal(events.SQSEvent{Records: []events.SQSMessage{{ // it holds only text
		MessageId: fmt.Sprint("message-", time.Now().UnixNano()), Body: string(event), EventSource: "aws:sqs",
		EventSourceARN: stack.ARN("sqs", stack.EventQueue()), AWSRegion: stack.Region,
	}}})
	s.add(invocation{function: settings.TriageFunction, payload: batch})
}

// putEvents plays the rule for manual events.
func (s *localStack) putEvents(c call) (reply, error) {
	var put struct {
		Entries []struct{ Source, DetailType, Detail, EventID string }
	}
	if err := json.Unmarshal(c.body, &put); err != nil {
		return reply{}, err
	}
	entry := put.Entries[0]
	answer, err := s.proxy.forward(c)
	if err != nil || entry.Source != trigger.ManualSource {
		return answer, err
	}
	if err := json.Unmarshal(answer.body, &put); err != nil {
		return reply{}, err
	}
	s.enqueue(busEvent(put.Entries[0].EventID, entry.Source, entry.DetailType, entry.Detail))
	return answer, nil
}

func (s *localStack) startExecution(c call) (reply, error) {
	var start struct{ Input string }
	var first machineTurn
	if err := json.Unmarshal(c.body, &start); err != nil {
		return reply{}, err
	}
	if err := json.Unmarshal([]byte(start.Input), &first); err != nil {
		return reply{}, err
	}
	s.add(invocation{function: first.Function, payload: []byte(start.Input), inMachine: true})
	return canned(http.StatusOK, `{"executionArn":"emulator","startDate":0}`)(c)
}

// sleep skips ahead, and runs what has come due.
func (s *localStack) sleep(ctx context.Context, d time.Duration) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.skipped += d
	s.mu.Lock()
	waiting := s.pending
	s.pending = nil
	s.mu.Unlock()
	for _, next := range waiting {
		if next.due.After(s.now()) {
			s.add(next)
			continue
		}
		output, err := s.handlers[next.function](s.t.Context(), next.payload)
		var turn machineTurn
		switch {
		case err != nil:
			s.t.Errorf("%s failed: %v", next.function, err)
		case next.inMachine:
			if check(s.t, json.Unmarshal(output, &turn)); !turn.Done {
				due := s.now().Add(time.Duration(turn.WaitSeconds) * time.Second)
				s.add(invocation{due: due, function: turn.Function, payload: output, inMachine: true})
			}
		}
	}
	return nil
}
