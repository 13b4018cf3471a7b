package selftest

import "slices"

// rights are the IAM actions that a run calls, beyond those of the stack's approver policy.
func (o Options) rights() []string {
	actions := []string{
		"autoscaling:CreateAutoScalingGroup", "autoscaling:DeleteAutoScalingGroup",
		"autoscaling:DescribeAutoScalingGroups", "autoscaling:DescribeScalingActivities",
		"autoscaling:PutScheduledUpdateGroupAction", "autoscaling:TerminateInstanceInAutoScalingGroup",
		"autoscaling:UpdateAutoScalingGroup", "autoscaling:CreateOrUpdateTags",
		"cloudwatch:GetMetricData",
		"ec2:CreateLaunchTemplate", "ec2:CreateLaunchTemplateVersion", "ec2:CreateTags", "ec2:CreateVolume",
		"ec2:DeleteLaunchTemplate", "ec2:DeleteLaunchTemplateVersions", "ec2:DeleteNetworkInterface",
		"ec2:DeleteSnapshot", "ec2:DeleteVolume", "ec2:DeregisterImage", "ec2:Describe*", "ec2:ModifyVolume",
		"ec2:RunInstances", "ec2:TerminateInstances",
		"iam:CreateServiceLinkedRole", // for an account's first group, database or quota request
		"pricing:GetProducts", "rbin:GetRule", "rbin:ListRules", "servicequotas:GetServiceQuota", "ssm:GetParameter",
		// The cleanup looks for what any earlier run has left.
		"elasticfilesystem:DescribeFileSystems", "rds:DescribeDBInstances",
	}
	if o.Databases {
		actions = append(actions,
			"rds:AddTagsToResource", "rds:CreateDBInstance", "rds:DeleteDBInstance", "rds:ModifyDBInstance")
	}
	if o.FileSystems {
		actions = append(actions, "elasticfilesystem:CreateFileSystem", "elasticfilesystem:DeleteFileSystem",
			"elasticfilesystem:TagResource", "elasticfilesystem:UpdateFileSystem")
	}
	if o.Quotas {
		actions = append(actions,
			"servicequotas:GetAWSDefaultServiceQuota", "servicequotas:RequestServiceQuotaIncrease")
	}
	slices.Sort(actions)
	return actions
}
