package cloud

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"github.com/burstguard/burstguard/shared/internal/resource"
)

// deliverySeconds is how long a command may wait for an agent before it lapses.
const deliverySeconds = 120

// RunDocument runs an SSM document on an instance. SendCommand has no idempotency token, so the comment stands in.
func (c Clients) RunDocument(ctx context.Context, id resource.ID, document, comment string) (RequestID, error) {
	reply, err := c.SSM.SendCommand(ctx, &ssm.SendCommandInput{
		InstanceIds: []string{string(id)}, DocumentName: &document, Comment: &comment, TimeoutSeconds: aws.Int32(deliverySeconds),
	}, func(o *ssm.Options) { o.RetryMaxAttempts = 1 })
	return requestID(orZero(reply).ResultMetadata), err
}

// DocumentRun is how far a run of a document has got. The zero value is a run that does not exist.
type DocumentRun struct {
	Status           string
	Ended, Succeeded bool
}

// DocumentRun finds the run with that comment.
func (c Clients) DocumentRun(ctx context.Context, id resource.ID, comment string) (DocumentRun, error) {
	// The newest commands come first, and ours is minutes old.
	reply, err := c.SSM.ListCommands(ctx, &ssm.ListCommandsInput{InstanceId: aws.String(string(id)), MaxResults: aws.Int32(50)})
	if err != nil && Transient(err) {
		return DocumentRun{}, fmt.Errorf("listing the commands of %s: %w", id, err)
	}
	for _, command := range orZero(reply).Commands {
		if status := command.Status; aws.ToString(command.Comment) == comment {
			return DocumentRun{
				Status:    string(status),
				Ended:     status != types.CommandStatusPending && status != types.CommandStatusInProgress,
				Succeeded: status == types.CommandStatusSuccess,
			}, nil
		}
	}
	return DocumentRun{}, nil
}
