package connect

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/rbin"
	"github.com/aws/aws-sdk-go-v2/service/route53"

	"github.com/burstguard/burstguard/shared/internal/cloud"
)

func estate(cfg aws.Config, compute *ec2.Client) cloud.Estate {
	return cloud.Estate{
		Assets: compute, Disposal: compute, Revival: compute,
		Configurations: autoscaling.NewFromConfig(cfg),
		Balancers:      elasticloadbalancingv2.NewFromConfig(cfg),
		Stacks:         cloudformation.NewFromConfig(cfg),
		DNS:            route53.NewFromConfig(cfg),
		RecycleBin:     rbin.NewFromConfig(cfg),
	}
}
