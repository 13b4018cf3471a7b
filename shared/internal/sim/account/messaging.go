package account

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	sfntypes "github.com/aws/aws-sdk-go-v2/service/sfn/types"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	snstypes "github.com/aws/aws-sdk-go-v2/service/sns/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/burstguard/burstguard/shared/internal/model/lazy"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

const (
	// MaxPayloadBytes bounds an execution's input and output, and a notice.
	MaxPayloadBytes = 256 << 10
	maxMessageBytes = 1 << 20
	maxAttributes   = 10
	namesBlockedFor = 90 * resource.Day
)

type execution struct {
	input            string
	started, stopped time.Time
}

var (
	executionName = lazy.Regexp("^[^\\s<>{}\\[\\]?*\"#%\\\\^|~`$&,;:/\\x00-\\x1f]{1,80}$")
	subject       = lazy.Regexp(`^[!-~][ -~]{0,98}$`)
)

// StartExecution is idempotent only while an execution of that name and input runs.
func (c *client) StartExecution(
	ctx context.Context, in *sfn.StartExecutionInput, _ ...func(*sfn.Options),
) (*sfn.StartExecutionOutput, error) {
	machine, name, input := aws.ToString(in.StateMachineArn), aws.ToString(in.Name), aws.ToString(in.Input)
	r := &request{action: "states:StartExecution", arns: []string{machine}, detail: name}
	return call(ctx, c, r, func() (*sfn.StartExecutionOutput, error) {
		if in.Name == nil {
			name = c.NewID()
		}
		run := c.executions[name]
		switch {
		case machine != Stack.ARN("states", "stateMachine:"+Stack.StateMachine()):
			return nil, &sfntypes.StateMachineDoesNotExist{Message: &machine}
		case !executionName().MatchString(name):
			return nil, &sfntypes.InvalidName{Message: new("Invalid Name: '" + name + "'")}
		case len(input) > MaxPayloadBytes || !json.Valid([]byte(input)):
			return nil, &sfntypes.InvalidExecutionInput{Message: new("The input is not JSON of at most 256 KiB")}
		case run == nil || (!run.stopped.IsZero() && c.now.Sub(run.stopped) > namesBlockedFor):
			run = &execution{input: input, started: c.now}
			c.executions[name] = run
			if c.OnExecution != nil {
				c.OnExecution(name, input)
			}
		case !run.stopped.IsZero() || run.input != input:
			return nil, &sfntypes.ExecutionAlreadyExists{Message: new("Execution Already Exists: '" + name + "'")}
		}
		return &sfn.StartExecutionOutput{
			ExecutionArn: new(Stack.ARN("states", "execution:"+Stack.StateMachine()+":"+name)),
			StartDate:    new(run.started),
		}, nil
	})
}

// EndExecution records that an execution has succeeded or failed.
func (a *Account) EndExecution(name string) { a.executions[name].stopped = a.now }

// Notice is a message published to one of the stack's topics.
type Notice struct {
	At       time.Time   `json:"at"`
	Resource resource.ID `json:"resource"`
	Urgent   bool        `json:"urgent"`
	Text     string      `json:"text"`
	Subject  string      `json:"subject,omitempty"`
	// Team is set if the topic is a team's own.
	Team string `json:"team,omitempty"`
	// Chat is the body that Amazon Q would get.
	Chat string `json:"-"`
}

// audience is whom a topic reaches.
type audience struct {
	team   string
	urgent bool
}

func (a *Account) audienceOf(topicARN string) (audience, bool) {
	for _, topic := range []string{Stack.NoticeTopic(), Stack.UrgentTopic()} {
		urgent := topic == Stack.UrgentTopic()
		if topicARN == Stack.ARN("sns", topic) {
			return audience{urgent: urgent}, true
		}
		for _, team := range a.teams {
			if topicARN == Stack.ARN("sns", team.Topic(topic)) {
				return audience{team: team.Name, urgent: urgent}, true
			}
		}
	}
	return audience{}, false
}

// Notices lists what has been published.
func (a *Account) Notices() []Notice { return slices.Clone(a.notices) }

func badPublishParameter(problem string) error {
	return &snstypes.InvalidParameterException{Message: new("Invalid parameter: " + problem)}
}

