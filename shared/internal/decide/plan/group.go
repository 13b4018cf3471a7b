package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/owner"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// NeedsStop reports whether only another instance type answers a reading.
func NeedsStop(r diagnose.Reading) bool {
	return r.Resource.Kind() == resource.KindInstance && !slices.Contains([]settings.Limit{
		settings.CPUCredits, settings.NetworkPackets, settings.NetworkConnections, settings.NetworkFlow,
	}, r.Limit)
}

// ForGroup turns the plan for one member, or for one of its volumes, into its group's. It reports false if the
// group's template needs no change.
func ForGroup(in Input, id resource.ID, member casefile.Plan, group resource.Group) (casefile.Plan, bool) {
	volume, _ := in.Volume(id)
	size := resource.USD(max(group.Desired, 1))
	p := casefile.Plan{
		Action: casefile.Advise, Before: member.Before.Times(size), After: member.After.Times(size),
		Notes: slices.Clone(member.Notes), Members: int(size), NextBest: member.NextBest, Cover: member.Cover,
		Needs: member.Needs, Assumes: member.Assumes,
	}
	if p.Retypes() {
		p.Disclose(in.Prices.Cover)
	}
	p.Notes = append(p.Notes, fmt.Sprintf("prices are for the %d instances that the group now wants", int(size)))
	for _, other := range slices.Concat(member.Fallbacks, member.Others) {
		p.Others = append(p.Others, other.Times(size))
	}
	if member.Action == casefile.Advise {
		p.Summary = "for each member: " + member.Summary
		return p, true
	}
	if byHand := manualRoute(in, group, volume, member.After.Config); byHand != "" {
		p.Summary = fmt.Sprintf("members should become %s, %s; %s",
			member.After.Config, p.PriceChange(), byHand)
		return p, true
	}
	before := group.Config(volume.Device)
	after := before
	if volume.Device == "" {
		after.Type, after.CreditMode = member.After.Config.Type, member.After.Config.CreditMode
	} else {
		after.Volume = member.After.Config.Volume
		if before.Volume.Size == 0 || before.Volume.Size > after.Volume.Size {
			after.Volume.Size = before.Volume.Size
		}
	}
	if after == before || provides(before.Volume, sustained(member.After.Config.Volume)) {
		return p, false
	}
	if behind := in.stripeBehind(id, group, member.After.Config.Volume); len(behind) > 0 {
		devices := slices.Sorted(slices.Values(append(behind, volume.Device)))
		p.Summary = fmt.Sprintf("members should have %s each as %s, %s for each device; "+
			"set them together in the launch template by hand",
			strings.Join(devices, ", "), member.After.Config.Volume, priceChange(p.Before, p.After))
		p.Notes = append(p.Notes, "these volumes look like a stripe, which runs at its slowest volume, "+
			"and burstguard changes only one device of a template at a time, so it leaves the template as it is")
		return p, true
	}
	p.Action, p.Before.Config, p.After.Config = settings.UpdateTemplate, before, after
	p.Summary = fmt.Sprintf("launch new members as %s, %s", after, p.PriceChange())
	return p, true
}

// stripeBehind lists the devices of a volume's stripe that would launch slower if only its own were given a spec.
func (in Input) stripeBehind(id resource.ID, group resource.Group, spec resource.VolumeSpec) []string {
	i := slices.IndexFunc(in.Diagnosis, func(r diagnose.Reading) bool { return r.Resource == id && r.Actionable() })
	if i < 0 || id.Kind() != resource.KindVolume {
		return nil
	}
	var devices []string
	for _, v := range in.EBSLoad(in.Diagnosis, in.Diagnosis[i]).IOPS.Volumes {
		sibling, _ := in.Volume(v.ID)
		if v.ID != id && v.Alike && !provides(group.Template.Volumes[sibling.Device], sustained(spec)) {
			devices = append(devices, sibling.Device)
		}
	}
	return devices
}

// AddGroupEdits adds the change in the code that manages the template, or else the group or its members, and says so.
func AddGroupEdits(p *casefile.Plan, in Input, group resource.Group, places Places) {
	for _, tags := range []resource.Tags{group.Template.Tags, group.Tags, in.Instance.Tags} {
		AddEdits(p, group.ID, tags, "", in.Settings.Code, places)
		if p.ManagedBy != "" {
			p.Notes = append(p.Notes, p.ManagedBy+" manages the group or its template: make the same edit there, "+
				"or a deployment may undo this")
			return
		}
	}
}

// WithInstanceRefresh makes a change of type replace the running members too.
func WithInstanceRefresh(p casefile.Plan) casefile.Plan {
	p.Action = settings.RefreshGroup
	p.Summary = fmt.Sprintf("replace the members with %s, launching before terminating, %s",
		p.After.Config, priceChange(p.Before, p.After))
	return p
}

// manualRoute says how a person changes a group that burstguard cannot.
func manualRoute(in Input, group resource.Group, volume resource.Volume, after resource.Config) string {
	controller, owned := owner.ControllerOf(group.Tags)
	if !owned {
		controller, owned = owner.ControllerOf(in.Instance.Tags)
	}
	switch _, mapped := group.Template.Volumes[volume.Device]; {
	case owned && volume.ID != "":
		return fmt.Sprintf("%s owns the group, so %s", controller.Name, controller.VolumeAdvice)
	case owned:
		return fmt.Sprintf("%s owns the group, so %s", controller.Name, controller.TypeAdvice)
	case group.Mixed:
		return "the group has a mixed instances policy, so change its overrides or its template by hand"
	case group.Template.ID == "":
		return "the group has a launch configuration, which cannot be edited; move it to a launch template"
	case volume.ID != "" && !mapped:
		return fmt.Sprintf("the launch template does not describe %s, so add a mapping for it", volume.Device)
	case volume.ID == "" && after.Type != group.Template.Type && group.Tie() != "":
		return fmt.Sprintf("%s for %s, so change both by hand", group.Tie(), group.Template.Type)
	case after.Weighting != in.Instance.Weighting && volume.ID == "":
		return "set the bandwidth weighting in the launch template by hand"
	}
	return ""
}
