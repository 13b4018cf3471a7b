package main

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/jsii-runtime-go"
	"github.com/cdklabs/cdk-nag-go/cdknag/v2"

	"github.com/burstguard/burstguard/infra/internal/policy"
	"github.com/burstguard/burstguard/infra/internal/shape"
	"github.com/burstguard/burstguard/shared/settings"
)

// addScanRole is the role that --accounts and --role assume. A role is global, so its rights cover every region.
func addScanRole(stack awscdk.Stack, name string) {
	everywhere := settings.Stack{Name: name, Partition: *stack.Partition(), Region: "*", Account: *stack.Account()}
	scan := []settings.Statement{{Sid: "Scan", Actions: settings.ScanRights(), Resources: []string{"*"}}}
	role := awsiam.NewCfnRole(stack, new("Role"), &awsiam.CfnRoleProps{
		RoleName:                 new(name + "-scan"),
		AssumeRolePolicyDocument: trustPolicy(stack),
		PermissionsBoundary:      boundary(stack).ManagedPolicyArn(),
		Policies: []any{
			&awsiam.CfnRole_PolicyProperty{PolicyName: new("scan"), PolicyDocument: policy.Document(scan)},
		},
	})

	access := awscdk.NewCfnParameter(stack, new("Access"), &awscdk.CfnParameterProps{
		Description: new("scan only reads the account. view adds report, doctor, status and cases. " +
			"approve adds approve and reject, and with them undo, pause and resume. " +
			"rehearse adds the right to invoke the functions, for doctor --rehearse."),
		AllowedValues: jsii.Strings("scan", "view", "approve", "rehearse"),
		Default:       "scan",
	}).ValueAsString()
	grantIf := func(id string, wanted awscdk.ICfnConditionExpression, rights []settings.Statement) {
		grant := awsiam.NewCfnRolePolicy(stack, &id, &awsiam.CfnRolePolicyProps{
			RoleName: role.Ref(), PolicyName: &id, PolicyDocument: policy.Document(rights),
		})
		onlyIf(awscdk.NewCfnCondition(stack, new("May"+id), &awscdk.CfnConditionProps{Expression: wanted}), grant)
	}
	beyondScan := awscdk.Fn_ConditionNot(awscdk.Fn_ConditionEquals(access, "scan"))
	grantIf("View", beyondScan, settings.ViewerRights(everywhere))
	approves, rehearses := awscdk.Fn_ConditionEquals(access, "approve"), awscdk.Fn_ConditionEquals(access, "rehearse")
	grantIf("Approve", awscdk.Fn_ConditionOr(approves, rehearses), settings.CommandRights(everywhere))
	grantIf("Rehearse", rehearses, settings.RehearseRights(everywhere))

	cdknag.NagSuppressions_AddResourceSuppressions(role, &[]*cdknag.NagPackSuppression{{
		Id:     new("AwsSolutions-IAM5"),
		Reason: new("Describe, list and price calls take no resource."),
	}}, nil)
	awscdk.NewCfnOutput(stack, new("RoleName"), &awscdk.CfnOutputProps{Value: role.Ref()})
}

func trustPolicy(stack awscdk.Stack) map[string]any {
	trusted := required(stack, "TrustedPrincipal", "May assume the role.", shape.Principal)
	externalID := optional(stack, "ExternalId", "What --external-id must say.", shape.ExternalID)
	matches := map[string]any{"StringEquals": map[string]string{"sts:ExternalId": externalID}}
	ifGiven := awscdk.Fn_ConditionIf(given(stack, "ExternalId", externalID).LogicalId(), matches, awscdk.Aws_NO_VALUE())
	return map[string]any{
		"Version": "2012-10-17",
		"Statement": []any{map[string]any{
			"Effect":    "Allow",
			"Principal": map[string]string{"AWS": trusted},
			"Action":    "sts:AssumeRole",
			"Condition": ifGiven,
		}},
	}
}
