package selftest

// Name is an assumption's name in docs/internals/assumptions.md. Reports outlive releases, so none is ever changed.
type Name string

// The assumptions that a step looks at.
const (
	metricDelay       Name = "metric-delay"
	fifthVolumeChange Name = "fifth-volume-change"
	latestFallback    Name = "latest-fallback"
	replacementCause  Name = "replacement-cause"
	deletionDryRun    Name = "deletion-dry-run"
	efsPrices         Name = "efs-prices"
	nodePrices        Name = "node-prices"
	efsLock           Name = "efs-lock"
	databaseRefusal   Name = "database-refusal"
	usageClasses      Name = "usage-classes"
	ec2Prices         Name = "ec2-prices"
	imageSnapshots    Name = "image-snapshots"
	quotaDefault      Name = "quota-default"
	volumeFilter      Name = "volume-filter"
	typeConditionKey  Name = "type-condition-key"
	addressOwner      Name = "address-owner"
	creditTemplate    Name = "credit-template"
)

// assumption has the step that looks at it, or else the reason why none does.
type assumption struct {
	name   Name
	step   StepName
	whyNot string
}

func byStep(name Name, step StepName) assumption { return assumption{name: name, step: step} }

func needsPerson(name Name, what string) assumption {
	return assumption{name: name, whyNot: "needs a person, " + what}
}

func needsDays(name Name, what string) assumption {
	return assumption{name: name, whyNot: "needs days, " + what}
}

// assumptions are all that docs/internals/assumptions.md names.
var assumptions = []assumption{
	needsPerson("iam-simulator", "to compare doctor's findings with the roles"),
	needsPerson("notice-filter", "with a filtered subscription"),
	needsPerson("chat-command", "to press a button in chat"),
	needsPerson("teams-session", "to press a button in Teams"),
	needsPerson("hub-events", "with a hub in a second account"),
	needsPerson("leading-keys", "with a pager"),
	needsPerson("console-csv", "to export from the console"),
	byStep(metricDelay, stepReadings),
	needsPerson("mute-detail", "to read a muted alarm's event"),
	byStep(fifthVolumeChange, stepVolume),
	needsDays("key-policy", "since a KMS key takes a week to delete"),
	needsPerson("spot-detach", "to interrupt a Spot member"),
	byStep(latestFallback, stepGroup),
	needsPerson("version-copy-rights", "with a template that names a role"),
	byStep(replacementCause, stepFailingMember),
	needsPerson("other-replacement-causes", "with a load balancer"),
	needsPerson("absent-resource-type", "to deploy in a region without budgets"),
	byStep(deletionDryRun, stepSweep),
	needsPerson("network-bucket", "to run iperf3 between two instances"),
	byStep(efsPrices, stepLists),
	byStep(nodePrices, stepLists),
	needsDays("node-limits", "of load on a search domain and a cache"),
	byStep(efsLock, stepFileSystem),
	needsDays("database-limits", "of load on a database"),
	needsPerson("database-downtime", "with a client that stays connected"),
	needsDays("database-daily-changes", "since each change optimizes for hours"),
	byStep(databaseRefusal, stepDatabase),
	needsPerson("efs-downtime", "with a client that stays mounted"),
	needsPerson("unpaged-filter", "with an account of over 1,000 instances"),
	needsPerson("call-rates", "with a fleet large enough for a storm of alarms"),

	needsPerson("usage-alarms", "to deploy in every region"),
	needsPerson("chat-body", "to read a notice in chat"),
	needsPerson("chat-buttons", "to see the buttons in chat"),
	needsPerson("slack-session", "to press a button in Slack"),
	needsPerson("pagerduty-eu", "with a PagerDuty account in the EU"),
	byStep(usageClasses, stepLists),
	byStep(ec2Prices, stepLists),
	byStep(imageSnapshots, stepSweep),
	byStep(quotaDefault, stepQuota),

	needsPerson("alarm-warm-up", "to see that a new stack does not page"),
	needsPerson("pagerduty-api", "with a PagerDuty account"),
	byStep(volumeFilter, stepReadings),
	byStep(typeConditionKey, stepRollback),
	needsDays("key-rights", "since a KMS key takes a week to delete"),
	byStep(addressOwner, stepReadings),
	needsPerson("trial-launch-key", "to list a pinned group's template under rights.launch_templates"),
	needsDays("budget-forecast", "since AWS forecasts only after weeks of usage"),

	byStep(creditTemplate, stepCreditTemplate),
}
