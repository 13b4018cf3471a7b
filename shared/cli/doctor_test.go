package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/smithy-go"

	"github.com/burstguard/burstguard/shared/internal/aws/alarms"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
	"github.com/burstguard/burstguard/shared/internal/tool/doctor"
	"github.com/burstguard/burstguard/shared/settings"
)

const quiet = `
duration: 1d
settings: {mode: auto}
instances: [{id: $I1, type: t3.large, credit_mode: standard, tags: $AUTO, load: {cpu_pct: 25}}]
`

func TestDoctorSendsADryRunThroughASoundStack(t *testing.T) {
	for _, scenario := range []string{quiet, strings.Replace(quiet, "mode: auto}", "mode: observe, actions: {request-quota: off}}", 1)} {
		o := newOperator(t, scenario, 10*time.Minute)
		o.run(exitOK, "doctor --send-event", "event fine a dry run passed")
		for _, check := range decoded[doctorResult](t, o.run(exitOK, "doctor --json")).Checks {
			if check.Status != doctor.Fine {
				t.Errorf("%+v", check)
			}
		}
		result := o.Until(time.Hour)
		result.WantUntouched()
		if result.WantNotice("dry run"); o.aws.events != 1 {
			t.Errorf("%d events were sent", o.aws.events)
		}
	}
}

func TestDoctorNamesEachFaultAndItsRemedy(t *testing.T) {
	fails := func(action, code string) func(*operator) {
		return func(o *operator) { o.aws.failing = map[string]string{action: code} }
	}
	for _, c := range []struct {
		cause        func(*operator)
		flags, check string
		status       doctor.Status
		says         string
	}{
		{func(o *operator) { o.ledgerErr = &smithy.GenericAPIError{Code: "ResourceNotFoundException"} }, "", "deployment", doctor.Problem, "--stack"},
		{func(o *operator) { o.ledgerErr = &smithy.GenericAPIError{Code: "AccessDeniedException"} }, "", "alarms", doctor.Unknown, "not known"},
		{func(*operator) {}, "--settings ../../burstguard.yaml", "deployment", doctor.Warning, "deploy the file"},
		{func(o *operator) { o.aws.throttled = "burstguard-instance" }, "", "functions", doctor.Problem, "concurrency of 0"},
		{fails("lambda:GetFunctionConfiguration", "ResourceNotFoundException"), "", "functions", doctor.Problem, "does not exist"},
		{fails("lambda:GetFunctionConfiguration", "AccessDeniedException"), "", "rights", doctor.Unknown, "role of triage"},
		{func(o *operator) { o.aws.disabledRule = "schedule" }, "", "triggers", doctor.Problem, "enable-rule --name burstguard-schedule"},
		{func(o *operator) { o.aws.unfed = true }, "", "triggers", doctor.Problem, "nothing reads the queue"},
		{func(o *operator) { o.aws.firing = "burstguard-patrol-failing" }, "", "patrol", doctor.Problem, "/aws/lambda/burstguard-patrol"},
		{func(o *operator) {
			o.AddFault(scenario.Fault{Action: "ec2:DescribeInstances", Error: "UnauthorizedOperation"})
			o.Until(25 * time.Hour)
		}, "", "patrol", doctor.Problem, "last reported"},
		{func(o *operator) { o.run(exitOK, "pause") }, "", "halts", doctor.Warning, "burstguard resume"},
		{func(o *operator) { o.aws.outsideBoundary = "ec2:StartInstances" }, "", "rights", doctor.Problem, "instance is denied ec2:StartInstances by its permissions boundary"},
		{func(o *operator) {
			if err := alarms.New(o.AWS(settings.PatrolFunction)).Delete(t.Context(), []string{simtest.Expand("burstguard/$I1/cpu-credits")}); err != nil {
				t.Fatal(err)
			}
		}, "", "alarms", doctor.Problem, "/cpu-credits"},
		{func(o *operator) {
			o.AddFault(scenario.Fault{Action: "dynamodb:PutItem", Error: "AccessDeniedException"})
			o.Until(2 * time.Hour)
		}, "", "alarms", doctor.Problem, "not been checked lately"},
		{func(o *operator) { o.aws.unsubscribed = true }, "", "notices", doctor.Warning, "nobody receives burstguard-urgent"},
		{func(o *operator) { o.aws.noTrail = true }, "", "trail", doctor.Warning, "start a trail"},
		{func(o *operator) { o.aws.readOnlyTrail = true }, "", "trail", doctor.Warning, "no trail is logging write calls"},
		{func(o *operator) { o.SendEvent([]byte("{")); o.Until(11 * time.Minute) }, "", "dead-letters", doctor.Problem, "1 event could not"},
		{func(o *operator) { o.aws.disabledRule = "manual" }, "--send-event", "event", doctor.Problem, "waiting for triage's answer"},
		{func(o *operator) { o.SetPolicy(settings.QuotaFunction, nil) }, "--send-event", "event", doctor.Problem, "waiting for the state machine"},
		{func(o *operator) { o.AddFault(scenario.Fault{Action: "sns:Publish", Error: "AuthorizationError"}) }, "--send-event", "event", doctor.Problem, "its notice"},

		{
			fails("lambda:GetFunctionConcurrency", "AccessDeniedException"), "", "functions", doctor.Unknown,
			"docs/reference/rights.md",
		},
		{fails("events:ListRules", "AccessDeniedException"), "", "triggers", doctor.Unknown, "events:ListRules"},
		{fails("lambda:ListEventSourceMappings", "TooManyRequestsException"), "", "triggers", doctor.Unknown, "again"},
		{fails("iam:SimulatePrincipalPolicy", "AccessDenied"), "", "rights", doctor.Unknown, "iam:SimulatePrincipalPolicy"},
		{fails("sns:GetTopicAttributes", "AuthorizationError"), "", "notices", doctor.Unknown, "sns:GetTopicAttributes"},
		{fails("cloudtrail:GetTrailStatus", "AccessDeniedException"), "", "trail", doctor.Unknown, "cloudtrail:GetTrailStatus"},
		{fails("sqs:GetQueueAttributes", "AccessDenied"), "", "dead-letters", doctor.Unknown, "sqs:GetQueueAttributes"},
		{fails("events:PutEvents", "AccessDeniedException"), "--send-event", "event", doctor.Unknown, "events:PutEvents"},
		{func(o *operator) {
			o.AddFault(scenario.Fault{Action: "cloudwatch:DescribeAlarms", Error: "AccessDenied"})
		}, "", "alarms", doctor.Unknown, "AccessDenied"},
	} {
		t.Run(c.check+" "+c.says, func(t *testing.T) {
			o, code := newOperator(t, quiet, 10*time.Minute), exitFailure
			if c.cause(o); c.status == doctor.Warning {
				code = exitOK
			}
			var got doctor.Check
			for _, check := range decoded[doctorResult](t, o.run(code, "doctor --json "+c.flags)).Checks {
				if check.Name == c.check {
					got = check
				}
			}
			if got.Status != c.status || got.Next == "" || !strings.Contains(got.Summary+got.Next, c.says) {
				t.Errorf("got %+v, want %s with a next step", got, c.status)
			}
		})
	}
}

