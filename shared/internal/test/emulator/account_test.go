package emulator

import (
	"net/http"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/burstguard/burstguard/internal/cfntest"
	"github.com/burstguard/burstguard/shared/internal/aws/connect"
	"github.com/burstguard/burstguard/shared/internal/aws/metrics"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/settings"
)

// account is moto, emptied and given the stack's table, queues and topics. Tests use it one at a time.
type account struct {
	t          *testing.T
	template   cfntest.Template
	proxy      *proxy
	gaps       *gaps
	config     aws.Config
	ec2        *ec2.Client
	cloudWatch *cloudwatch.Client
	sqs        *sqs.Client
	store      ledger.Store
	functions  map[settings.Function]string // the URLs of those that have been started
}

func newAccount(t *testing.T) *account {
	t.Helper()
	template := deployed(t)
	a := emptyAccount(t)
	a.template = template
	a.createResources()
	return a
}

// emptyAccount has nothing of the stack, so it needs no build.
func emptyAccount(t *testing.T) *account {
	t.Helper()
	needEmulators(t)
	a := &account{t: t, functions: map[settings.Function]string{}}
	moto, err := motoURL()
	check(t, err)
	reset, err := http.Post(moto+"/moto-api/reset", "", nil)
	check(t, err)
	check(t, reset.Body.Close())

	a.proxy = newProxy(t, moto)
	a.gaps = fillGaps(a.proxy)
	t.Setenv("AWS_ENDPOINT_URL", a.proxy.url)
	t.Setenv(settings.EnvCloudWatchProtocol, "json")
	a.config, err = connect.Config(t.Context(), connect.Options{})
	check(t, err)
	a.config.DisableRequestCompression = true // moto cannot read a compressed PutMetricData
	a.ec2, a.cloudWatch, a.sqs = ec2.NewFromConfig(a.config), metrics.CloudWatch(a.config), sqs.NewFromConfig(a.config)
	a.store = ledger.Connect(a.config, stack)
	return a
}

func (a *account) createResources() {
	t := a.t
	// CloudFormation and the API spell a table's schema alike.
	table := cfntest.Properties[dynamodb.CreateTableInput](t, a.template.Find(t, "AWS::DynamoDB::Table", stack.Table()))
	_, err := dynamodb.NewFromConfig(a.config).CreateTable(t.Context(), &table)
	check(t, err)
	for _, queue := range a.template.OfType("AWS::SQS::Queue") {
		_, err := a.sqs.CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: &queue.Name})
		check(t, err)
	}
	trail := a.template.Find(t, "AWS::Logs::LogGroup", stack.AuditLog())
	_, err = cloudwatchlogs.NewFromConfig(a.config).CreateLogGroup(t.Context(), &cloudwatchlogs.CreateLogGroupInput{LogGroupName: &trail.Name})
	check(t, err)
	for _, topic := range a.template.OfType("AWS::SNS::Topic") {
		_, err := sns.NewFromConfig(a.config).CreateTopic(t.Context(), &sns.CreateTopicInput{Name: &topic.Name})
		check(t, err)
	}
}
