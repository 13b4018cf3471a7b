package settings

import (
	"slices"
	"strings"
)

// Rights is all that a function may do under these settings, apart from what Lambda itself needs: its log, the
// queues that feed it and its failure destination. The CDK app grants exactly this, and the simulator enforces it.
func (s *Settings) Rights(function Function, stack Stack) []Statement {
	common := []Statement{
		{Sid: "Read", Actions: slices.Concat(diagnosisReads, reads[function]), Resources: []string{"*"}},
		{Sid: "Ledger", Actions: []string{"dynamodb:GetItem", "dynamodb:PutItem", "dynamodb:Query"}, Resources: ledgerARNs(stack)},
		{
			Sid:       "Notify",
			Actions:   []string{"sns:Publish"},
			Resources: []string{stack.ARN("sns", stack.Topic()), stack.ARN("sns", stack.UrgentTopic())},
		},
	}
	// Nothing here can change or remove an entry, which is what keeps the trail append-only.
	audit := Statement{Sid: "Audit", Actions: []string{"logs:CreateLogStream", "logs:PutLogEvents"}, Resources: auditARNs(stack)}
	if function != SweepFunction && slices.Contains(StepFunctions(), function) { // those that run cases
		common = append(common, reportOutcomes(stack))
	}
	switch function {
	case TriageFunction:
		return append(common, audit, startCases(stack), Statement{
			Sid: "DeadLetter", Actions: []string{"sqs:SendMessage"}, Resources: []string{stack.ARN("sqs", stack.DeadLetterQueue())},
		})
	case PatrolFunction:
		return append(common, startCases(stack), s.alarmRights(stack))
	case InstanceFunction:
		return slices.Concat(common, []Statement{audit}, s.recoveryRights(stack), s.instanceRights(stack), s.vetoRights(stack), s.budgetRights(stack))
	case VolumeFunction:
		return slices.Concat(common, []Statement{audit}, s.volumeRights(stack))
	case GroupFunction:
		return slices.Concat(common, []Statement{audit}, s.groupRights(stack), s.minimumRights(stack))
	case QuotaFunction:
		return slices.Concat(common, []Statement{audit}, s.quotaRights(stack))
	case SweepFunction:
		return slices.Concat(common, []Statement{startCases(stack)}, s.markRights(stack))
	case SpotFunction:
		return slices.Concat(common, []Statement{audit, startCases(stack)}, s.spotRights(stack))
	case CleanupFunction:
		return slices.Concat(common, []Statement{audit}, s.cleanupRights(stack))
	}
	return nil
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
		"elasticloadbalancing:DescribeTargetGroups", "elasticloadbalancing:DescribeTargetGroupAttributes", "elasticloadbalancing:DescribeTargetHealth",
	}

	reads = map[Function][]string{
		TriageFunction:  slices.Concat(alarmReads, groupReads, quotaReads),
		PatrolFunction:  slices.Concat(alarmReads, groupReads, quotaReads),
		QuotaFunction:   slices.Concat(launchReads, quotaReads, requestReads),
		VolumeFunction:  {"ec2:DescribeVolumesModifications"},
		GroupFunction:   slices.Concat(groupReads, []string{"autoscaling:DescribeInstanceRefreshes", "cloudwatch:DescribeAlarms"}),
		SweepFunction:   zombieReads,
		CleanupFunction: slices.Concat(zombieReads, recheckReads),
		SpotFunction:    spotReads,
		InstanceFunction: slices.Concat(targetReads, []string{
			"cloudwatch:DescribeAlarms", "ec2:DescribeInstanceAttribute", "ec2:DescribeInstanceStatus", "kms:DescribeKey",
			"servicequotas:GetAWSDefaultServiceQuota", "servicequotas:GetServiceQuota", "ssm:ListCommands",
		}),
	}
)

func anyInstance(stack Stack) []string { return []string{stack.ARN("ec2", "instance/*")} }

func anyGroup(stack Stack) []string {
	return []string{stack.ARN("autoscaling", "autoScalingGroup:*:autoScalingGroupName/*")}
}

// companions are what EC2 also authorises a start or a launch on, if the instance has them: a License Manager
// configuration, and a group of hosts or reservations. They may be another account's. A right on them alone starts nothing.
func companions(stack Stack) []string {
	stack.Account = "*"
	return []string{stack.ARN("license-manager", "license-configuration:*"), stack.ARN("resource-groups", "group/*")}
}

