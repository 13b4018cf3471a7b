package rdssim

import (
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/sim/metricstore"
)

// series are those that a database writes to, and what it has added up for them.
type series struct {
	cpu, balance, usage, surplus, surplusCharged *metricstore.Series
	burst, ioLevel, byteLevel                    *metricstore.Series
	readIOPS, writeIOPS, readBytes, writeBytes   *metricstore.Series
	readLatency, writeLatency, in, out           *metricstore.Series
	freeable, swap, freeStorage, lag             *metricstore.Series

	application account.Application
	// Since the last credit datapoint.
	ran            bool
	spent, charged float64
}

func (d *database) openSeries() series {
	open := func(name string) *metricstore.Series { return d.OpenMetric(metricID(d.ID, name), metricstore.Detailed) }
	credits := func(name string) *metricstore.Series { return d.OpenMetric(metricID(d.ID, name), metricstore.Credits) }
	basic := func(name string) *metricstore.Series { return d.OpenMetric(metricID(d.ID, name), metricstore.Basic) }
	return series{
		cpu: open("CPUUtilization"), balance: credits("CPUCreditBalance"), usage: credits("CPUCreditUsage"),
		surplus: credits("CPUSurplusCreditBalance"), surplusCharged: credits("CPUSurplusCreditsCharged"),
		burst: open("BurstBalance"), ioLevel: basic("EBSIOBalance%"), byteLevel: basic("EBSByteBalance%"),
		readIOPS: open("ReadIOPS"), writeIOPS: open("WriteIOPS"),
		readBytes: open("ReadThroughput"), writeBytes: open("WriteThroughput"),
		readLatency: open("ReadLatency"), writeLatency: open("WriteLatency"),
		in: open("NetworkReceiveThroughput"), out: open("NetworkTransmitThroughput"),
		freeable: open("FreeableMemory"), swap: open("SwapUsage"),
		freeStorage: open("FreeStorageSpace"), lag: open("ReplicaLag"),
		application: d.OpenApplication(d.scenario.Metrics),
	}
}

// publish writes rates per second, where EC2 and EBS write sums.
func (d *database) publish(now metricstore.Minute, did *minute) {
	s := &d.series
	s.ran, s.spent, s.charged = true, s.spent+did.cpu.Served, s.charged+did.cpu.Charged
	s.cpu.Put(now, 100*did.cpu.Served/float64(d.hardware.VCPUs))
	s.in.Put(now, did.network.In/60)
	s.out.Put(now, did.network.Out/60)
	s.freeable.Put(now, did.freeable)
	s.swap.Put(now, did.swap)
	s.readIOPS.Put(now, did.io.Ops*did.readShare/60)
	s.writeIOPS.Put(now, did.io.Ops*(1-did.readShare)/60)
	s.readBytes.Put(now, did.io.Bytes*did.readShare/60)
	s.writeBytes.Put(now, did.io.Bytes*(1-did.readShare)/60)
	s.readLatency.Put(now, d.latency(did))
	s.writeLatency.Put(now, d.latency(did))
	percent := 100 / float64(d.first.VCPUs)
	s.application.Publish(now, account.Work{
		WantedCPU: did.cpuWanted * percent, ServedCPU: did.cpu.Served * percent,
		WantedIOPS: d.storage.Want.Requests / 60, ServedIOPS: did.io.Requests / 60,
	})
	if d.scenario.ReplicaOf != "" {
		s.lag.Put(now, d.lag)
	}
	if !d.engine.SharedStorage() {
		d.publishStorage(now)
	}
}

// latency is in seconds. Its figures are assumed.
func (d *database) latency(did *minute) float64 {
	const usual, queued, fromSnapshot = 0.001, 0.1, 0.02
	switch {
	case did.io.Ops == 0:
		return 0
	case d.initializing():
		return fromSnapshot + queued*did.unmet
	}
	return usual + queued*did.unmet
}

func (d *database) publishStorage(now metricstore.Minute) {
	s := &d.series
	s.freeStorage.Put(now, d.freeGiB()*gib)
	if percent, bursts := d.storage.Balance(); bursts && d.spec.Storage.Type == resource.GP2 {
		s.burst.Put(now, percent)
	}
	if d.hardware.Xen() {
		return
	}
	if percent, bursts := d.ebs.IOBalance(); bursts {
		s.ioLevel.Put(now, percent)
	}
	if percent, bursts := d.ebs.ByteBalance(); bursts {
		s.byteLevel.Put(now, percent)
	}
}

// publishCredits writes one sample as each five minutes end.
func (d *database) publishCredits(now metricstore.Minute) {
	s, period := &d.series, metricstore.Credits.Period
	if (now+1)%period != 0 {
		return
	}
	if at := now + 1 - period; s.ran && d.cpu.Burstable() {
		s.balance.Put(at, d.cpu.ReportedBalance())
		s.usage.Put(at, s.spent)
		if d.cpu.Unlimited() {
			s.surplus.Put(at, d.cpu.Surplus())
			s.surplusCharged.Put(at, s.charged)
		}
	}
	s.ran, s.spent, s.charged = false, 0, 0
}
