package guard

import (
	"slices"

	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/catalog"
	"github.com/burstguard/burstguard/shared/internal/resource"
)

// InstanceFacts describe an instance that is about to be changed. Those after Instance are read only for a stop.
type InstanceFacts struct {
	resource.Instance
	// Types has the instance's own type and each target that EC2 knows, and Offered those that its zone sells.
	Types         map[resource.TypeName]resource.InstanceType
	Offered       []resource.TypeName
	StopProtected bool
	// TargetPlacement is the strategy of the placement group that the plan moves the instance into.
	TargetPlacement resource.PlacementStrategy
	Targets         []resource.Target
	Keys            []resource.Key
	Quotas          map[catalog.QuotaCode]Quota
}

var instanceRules = []rule{{"service-managed", serviceManaged}, {"run-state", runState}, {"dedicated-host", dedicatedHost}}

// stopRules are what makes a stop unsafe or impossible. Each refusal says what a person can do instead.
var stopRules = []rule{
	{"instance-store", instanceStore}, {"lifecycle", lifecycle}, {"auto-scaling", autoScaling}, {"controller", controller},
	{"stop-protection", stopProtection}, {"hibernation", hibernation}, {"public-address", publicAddress},
	{"cpu-options", cpuOptions}, {"placement-group", placementGroup}, {"capacity-reservation", capacityReservation},
	{"marketplace", marketplace}, {"target-fits", targetsFit}, {"way-back", wayBack},
}

func serviceManaged(f Facts) casefile.Verdict {
	if owner := f.Instance.Operator; owner != "" {
		return refuse("%s manages the instance; change it through that service", owner)
	}
	return pass
}

func runState(f Facts) casefile.Verdict {
	if state := f.Instance.State; state != resource.Running && state != resource.Stopped {
		return waitUntil(f.Now.Add(shortRetry), "the instance is %s", state)
	}
	return pass
}

func dedicatedHost(f Facts) casefile.Verdict {
	if f.Instance.Tenancy == "host" {
		return refuse("a Dedicated Host runs only its own types, and only in standard mode; move the instance to another host by hand")
	}
	return pass
}

func instanceStore(f Facts) casefile.Verdict {
	switch {
	case f.Instance.InstanceStoreRoot:
		return refuse("an instance with an instance-store root cannot be stopped; launch a replacement")
	case f.Instance.Types[f.Instance.Type].InstanceStore:
		return refuse("a stop erases the instance-store disks of %s; move their data, then make the change by hand", f.Instance.Type)
	}
	return pass
}

func lifecycle(f Facts) casefile.Verdict {
	if kind := f.Instance.Lifecycle; kind != "" {
		return refuse("a %s instance cannot be stopped at will or change type; change the request or template that launches it", kind)
	}
	return pass
}

func autoScaling(f Facts) casefile.Verdict {
	if group := f.Instance.Group(); group != "" {
		return refuse("the Auto Scaling group %s would replace a stopped member; change its launch template", group.GroupName())
	}
	return pass
}

func controller(f Facts) casefile.Verdict {
	if owner, owned := OwnerOf(f.Tags); owned {
		return verdict(casefile.AdviseOnly, "%s owns the instance and would replace it; %s", owner.Name, owner.TypeAdvice)
	}
	return pass
}

func stopProtection(f Facts) casefile.Verdict {
	if f.Instance.StopProtected {
		return refuse("the instance has stop protection; switch it off, or make the change by hand")
	}
	return pass
}

func hibernation(f Facts) casefile.Verdict {
	if f.Instance.Hibernation {
		return refuse("an instance set up for hibernation may not change type; launch a replacement of the new type")
	}
	return pass
}

func publicAddress(f Facts) casefile.Verdict {
	switch i := f.Instance; {
	case !i.AutoPublicIP:
		return pass
	case i.Interfaces > 1 || i.SecondaryElasticIP:
		return refuse("the instance would come back with no public address at all; give it an Elastic IP")
	}
	return f.ask("a stop changes the instance's public address, which an Elastic IP would keep")
}

func cpuOptions(f Facts) casefile.Verdict {
	if own := f.Instance.Types[f.Instance.Type]; f.Instance.VCPUs > 0 && f.Instance.VCPUs < own.VCPUs && !own.Burstable {
		return f.ask("CPU options hold the instance to %d of %d vCPUs; a resize may keep them and add nothing, or reset them and add licence cost",
			f.Instance.VCPUs, own.VCPUs)
	}
	return pass
}

func placementGroup(f Facts) casefile.Verdict {
	group := f.Case.Plan.After.Config.PlacementGroup
	switch {
	case group != f.Instance.PlacementGroup && !f.undoing() && f.Instance.TargetPlacement != resource.Cluster:
		return refuse("%q is not a cluster placement group in this region; create it or correct the policy", group)
	case f.Instance.PlacementStrategy == resource.Cluster:
		return f.ask("in the cluster placement group %s, a start can fail until every member is stopped", f.Instance.PlacementGroup)
	}
	return pass
}

func capacityReservation(f Facts) casefile.Verdict {
	if id := f.Instance.CapacityReservation; id != "" {
		return f.ask("the capacity reservation %s is for %s, so it would sit idle and still be billed", id, f.Instance.Type)
	}
	return pass
}

func marketplace(f Facts) casefile.Verdict {
	if f.Instance.Marketplace {
		return f.ask("a Marketplace image runs only on the types that its seller lists, at the seller's prices")
	}
	return pass
}

func targetsFit(f Facts) casefile.Verdict {
	from := f.Instance.Types[f.Instance.Type]
	for _, target := range f.Case.Plan.Targets() {
		to, known := f.Instance.Types[target.Config.Type]
		if !known {
			return refuse("EC2 has no type %s in this region; check its spelling", target.Config.Type)
		}
		changed := f.Instance.Instance
		changed.Weighting = target.Config.Weighting
		if target.Config.PlacementGroup != changed.PlacementGroup {
			changed.PlacementStrategy = f.Instance.TargetPlacement
		}
		reason := Misfit(&changed, &from, &to)
		if reason == "" && !f.undoing() {
			reason = Barred(f.Settings.InstanceTypes, &from, &to)
		}
		if reason == "" && !slices.Contains(f.Instance.Offered, to.Name) {
			reason = "is not offered in " + f.Instance.Zone
		}
		if reason != "" {
			return refuse("%s %s; choose another type", to.Name, reason)
		}
	}
	return pass
}

// wayBack makes sure that the original type could be restored, since that is the last fallback.
func wayBack(f Facts) casefile.Verdict {
	from := f.Instance.Types[f.Instance.Type]
	reason := Misfit(&f.Instance.Instance, &from, &from)
	if reason == "" && !slices.Contains(f.Instance.Offered, from.Name) {
		reason = "is no longer offered in " + f.Instance.Zone
	}
	if reason != "" {
		return refuse("there would be no way back: %s %s; resize by hand, with somebody watching", from.Name, reason)
	}
	return pass
}