func ledgerARNs(stack Stack) []string {
	table := stack.ARN("dynamodb", "table/"+stack.Table())
	return []string{table, table + "/index/" + DueIndex}
}

func auditARNs(stack Stack) []string {
	return []string{stack.ARN("logs", "log-group:"+stack.AuditLog()+":*")}
}

func startCases(stack Stack) Statement {
	return Statement{
		Sid: "StartCases", Actions: []string{"states:StartExecution"},
		Resources: []string{stack.ARN("states", "stateMachine:"+stack.StateMachine())},
	}
}

// alarmRights keeps DeleteAlarms under "alarms: existing", so that a switch to it clears our alarms away.
func (s *Settings) alarmRights(stack Stack) Statement {
	actions := []string{"cloudwatch:DeleteAlarms"}
	if s.Alarms == AlarmsManaged {
		actions = append(actions, "cloudwatch:PutMetricAlarm")
	}
	return Statement{Sid: "OwnAlarms", Actions: actions, Resources: []string{stack.ARN("cloudwatch", "alarm:"+stack.AlarmPrefix()+"*")}}
}

// recoveryRights hold in every mode, so that no change of mode can strand an instance. Those on the instance itself
// follow the recovering tag.
func (s *Settings) recoveryRights(stack Stack) []Statement {
	instances := anyInstance(stack)
	rights := []Statement{
		{
			Sid: "Recover", Resources: instances, Conditions: []Condition{recovering()},
			Actions: []string{"ec2:StartInstances", "ec2:ModifyInstanceCreditSpecification", "ec2:ModifyInstanceNetworkPerformanceOptions"},
		},
		{
			Sid: "SetType", Actions: []string{"ec2:ModifyInstanceAttribute"}, Resources: instances,
			Conditions: []Condition{recovering(), present("ec2:Attribute/InstanceType")},
		},
		{Sid: "StartLicensed", Actions: []string{"ec2:StartInstances"}, Resources: companions(stack)},
		{Sid: "Unmark", Actions: []string{"ec2:DeleteTags"}, Resources: instances, Conditions: onlyTag(TagRecovering)},
		s.putBack(),
		{
			Sid: "UseKeys", Actions: []string{"kms:CreateGrant"}, Resources: s.OptIns.KMSKeys,
			Conditions: []Condition{{Bool, "kms:GrantIsForAWSResource", []string{"true"}}},
		},
	}
	if slices.ContainsFunc(s.Policies, func(p Policy) bool { return p.PlacementGroup != "" }) {
		place := []string{"ec2:ModifyInstancePlacement"}
		rights = append(rights,
			Statement{Sid: "Place", Actions: place, Resources: instances, Conditions: []Condition{recovering()}},
			// Any group, because the way back is to whichever group the instance was in.
			Statement{Sid: "PlaceInGroup", Actions: place, Resources: []string{stack.ARN("ec2", "placement-group/*")}})
	}
	return optedIn(rights)
}

func (s *Settings) instanceRights(stack Stack) []Statement {
	instances := anyInstance(stack)
	var rights []Statement
	if s.Enables(Unlimited) {
		rights = append(rights, Statement{
			Sid: "SetCredits", Actions: []string{"ec2:ModifyInstanceCreditSpecification"}, Resources: instances, Conditions: []Condition{enrolled()},
		})
	}
	if !s.Enables(Resize) {
		return rights
	}
	rights = append(rights,
		Statement{Sid: "Mark", Actions: []string{"ec2:CreateTags"}, Resources: instances, Conditions: append(onlyTag(TagRecovering), enrolled())},
		Statement{Sid: "Stop", Actions: []string{"ec2:StopInstances"}, Resources: instances, Conditions: []Condition{enrolled(), recovering()}},
		s.drain())
	return optedIn(rights)
}

func (s *Settings) drain() Statement {
	return Statement{Sid: "Drain", Actions: []string{"elasticloadbalancing:DeregisterTargets"}, Resources: s.OptIns.TargetGroups}
}

func (s *Settings) putBack() Statement {
	return Statement{Sid: "PutBack", Actions: []string{"elasticloadbalancing:RegisterTargets"}, Resources: s.OptIns.TargetGroups}
}