// incompleteAttribute reports whether a message attribute of SNS or SQS lacks its type or its value.
func incompleteAttribute(dataType, text *string, binary []byte) bool {
	return aws.ToString(dataType) == "" || (aws.ToString(text) == "" && len(binary) == 0)
}

func (c *client) Publish(
	ctx context.Context, in *sns.PublishInput, _ ...func(*sns.Options),
) (*sns.PublishOutput, error) {
	topic, text := aws.ToString(in.TopicArn), aws.ToString(in.Message)
	return call(ctx, c, &request{action: "sns:Publish", arns: []string{topic}}, func() (*sns.PublishOutput, error) {
		audience, exists := c.audienceOf(topic)
		switch {
		case !exists:
			return nil, &snstypes.NotFoundException{Message: new("Topic does not exist")}
		case text == "" || len(text) > MaxPayloadBytes:
			return nil, badPublishParameter("Message is empty or too long")
		case in.Subject != nil && !subject().MatchString(*in.Subject):
			return nil, badPublishParameter("Subject must be one line of ASCII, under 100 characters")
		}
		for _, attribute := range in.MessageAttributes {
			if incompleteAttribute(attribute.DataType, attribute.StringValue, attribute.BinaryValue) {
				return nil, &snstypes.InvalidParameterValueException{
					Message: new("A message attribute must have a type and a non-empty value"),
				}
			}
		}
		var chat string
		if aws.ToString(in.MessageStructure) == "json" {
			var byProtocol map[string]string
			if err := json.Unmarshal([]byte(text), &byProtocol); err != nil || byProtocol["default"] == "" {
				return nil, badPublishParameter("Message Structure - No default entry in JSON message body")
			}
			text, chat = byProtocol["default"], byProtocol["https"]
		}
		c.notices = append(c.notices, Notice{
			At: c.now, Resource: resource.ID(aws.ToString(in.MessageAttributes["resource"].StringValue)),
			Urgent: audience.urgent, Team: audience.team, Text: text, Subject: aws.ToString(in.Subject), Chat: chat,
		})
		return &sns.PublishOutput{MessageId: new(c.NewID())}, nil
	})
}

// Message is a message on the dead-letter queue.
type Message struct {
	At         time.Time         `json:"at"`
	Body       string            `json:"body"`
	Attributes map[string]string `json:"attributes,omitempty"`
}

// DeadLetters lists what is on the dead-letter queue.
func (a *Account) DeadLetters() []Message { return slices.Clone(a.sent) }

// DeadLetter moves a message to the dead-letter queue, as a redrive policy does.
func (a *Account) DeadLetter(body string) { a.sent = append(a.sent, Message{At: a.now, Body: body}) }

func (c *client) SendMessage(
	ctx context.Context, in *sqs.SendMessageInput, _ ...func(*sqs.Options),
) (*sqs.SendMessageOutput, error) {
	url, body := aws.ToString(in.QueueUrl), aws.ToString(in.MessageBody)
	queue := url[min(len(url), len(Stack.QueueURL(""))):]
	r := &request{action: "sqs:SendMessage", arns: []string{Stack.ARN("sqs", queue)}}
	return call(ctx, c, r, func() (*sqs.SendMessageOutput, error) {
		switch {
		case url != Stack.QueueURL(queue):
			return nil, &sqstypes.QueueDoesNotExist{Message: &url}
		case queue != Stack.DeadLetterQueue():
			return nil, notModelled("a function that writes to the queue " + queue)
		case body == "":
			return nil, refuse(codeMissingParameter, "The request must contain the parameter MessageBody.")
		case len(body) > maxMessageBytes || len(in.MessageAttributes) > maxAttributes:
			return nil, refuse(codeInvalidValue, "A message takes at most 1 MiB and %d attributes.", maxAttributes)
		}
		message := Message{At: c.now, Body: body, Attributes: map[string]string{}}
		for name, attribute := range in.MessageAttributes {
			if incompleteAttribute(attribute.DataType, attribute.StringValue, attribute.BinaryValue) {
				return nil, refuse(codeInvalidValue, "A message attribute must have a type and a non-empty value.")
			}
			message.Attributes[name] = aws.ToString(attribute.StringValue)
		}
		c.sent = append(c.sent, message)
		return &sqs.SendMessageOutput{MessageId: new(c.NewID())}, nil
	})
}
