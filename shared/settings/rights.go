package settings

import "slices"

// Rights is all that a function may do under these settings, apart from what Lambda itself needs: its log, the
// queues that feed it and its failure destination. The CDK app grants exactly this, and the simulator enforces it.
func (s *Settings) Rights(function Function, stack Stack) []Statement {
	if function == DeliverFunction {
		return s.Channels.deliverRights(stack)
	}
	common := []Statement{
		allow("Read", anyResource(), distinct(readsOf(function))...),
		allow("Ledger", ledgerARNs(stack), "dynamodb:GetItem", "dynamodb:PutItem", "dynamodb:Query"),
		allow("Notify", s.Channels.topicARNs(stack), "sns:Publish"),
		putEvents("ReportOutcomes", stack, OutcomeSource),
	}
	// Nothing here can change or remove an entry, which is what keeps the trail append-only.
	audit := allow("Audit", auditARNs(stack), "logs:CreateLogStream", "logs:PutLogEvents")
	switch function {
	case TriageFunction:
		deadLetter := allow("DeadLetter", stack.arns("sqs", stack.DeadLetterQueue()), "sqs:SendMessage")
		return append(common, audit, startCases(stack), deadLetter)
	case PatrolFunction:
		return append(common, startCases(stack), s.alarmRights(stack))
	case InstanceFunction:
		return slices.Concat(common, []Statement{audit},
			s.recoveryRights(stack), s.instanceRights(stack), s.vetoRights(stack), s.budgetRights(stack))
	case VolumeFunction:
		return slices.Concat(common, []Statement{audit}, s.volumeRights(stack))
	case GroupFunction:
		return slices.Concat(common, []Statement{audit},
			templateRecoveryRights(stack), s.groupRights(stack), s.minimumRights(stack))
	case QuotaFunction:
		return slices.Concat(common, []Statement{audit}, s.quotaRights(stack))
	case SweepFunction:
		return slices.Concat(common, []Statement{startCases(stack)}, s.markRights(stack))
	case SpotFunction:
		return slices.Concat(common, []Statement{audit, startCases(stack)}, s.spotRights(stack))
	case CleanupFunction:
		return slices.Concat(common, []Statement{audit}, s.cleanupRights(stack))
	}
	if f, found := familyOf(function); found {
		return slices.Concat(common, []Statement{audit}, s.familyRights(f, stack))
	}
	return nil
}

// distinct drops repeats, as the CDK does, since two lists of reads may share one.
func distinct(actions []string) []string {
	var kept []string
	for _, action := range actions {
		if !slices.Contains(kept, action) {
			kept = append(kept, action)
		}
	}
	return kept
}

func readsOf(function Function) []string {
	if f, found := familyOf(function); found {
		return slices.Concat(pricedReads, f.reads)
	}
	switch function {
	case TriageFunction, PatrolFunction:
		return slices.Concat(diagnosisReads, alarmReads, groupReads, quotaReads, targetReads, familyReads())
	case InstanceFunction:
		return slices.Concat(diagnosisReads, targetReads, resizeReads)
	case VolumeFunction:
		return slices.Concat(diagnosisReads, []string{"ec2:DescribeVolumesModifications"})
	case GroupFunction:
		return slices.Concat(diagnosisReads, groupReads, refreshReads)
	case QuotaFunction:
		return slices.Concat(diagnosisReads, launchReads, quotaReads, requestReads)
	case SweepFunction:
		return slices.Concat(diagnosisReads, zombieReads)
	case CleanupFunction:
		return slices.Concat(diagnosisReads, zombieReads, recheckReads)
	case SpotFunction:
		return slices.Concat(diagnosisReads, targetReads, spotReads)
	}
	return diagnosisReads
}

// Reads change nothing, and IAM cannot scope most of them. Every function diagnoses, because a plan is checked again
// before it is applied and a fix is verified afterwards.
var (
	diagnosisReads = []string{
		"cloudwatch:GetMetricData", "cloudwatch:ListMetrics", "pricing:GetProducts",
		"ec2:DescribeInstances", "ec2:DescribeInstanceCreditSpecifications", "ec2:DescribeInstanceTypes",
		"ec2:DescribeInstanceTypeOfferings", "ec2:DescribePlacementGroups", "ec2:DescribeVolumes",
	}
	groupReads = []string{
		"autoscaling:DescribeAutoScalingGroups", "autoscaling:DescribeScalingActivities",
		"ec2:DescribeLaunchTemplates", "ec2:DescribeLaunchTemplateVersions",
	}
	alarmReads  = []string{"cloudwatch:DescribeAlarms", "cloudwatch:ListAlarmMuteRules"}
	targetReads = []string{
		"elasticloadbalancing:DescribeTargetGroups", "elasticloadbalancing:DescribeTargetGroupAttributes",
		"elasticloadbalancing:DescribeTargetHealth",
		// The load balancing guide lists these as needed by RegisterTargets.
		"ec2:DescribeVpcs", "ec2:DescribeSubnets", "ec2:DescribeInternetGateways",
	}
	resizeReads = []string{
		"cloudwatch:DescribeAlarms", "ec2:DescribeInstanceAttribute", "ec2:DescribeInstanceStatus", "kms:DescribeKey",
		"servicequotas:GetAWSDefaultServiceQuota", "servicequotas:GetServiceQuota", "ssm:ListCommands",
	}
)

func anyInstance(stack Stack) []string { return stack.arns("ec2", "instance/*") }

func anyGroup(stack Stack) []string {
	return stack.arns("autoscaling", "autoScalingGroup:*:autoScalingGroupName/*")
}

// launchDependencies are what EC2 also authorises a start or a launch on, if the instance has them: a License Manager
// configuration, and a group of hosts or reservations. They may be another account's. A right on them alone starts
// nothing.
func launchDependencies(stack Stack) []string {
	stack.Account = "*"
	return []string{stack.ARN("license-manager", "license-configuration:*"), stack.ARN("resource-groups", "group/*")}
}

func ledgerARNs(stack Stack) []string {
	table := stack.ARN("dynamodb", "table/"+stack.Table())
	return []string{table, table + "/index/" + DueIndex}
}

func auditARNs(stack Stack) []string { return stack.arns("logs", "log-group:"+stack.AuditLog()+":*") }

func topicARNs(stack Stack) []string {
	return stack.arns("sns", stack.NoticeTopic(), stack.UrgentTopic())
}

func ownAlarmARNs(stack Stack) []string {
	return stack.arns("cloudwatch", "alarm:"+stack.AlarmPrefix()+"*")
}

func startCases(stack Stack) Statement {
	return allow("StartCases", stack.arns("states", "stateMachine:"+stack.StateMachine()), "states:StartExecution")
}

// alarmRights keeps DeleteAlarms under "alarms: existing", so that a switch to it clears our alarms away.
func (s *Settings) alarmRights(stack Stack) Statement {
	actions := []string{"cloudwatch:DeleteAlarms"}
	if s.Alarms.Own() {
		actions = append(actions, "cloudwatch:PutMetricAlarm")
	}
	return allow("OwnAlarms", ownAlarmARNs(stack), actions...)
}

func (s *Settings) volumeRights(stack Stack) []Statement {
	if !s.Enables(ModifyVolume) {
		return nil
	}
	return []Statement{allow("ModifyVolume", stack.arns("ec2", "volume/*"), "ec2:ModifyVolume").when(enrolled())}
}
