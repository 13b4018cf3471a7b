package admin

import (
	"context"
	"encoding/json"
	"time"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"github.com/burstguard/burstguard/shared/internal/engine/rehearsal"
)

// awaitFunction outwaits a rehearsal and its cold start, which take longer than any other call is given.
func awaitFunction(o *lambda.Options) {
	const coldStart = 15 * time.Second
	if client, buildable := o.HTTPClient.(*awshttp.BuildableClient); buildable {
		o.HTTPClient = client.WithTimeout(rehearsal.Longest + coldStart)
	}
}

// Invoker is the part of the Lambda API that runs a function.
type Invoker interface {
	Invoke(context.Context, *lambda.InvokeInput, ...func(*lambda.Options)) (*lambda.InvokeOutput, error)
}

// FunctionError is an invocation that ran and failed.
type FunctionError struct {
	Message string `json:"errorMessage"`
}

func (e FunctionError) Error() string { return e.Message }

// Invoke runs a function and waits for its reply.
func (c Clients) Invoke(ctx context.Context, name string, payload []byte) ([]byte, error) {
	reply, err := c.Invoker.Invoke(ctx, &lambda.InvokeInput{FunctionName: &name, Payload: payload})
	if err != nil {
		return nil, err
	}
	if reply.FunctionError == nil {
		return reply.Payload, nil
	}
	var failure FunctionError
	if json.Unmarshal(reply.Payload, &failure) != nil || failure.Message == "" {
		failure.Message = *reply.FunctionError
	}
	return nil, failure
}
