// Command infra is burstguard's CDK app. It is configured through CDK context keys, which
// docs/guides/organisation.md lists.
package main

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/cdklabs/cdk-nag-go/cdknag/v2"

	"github.com/burstguard/burstguard/infra/burstguard"
	"github.com/burstguard/burstguard/infra/internal/run"
)

func main() {
	app := awscdk.NewApp(nil)
	_, err := addStack(app)
	if err == nil {
		err = run.Synth(app)
	}
	run.Exit(err)
}

// addStack names no account or region, so one template serves them all and synthesis looks nothing up.
func addStack(app awscdk.App) (awscdk.Stack, error) {
	props, existing, err := readContext(app)
	if err != nil {
		return nil, run.BadInput{Err: err}
	}
	stack := awscdk.NewStack(app, &props.Name, &awscdk.StackProps{Description: new(run.Description)})
	for _, topic := range existing.alarmTopics {
		imported := awssns.Topic_FromTopicArn(stack, new("AlarmTopic-"+topic), &topic)
		props.AlarmTopics = append(props.AlarmTopics, imported)
	}
	if existing.boundary != "" {
		props.PermissionsBoundary = awsiam.ManagedPolicy_FromManagedPolicyName(
			stack, new("Boundary"), &existing.boundary,
		)
	}
	deployment, err := burstguard.New(stack, "Burstguard", props)
	if err != nil {
		return nil, err
	}
	run.AddOutputs(stack, deployment)
	awscdk.Aspects_Of(stack).Add(cdknag.NewAwsSolutionsChecks(nil), nil)
	return stack, nil
}
