package cloud

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	snstypes "github.com/aws/aws-sdk-go-v2/service/sns/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/burstguard/burstguard/shared/internal/resource"
)

// StartExecution starts the state machine. An execution of that name, running or finished, counts as success.
func (c Clients) StartExecution(ctx context.Context, machineARN, name string, input []byte) error {
	_, err := c.States.StartExecution(ctx, &sfn.StartExecutionInput{StateMachineArn: &machineARN, Name: &name, Input: aws.String(string(input))})
	if err != nil && !hasCode(err, "ExecutionAlreadyExists") {
		return fmt.Errorf("starting execution %s: %w", name, err)
	}
	return nil
}

// Publish sends a message to a topic, with the resource as an attribute that subscriptions can filter on.
func (c Clients) Publish(ctx context.Context, topicARN, subject, text string, about resource.ID) error {
	input := &sns.PublishInput{TopicArn: &topicARN, Subject: &subject, Message: &text}
	if about != "" {
		input.MessageAttributes = map[string]snstypes.MessageAttributeValue{
			"resource": {DataType: aws.String("String"), StringValue: aws.String(string(about))},
		}
	}
	if _, err := c.SNS.Publish(ctx, input); err != nil {
		return fmt.Errorf("publishing a notice: %w", err)
	}
	return nil
}

// Enqueue sends a message, with a cause attribute if one is given, and returns its id.
func (c Clients) Enqueue(ctx context.Context, queueURL string, body []byte, cause string) (string, error) {
	input := &sqs.SendMessageInput{QueueUrl: &queueURL, MessageBody: aws.String(string(body))}
	if cause != "" {
		input.MessageAttributes = map[string]sqstypes.MessageAttributeValue{"cause": {DataType: aws.String("String"), StringValue: &cause}}
	}
	reply, err := c.SQS.SendMessage(ctx, input)
	if err != nil {
		return "", fmt.Errorf("sending to %s: %w", queueURL, err)
	}
	return aws.ToString(reply.MessageId), nil
}
