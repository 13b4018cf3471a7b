package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail"
	trailtypes "github.com/aws/aws-sdk-go-v2/service/cloudtrail/types"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	eventtypes "github.com/aws/aws-sdk-go-v2/service/eventbridge/types"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	lambdatypes "github.com/aws/aws-sdk-go-v2/service/lambda/types"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/aws/smithy-go"

	"github.com/burstguard/burstguard/shared/internal/aws/paging"
)

var missingCodes = []string{
	"ResourceNotFoundException", "NotFound", "QueueDoesNotExist", "AWS.SimpleQueueService.NonExistentQueue",
}

// Missing reports whether a call failed because a part of the stack does not exist.
func Missing(err error) bool {
	refusal, refused := errors.AsType[smithy.APIError](err)
	return refused && slices.Contains(missingCodes, refusal.ErrorCode())
}

// Function is a deployed Lambda function.
type Function struct {
	Role string
	// Fault says why it cannot run, if it cannot.
	Fault string
}

// Function reads one function.
func (c Clients) Function(ctx context.Context, name string) (Function, error) {
	config, err := c.Functions.GetFunctionConfiguration(ctx, &lambda.GetFunctionConfigurationInput{FunctionName: &name})
	if err != nil {
		return Function{}, err
	}
	f := Function{Role: aws.ToString(config.Role)}
	// An idle function is Inactive, and its next invocation wakes it.
	if config.State == lambdatypes.StateFailed || config.LastUpdateStatus == lambdatypes.LastUpdateStatusFailed {
		f.Fault = "has failed: " + aws.ToString(config.StateReason) + aws.ToString(config.LastUpdateStatusReason)
		return f, nil
	}
	input := &lambda.GetFunctionConcurrencyInput{FunctionName: &name}
	concurrency, err := c.Functions.GetFunctionConcurrency(ctx, input)
	if err == nil && concurrency.ReservedConcurrentExecutions != nil && *concurrency.ReservedConcurrentExecutions == 0 {
		f.Fault = "is throttled to a concurrency of 0"
	}
	return f, err
}

// Feeds reports whether a queue's messages are being passed to a function.
func (c Clients) Feeds(ctx context.Context, queueARN, function string) (bool, error) {
	input := &lambda.ListEventSourceMappingsInput{EventSourceArn: &queueARN, FunctionName: &function}
	reply, err := c.Functions.ListEventSourceMappings(ctx, input)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(reply.EventSourceMappings, func(m lambdatypes.EventSourceMappingConfiguration) bool {
		return aws.ToString(m.State) == "Enabled" || aws.ToString(m.State) == "Updating"
	}), nil
}

// Rules says of each of the default bus's rules under a prefix whether it is enabled.
func (c Clients) Rules(ctx context.Context, prefix string) (map[string]bool, error) {
	enabled := map[string]bool{}
	err := paging.ByToken(func(token *string) ([]eventtypes.Rule, *string, error) {
		input := &eventbridge.ListRulesInput{NextToken: token}
		if prefix != "" { // EventBridge refuses an empty one
			input.NamePrefix = &prefix
		}
		page, err := c.Events.ListRules(ctx, input)
		if err != nil {
			return nil, nil, err
		}
		return page.Rules, page.NextToken, nil
	}, func(rule eventtypes.Rule) {
		enabled[aws.ToString(rule.Name)] = rule.State != eventtypes.RuleStateDisabled
	})
	if err != nil {
		return nil, err
	}
	return enabled, nil
}

// Backlog counts a queue's messages, those that somebody is reading included.
func (c Clients) Backlog(ctx context.Context, queueURL string) (int, error) {
	names := []sqstypes.QueueAttributeName{
		sqstypes.QueueAttributeNameApproximateNumberOfMessages,
		sqstypes.QueueAttributeNameApproximateNumberOfMessagesNotVisible,
	}
	input := &sqs.GetQueueAttributesInput{QueueUrl: &queueURL, AttributeNames: names}
	reply, err := c.Queues.GetQueueAttributes(ctx, input)
	if err != nil {
		return 0, err
	}
	visible, visibleErr := count(reply.Attributes, string(names[0]))
	hidden, hiddenErr := count(reply.Attributes, string(names[1]))
	return visible + hidden, errors.Join(visibleErr, hiddenErr)
}

// Subscribers counts a topic's confirmed subscriptions.
func (c Clients) Subscribers(ctx context.Context, topicARN string) (int, error) {
	reply, err := c.Topics.GetTopicAttributes(ctx, &sns.GetTopicAttributesInput{TopicArn: &topicARN})
	if err != nil {
		return 0, err
	}
	return count(reply.Attributes, "SubscriptionsConfirmed")
}

func count(attributes map[string]string, name string) (int, error) {
	n, err := strconv.Atoi(attributes[name])
	if err != nil {
		return 0, fmt.Errorf("AWS gave %.40q for %s", attributes[name], name)
	}
	return n, nil
}

// ActiveTrail names a trail that is logging this region's write calls, or none. One that cannot be read is an error
// only if no other will do.
func (c Clients) ActiveTrail(ctx context.Context) (string, error) {
	// Shadow trails are the copies here of those whose home is another region or the organisation's account.
	listed, err := c.Trails.DescribeTrails(ctx, &cloudtrail.DescribeTrailsInput{IncludeShadowTrails: aws.Bool(true)})
	if err != nil {
		return "", err
	}
	for _, trail := range listed.TrailList {
		active, failed := c.logsWrites(ctx, trail.TrailARN)
		if active {
			return aws.ToString(trail.Name), nil
		}
		err = errors.Join(err, failed)
	}
	return "", err
}

func (c Clients) logsWrites(ctx context.Context, arn *string) (bool, error) {
	status, err := c.Trails.GetTrailStatus(ctx, &cloudtrail.GetTrailStatusInput{Name: arn})
	if err != nil || !aws.ToBool(status.IsLogging) {
		return false, err
	}
	selectors, err := c.Trails.GetEventSelectors(ctx, &cloudtrail.GetEventSelectorsInput{TrailName: arn})
	if err != nil {
		return false, err
	}
	basic := func(s trailtypes.EventSelector) bool {
		management := s.IncludeManagementEvents == nil || *s.IncludeManagementEvents
		return management && s.ReadWriteType != trailtypes.ReadWriteTypeReadOnly
	}
	advanced := func(s trailtypes.AdvancedEventSelector) bool {
		return selects(s, "eventCategory", "Management") && !selects(s, "readOnly", "true")
	}
	return slices.ContainsFunc(selectors.EventSelectors, basic) ||
		slices.ContainsFunc(selectors.AdvancedEventSelectors, advanced), nil
}

func selects(s trailtypes.AdvancedEventSelector, field, value string) bool {
	return slices.ContainsFunc(s.FieldSelectors, func(f trailtypes.AdvancedFieldSelector) bool {
		return aws.ToString(f.Field) == field && slices.Equal(f.Equals, []string{value})
	})
}
