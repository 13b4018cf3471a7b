package resource

import (
	"strings"
	"time"
)

// RunState is an instance's state, as EC2 spells it.
type RunState string

// The run states.
const (
	Pending      RunState = "pending"
	Running      RunState = "running"
	Stopping     RunState = "stopping"
	Stopped      RunState = "stopped"
	ShuttingDown RunState = "shutting-down"
	Terminated   RunState = "terminated"
)

// Gone reports whether the instance can never run again.
func (s RunState) Gone() bool { return s == ShuttingDown || s == Terminated }

// CreditMode is how a burstable instance behaves when its credits run out. It is empty for other types.
type CreditMode string

// The credit modes.
const (
	Standard  CreditMode = "standard"
	Unlimited CreditMode = "unlimited"
)

// Weighting trades baseline bandwidth between the network and EBS. An Instance or Config spells the default as empty.
type Weighting string

// The bandwidth weightings.
const (
	WeightDefault Weighting = "default"
	WeightNetwork Weighting = "vpc-1"
	WeightEBS     Weighting = "ebs-1"
)

// Platform is EC2's PlatformDetails: the operating system and licence that an instance is billed for.
type Platform string

// The platforms that change how burstable credits are priced.
const (
	Linux   Platform = "Linux/UNIX"
	Windows Platform = "Windows"
)

// Windows reports whether the platform is any kind of Windows.
func (p Platform) Windows() bool { return strings.HasPrefix(string(p), string(Windows)) }

// PlacementStrategy is the strategy of a placement group.
type PlacementStrategy string

// The placement strategies.
const (
	Cluster   PlacementStrategy = "cluster"
	Spread    PlacementStrategy = "spread"
	Partition PlacementStrategy = "partition"
)

// GroupTag is the tag that Auto Scaling puts on a group's members.
const GroupTag = "aws:autoscaling:groupName"

// Instance is an EC2 instance as last read.
type Instance struct {
	ID          ID
	Type        TypeName
	State       RunState
	StateReason string // a code such as Client.InternalError
	StartedAt   time.Time
	StoppedAt   time.Time // zero if EC2 does not say
	Zone        string
	Tags        Tags
	Platform    Platform
	Volumes     []ID
	// DetailedMonitoring means that EC2 reports every minute.
	DetailedMonitoring bool

	// CreditMode and PlacementStrategy need calls of their own; they are empty until those are made.
	CreditMode        CreditMode
	PlacementStrategy PlacementStrategy
	// HealthChecked means that a target group, or its Auto Scaling group's health alarm, would show whether the
	// application survives a change of type. It is false until that has been looked up for a plan.
	HealthChecked bool

	Architecture   Architecture
	Virtualization string
	BootMode       string
	ENA            bool
	ENAExpress     bool
	EFA            bool
	EBSOptimized   bool
	TPM            bool
	Enclave        bool
	Weighting      Weighting
	VCPUs          int // after CPU options; zero if EC2 did not say

	Interfaces            int
	AddressesPerInterface int
	// AutoPublicIP is a public address that is not an Elastic IP, and so is lost by a stop.
	AutoPublicIP bool
	// SecondaryElasticIP keeps EC2 from assigning a new public address at the next start.
	SecondaryElasticIP bool

	InstanceStoreRoot   bool
	Lifecycle           string // spot, scheduled, capacity-block…; empty for On-Demand
	Operator            string // the service that manages the instance, if any
	Hibernation         bool
	PlacementGroup      string
	Tenancy             string
	CapacityReservation string
	Marketplace         bool
	// LicenceTracked means that License Manager counts the instance against a licence of the customer's.
	LicenceTracked bool
}

// Spot reports whether it is a Spot instance.
func (i Instance) Spot() bool { return i.Lifecycle == "spot" }

// Group is the Auto Scaling group that owns the instance, or empty.
func (i Instance) Group() ID {
	if name := i.Tags[GroupTag]; name != "" {
		return GroupID(name)
	}
	return ""
}
