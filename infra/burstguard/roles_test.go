package burstguard_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/burstguard/burstguard/infra/burstguard"
	"github.com/burstguard/burstguard/internal/cfntest"
	"github.com/burstguard/burstguard/shared/settings"
)

var anyOrder = cmpopts.SortSlices(func(a, b string) bool { return a < b })

func TestRolesHoldExactlyTheDeclaredRights(t *testing.T) {
	for name, yaml := range map[string]string{"observe": `mode: observe`, "auto": everyRight} {
		t.Run(name, func(t *testing.T) {
			deployed := parse(t, yaml)
			template := synthesize(t, newStack(t), burstguard.Props{Settings: deployed})
			for _, function := range deployed.Functions() {
				role := template.RoleOf(t, functionName(function))
				got := map[string][]cfntest.Statement{}
				for _, policy := range role.Policies {
					got[policy.PolicyName] = policy.PolicyDocument.Statement
				}
				want := map[string][]cfntest.Statement{"rights": asIAM(deployed.Rights(function, target)), "runtime": asIAM(runtimeRights(function))}
				if diff := cmp.Diff(want, got, anyOrder, cmpopts.EquateEmpty()); diff != "" {
					t.Errorf("policies of %s (-want +got):\n%s", function, diff)
				}
				if len(role.ManagedPolicyArns) > 0 {
					t.Errorf("%s also has %v", function, role.ManagedPolicyArns)
				}
			}
			for _, policy := range template.OfType("AWS::IAM::Policy") {
				t.Errorf("%s adds to a role", policy.LogicalID)
			}
		})
	}
}

func runtimeRights(function settings.Function) []settings.Statement {
	log := settings.Statement{
		Sid: "WriteOwnLog", Actions: []string{"logs:CreateLogStream", "logs:PutLogEvents"},
		Resources: []string{target.ARN("logs", "log-group:/aws/lambda/"+functionName(function)+":*")},
	}
	drain := settings.Statement{
		Sid: "DrainQueues", Actions: []string{"sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:ChangeMessageVisibility", "sqs:GetQueueAttributes"},
		Resources: []string{target.ARN("sqs", target.EventQueue()), target.ARN("sqs", target.CommandQueue())},
	}
	report := settings.Statement{
		Sid: "ReportFailedInvocations", Actions: []string{"sqs:SendMessage"}, Resources: []string{target.ARN("sqs", target.DeadLetterQueue())},
	}
	switch function {
	case settings.TriageFunction:
		return []settings.Statement{log, drain, report}
	case settings.DeliverFunction:
		drain.Resources = []string{target.ARN("sqs", target.PagerDutyQueue()), target.ARN("sqs", target.WebhookQueue())}
		return []settings.Statement{log, drain}
	case settings.PatrolFunction, settings.SweepFunction, settings.SpotFunction:
		return []settings.Statement{log, report}
	default:
		return []settings.Statement{log}
	}
}

func asIAM(rights []settings.Statement) []cfntest.Statement {
	var statements []cfntest.Statement
	for _, right := range rights {
		statement := cfntest.Statement{
			Sid: right.Sid, Effect: "Allow", Action: right.Actions, Resource: right.Resources, Condition: map[string]map[string]cfntest.Strings{},
		}
		if right.Deny {
			statement.Effect = "Deny"
		}
		for _, test := range right.Conditions {
			if statement.Condition[string(test.Operator)] == nil {
				statement.Condition[string(test.Operator)] = map[string]cfntest.Strings{}
			}
			statement.Condition[string(test.Operator)][test.Key] = test.Values
		}
		statements = append(statements, statement)
	}
	return statements
}

func TestPeopleGetTheDeclaredRightsAndTheTrailIsKept(t *testing.T) {
	template := byDefault(t)
	want := map[string][]cfntest.Statement{
		"Viewer": asIAM(settings.ViewerRights(target)), "Approver": asIAM(settings.ApproverRights(target)),
		"Rehearser": asIAM(settings.RehearseRights(target)),
	}
	got := map[string][]cfntest.Statement{}
	for _, resource := range template.OfType("AWS::IAM::ManagedPolicy") {
		policy := cfntest.Properties[struct {
			ManagedPolicyName string
			PolicyDocument    struct{ Statement []cfntest.Statement }
		}](t, resource)
		got[strings.TrimPrefix(policy.ManagedPolicyName, target.Name+"-"+target.Region+"-")] = policy.PolicyDocument.Statement
	}
	if diff := cmp.Diff(want, got, anyOrder, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("managed policies (-want +got):\n%s", diff)
	}
	if trail := template.Find(t, "AWS::Logs::LogGroup", target.AuditLog()); trail.DeletionPolicy != "RetainExceptOnCreate" {
		t.Errorf("the audit trail's deletion policy is %q", trail.DeletionPolicy)
	}
}
