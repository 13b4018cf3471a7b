package selftest

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	eventtypes "github.com/aws/aws-sdk-go-v2/service/eventbridge/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/burstguard/burstguard/internal/awstest"
	"github.com/burstguard/burstguard/shared/internal/aws/alarms"
	"github.com/burstguard/burstguard/shared/internal/aws/connect"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
	"github.com/burstguard/burstguard/shared/internal/tool/admin"
	"github.com/burstguard/burstguard/shared/settings"
)

func TestMain(m *testing.M) {
	awstest.Isolate()
	m.Run()
}

const (
	operator settings.Function = "operator"
	testRun  RunID             = runPrefix + "test2345"
)

var everything = Options{Databases: true, FileSystems: true, Quotas: true}

// sandbox is a simulated account whose stack has the plan's settings, and whose operator has only the plan's rights.
type sandbox struct {
	simtest.World
	t       *testing.T
	options Options
	site    Site
	// rules are those on the bus, and progress is every line that the run has told.
	rules, progress []string
	dropped         int
	onTell          func(line string)
}

// newSandbox takes what the scenario has besides its settings.
func newSandbox(t *testing.T, o Options, scenario string) *sandbox {
	t.Helper()
	return sandboxWith(t, o, o.settings(), scenario)
}

func sandboxWith(t *testing.T, o Options, deployed, scenario string) *sandbox {
	t.Helper()
	// Naming any_cpu_maker keeps simtest from loosening the default.
	deployed = "  " + strings.ReplaceAll(deployed+"instance_types: {any_cpu_maker: false}", "\n", "\n  ")
	b := &sandbox{t: t, options: o, rules: []string{"burstguard-manual", "burstguard-schedule"}}
	b.World = simtest.Start(t, "duration: 1d\nsettings:\n"+deployed+"\n"+scenario)
	b.Until(6 * time.Minute)
	own := settings.Statement{Sid: "Selftest", Actions: o.rights(), Resources: []string{"*"}}
	b.SetPolicy(operator, append(settings.ApproverRights(account.Stack), own))
	b.site = Site{
		Stack: account.Stack, AWS: b.AWS(operator), Ledger: ledger.New(b.Store(operator)),
		Admin: admin.Clients{Events: b, Queues: b}, Caller: "assumed-role/sandbox-admin/operator", Now: b.Now,
		// The stack goes on whether or not the operator is interrupted.
		Sleep: func(ctx context.Context, d time.Duration) error {
			if ctx.Err() == nil {
				b.wait(d)
			}
			return ctx.Err()
		},
		Tell: func(format string, args ...any) {
			line := fmt.Sprintf(format, args...)
			b.progress = append(b.progress, b.Now().Format(time.TimeOnly)+" "+line)
			if b.onTell != nil {
				b.onTell(line)
			}
		},
	}
	t.Cleanup(func() {
		if t.Failed() && testing.Verbose() {
			t.Log(strings.Join(b.progress, "\n"), b.sofar().Story())
		}
	})
	return b
}

func (b *sandbox) wait(d time.Duration) {
	if err := b.AdvanceTo(b.t.Context(), b.Now().Add(d)); err != nil {
		b.t.Fatal(err)
	}
}

func (b *sandbox) ListRules(
	context.Context, *eventbridge.ListRulesInput, ...func(*eventbridge.Options),
) (*eventbridge.ListRulesOutput, error) {
	out := &eventbridge.ListRulesOutput{}
	for _, name := range b.rules {
		out.Rules = append(out.Rules, eventtypes.Rule{Name: &name, State: eventtypes.RuleStateEnabled})
	}
	return out, nil
}

func (b *sandbox) PutEvents(
	ctx context.Context, in *eventbridge.PutEventsInput, _ ...func(*eventbridge.Options),
) (*eventbridge.PutEventsOutput, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	event := b.NewEvent(*in.Entries[0].Source, *in.Entries[0].DetailType)
	event.Detail = json.RawMessage(*in.Entries[0].Detail)
	b.PutEvent(event)
	return &eventbridge.PutEventsOutput{Entries: []eventtypes.PutEventsResultEntry{{EventId: &event.ID}}}, nil
}

