package rds

import (
	"cmp"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// The metrics of a database. Unlike EC2's, its rates are already per second.
var (
	cpuUtilization = metric("CPUUtilization", resource.Average)
	creditBalance  = metric("CPUCreditBalance", resource.Minimum)
	surplusBalance = metric("CPUSurplusCreditBalance", resource.Maximum)
	burstBalance   = metric("BurstBalance", resource.Minimum)
	ioBalance      = metric("EBSIOBalance%", resource.Minimum)
	byteBalance    = metric("EBSByteBalance%", resource.Minimum)
	readIOPS       = metric("ReadIOPS", resource.Average)
	writeIOPS      = metric("WriteIOPS", resource.Average)
	readBytes      = metric("ReadThroughput", resource.Average)
	writeBytes     = metric("WriteThroughput", resource.Average)
	received       = metric("NetworkReceiveThroughput", resource.Average)
	transmitted    = metric("NetworkTransmitThroughput", resource.Average)
	freeMemory     = metric("FreeableMemory", resource.Average)
	swapUsage      = metric("SwapUsage", resource.Average)
	freeStorage    = metric("FreeStorageSpace", resource.Minimum)
	replicaLag     = metric("ReplicaLag", resource.Maximum)
)

func metric(name string, statistic resource.Statistic) resource.Metric {
	return resource.Metric{Namespace: resource.RDSNamespace, Name: name, Statistic: statistic}
}

// How long before a bucket empties a fix has to begin.
const (
	storageLead = 30 * time.Minute
	cpuLead     = time.Hour
)

// optimizationTakes is how long a change of storage needs to have its full effect. RDS says only that it takes hours,
// so this is EBS's figure for each of its volumes, and at least one hour.
func (e Engine) optimizationTakes(size resource.GiB) time.Duration {
	return max(catalog.ModificationTakes(size/resource.GiB(e.volumes(size))), time.Hour)
}

var (
	cpuMeter   = resource.Meter{Level: "CPU credit balance", Rate: "CPU", Unit: "vCPUs", Per: 1}
	bytesMeter = resource.Meter{Level: "EBS byte balance", Rate: "Throughput", Unit: "MiB/s", Per: mib}
	netMeter   = resource.Meter{Rate: "Network", Unit: "Gbps", Per: resource.Gbps(1).BytesPerSecond()}
)

func iopsMeter(level string) resource.Meter {
	return resource.Meter{Level: level, Rate: "I/O rate", Unit: "IOPS", Per: 1}
}

// Gauges implements diagnose.Standalone. Every limit is there, and dormant if the database does not have it.
func (d Database) Gauges(o diagnose.Observation) []diagnose.Gauge {
	iops, bytes := o.Signal(readIOPS).Plus(o.Signal(writeIOPS)), o.Signal(readBytes).Plus(o.Signal(writeBytes))
	share := func(m resource.Metric) diagnose.Signal { return o.Signal(m).Scaled(0.01) }
	storage, class := d.Engine.StorageLimits(d.Spec.Storage), catalog.LimitsOfInstance(d.Type, "")
	cpu := d.cpuUse(o)
	gauges := []diagnose.Gauge{{
		Limit: settings.CPUCeiling, Name: "its CPU", Unit: diagnose.InVCPUs, Meter: cpuMeter,
		Bucket: class.CPU, Use: cpu,
	}, d.creditGauge(o, cpu), {
		Limit: settings.VolumeBurst, Name: "its storage's burst balance", Unit: diagnose.InIOPS,
		Meter: iopsMeter("Burst balance"), Bucket: storage.IOPS, Use: iops, Level: share(burstBalance),
		Lead: storageLead, Takes: d.Engine.optimizationTakes(d.Spec.Storage.Size), Dormant: !storage.IOPS.Bursts(),
	}, {
		Limit: settings.VolumeIOPS, Name: "its storage's I/O rate", Unit: diagnose.InIOPS, Meter: iopsMeter(""),
		Bucket: bucket.Ceiling(storage.IOPS.Peak), Use: iops, Dormant: !diagnose.HasCeiling(storage.IOPS),
	}, {
		Limit: settings.VolumeThroughput, Name: "its storage's throughput", Unit: diagnose.InMiBps, Meter: bytesMeter,
		Bucket: storage.Bytes, Use: bytes,
	}, {
		Limit: settings.InstanceEBSIOPS, Name: "its class's EBS I/O allowance", Unit: diagnose.InIOPS,
		Meter: iopsMeter("EBS I/O balance"), Bucket: class.EBSIOPS, Use: iops, Level: share(ioBalance),
		Lead: storageLead, AlsoAtPeak: true, Dormant: d.Engine.Aurora(),
	}, {
		Limit: settings.InstanceEBSThroughput, Name: "its class's EBS byte allowance", Unit: diagnose.InMiBps,
		Meter: bytesMeter, Bucket: class.EBSBytes, Use: bytes, Level: share(byteBalance),
		Lead: storageLead, AlsoAtPeak: true, Dormant: d.Engine.Aurora(),
	}, {
		// RDS reports no balance of the network, so an empty one shows only as a plateau at the baseline.
		Limit: settings.NetworkIn, Name: "its inbound traffic", Unit: diagnose.InGbps, Meter: netMeter,
		Bucket: bucket.Ceiling(class.Network.Refill), Use: o.Signal(received),
	}, {
		Limit: settings.NetworkOut, Name: "its outbound traffic", Unit: diagnose.InGbps, Meter: netMeter,
		Bucket: bucket.Ceiling(class.Network.Refill), Use: o.Signal(transmitted),
	}}
	for i, g := range gauges {
		gauges[i].ByTheMinute = true
		unknown := d.NotJudged() != "" && g.Limit != settings.VolumeBurst
		gauges[i].Dormant = g.Dormant || g.Bucket.Peak == 0 || unknown
	}
	return gauges
}

func (d Database) creditGauge(o diagnose.Observation, use diagnose.Signal) diagnose.Gauge {
	g := diagnose.Gauge{
		Limit: settings.CPUSurplus, Name: "its CPU credit balance", Unit: diagnose.InVCPUs, Meter: cpuMeter,
		Use: use, Lead: cpuLead,
	}
	cpu, unlimited, burstable := Credits(d.Spec.Class)
	if !burstable {
		return g
	}
	g.Bucket, g.Level = cpu.Bucket(), o.Signal(creditBalance).Scaled(1/cpu.Cap())
	if !unlimited {
		g.Limit = settings.CPUCredits
		return g
	}
	cpu.SurplusUSD = float64(FallbackPrices(d.Engine, d.MultiAZ).Surplus)
	g.Unlimited, g.Debt = &cpu, o.Signal(surplusBalance)
	return g
}

// cpuUse is in vCPUs. A percentage from before one of burstguard's changes is of the class that it had then.
func (d Database) cpuUse(o diagnose.Observation) diagnose.Signal {
	changes := o.Record(d.ID).Changes
	inVCPUs := func(percent resource.Series) resource.Series {
		return percent.Map(func(i int, pct float64) float64 {
			for _, change := range changes {
				before := change.Before.Database.Class
				if before != change.After.Database.Class && percent.TimeOf(i).Before(change.At) {
					return pct / 100 * float64(cmp.Or(catalog.UsualVCPUs(before.InstanceType()), d.Type.VCPUs))
				}
			}
			return pct / 100 * float64(d.Type.VCPUs)
		})
	}
	percent := o.Signal(cpuUtilization)
	return diagnose.Signal{History: inVCPUs(percent.History), Recent: inVCPUs(percent.Recent)}
}
