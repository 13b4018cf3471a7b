package scenario

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/input/series"
	"github.com/burstguard/burstguard/shared/internal/model/catalog/typetable"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/physics"
)

// Database is an RDS DB instance. The fields with JSON names also describe it at the end of a run.
type Database struct {
	// Name is written db/NAME everywhere else.
	Name   string                 `yaml:"id" json:"id"`
	Engine physics.Engine         `yaml:"engine" json:"engine"`
	Class  resource.DatabaseClass `yaml:"class" json:"class"`
	// Unlisted allows an unknown engine or class. Such a class runs as db.m6i.large.
	Unlisted bool `yaml:"unlisted" json:"unlisted,omitempty"`
	// StorageType is empty for gp2.
	StorageType resource.VolumeType `yaml:"storage_type" json:"storage_type"`
	Size        resource.GiB        `yaml:"size_gib" json:"size_gib"`
	IOPS        resource.IOPS       `yaml:"iops" json:"iops,omitempty"`
	Throughput  resource.MiBps      `yaml:"throughput_mibps" json:"throughput_mibps,omitempty"`
	// MaxSize turns storage autoscaling on.
	MaxSize   resource.GiB `yaml:"max_size_gib" json:"max_size_gib,omitempty"`
	MultiAZ   bool         `yaml:"multi_az" json:"multi_az,omitempty"`
	ReplicaOf string       `yaml:"replica_of" json:"replica_of,omitempty"`
	Cluster   string       `yaml:"cluster" json:"cluster,omitempty"`
	// BurstBalance is in percent, and CreditBalance in credits. Nil is full.
	BurstBalance  *float64 `yaml:"burst_balance" json:"burst_balance,omitempty"`
	CreditBalance *float64 `yaml:"credit_balance" json:"credit_balance,omitempty"`
	// Pending means that somebody else's engine upgrade waits for the maintenance window.
	Pending bool          `yaml:"pending" json:"pending"`
	Tags    resource.Tags `yaml:"tags" json:"tags"`

	// CreditSurplus is the credits that it owes at the start.
	CreditSurplus float64 `yaml:"credit_surplus" json:"-"`
	// EBSIOBalance and EBSByteBalance are in percent.
	EBSIOBalance   *float64 `yaml:"ebs_io_balance" json:"-"`
	EBSByteBalance *float64 `yaml:"ebs_byte_balance" json:"-"`
	// Used is nil for half of Size.
	Used   *float64 `yaml:"used_gib" json:"-"`
	Growth float64  `yaml:"growth_gib_per_day" json:"-"`
	// StorageChangedAgo lists earlier changes, which count against the four of a day.
	StorageChangedAgo []Duration `yaml:"storage_changed_ago" json:"-"`
	// OptimizeFor is how long a storage change optimizes.
	OptimizeFor Duration `yaml:"optimize_for" json:"-"`
	// InitializingFor is how long it still loads its blocks from a snapshot.
	InitializingFor Duration `yaml:"initializing_for" json:"-"`
	// BackupWindow is as in 03:00-03:30, and MaintenanceWindow as in sun:05:00-sun:05:30.
	BackupWindow         Window `yaml:"backup_window" json:"-"`
	MaintenanceWindow    Window `yaml:"maintenance_window" json:"-"`
	PendingMaintenance   bool   `yaml:"pending_maintenance" json:"-"`
	BlueGreen            bool   `yaml:"blue_green" json:"-"`
	AdditionalVolume     bool   `yaml:"additional_volume" json:"-"`
	CustomParameterGroup bool   `yaml:"custom_parameter_group" json:"-"`
	// NoCapacity has the classes that RDS cannot supply.
	NoCapacity ClassPatterns `yaml:"no_capacity" json:"-"`
	// FailsOn are the classes on which it does not come up. With StaysDown, RDS then refuses every change.
	FailsOn   ClassPatterns `yaml:"fails_on" json:"-"`
	StaysDown bool          `yaml:"stays_down" json:"-"`
	Load      DatabaseLoad  `yaml:"load" json:"-"`
	// Metrics are the application's own.
	Metrics []ApplicationMetric `yaml:"metrics" json:"-"`
}

// DatabaseLoad is the demand on a database. Percentages are of the class that it starts with.
type DatabaseLoad struct {
	CPU Curve `yaml:"cpu_pct"`
	// Memory is the working set, and empty for 60. What a class cannot hold of it is swapped.
	Memory     Curve `yaml:"memory_pct"`
	NetworkIn  Curve `yaml:"network_in_gbps"`
	NetworkOut Curve `yaml:"network_out_gbps"`
	VolumeLoad `yaml:",inline"`
}

// ClassPatterns match DB instance classes, with * as a wildcard.
type ClassPatterns []string

