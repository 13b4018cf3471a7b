package capture

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	kib, mib, gib = 1 << 10, 1 << 20, 1 << 30
	gbpsPerByte   = 8 / 1e9
	noDatapoints  = "CloudWatch has no datapoints, which counts as idle"
)

func (h *host) limits() catalog.InstanceLimits { return catalog.LimitsOfInstance(h.kind, h.Weighting) }

func (h *host) probes() []resource.Probe {
	metrics := []resource.Metric{resource.CPUUtilization, resource.NetworkIn, resource.NetworkOut}
	if h.kind.Burstable {
		metrics = append(metrics, resource.CreditBalance)
	}
	if h.kind.Burstable && h.CreditMode != resource.Standard {
		metrics = append(metrics, resource.SurplusBalance)
	}
	if limits := h.limits(); limits.EBSIOPS.Bursts() || limits.EBSBytes.Bursts() {
		metrics = append(metrics, resource.EBSIOBalance, resource.EBSByteBalance)
	}
	probes := resource.Probes(h.ID, metrics...)
	if h.memory != nil {
		probes = append(probes, *h.memory)
	}
	for _, d := range h.disks {
		probes = append(probes, resource.Probes(d.ID,
			resource.VolumeReadOps, resource.VolumeWriteOps, resource.VolumeReadBytes, resource.VolumeWriteBytes)...)
		if d.bursts() {
			probes = append(probes, resource.Probes(d.ID, resource.BurstBalance)...)
		}
	}
	return probes
}

func (d disk) bursts() bool {
	limits := catalog.LimitsOfVolume(d.Spec)
	return limits.IOPS.Bursts() || limits.Bytes.Bursts()
}

func (c *Capture) fillHost(h *host, r readings) {
	out, limits := &c.out.Instances[h.at], h.limits()
	if h.CreditMode == "" { // it could not be read
		h.CreditMode = r.creditMode(h)
		out.CreditMode = h.CreditMode
	}
	cpu := c.processor(r, h.ID, h.kind, h.CreditMode, func(m resource.Metric) resource.Metric { return m })
	out.Load.CPU, out.CreditBalance, out.CreditSurplus = cpu.load, cpu.balance, cpu.surplus
	out.Load.NetworkIn = c.traffic(r, h.ID, "network_in_gbps", resource.NetworkIn, limits.Network)
	out.Load.NetworkOut = c.traffic(r, h.ID, "network_out_gbps", resource.NetworkOut, limits.Network)
	if memory := r.get(h.ID, resource.MemoryUsed); memory.known() {
		memory = memory.each(func(_ int, percent float64) float64 { return min(percent, 100) })
		out.Agent, out.Load.Memory = true, c.curve(h.ID, "memory_pct", demand{served: memory})
	}
	link := ebsLink{limits: limits}
	link.opsLevel, out.EBSIOBalance = c.level(r, h.ID, settings.InstanceEBSIOPS, resource.EBSIOBalance, 100)
	link.bytesLevel, out.EBSByteBalance = c.level(r, h.ID, settings.InstanceEBSThroughput, resource.EBSByteBalance, 100)
	c.fillDisks(h, r, link)
	c.fillStops(h, r)
}

// creditMode is what an instance's metrics show: only an unlimited one borrows, and only a standard one is held at its
// baseline by an empty bucket. It is empty if they show neither, and then the mode made no difference.
func (r readings) creditMode(h *host) resource.CreditMode {
	credits, burstable := bucket.CPUFor(string(h.Type))
	if !burstable {
		return ""
	}
	if r.get(h.ID, resource.SurplusBalance).sum() > 0 {
		return resource.Unlimited
	}
	limit := credits.Bucket()
	level := r.get(h.ID, resource.CreditBalance).times(100 * 60 / limit.Capacity)
	for i, vcpus := range r.get(h.ID, resource.CPUUtilization).times(float64(h.kind.VCPUs) / 100) {
		if level[i] < nearlyEmptyPct && math.Abs(vcpus/limit.Refill-1) <= loose {
			return resource.Standard
		}
	}
	return ""
}

