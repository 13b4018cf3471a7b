package check

import (
	"slices"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

// Rule names a kind of finding. The names are a public format.
type Rule string

// The rules.
const (
	BurstBucket       Rule = "burst-bucket"
	OverInstanceLimit Rule = "over-instance-limit"
	SlowerThanBefore  Rule = "slower-than-before"
	RevertsFix        Rule = "reverts-fix"
	Quota             Rule = "quota"
	Cost              Rule = "cost"
)

// Rules lists every rule.
var Rules = []Rule{BurstBucket, OverInstanceLimit, SlowerThanBefore, RevertsFix, Quota, Cost}

// Severity is how much a finding matters.
type Severity string

// The severities.
const (
	Warning Severity = "warning"
	Error   Severity = "error"
)

// Whole is the address of what concerns the deployment as a whole.
const Whole iac.Address = "(all)"

// Report is the result of a check. Its JSON is a public format, in which no list is null.
type Report struct {
	// Resources are those that exist afterwards.
	Resources []Resource `json:"resources"`
	Findings  []Finding  `json:"findings"`
	Unknown   []Note     `json:"unknown"`
	// MonthlyUSDChange leaves out what is unknown.
	MonthlyUSDChange resource.USD `json:"monthly_usd_change"`
	// TrueMonthlyUSDChange is that under the account's commitments and discount, where it differs.
	TrueMonthlyUSDChange *resource.USD `json:"true_monthly_usd_change,omitempty"`
	Changes              []Change      `json:"changes,omitempty"`
	Silenced             []Finding     `json:"silenced"`
	Replays              []Replay      `json:"replays"`
	Assumptions          []Note        `json:"assumptions"`

	unpriced int
}

// Resource is an instance, a volume, a group, a database or a file system.
type Resource struct {
	Address     iac.Address         `json:"address"`
	Kind        resource.Kind       `json:"kind"`
	Type        string              `json:"type,omitempty"`
	StorageType resource.VolumeType `json:"storage_type,omitempty"`
	Size        resource.GiB        `json:"size_gib,omitempty"`
	// MonthlyUSD is nil if it is unknown.
	MonthlyUSD *resource.USD `json:"monthly_usd"`
}

// Change is what the deployment does to one resource.
type Change struct {
	Address iac.Address `json:"address"`
	Action  iac.Action  `json:"action"`
	Before  string      `json:"before,omitempty"`
	After   string      `json:"after,omitempty"`
	// MonthlyUSD is what it adds, and nil if that is unknown.
	MonthlyUSD *resource.USD `json:"monthly_usd_change"`

	surplus string
}

// Finding is one thing to look at before deploying.
type Finding struct {
	Address  iac.Address `json:"address"`
	Rule     Rule        `json:"rule"`
	Severity Severity    `json:"severity"`
	Reason   string      `json:"reason"`
	Fix      string      `json:"fix"`
	File     string      `json:"file,omitempty"`
	Line     int         `json:"line,omitempty"`
	// Unchanged marks a warning on something that the deployment leaves alone.
	Unchanged bool `json:"unchanged,omitempty"`
	// SilencedBecause is the user's own reason.
	SilencedBecause string `json:"silenced_because,omitempty"`

	// topic tells apart the findings of one rule on one address, and stays the same from run to run.
	topic    string
	inSource bool
}

// Note says something of one address.
type Note struct {
	Address iac.Address `json:"address"`
	Reason  string      `json:"reason"`
}

// Replay is how a load fared on a resource's new configuration.
type Replay struct {
	Address        iac.Address `json:"address"`
	Hours          float64     `json:"hours"`
	ThrottledHours float64     `json:"throttled_hours"`
	Summary        string      `json:"summary"`
}

// Reaching counts the findings that are at least so severe. Silenced and unchanged ones do not count.
func (r *Report) Reaching(least Severity) int {
	milder := func(f Finding) bool { return f.Unchanged || (least == Error && f.Severity != Error) }
	return len(slices.DeleteFunc(slices.Clone(r.Findings), milder))
}
