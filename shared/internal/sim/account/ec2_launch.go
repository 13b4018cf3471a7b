package account

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
)

// tryLaunch answers a dry run of a launch from a template, which is authorised as Auto Scaling's own trial is.
func (c *client) tryLaunch(ctx context.Context, in *ec2.RunInstancesInput) (*ec2.RunInstancesOutput, error) {
	if !aws.ToBool(in.DryRun) {
		return nil, notModelled("a launch from a template, other than as a dry run")
	}
	const action = "ec2:RunInstances"
	t, err := c.findTemplate(in.LaunchTemplate.LaunchTemplateId, in.LaunchTemplate.LaunchTemplateName)
	if err != nil {
		return nil, asSDKError(action, err)
	}
	v, err := t.find(aws.ToString(in.LaunchTemplate.Version))
	if err == nil {
		err = c.authorizeLaunch(v)
	}
	if err != nil {
		return nil, asSDKError(action, err)
	}
	arn := templateARN(t.id)
	r := &request{
		action: action, ids: []string{string(t.id)}, arns: []string{arn}, onlyARNs: true, change: true,
		keys: map[string]string{keyLaunchTemplate: arn}, dryRun: in.DryRun,
	}
	return call(ctx, c, r, func() (*ec2.RunInstancesOutput, error) { return &ec2.RunInstancesOutput{}, nil })
}
