package burstguard

import (
	sfn "github.com/aws/aws-cdk-go/awscdk/v2/awsstepfunctions"
	tasks "github.com/aws/aws-cdk-go/awscdk/v2/awsstepfunctionstasks"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"
	"github.com/cdklabs/cdk-nag-go/cdknag/v2"

	"github.com/burstguard/burstguard/shared/settings"
)

// addStateMachine builds the step-and-wait loop. It decides nothing: each step's output says whether and how long to
// wait. An execution that runs out of retries fails, and patrol wakes its case again.
func (b *Burstguard) addStateMachine() {
	scope := constructs.NewConstruct(b.Construct, new("Cases"))

	route := sfn.NewChoice(scope, new("Route"), nil)
	route.Otherwise(sfn.NewFail(scope, new("UnknownFunction"), &sfn.FailProps{
		Error: new("UnknownFunction"), Cause: new("The input names a function that this stack does not have."),
	}))
	done := sfn.Condition_And(
		sfn.Condition_IsPresent(new("$.done")),
		sfn.Condition_BooleanEquals(new("$.done"), new(true)),
	)
	wait := sfn.NewWait(scope, new("Wait"), &sfn.WaitProps{Time: sfn.WaitTime_SecondsPath(new("$.wait_seconds"))})
	wait.Next(route)
	finished := sfn.NewChoice(scope, new("Finished"), nil).
		When(done, sfn.NewSucceed(scope, new("Done"), nil), nil).
		Otherwise(wait)

	invoke := settings.Statement{Sid: "TakeSteps", Actions: []string{"lambda:InvokeFunction"}}
	for _, function := range settings.MachineFunctions() {
		step := tasks.NewLambdaInvoke(scope, new(title(function)), &tasks.LambdaInvokeProps{
			LambdaFunction:           b.Functions[function],
			PayloadResponseOnly:      new(true),
			RetryOnServiceExceptions: new(false),
		})
		step.AddRetry(&sfn.RetryProps{
			Errors:      jsii.Strings(*sfn.Errors_ALL()),
			MaxAttempts: new(5.0),
			Interval:    seconds(10),
			BackoffRate: new(2.0),
		})
		step.Next(finished)
		route.When(sfn.Condition_StringEquals(new("$.function"), new(string(function))), step, nil)
		invoke.Resources = append(invoke.Resources, *b.Functions[function].FunctionArn())
	}

	role := inlineRole(scope, "states.amazonaws.com", map[string][]settings.Statement{"rights": {invoke}})
	b.StateMachine = sfn.NewStateMachine(scope, new("StateMachine"), &sfn.StateMachineProps{
		StateMachineName: new(b.stack.StateMachine()),
		StateMachineType: sfn.StateMachineType_STANDARD,
		DefinitionBody:   sfn.DefinitionBody_FromChainable(route),
		Role:             role.WithoutPolicyUpdates(nil),
	})
	suppress(b.StateMachine, &cdknag.NagPackSuppression{
		Id: new("AwsSolutions-SF1"),
		Reason: new("The ledger records every step, " +
			"and log delivery would need account-wide rights over log policies."),
	}, &cdknag.NagPackSuppression{
		Id:     new("AwsSolutions-SF2"),
		Reason: new("An execution is one function called in a loop, so a trace adds nothing to its history."),
	})
}
