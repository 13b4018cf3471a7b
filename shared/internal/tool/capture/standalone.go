package capture

import (
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/family/efs"
	"github.com/burstguard/burstguard/shared/internal/family/rds"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/physics"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/settings"
)

// ofRDS is RDS's metric of the same name as one of EC2's or EBS's.
func ofRDS(m resource.Metric) resource.Metric {
	m.Namespace = resource.RDSNamespace
	return m
}

func rdsMean(name string) resource.Metric {
	return resource.Metric{Namespace: resource.RDSNamespace, Name: name, Statistic: resource.Average}
}

func efsSum(name string) resource.Metric {
	return resource.Metric{Namespace: resource.EFSNamespace, Name: name, Statistic: resource.Sum}
}

var (
	dbReads, dbWrites         = rdsMean("ReadIOPS"), rdsMean("WriteIOPS")
	dbReadBytes, dbWriteBytes = rdsMean("ReadThroughput"), rdsMean("WriteThroughput")
	dbIn, dbOut               = rdsMean("NetworkReceiveThroughput"), rdsMean("NetworkTransmitThroughput")
	dbFreeMemory, dbFreeSpace = rdsMean("FreeableMemory"), rdsMean("FreeStorageSpace")

	fsRead, fsWritten     = efsSum("DataReadIOBytes"), efsSum("DataWriteIOBytes")
	fsMetadata, fsMetered = efsSum("MetadataIOBytes"), efsSum("MeteredIOBytes")
	fsCredits             = resource.Metric{
		Namespace: resource.EFSNamespace, Name: "BurstCreditBalance", Statistic: resource.Minimum,
	}
)

func (c *Capture) describeDatabases(databases []rds.Database) {
	for _, d := range databases {
		out := c.database(d)
		if d.State == "stopped" {
			c.misses(string(out.ID()), "left out: it is stopped, which a simulated database cannot be")
			continue
		}
		// An unknown class would run as some other, whose figures would pass for this one's.
		hardware, known := scenario.HardwareOf(d.Spec.Class)
		out.Unlisted = known && !slices.Contains(scenario.Engines, out.Engine)
		if !c.fits(string(out.ID()), scenario.Scenario{Databases: []scenario.Database{out}}) {
			continue
		}
		if d.Source != "" {
			out.ReplicaOf = c.names.id(d.Source).DatabaseName()
		}
		metrics := []resource.Metric{
			ofRDS(resource.CPUUtilization), dbReads, dbWrites, dbReadBytes, dbWriteBytes, dbIn, dbOut, dbFreeMemory,
		}
		if hardware.Burstable {
			metrics = append(metrics, ofRDS(resource.CreditBalance), ofRDS(resource.SurplusBalance))
		}
		if !out.Engine.SharedStorage() {
			metrics = append(metrics, dbFreeSpace,
				ofRDS(resource.BurstBalance), ofRDS(resource.EBSIOBalance), ofRDS(resource.EBSByteBalance))
		}
		at := len(c.out.Databases)
		c.out.Databases = append(c.out.Databases, out)
		fill := func(r readings) { c.fillDatabase(d.ID, &c.out.Databases[at], r) }
		c.subjects = append(c.subjects, subject{resource.Probes(d.ID, metrics...), fill})
	}
	for i := range c.out.Databases {
		replica := &c.out.Databases[i]
		isSource := func(d scenario.Database) bool { return d.Name == replica.ReplicaOf }
		if !slices.ContainsFunc(c.out.Databases, isSource) {
			replica.ReplicaOf = ""
		}
	}
}

func (c *Capture) database(d rds.Database) scenario.Database {
	storage := d.Spec.Storage
	out := scenario.Database{
		Name: c.names.id(d.ID).DatabaseName(), Engine: physics.Engine(d.Engine), Class: d.Spec.Class,
		StorageType: storage.Type, Size: storage.Size, IOPS: storage.IOPS, Throughput: storage.Throughput,
		MultiAZ: d.MultiAZ, Cluster: c.names.name(d.Cluster), Tags: c.names.tags(d.TagSet),
		Pending: len(d.Pending.Settings) > 0, AdditionalVolume: d.ExtraVolumes,
		BackupWindow:      scenario.Window(d.BackupWindow),
		MaintenanceWindow: scenario.Window(strings.ToLower(d.MaintenanceWindow)),
	}
	if 10*d.MaxStorage >= 11*storage.Size { // nearer than that, autoscaling has no step left
		out.MaxSize = d.MaxStorage
	}
	return out
}

