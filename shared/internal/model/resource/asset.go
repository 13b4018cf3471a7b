package resource

import "time"

const balancerPrefix = "elb/"

// BalancerID is the ID of the load balancer with that name.
func BalancerID(name string) ID { return ID(balancerPrefix + name) }

// Phase is an asset's state, in terms that suit every kind.
type Phase string

// The phases. A state that this version does not know is Changing.
const (
	Settled  Phase = "settled"
	Changing Phase = "changing"
	Broken   Phase = "broken"
	Deleted  Phase = "deleted"
)

// Asset is a resource of any kind, as a sweep sees it.
type Asset struct {
	// Instance is set only for one that runs.
	Instance  *Instance
	ID        ID
	Tags      Tags
	Phase     Phase
	CreatedAt time.Time
	// UsedBy is what it is attached to or associated with.
	UsedBy string
	// UsedAt is an instance's latest start, or an image's latest launch.
	UsedAt time.Time
	// Operator is the service that manages it, and Lock whatever its listing shows in the way of a safe deletion.
	Operator, Lock string
	// Copy means that it came from another region or account, or from no volume at all.
	Public, Copy, Archived bool
	// Size is that of a volume, or the most that a snapshot or an image can hold.
	Size GiB
	// Source is a snapshot's volume, or an instance's image.
	Source ID
	// Parts are an image's snapshots, or an instance's volumes.
	Parts []ID
	// IP is an Elastic IP's own, and IPs are all by which DNS could name an address, an interface or an instance.
	IP  string
	IPs []string

	Running   bool
	StoppedAt time.Time // zero if EC2 does not say
	Platform  Platform
	Blueprint Blueprint
}

// Blueprint is what a backup does not hold of a volume or an instance. It is stored in the backup's tags.
type Blueprint struct {
	Case        string     `json:"case,omitempty"`
	Zone        string     `json:"zone,omitempty"`
	Volume      VolumeSpec `json:"volume,omitzero"`
	MultiAttach bool       `json:"multi_attach,omitempty"`

	Type           TypeName `json:"type,omitempty"`
	Subnet         string   `json:"subnet,omitempty"`
	SecurityGroups []string `json:"groups,omitempty"`
	Profile        string   `json:"profile,omitempty"`
	KeyPair        string   `json:"key_pair,omitempty"`
	// Mode is the value of the mode tag, which no role may write even on a backup.
	Mode string `json:"mode,omitempty"`
}

// RecycleRule is a Recycle Bin rule in force. With no Match it covers the whole region, apart from Except.
type RecycleRule struct {
	Kind          Kind
	Match, Except []Tag
}

// Tag is one key and value.
type Tag struct{ Key, Value string }

// Threshold asks when a probe's hourly value last reached a level.
type Threshold struct {
	Probe Probe
	Level float64
}

// Activity is the answer to a Threshold.
type Activity struct {
	// Hours counts the datapoints, and BusyUntil is the end of the last that reached the level.
	Hours     int
	BusyUntil time.Time
}
