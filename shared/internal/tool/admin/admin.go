// Package admin makes the calls to AWS that only the command line needs, so that the functions do not link their
// clients.
package admin

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scalingtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	eventtypes "github.com/aws/aws-sdk-go-v2/service/eventbridge/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/burstguard/burstguard/shared/internal/input/trigger"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Clients are the SDK clients, or a test's stand-ins for them.
type Clients struct {
	Events    Events
	Functions Functions
	Groups    Groups
	IAM       iam.SimulatePrincipalPolicyAPIClient
	Invoker   Invoker
	Queues    Queues
	Topics    Topics
	Trails    Trails
}

// Connect returns a client for each service.
func Connect(cfg aws.Config) Clients {
	return Clients{
		Events:    eventbridge.NewFromConfig(cfg),
		Functions: lambda.NewFromConfig(cfg),
		Groups:    autoscaling.NewFromConfig(cfg),
		IAM:       iam.NewFromConfig(cfg),
		Invoker:   lambda.NewFromConfig(cfg, awaitFunction),
		Queues:    sqs.NewFromConfig(cfg),
		Topics:    sns.NewFromConfig(cfg),
		Trails:    cloudtrail.NewFromConfig(cfg),
	}
}

// Events is the part of the EventBridge API that the command line calls.
type Events interface {
	ListRules(context.Context, *eventbridge.ListRulesInput,
		...func(*eventbridge.Options)) (*eventbridge.ListRulesOutput, error)
	PutEvents(context.Context, *eventbridge.PutEventsInput,
		...func(*eventbridge.Options)) (*eventbridge.PutEventsOutput, error)
}

// Functions is the part of the Lambda API that the command line calls.
type Functions interface {
	lambda.ListEventSourceMappingsAPIClient
	GetFunctionConfiguration(context.Context, *lambda.GetFunctionConfigurationInput,
		...func(*lambda.Options)) (*lambda.GetFunctionConfigurationOutput, error)
	GetFunctionConcurrency(context.Context, *lambda.GetFunctionConcurrencyInput,
		...func(*lambda.Options)) (*lambda.GetFunctionConcurrencyOutput, error)
}

// Groups is the part of the Auto Scaling API that the command line calls.
type Groups interface {
	CreateOrUpdateTags(context.Context, *autoscaling.CreateOrUpdateTagsInput,
		...func(*autoscaling.Options)) (*autoscaling.CreateOrUpdateTagsOutput, error)
}

// Queues is the part of the SQS API that the command line calls.
type Queues interface {
	GetQueueAttributes(context.Context, *sqs.GetQueueAttributesInput,
		...func(*sqs.Options)) (*sqs.GetQueueAttributesOutput, error)
}

// Topics is the part of the SNS API that the command line calls.
type Topics interface {
	GetTopicAttributes(context.Context, *sns.GetTopicAttributesInput,
		...func(*sns.Options)) (*sns.GetTopicAttributesOutput, error)
}

// Trails is the part of the CloudTrail API that the command line calls.
type Trails interface {
	DescribeTrails(context.Context, *cloudtrail.DescribeTrailsInput,
		...func(*cloudtrail.Options)) (*cloudtrail.DescribeTrailsOutput, error)
	GetTrailStatus(context.Context, *cloudtrail.GetTrailStatusInput,
		...func(*cloudtrail.Options)) (*cloudtrail.GetTrailStatusOutput, error)
	GetEventSelectors(context.Context, *cloudtrail.GetEventSelectorsInput,
		...func(*cloudtrail.Options)) (*cloudtrail.GetEventSelectorsOutput, error)
}

// ManualEvent is an event from the source burstguard.manual. Its detail is JSON.
type ManualEvent struct{ DetailType, Detail string }

// PutEvent puts an event on the default bus and returns its id. A repeat would get another id, so it is sent once.
func (c Clients) PutEvent(ctx context.Context, event ManualEvent) (string, error) {
	entry := eventtypes.PutEventsRequestEntry{
		Source:     aws.String(trigger.ManualSource),
		DetailType: &event.DetailType,
		Detail:     &event.Detail,
	}
	input := &eventbridge.PutEventsInput{Entries: []eventtypes.PutEventsRequestEntry{entry}}
	noRetries := func(o *eventbridge.Options) { o.RetryMaxAttempts = 1 }
	reply, err := c.Events.PutEvents(ctx, input, noRetries)
	if err != nil {
		return "", fmt.Errorf("putting the event on the bus: %w", err)
	}
	var result eventtypes.PutEventsResultEntry
	if len(reply.Entries) > 0 {
		result = reply.Entries[0]
	}
	if aws.ToString(result.EventId) == "" { // a refused entry comes inside a success
		return "", fmt.Errorf("the bus refused the event: %s: %s",
			aws.ToString(result.ErrorCode), aws.ToString(result.ErrorMessage))
	}
	return *result.EventId, nil
}

// TagGroup gives a group a tag that its new members inherit.
func (c Clients) TagGroup(ctx context.Context, id resource.ID, key, value string) error {
	_, err := c.Groups.CreateOrUpdateTags(ctx, &autoscaling.CreateOrUpdateTagsInput{Tags: []scalingtypes.Tag{{
		ResourceId:        aws.String(id.GroupName()),
		ResourceType:      aws.String("auto-scaling-group"),
		Key:               &key,
		Value:             &value,
		PropagateAtLaunch: aws.Bool(true),
	}}})
	return err
}