// Match reports whether any pattern matches the class.
func (p ClassPatterns) Match(class resource.DatabaseClass) bool {
	return Patterns(p).Match(resource.TypeName(class))
}

// Window is a daily or weekly span of UTC, as RDS writes it.
type Window string

var (
	dailyWindow  = regexp.MustCompile(`^([01]\d|2[0-3]):[0-5]\d-([01]\d|2[0-3]):[0-5]\d$`)
	weeklyWindow = regexp.MustCompile(`^` + weeklyTime + `-` + weeklyTime + `$`)
	databaseName = regexp.MustCompile(`^[a-z](-?[a-z0-9])*$`)
	classShape   = regexp.MustCompile(`^db(\.[a-z0-9-]+)+$`)
	weekdays     = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}
)

const weeklyTime = `(sun|mon|tue|wed|thu|fri|sat):([01]\d|2[0-3]):[0-5]\d`

// Covers reports whether a time is in the window. An empty one covers nothing.
func (w Window) Covers(t time.Time) bool {
	from, until, found := strings.Cut(string(w), "-")
	if !found {
		return false
	}
	t = t.UTC()
	now := t.Hour()*60 + t.Minute()
	if len(from) > len("00:00") {
		now += int(t.Weekday()) * 24 * 60
	}
	start, end := minuteOf(from), minuteOf(until)
	if end < start {
		return now >= start || now < end
	}
	return now >= start && now < end
}

// minuteOf counts from midnight, or from Sunday's if the text has a day. The scenario's check has read it.
func minuteOf(text string) int {
	day, clock := max(slices.Index(weekdays, text[:3]), 0), text[len(text)-len("00:00"):]
	at, _ := time.Parse("15:04", clock)
	return (day*24+at.Hour())*60 + at.Minute()
}

// Engines are those that the simulator knows.
var Engines = []physics.Engine{
	"postgres", "mysql", "mariadb", "oracle-se2", "oracle-ee", "db2-se",
	"sqlserver-ex", "sqlserver-web", "sqlserver-se", "sqlserver-ee",
	"aurora-mysql", "aurora-postgresql", "custom-oracle-ee", "custom-sqlserver-se", "docdb", "neptune",
}

// HardwareOf is the EC2 type behind a class.
func HardwareOf(class resource.DatabaseClass) (resource.InstanceType, bool) {
	name, isClass := strings.CutPrefix(string(class), "db.")
	if hardware, known := typetable.Find(resource.TypeName(name)); known && isClass {
		return hardware, true
	}
	standIn, _ := typetable.Find("m6i.large")
	return standIn, false
}

// ID is the database's name in cases, calls and notices.
func (d *Database) ID() resource.ID { return resource.DatabaseID(d.Name) }

// Spec is the database's class and storage at the start, with what gp3 includes filled in.
func (d *Database) Spec() resource.DatabaseSpec {
	if d.Engine.SharedStorage() {
		return resource.DatabaseSpec{Class: d.Class, Storage: resource.VolumeSpec{Type: "aurora", Size: 1}}
	}
	storage := resource.VolumeSpec{
		Type: cmp.Or(d.StorageType, resource.GP2), Size: d.Size, IOPS: d.IOPS, Throughput: d.Throughput,
	}
	return resource.DatabaseSpec{Class: d.Class, Storage: d.Engine.WithIncluded(storage)}
}

func (d *Database) id() resource.ID { return d.ID() }

func (*Database) metrics() []string {
	return []string{
		"CPUUtilization", "CPUCreditBalance", "CPUCreditUsage", "CPUSurplusCreditBalance", "CPUSurplusCreditsCharged",
		"BurstBalance", "EBSIOBalance%", "EBSByteBalance%", "ReadIOPS", "WriteIOPS", "ReadThroughput",
		"WriteThroughput", "ReadLatency", "WriteLatency", "NetworkReceiveThroughput", "NetworkTransmitThroughput",
		"FreeableMemory", "SwapUsage", "FreeStorageSpace", "ReplicaLag",
	}
}

func (d *Database) check(c *checker, at string) {
	const longestName = 63
	if !databaseName.MatchString(d.Name) || len(d.Name) > longestName {
		c.fail(at+".id", "%q is no DB identifier; write one like orders-1, in lower case and without db/", d.Name)
	}
	c.declare(at, d.ID(), resource.KindDatabase, d.Tags, 0)
	d.checkClass(c, at)
	d.checkStorage(c, at)
	if d.BackupWindow != "" && !dailyWindow.MatchString(string(d.BackupWindow)) {
		c.fail(at+".backup_window", "%q is no daily window; write one like 03:00-03:30", d.BackupWindow)
	}
	if d.MaintenanceWindow != "" && !weeklyWindow.MatchString(string(d.MaintenanceWindow)) {
		c.fail(at+".maintenance_window", "%q is no weekly window; write one like sun:05:00-sun:05:30",
			d.MaintenanceWindow)
	}
	d.Load.check(c, at+".load")
	c.applicationMetrics(at+".metrics", d.Metrics)
}

