// Package efs is the pure half of the family of EFS file systems: their limits, plans and guards.
package efs

import (
	"fmt"
	"math"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// The metrics of a file system. MeteredIOBytes is what the limits count, with reads at a third.
var (
	creditBalance = metric("BurstCreditBalance", resource.Minimum)
	permitted     = metric("PermittedThroughput", resource.Minimum)
	meteredBytes  = metric("MeteredIOBytes", resource.Sum)
	readBytes     = metric("DataReadIOBytes", resource.Sum)
	writeBytes    = metric("DataWriteIOBytes", resource.Sum)
	metadataBytes = metric("MetadataIOBytes", resource.Sum)
)

func metric(name string, statistic resource.Statistic) resource.Metric {
	return resource.Metric{Namespace: resource.EFSNamespace, Name: name, Statistic: statistic}
}

const (
	mib = 1 << 20
	gib = 1 << 30
	tib = 1 << 40
)

// Bursting mode, for each TiB in the Standard class. From "Amazon EFS performance" in the EFS User Guide.
const (
	baselinePerTiB = 50 * mib
	leastBaseline  = 1 * mib
	burstPerTiB    = 100 * mib
	creditsPerTiB  = 2.1 * tib
)

const (
	// readShare is how much of a byte that is read counts against the limits.
	readShare = 1.0 / 3
	// LockLasts is how long after throughput is provisioned that EFS refuses to lower it, or to change the mode.
	LockLasts = 24 * time.Hour
	// leastElastic stands in for elastic mode's regional ceiling while EFS does not report it.
	leastElastic = 1 * gib
	// lead is how long before the credits run out that a fix has to begin.
	lead = time.Hour
)

// State is a file system's life cycle state, as EFS spells it.
type State string

// The states that a change passes through.
const (
	Available State = "available"
	Updating  State = "updating"
)

// FileSystem is a file system as last read. It is a diagnose.Standalone and a plan.Sizer.
type FileSystem struct {
	ID    resource.ID
	Spec  resource.FileSystemSpec
	State State
	// StandardBytes is what it holds in the Standard class. Colder files earn no throughput.
	StandardBytes int64
	// Archived means that it holds files in the Archive class, which only elastic mode has.
	Archived       bool
	MaxIO, OneZone bool
	TagSet         resource.Tags
	// Prices are zero until a plan needs them.
	Prices      Prices
	DiscountPct float64
}

// Of returns the subject of one of this family's observations.
func Of(o diagnose.Observation) FileSystem { return o.Standalone.(FileSystem) }

// Tags implements diagnose.Standalone.
func (f FileSystem) Tags() resource.Tags { return f.TagSet }

// Config implements diagnose.Standalone.
func (f FileSystem) Config() resource.Config { return f.Spec.Config() }

// earned is the bytes per second that the file system's size pays for.
func (f FileSystem) earned() float64 { return baselinePerTiB * float64(f.StandardBytes) / tib }

// burstBucket counts metered bytes. One under a TiB bursts, and holds credits, as if it had a whole TiB.
func (f FileSystem) burstBucket() bucket.Bucket {
	size := max(float64(f.StandardBytes)/tib, 1)
	return bucket.Bucket{
		Capacity: creditsPerTiB * size, Refill: max(f.earned(), leastBaseline), Peak: burstPerTiB * size,
	}
}

// bursts also holds for one that has outgrown what was provisioned for it.
func (f FileSystem) bursts() bool {
	return f.Spec.Mode == resource.Bursting || (f.Spec.Mode == resource.Provisioned && f.Spec.MiBps*mib < f.earned())
}

// ceiling is the most that the file system can serve. EFS's own figure knows the region's caps.
func (f FileSystem) ceiling(reported resource.Series) float64 {
	switch latest, known := reported.Latest(); {
	case f.bursts():
		return f.burstBucket().Peak
	case f.Spec.Mode == resource.Provisioned:
		return f.Spec.MiBps * mib
	case known:
		return max(latest.Value, leastElastic)
	}
	return leastElastic
}

var (
	inMiBps = diagnose.NewUnit(mib, "%.1f MiB/s")
	meter   = resource.Meter{Level: "Burst credit balance", Rate: "Metered throughput", Unit: "MiB/s", Per: mib}
)

// Gauges implements diagnose.Standalone.
func (f FileSystem) Gauges(o diagnose.Observation) []diagnose.Gauge {
	credits, balance, use := f.burstBucket(), o.Signal(creditBalance), o.Signal(meteredBytes)
	// A file system that has shrunk can hold more credits than its size allows.
	share := func(_ int, bytes float64) float64 { return min(bytes/credits.Capacity, 1) }
	return []diagnose.Gauge{{
		Limit: settings.FileSystemThroughput, Name: "its throughput", Unit: inMiBps, Meter: meter,
		Bucket: bucket.Ceiling(f.ceiling(o.Signal(permitted).History)), Use: use,
	}, {
		Limit: settings.FileSystemBurst, Name: "the burst credit balance", Unit: inMiBps, Meter: meter,
		Bucket: credits, Use: use, Lead: lead, Dormant: !f.bursts(),
		Level: diagnose.Signal{History: balance.History.Map(share), Recent: balance.Recent.Map(share)},
	}}
}

// Unfit says why this file system cannot be set up so, or nothing if it can.
func (f FileSystem) Unfit(to resource.FileSystemSpec) string {
	switch {
	case f.MaxIO && to.Mode == resource.Elastic:
		return "is not available in Max I/O performance mode"
	case f.Archived && to.Mode != resource.Elastic:
		return "cannot serve the files that it has in the Archive class"
	}
	return ""
}

// sustains is the bytes per second that a specification carries for ever.
func (f FileSystem) sustains(spec resource.FileSystemSpec) float64 {
	if spec.Mode == resource.Elastic {
		return math.Inf(1)
	}
	return max(spec.MiBps*mib, f.burstBucket().Refill)
}

// belowFloor says how a change would lower the file system under a policy's floor, or nothing.
func (f FileSystem) belowFloor(to resource.FileSystemSpec, floor settings.Floor) string {
	if f.sustains(to) < min(f.sustains(f.Spec), float64(floor.ThroughputMiBps)*mib) {
		return fmt.Sprintf("is below the policy's floor of %d MiB/s", floor.ThroughputMiBps)
	}
	return ""
}
