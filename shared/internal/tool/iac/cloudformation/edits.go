package cloudformation

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/family/asg"
	"github.com/burstguard/burstguard/shared/internal/family/ebs"
	"github.com/burstguard/burstguard/shared/internal/family/ec2"
	"github.com/burstguard/burstguard/shared/internal/family/efs"
	"github.com/burstguard/burstguard/shared/internal/family/rds"
	"github.com/burstguard/burstguard/shared/internal/model/property"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// step is one level of a path: a key of a map, or the block device mapping of a device.
type step struct{ key, device string }

// edit gives one property a value. An empty after removes it, and an empty before says nothing.
type edit struct {
	target        *declaration
	setting       property.Setting
	steps         []step
	before, after string
	numeric       bool
}

func (s step) String() string {
	if s.device != "" {
		return "[" + s.device + "]"
	}
	return "." + s.key
}

func (e edit) path() string {
	var text strings.Builder
	for _, s := range e.steps {
		text.WriteString(s.String())
	}
	return strings.TrimPrefix(text.String(), ".")
}

// follow takes a step from a value.
func (v value) follow(s step) value {
	if s.device == "" || v.node == nil {
		return v.field(s.key)
	}
	for _, item := range v.list() {
		if name := item.field("DeviceName"); name.text() == s.device {
			return item
		} else if name.unknown != "" {
			return name
		}
	}
	return value{}
}

// current is what the source says now.
func (e edit) current() value {
	v := e.target.properties()
	for _, s := range e.steps {
		v = v.follow(s)
	}
	return v
}

// says reports whether a value is the text, or the same number.
func says(v value, text string) bool {
	if text == "" || v.node == nil {
		return text == "" && v.absent()
	}
	have, err := strconv.ParseFloat(v.text(), 64)
	return strings.EqualFold(v.text(), text) || (err == nil && numberText(have) == text)
}

// numberText is empty for zero, which a configuration uses for what is not set.
func numberText[T ~int | ~float64](number T) string {
	if number == 0 {
		return ""
	}
	return strconv.FormatFloat(float64(number), 'f', -1, 64)
}

// editor makes the edits of one place in one declaration.
type editor struct {
	plan     *plan
	target   *declaration
	spelling property.Spelling
	device   string
}

func (p *plan) editor(target *declaration, place property.Place) editor {
	return editor{plan: p, target: target, spelling: place.CloudFormation}
}

func (e editor) edit(setting property.Setting, before, after string) edit {
	made := edit{target: e.target, setting: setting, before: before, after: after, numeric: setting.Numeric()}
	for _, key := range e.spelling.Path(setting).Steps() {
		if key == property.Item {
			made.steps = append(made.steps, step{device: e.device})
		} else {
			made.steps = append(made.steps, step{key: key})
		}
	}
	return made
}

// change sets a property if the fix has changed it.
func (e editor) change(setting property.Setting, before, after string) {
	if before != after && after != "" {
		e.set(setting, before, after)
	}
}

func (e editor) set(setting property.Setting, before, after string) {
	made := e.edit(setting, before, after)
	e.plan.editors = append(e.plan.editors, e)
	switch {
	case len(made.steps) == 0:
		e.plan.refuse(fmt.Sprintf("%s has no property for the %s", e.target.kind, setting),
			"Launch it from a launch template that sets that.")
	case e.spelling.Replaces(setting) && !says(made.current(), after):
		instead := "Leave it as it is: the fix stays in place until something else replaces the resource."
		if e.target.kind == launchConfigurationType {
			instead = "Move the group to a launch template, or edit the launch configuration by hand."
		}
		e.plan.refuse(fmt.Sprintf("a change to %s would replace %s", made.path(), e.target.id), instead)
	default:
		e.plan.edits = append(e.plan.edits, made)
	}
}

