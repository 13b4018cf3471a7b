// Package settings holds burstguard.yaml, the tags, and the rights that they imply. It is pure data.
package settings

import "time"

const day = 24 * time.Hour

// Duration is a span of time, written with the units s, m, h and d.
type Duration time.Duration

// Settings is the content of burstguard.yaml.
type Settings struct {
	// Mode is the ceiling for every action but delete.
	Mode Mode `yaml:"mode"`
	// Actions are ceilings for single actions. Yours are merged over the default.
	Actions map[Action]Mode `yaml:"actions"`
	// Scope says which resources are watched. Untagged ones are only ever observed.
	Scope Scope `yaml:"scope"`
	// Alarms says which alarms burstguard keeps: managed drops those on ceilings that are far off, full keeps all, and
	// existing none. Your own trigger it under each.
	Alarms AlarmSource `yaml:"alarms"`
	// Thresholds replace computed alarm thresholds: the percentage of a bucket that is left, or of a ceiling or
	// network baseline that is in use.
	Thresholds map[Limit]float64 `yaml:"thresholds"`
	// Windows say when a stop may run. With none, a stop needs approval.
	Windows []Window `yaml:"windows"`
	// Freezes are periods in which nothing runs but recovery.
	Freezes []Freeze `yaml:"freezes"`
	// Policies override the settings for tagged resources. Where several apply, the strictest ceiling and the highest
	// floor win, each budget holds, and for any other key the later policy wins.
	Policies      []Policy      `yaml:"policies"`
	InstanceTypes InstanceTypes `yaml:"instance_types"`
	Volumes       Volumes       `yaml:"volumes"`
	Limits        Limits        `yaml:"limits"`
	Approvals     Approvals     `yaml:"approvals"`
	Code          Code          `yaml:"infrastructure_as_code"`
	OptIns        OptIns        `yaml:"rights"`
	Sweep         Sweep         `yaml:"sweep"`
	Quotas        Quotas        `yaml:"quotas"`
	// StepDownAfter is how long a load must have been gone before its fix is stepped down, and how much history
	// right-sizing needs. It is at most 62d.
	StepDownAfter Duration `yaml:"step_down_after"`
	// Prewarm lists known events, which may not overlap on one resource. Pre-warming is off unless there is one, or
	// Actions names it.
	Prewarm []Event `yaml:"prewarm,omitempty"`
	// Budget and Spot are nil to leave budget notifications and Spot interruptions alone.
	Budget *Budget `yaml:"budget,omitempty"`
	Spot   *Spot   `yaml:"spot,omitempty"`
	// CostTags are the tag keys that every resource should carry, and by which a report sorts.
	CostTags []string `yaml:"cost_tags,omitempty"`
	// Notices say how messages are worded and gathered.
	Notices Notices `yaml:"notices,omitempty"`
	// Channels say where messages go, beyond the stack's two topics.
	Channels Channels `yaml:"channels,omitempty"`
	// Commitments tell of discounts and commitments that the account cannot read for itself.
	Commitments Commitments `yaml:"commitments,omitempty"`
	// LayoutWarnings are the part of Warnings that only the file shows. Parse sets them.
	LayoutWarnings []string `json:"-" yaml:"-"`
}

// Scope says which resources are watched.
type Scope string

// The scopes. Untagged resources are only ever observed.
const (
	ScopeTagged Scope = "tagged"
	ScopeAll    Scope = "all"
)

// AlarmSource says whether burstguard keeps alarms of its own.
type AlarmSource string

// The sources of alarms. The user's own alarms trigger triage under each.
const (
	// AlarmsManaged keeps alarms on credits, burst balances and the network, and on other limits while they are near.
	AlarmsManaged AlarmSource = "managed"
	// AlarmsFull keeps an alarm on every limit.
	AlarmsFull AlarmSource = "full"
	// AlarmsExisting keeps none.
	AlarmsExisting AlarmSource = "existing"
)

