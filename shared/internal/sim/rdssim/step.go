package rdssim

import (
	"math"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/sim/metricstore"
	"github.com/burstguard/burstguard/shared/internal/sim/physics"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	mib = 1 << 20
	gib = 1 << 30

	// The rest are assumed.
	ordinaryMemoryPct = 60
	// leastFreeable is the share of memory that the kernel keeps free by swapping.
	leastFreeable = 0.02
	// uncachedIOPS is what a database would read if none of its working set were in memory.
	uncachedIOPS = 4000
	// copyIOPS is what moving the data to new volumes reads.
	copyIOPS = 1000
	// RDS warns of low credits under the first percentage, and again once they have been over the second.
	lowCredits, recoveredCredits = 10, 50
)

// load is a database's demand, in work per minute: vCPU-minutes, requests and bytes.
type load struct {
	cpu, requests, in, out account.Demand
	// memory is the working set in bytes.
	memory             account.Demand
	ioBytes, readShare float64
}

func (d *database) newLoad() load {
	const bytesPerGbitMinute = 60 * 1e9 / 8
	given := &d.scenario.Load
	l := load{
		cpu:     d.NewDemand("cpu", &given.CPU, given.Texture, float64(d.first.VCPUs)/100),
		in:      d.NewDemand("in", &given.NetworkIn, given.Texture, bytesPerGbitMinute),
		out:     d.NewDemand("out", &given.NetworkOut, given.Texture, bytesPerGbitMinute),
		ioBytes: given.IOBytes(resource.GP2), readShare: 0.5,
	}
	setIfGiven(given.ReadPct, func(percent float64) { l.readShare = percent / 100 })
	if len(given.Throughput.Steps) > 0 {
		l.requests = d.NewDemand("io", &given.Throughput, given.Texture, 60*mib/l.ioBytes)
	} else {
		l.requests = d.NewDemand("io", &given.IOPS, given.Texture, 60)
	}
	memory := given.Memory
	if len(memory.Steps) == 0 {
		memory = scenario.Constant(ordinaryMemoryPct)
	}
	memory.Queued = false
	l.memory = d.NewDemand("memory", &memory, scenario.Texture{}, float64(d.first.Memory)*mib/100)
	return l
}

// minute is all that a database did in a minute.
type minute struct {
	cpu     physics.CPUMinute
	io      physics.VolumeMinute
	network physics.NetworkMinute
	// readShare is of the I/O, and unmet the share of it that had to wait.
	readShare, unmet float64
	freeable, swap   float64
	cpuWanted        float64
}

// Step implements account.Resource.
func (d *database) Step(now metricstore.Minute) {
	inRun := !now.Time().Before(d.start)
	if inRun {
		d.maintain()
		d.Charge(d.MonthlyPrice() / (resource.HoursPerMonth * 60))
	}
	d.optimize()
	var did minute
	if d.answers(now.Time()) {
		did = d.serve(now)
		d.publish(now, &did)
	} else {
		d.rest(now, inRun)
	}
	d.publishCredits(now)
	d.trace(&did)
	if inRun {
		d.chargeSurplus(did.cpu.Charged)
		d.usedGiB = min(d.usedGiB+d.scenario.Growth/(24*60), float64(d.spec.Storage.Size))
		d.autoscale()
		d.warnOfCredits()
	}
}

func (d *database) answers(at time.Time) bool {
	restarting := !at.Before(d.downFrom) && at.Before(d.downUntil)
	return !restarting && !d.incompatible && !d.full()
}

// rest passes a minute in which the database does not answer. Queued work keeps arriving.
func (d *database) rest(now metricstore.Minute, inRun bool) {
	for _, demand := range []account.Demand{d.load.cpu, d.load.requests, d.load.in, d.load.out} {
		demand.Want(now)
	}
	d.storage.Rest()
	if d.full() {
		d.series.freeStorage.Put(now, 0)
	}
	if inRun {
		d.downMinutes++
	}
}

func (d *database) serve(now metricstore.Minute) minute {
	l := &d.load
	cpuWanted := l.cpu.Want(now)
	did := minute{
		cpuWanted: cpuWanted,
		cpu:       d.cpu.Step(cpuWanted),
		network:   d.network.Step(physics.Traffic{In: l.in.Want(now), Out: l.out.Want(now)}),
	}
	l.cpu.Serve(did.cpu.Served)
	l.in.Serve(did.network.In)
	l.out.Serve(did.network.Out)

	memory, workingSet := float64(d.hardware.Memory)*mib, l.memory.Want(now)
	usable := memory * (1 - leastFreeable)
	did.freeable, did.swap = memory-min(workingSet, usable), max(workingSet-usable, 0)
	extraReads := 60 * uncachedIOPS * did.swap / max(workingSet, 1)
	if d.copying {
		extraReads += 60 * copyIOPS
	}
	d.serveIO(l.requests.Want(now), extraReads, &did)

	limits := did.cpu.Limit | did.io.Limit | did.network.Limit
	for bit, limit := range physics.LimitNames {
		if limits&(1<<bit) != 0 {
			d.Throttle(limit)
		}
	}
	return did
}