func (c *Capture) fillDatabase(id resource.ID, out *scenario.Database, r readings) {
	// Reads that a want of memory caused are in the measured I/O already, so the simulator must not add its own.
	const mostMemoryPct, leastFreeShare = 97, 0.01
	hardware, _ := scenario.HardwareOf(out.Class)
	limits := catalog.LimitsOfInstance(hardware, "")
	cpu := c.processor(r, id, hardware, "", ofRDS)
	out.Load.CPU, out.CreditBalance, out.CreditSurplus = cpu.load, cpu.balance, cpu.surplus
	out.Load.NetworkIn = c.traffic(r, id, "network_in_gbps", dbIn, limits.Network)
	out.Load.NetworkOut = c.traffic(r, id, "network_out_gbps", dbOut, limits.Network)
	used := r.get(id, dbFreeMemory).each(func(_ int, free float64) float64 {
		return min(max(100*(1-free/mib/float64(hardware.Memory)), 1), mostMemoryPct)
	})
	out.Load.Memory = c.curve(id, "memory_pct", demand{served: used})
	if k := (key{id, resource.CPUUtilization.Name}); !r.failed[k] && !r.series[k].known() {
		c.missesLoadOf(out.ID(), noDatapoints)
	}

	io := r.io(id, dbReads, dbWrites, dbReadBytes, dbWriteBytes)
	wanted := demand{served: io.ops}
	if !out.Engine.SharedStorage() {
		speed, level := out.Engine.StorageSpeed(out.Spec().Storage), gaps(r.length)
		if speed.Credits > 0 {
			level, out.BurstBalance = c.level(r, id, settings.VolumeBurst, ofRDS(resource.BurstBalance), 100)
		}
		link := ebsLink{limits: limits, ops: io.ops, bytes: io.bytes}
		link.opsLevel, out.EBSIOBalance = c.level(r, id, settings.InstanceEBSIOPS, ofRDS(resource.EBSIOBalance), 100)
		link.bytesLevel, out.EBSByteBalance = c.level(
			r, id, settings.InstanceEBSThroughput, ofRDS(resource.EBSByteBalance), 100)
		wanted = link.holds(wanted).
			heldBy(bucket.Bucket{Capacity: speed.Credits, Refill: speed.Baseline, Peak: speed.Burst}, io.ops, level).
			heldBy(bucket.Ceiling(speed.MiBps*mib), io.bytes, level)
		if free := slices.DeleteFunc(r.get(id, dbFreeSpace).times(1.0/gib), missing); len(free) > 0 {
			size := float64(out.Size)
			out.Used = new(rounded(min(max(size-free[len(free)-1], 0), size*(1-leastFreeShare))))
		}
	}
	out.Load.VolumeLoad = c.diskLoad(id, io, wanted, 256)
}

func (c *Capture) describeFileSystems(all []efs.FileSystem) {
	for _, f := range all {
		out := scenario.FileSystem{
			ID: c.names.id(f.ID), Size: float64(f.StandardBytes) / gib, Mode: f.Spec.Mode, Provisioned: f.Spec.MiBps,
			MaxIO: f.MaxIO, Tags: c.names.tags(f.TagSet),
		}
		if !c.fits(string(out.ID), scenario.Scenario{FileSystems: []scenario.FileSystem{out}}) {
			continue
		}
		metrics := []resource.Metric{fsRead, fsWritten, fsMetadata, fsMetered}
		if f.Limit().Bursts() {
			metrics = append(metrics, fsCredits)
		}
		at := len(c.out.FileSystems)
		c.out.FileSystems = append(c.out.FileSystems, out)
		fill := func(r readings) { c.fillFileSystem(f, &c.out.FileSystems[at], r) }
		c.subjects = append(c.subjects, subject{resource.Probes(f.ID, metrics...), fill})
	}
}

// fillFileSystem counts metadata as reads, and infers the size of an operation from how far EFS rounded it up.
func (c *Capture) fillFileSystem(f efs.FileSystem, out *scenario.FileSystem, r readings) {
	const readsPerWrite, leastKiB = 3, 32
	limit, level := f.Limit(), gaps(r.length)
	if limit.Bursts() {
		level, out.BurstBalance = c.level(r, f.ID, settings.FileSystemBurst, fsCredits, limit.Capacity)
	}
	read, written := r.get(f.ID, fsRead).plus(r.get(f.ID, fsMetadata)), r.get(f.ID, fsWritten)
	moved := read.times(1.0 / readsPerWrite).plus(written)
	metered := r.get(f.ID, fsMetered).or(moved)
	if moved.sum() > 0 && metered.sum() > moved.sum()*(1+tight) {
		out.Load.IOKiB = rounded(max(leastKiB*moved.sum()/metered.sum(), 1))
	}
	factor := hidden(limit, metered, level)
	out.Load.Read = c.curve(f.ID, "read_mibps", demand{read.times(1.0 / mib), factor})
	out.Load.Write = c.curve(f.ID, "write_mibps", demand{written.times(1.0 / mib), factor})
}
