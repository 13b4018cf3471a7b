package plan

import (
	"fmt"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// memoryEvidence is how long the agent must have reported memory before a type with less is considered.
const memoryEvidence = 7 * resource.Day

// demand is what a workload asks of an instance, through every one of its limits at once.
type demand struct {
	cpu, ebsIOPS, ebsBytes, networkIn, networkOut requirement
	vcpus                                         int
	memory                                        resource.MiB
	current                                       catalog.InstanceLimits
	currentType                                   resource.TypeName
}

// loads are a workload's demands in vCPUs, I/Os and bytes per second. An empty one is unknown.
type loads struct {
	CPU, EBSIOPS, EBSBytes, NetworkIn, NetworkOut bucket.Load
}

func newDemand(all loads, spec resource.InstanceType, weighting resource.Weighting) *demand {
	return &demand{
		cpu:        newRequirement("CPU", diagnose.InVCPUs, 1, all.CPU),
		ebsIOPS:    newRequirement("EBS I/O", diagnose.InIOPS, headroom, all.EBSIOPS),
		ebsBytes:   newRequirement("EBS throughput", diagnose.InMBps, headroom, all.EBSBytes),
		networkIn:  newRequirement("inbound bandwidth", diagnose.InGbps, 1, all.NetworkIn),
		networkOut: newRequirement("outbound bandwidth", diagnose.InGbps, 1, all.NetworkOut),
		vcpus:      spec.VCPUs, memory: spec.Memory,
		current: catalog.LimitsOfInstance(spec, weighting), currentType: spec.Name,
	}
}

func (d *demand) of(limit settings.Limit) *requirement {
	switch limit {
	case settings.CPUCeiling:
		return &d.cpu
	case settings.InstanceEBSIOPS:
		return &d.ebsIOPS
	case settings.InstanceEBSThroughput:
		return &d.ebsBytes
	case settings.NetworkIn:
		return &d.networkIn
	case settings.NetworkOut:
		return &d.networkOut
	}
	return nil
}

// demand takes in every limit that is in lasting trouble, not only the one being answered, so that one
// stop does for all.
func (in Input) demand(answering diagnose.Reading) *demand {
	d := in.Memo.measuredDemand(in.Observation)
	if memory := in.Memory(); memory.Covered() >= memoryEvidence {
		d.memory = min(d.memory, resource.MiB(float64(d.memory)*memory.Max()/100*headroom))
	}
	batch := in.isBatch(in.Instance.ID)
	for _, r := range in.Diagnosis {
		if r.Limit != answering.Limit || len(r.ForVolumes) == 0 { // advice still names the type for raised volumes
			r = in.withoutStuckVolumes(r)
		}
		n := d.of(r.Limit)
		lasting := r.Lasting && r.Confidence != casefile.Low && (r.Binds() || r.Status == casefile.Draining) && !batch
		if n == nil || (r.Limit != answering.Limit && !lasting) {
			continue
		}
		n.addHiddenDemand(r)
		if r.Status == casefile.Throttled && !batch {
			in.scaleOtherEBSLimit(d, r)
		}
	}
	return d
}

// scaleOtherEBSLimit raises its demand too, since holding back I/Os holds back their bytes and the reverse.
func (in Input) scaleOtherEBSLimit(d *demand, r diagnose.Reading) {
	switch r.Limit {
	case settings.InstanceEBSIOPS:
		d.ebsBytes.demand(r.Wanted * ratio(in.EBSBytes(), r))
	case settings.InstanceEBSThroughput:
		d.ebsIOPS.demand(r.Wanted * ratio(in.EBSIOPS(), r))
	}
}

// ratio is how much of another signal went with each token of the reading's, while that was pushing at its limit.
func ratio(other diagnose.Signal, r diagnose.Reading) float64 {
	var own, theirs float64
	use := r.Use.History
	for i, beside := range use.Beside(other.History) {
		if use.Values[i] >= r.Bucket.Refill*0.9 && beside >= 0 {
			own, theirs = own+use.Values[i], theirs+beside
		}
	}
	if own == 0 {
		return 0
	}
	return theirs / own
}

// tooSmall reports whether a type is ruled out by its size alone.
func (d *demand) tooSmall(t *resource.InstanceType) bool {
	return t.VCPUs < d.vcpus || t.Memory < d.memory
}

// shortfall says why the load would not hold on a type, or nothing if it would.
func (d *demand) shortfall(t *resource.InstanceType, weighting resource.Weighting) string {
	if reason := d.cpuShortfall(t); reason != "" {
		return reason
	}
	limits := catalog.LimitsOfInstance(*t, weighting)
	for _, check := range []struct {
		*requirement
		candidate, current bucket.Bucket
	}{
		{&d.ebsIOPS, limits.EBSIOPS, d.current.EBSIOPS}, {&d.ebsBytes, limits.EBSBytes, d.current.EBSBytes},
		{&d.networkIn, limits.Network, d.current.Network}, {&d.networkOut, limits.Network, d.current.Network},
	} {
		margin := headroom
		if t.Name == d.currentType && check.candidate.Refill > check.current.Refill {
			margin = reweightHeadroom
		}
		if reason := check.shortfall(margin, check.candidate, check.current); reason != "" {
			return reason
		}
	}
	return ""
}

// cpuShortfall takes today's vCPUs as enough unless the CPU itself is the limit. A burstable type runs unlimited.
func (d *demand) cpuShortfall(t *resource.InstanceType) string {
	all := float64(t.VCPUs)
	if t.Name.Flex() && (len(d.cpu.load) == 0 || d.cpu.sustain*headroom > all*catalog.FlexBaseline) {
		return fmt.Sprintf("is sure of only %.0f%% of its CPU", catalog.FlexBaseline*100)
	}
	switch {
	case d.cpu.job != nil:
		return d.cpu.shortfall(headroom, bucket.Ceiling(all), d.current.CPU)
	case d.cpu.binding && d.cpu.peak > all*1.01:
		return fmt.Sprintf("has %d vCPUs; the load may want %.0f", t.VCPUs, d.cpu.peak)
	}
	return ""
}
