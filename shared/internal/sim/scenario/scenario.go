// Package scenario describes a simulated account and what happens to it. A scenario is read from YAML or JSON, or
// built in Go; in both, the zero value of a field is the ordinary case.
package scenario

import (
	"cmp"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Duration is a span of time, written with the units s, m, h and d.
type Duration = settings.Duration

// Scenario is one run of the simulator. Running it does not change it.
type Scenario struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
	// Start is zero for 2026-03-02.
	Start time.Time `yaml:"start"`
	// Duration is required, and is at most 400d.
	Duration Duration `yaml:"duration"`
	// Warnings say what Parse made of the series files.
	Warnings []string `yaml:"-"`
	// History is how long the loads run before Start, with no burstguard. Balances apply where it begins.
	History Duration `yaml:"history"`
	// Settings are as in burstguard.yaml.
	Settings *settings.Settings `yaml:"settings"`
	// Enroll is the mode of every resource that has no burstguard:mode tag. Empty leaves those as they are.
	Enroll settings.Mode `yaml:"enroll"`
	// Capture is what `burstguard capture` saw beside the loads, and nil in a scenario that a person wrote.
	Capture *Capture `yaml:"capture"`
	// MetricGaps is the share of datapoints that never arrive.
	MetricGaps float64 `yaml:"metric_gaps"`
	// RegionTypes are patterns of the only instance types in the region, and NotOffered of those that the zone lacks.
	RegionTypes Patterns `yaml:"region_types"`
	NotOffered  Patterns `yaml:"not_offered"`
	// StaleReads makes some of EC2's Describe calls answer from the recent past.
	StaleReads bool `yaml:"stale_reads"`

	PlacementGroups []PlacementGroup `yaml:"placement_groups"`
	Instances       []Instance       `yaml:"instances"`
	Volumes         []Volume         `yaml:"volumes"`
	FileSystems     []FileSystem     `yaml:"file_systems"`
	Databases       []Database       `yaml:"databases"`
	SearchDomains   []SearchDomain   `yaml:"search_domains"`
	Caches          []Cache          `yaml:"caches"`
	Groups          []Group          `yaml:"groups"`
	TargetGroups    []TargetGroup    `yaml:"target_groups"`
	Keys            []Key            `yaml:"keys"`
	Documents       []Document       `yaml:"documents"`
	Snapshots       []Snapshot       `yaml:"snapshots"`
	Images          []Image          `yaml:"images"`
	Addresses       []Address        `yaml:"addresses"`
	Quotas          []Quota          `yaml:"quotas"`
	Alarms          []Alarm          `yaml:"alarms"`
	Faults          []Fault          `yaml:"faults"`
	Timeline        []Entry          `yaml:"timeline"`

	Interfaces  []Interface   `yaml:"interfaces"`
	NATGateways []NATGateway  `yaml:"nat_gateways"`
	References  []Reference   `yaml:"references"`
	Stacks      []Stack       `yaml:"stacks"`
	RecycleBin  []RecycleRule `yaml:"recycle_bin"`

	Reservations []Reservation `yaml:"reservations"`
	SavingsPlans []SavingsPlan `yaml:"savings_plans"`
	// Organization makes the account a member of one.
	Organization bool `yaml:"organization"`
	// DiscountPct is taken off the whole bill.
	DiscountPct float64 `yaml:"discount_pct"`

	// OpenQuotaRequests is zero for 20.
	OpenQuotaRequests int `yaml:"open_quota_requests"`
}

// standalone lists the resources that have no instance, by their key in the file.
func (s *Scenario) standalone() []standaloneList {
	return []standaloneList{
		listOf("file_systems", s.FileSystems),
		listOf("databases", s.Databases),
		listOf("search_domains", s.SearchDomains),
		listOf("caches", s.Caches),
	}
}

var defaultStart = time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)

// StartTime is Start in UTC, or a fixed Monday if there is none.
func (s *Scenario) StartTime() time.Time {
	if s.Start.IsZero() {
		return defaultStart
	}
	return s.Start.UTC()
}

// EndTime is when the run ends.
func (s *Scenario) EndTime() time.Time { return s.StartTime().Add(time.Duration(s.Duration)) }

