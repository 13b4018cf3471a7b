package bench

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/physics"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/settings"
)

const databaseRuns = 450

func BenchmarkDatabaseDiagnosis(b *testing.B) {
	var card scorecard
	for b.Loop() {
		card = examineStandalone(b, *diagnosisSeed, databaseRuns, databaseAilments, harmlessToDatabases)
	}
	reportStandalone(b, card)
}

func TestDiagnosisNamesADatabasesCause(t *testing.T) {
	card := examineStandalone(t, 1, 24, databaseAilments, harmlessToDatabases)
	if card.rows[sickRuns].percent() < standaloneTarget || card.changed > 0 {
		t.Errorf("want %d%% right and no healthy run changed, got:\n%s", standaloneTarget, card)
	}
}

// In this run a nightly burst of the class's I/O goes deeper than on the nights before, and still ends in time.
func TestADeeperNightlyBurstDoesNotRestartADatabase(t *testing.T) {
	card := scorecard{rows: map[string]hitRate{}}
	card.examineRun(t, 6, 207, databaseAilments, harmlessToDatabases)
	if _, drawn := card.rows["healthy: nightly class burst"]; !drawn || card.changed > 0 {
		t.Errorf("want a nightly class burst and no change, got:\n%s", card)
	}
}

var databaseAilments = []ailment{
	{"database gp2 burst", settings.VolumeBurst, onDatabase(storageIOPS((*patient).overload, resource.GP2))},
	{"database IOPS", settings.VolumeIOPS,
		onDatabase(storageIOPS((*patient).overload, resource.GP3, resource.IO1, resource.IO2))},
	{"database throughput", settings.VolumeThroughput, onDatabase(storageBytes((*patient).overload))},
	{"database class's IOPS", settings.InstanceEBSIOPS, onDatabase(classIOPS((*patient).overload))},
	{"database class's throughput", settings.InstanceEBSThroughput, onDatabase(classBytes((*patient).overload))},
	{"database surplus", settings.CPUSurplus, onDatabase(databaseCPU((*patient).overload, "t3", "t4g"))},
	{"database db.t2 credits", settings.CPUCredits, onDatabase(databaseCPU((*patient).overload, "t2"))},
	{"database CPU ceiling", settings.CPUCeiling, onDatabase(databaseCPU((*patient).overload, fixedFamilies...))},
	{"database network", settings.NetworkOut, onDatabase(databaseNetwork((*patient).overload))},
}

var harmlessToDatabases = []ailment{
	{name: "healthy: nightly gp2 burst", load: onDatabase(storageIOPS((*patient).nightly, resource.GP2))},
	{name: "healthy: near the storage's baseline",
		load: onDatabase(storageIOPS((*patient).near, resource.GP2, resource.GP3, resource.IO1))},
	{name: "healthy: spikes of throughput", load: onDatabase(storageBytes((*patient).spiky))},
	{name: "healthy: nightly class burst", load: onDatabase(classIOPS((*patient).nightly))},
	{name: "healthy: nightly CPU burst", load: onDatabase(databaseCPU((*patient).nightly, "t2", "t3", "t4g"))},
	{name: "healthy: near the CPU's baseline", load: onDatabase(databaseCPU((*patient).near, "t3", "t4g"))},
}

var fixedFamilies = []string{"m5", "m6g", "m6i", "m7g", "r5", "r6g", "r6i"}

// databaseLoad loads a database whose class is the patient's type. It reports false if the two do not suit it.
type databaseLoad func(*patient, *scenario.Database) bool

