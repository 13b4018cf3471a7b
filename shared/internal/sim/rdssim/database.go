package rdssim

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/sim/physics"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

// Status is a DB instance's status.
type Status string

// The statuses.
const (
	Available    Status = "available"
	Modifying    Status = "modifying"
	Optimizing   Status = "storage-optimization"
	BackingUp    Status = "backing-up"
	StorageFull  Status = "storage-full"
	Incompatible Status = "incompatible-parameters"
)

const defaultMaintenance scenario.Window = "sun:05:00-sun:05:30"

// Database is a database as it is now, in the scenario's own terms. Its stopped minutes are those in which it did
// not answer.
type Database struct {
	scenario.Database
	Status Status `json:"state"`
	account.Usage
	Modifications []Modification `json:"modifications,omitempty"`
}

type database struct {
	*account.Record
	account    *account.Account
	scenario   *scenario.Database
	engine     physics.Engine
	notOffered scenario.Patterns
	start      time.Time

	// spec is what it runs on. queued waits for the maintenance window, and landing is on its way.
	spec            resource.DatabaseSpec
	queued, landing *resource.DatabaseSpec
	// upgradePending is somebody else's change, and upgraded means that it was applied.
	upgradePending, upgraded bool
	// modifyingFrom is when Describe first shows the modification that is on its way.
	modifyingFrom                 time.Time
	downFrom, downUntil           time.Time
	optimizingFrom, optimizedAt   time.Time
	copying, incompatible, warned bool
	storageChanges                []time.Time
	modifications                 []Modification
	events                        []types.Event

	first, hardware resource.InstanceType
	cpu             *physics.CPU
	ebs             *physics.EBS
	network         *physics.Network
	storage         *physics.Volume
	usedGiB, lag    float64
	// owed is the surplus that has been added to its cost and not yet billed.
	owed               float64
	stops, downMinutes int

	load   load
	series series
}

func newDatabase(a *account.Account, s *scenario.Scenario, given *scenario.Database) *database {
	d := &database{
		Record: a.NewRecord(given.ID(), given.Tags, charts()...), account: a, scenario: given, engine: given.Engine,
		notOffered: s.NotOffered, start: s.StartTime(), spec: given.Spec(), upgradePending: given.Pending,
	}
	d.boot(given.Class)
	d.first, d.storage = d.hardware, physics.NewStorage(d.engine.StorageSpeed(d.spec.Storage))
	d.usedGiB = float64(d.spec.Storage.Size) / 2
	setIfGiven(given.Used, func(gib float64) { d.usedGiB = gib })
	setIfGiven(given.BurstBalance, d.storage.SetBalance)
	setIfGiven(given.EBSIOBalance, d.ebs.SetIOBalance)
	setIfGiven(given.EBSByteBalance, d.ebs.SetByteBalance)
	d.cpu.SetBalance(d.cpu.Cap())
	setIfGiven(given.CreditBalance, d.cpu.SetBalance)
	d.cpu.Owe(given.CreditSurplus)
	for _, ago := range slices.Backward(slices.Sorted(slices.Values(given.StorageChangedAgo))) {
		d.noteStorageChange(d.start.Add(-time.Duration(ago)), ByPerson)
	}
	d.load, d.series = d.newLoad(), d.openSeries()
	return d
}

func setIfGiven(value *float64, set func(float64)) {
	if value != nil {
		set(*value)
	}
}

// boot puts the database on a new host, which has no CPU credits. Only db.t2 runs in standard mode.
func (d *database) boot(class resource.DatabaseClass) {
	const networkBucket = time.Hour
	d.hardware, _ = scenario.HardwareOf(class)
	d.cpu, d.ebs = physics.NewCPU(d.hardware), physics.NewEBS(d.hardware, "")
	d.network = physics.NewNetwork(d.hardware, physics.Path{BucketSeconds: networkBucket.Seconds()})
	d.cpu.SetMode(physics.DefaultCreditMode(d.hardware.Name))
	d.spec.Class, d.incompatible, d.owed = class, d.scenario.FailsOn.Match(class), 0
}

func (d *database) full() bool { return !d.engine.SharedStorage() && d.freeGiB() <= 0 }

func (d *database) freeGiB() float64 { return float64(d.spec.Storage.Size) - d.usedGiB }

func (d *database) optimizing() bool { return d.account.Now().Before(d.optimizedAt) }

func (d *database) initializing() bool {
	lasts := time.Duration(d.scenario.InitializingFor)
	return lasts > 0 && d.account.Now().Before(d.start.Add(lasts))
}

func (d *database) maintenanceWindow() scenario.Window {
	return cmp.Or(d.scenario.MaintenanceWindow, defaultMaintenance)
}

// status is what Describe shows, which just after a call is not yet Modifying.
func (d *database) status() Status {
	now := d.account.Now()
	switch {
	case d.landing != nil && !now.Before(d.modifyingFrom):
		return Modifying
	case d.incompatible:
		return Incompatible
	case d.full():
		return StorageFull
	case d.optimizing():
		return Optimizing
	case d.scenario.BackupWindow.Covers(now):
		return BackingUp
	}
	return Available
}

// copies is 2 for Multi-AZ, whose standby is paid for too.
func (d *database) copies() resource.USD {
	if d.scenario.MultiAZ && !d.engine.SharedStorage() {
		return 2
	}
	return 1
}

// MonthlyPrice implements account.Resource.
func (d *database) MonthlyPrice() resource.USD {
	return d.copies() * (hourlyPrice(d.engine, d.spec.Class)*resource.HoursPerMonth +
		storageMonthly(d.engine, d.spec.Storage))
}

// Config implements account.Resource.
func (d *database) Config() resource.Config { return d.spec.Config() }

// Configure implements account.Resource. A person applies a change at once, and meets a function's refusals.
func (d *database) Configure(config resource.Config) error {
	asked := config.Database
	if asked.Storage != (resource.VolumeSpec{}) {
		// A deployment sends the size with every storage change, and IOPS that it has provisioned.
		asked.Storage.Size = cmp.Or(asked.Storage.Size, d.spec.Storage.Size)
		allowed, _ := d.engine.StorageRange(d.spec.Storage.Type, d.spec.Storage.Size)
		if cmp.Or(asked.Storage.Type, d.spec.Storage.Type) == d.spec.Storage.Type && !allowed.Fixed() {
			asked.Storage.IOPS = cmp.Or(asked.Storage.IOPS, d.spec.Storage.IOPS)
		}
	}
	return d.modify(asked, true, ByPerson)
}

// Report implements account.Resource.
func (d *database) Report(used account.Usage) (string, account.Entry) {
	now, storage := *d.scenario, d.spec.Storage
	now.Class, now.Tags, now.Pending = d.spec.Class, d.Tags(), d.upgradePending || d.queued != nil
	now.StorageType, now.Size, now.IOPS, now.Throughput = storage.Type, storage.Size, storage.IOPS, storage.Throughput
	now.BurstBalance, now.CreditBalance = nil, nil
	if percent, bursts := d.storage.Balance(); bursts {
		now.BurstBalance = new(math.Round(percent*1e6) / 1e6)
	}
	if d.cpu.Burstable() {
		now.CreditBalance = new(math.Round(d.cpu.Balance()*1e6) / 1e6)
	}
	used.Stops, used.StoppedMinutes = d.stops, d.downMinutes
	return string(d.status()), Database{now, d.status(), used, slices.Clone(d.modifications)}
}