// Instance is an EC2 instance. The fields with JSON names also describe it at the end of a run.
type Instance struct {
	ID         resource.ID         `yaml:"id" json:"id"`
	Type       resource.TypeName   `yaml:"type" json:"type"`
	State      resource.RunState   `yaml:"state" json:"state"`
	CreditMode resource.CreditMode `yaml:"credit_mode" json:"credit_mode,omitempty"`
	// CreditBalance is in credits, and nil for full.
	CreditBalance *float64 `yaml:"credit_balance" json:"credit_balance,omitempty"`
	// ENA is nil for on.
	ENA *bool `yaml:"ena" json:"ena"`
	// EBSOptimized is nil for the type's default.
	EBSOptimized *bool `yaml:"ebs_optimized" json:"ebs_optimized"`
	Spot         bool  `yaml:"spot" json:"spot"`
	// Group names its Auto Scaling group.
	Group              string            `yaml:"group" json:"group,omitempty"`
	PublicIP           bool              `yaml:"public_ip" json:"public_ip"`
	StopProtection     bool              `yaml:"stop_protection" json:"stop_protection"`
	InstanceStoreRoot  bool              `yaml:"instance_store_root" json:"instance_store_root,omitempty"`
	Platform           resource.Platform `yaml:"platform" json:"platform,omitempty"`
	DetailedMonitoring bool              `yaml:"detailed_monitoring" json:"detailed_monitoring,omitempty"`
	// Agent adds the CloudWatch agent's metrics.
	Agent             bool                       `yaml:"agent" json:"agent,omitempty"`
	PlacementGroup    string                     `yaml:"placement_group" json:"placement_group,omitempty"`
	PlacementStrategy resource.PlacementStrategy `yaml:"placement_strategy" json:"placement_strategy,omitempty"`
	Weighting         resource.Weighting         `yaml:"weighting" json:"weighting,omitempty"`
	ENAExpress        bool                       `yaml:"ena_express" json:"ena_express,omitempty"`
	Tags              resource.Tags              `yaml:"tags" json:"tags"`
	// Operator is a service that manages it.
	Operator            string  `yaml:"operator" json:"operator,omitempty"`
	Hibernation         bool    `yaml:"hibernation" json:"hibernation,omitempty"`
	Tenancy             Tenancy `yaml:"tenancy" json:"tenancy,omitempty"`
	CapacityReservation bool    `yaml:"capacity_reservation" json:"capacity_reservation,omitempty"`
	TPM                 bool    `yaml:"tpm" json:"tpm,omitempty"`
	// BootMode is legacy-bios or uefi.
	BootMode string `yaml:"boot_mode" json:"boot_mode,omitempty"`
	// Interfaces is zero for one.
	Interfaces int `yaml:"interfaces" json:"interfaces,omitempty"`
	// Marketplace has the only types that the image's seller allows.
	Marketplace Patterns   `yaml:"marketplace" json:"marketplace,omitempty"`
	CPUOptions  CPUOptions `yaml:"cpu_options" json:"-"`

	// Image is one of the scenario's.
	Image                 resource.ID `yaml:"image" json:"image,omitempty"`
	TerminationProtection bool        `yaml:"termination_protection" json:"termination_protection,omitempty"`

	// Age is the time since launch.
	Age Duration `yaml:"age" json:"-"`
	// CreditSurplus is the credits that it owes at the start, in unlimited mode.
	CreditSurplus float64 `yaml:"credit_surplus" json:"-"`
	// EBSIOBalance and EBSByteBalance are in percent. Nil is full.
	EBSIOBalance   *float64 `yaml:"ebs_io_balance" json:"-"`
	EBSByteBalance *float64 `yaml:"ebs_byte_balance" json:"-"`
	// NetworkBucket sizes each network bucket as this long at baseline. Zero is an hour.
	NetworkBucket Duration `yaml:"network_bucket" json:"-"`
	// PacketAllowance and ConnectionAllowance are zero for 250,000 and 65,000 a vCPU.
	PacketAllowance     float64 `yaml:"packet_allowance" json:"-"`
	ConnectionAllowance float64 `yaml:"connection_allowance" json:"-"`
	// FailsStatusChecksOn has patterns of the types on which it stays impaired.
	FailsStatusChecksOn Patterns `yaml:"fails_status_checks_on" json:"-"`
	// FailsHealthChecksOn has those on which only its application fails.
	FailsHealthChecksOn Patterns     `yaml:"fails_health_checks_on" json:"-"`
	Load                InstanceLoad `yaml:"load" json:"-"`
	// Metrics are the application's own.
	Metrics []ApplicationMetric `yaml:"metrics" json:"-"`
}

