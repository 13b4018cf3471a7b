package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail"
	trailtypes "github.com/aws/aws-sdk-go-v2/service/cloudtrail/types"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	watchtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	eventtypes "github.com/aws/aws-sdk-go-v2/service/eventbridge/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	lambdatypes "github.com/aws/aws-sdk-go-v2/service/lambda/types"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/smithy-go"

	"github.com/burstguard/burstguard/shared/internal/aws/alarms"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/tool/admin"
	"github.com/burstguard/burstguard/shared/settings"
)

// plumbing stands in for the parts of a deployment that the simulator does not have. The zero value is a sound stack.
type plumbing struct {
	o *operator
	// own are the operator's rights beyond an approver's, and failing has an error code for each action that fails.
	own     []settings.Statement
	failing map[string]string

	disabledRule, throttled, outsideBoundary, firing string
	unfed, unsubscribed, noTrail, readOnlyTrail      bool
	events                                           int
	// invoke, if set, answers in place of the functions.
	invoke func(settings.Function, []byte) ([]byte, error)
}

func (p *plumbing) rights() []settings.Statement {
	return append(settings.ApproverRights(account.Stack), p.own...)
}

func (p *plumbing) clients() admin.Clients {
	return admin.Clients{Events: p, Functions: p, Groups: p, IAM: p, Invoker: p, Queues: p, Topics: p, Trails: p}
}

// call refuses what the operator's declared rights do not cover.
func (p *plumbing) call(action, arn string) error {
	if code := p.failing[action]; code != "" {
		return &smithy.GenericAPIError{Code: code, Message: action}
	}
	if !slices.ContainsFunc(p.rights(), func(s settings.Statement) bool {
		return slices.Contains(s.Actions, action) && settings.Listed(s.Resources, arn)
	}) {
		return &smithy.GenericAPIError{Code: "AccessDenied", Message: action}
	}
	return nil
}

// stackAlarms adds the stack's alarms on itself to the simulator's.
type stackAlarms struct {
	alarms.API
	plumbing *plumbing
}

func (s stackAlarms) DescribeAlarms(ctx context.Context, in *cloudwatch.DescribeAlarmsInput, _ ...func(*cloudwatch.Options)) (*cloudwatch.DescribeAlarmsOutput, error) {
	out, err := s.API.DescribeAlarms(ctx, in)
	for _, name := range in.AlarmNames {
		if alarm := (watchtypes.MetricAlarm{AlarmName: &name}); err == nil && strings.HasPrefix(name, "burstguard-patrol-") {
			if name == s.plumbing.firing {
				alarm.StateValue = watchtypes.StateValueAlarm
			}
			out.MetricAlarms = append(out.MetricAlarms, alarm)
		}
	}
	return out, err
}

func (p *plumbing) ListRules(context.Context, *eventbridge.ListRulesInput, ...func(*eventbridge.Options)) (*eventbridge.ListRulesOutput, error) {
	out := &eventbridge.ListRulesOutput{Rules: []eventtypes.Rule{{Name: new("burstguard-dev-schedule"), State: eventtypes.RuleStateDisabled}}}
	for name := range strings.FieldsSeq("alarms manual databases refusals launches schedule instances tags volumes sweeps pages watchdogs notices") {
		rule := eventtypes.Rule{Name: new("burstguard-" + name), State: eventtypes.RuleStateEnabled}
		if name == p.disabledRule {
			rule.State = eventtypes.RuleStateDisabled
		}
		out.Rules = append(out.Rules, rule)
	}
	return out, p.call("events:ListRules", "*")
}

func (p *plumbing) PutEvents(_ context.Context, in *eventbridge.PutEventsInput, _ ...func(*eventbridge.Options)) (*eventbridge.PutEventsOutput, error) {
	if err := p.call("events:PutEvents", account.Stack.ARN("events", "event-bus/default")); err != nil {
		return nil, err
	}
	p.events++
	event := p.o.NewEvent(*in.Entries[0].Source, *in.Entries[0].DetailType)
	if event.Detail = json.RawMessage(*in.Entries[0].Detail); p.disabledRule != "manual" {
		p.o.PutEvent(event)
	}
	return &eventbridge.PutEventsOutput{Entries: []eventtypes.PutEventsResultEntry{{EventId: &event.ID}}}, nil
}

