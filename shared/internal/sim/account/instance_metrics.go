package account

import (
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/metricstore"
	"github.com/burstguard/burstguard/shared/internal/sim/physics"
)

// ordinaryMemoryPct is the memory in use on an instance whose load does not say.
const ordinaryMemoryPct = 40

// instanceSeries are the series that an instance writes to, and what it has added up for them.
type instanceSeries struct {
	cpu, in, out, packetsIn, packetsOut      *metricstore.Series
	balance, usage, surplus, surplusCharged  *metricstore.Series
	readOps, writeOps, readBytes, writeBytes *metricstore.Series
	ioLevel, byteLevel, overIOPS, overBytes  *metricstore.Series
	memory, steal, iowait                    *metricstore.Series
	counters                                 [4]*metricstore.Series
	application                              Application

	// Since the last credit datapoint.
	ran            bool
	spent, charged float64
	// Since the last start, in the order of allowanceCounters.
	shaped [4]float64
}

var allowanceCounters = [4]string{
	"ethtool_bw_in_allowance_exceeded", "ethtool_bw_out_allowance_exceeded",
	"ethtool_pps_allowance_exceeded", "ethtool_conntrack_allowance_exceeded",
}

func (a *Account) openSeries(in *instance) {
	s := &in.series
	open := func(name string, cadence metricstore.Cadence) *metricstore.Series {
		return a.metrics.Open(metricstore.Of(name, in.id, ""), cadence)
	}
	chosen := metricstore.Basic
	if in.spec.DetailedMonitoring {
		chosen = metricstore.Detailed
	}
	s.cpu = open(metricstore.CPUUtilization, chosen)
	s.in = open(metricstore.NetworkIn, chosen)
	s.out = open(metricstore.NetworkOut, chosen)
	s.packetsIn = open(metricstore.NetworkPacketsIn, metricstore.Basic)
	s.packetsOut = open(metricstore.NetworkPacketsOut, metricstore.Basic)
	s.balance = open(metricstore.CPUCreditBalance, metricstore.Credits)
	s.usage = open(metricstore.CPUCreditUsage, metricstore.Credits)
	s.surplus = open(metricstore.CPUSurplusCreditBalance, metricstore.Credits)
	s.surplusCharged = open(metricstore.CPUSurplusCreditsCharged, metricstore.Credits)
	s.readOps, s.writeOps = open(metricstore.EBSReadOps, chosen), open(metricstore.EBSWriteOps, chosen)
	s.readBytes, s.writeBytes = open(metricstore.EBSReadBytes, chosen), open(metricstore.EBSWriteBytes, chosen)
	s.ioLevel = open(metricstore.EBSIOBalance, metricstore.Basic)
	s.byteLevel = open(metricstore.EBSByteBalance, metricstore.Basic)
	s.overIOPS = open(metricstore.InstanceIOPSExceeded, metricstore.Detailed)
	s.overBytes = open(metricstore.InstanceThroughputExceeded, metricstore.Detailed)
	s.application = a.openApplication(in.id, in.spec.Metrics)
	if in.spec.Agent {
		a.openAgentSeries(in)
	}
}

// openAgentSeries uses the agent's usual dimensions. They include the type, so a resize starts new series.
func (a *Account) openAgentSeries(in *instance) {
	open := func(name string, extra ...metricstore.Dimension) *metricstore.Series {
		dimensions := append([]metricstore.Dimension{
			{Name: "InstanceId", Value: string(in.id)},
			{Name: "ImageId", Value: imageID},
			{Name: "InstanceType", Value: string(in.kind.Name)},
		}, extra...)
		id := metricstore.ID{Namespace: metricstore.Agent, Name: name, Dimensions: dimensions}
		return a.metrics.Open(id, metricstore.Detailed)
	}
	s, total := &in.series, metricstore.Dimension{Name: "cpu", Value: "cpu-total"}
	s.memory = open("mem_used_percent")
	s.steal = open("cpu_usage_steal", total)
	s.iowait = open("cpu_usage_iowait", total)
	driver := metricstore.Dimension{Name: "driver", Value: "ena"}
	device := metricstore.Dimension{Name: "interface", Value: "ens5"}
	for i, name := range allowanceCounters {
		s.counters[i] = open(name, driver, device)
	}
}

func (in *instance) publish(now metricstore.Minute, did *instanceMinute) {
	s := &in.series
	s.ran = true
	s.spent += did.cpu.Served
	s.cpu.Put(now, 100*did.cpu.Served/float64(in.kind.VCPUs))
	s.in.Put(now, did.network.In)
	s.out.Put(now, did.network.Out)
	s.packetsIn.Put(now, did.network.PacketsIn)
	s.packetsOut.Put(now, did.network.PacketsOut)
	if len(s.application) > 0 {
		s.application.Publish(now, in.work(did))
	}
	if in.spec.Agent {
		in.publishAgent(now, did)
	}
	if in.kind.Xen() {
		return
	}
	s.readOps.Put(now, did.readOps)
	s.writeOps.Put(now, max(0, did.ebs.Ops-did.readOps))
	s.readBytes.Put(now, did.readBytes)
	s.writeBytes.Put(now, max(0, did.ebs.Bytes-did.readBytes))
	s.overIOPS.Put(now, flag(did.ebs.Limit == physics.InstanceEBSIOPS))
	s.overBytes.Put(now, flag(did.ebs.Limit == physics.InstanceEBSThroughput))
	if percent, bursts := in.ebs.IOBalance(); bursts {
		s.ioLevel.Put(now, percent)
	}
	if percent, bursts := in.ebs.ByteBalance(); bursts {
		s.byteLevel.Put(now, percent)
	}
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}

// publishCredits writes one sample as each five minutes end.
func (in *instance) publishCredits(now metricstore.Minute) {
	s, period := &in.series, metricstore.Credits.Period
	if (now+1)%period != 0 {
		return
	}
	if at := now + 1 - period; s.ran && in.cpu.Burstable() {
		s.balance.Put(at, in.cpu.ReportedBalance())
		s.usage.Put(at, s.spent)
		if in.cpu.Unlimited() || s.charged > 0 {
			s.surplus.Put(at, in.cpu.Surplus())
			s.surplusCharged.Put(at, s.charged)
		}
	}
	s.ran, s.spent, s.charged = false, 0, 0
}

func (in *instance) publishAgent(now metricstore.Minute, did *instanceMinute) {
	s, vcpus := &in.series, float64(in.kind.VCPUs)
	used := float64(ordinaryMemoryPct)
	if !in.memory.idle() {
		used = in.memory.sample(now)
	}
	runnable := min(did.cpuWanted, vcpus)
	s.memory.Put(now, min(100, used*float64(in.first.Memory)/float64(in.kind.Memory)))
	s.steal.Put(now, 100*(runnable-did.cpu.Served)/vcpus)
	s.iowait.Put(now, 100*did.ioUnmet*(1-runnable/vcpus))
	if !in.ena || in.kind.ENA == resource.Unsupported {
		return
	}
	shaped := did.network.Shaped
	for i, count := range [4]float64{shaped.In, shaped.Out, shaped.Packets, shaped.Connections} {
		s.shaped[i] += count
		s.counters[i].Put(now, s.shaped[i])
	}
}
