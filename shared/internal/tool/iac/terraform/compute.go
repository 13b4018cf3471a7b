package terraform

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/model/property"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

// machine reads what an instance, a launch template and a launch configuration have in common.
func machine(b block) iac.Properties {
	placement := b.first("placement")
	tenancy := cmp.Or(b.text("tenancy"), b.text("placement_tenancy"), placement.text("tenancy"))
	p := iac.Properties{
		Dedicated: tenancy == "dedicated" || tenancy == "host",
		Spot: b.first("instance_market_options").text("market_type") == "spot" ||
			b.text("instance_lifecycle") == "spot" || b.text("spot_price") != "",
	}
	p.Type = resource.TypeName(b.text(instanceNames.of(property.InstanceType)))
	p.CreditMode = resource.CreditMode(instanceNames.text(b, property.CreditMode))
	p.PlacementGroup = cmp.Or(b.text(instanceNames.of(property.PlacementGroup)), placement.text("group_name"))
	weighting := resource.Weighting(templateNames.text(b, property.Weighting))
	if weighting != resource.WeightDefault {
		p.Weighting = weighting
	}
	return p
}

func (r *reader) settleCreditMode(address string, p *iac.Properties) {
	switch model, burstable := bucket.CPUFor(string(p.Type)); {
	case !burstable && p.Type != "":
		p.CreditMode = "" // state keeps the mode of an earlier type
	case iac.BadCreditMode(p.CreditMode):
		p.CreditMode = ""
		r.unknown(address, "cpu_credits is neither standard nor unlimited: correct the source")
	case burstable && p.CreditMode == "":
		p.CreditMode = resource.CreditMode(model.DefaultMode)
		r.assume(address, "cpu_credits is taken to be "+string(p.CreditMode)+", the family's default")
	}
}

func (r *reader) templateOfInstance(o *object, s side) *object {
	return r.linked(o, o.on(s).first("launch_template"), templateType, "id", "name")
}

func (r *reader) instance(o *object, s side) *iac.Properties {
	b := o.on(s)
	p := machine(b)
	p.Tags, p.Spot = b.tags(), p.Spot || o.Type == spotRequestType
	p.Stopped = b.text("instance_state") == string(resource.Stopped)
	if template := r.templateOfInstance(o, s); template != nil {
		base := machine(template.on(s))
		if !b.isComputed(instanceNames.of(property.InstanceType)) {
			p.Type = cmp.Or(p.Type, base.Type)
		}
		p.CreditMode = cmp.Or(p.CreditMode, base.CreditMode)
		p.Spot, p.Dedicated = p.Spot || base.Spot, p.Dedicated || base.Dedicated
	}
	if p.Type == "" {
		r.unknownUntilApply(o.address, instanceNames.of(property.InstanceType))
	}
	if credits, name := instanceNames.nested(b, property.CreditMode); credits.isComputed(name) {
		r.unknownUntilApply(o.address, name)
	}
	r.settleCreditMode(o.address, &p)
	return &p
}

func (r *reader) group(o *object, s side) *iac.Properties {
	b := o.on(s)
	policy := b.first("mixed_instances_policy")
	mixed := policy.first("launch_template")
	choice := b.first("launch_template")
	template := r.linked(o, choice, templateType, "id", "name")
	if mixed.values != nil {
		choice = mixed.first("launch_template_specification")
		template = r.linked(o, choice, templateType, "launch_template_id", "launch_template_name")
	}
	if template == nil {
		template = r.linked(o, b, launchConfigType, "launch_configuration")
	}
	var p iac.Properties
	if template != nil {
		launched := r.launchedVersion(o, template, choice, s)
		p = machine(launched)
		p.Group.Volumes = r.memberVolumes(o.address, launched)
		p.RootUnknown = !slices.ContainsFunc(devicesOf(launched), device.mayBeRoot)
		p.Group.Template = iac.Address(template.address)
		p.Group.TemplateID = resource.ID(template.before.text("id"))
	}
	for _, override := range mixed.blocks("override") {
		name := resource.TypeName(templateNames.text(override, property.InstanceType))
		if name == "" {
			r.unknown(o.address, "an override chooses its type by requirements, or not until the apply")
		}
		weight := max(int(override.number("weighted_capacity")), 1)
		p.Group.Overrides = append(p.Group.Overrides, iac.WeightedType{Type: name, Weight: weight})
	}
	if len(p.Group.Overrides) > 0 {
		p.Type = p.Group.Overrides[0].Type
	} else if p.Type == "" {
		r.unknown(o.address, "its instance type is in a launch template or configuration that the file does not settle")
	}
	const onDemandShare = "on_demand_percentage_above_base_capacity"
	if distribution := policy.first("instances_distribution"); distribution.has(onDemandShare) {
		p.Spot = distribution.number(onDemandShare) < 100
	}
	if len(p.Group.Overrides) <= 1 { // otherwise each type has its own default
		r.settleCreditMode(o.address, &p)
	}
	r.sizeGroup(o.address, b, &p.Group)
	return &p
}

func (r *reader) sizeGroup(address string, b block, g *iac.Group) {
	least, most := groupNames.of(property.MinSize), groupNames.of(property.MaxSize)
	desired := groupNames.of(property.DesiredCapacity)
	g.Min, g.Max, g.Desired = int(b.number(least)), int(b.number(most)), int(b.number(desired))
	for _, name := range []string{least, most} {
		if b.isUnknown(name) {
			r.unknownUntilApply(address, name)
		}
	}
	if b.isComputed(desired) {
		r.unknownUntilApply(address, desired)
	}
	if !b.has(desired) {
		r.assume(address, desired+" is taken to be "+least)
	}
	g.Desired = max(g.Desired, g.Min)
}

// launchedVersion is the template as the group will launch it: an edit makes a new version, which it may not follow.
func (r *reader) launchedVersion(group, template *object, choice block, s side) block {
	if template.Type != templateType || template.before.values == nil || choice.isUnknown("version") {
		return template.on(s)
	}
	latest := template.before.number("latest_version")
	version, followsEdit := latest, true
	switch text := resource.VersionChoice(cmp.Or(choice.text("version"), string(resource.FollowDefault))); text {
	case resource.FollowLatest:
	case resource.FollowDefault:
		version = template.before.number("default_version")
		followsEdit = template.after.flag("update_default_version") || template.after.isUnknown("default_version") ||
			template.after.number("default_version") > latest
	default:
		version, _ = strconv.ParseFloat(string(text), 64)
		followsEdit = version > latest
	}
	if s == after && template.action != iac.Keep && (followsEdit || template.action != iac.Update) {
		return template.after
	}
	if version != latest {
		r.unknown(group.address, "it launches an older version of its template, and is judged by the latest")
	}
	if template.action == iac.Update {
		r.assume(group.address, "it does not follow the new version of "+template.address)
	}
	return template.before
}

func (r *reader) memberVolumes(address string, launched block) []resource.Config {
	var volumes []resource.Config
	for _, d := range devicesOf(launched) {
		volumes = append(volumes, resource.Config{Device: d.name, Volume: r.deviceSpec(address, d)})
	}
	if len(volumes) == 0 {
		r.unknown(address, rootFromImage)
	}
	slices.SortFunc(volumes, func(a, b resource.Config) int { return cmp.Compare(a.Device, b.Device) })
	return volumes
}
