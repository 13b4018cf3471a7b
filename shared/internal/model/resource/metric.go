package resource

import "time"

// Statistic is how CloudWatch folds a period's samples into one datapoint.
type Statistic string

// The statistics in use.
const (
	Average Statistic = "Average"
	Sum     Statistic = "Sum"
	Minimum Statistic = "Minimum"
	Maximum Statistic = "Maximum"
)

// Metric is a CloudWatch metric and the statistic that suits it.
type Metric struct {
	Namespace string
	Name      string
	Statistic Statistic
}

// The namespaces in use.
const (
	EC2Namespace   = "AWS/EC2"
	EBSNamespace   = "AWS/EBS"
	AgentNamespace = "CWAgent"
)

// The metrics in use. Balances take the Minimum, because an average hides a bucket that touched bottom.
var (
	CPUUtilization   = Metric{EC2Namespace, "CPUUtilization", Average}
	CreditBalance    = Metric{EC2Namespace, "CPUCreditBalance", Minimum}
	CreditUsage      = Metric{EC2Namespace, "CPUCreditUsage", Sum}
	SurplusBalance   = Metric{EC2Namespace, "CPUSurplusCreditBalance", Maximum}
	SurplusCharged   = Metric{EC2Namespace, "CPUSurplusCreditsCharged", Sum}
	NetworkIn        = Metric{EC2Namespace, "NetworkIn", Sum}
	NetworkOut       = Metric{EC2Namespace, "NetworkOut", Sum}
	EBSIOBalance     = Metric{EC2Namespace, "EBSIOBalance%", Minimum}
	EBSByteBalance   = Metric{EC2Namespace, "EBSByteBalance%", Minimum}
	EBSReadOps       = Metric{EC2Namespace, "EBSReadOps", Sum}
	EBSWriteOps      = Metric{EC2Namespace, "EBSWriteOps", Sum}
	EBSReadBytes     = Metric{EC2Namespace, "EBSReadBytes", Sum}
	EBSWriteBytes    = Metric{EC2Namespace, "EBSWriteBytes", Sum}
	BurstBalance     = Metric{EBSNamespace, "BurstBalance", Minimum}
	VolumeReadOps    = Metric{EBSNamespace, "VolumeReadOps", Sum}
	VolumeWriteOps   = Metric{EBSNamespace, "VolumeWriteOps", Sum}
	VolumeReadBytes  = Metric{EBSNamespace, "VolumeReadBytes", Sum}
	VolumeWriteBytes = Metric{EBSNamespace, "VolumeWriteBytes", Sum}
	VolumeIdleTime   = Metric{EBSNamespace, "VolumeIdleTime", Sum}
	IOPSExceeded     = Metric{EBSNamespace, "VolumeIOPSExceededCheck", Maximum}
	BytesExceeded    = Metric{EBSNamespace, "VolumeThroughputExceededCheck", Maximum}

	MemoryUsed = Metric{AgentNamespace, "mem_used_percent", Maximum}
	CPUSteal   = Metric{AgentNamespace, "cpu_usage_steal", Average}
	CPUIOWait  = Metric{AgentNamespace, "cpu_usage_iowait", Average}
	// The ENA counters are cumulative since the driver last started.
	DroppedIn          = Metric{AgentNamespace, "ethtool_bw_in_allowance_exceeded", Maximum}
	DroppedOut         = Metric{AgentNamespace, "ethtool_bw_out_allowance_exceeded", Maximum}
	DroppedPackets     = Metric{AgentNamespace, "ethtool_pps_allowance_exceeded", Maximum}
	DroppedConnections = Metric{AgentNamespace, "ethtool_conntrack_allowance_exceeded", Maximum}
)

// Dimension is one of the names and values that tell a metric's series apart.
type Dimension struct {
	Name, Value string
}

var dimensionNames = map[Kind]string{
	KindInstance: "InstanceId", KindVolume: "VolumeId", KindGroup: "AutoScalingGroupName",
	KindNATGateway: "NatGatewayId", KindVPN: "VpnId",
}

// Dimension is how CloudWatch names the resource.
func (id ID) Dimension() Dimension {
	if kind, found := id.Kind().Standalone(); found {
		return Dimension{kind.Dimension, kind.Name(id)}
	}
	return Dimension{dimensionNames[id.Kind()], id.GroupName()}
}

// Resource is the resource that the dimension names, if it names one.
func (d Dimension) Resource() (ID, bool) {
	if kind, found := findStandalone(func(s StandaloneKind) bool { return s.Dimension == d.Name }); found {
		id := kind.ID(d.Value)
		return id, kind.wellFormed(id)
	}
	id, err := ParseID(d.Value)
	if d.Name == dimensionNames[KindGroup] {
		id, err = ParseID(string(GroupID(d.Value)))
	}
	return id, err == nil && dimensionNames[id.Kind()] == d.Name
}

// Probe is one series of one resource. An application's own series has no Resource.
type Probe struct {
	Resource ID
	Metric   Metric
	// Dimensions are the series' full set, if it has more than the resource's own.
	Dimensions []Dimension
}

// AllDimensions is the set to ask CloudWatch for.
func (p Probe) AllDimensions() []Dimension {
	if len(p.Dimensions) > 0 || p.Resource == "" || p.Resource.Kind() == KindQuota {
		return p.Dimensions
	}
	return []Dimension{p.Resource.Dimension()}
}

// The periods at which AWS reports.
const (
	BasicPeriod    = 5 * time.Minute
	DetailedPeriod = time.Minute
)
