// Package run holds what the CDK app and the writer of plain templates share: settings, outputs, synthesis and
// exit codes.
package run

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/jsii-runtime-go"

	"github.com/burstguard/burstguard/infra/burstguard"
	"github.com/burstguard/burstguard/shared/settings"
)

// Description is that of the stack, however it is deployed.
const Description = "burstguard: finds and fixes exhausted CPU, EBS and network allowances"

// BadInput marks a mistake in the settings, context or flags.
type BadInput struct{ Err error }

func (b BadInput) Error() string { return b.Err.Error() }

// Exit ends the program with the exit code that the command line would give.
func Exit(err error) {
	jsii.Close()
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, err)
	if errors.As(err, new(BadInput)) {
		os.Exit(2)
	}
	os.Exit(1)
}

// Settings needs a file only if one was named.
func Settings(path string) (*settings.Settings, error) {
	if path != "" {
		return settings.Load(path)
	}
	if _, err := os.Stat(settings.FileName); errors.Is(err, fs.ErrNotExist) {
		return settings.Default(), nil
	}
	return settings.Load(settings.FileName)
}

// AddOutputs gives the stack the topics' ARNs, to which people subscribe.
func AddOutputs(stack awscdk.Stack, deployment *burstguard.Burstguard) {
	awscdk.NewCfnOutput(stack, new("NoticesTopic"), &awscdk.CfnOutputProps{Value: deployment.NoticeTopic.TopicArn()})
	awscdk.NewCfnOutput(stack, new("UrgentTopic"), &awscdk.CfnOutputProps{Value: deployment.UrgentTopic.TopicArn()})
}

// Synth returns what the CDK throws, a failed template validation for one, without the stack trace of a panic.
func Synth(app awscdk.App) (err error) {
	defer func() {
		if thrown := recover(); thrown != nil {
			err = fmt.Errorf("synthesizing: %v", thrown)
		}
	}()
	app.Synth(nil)
	return nil
}
