package cli

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/burstguard/burstguard/shared/internal/aws/alarms"
	"github.com/burstguard/burstguard/shared/internal/aws/connect"
	"github.com/burstguard/burstguard/shared/internal/sim"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
	"github.com/burstguard/burstguard/shared/settings"
)

// operator runs commands against a simulated account.
type operator struct {
	simtest.World
	t testing.TB
	// reply is what a person types. With none there is no terminal.
	reply string
	// deaf makes the stack leave its queue unread, and ledgerErr fails every read of the ledger.
	deaf      bool
	ledgerErr error
	sent      int
	aws       plumbing
}

func newOperator(t testing.TB, scenario string, elapsed time.Duration) *operator {
	o := &operator{World: simtest.Start(t, scenario), t: t}
	o.aws.o = o
	o.Until(elapsed)
	return o
}

// SendMessage delivers to triage a second later, as the command queue's event source mapping would.
func (o *operator) SendMessage(ctx context.Context, in *sqs.SendMessageInput, _ ...func(*sqs.Options)) (*sqs.SendMessageOutput, error) {
	if want := account.Stack.QueueURL(account.Stack.CommandQueue()); *in.QueueUrl != want {
		o.t.Errorf("sent to %s, want %s", *in.QueueUrl, want)
	}
	if err := o.aws.call("sqs:SendMessage", account.Stack.ARN("sqs", account.Stack.CommandQueue())); err != nil {
		return nil, err
	}
	o.sent++
	id := o.NewID()
	payload, err := json.Marshal(events.SQSEvent{Records: []events.SQSMessage{{
		MessageId: id, Body: *in.MessageBody, EventSource: "aws:sqs", EventSourceARN: account.Stack.ARN("sqs", account.Stack.CommandQueue()),
		Attributes: map[string]string{"SenderId": sim.Operator, "SentTimestamp": strconv.FormatInt(o.Now().UnixMilli(), 10)},
	}}})
	if !o.deaf {
		o.After(time.Second, func() {
			if _, err := o.Invoke(ctx, settings.TriageFunction, payload); err != nil {
				o.t.Error(err)
			}
		})
	}
	return &sqs.SendMessageOutput{MessageId: &id}, err
}

// viewer is the ledger as an operator has it: a write fails the test.
type viewer struct {
	ledger.Store
	o *operator
}

func (v viewer) Get(ctx context.Context, key ledger.Key) (ledger.Item, error) {
	if v.o.ledgerErr != nil {
		return ledger.Item{}, v.o.ledgerErr
	}
	return v.Store.Get(ctx, key)
}

func (v viewer) Commit(context.Context, ...ledger.Item) error {
	v.o.t.Error("the command line wrote to the stack's ledger")
	return nil
}

func (o *operator) connect(context.Context, awsFlags) (*connection, error) {
	o.SetPolicy("approver", o.aws.rights())
	source := o.AWS("approver")
	conn := &connection{
		stack: account.Stack, aws: source, admin: o.aws.clients(), ledger: ledger.New(viewer{o.Ledger(), o}), now: o.Now,
		sleep: func(ctx context.Context, d time.Duration) error { return o.AdvanceTo(ctx, o.Now().Add(d)) },
	}
	conn.standIn(o)
	conn.standIn(stackAlarms{alarms.New(source).API, &o.aws})
	return conn, nil
}

// standIn has a wrapper serve each API whose methods it has.
func (conn *connection) standIn(wrapper connect.StandIn) {
	conn.aws.StandIns = slices.Insert(conn.aws.StandIns, 0, wrapper)
}

// run checks a command's exit code, and that its output, however wrapped, has each of the texts. It returns stdout.
func (o *operator) run(code int, line string, texts ...string) string {
	o.t.Helper()
	var stdout, stderr strings.Builder
	a := &app{stdin: strings.NewReader(o.reply), stdout: &stdout, stderr: &stderr, interactive: o.reply != "", connect: o.connect}
	got := a.run(o.t.Context(), strings.Fields(simtest.Expand(line)))
	o.t.Logf("$ burstguard %s\n%s%s", line, &stderr, &stdout)
	if got != code {
		o.t.Fatalf("%s exited with %d, want %d", line, got, code)
	}
	output := strings.Join(strings.Fields(stderr.String()+" "+stdout.String()), " ")
	for _, text := range texts {
		if !strings.Contains(output, simtest.Expand(text)) {
			o.t.Errorf("%s does not say %q", line, text)
		}
	}
	if bad := misfit(stdout.String()); bad != "" && !strings.Contains(line, "--json") && !strings.Contains(line, "--csv") {
		o.t.Errorf("%s prints a line that does not fit a plain terminal: %q", line, bad)
	}
	return stdout.String()
}

func decoded[T any](t testing.TB, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}