func (b *sandbox) GetQueueAttributes(
	context.Context, *sqs.GetQueueAttributesInput, ...func(*sqs.Options),
) (*sqs.GetQueueAttributesOutput, error) {
	return &sqs.GetQueueAttributesOutput{Attributes: map[string]string{
		"ApproximateNumberOfMessages":           strconv.Itoa(len(b.DeadLetters()) + b.dropped),
		"ApproximateNumberOfMessagesNotVisible": "0",
	}}, nil
}

func (b *sandbox) ready() Ready {
	b.t.Helper()
	ready, err := b.site.Check(b.t.Context(), b.options)
	if err != nil {
		b.t.Fatal(err)
	}
	return ready
}

func (b *sandbox) run(ctx context.Context) Report {
	b.t.Helper()
	report, _ := b.site.Run(ctx, b.ready(), testRun)
	return report
}

// holdings is all that the account has, by the simulator's own books and not by the tags.
func (b *sandbox) holdings() []string {
	b.t.Helper()
	var held []string
	note := func(id any, tags any) { held = append(held, fmt.Sprint(id, tags)) }
	s := b.Summary()
	for _, in := range s.Instances {
		note(in.ID, in.Tags)
	}
	for _, v := range s.Volumes {
		note(v.ID, v.Tags)
	}
	for _, g := range s.Groups {
		note(g.Name, g.Tags)
	}
	for _, snapshot := range s.Snapshots {
		note(snapshot.ID, snapshot.Tags)
	}
	for _, image := range s.Images {
		note(image.ID, image.Tags)
	}
	for _, address := range s.Addresses {
		note(address.ID, address.Tags)
	}
	for _, nic := range s.Interfaces {
		note(nic.ID, nic.Tags)
	}
	for _, other := range s.Standalone {
		note(other.ID, other.Tags)
	}
	for _, id := range s.RecycleBin {
		note(id, " in the bin")
	}
	templates, err := connect.Client[templateAPI](b.AWS(operator), ec2.NewFromConfig).
		DescribeLaunchTemplates(b.t.Context(), &ec2.DescribeLaunchTemplatesInput{})
	if err != nil {
		b.t.Fatal(err)
	}
	for _, template := range templates.LaunchTemplates {
		note(*template.LaunchTemplateName, " template")
	}
	return held
}

// wantOnly also looks again later, since the stack may have had work under way.
func (b *sandbox) wantOnly(want []string) {
	b.t.Helper()
	for _, later := range []time.Duration{0, 30 * time.Minute} {
		b.wait(later)
		if got := b.holdings(); !slices.Equal(got, want) {
			b.t.Fatalf("%s after the cleanup the account holds %q, want %q", later, got, want)
		}
	}
	listed, err := alarms.New(b.AWS(operator)).API.DescribeAlarms(b.t.Context(), &cloudwatch.DescribeAlarmsInput{})
	if err != nil {
		b.t.Fatal(err)
	}
	for _, alarm := range listed.MetricAlarms {
		if simulatedIdentifiers.MatchString(*alarm.AlarmName) {
			b.t.Errorf("the stack still has the alarm %s", *alarm.AlarmName)
		}
	}
}

func (r Report) finding(name Name) Finding {
	return r.Assumptions[slices.IndexFunc(r.Assumptions, func(f Finding) bool { return f.Name == name })]
}

func (r Report) outcome(step StepName) Outcome {
	return r.Steps[slices.IndexFunc(r.Steps, func(o Outcome) bool { return o.Step == step })]
}

// sofar is what the simulation has come to.
func (b *sandbox) sofar() simtest.Outcome {
	result, err := b.Result(context.WithoutCancel(b.t.Context()))
	if err != nil {
		b.t.Fatal(err)
	}
	return simtest.Outcome{Result: result}
}
