package settings

// Function is one of the stack's Lambda functions; its source is in functions/<name>.
type Function string

// The functions.
const (
	TriageFunction   Function = "triage"
	PatrolFunction   Function = "patrol"
	InstanceFunction Function = "instance"
	VolumeFunction   Function = "volume"
	GroupFunction    Function = "group"
	QuotaFunction    Function = "quota"
	SweepFunction    Function = "sweep"
	CleanupFunction  Function = "cleanup"
	SpotFunction     Function = "spot"
)

// Functions lists the functions that every stack has. Settings.Functions adds the optional ones.
func Functions() []Function {
	return append([]Function{TriageFunction, PatrolFunction}, StepFunctions()...)
}

// StepFunctions lists the functions that the state machine calls, each for the cases of its own kind.
// Sweep has no cases: the state machine carries on a sweep that one invocation does not finish.
func StepFunctions() []Function {
	return append([]Function{
		InstanceFunction, VolumeFunction, GroupFunction, QuotaFunction, CleanupFunction, SweepFunction, SpotFunction,
	}, familyFunctions()...)
}

// MachineFunctions lists all that the state machine calls: StepFunctions, and patrol as a large fleet's workers.
func MachineFunctions() []Function { return append(StepFunctions(), PatrolFunction) }

// TimeoutSeconds is the function's Lambda timeout. Leases on cases outlast it.
func (f Function) TimeoutSeconds() int {
	switch f {
	case PatrolFunction:
		return 240
	case SweepFunction:
		return 900
	case CleanupFunction:
		return 300
	case TriageFunction:
		return 120
	case SpotFunction: // a crashed invocation's lease must be over when Lambda retries it, a minute later
		return 25
	case DeliverFunction:
		return 30
	default:
		return 60
	}
}

// DefaultName is the name of a stack unless another is chosen.
const DefaultName = "burstguard"

// FileName is the settings file, in a project and in each function's bundle.
const FileName = "burstguard.yaml"

// The environment of every function.
const (
	EnvName    = "BURSTGUARD_NAME"
	EnvAccount = "BURSTGUARD_ACCOUNT"
	// EnvPartition is aws, aws-cn or aws-us-gov.
	EnvPartition = "BURSTGUARD_PARTITION"
	// EnvInstallation is the id of the CloudFormation stack, which a reinstall changes and an update does not.
	EnvInstallation = "BURSTGUARD_INSTALLATION"
	// EnvCloudWatchProtocol set to "json" serves emulators that lack CBOR.
	EnvCloudWatchProtocol = "BURSTGUARD_CLOUDWATCH_PROTOCOL"
)

// The ledger table's schema. Keys are strings; AttrDueAt and AttrExpiresAt are epoch seconds.
const (
	AttrPartition = "pk"
	AttrSort      = "sk"
	AttrExpiresAt = "expires_at"
	// DueIndex is a sparse, keys-only index on AttrDue and AttrDueAt.
	DueIndex  = "due"
	AttrDue   = "due"
	AttrDueAt = "due_at"
)

// Stack locates one deployment. Its resources are named after it, so that rights can be written before they exist
// and the command line can find them without asking CloudFormation.
type Stack struct {
	Name      string
	Partition string
	Region    string
	Account   string
}

// Table is the name of the ledger.
func (s Stack) Table() string { return s.Name + "-ledger" }

// EventQueue is the name of the queue that the stack's rules fill and triage drains.
func (s Stack) EventQueue() string { return s.Name + "-events" }

// CommandQueue is the name of the queue for operators' commands, whose senders SQS identifies.
func (s Stack) CommandQueue() string { return s.Name + "-commands" }

// DeadLetterQueue is the name of the queue for events that could not be handled.
func (s Stack) DeadLetterQueue() string { return s.Name + "-dead-letters" }

// StateMachine is the name of the step-and-wait loop.
func (s Stack) StateMachine() string { return s.Name + "-cases" }

// NoticeTopic is the name of the topic for notices.
func (s Stack) NoticeTopic() string { return s.Name + "-notices" }

// UrgentTopic is the name of the topic that pages a person.
func (s Stack) UrgentTopic() string { return s.Name + "-urgent" }

// AuditLog is the name of the log group that holds the audit trail.
func (s Stack) AuditLog() string { return "/" + s.Name + "/audit" }

// AlarmPrefix starts the name of every alarm that patrol owns.
func (s Stack) AlarmPrefix() string { return s.Name + "/" }

// ARN is the ARN of a resource in the stack's account and region.
func (s Stack) ARN(service, resource string) string {
	return "arn:" + s.Partition + ":" + service + ":" + s.Region + ":" + s.Account + ":" + resource
}

// arns is ARN for several resources of one service.
func (s Stack) arns(service string, resources ...string) []string {
	arns := make([]string, len(resources))
	for i, resource := range resources {
		arns[i] = s.ARN(service, resource)
	}
	return arns
}

// roleARN has no region, since IAM is global.
func (s Stack) roleARN(name string) string {
	s.Region = ""
	return s.ARN("iam", "role/"+name)
}

// QueueURL is the URL of one of the stack's queues.
func (s Stack) QueueURL(queue string) string {
	domain := "amazonaws.com"
	if s.Partition == "aws-cn" {
		domain += ".cn"
	}
	return "https://sqs." + s.Region + "." + domain + "/" + s.Account + "/" + queue
}

// StartingGOGC is the functions' GOGC. It puts the first collection off until the SDK has built its tables.
const StartingGOGC = "400"