// Own reports whether burstguard keeps alarms of its own.
func (a AlarmSource) Own() bool { return a == AlarmsManaged || a == AlarmsFull }

// Freeze is a period in which nothing runs but recovery and the actions that it allows.
type Freeze struct {
	From time.Time `yaml:"from"`
	// Until is exclusive.
	Until time.Time `yaml:"until"`
	// Allow lists the actions that go on. A step-down or right-size that changes the type needs resize too.
	Allow *[]Action `yaml:"allow,omitempty"`
}

// InstanceTypes limits the targets of a resize. Patterns take * as a wildcard.
type InstanceTypes struct {
	Allow []string `yaml:"allow"`
	// Deny bars types, even if they are allowed.
	Deny []string `yaml:"deny"`
	// XenToNitro governs a move that needs NVMe drivers, which no API can confirm. Left out of a file, the move needs a
	// health check or an approval; true needs neither, and false bars it.
	XenToNitro bool `yaml:"xen_to_nitro"`
	// XenToNitroUnchecked lets that move run unattended with no health check. A file sets it by saying
	// "xen_to_nitro: true".
	XenToNitroUnchecked bool `yaml:"-"`
	// AnyCPUMaker lets a move between Intel and AMD run unattended with no health check.
	AnyCPUMaker bool `yaml:"any_cpu_maker,omitempty"`
}

// Volumes limits volume changes.
type Volumes struct {
	// GrowToGiB is the largest size to which a volume may be grown when its size caps its IOPS. Zero forbids growth,
	// which cannot be undone.
	GrowToGiB int `yaml:"grow_to_gib"`
}

// Limits bound what one stack may do. Zero is a limit of zero.
type Limits struct {
	// MonthlyUSD bounds all cost added by fixes still in place.
	MonthlyUSD float64 `yaml:"monthly_usd"`
	// PerChangeUSD bounds the monthly cost that one fix adds.
	PerChangeUSD float64 `yaml:"per_change_usd"`
	// MinSavingUSD is the least monthly saving that is worth a stop.
	MinSavingUSD    float64 `yaml:"min_saving_usd"`
	ConcurrentStops int     `yaml:"concurrent_stops"`
	ChangesPerHour  int     `yaml:"changes_per_hour"`
	DeletionsPerDay int     `yaml:"deletions_per_day"`
}

// Approvals configures approve mode.
type Approvals struct {
	// ExpireAfter is how long a request waits for an answer, and how long an approval stays good.
	ExpireAfter Duration `yaml:"expire_after"`
}

// Code says how to recognise resources that infrastructure as code manages, and how to treat them.
type Code struct {
	// TerraformTags each mark a resource as Terraform's, as KEY or KEY=VALUE, in any case and with * as a wildcard.
	TerraformTags []string `yaml:"terraform_tags"`
	// Resize is the ceiling for stopping such a resource, which the next apply would stop again.
	Resize Mode `yaml:"resize"`
}

// OptIns are rights that no tag can scope. Each is a list of ARNs, with * as a wildcard.
type OptIns struct {
	// TargetGroups may have an instance taken out and put back around a stop.
	TargetGroups []string `yaml:"target_groups"`
	// KMSKeys are customer managed keys whose volumes' instances may be started.
	KMSKeys []string `yaml:"kms_keys"`
	// LaunchTemplates may be launched from, which Auto Scaling demands before it changes a group's version.
	LaunchTemplates []string `yaml:"launch_templates"`
	// PassRoles are the instance roles of the launch templates that may be changed.
	PassRoles []string `yaml:"pass_roles"`
}