// serveIO slows the load's own requests and the extra reads alike.
func (d *database) serveIO(own, extraReads float64, did *minute) {
	wanted := own + extraReads
	d.storage.Want = physics.IO{Requests: wanted, Bytes: d.load.ioBytes, Active: d.scenario.Load.Burstiness}
	if own > d.load.requests.Arrived() {
		d.storage.Want.Active = 0 // a backlog does not pause between bursts
	}
	if d.engine.SharedStorage() { // its I/O does not pass the class's link to EBS
		did.io = physics.VolumeMinute{Requests: wanted, Ops: wanted, Bytes: wanted * d.load.ioBytes}
	} else {
		d.ebs.Step([]*physics.Volume{d.storage})
		did.io = d.storage.Last
	}
	if wanted > 0 {
		did.readShare, did.unmet = (own*d.load.readShare+extraReads)/wanted, max(1-did.io.Requests/wanted, 0)
	}
	d.load.requests.Serve(own * (1 - did.unmet))
	// A replica falls behind by the share of its I/O that waits, and catches up at twice its source's pace.
	if did.io.Limit != 0 {
		d.lag += 60 * did.unmet
	} else {
		d.lag = max(d.lag-60, 0)
	}
}

// chargeSurplus counts credits as a cost when they are borrowed, and takes that back when they are repaid.
func (d *database) chargeSurplus(billed float64) {
	d.Charge(resource.USD(billed+d.cpu.Surplus()-d.owed) / 60 * surplusHourly(d.engine))
	d.owed = d.cpu.Surplus()
}

func (d *database) warnOfCredits() {
	percent, bursts := d.storage.Balance()
	switch {
	case !bursts || percent > recoveredCredits:
		d.warned = false
	case percent < lowCredits && !d.warned:
		d.warned = true
		d.announceLowCredits()
	}
}

// The charts, in the order of charts.
const (
	iopsChart = iota
	cpuChart
	surplusChart
)

func charts() []account.Chart {
	return []account.Chart{
		{
			Meter: resource.Meter{Level: "Burst balance", Rate: "I/O", Unit: "IOPS", Per: 1},
			Limits: []settings.Limit{
				settings.VolumeBurst, settings.VolumeIOPS, settings.VolumeThroughput,
				settings.InstanceEBSIOPS, settings.InstanceEBSThroughput,
			},
		},
		{
			Meter:  resource.Meter{Level: "CPU credit balance", Rate: "CPU", Unit: "vCPUs", Per: 1},
			Limits: []settings.Limit{settings.CPUCredits, settings.CPUCeiling},
		},
		{
			Meter:  resource.Meter{Level: "Surplus credits owed", Rate: "CPU", Unit: "vCPUs", Per: 1},
			Limits: []settings.Limit{settings.CPUSurplus},
		},
	}
}

// SurplusTrace is what a database has owed over a run, in percent of a full bucket. It is nil for any other resource.
func SurplusTrace(id resource.ID, used account.Usage) []float64 {
	if id.Kind() != resource.KindDatabase {
		return nil
	}
	return used.Charts[surplusChart].Level
}

func (d *database) trace(did *minute) {
	none := math.NaN()
	io := account.Sample{
		Level: none, Demand: d.load.requests.Arrived() / 60, Served: did.io.Requests / 60, Sustained: none,
	}
	if percent, bursts := d.storage.Balance(); bursts {
		io.Level = percent
	}
	if !d.engine.SharedStorage() {
		io.Sustained = d.engine.StorageSpeed(d.spec.Storage).Baseline
	}
	d.Trace(iopsChart, io)

	cpu := account.Sample{Level: none, Demand: d.load.cpu.Arrived(), Served: did.cpu.Served, Sustained: none}
	if d.cpu.Burstable() {
		cpu.Level, cpu.Sustained = 100*d.cpu.Balance()/d.cpu.Cap(), d.cpu.Cap()/(24*60)
	}
	d.Trace(cpuChart, cpu)
	cpu.Level = none
	if d.cpu.Unlimited() {
		cpu.Level = 100 * d.cpu.Surplus() / d.cpu.Cap()
	}
	d.Trace(surplusChart, cpu)
}