// Volume is an EBS volume. The fields with JSON names also describe it at the end of a run.
type Volume struct {
	ID         resource.ID         `yaml:"id" json:"id"`
	Type       resource.VolumeType `yaml:"type" json:"type"`
	Size       resource.GiB        `yaml:"size_gib" json:"size_gib"`
	IOPS       resource.IOPS       `yaml:"iops" json:"iops,omitempty"`
	Throughput resource.MiBps      `yaml:"throughput_mibps" json:"throughput_mibps,omitempty"`
	AttachedTo resource.ID         `yaml:"attached_to" json:"attached_to,omitempty"`
	Root       bool                `yaml:"root" json:"root,omitempty"`
	// BurstBalance is in percent. Nil is full.
	BurstBalance *float64      `yaml:"burst_balance" json:"burst_balance,omitempty"`
	Age          Duration      `yaml:"age" json:"age"`
	Tags         resource.Tags `yaml:"tags" json:"tags"`
	// KMSKey is a key's name, or aws/ebs.
	KMSKey      string `yaml:"kms_key" json:"kms_key,omitempty"`
	MultiAttach bool   `yaml:"multi_attach" json:"multi_attach,omitempty"`
	// Operator is a service that manages it.
	Operator string `yaml:"operator" json:"operator,omitempty"`

	// OptimizeFor is how long a modification optimizes. Zero is 6 hours a TiB.
	OptimizeFor Duration   `yaml:"optimize_for" json:"-"`
	Load        VolumeLoad `yaml:"load" json:"-"`
}

// Spec is the volume's specification, with what gp3 includes filled in.
func (v *Volume) Spec() resource.VolumeSpec {
	spec := resource.VolumeSpec{Type: v.Type, Size: v.Size, IOPS: v.IOPS, Throughput: v.Throughput}
	if v.Type == resource.GP3 {
		spec.IOPS, spec.Throughput = cmp.Or(v.IOPS, 3000), cmp.Or(v.Throughput, 125)
	}
	return spec
}

// PlacementGroup is a placement group. One that an instance names exists without being listed.
type PlacementGroup struct {
	Name string `yaml:"name"`
	// Strategy is empty for cluster.
	Strategy resource.PlacementStrategy `yaml:"strategy"`
}

// Answer is what AWS says to a request for more quota.
type Answer string

// The answers. Empty is approve.
const (
	AnswerApprove Answer = "approve"
	AnswerDeny    Answer = "deny"
	AnswerPending Answer = "pending"
)

// Quota is a service quota.
type Quota struct {
	Service string  `yaml:"service" json:"service"`
	Code    string  `yaml:"code" json:"code"`
	Value   float64 `yaml:"value" json:"value"`
	Answer  Answer  `yaml:"answer" json:"answer,omitempty"`
	// Default is AWS's default, where Value is below it.
	Default float64 `yaml:"default" json:"-"`
	// DefaultOnly leaves the quota with no applied value.
	DefaultOnly bool `yaml:"default_only" json:"-"`
	// AnswerAfter is zero for 15 minutes. Grant, if set, is the most that an approval gives.
	AnswerAfter Duration `yaml:"answer_after" json:"-"`
	Grant       float64  `yaml:"grant" json:"-"`
	// SupportCase ends every request as CASE_CLOSED, whatever the answer.
	SupportCase bool `yaml:"support_case" json:"-"`
	// Requested is the value of somebody else's open request.
	Requested float64 `yaml:"requested" json:"-"`
	// Adjustable is nil for true.
	Adjustable *bool `yaml:"adjustable" json:"-"`
	Global     bool  `yaml:"global" json:"-"`
	// Usage shows in the quota's usage metric, on top of the instances that run. PerSecond makes it a rate of calls.
	Usage     []QuotaUsage `yaml:"usage" json:"-"`
	PerSecond bool         `yaml:"per_second" json:"-"`
}

// QuotaUsage is how much of a quota is in use from a time on.
type QuotaUsage struct {
	At    Duration `yaml:"at"`
	Value float64  `yaml:"value"`
}