// processor is a CPU's load and its credits at the start.
type processor struct {
	load    scenario.Curve
	balance *float64
	surplus float64
}

// processor reads the CPU of an instance or a database. Own turns a metric of EC2's into the resource's.
func (c *Capture) processor(
	r readings, id resource.ID, kind resource.InstanceType, mode resource.CreditMode,
	own func(resource.Metric) resource.Metric,
) processor {
	var p processor
	used := r.get(id, own(resource.CPUUtilization))
	limit, level := bucket.Ceiling(float64(kind.VCPUs)), gaps(r.length)
	if credits, burstable := bucket.CPUFor(string(kind.Name)); burstable {
		full := credits.Bucket().Capacity / 60 // a credit is a vCPU-minute
		var start *float64
		if level, start = c.level(r, id, settings.CPUCredits, own(resource.CreditBalance), full); start != nil {
			p.balance = new(math.Floor(*start*full) / 100)
		}
		if cmp.Or(mode, resource.CreditMode(credits.DefaultMode)) == resource.Standard {
			limit = credits.Bucket()
		} else {
			p.surplus = c.surplus(r, id, own(resource.SurplusBalance), full)
		}
	}
	vcpus := used.times(float64(kind.VCPUs) / 100)
	p.load = c.curve(id, "cpu_pct", demand{served: used}.heldBy(limit, vcpus, level))
	return p
}

func (c *Capture) surplus(r readings, id resource.ID, metric resource.Metric, full float64) float64 {
	level := r.get(id, metric).times(100 / full)
	if level.sum() == 0 {
		return 0
	}
	c.record(r, id, settings.CPUSurplus, level)
	return math.Floor(startOf(level, r.before[key{id, metric.Name}]*100/full)*full) / 100
}

func (c *Capture) traffic(
	r readings, id resource.ID, name string, metric resource.Metric, limit bucket.Bucket,
) scenario.Curve {
	bytes := r.get(id, metric)
	return c.curve(id, name, demand{served: bytes.times(gbpsPerByte)}.heldBy(limit, bytes, gaps(r.length)))
}

// level records a bucket in percent of full. It also gives the level at the start, or nil if that is full or unknown.
func (c *Capture) level(
	r readings, id resource.ID, name settings.Limit, metric resource.Metric, full float64,
) (level samples, start *float64) {
	level = r.get(id, metric).times(100 / full)
	if !level.known() {
		return level, nil
	}
	c.record(r, id, name, level)
	if percent := rounded(startOf(level, r.before[key{id, metric.Name}]*100/full)); percent < 100 {
		start = &percent
	}
	return level, start
}

// startOf is a bucket's level as the capture begins. With no datapoint before that, it goes back along the first two.
func startOf(level samples, before float64) float64 {
	if !present(before) {
		first := slices.IndexFunc(level, present)
		if before = level[first]; first+1 < len(level) && present(level[first+1]) {
			before += level[first] - level[first+1]
		}
	}
	return min(max(before, 0), 100)
}

// ebsLink is the limits that all the volumes of an instance share, and what they did together.
type ebsLink struct {
	limits                           catalog.InstanceLimits
	ops, bytes, opsLevel, bytesLevel samples
}

func (l ebsLink) holds(d demand) demand {
	return d.heldBy(l.limits.EBSIOPS, l.ops, l.opsLevel).heldBy(l.limits.EBSBytes, l.bytes, l.bytesLevel)
}

// diskIO is a disk's rates per second.
type diskIO struct{ reads, ops, bytes samples }

func (r readings) io(id resource.ID, reads, writes, readBytes, writeBytes resource.Metric) diskIO {
	return diskIO{
		r.get(id, reads), r.get(id, reads).plus(r.get(id, writes)), r.get(id, readBytes).plus(r.get(id, writeBytes)),
	}
}

