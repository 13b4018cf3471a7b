// Package burstguard is the CDK construct that deploys burstguard into one account and region.
//
// The construct IDs in this package are a contract: changing one replaces a deployed resource.
package burstguard

import (
	"cmp"
	"fmt"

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

// Burstguard is one deployment.
type Burstguard struct {
	// Construct is the parent of every resource.
	Construct       constructs.Construct
	Table           awsdynamodb.Table
	EventQueue      awssqs.Queue
	CommandQueue    awssqs.Queue
	DeadLetterQueue awssqs.Queue
	NoticeTopic     awssns.Topic
	UrgentTopic     awssns.Topic
	// TeamTopics are those of each team in the settings, by its name there.
	TeamTopics   map[string]Topics
	StateMachine awsstepfunctions.StateMachine
	Functions    map[settings.Function]awslambda.Function
	AuditLog     awslogs.LogGroup
	// ViewerPolicy and ApproverPolicy are for people. Neither can change anything in EC2.
	ViewerPolicy, ApproverPolicy awsiam.ManagedPolicy
	// RehearserPolicy lets a viewer run doctor --rehearse. It allows any input to the functions, so grant it sparingly.
	RehearserPolicy awsiam.ManagedPolicy

	props Props
	stack settings.Stack
	// pagingAlarms are the names of the alarms on burstguard itself.
	pagingAlarms []string
}

// New adds a deployment to scope. It fails on bad props, and if the functions do not compile.
func New(scope constructs.Construct, id string, props Props) (*Burstguard, error) {
	props.Settings = cmp.Or(props.Settings, settings.Default())
	props.Name = cmp.Or(props.Name, settings.DefaultName)
	props.LogRetention = cmp.Or(props.LogRetention, awslogs.RetentionDays_THREE_MONTHS)
	if props.Code == nil {
		props.Code = asset
	}
	if err := props.Validate(); err != nil {
		return nil, err
	}
	parent := awscdk.Stack_Of(scope)
	b := &Burstguard{
		Construct: constructs.NewConstruct(scope, &id),
		props:     props,
		stack: settings.Stack{
			Name:      props.Name,
			Partition: *parent.Partition(),
			Region:    *parent.Region(),
			Account:   *parent.Account(),
		},
	}
	for i, warning := range props.Settings.Warnings() {
		warningID := fmt.Sprint("burstguard:settings", i)
		awscdk.Annotations_Of(b.Construct).AddWarningV2(&warningID, new("settings: "+warning), nil)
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
	if err := b.addFunctions(bundles); err != nil {
		return nil, err
	}
	b.addStateMachine()
	b.feedTriage()
	b.feedPatrol()
	b.addSweep()
	b.feedSpot()
	b.addBudget()
	b.addAlarms()
	b.addUsageAlarms()
	b.addDashboard()
	b.addChat()
	b.feedDeliver()
	b.forwardOutcomes()
	if props.PermissionsBoundary != nil {
		awsiam.PermissionsBoundary_Of(b.Construct).Apply(props.PermissionsBoundary)
	}
	return b, nil
}
