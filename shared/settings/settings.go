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
	// Actions are ceilings for single actions.
	Actions map[Action]Mode `yaml:"actions"`
	Scope   Scope           `yaml:"scope"`
	Alarms  AlarmSource     `yaml:"alarms"`
	// Thresholds replace computed alarm thresholds: the percentage of a bucket that is left, or of a ceiling or
	// network baseline that is in use.
	Thresholds map[Limit]float64 `yaml:"thresholds"`
	// Windows say when a stop may run. With none, a stop needs approval.
	Windows       []Window      `yaml:"windows"`
	Freezes       []Freeze      `yaml:"freezes"`
	Policies      []Policy      `yaml:"policies"`
	InstanceTypes InstanceTypes `yaml:"instance_types"`
	Volumes       Volumes       `yaml:"volumes"`
	Limits        Limits        `yaml:"limits"`
	Approvals     Approvals     `yaml:"approvals"`
	Code          Code          `yaml:"infrastructure_as_code"`
	OptIns        OptIns        `yaml:"rights"`
	Sweep         Sweep         `yaml:"sweep"`
	Quotas        Quotas        `yaml:"quotas"`
	StepDownAfter Duration      `yaml:"step_down_after"`
	// Prewarm lists known events. Pre-warming is off unless there is one, or Actions names it.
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
	From  time.Time `yaml:"from"`
	Until time.Time `yaml:"until"`
	// Allow lists the actions that go on during the freeze.
	Allow *[]Action `yaml:"allow,omitempty"`
}

// InstanceTypes limits the targets of a resize. Patterns take * as a wildcard.
type InstanceTypes struct {
	Allow []string `yaml:"allow"`
	Deny  []string `yaml:"deny"`
	// XenToNitro permits a move that needs NVMe drivers, which no API can confirm. Left out of a file, the move runs
	// unattended only where a health check would catch its failure. Written as true, it needs no such check.
	XenToNitro bool `yaml:"xen_to_nitro"`
	// XenToNitroUnchecked lets that move run unattended with no health check. A file sets it by saying
	// "xen_to_nitro: true".
	XenToNitroUnchecked bool `yaml:"-"`
	// AnyCPUMaker lets a move between Intel and AMD run unattended with no health check to catch its failure.
	AnyCPUMaker bool `yaml:"any_cpu_maker,omitempty"`
}

// Volumes limits volume changes.
type Volumes struct {
	// GrowToGiB is the largest size to which a volume may be grown when its size caps its IOPS. Zero forbids growth,
	// which cannot be undone.
	GrowToGiB int `yaml:"grow_to_gib"`
}

// Limits bound what one stack may do.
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
	Mode            Mode         `yaml:"mode"`
	Delete          []ZombieKind `yaml:"delete"`
	Grace           Duration     `yaml:"grace"`
	SnapshotAge     Duration     `yaml:"snapshot_age"`
	BackupRetention Duration     `yaml:"backup_retention"`
	RecycleBin      RecycleBin   `yaml:"recycle_bin"`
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

// Quotas configures quota increase requests.
type Quotas struct {
	ThresholdPct float64 `yaml:"threshold_pct"`
	// MaxFactor bounds one request, as a multiple of the quota's present value.
	MaxFactor float64 `yaml:"max_factor"`
	// Ceilings are the most that may ever be asked for.
	Ceilings map[QuotaName]float64 `yaml:"ceilings,omitempty"`
	// Watch adds quotas to the built-in ones, and Ignore takes quotas out of audits and alarms.
	Watch  []QuotaName `yaml:"watch,omitempty"`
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