func TestDoctorChecksTheChannelsThatTheSettingsHave(t *testing.T) {
	const channels = "mode: auto, channels: {teams: [{name: Pay}], pagerduty: {secret: key}, webhook: {secret: url}}}"
	o := newOperator(t, strings.Replace(quiet, "mode: auto}", channels, 1), 10*time.Minute)
	o.run(exitOK, "doctor", "functions fine", "triggers fine", "rights fine", "notices fine all 4 topics")

	o.aws.unsubscribed = true
	o.run(exitOK, "doctor --json", "nobody receives burstguard-urgent_pay", "nobody receives burstguard-notices_pay")
	o.aws.throttled, o.aws.unfed = "burstguard-deliver", true
	o.run(exitFailure, "doctor --json", "burstguard-deliver", "queue burstguard-pagerduty", "queue burstguard-webhook")
	o.aws.outsideBoundary = "secretsmanager:GetSecretValue"
	o.run(exitFailure, "doctor --json", "deliver is denied secretsmanager:GetSecretValue")
}

func TestEventSendIsADryRunUntilConfirmed(t *testing.T) {
	o := newOperator(t, quiet, 10*time.Minute)
	file := func(detail string) string {
		path := filepath.Join(t.TempDir(), "event.json")
		event := `{"source": "burstguard.manual", "detail-type": "Remediate", "detail": {"resource": "$I1", "action": "unlimited"` + detail + `}}`
		if err := os.WriteFile(path, []byte(simtest.Expand(event)), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	o.run(exitOK, "event send ../../events/manual/remediate-dry-run.json", "Dry run nothing was changed", "Answer")
	if d := decoded[[]delivery](t, o.run(exitOK, "event send --json "+file("")))[0]; !d.DryRun || d.Case.State != casefile.Advised {
		t.Errorf("got %+v", d)
	}
	o.run(exitBadInput, "event send "+file(`, "dry_run": false`), "pass --yes")
	if o.Until(time.Hour).WantUntouched(); o.aws.events != 2 {
		t.Fatalf("%d events were sent, want the two dry runs", o.aws.events)
	}
	o.run(exitOK, "event send --yes "+file(`, "dry_run": false`), "$I1: the switch to unlimited credits has been made")
	if got := o.Until(2 * time.Hour).Instance(simtest.I1).CreditMode; got != resource.Unlimited {
		t.Errorf("the instance is %s", got)
	}
	o.ledgerErr = &smithy.GenericAPIError{Code: "ResourceNotFoundException"}
	if o.run(exitFailure, "event send --stack "+account.Stack.Name+" "+file(""), "has no stack"); o.aws.events != 3 {
		t.Error("an event was sent with no stack to hear it")
	}
}
