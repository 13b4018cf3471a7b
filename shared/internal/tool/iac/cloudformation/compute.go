package cloudformation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/model/property"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

// What gp3 includes at any size.
const (
	gp3IOPS       = 3000
	gp3Throughput = 125
)

// rootDevices are the names that AMIs give their root. Only the AMI says for sure.
var rootDevices = []string{"/dev/xvda", "/dev/sda1", "/dev/sda", "xvda", "sda1"}

// launchTemplate is the one in the template that a specification names, if there is one.
func launchTemplate(specification value) *declaration {
	name := firstSet(specification.field("LaunchTemplateId"), specification.field("LaunchTemplateName"))
	return resolve(name, launchTemplateType, "LaunchTemplateName")
}

// launchData is the LaunchTemplateData that a specification leads to.
func (r *described) launchData(specification value) value {
	template := launchTemplate(specification)
	switch {
	case specification.node == nil:
		return specification
	case template == nil:
		return unknownf("its launch template is not in this template: check the template that declares it")
	}
	if version := specification.field("Version"); version.attribute != "LatestVersionNumber" {
		r.assume("it launches the version of %s that the template describes, although its Version is not "+
			"that template's LatestVersionNumber", template.id)
	}
	return template.properties().field("LaunchTemplateData")
}

func (r *described) readInstance() {
	own := r.declaration.properties()
	data := r.launchData(own.field("LaunchTemplate"))
	name := firstSet(instanceNames.in(own, property.InstanceType), templateNames.in(data, property.InstanceType))
	r.After.Type = resource.TypeName(r.name(name, instanceNames.of(property.InstanceType)))
	if name.absent() {
		r.After.Type = "m1.small"
		r.assume("InstanceType is not set: m1.small, CloudFormation's default")
	}
	r.readLaunch(own, data)
	for _, mapping := range r.mappings(own, data) {
		volume := &described{declaration: r.declaration, all: r.all, Resource: r.Resource}
		volume.Kind = resource.KindVolume
		volume.Address = iac.Address(fmt.Sprintf("%s.BlockDeviceMappings[%q]", r.Address, mapping.device))
		if mapping.node.file != nil {
			volume.Source = mapping.node.location()
		}
		volume.After = &iac.Properties{Config: volume.mappedVolume(mapping), AttachedTo: r.Address}
		r.all.resources = append(r.all.resources, volume)
	}
}

// readLaunch reads what instances and groups share. A resource's own properties beat its launch template's.
func (r *described) readLaunch(own, data value) {
	if data.unknown != "" {
		r.unknown("what it launches with is unknown: %s", data.unknown)
	}
	tenancy := firstSet(own.field("Tenancy"), own.field("PlacementTenancy"))
	credits := instanceNames.in(own, property.CreditMode)
	if data.unknown == "" {
		tenancy = firstSet(tenancy, data.at("Placement.Tenancy"))
		credits = firstSet(credits, templateNames.in(data, property.CreditMode))
		r.After.Spot = r.name(data.at("InstanceMarketOptions.MarketType"), "MarketType") == "spot"
		weighting := r.name(templateNames.in(data, property.Weighting), templateNames.of(property.Weighting))
		if resource.Weighting(weighting) != resource.WeightDefault {
			r.After.Weighting = resource.Weighting(weighting)
		}
	}
	r.After.Spot = r.After.Spot || own.field("SpotPrice").text() != ""
	r.After.Dedicated = slices.Contains([]string{"dedicated", "host"}, r.name(tenancy, "Tenancy"))
	if group := instanceNames.in(own, property.PlacementGroup); !group.secret {
		r.After.PlacementGroup = group.text()
	}
	usual := defaultCreditMode(r.After.Type)
	mixed := len(r.After.Group.Overrides) > 1 // each of its types then has its own default
	switch {
	case usual == "" && r.After.Type != "" && !mixed:
	case !credits.absent():
		r.After.CreditMode = resource.CreditMode(r.name(credits, "CreditSpecification"))
		if iac.BadCreditMode(r.After.CreditMode) {
			r.After.CreditMode = ""
			r.unknown("CPUCredits is neither standard nor unlimited: correct the template or its parameters")
		}
	case usual != "" && !mixed:
		r.After.CreditMode = usual
		r.assume("the credit mode is not set: %s, unless the account has another default", usual)
	}
}

// defaultCreditMode is empty for a type that has no credits.
func defaultCreditMode(name resource.TypeName) resource.CreditMode {
	switch family := name.Family(); {
	case family == "t2":
		return resource.Standard
	case len(family) >= 2 && family[0] == 't' && family[1] >= '3' && family[1] <= '9':
		return resource.Unlimited
	}
	return ""
}

// mapping is a block device mapping of an EBS volume.
type mapping struct {
	value
	device string
}

// mappings are a resource's own, and those of its launch template at other devices.
func (r *described) mappings(own, data value) []mapping {
	var found []mapping
	taken, hasRoot := map[string]bool{}, false
	for _, list := range []value{own.field("BlockDeviceMappings"), data.field("BlockDeviceMappings")} {
		if !r.settled(list, "BlockDeviceMappings") {
			continue
		}
		for i, item := range list.list() {
			if !r.settled(item, "a block device mapping") {
				continue
			}
			device := r.required(deviceNames.in(item, property.Device), deviceNames.of(property.Device))
			if device == "" {
				device = fmt.Sprintf("#%d", i)
			}
			if !taken[device] && !item.field("Ebs").absent() {
				found = append(found, mapping{item, device})
			}
			taken[device], hasRoot = true, hasRoot || slices.Contains(rootDevices, device)
		}
	}
	if !hasRoot {
		r.After.RootUnknown = true
		r.unknown("the root volume's type and size are the AMI's: describe it in BlockDeviceMappings")
	}
	return found
}

