package ec2

import (
	"slices"

	"github.com/burstguard/burstguard/shared/internal/decide/guard"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/settings"
)

type facts struct {
	guard.Facts
	Instance *InstanceFacts
}

type rule = guard.Rule[facts]

// Check implements guard.ResourceFacts.
func (i *InstanceFacts) Check(common guard.Facts) []casefile.Verdict {
	f := facts{common, i}
	switch f.Case.Operation() {
	case settings.Unlimited:
		return guard.Judge(f, instanceRules)
	case settings.Evacuate:
		return guard.Judge(f, evacuationRules)
	case settings.BudgetStop:
		return guard.Judge(f, slices.Concat(instanceRules, powerRules(f)))
	case settings.Resize:
		rules := slices.Concat(floorRules, instanceRules, stopRules, platformRules, surroundingRules, timingRules)
		if i.OwnLicence() {
			rules = append(rules, rule{LicenceRule, func(f facts) casefile.Verdict { return i.CheckLicence(f.Facts) }})
		}
		return guard.Judge(f, rules)
	}
	return guard.Unsupported(common)
}

// CheckShared implements guard.ResourceFacts.
func (i *InstanceFacts) CheckShared(common guard.Facts) []casefile.Verdict {
	f := facts{common, i}
	if f.Case.Action == settings.Evacuate { // it has two minutes, and EC2 takes the instance whatever our limits say
		rules := []rule{{"pause", facts.CheckPause}, {"lock", rebalanceLock}, {"outage", facts.CheckOutage}}
		return guard.Judge(f, rules)
	}
	targetRules := []rule{{"targets-left", targetsLeft}, {"unchecked-start", uncheckedStart}}
	return append(guard.FleetLimits(common), guard.Judge(f, targetRules)...)
}

// CheckLaunch judges whether an instance like this one could be launched as each of the plan's targets.
func (i *InstanceFacts) CheckLaunch(common guard.Facts) casefile.Verdict {
	rules := []rule{{Check: targetsFit}, {Check: serviceManaged}, {Check: marketplace}, {Check: capacityReservation}}
	return guard.Strictest(append(guard.Judge(facts{common, i}, rules), i.CheckLicence(common)))
}

var floorRules = []rule{{"floor", floor}}

func floor(f facts) casefile.Verdict {
	for _, target := range f.Case.Plan.Targets() {
		if reason := guard.TypeBelowFloor(f.Instance.Types[target.Config.Type], f.Terms().Floor); reason != "" {
			return guard.Refuse("%s %s; choose another target or lower the floor", target.Config, reason)
		}
	}
	return guard.Pass
}