// planEdits works out which properties say what the fix has changed.
func (p *plan) planEdits() {
	d, before, after := p.declaration, p.fix.Before, p.fix.After
	switch {
	case d.kind == groupType:
		p.planGroup()
	case d.kind == instanceType && p.fix.Resource.Kind() == resource.KindVolume:
		p.planMappedVolume()
	case d.kind == instanceType:
		p.planInstance()
	case d.kind == volumeType:
		p.editor(d, ebs.VolumePlace()).volume(before.Volume, after.Volume)
	case d.kind == databaseType:
		p.planDatabase(before.Database, after.Database)
	case d.kind == fileSystemType && before.FileSystem != after.FileSystem:
		e, was, is := p.editor(d, efs.FileSystemPlace()), before.FileSystem, after.FileSystem
		e.change(property.ThroughputMode, string(was.Mode), string(is.Mode))
		e.set(property.Throughput, numberText(was.MiBps), numberText(is.MiBps))
	}
}

func (p *plan) planInstance() {
	e, before, after := p.editor(p.declaration, ec2.InstancePlace()), p.fix.Before, p.fix.After
	e.compute(before, after)
	if before.PlacementGroup != after.PlacementGroup {
		e.set(property.PlacementGroup, before.PlacementGroup, after.PlacementGroup)
	}
}

func (e editor) compute(before, after resource.Config) {
	typeEdit := e.edit(property.InstanceType, "", string(after.Type))
	otherArchitecture := (before.Type.Maker() == resource.Graviton) != (after.Type.Maker() == resource.Graviton)
	if before.Type != "" && after.Type != "" && otherArchitecture && !says(typeEdit.current(), typeEdit.after) {
		e.plan.refuse(string(after.Type)+" has another architecture, and a new image would replace the instance",
			"Change InstanceType and ImageId together by hand.")
		return
	}
	e.change(property.InstanceType, string(before.Type), string(after.Type))
	e.change(property.CreditMode, string(before.CreditMode), string(after.CreditMode))
	if before.Weighting != after.Weighting {
		e.set(property.Weighting, string(before.Weighting), string(cmp.Or(after.Weighting, resource.WeightDefault)))
	}
	// EC2 refuses a credit specification for a type that has no credits.
	credits := e.edit(property.CreditMode, "", "")
	if after.Type != before.Type && after.Type != "" && defaultCreditMode(after.Type) == "" && len(credits.steps) > 0 {
		credits.steps = credits.steps[:len(credits.steps)-1]
		e.plan.edits = append(e.plan.edits, credits)
	}
}

// volume restates IOPS and throughput with a new type, and removes those that the type does not take.
func (e editor) volume(before, after resource.VolumeSpec) {
	if before == after || after == (resource.VolumeSpec{}) {
		return
	}
	retyped := before.Type != after.Type
	typeIsThere := says(e.edit(property.VolumeType, "", "").current(), string(after.Type))
	e.change(property.VolumeType, string(before.Type), string(after.Type))
	e.change(property.Size, numberText(before.Size), numberText(after.Size))
	rate := func(setting property.Setting, was, is, included string, applies bool) {
		implied := after.Type == resource.GP3 && typeIsThere && is == included && e.target.kind != databaseType
		switch {
		case !applies:
			e.set(setting, "", "")
		case implied && e.edit(setting, "", "").current().absent():
		case retyped && is != "":
			e.set(setting, "", is)
		default:
			e.change(setting, was, is)
		}
	}
	kind := cmp.Or(after.Type, before.Type)
	rate(property.IOPS, numberText(before.IOPS), numberText(after.IOPS), numberText(gp3IOPS), kind.Provisioned())
	rate(property.Throughput, numberText(before.Throughput), numberText(after.Throughput), numberText(gp3Throughput),
		kind == resource.GP3)
}

