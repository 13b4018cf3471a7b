package scan

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/survey"
)

// Kind is the sort of a finding.
type Kind string

// The kinds of finding.
const (
	Limit     Kind = "limit"
	Quota     Kind = "quota"
	Zombie    Kind = "zombie"
	Oversized Kind = "oversized"
	Advice    Kind = "advice"
)

// Topic narrows a kind: it is the name of a limit, or one of the constants.
type Topic string

// The topics of advice.
const (
	SingleInstance Topic = "single-instance"
	SingleZone     Topic = "single-zone"
	SpotTypes      Topic = "spot-types"
	CPUScaling     Topic = "cpu-scaling"
	Commitment     Topic = "commitment"
	IdleGPU        Topic = "idle-gpu"
	CostTags       Topic = "cost-tags"
)

// Place is a region of an account. Either may be empty in an Unknown, if the scan never got that far.
type Place struct {
	Account string `json:"account,omitempty"`
	Region  string `json:"region,omitempty"`
}

// Finding is one thing worth a person's attention.
type Finding struct {
	Resource resource.ID `json:"resource"`
	Kind     Kind        `json:"kind"`
	Reason   string      `json:"reason"`
	// MonthlyUSD is what the next step would save at list prices, or if negative add.
	MonthlyUSD resource.USD `json:"monthly_usd"`
	TrueCost
	// CostUSD is the monthly cost that advice on tags or a commitment is about. It is no saving.
	CostUSD resource.USD `json:"monthly_cost_usd,omitempty"`
	// BitesAt is when a limit or a quota runs out, or the time of the scan if it already has.
	BitesAt time.Time `json:"bites_at,omitzero"`
	Next    string    `json:"next,omitempty"`
	Topic   Topic     `json:"topic,omitempty"`
	// Name is the resource's Name tag.
	Name      string          `json:"name,omitempty"`
	Optimizer *survey.Opinion `json:"compute_optimizer,omitempty"`
	// AttachedTo is the running instance of a volume, and AttachedToName that instance's Name tag.
	AttachedTo     resource.ID `json:"attached_to,omitempty"`
	AttachedToName string      `json:"attached_to_name,omitempty"`
	// Group is the Auto Scaling group of an instance, or of a volume's instance.
	Group       resource.ID `json:"group,omitempty"`
	Team        string      `json:"team,omitempty"`
	Environment string      `json:"environment,omitempty"`
	Place
}

// withNotes joins a finding's next step and the notes on it.
func withNotes(next string, notes []string) string {
	return strings.Join(append([]string{next}, notes...), "; ")
}

// Tier is how urgent a finding is.
type Tier int

// The tiers, in a report's order.
const (
	RunsOut Tier = iota
	Saves
	Advises
	LacksTags
)

// Tier tells how urgent the finding is.
func (f Finding) Tier() Tier {
	switch {
	case f.Kind == Limit || f.Kind == Quota || !f.BitesAt.IsZero():
		return RunsOut
	case f.Kind != Advice || f.MonthlyUSD > 0:
		return Saves
	case f.Topic == CostTags:
		return LacksTags
	}
	return Advises
}

// Unknown is something that could not be read, and so may hide findings.
type Unknown struct {
	What  string `json:"what"`
	Cause string `json:"cause"`
	// Right is the IAM action that was denied.
	Right string `json:"missing_right,omitempty"`
	Place
}

// Coverage is what was read of one place.
type Coverage struct {
	Place
	// Instances are those that run.
	Instances int `json:"instances"`
	Volumes   int `json:"volumes"`
	// Others counts the resources that have no instance.
	Others map[resource.Kind]int `json:"others,omitempty"`
	// Metrics counts those asked of GetMetricData, which is all that AWS charges a scan for.
	Metrics        int  `json:"metrics"`
	FallbackPrices bool `json:"fallback_prices,omitempty"`
	// NoOptimizer says why Compute Optimizer's view is missing, if it was asked.
	NoOptimizer string `json:"no_compute_optimizer,omitempty"`
}

// Report is the result of a scan. Its JSON is a public format, in which no list is null.
type Report struct {
	Findings []Finding  `json:"findings"`
	Unknown  []Unknown  `json:"unknown"`
	Scanned  []Coverage `json:"scanned"`
	// Time is when the last place was begun.
	Time time.Time `json:"time,omitzero"`
	// SavingUSD adds up each resource's largest monthly saving.
	SavingUSD resource.USD `json:"monthly_saving_usd"`
	// TrueSavingUSD is the same under commitments and a discount.
	TrueSavingUSD resource.USD `json:"true_monthly_saving_usd"`
	// CostUSD is what the scan itself cost at list price.
	CostUSD resource.USD `json:"scan_cost_usd"`
	// Groups and Teams sum up Findings, and add none.
	Groups []GroupSum `json:"groups"`
	Teams  []TeamSum  `json:"teams"`
	// Watching is zero if no limits were read.
	Watching WatchCost `json:"watch_cost,omitzero"`
	// NotScanned names the services whose resources a scan does not look at.
	NotScanned []string `json:"not_scanned"`

	// instancesOf counts each team's running instances.
	instancesOf map[string]int
	// garbled is the first error for which awserr.Garbled is true.
	garbled error
}

func (r *Report) add(findings ...Finding) { r.Findings = append(r.Findings, findings...) }

func (r *Report) unread(what string, err error) {
	if r.garbled == nil && awserr.Garbled(err) {
		r.garbled = err
	}
	r.Unknown = append(r.Unknown, Unknown{What: what, Cause: awserr.Cause(err), Right: survey.MissingRight(err)})
}

// notScanned are the services that can also run out of credits or capacity, and that no family reads.
var notScanned = []string{
	"DocumentDB", "MSK", "Redshift", "DynamoDB", "FSx", "Fargate", "Lightsail",
}

// Merge makes one report of any number. What bites soonest comes first, and then what saves most.
func Merge(reports ...*Report) *Report {
	all := &Report{Findings: []Finding{}, Unknown: []Unknown{}, Scanned: []Coverage{}}
	all.NotScanned, all.instancesOf = slices.Clone(notScanned), map[string]int{}
	for _, r := range reports {
		all.Watching.add(r.Watching)
		for team, instances := range r.instancesOf {
			all.instancesOf[team] += instances
		}
		all.add(r.Findings...)
		all.Unknown = append(all.Unknown, r.Unknown...)
		all.Scanned = append(all.Scanned, r.Scanned...)
		if r.Time.After(all.Time) {
			all.Time = r.Time
		}
	}
	slices.SortStableFunc(all.Findings, func(a, b Finding) int {
		soonest := a.BitesAt.Compare(b.BitesAt)
		if a.BitesAt.IsZero() || b.BitesAt.IsZero() {
			soonest = -soonest // a finding with no date sorts last
		}
		return cmp.Or(
			cmp.Compare(a.Tier(), b.Tier()),
			soonest,
			cmp.Compare(b.TrueUSD(), a.TrueUSD()),
			cmp.Compare(b.CostUSD, a.CostUSD),
		)
	})
	all.SavingUSD, all.CostUSD = saving(all.Findings), metricsCost(all.Metrics())
	all.TrueSavingUSD = sumLargest(all.Findings, Finding.TrueUSD)
	all.Groups, all.Teams = sumGroups(all.Findings), sumTeams(all.Findings, all.instancesOf)
	return all
}

// Metrics counts those that the whole scan asked for.
func (r *Report) Metrics() (total int) {
	for _, place := range r.Scanned {
		total += place.Metrics
	}
	return total
}
