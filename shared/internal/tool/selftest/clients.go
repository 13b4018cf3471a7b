package selftest

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/efs"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/burstguard/burstguard/shared/internal/aws/connect"
	"github.com/burstguard/burstguard/shared/internal/aws/ec2api"
	"github.com/burstguard/burstguard/shared/internal/aws/metrics"
	"github.com/burstguard/burstguard/shared/internal/aws/pace"
	"github.com/burstguard/burstguard/shared/internal/aws/prices"
	"github.com/burstguard/burstguard/shared/internal/cleanup/assets"
	"github.com/burstguard/burstguard/shared/internal/family/asg/asgapi"
	"github.com/burstguard/burstguard/shared/internal/family/efs/efsapi"
	"github.com/burstguard/burstguard/shared/internal/family/quota/quotaapi"
	"github.com/burstguard/burstguard/shared/internal/family/rds/rdsapi"
)

// clients are burstguard's own, and the calls that only a self-test makes.
type clients struct {
	ec2         ec2api.Client
	assets      assets.Client
	scaling     asgapi.Client
	quotas      quotaapi.Client
	prices      prices.Client
	databases   rdsapi.Client
	fileSystems efsapi.Client
	metrics     metrics.Reader

	networkAPI    networkAPI
	templateAPI   templateAPI
	groupAPI      groupAPI
	parameterAPI  parameterAPI
	databaseAPI   databaseAPI
	fileSystemAPI fileSystemAPI
}

func (s Site) connect() clients {
	return clients{
		ec2:         ec2api.New(s.AWS),
		assets:      assets.New(s.AWS),
		scaling:     asgapi.New(s.AWS),
		quotas:      quotaapi.New(s.AWS),
		prices:      prices.New(s.AWS),
		databases:   rdsapi.New(s.AWS),
		fileSystems: efsapi.New(s.AWS),
		metrics:     metrics.New(s.AWS, pace.Clock{Now: s.Now}, pace.Shares{}),

		networkAPI:    connect.Client[networkAPI](s.AWS, ec2.NewFromConfig),
		templateAPI:   connect.Client[templateAPI](s.AWS, ec2.NewFromConfig),
		groupAPI:      connect.Client[groupAPI](s.AWS, autoscaling.NewFromConfig),
		parameterAPI:  connect.Client[parameterAPI](s.AWS, ssm.NewFromConfig),
		databaseAPI:   connect.Client[databaseAPI](s.AWS, rds.NewFromConfig),
		fileSystemAPI: connect.Client[fileSystemAPI](s.AWS, efs.NewFromConfig),
	}
}

type networkAPI interface {
	ec2.DescribeSubnetsAPIClient
	DescribeRegions(context.Context, *ec2.DescribeRegionsInput,
		...func(*ec2.Options)) (*ec2.DescribeRegionsOutput, error)
}

type templateAPI interface {
	ec2.DescribeLaunchTemplatesAPIClient
	ec2.DescribeLaunchTemplateVersionsAPIClient
	CreateLaunchTemplate(context.Context, *ec2.CreateLaunchTemplateInput,
		...func(*ec2.Options)) (*ec2.CreateLaunchTemplateOutput, error)
	CreateLaunchTemplateVersion(context.Context, *ec2.CreateLaunchTemplateVersionInput,
		...func(*ec2.Options)) (*ec2.CreateLaunchTemplateVersionOutput, error)
	DeleteLaunchTemplate(context.Context, *ec2.DeleteLaunchTemplateInput,
		...func(*ec2.Options)) (*ec2.DeleteLaunchTemplateOutput, error)
}

type groupAPI interface {
	autoscaling.DescribeAutoScalingGroupsAPIClient
	CreateAutoScalingGroup(context.Context, *autoscaling.CreateAutoScalingGroupInput,
		...func(*autoscaling.Options)) (*autoscaling.CreateAutoScalingGroupOutput, error)
	PutScheduledUpdateGroupAction(context.Context, *autoscaling.PutScheduledUpdateGroupActionInput,
		...func(*autoscaling.Options)) (*autoscaling.PutScheduledUpdateGroupActionOutput, error)
	DeleteAutoScalingGroup(context.Context, *autoscaling.DeleteAutoScalingGroupInput,
		...func(*autoscaling.Options)) (*autoscaling.DeleteAutoScalingGroupOutput, error)
}

type parameterAPI interface {
	GetParameter(context.Context, *ssm.GetParameterInput, ...func(*ssm.Options)) (*ssm.GetParameterOutput, error)
}

type databaseAPI interface {
	CreateDBInstance(context.Context, *rds.CreateDBInstanceInput,
		...func(*rds.Options)) (*rds.CreateDBInstanceOutput, error)
	DeleteDBInstance(context.Context, *rds.DeleteDBInstanceInput,
		...func(*rds.Options)) (*rds.DeleteDBInstanceOutput, error)
}

type fileSystemAPI interface {
	CreateFileSystem(context.Context, *efs.CreateFileSystemInput,
		...func(*efs.Options)) (*efs.CreateFileSystemOutput, error)
	DeleteFileSystem(context.Context, *efs.DeleteFileSystemInput,
		...func(*efs.Options)) (*efs.DeleteFileSystemOutput, error)
}
