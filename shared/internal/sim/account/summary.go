package account

import (
	"math"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

// Instance is an instance as it is now, in the scenario's own terms.
type Instance struct {
	scenario.Instance
	PublicIPAddress string `json:"public_ip_address,omitempty"`
	// TargetGroups are those that it is registered with, and not draining from.
	TargetGroups []string `json:"target_groups,omitempty"`
	Usage
}

// Volume is a volume as it is now, in the scenario's own terms.
type Volume struct {
	scenario.Volume
	State resource.VolumeState `json:"state"`
	Usage
}

// Summary is the account as it is now. Deleted resources are absent from its lists, which are never nil.
type Summary struct {
	Instances []Instance          `json:"instances"`
	Volumes   []Volume            `json:"volumes"`
	Groups    []Group             `json:"groups"`
	Snapshots []scenario.Snapshot `json:"snapshots"`
	Images    []scenario.Image    `json:"images"`
	Addresses []scenario.Address  `json:"addresses"`
	Quotas    []scenario.Quota    `json:"quotas"`

	Interfaces  []scenario.Interface  `json:"interfaces"`
	NATGateways []scenario.NATGateway `json:"nat_gateways"`
	// RecycleBin has the snapshots and images that can still be restored.
	RecycleBin []resource.ID `json:"recycle_bin"`
	// DryRuns are the calls that only asked whether a change would be allowed. DryRunOperation means that it would.
	DryRuns []Call `json:"dry_runs"`
	// Cost is the bill since the start. Bill is nil where that is just the list price of every resource.
	Cost resource.USD `json:"cost_usd"`
	Bill *Bill        `json:"bill,omitempty"`
	// Standalone are the resources of the services that are plugged in. Lists has them for JSON, by each service's key.
	Standalone []Standalone       `json:"-"`
	Lists      map[string][]Entry `json:"-"`
	// Usage has every instance, volume and standalone resource, deleted ones too.
	Usage map[resource.ID]Usage `json:"-"`
}

// Summary reads the account without going through any function's rights.
func (a *Account) Summary() Summary {
	s := Summary{
		Instances: []Instance{},
		Volumes:   []Volume{},
		Groups:    []Group{},
		Snapshots: []scenario.Snapshot{},
		Images:    []scenario.Image{},
		Addresses: []scenario.Address{},
		Quotas:    a.quotasNow(),
		Usage:     map[resource.ID]Usage{},
		DryRuns:   append([]Call{}, a.dryRuns...),
	}
	record := func(id resource.ID, used Usage) Usage {
		s.Cost += used.Cost
		used.Cost = rounded(used.Cost)
		s.Usage[id] = used
		return used
	}
	for _, in := range a.instances {
		used := in.usage.report(&in.cpuDemand, &in.netIn, &in.netOut)
		used.Cost += in.surplusPrice(in.cpu.Surplus())
		used = record(in.id, used)
		if !in.state.Gone() {
			s.Instances = append(s.Instances, Instance{a.instanceNow(in), in.publicIP, in.targetGroupNames(), used})
		}
	}
	for _, v := range a.volumes {
		used := record(v.id, v.usage.report(&v.demand))
		if !v.deleted {
			s.Volumes = append(s.Volumes, Volume{a.volumeNow(v), v.state(), used})
		}
	}
	for _, g := range a.scalingGroups {
		s.Groups = append(s.Groups, a.groupNow(g))
	}
	a.summarizeServices(&s, record)
	a.summarizeAssets(&s)
	a.summarizeBill(&s)
	s.Cost = rounded(s.Cost)
	return s
}

// rounded drops the noise that adding up minutes leaves.
func rounded[T ~float64](value T) T { return T(math.Round(float64(value)*1e6) / 1e6) }

func (a *Account) instanceNow(in *instance) scenario.Instance {
	now := *in.spec
	now.Type, now.State, now.Tags = in.kind.Name, in.state, copyTags(in.tags)
	now.ENA, now.EBSOptimized = new(in.ena), new(in.ebsOptimized)
	now.PlacementGroup, now.PlacementStrategy = in.placement, a.strategyOf(in.placement)
	now.CreditMode, now.CreditBalance, now.Weighting = "", nil, ""
	if in.cpu.Burstable() {
		now.CreditMode, now.CreditBalance = in.mode, new(rounded(in.cpu.Balance()))
	}
	if len(in.kind.Weightings) > 0 {
		now.Weighting = in.weighting
	}
	return now
}

func (a *Account) volumeNow(v *volume) scenario.Volume {
	now := *v.spec
	now.Type, now.Size = v.current.Type, v.current.Size
	now.IOPS, now.Throughput = v.current.IOPS, v.current.Throughput
	now.AttachedTo, now.Root, now.Tags, now.BurstBalance = v.hostID(), v.root, copyTags(v.tags), nil
	now.Age = scenario.Duration(a.now.Sub(v.createdAt))
	if percent, bursts := v.disk.Balance(); bursts {
		now.BurstBalance = new(rounded(percent))
	}
	return now
}