// onDatabase puts a lightly loaded database in the place of the patient's instance, with both actions named.
func onDatabase(load databaseLoad) func(*patient) bool {
	return func(p *patient) bool {
		family := anyOf(p.Rand, append([]string{"t2", "t3", "t3", "t4g"}, fixedFamilies...)...)
		size := anyOf(p.Rand, "large", "xlarge", "2xlarge", "4xlarge", "8xlarge")
		if family[0] == 't' {
			size = anyOf(p.Rand, "micro", "small", "medium", "large", "xlarge", "2xlarge")
		}
		d := scenario.Database{
			Name: "orders", Class: resource.DatabaseClass(fmt.Sprintf("db.%s.%s", family, size)),
			Engine:  anyOf[physics.Engine](p.Rand, "postgres", "mysql", "mariadb", "oracle-se2", "sqlserver-se"),
			MultiAZ: p.IntN(3) == 0, Tags: p.instance.Tags,
			StorageType: resource.GP3, Size: resource.GiB(p.between(20, 190)),
		}
		p.spec, _ = scenario.HardwareOf(d.Class)
		p.limits = catalog.LimitsOfInstance(p.spec, "")
		p.instance.NetworkBucket = scenario.Duration(time.Hour)
		d.Load.CPU, d.Load.IOPS = p.steady(p.cpu().Refill*p.between(0.05, 0.35)), p.steady(p.between(2, 50))
		d.Load.NetworkOut = p.steady(min(p.link().Refill, 5) * p.between(0.01, 0.5))
		commercial := d.Engine.Oracle() || d.Engine.SQLServer()
		if (commercial && !slices.Contains(p.spec.Architectures, resource.X86)) || !load(p, &d) {
			return false
		}
		p.Instances, p.Volumes, p.Databases, p.subject = nil, nil, []scenario.Database{d}, d.ID()
		p.Settings.Actions[settings.ModifyDatabase] = settings.Auto
		p.Settings.Actions[settings.ResizeDatabase] = settings.Auto
		p.Settings.Actions[settings.RightSize] = settings.Off // advice to save money names no limit
		return d.Engine.CheckStorage(d.Spec().Storage) == nil
	}
}

// drawStorage gives the database random storage of one of the types.
func (p *patient) drawStorage(d *scenario.Database, kinds ...resource.VolumeType) physics.StorageSpeed {
	d.StorageType, d.Size = anyOf(p.Rand, kinds...), resource.GiB(p.between(20, 2000))
	allowed, _ := d.Engine.StorageRange(d.StorageType, d.Size)
	if allowed.MaxIOPS > allowed.MinIOPS && (d.StorageType.Provisioned() || p.IntN(2) == 0) {
		d.IOPS = resource.IOPS(math.Round(float64(allowed.MinIOPS) * p.between(1, 5)))
	}
	return d.Engine.StorageSpeed(d.Spec().Storage)
}

func storageIOPS(shape loadShape, kinds ...resource.VolumeType) databaseLoad {
	return func(p *patient, d *scenario.Database) bool {
		speed := p.drawStorage(d, kinds...)
		d.Load.IOKiB = anyOf(p.Rand, 4.0, 8, 16)
		d.Load.IOPS = shape(p, bucket.Bucket{Capacity: speed.Credits, Refill: speed.Baseline, Peak: speed.Burst})
		return d.StorageType != resource.GP2 || speed.Credits > 0
	}
}

func storageBytes(shape loadShape) databaseLoad {
	return func(p *patient, d *scenario.Database) bool {
		speed := p.drawStorage(d, resource.GP2, resource.GP3)
		d.Load.IOPS, d.Load.Throughput = scenario.Curve{}, shape(p, bucket.Ceiling(speed.MiBps))
		return true
	}
}

// outrunClass gives the database storage that is faster than most classes.
func outrunClass(d *scenario.Database) {
	allowed, _ := d.Engine.StorageRange(resource.GP3, 500)
	d.Size, d.IOPS, d.Throughput = 500, allowed.MaxIOPS, allowed.MaxThroughput
}

func classIOPS(shape loadShape) databaseLoad {
	return func(p *patient, d *scenario.Database) bool {
		if p.spec.Xen() {
			return false
		}
		outrunClass(d)
		d.Load.IOKiB, d.Load.IOPS = 4, shape(p, p.limits.EBSIOPS)
		return p.limits.EBSIOPS.Bursts()
	}
}

func classBytes(shape loadShape) databaseLoad {
	return func(p *patient, d *scenario.Database) bool {
		if p.spec.Xen() {
			return false
		}
		outrunClass(d)
		d.Load.IOPS, d.Load.Throughput = scenario.Curve{}, shape(p, inUnitsOf(p.limits.EBSBytes, 1<<20))
		return true
	}
}

func databaseCPU(shape loadShape, families ...string) databaseLoad {
	return func(p *patient, d *scenario.Database) bool {
		if !slices.Contains(families, p.spec.Name.Family()) {
			return false
		}
		d.Load.CPU = shape(p, p.cpu())
		return true
	}
}

func databaseNetwork(shape loadShape) databaseLoad {
	return func(p *patient, d *scenario.Database) bool {
		d.Load.NetworkOut = shape(p, p.link())
		return p.link().Refill > 0
	}
}
