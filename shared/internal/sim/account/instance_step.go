package account

import (
	"slices"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/physics"
)

// instanceMinute is all that an instance did in a minute.
type instanceMinute struct {
	cpuWanted float64
	cpu       physics.CPUMinute
	ebs       physics.EBSMinute
	network   physics.NetworkMinute
	// The part of the I/O that was reads, and the largest share of any volume's demand that went unmet.
	readOps, readBytes, ioUnmet float64
}

func (a *Account) stepInstance(in *instance) {
	if in.state.Gone() {
		return
	}
	now := a.minute
	did := instanceMinute{cpuWanted: in.cpuDemand.want(now)}
	traffic := physics.Traffic{In: in.netIn.want(now), Out: in.netOut.want(now)}
	if in.state == resource.Running {
		traffic.Packets, traffic.Connections = in.packets.sample(now), in.connections.sample(now)
		did.cpu, did.network = in.cpu.Step(did.cpuWanted), in.network.Step(traffic)
		in.cpuDemand.Serve(did.cpu.Served)
		in.netIn.Serve(did.network.In)
		in.netOut.Serve(did.network.Out)
		a.stepDisks(in, &did)

		in.bill(did.cpu.Charged)
		in.usage.cost += in.hour.Hourly / 60
		in.usage.throttle(now, did.cpu.Limit|did.ebs.Limit|did.network.Limit)
		in.publish(now, &did)
	} else {
		in.usage.stopped++
	}
	if slices.ContainsFunc(in.registrations, func(r *registration) bool { return !r.draining }) && !in.serves() {
		in.usage.targetDown++
	}
	if in.publicIP != "" && !in.elasticIP {
		in.usage.cost += addressHourly / 60
	}
	in.publishCredits(now)
	if now >= a.start {
		in.trace(int(now-a.start), &did)
	}
}

func (a *Account) stepDisks(in *instance, did *instanceMinute) {
	for _, v := range in.volumes {
		v.disk.Want.Requests = v.demand.want(a.minute)
		v.disk.Want.Bytes, v.disk.Want.Active = v.ioBytes, v.spec.Load.Burstiness
		if v.demand.Waits && v.disk.Want.Requests > v.demand.arrived {
			v.disk.Want.Active = 0 // a backlog does not pause between bursts
		}
	}
	did.ebs = in.ebs.Step(in.disks)
	for _, v := range in.volumes {
		last := &v.disk.Last
		did.readOps += last.Ops * v.readShare
		did.readBytes += last.Bytes * v.readShare
		if last.Limit != 0 {
			did.ioUnmet = max(did.ioUnmet, 1-last.Requests/v.disk.Want.Requests)
		}
	}
}

// bill charges for surplus credits.
func (in *instance) bill(credits float64) {
	if credits > 0 {
		in.series.charged += credits
		in.usage.cost += in.surplusPrice(credits)
	}
}

func (in *instance) trace(minute int, did *instanceMinute) {
	const gbpsPerBytesMinute = 8 / 60.0 / 1e9
	traces := &in.usage.traces
	if !in.cpuDemand.idle() {
		percent := 100 / float64(in.first.VCPUs)
		traces.add(CPUDemand, minute, in.cpuDemand.arrived*percent)
		traces.add(CPUServed, minute, did.cpu.Served*percent)
	}
	if !in.netIn.idle() {
		traces.add(NetworkInDemand, minute, in.netIn.arrived*gbpsPerBytesMinute)
		traces.add(NetworkInServed, minute, did.network.In*gbpsPerBytesMinute)
	}
	if !in.netOut.idle() {
		traces.add(NetworkOutDemand, minute, in.netOut.arrived*gbpsPerBytesMinute)
		traces.add(NetworkOutServed, minute, did.network.Out*gbpsPerBytesMinute)
	}
	if minute%traceMinutes != traceMinutes-1 {
		return
	}
	if in.cpu.Burstable() {
		traces.set(CPUCreditLevel, minute, 100*in.cpu.Balance()/in.cpu.Cap())
		traces.set(CPUSurplusLevel, minute, 100*in.cpu.Surplus()/in.cpu.Cap())
	}
	traces.level(EBSIOLevel, minute, in.ebs.IOBalance)
	traces.level(EBSByteLevel, minute, in.ebs.ByteBalance)
	traces.level(NetworkInLevel, minute, in.network.InBalance)
	traces.level(NetworkOutLevel, minute, in.network.OutBalance)
}