func (d *Database) checkClass(c *checker, at string) {
	if d.Engine == "" {
		c.fail(at+".engine", "is missing; name one, such as postgres")
	}
	if !classShape.MatchString(string(d.Class)) {
		c.fail(at+".class", "%q is no DB instance class; write one like db.t3.medium", d.Class)
	}
	if !d.Unlisted {
		oneOf(c, at+".engine", d.Engine, Engines...)
		c.instanceType(at+".class", resource.TypeName(strings.TrimPrefix(string(d.Class), "db.")))
	}
	if d.CreditBalance != nil {
		hardware, _ := HardwareOf(d.Class)
		c.between(at+".credit_balance", *d.CreditBalance, 0, physics.NewCPU(hardware).Cap())
	}
	hardware, _ := HardwareOf(d.Class)
	c.surplus(at, d.CreditSurplus, hardware, "")
	c.percent(at+".ebs_io_balance", d.EBSIOBalance)
	c.percent(at+".ebs_byte_balance", d.EBSByteBalance)
	c.classPatterns(at+".no_capacity", d.NoCapacity)
	c.classPatterns(at+".fails_on", d.FailsOn)
	if d.FailsOn.Match(d.Class) {
		c.fail(at+".fails_on", "matches %s, on which it runs at the start; name other classes", d.Class)
	}
}

func (c *checker) classPatterns(at string, patterns ClassPatterns) {
	for i, pattern := range patterns {
		_, err := path.Match(pattern, "")
		matches := func(t resource.InstanceType) bool { return Patterns{pattern}.Match("db." + t.Name) }
		if err != nil || !slices.ContainsFunc(typetable.Every(), matches) {
			c.fail(item(at, i), "%q matches no class; write a class or a pattern such as db.m6i.*", pattern)
		}
	}
}

func (d *Database) checkStorage(c *checker, at string) {
	if d.Engine.SharedStorage() {
		if d.Cluster == "" {
			c.fail(at+".cluster", "is missing; every instance of %s is in a cluster", d.Engine)
		}
		return
	}
	if refusal := d.Engine.CheckStorage(d.Spec().Storage); refusal != nil {
		c.fail(fmt.Sprintf("%s.%s", at, refusal.Field), "%s", refusal.Reason)
	}
	if d.MaxSize != 0 && 10*d.MaxSize < 11*d.Size {
		c.fail(at+".max_size_gib", "must be at least 10%% above size_gib")
	}
	c.percent(at+".burst_balance", d.BurstBalance)
	if d.Used != nil {
		c.between(at+".used_gib", *d.Used, 0, float64(d.Size))
	}
	c.between(at+".growth_gib_per_day", d.Growth, 0, 1e5)
	for i, ago := range d.StorageChangedAgo {
		if ago <= 0 {
			c.fail(item(at+".storage_changed_ago", i), "must be more than 0")
		}
	}
	if d.OptimizeFor < 0 || d.InitializingFor < 0 {
		c.fail(at, "optimize_for and initializing_for cannot be negative")
	}
}

func (l *DatabaseLoad) check(c *checker, at string) {
	if len(l.IOPS.Steps)+len(l.IOPS.CSV) > 0 && len(l.Throughput.Steps)+len(l.Throughput.CSV) > 0 {
		c.fail(at, "has both iops and throughput_mibps; keep one, and give io_kib")
	}
	if l.IOKiB != 0 {
		c.between(at+".io_kib", l.IOKiB, 0.5, 16384)
	}
	c.percent(at+".read_pct", l.ReadPct)
	c.between(at+".burstiness", l.Burstiness, 0, 1)
	c.load(at, append(l.curves(),
		namedCurve{"cpu_pct", &l.CPU, 1e5, series.CPU, series.Percent},
		namedCurve{"memory_pct", &l.Memory, 1e4, series.Memory, series.Percent},
		namedCurve{"network_in_gbps", &l.NetworkIn, 1e4, series.NetworkIn, series.Gbps},
		namedCurve{"network_out_gbps", &l.NetworkOut, 1e4, series.NetworkOut, series.Gbps},
	), l.Texture)
}

func (c *checker) replicas(databases []Database) {
	for i, d := range databases {
		isSource := func(other Database) bool { return other.Name == d.ReplicaOf && other.Name != d.Name }
		if d.ReplicaOf != "" && !slices.ContainsFunc(databases, isSource) {
			c.fail(item("databases", i)+".replica_of", "%q is not the id of another database", d.ReplicaOf)
		}
	}
}