func (p *plumbing) GetFunctionConfiguration(_ context.Context, in *lambda.GetFunctionConfigurationInput, _ ...func(*lambda.Options)) (*lambda.GetFunctionConfigurationOutput, error) {
	role := fmt.Sprintf("arn:aws:iam::%s:role/%sRole-1A2B", account.Number, *in.FunctionName)
	return &lambda.GetFunctionConfigurationOutput{Role: &role, State: lambdatypes.StateActive},
		p.call("lambda:GetFunctionConfiguration", account.Stack.ARN("lambda", "function:"+*in.FunctionName))
}

func (p *plumbing) GetFunctionConcurrency(_ context.Context, in *lambda.GetFunctionConcurrencyInput, _ ...func(*lambda.Options)) (*lambda.GetFunctionConcurrencyOutput, error) {
	out := &lambda.GetFunctionConcurrencyOutput{}
	if *in.FunctionName == p.throttled {
		out.ReservedConcurrentExecutions = new(int32(0))
	}
	return out, p.call("lambda:GetFunctionConcurrency", account.Stack.ARN("lambda", "function:"+*in.FunctionName))
}

func (p *plumbing) Invoke(ctx context.Context, in *lambda.InvokeInput, _ ...func(*lambda.Options)) (*lambda.InvokeOutput, error) {
	if err := p.call("lambda:InvokeFunction", account.Stack.ARN("lambda", "function:"+*in.FunctionName)); err != nil {
		return nil, err
	}
	invoke := p.invoke
	if invoke == nil {
		invoke = func(f settings.Function, payload []byte) ([]byte, error) { return p.o.Invoke(ctx, f, payload) }
	}
	reply, failure := invoke(settings.Function(strings.TrimPrefix(*in.FunctionName, account.Stack.Name+"-")), in.Payload)
	if failure == nil {
		return &lambda.InvokeOutput{Payload: reply}, nil
	}
	reply, err := json.Marshal(admin.FunctionError{Message: failure.Error()})
	return &lambda.InvokeOutput{Payload: reply, FunctionError: new("Unhandled")}, err
}

func (p *plumbing) ListEventSourceMappings(context.Context, *lambda.ListEventSourceMappingsInput, ...func(*lambda.Options)) (*lambda.ListEventSourceMappingsOutput, error) {
	state := map[bool]string{false: "Enabled", true: "Disabled"}[p.unfed]
	return &lambda.ListEventSourceMappingsOutput{EventSourceMappings: []lambdatypes.EventSourceMappingConfiguration{{State: &state}}},
		p.call("lambda:ListEventSourceMappings", "*")
}

func (p *plumbing) CreateOrUpdateTags(_ context.Context, in *autoscaling.CreateOrUpdateTagsInput, _ ...func(*autoscaling.Options)) (*autoscaling.CreateOrUpdateTagsOutput, error) {
	tag := in.Tags[0]
	if !*tag.PropagateAtLaunch {
		p.o.t.Error("new members would not inherit the tag")
	}
	if err := p.call("autoscaling:CreateOrUpdateTags", account.Stack.ARN("autoscaling", "autoScalingGroup:1:autoScalingGroupName/"+*tag.ResourceId)); err != nil {
		return nil, err
	}
	return &autoscaling.CreateOrUpdateTagsOutput{}, p.o.Tag(resource.GroupID(*tag.ResourceId), *tag.Key, *tag.Value)
}