func (r *described) mappedVolume(m mapping) resource.Config {
	spec := r.volumeSpec(m.value, deviceNames)
	if deviceNames.in(m.value, property.VolumeType).absent() {
		if slices.Contains(rootDevices, m.device) {
			r.unknown("the type of %s is the AMI's: set VolumeType", m.device)
		} else {
			spec.Type = resource.GP2
			r.assume("%s has no VolumeType: gp2, unless the AMI describes that device", m.device)
		}
	}
	if deviceNames.in(m.value, property.Size).absent() {
		r.unknown("the size of %s is that of the AMI or the snapshot: set VolumeSize", m.device)
	}
	return resource.Config{Volume: spec, Device: m.device}
}

func (r *described) readVolume(device value) {
	own := r.declaration.properties()
	r.After.Volume = r.volumeSpec(own, volumeNames)
	if volumeNames.in(own, property.VolumeType).absent() {
		r.After.Volume.Type = resource.GP2
		r.assume("VolumeType is not set: gp2, CloudFormation's default")
	}
	if volumeNames.in(own, property.Size).absent() {
		r.unknown("its size is the snapshot's: set Size")
	}
	if instance := r.all.attachedTo[r.declaration]; instance != nil {
		r.After.AttachedTo = r.all.address(instance.stack, instance.id)
		r.After.Device = r.name(device, "Device")
	}
}

func (r *described) volumeSpec(v value, n names) resource.VolumeSpec {
	kind := r.name(n.in(v, property.VolumeType), n.of(property.VolumeType))
	spec := resource.VolumeSpec{
		Type: resource.VolumeType(strings.ToLower(kind)),
		Size: resource.GiB(r.amount(v, n, property.Size)),
	}
	iops, throughput := n.in(v, property.IOPS), n.in(v, property.Throughput)
	if spec.Type.Provisioned() {
		spec.IOPS = resource.IOPS(r.amount(v, n, property.IOPS))
	}
	if spec.Type != resource.GP3 {
		if spec.Type.Provisioned() && iops.absent() {
			r.unknown("Iops is not set, which %s needs: set it in the template", spec.Type)
		}
		return spec
	}
	spec.Throughput = resource.MiBps(r.amount(v, n, property.Throughput))
	if iops.absent() {
		spec.IOPS = gp3IOPS
	}
	if throughput.absent() {
		spec.Throughput = gp3Throughput
	}
	return spec
}

// groupSpecification is how a group names its launch template, with or without a mixed instances policy.
func groupSpecification(group value) value {
	mixed := group.at("MixedInstancesPolicy.LaunchTemplate.LaunchTemplateSpecification")
	return firstSet(group.field("LaunchTemplate"), mixed)
}

func (r *described) readGroup() {
	own, group := r.declaration.properties(), &r.After.Group
	group.Min = int(r.amount(own, groupNames, property.MinSize))
	group.Max = int(r.amount(own, groupNames, property.MaxSize))
	group.Desired = int(r.amount(own, groupNames, property.DesiredCapacity))
	if groupNames.in(own, property.DesiredCapacity).absent() {
		group.Desired = group.Min
		r.assume("DesiredCapacity is not set: its minimum")
	}
	specification := groupSpecification(own)
	source, data := launchTemplate(specification), r.launchData(specification)
	var configuration value
	if specification.absent() {
		source = resolve(own.field("LaunchConfigurationName"), launchConfigurationType, "LaunchConfigurationName")
		if source != nil {
			configuration = source.properties()
		} else {
			data = unknownf("its launch configuration is not in this template: check the template that declares it")
		}
	}
	if source != nil {
		group.Template = r.all.address(source.stack, source.id)
	}
	r.readOverrides(own.field("MixedInstancesPolicy"))
	name := firstSet(configurationNames.in(configuration, property.InstanceType),
		templateNames.in(data, property.InstanceType))
	if len(group.Overrides) > 0 {
		r.After.Type = group.Overrides[0].Type
	} else {
		r.After.Type = resource.TypeName(r.required(name, instanceNames.of(property.InstanceType)))
	}
	r.readLaunch(configuration, data)
	for _, m := range r.mappings(configuration, data) {
		group.Volumes = append(group.Volumes, r.mappedVolume(m))
	}
	r.readDistribution(own.at("MixedInstancesPolicy.InstancesDistribution"))
}

func (r *described) readOverrides(policy value) {
	overrides := policy.at("LaunchTemplate.Overrides")
	if !r.settled(overrides, "Overrides") {
		return
	}
	for _, override := range overrides.list() {
		if !override.field("InstanceRequirements").absent() && override.unknown == "" {
			r.unknown("its types are chosen at launch from InstanceRequirements: list them in Overrides")
		}
		typeName := templateNames.of(property.InstanceType)
		if name := r.name(override.field(typeName), typeName); name != "" {
			weight := max(1, int(r.number(override.field("WeightedCapacity"), "WeightedCapacity")))
			weighted := iac.WeightedType{Type: resource.TypeName(name), Weight: weight}
			r.After.Group.Overrides = append(r.After.Group.Overrides, weighted)
		}
	}
}

func (r *described) readDistribution(distribution value) {
	const name = "OnDemandPercentageAboveBaseCapacity"
	share := distribution.field(name)
	if !r.settled(share, name) {
		return
	}
	percent := r.number(share, name)
	base := r.number(distribution.field("OnDemandBaseCapacity"), "OnDemandBaseCapacity")
	if percent == 0 && base == 0 {
		r.After.Spot = true
	} else if percent < 100 {
		r.assume("it mixes Spot and On-Demand members: all count as On-Demand")
	}
}
