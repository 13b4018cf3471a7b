package settings

import "slices"

// Statement is one statement of an IAM policy.
type Statement struct {
	Sid        string
	Deny       bool
	Actions    []string
	Resources  []string
	Conditions []Condition
}

// Condition is one test in a statement. All must hold.
type Condition struct {
	Operator Operator
	Key      string
	Values   []string
}

// Operator is an IAM condition operator.
type Operator string

// The operators that burstguard's rights use.
const (
	StringEquals   Operator = "StringEquals"
	AllValuesEqual Operator = "ForAllValues:StringEquals"
	Null           Operator = "Null"
)

// Rights is all that a function may do under these settings, apart from writing its own log and draining the queues
// that feed it. The CDK app grants exactly this, and the simulator enforces it.
func (s *Settings) Rights(function Function, stack Stack) []Statement {
	common := []Statement{
		{Sid: "Read", Actions: reads(function), Resources: []string{"*"}},
		{
			Sid:       "Ledger",
			Actions:   []string{"dynamodb:GetItem", "dynamodb:PutItem", "dynamodb:Query"},
			Resources: []string{stack.ARN("dynamodb", "table/"+stack.Table()), stack.ARN("dynamodb", "table/"+stack.Table()+"/index/"+DueIndex)},
		},
		{
			Sid:       "Notify",
			Actions:   []string{"sns:Publish"},
			Resources: []string{stack.ARN("sns", stack.Topic()), stack.ARN("sns", stack.UrgentTopic())},
		},
	}
	switch function {
	case TriageFunction:
		return append(common, startCases(stack), Statement{
			Sid: "DeadLetter", Actions: []string{"sqs:SendMessage"}, Resources: []string{stack.ARN("sqs", stack.DeadLetterQueue())},
		})
	case PatrolFunction:
		return append(common, startCases(stack), s.alarmRights(stack))
	case InstanceFunction:
		return slices.Concat(common, recoveryRights(stack), s.instanceRights(stack))
	case VolumeFunction:
		return slices.Concat(common, s.volumeRights(stack))
	}
	return nil
}

// reads change nothing, and IAM cannot scope most of them. Every function diagnoses, because a plan is checked again
// before it is applied and a fix is verified afterwards.
func reads(function Function) []string {
	actions := []string{
		"cloudwatch:GetMetricData", "cloudwatch:ListMetrics", "pricing:GetProducts",
		"ec2:DescribeInstances", "ec2:DescribeInstanceCreditSpecifications", "ec2:DescribeInstanceTypes",
		"ec2:DescribeInstanceTypeOfferings", "ec2:DescribePlacementGroups", "ec2:DescribeVolumes",
	}
	switch function {
	case VolumeFunction:
		return append(actions, "ec2:DescribeVolumesModifications")
	case InstanceFunction:
		return append(actions, "cloudwatch:DescribeAlarms", "ec2:DescribeInstanceAttribute", "ec2:DescribeInstanceStatus")
	default:
		return append(actions, "cloudwatch:DescribeAlarms", "cloudwatch:ListAlarmMuteRules")
	}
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

func enrolled() Condition {
	return Condition{StringEquals, "aws:ResourceTag/" + TagMode, []string{string(Approve), string(Auto)}}
}

func present(key string) Condition { return Condition{Null, key, []string{"false"}} }

// onlyTag needs its second test because ForAllValues passes a request with no keys, which deletes every tag.
func onlyTag(key string) []Condition {
	return []Condition{{AllValuesEqual, "aws:TagKeys", []string{key}}, present("aws:TagKeys")}
}

// recoveryRights follow the recovering tag in every mode, so that no change of mode can strand a stopped instance.
func recoveryRights(stack Stack) []Statement {
	instances := []string{stack.ARN("ec2", "instance/*")}
	recovering := present("aws:ResourceTag/" + TagRecovering)
	return []Statement{
		{
			Sid: "Recover", Resources: instances, Conditions: []Condition{recovering},
			Actions: []string{"ec2:StartInstances", "ec2:ModifyInstanceCreditSpecification", "ec2:ModifyInstanceNetworkPerformanceOptions"},
		},
		{
			Sid: "SetType", Actions: []string{"ec2:ModifyInstanceAttribute"}, Resources: instances,
			Conditions: []Condition{recovering, present("ec2:Attribute/InstanceType")},
		},
		{Sid: "Unmark", Actions: []string{"ec2:DeleteTags"}, Resources: instances, Conditions: onlyTag(TagRecovering)},
	}
}

func (s *Settings) instanceRights(stack Stack) []Statement {
	instances := []string{stack.ARN("ec2", "instance/*")}
	var rights []Statement
	if s.Enables(Unlimited) {
		rights = append(rights, Statement{
			Sid: "SetCredits", Actions: []string{"ec2:ModifyInstanceCreditSpecification"}, Resources: instances, Conditions: []Condition{enrolled()},
		})
	}
	if s.Enables(Resize) {
		rights = append(rights,
			Statement{Sid: "Mark", Actions: []string{"ec2:CreateTags"}, Resources: instances, Conditions: append(onlyTag(TagRecovering), enrolled())},
			Statement{
				Sid: "Stop", Actions: []string{"ec2:StopInstances"}, Resources: instances,
				Conditions: []Condition{enrolled(), present("aws:ResourceTag/" + TagRecovering)},
			})
	}
	if slices.ContainsFunc(s.Policies, func(p Policy) bool { return p.PlacementGroup != "" }) {
		rights = append(rights,
			Statement{
				Sid: "Place", Actions: []string{"ec2:ModifyInstancePlacement"}, Resources: instances,
				Conditions: []Condition{present("aws:ResourceTag/" + TagRecovering)},
			},
			// Any group, because the way back is to whichever group the instance was in.
			Statement{Sid: "PlaceInGroup", Actions: []string{"ec2:ModifyInstancePlacement"}, Resources: []string{stack.ARN("ec2", "placement-group/*")}})
	}
	return rights
}

func (s *Settings) volumeRights(stack Stack) []Statement {
	if !s.Enables(ModifyVolume) {
		return nil
	}
	return []Statement{{
		Sid: "ModifyVolume", Actions: []string{"ec2:ModifyVolume"}, Resources: []string{stack.ARN("ec2", "volume/*")}, Conditions: []Condition{enrolled()},
	}}
}