// SimulatePrincipalPolicy allows a stop only to a request that carries the tags which the real policy asks for.
func (p *plumbing) SimulatePrincipalPolicy(_ context.Context, in *iam.SimulatePrincipalPolicyInput, _ ...func(*iam.Options)) (*iam.SimulatePrincipalPolicyOutput, error) {
	given := map[string]string{}
	for _, entry := range in.ContextEntries {
		given[strings.TrimPrefix(*entry.ContextKeyName, "aws:ResourceTag/")] = entry.ContextKeyValues[0]
	}
	out := &iam.SimulatePrincipalPolicyOutput{}
	for _, action := range in.ActionNames {
		result := iamtypes.EvaluationResult{EvalActionName: &action, EvalDecision: iamtypes.PolicyEvaluationDecisionTypeAllowed}
		swept := given[settings.TagDeleteAfter] != ""
		if action == "ec2:StopInstances" && !swept && (!settings.Mode(given[settings.TagMode]).Changes() || given[settings.TagRecovering]+given["env"] == "") {
			result.EvalDecision = iamtypes.PolicyEvaluationDecisionTypeImplicitDeny
		}
		if action == p.outsideBoundary {
			result.EvalDecision, result.PermissionsBoundaryDecisionDetail = iamtypes.PolicyEvaluationDecisionTypeImplicitDeny, &iamtypes.PermissionsBoundaryDecisionDetail{}
		}
		out.EvaluationResults = append(out.EvaluationResults, result)
	}
	return out, p.call("iam:SimulatePrincipalPolicy", *in.PolicySourceArn)
}

func (p *plumbing) GetQueueAttributes(_ context.Context, in *sqs.GetQueueAttributesInput, _ ...func(*sqs.Options)) (*sqs.GetQueueAttributesOutput, error) {
	attributes := map[string]string{"ApproximateNumberOfMessages": strconv.Itoa(len(p.o.DeadLetters())), "ApproximateNumberOfMessagesNotVisible": "0"}
	return &sqs.GetQueueAttributesOutput{Attributes: attributes},
		p.call("sqs:GetQueueAttributes", account.Stack.ARN("sqs", strings.TrimPrefix(*in.QueueUrl, account.Stack.QueueURL(""))))
}

func (p *plumbing) GetTopicAttributes(_ context.Context, in *sns.GetTopicAttributesInput, _ ...func(*sns.Options)) (*sns.GetTopicAttributesOutput, error) {
	confirmed := map[bool]string{false: "1", true: "0"}[p.unsubscribed]
	return &sns.GetTopicAttributesOutput{Attributes: map[string]string{"SubscriptionsConfirmed": confirmed}}, p.call("sns:GetTopicAttributes", *in.TopicArn)
}

func (p *plumbing) DescribeTrails(context.Context, *cloudtrail.DescribeTrailsInput, ...func(*cloudtrail.Options)) (*cloudtrail.DescribeTrailsOutput, error) {
	return &cloudtrail.DescribeTrailsOutput{TrailList: []trailtypes.Trail{{Name: new("main"), TrailARN: new("arn")}}}, p.call("cloudtrail:DescribeTrails", "*")
}

func (p *plumbing) GetTrailStatus(context.Context, *cloudtrail.GetTrailStatusInput, ...func(*cloudtrail.Options)) (*cloudtrail.GetTrailStatusOutput, error) {
	return &cloudtrail.GetTrailStatusOutput{IsLogging: new(!p.noTrail)}, p.call("cloudtrail:GetTrailStatus", "*")
}

func (p *plumbing) GetEventSelectors(context.Context, *cloudtrail.GetEventSelectorsInput, ...func(*cloudtrail.Options)) (*cloudtrail.GetEventSelectorsOutput, error) {
	fields := []trailtypes.AdvancedFieldSelector{{Field: new("eventCategory"), Equals: []string{"Management"}}}
	if p.readOnlyTrail {
		fields = append(fields, trailtypes.AdvancedFieldSelector{Field: new("readOnly"), Equals: []string{"true"}})
	}
	return &cloudtrail.GetEventSelectorsOutput{AdvancedEventSelectors: []trailtypes.AdvancedEventSelector{{FieldSelectors: fields}}},
		p.call("cloudtrail:GetEventSelectors", "*")
}