func (c *Capture) fillDisks(h *host, r readings, link ebsLink) {
	link.ops, link.bytes = gaps(r.length), gaps(r.length)
	all := make([]diskIO, len(h.disks))
	for i, d := range h.disks {
		all[i] = r.io(d.ID,
			resource.VolumeReadOps, resource.VolumeWriteOps, resource.VolumeReadBytes, resource.VolumeWriteBytes)
		link.ops, link.bytes = link.ops.plus(all[i].ops), link.bytes.plus(all[i].bytes)
	}
	for i, d := range h.disks {
		out, io, limits := &c.out.Volumes[d.at], all[i], catalog.LimitsOfVolume(d.Spec)
		var level samples
		level, out.BurstBalance = c.level(r, d.ID, settings.VolumeBurst, resource.BurstBalance, 100)
		largest, metered := 256.0, io.bytes
		if d.Spec.Type.HDD() { // each of its I/Os costs a whole MiB
			largest, metered = 1024, io.ops.times(mib)
		}
		wanted := link.holds(demand{served: io.ops}).heldBy(limits.Bytes, metered, level)
		if !d.Spec.Type.HDD() {
			wanted = wanted.heldBy(limits.IOPS, io.ops, level)
		}
		out.Load = c.diskLoad(d.ID, io, wanted, largest)
	}
}

// diskLoad has one size of request for the whole run: the mean, up to the largest that counts as one I/O.
func (c *Capture) diskLoad(id resource.ID, io diskIO, wanted demand, largestKiB float64) scenario.VolumeLoad {
	ops := io.ops.sum()
	if ops == 0 {
		return scenario.VolumeLoad{}
	}
	load := scenario.VolumeLoad{IOPS: c.curve(id, "iops", wanted), ReadPct: new(math.Round(100 * io.reads.sum() / ops))}
	if bytes := io.bytes.sum(); bytes > 0 {
		load.IOKiB = rounded(min(max(bytes/ops/kib, 0.5), largestKiB))
	}
	return load
}

// fillStops takes a silence of the CPU's metric for a stop, unless EC2 says that the instance has run since before it.
func (c *Capture) fillStops(h *host, r readings) {
	out, cpu := &c.out.Instances[h.at], r.get(h.ID, resource.CPUUtilization)
	if r.failed[key{h.ID, resource.CPUUtilization.Name}] {
		return
	}
	runs := out.State != resource.Stopped
	if !cpu.known() {
		if runs {
			c.missesLoadOf(out.ID, noDatapoints)
		}
		return
	}
	if out.Group != "" {
		return
	}
	out.State = ""
	for _, gap := range cpu.silences(longestGap) {
		if begins := c.from.Add(time.Duration(timeOf(gap.from))); runs && h.StartedAt.Before(begins) {
			c.missesLoadOf(out.ID, "CloudWatch has gaps that are not stops, and they count as idle")
			continue
		}
		switch {
		case gap.from == 0:
			out.State = resource.Stopped
			// A T2's first balance includes its launch credits, which the simulated start grants again.
			credits, _ := bucket.CPUFor(string(h.Type))
			balance := slices.DeleteFunc(slices.Clone(r.get(h.ID, resource.CreditBalance)), missing)
			if credits.LaunchCredits > 0 && h.CreditMode != resource.Unlimited && len(balance) > 0 {
				out.CreditBalance = new(min(max(math.Round(balance[0]-credits.LaunchCredits), 0), credits.Cap()))
			}
		case out.Spot || out.InstanceStoreRoot: // the simulator cannot stop these
			continue
		default:
			c.out.Timeline = append(c.out.Timeline, scenario.Entry{At: timeOf(gap.from), Stop: out.ID})
			out.StopProtection = false // it cannot have had any then
		}
		if gap.until < len(cpu) {
			c.out.Timeline = append(c.out.Timeline, scenario.Entry{At: timeOf(gap.until), Start: out.ID})
		}
	}
}
