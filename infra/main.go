// Command infra is burstguard's CDK app. It is configured through CDK context keys, which docs/deploy.md lists.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/aws/jsii-runtime-go"
	"github.com/cdklabs/cdk-nag-go/cdknag/v2"

	"github.com/burstguard/burstguard/infra/burstguard"
)

// The exit codes, which are those of the command line.
const (
	exitFailure  = 1
	exitBadInput = 2
)

func main() {
	app := awscdk.NewApp(nil)
	_, err := addStack(app)
	if err == nil {
		err = synth(app)
	}
	jsii.Close()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(exitCode(err))
	}
}

// inputError marks a mistake in the settings or the context.
type inputError struct{ error }

func exitCode(err error) int {
	if errors.As(err, new(inputError)) {
		return exitBadInput
	}
	return exitFailure
}

// addStack names no account or region, so one template serves them all and synthesis looks nothing up.
func addStack(app awscdk.App) (awscdk.Stack, error) {
	props, alarmTopics, err := readContext(app)
	if err != nil {
		return nil, inputError{err}
	}
	stack := awscdk.NewStack(app, &props.Name, &awscdk.StackProps{
		Description: new("burstguard: finds and fixes exhausted CPU, EBS and network allowances"),
	})
	for _, topic := range alarmTopics {
		props.AlarmTopics = append(props.AlarmTopics, awssns.Topic_FromTopicArn(stack, new("AlarmTopic-"+topic), &topic))
	}
	deployment, err := burstguard.New(stack, "Burstguard", props)
	if err != nil {
		return nil, err
	}
	awscdk.NewCfnOutput(stack, new("NoticesTopic"), &awscdk.CfnOutputProps{Value: deployment.Topic.TopicArn()})
	awscdk.NewCfnOutput(stack, new("UrgentTopic"), &awscdk.CfnOutputProps{Value: deployment.UrgentTopic.TopicArn()})
	awscdk.Aspects_Of(stack).Add(cdknag.NewAwsSolutionsChecks(nil), nil)
	return stack, nil
}

// synth returns what the CDK throws, a failed template validation for one, without the stack trace of a panic.
func synth(app awscdk.App) (err error) {
	defer func() {
		if thrown := recover(); thrown != nil {
			err = fmt.Errorf("synthesizing: %v", thrown)
		}
	}()
	app.Synth(nil)
	return nil
}