func (p *plan) planMappedVolume() {
	device, after := cmp.Or(p.fix.Device, p.fix.After.Device), p.fix.After.Volume
	if m := p.declaration.mappingAt(device); m.node != nil {
		scratch := describe(newLoader(nil), nil).add(p.declaration, resource.KindVolume)
		if scratch.mappedVolume(mapping{m, device}).Volume == after {
			return
		}
	}
	p.refuse(fmt.Sprintf("the volume comes with instance %s, and a change to its BlockDeviceMappings would replace "+
		"the instance", p.declaration.id),
		fmt.Sprintf("Leave the mapping as it is: deployments keep the fix until something replaces the instance. "+
			"With that change, make %s %s; a throughput needs a launch template or an %s.",
			cmp.Or(device, "the volume"), after, volumeType))
}

func (p *plan) planDatabase(before, after resource.DatabaseSpec) {
	e := p.editor(p.declaration, rds.InstancePlace())
	e.change(property.InstanceType, string(before.Class), string(after.Class))
	was, is := before.Storage, after.Storage
	if was == is || is.Type == "" {
		return
	}
	if !p.declaration.properties().field("DBClusterIdentifier").absent() {
		p.refuse("its storage is its cluster's", "Set "+is.String()+" on the "+clusterType+".")
		return
	}
	if rds.Engine(strings.ToLower(inherited(p.declaration, "Engine").text())).Adjustable(is) {
		e.volume(was, is)
		return
	}
	// RDS reports the rates of small gp3 storage, and refuses a template that names them.
	e.change(property.VolumeType, string(was.Type), string(is.Type))
	e.change(property.Size, numberText(was.Size), numberText(is.Size))
	e.set(property.IOPS, "", "")
	e.set(property.Throughput, "", "")
}

func (p *plan) planGroup() {
	before, after, own := p.fix.Before, p.fix.After, p.declaration.properties()
	if before.Size != after.Size && after.Size != (resource.GroupSize{}) {
		p.planGroupSize(before.Size, after.Size)
	}
	if before.Size, after.Size = (resource.GroupSize{}), (resource.GroupSize{}); before == after {
		return
	}
	specification := groupSpecification(own)
	source, compute, device := launchTemplate(specification), asg.TemplatePlace(), asg.TemplateDevicePlace()
	if specification.absent() {
		source = resolve(own.field("LaunchConfigurationName"), launchConfigurationType, "LaunchConfigurationName")
		compute, device = asg.ConfigurationPlace(), asg.ConfigurationDevicePlace()
	}
	mappings := p.editor(source, device)
	mappings.device = cmp.Or(after.Device, p.fix.Device)
	switch {
	case source == nil:
		p.refuse("the group's launch template is not in its template", "Where it is declared, set "+after.String()+".")
	case before.Type != after.Type && len(own.at("MixedInstancesPolicy.LaunchTemplate.Overrides").list()) > 0:
		p.refuse("the group's Overrides replace its launch template's type",
			"Put "+string(after.Type)+" among the Overrides by hand.")
	case before.Volume != after.Volume && mappings.device == "":
		p.refuse("the case does not say which device the volume is at",
			"In the BlockDeviceMappings of "+source.id+", make it "+after.Volume.String()+".")
	default:
		p.editor(source, compute).compute(before, after)
		mappings.volume(before.Volume, after.Volume)
		if !specification.absent() && specification.field("Version").attribute != "LatestVersionNumber" {
			p.remind("An edit makes a new version of %s, which the group may not launch: set its Version to "+
				"!GetAtt %s.LatestVersionNumber.", source.id, source.id)
		}
	}
}

func (p *plan) planGroupSize(before, after resource.GroupSize) {
	e := p.editor(p.declaration, asg.GroupPlace())
	e.change(property.MinSize, strconv.Itoa(before.Min), strconv.Itoa(after.Min))
	e.change(property.MaxSize, strconv.Itoa(before.Max), strconv.Itoa(after.Max))
	desired, err := strconv.Atoi(e.edit(property.DesiredCapacity, "", "").current().text())
	if err == nil && desired < after.Min {
		e.set(property.DesiredCapacity, "", strconv.Itoa(after.Min))
	}
}
