package diagnose

import (
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

var volumeIOMetrics = []resource.Metric{
	resource.VolumeReadOps, resource.VolumeWriteOps, resource.VolumeReadBytes, resource.VolumeWriteBytes,
}

// AgentMetrics are the CloudWatch agent's metrics that count as evidence.
func AgentMetrics() []resource.Metric {
	return []resource.Metric{
		resource.MemoryUsed, resource.CPUSteal, resource.CPUIOWait,
		resource.DroppedIn, resource.DroppedOut, resource.DroppedPackets, resource.DroppedConnections,
	}
}

// Probes lists the series that a diagnosis needs over HistorySpan and over RecentSpan. Each costs money, so it asks
// only for buckets that the resources have.
func Probes(o Observation, agent []resource.Probe) (history, recent []resource.Probe) {
	for _, limit := range gatewayLimits[o.Subject.Kind()] {
		history = append(history, resource.Probes(o.Subject, limit.metrics...)...)
	}
	if o.Instance != nil {
		history, recent = instanceProbes(o)
	}
	for _, probe := range agent {
		recent = append(recent, probe)
		if probe.Metric == resource.MemoryUsed {
			history = append(history, probe)
		}
	}
	for _, volume := range o.Volumes {
		if volume.AttachedTo == "" {
			continue
		}
		both := resource.Probes(volume.ID, volumeIOMetrics...)
		if limits := catalog.LimitsOfVolume(volume.Spec); limits.IOPS.Bursts() || limits.Bytes.Bursts() {
			both = append(both, resource.Probes(volume.ID, resource.BurstBalance)...)
		}
		history, recent = append(history, both...), append(recent, both...)
		if iops, telling := exceededCheck(o, volume, resource.IOPSExceeded); telling {
			bytes, _ := exceededCheck(o, volume, resource.BytesExceeded)
			recent = append(recent, resource.Probe{Resource: volume.ID, Metric: resource.VolumeIdleTime}, iops, bytes)
		}
	}
	return history, recent
}

func instanceProbes(o Observation) (history, recent []resource.Probe) {
	id, limits := o.Instance.ID, catalog.LimitsOfInstance(o.Type, o.Instance.Weighting)
	history = resource.Probes(id, resource.CPUUtilization, resource.NetworkIn, resource.NetworkOut)
	if !o.Type.Xen() {
		ebs := resource.Probes(id,
			resource.EBSReadOps, resource.EBSWriteOps, resource.EBSReadBytes, resource.EBSWriteBytes)
		history = append(history, ebs...)
	}
	// Under basic monitoring, a request for one-minute sums returns five-minute ones.
	if o.Instance.DetailedMonitoring {
		recent = append(recent, history...)
	}
	if o.Type.Burstable {
		history = append(history, resource.Probes(id, resource.CreditBalance, resource.CreditUsage)...)
	}
	if o.Instance.CreditMode == resource.Unlimited {
		history = append(history, resource.Probes(id, resource.SurplusBalance, resource.SurplusCharged)...)
	}
	if limits.EBSIOPS.Bursts() {
		history = append(history, resource.Probes(id, resource.EBSIOBalance)...)
	}
	if limits.EBSBytes.Bursts() {
		history = append(history, resource.Probes(id, resource.EBSByteBalance)...)
	}
	return history, recent
}
