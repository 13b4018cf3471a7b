package admin

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"github.com/burstguard/burstguard/shared/internal/engine/rehearsal"
)

func TestAnInvocationMayTakeAsLongAsARehearsal(t *testing.T) {
	clients := Connect(aws.Config{HTTPClient: awshttp.NewBuildableClient().WithTimeout(time.Second)})
	client := clients.Invoker.(*lambda.Client).Options().HTTPClient.(*awshttp.BuildableClient)
	if got := client.GetTimeout(); got <= rehearsal.Longest {
		t.Errorf("the client gives up after %v", got)
	}
}