func (s *Settings) vetoRights(stack Stack) []Statement {
	if !s.Enables(Resize) && !s.Enables(BudgetStop) {
		return nil
	}
	var documents []string
	for _, policy := range s.Policies {
		documents = append(documents, policy.VetoDocument)
	}
	return runDocuments(stack, "Veto", documents...)
}

// documentARN leaves the account out for AWS's own documents, whose prefixes nobody else may use.
func documentARN(stack Stack, document string) string {
	begins := func(prefix string) bool { return strings.HasPrefix(strings.ToLower(document), prefix) }
	if begins("arn:") {
		return document
	}
	if slices.ContainsFunc([]string{"aws", "amazon", "amzn"}, begins) {
		stack.Account = ""
	}
	return stack.ARN("ssm", "document/"+document)
}

// runDocuments lets the documents, by name or ARN, be run on enrolled instances. It passes over empty names.
func runDocuments(stack Stack, purpose string, documents ...string) []Statement {
	var arns []string
	for _, document := range documents {
		if arn := documentARN(stack, document); document != "" && !slices.Contains(arns, arn) {
			arns = append(arns, arn)
		}
	}
	if len(arns) == 0 {
		return nil
	}
	return []Statement{
		{Sid: purpose + "Documents", Actions: []string{"ssm:SendCommand"}, Resources: arns},
		{Sid: purpose + "Instances", Actions: []string{"ssm:SendCommand"}, Resources: anyInstance(stack), Conditions: []Condition{enrolled()}},
	}
}

func (s *Settings) volumeRights(stack Stack) []Statement {
	if !s.Enables(ModifyVolume) {
		return nil
	}
	return []Statement{{
		Sid: "ModifyVolume", Actions: []string{"ec2:ModifyVolume"}, Resources: []string{stack.ARN("ec2", "volume/*")}, Conditions: []Condition{enrolled()},
	}}
}

// Refreshes reports whether groups may have their members replaced. Unlike other actions, it has to be named.
func (s *Settings) Refreshes() bool {
	_, named := s.Actions[RefreshGroup]
	return named && s.Enables(RefreshGroup) && len(s.OptIns.LaunchTemplates) > 0
}

func (s *Settings) groupRights(stack Stack) []Statement {
	if !s.Enables(UpdateTemplate) && !s.Refreshes() {
		return nil
	}
	templateActions, groupActions := []string{"ec2:CreateLaunchTemplateVersion"}, []string(nil)
	if s.Enables(UpdateTemplate) {
		templateActions, groupActions = append(templateActions, "ec2:ModifyLaunchTemplate"), []string{"autoscaling:UpdateAutoScalingGroup"}
	}
	if s.Refreshes() {
		groupActions = append(groupActions, "autoscaling:StartInstanceRefresh")
	}
	rights := []Statement{{
		Sid: "EditTemplates", Actions: templateActions, Resources: []string{stack.ARN("ec2", "launch-template/*")}, Conditions: []Condition{enrolled()},
	}}
	if len(s.OptIns.LaunchTemplates) == 0 {
		return rights
	}
	return optedIn(append(rights,
		Statement{
			Sid: "UpdateGroups", Actions: groupActions, Conditions: []Condition{enrolled()},
			Resources: anyGroup(stack),
		},
		// Auto Scaling tries a launch as the caller before it accepts a template version.
		Statement{
			Sid: "LaunchFromTemplates", Actions: []string{"ec2:RunInstances"}, Resources: []string{"*"},
			Conditions: []Condition{{ArnLike, "ec2:LaunchTemplate", s.OptIns.LaunchTemplates}},
		},
		// These take no such condition.
		Statement{
			Sid: "LaunchLicensedOrSpot", Actions: []string{"ec2:RunInstances"},
			Resources: append(companions(stack), stack.ARN("ec2", "spot-instances-request/*")),
		},
		Statement{
			Sid: "TagAtLaunch", Actions: []string{"ec2:CreateTags"}, Resources: []string{"*"},
			Conditions: []Condition{{StringEquals, "ec2:CreateAction", []string{"RunInstances"}}},
		},
		Statement{
			Sid: "PassRoles", Actions: []string{"iam:PassRole"}, Resources: s.OptIns.PassRoles,
			Conditions: []Condition{{StringEquals, "iam:PassedToService", []string{"ec2.amazonaws.com", "ec2.amazonaws.com.cn"}}},
		}))
}
