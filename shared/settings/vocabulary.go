package settings

import "slices"

// The tags that burstguard reads or writes.
const (
	// TagMode enrols a resource, with the value off, observe, approve or auto.
	TagMode = "burstguard:mode"
	// TagKeep, with any value, keeps a resource from every sweep.
	TagKeep = "burstguard:keep"
	// TagExpires is a date or time from which the resource is a zombie.
	TagExpires = "burstguard:expires"
	// TagDeleteAfter is the sweep's mark. Removing it restarts the clock.
	TagDeleteAfter = "burstguard:delete-after"
	// TagRecovering marks an instance that burstguard stops, or a launch template on trial. Leave it in place: the
	// right to put either back depends on it.
	TagRecovering = "burstguard:recovering"
	// TagHealthAlarm names a CloudWatch alarm that rolls a resize or a group refresh back.
	TagHealthAlarm = "burstguard:health-alarm"
)

// Mode is how far burstguard may go without a person.
type Mode string

// The modes, strictest first.
const (
	Off     Mode = "off"
	Observe Mode = "observe"
	Approve Mode = "approve"
	Auto    Mode = "auto"
)

var modes = []Mode{Off, Observe, Approve, Auto}

// Stricter returns whichever mode allows less.
func (m Mode) Stricter(other Mode) Mode {
	if slices.Index(modes, other) < slices.Index(modes, m) {
		return other
	}
	return m
}

// Changes reports whether the mode lets anything be changed.
func (m Mode) Changes() bool { return m == Approve || m == Auto }

// Action is a kind of change.
type Action string

// The actions.
const (
	Unlimited      Action = "unlimited"
	Resize         Action = "resize"
	ModifyVolume   Action = "modify-volume"
	UpdateTemplate Action = "update-template"
	RefreshGroup   Action = "refresh-group"
	RequestQuota   Action = "request-quota"
	Delete         Action = "delete"
	StepDown       Action = "step-down"
	RightSize      Action = "right-size"
	PreWarm        Action = "pre-warm"
	BudgetStop     Action = "budget-stop"
	Evacuate       Action = "evacuate"
)

// Actions lists every action.
func Actions() []Action {
	return append([]Action{
		Unlimited, Resize, ModifyVolume, UpdateTemplate, RefreshGroup, RequestQuota, Delete,
		StepDown, RightSize, PreWarm, BudgetStop, Evacuate,
	}, familyActions()...)
}

// Lowers reports whether the action gives capacity back.
func (a Action) Lowers() bool { return a == StepDown || a == RightSize }

// Limit is something that can hold a workload back.
type Limit string

// The limits.
const (
	CPUCredits            Limit = "cpu-credits"
	CPUSurplus            Limit = "cpu-surplus"
	CPUCeiling            Limit = "cpu-ceiling"
	VolumeBurst           Limit = "volume-burst"
	VolumeIOPS            Limit = "volume-iops"
	VolumeThroughput      Limit = "volume-throughput"
	InstanceEBSIOPS       Limit = "instance-ebs-iops"
	InstanceEBSThroughput Limit = "instance-ebs-throughput"
	NetworkIn             Limit = "network-in"
	NetworkOut            Limit = "network-out"
	NetworkFlow           Limit = "network-flow"
	NetworkPackets        Limit = "network-packets"
	NetworkConnections    Limit = "network-connections"
	NetworkGateway        Limit = "network-gateway"
	Quota                 Limit = "quota"
)

// AlarmedLimits lists the limits that have an alarm, and so a threshold.
func AlarmedLimits() []Limit {
	return withFamilyLimits([]Limit{
		CPUCredits, CPUCeiling, VolumeBurst, VolumeIOPS, VolumeThroughput,
		InstanceEBSIOPS, InstanceEBSThroughput, NetworkIn, NetworkOut,
	})
}