// Sweep configures the retirement of zombie resources.
type Sweep struct {
	// Mode alone decides how far a sweep goes, whatever the top-level mode and scope say.
	Mode Mode `yaml:"mode"`
	// Delete lists the kinds that may be deleted.
	Delete []ZombieKind `yaml:"delete"`
	// Grace is the time from the mark to the deletion.
	Grace Duration `yaml:"grace"`
	// SnapshotAge is how old a snapshot or image must be.
	SnapshotAge Duration `yaml:"snapshot_age"`
	// BackupRetention is how long backups are kept.
	BackupRetention Duration `yaml:"backup_retention"`
	// RecycleBin says whether deleting a snapshot or image needs a rule of yours, uses the stack's own, or needs none.
	RecycleBin RecycleBin `yaml:"recycle_bin"`
	// IdleWindow is how long a running instance or a NAT gateway must have been quiet before it is marked.
	IdleWindow Duration `yaml:"idle_window"`
	// KeepNewest spares the newest snapshot of each volume, even of one that is gone.
	KeepNewest bool `yaml:"keep_newest"`
	// KeepTags each work like burstguard:keep, as KEY or KEY=VALUE, in any case and with * as a wildcard.
	KeepTags []string `yaml:"keep_tags"`
	// OwnerTag sorts resources into digests.
	OwnerTag string `yaml:"owner_tag"`
	// Jump is the rise in one kind's candidates that halts the sweep, if it also doubles them.
	Jump int `yaml:"jump"`
}

// ZombieKind is a kind of resource that a sweep can delete.
type ZombieKind string

// The kinds of zombie.
const (
	ZombieVolume     ZombieKind = "volume"
	ZombieSnapshot   ZombieKind = "snapshot"
	ZombieImage      ZombieKind = "image"
	ZombieAddress    ZombieKind = "address"
	ZombieInterface  ZombieKind = "interface"
	ZombieNATGateway ZombieKind = "nat-gateway"
	ZombieInstance   ZombieKind = "instance"
)

// RecycleBin says how a sweep makes sure that deleted snapshots and images can be restored.
type RecycleBin string

// The Recycle Bin choices.
const (
	RecycleBinRequire RecycleBin = "require"
	RecycleBinCreate  RecycleBin = "create"
	RecycleBinWaive   RecycleBin = "waive"
)

// Quotas bound requests for more. A quota is named as in ec2/L-1216C47A.
type Quotas struct {
	// ThresholdPct is the peak usage at which more is requested.
	ThresholdPct float64 `yaml:"threshold_pct"`
	// MaxFactor bounds one request, as a multiple of the quota's present value.
	MaxFactor float64 `yaml:"max_factor"`
	// Ceilings are the most that may ever be asked for.
	Ceilings map[QuotaName]float64 `yaml:"ceilings,omitempty"`
	// Watch adds quotas that have a usage metric.
	Watch []QuotaName `yaml:"watch,omitempty"`
	// Ignore takes quotas out of audits and alarms.
	Ignore []QuotaName `yaml:"ignore,omitempty"`
}

// Default returns the settings that an empty file gives.
func Default() *Settings {
	return &Settings{
		Mode:          Observe,
		Actions:       map[Action]Mode{RightSize: Observe},
		Scope:         ScopeTagged,
		Alarms:        AlarmsManaged,
		InstanceTypes: InstanceTypes{Allow: []string{"*"}, XenToNitro: true},
		Limits: Limits{
			MonthlyUSD: 500, PerChangeUSD: 200, MinSavingUSD: 10,
			ConcurrentStops: 1, ChangesPerHour: 20, DeletionsPerDay: 50,
		},
		Approvals: Approvals{ExpireAfter: Duration(7 * day)},
		Code: Code{
			TerraformTags: []string{"terraform", "managed*by=terraform", "managed*by=opentofu"},
			Resize:        Approve,
		},
		Sweep: Sweep{
			Mode: Observe, Delete: []ZombieKind{ZombieVolume}, Grace: Duration(14 * day),
			SnapshotAge: Duration(90 * day), BackupRetention: Duration(30 * day), RecycleBin: RecycleBinRequire,
			IdleWindow: Duration(14 * day), KeepNewest: true, OwnerTag: "owner", Jump: 20,
		},
		Quotas:        Quotas{ThresholdPct: 80, MaxFactor: 2},
		StepDownAfter: Duration(35 * day),
	}
}
