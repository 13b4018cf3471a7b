// Package burstguard is the CDK construct that deploys burstguard into one account and region.
//
// The construct IDs in this package are a contract: changing one replaces a deployed resource.
package burstguard

import (
	"cmp"
	"fmt"
	"net/mail"
	"regexp"
	"slices"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsdynamodb"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsstepfunctions"
	"github.com/aws/constructs-go/constructs/v10"

	"github.com/burstguard/burstguard/shared/settings"
)

// Props configure a deployment. The zero value observes tagged resources and changes nothing.
type Props struct {
	// Settings go into each function's bundle and decide its rights. The default is settings.Default().
	Settings *settings.Settings
	// Name starts the name of each resource, and must be unique in the account and region. The default is
	// settings.DefaultName. Changing it starts an empty ledger.
	Name string
	// LogRetention is how long the functions' logs are kept. The default is three months.
	LogRetention awslogs.RetentionDays
	// NoticeEmails are subscribed to the notices topic.
	NoticeEmails []string
	// UrgentEmails are subscribed to the urgent topic.
	UrgentEmails []string
	// AlarmTopics are existing topics whose alarms go to triage.
	AlarmTopics []awssns.ITopic
	// Binaries is a directory that holds <function>/bootstrap for linux/arm64, as "make build" leaves in dist.
	// By default the functions are compiled with the local Go toolchain.
	Binaries string
}

// Burstguard is one deployment.
type Burstguard struct {
	// Construct is the parent of every resource.
	Construct       constructs.Construct
	Table           awsdynamodb.Table
	EventQueue      awssqs.Queue
	CommandQueue    awssqs.Queue
	DeadLetterQueue awssqs.Queue
	Topic           awssns.Topic
	UrgentTopic     awssns.Topic
	StateMachine    awsstepfunctions.StateMachine
	Functions       map[settings.Function]awslambda.Function
	AuditLog        awslogs.LogGroup
	// ViewerPolicy and ApproverPolicy are for people. Neither can change anything in EC2.
	ViewerPolicy, ApproverPolicy awsiam.ManagedPolicy

	props Props
	stack settings.Stack
}

// New adds a deployment to scope. It fails on bad props, and if the functions do not compile.
func New(scope constructs.Construct, id string, props Props) (*Burstguard, error) {
	props.Settings = cmp.Or(props.Settings, settings.Default())
	props.Name = cmp.Or(props.Name, settings.DefaultName)
	props.LogRetention = cmp.Or(props.LogRetention, awslogs.RetentionDays_THREE_MONTHS)
	if err := props.Validate(); err != nil {
		return nil, err
	}
	parent := awscdk.Stack_Of(scope)
	b := &Burstguard{
		Construct: constructs.NewConstruct(scope, &id),
		props:     props,
		stack:     settings.Stack{Name: props.Name, Partition: *parent.Partition(), Region: *parent.Region(), Account: *parent.Account()},
	}
	bundles, err := b.bundle()
	if err != nil {
		return nil, err
	}
	b.addTable()
	b.addAuditLog()
	b.addOperatorPolicies()
	b.addTopics()
	b.addQueues()
	b.addFunctions(bundles)
	b.addStateMachine()
	b.feedTriage()
	b.feedPatrol()
	b.addSweep()
	b.addAlarms()
	b.addUsageAlarms()
	return b, nil
}

// validName suits every service, and leaves room for suffixes within the 64 characters of a function or rule name.
var validName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]{0,39}$`)

// Validate reports the first prop that New would refuse.
func (p Props) Validate() error {
	if p.Name != "" && !validName.MatchString(p.Name) {
		return fmt.Errorf("the name %q is not allowed: use up to 40 letters, digits and hyphens, starting with a letter", p.Name)
	}
	for _, email := range slices.Concat(p.NoticeEmails, p.UrgentEmails) {
		if parsed, err := mail.ParseAddress(email); err != nil || parsed.Address != email {
			return fmt.Errorf("%q is not an email address: write it as name@example.com", email)
		}
	}
	if p.Settings == nil {
		return nil
	}
	if err := p.Settings.Validate(); err != nil {
		return fmt.Errorf("bad settings: %w", err)
	}
	return nil
}
