package plan

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/decide/guard"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/property"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// The tools that edits are written for.
const (
	cloudFormation = "CloudFormation"
	cdk            = "CDK"
	terraform      = "Terraform"
)

// fromCDK reports whether a logical id ends in eight hex digits. That hash is the only sign of CDK in the tags.
func fromCDK(logicalID string) bool {
	return len(logicalID)-len(strings.TrimRight(logicalID, "0123456789ABCDEF")) >= 8
}

// codeChange is one change as infrastructure as code describes it. No property in it replaces its resource.
type codeChange struct {
	cfnType, tfType string
	properties      []assignment
	// The comments are what a person must do, or leave alone, beyond the properties.
	cfnComments, tfComments []string
}

// Places are where code describes instances, volumes and groups, as their families declare them.
type Places struct {
	Instance                        property.Place
	Volume, RootDevice, BlockDevice property.Place
	Template, TemplateDevice        property.Place
}

func changeIn(place property.Place) codeChange {
	return codeChange{cfnType: place.CloudFormation.Type, tfType: place.Terraform.Type}
}

// AddEdits adds the same change in the code that manages the resource, or in every tool's if the tags name none.
// The device is that of an attached volume, which the code may describe inside its instance.
func AddEdits(p *casefile.Plan, id resource.ID, tags resource.Tags, device string, code settings.Code, at Places) {
	var change codeChange
	switch before, after := p.Before.Config, p.After.Config; id.Kind() {
	case resource.KindVolume:
		change = volumeChange(at, before.Volume, after.Volume, device)
	case resource.KindGroup:
		change = templateChange(at, before, after)
	default:
		change = instanceChange(at.Instance, before, after)
	}
	change.addTo(p, id, tags, code)
}

func (c codeChange) addTo(p *casefile.Plan, id resource.ID, tags resource.Tags, code settings.Code) {
	p.ManagedBy, p.Edits = guard.ManagedBy(tags, code), nil
	if p.After.Config == (resource.Config{}) {
		return
	}
	logicalID := tags["aws:cloudformation:logical-id"]
	tools := []string{cloudFormation, cdk, terraform}
	switch {
	case tags[guard.CloudFormationTag] != "" && fromCDK(logicalID):
		tools = []string{cdk, cloudFormation}
	case tags[guard.CloudFormationTag] != "":
		tools = []string{cloudFormation}
	case p.ManagedBy != "":
		tools = []string{terraform}
	}
	for _, tool := range tools {
		p.Edits = append(p.Edits, casefile.Edit{Tool: tool, Text: c.text(tool, id, logicalID)})
	}
}

func (c codeChange) text(tool string, id resource.ID, logicalID string) string {
	marker, comments := "# ", c.cfnComments
	var heading string
	var code []string
	switch tool {
	case cloudFormation:
		heading, code = fmt.Sprintf("%s (%s)", cmp.Or(logicalID, string(id)), c.cfnType), asYAML(c.properties)
	case cdk:
		marker, code = "// ", asOverrides(c.properties)
		heading = fmt.Sprintf("cfn is the %s for %s: the construct's node.defaultChild", c.cfnType, id)
	case terraform:
		heading, code, comments = fmt.Sprintf("the %s for %s", c.tfType, id), asHCL(c.properties), c.tfComments
	}
	// A name may hold a line break, which would end its comment.
	comment := func(text string) string { return marker + strings.Join(strings.Fields(text), " ") }
	lines := append([]string{comment(heading)}, code...)
	for _, text := range comments {
		lines = append(lines, comment(text))
	}
	return strings.Join(lines, "\n")
}

func instanceChange(place property.Place, before, after resource.Config) codeChange {
	c := changeIn(place)
	c.setText(place, property.InstanceType, string(before.Type), string(after.Type))
	c.setText(place, property.CreditMode, string(before.CreditMode), string(after.CreditMode))
	if before.PlacementGroup != after.PlacementGroup {
		const leave = "Leave %s as it is: a change to it replaces the instance."
		group := assign(place, property.PlacementGroup, after.PlacementGroup)
		ignore := assignment{terraform: "lifecycle.ignore_changes", value: "[" + group.terraform + "]"}
		c.properties = append(c.properties, ignore)
		c.cfnComments = append(c.cfnComments, fmt.Sprintf(leave, group.cloudFormation))
		c.tfComments = append(c.tfComments, fmt.Sprintf(leave, group.terraform))
	}
	if before.Weighting != after.Weighting {
		weighting := fmt.Sprintf("The resource does not set a bandwidth weighting. "+
			"A replacement gets %s only from a launch template.",
			cmp.Or(after.Weighting, resource.WeightDefault))
		c.cfnComments, c.tfComments = append(c.cfnComments, weighting), append(c.tfComments, weighting)
	}
	return c
}

func volumeChange(at Places, before, after resource.VolumeSpec, device string) codeChange {
	c := changeIn(at.Volume)
	c.setVolume(at.Volume, before, after)
	if device == "" {
		return c
	}
	// The root's arguments are listed without their block.
	inRoot := at.RootDevice
	inRoot.Terraform.Block = ""
	var root codeChange
	root.setVolume(inRoot, before, after)
	c.cfnComments = []string{fmt.Sprintf(
		"If the instance's %s describe %s, do not edit them: that replaces the instance.",
		at.BlockDevice.CloudFormation.Block.Steps()[0], device)}
	c.tfComments = []string{
		fmt.Sprintf("If the instance's %s describes %s, set there: %s",
			at.RootDevice.Terraform.Block, device, strings.Join(asHCL(root.properties), ", ")),
		fmt.Sprintf("If an %[1]s does, do not edit it: that replaces the instance. "+
			"Add %[1]s to the instance's lifecycle ignore_changes.", at.BlockDevice.Terraform.Block),
	}
	return c
}

func templateChange(at Places, before, after resource.Config) codeChange {
	template := at.Template
	c := changeIn(template)
	c.setText(template, property.InstanceType, string(before.Type), string(after.Type))
	c.setText(template, property.CreditMode, string(before.CreditMode), string(after.CreditMode))
	c.setText(template, property.Weighting, string(before.Weighting), string(after.Weighting))
	if before.CreditMode != "" && after.CreditMode == "" {
		remove := func(tool property.Spelling) []string {
			block := tool.Names[property.CreditMode].Steps()[0]
			return []string{fmt.Sprintf("Remove %s, if it is there: %s has no credits.", block, after.Type)}
		}
		c.cfnComments, c.tfComments = remove(template.CloudFormation), remove(template.Terraform)
	}
	if before.Volume == after.Volume {
		return c
	}
	c.setText(at.TemplateDevice, property.Device, "", after.Device)
	c.setVolume(at.TemplateDevice, before.Volume, after.Volume)
	c.cfnComments = append(c.cfnComments,
		"Edit the mapping of "+cmp.Or(after.Device, "that volume")+", and keep the others.")
	return c
}

// setVolume restates IOPS and throughput with a new type, since the old type may have implied them.
func (c *codeChange) setVolume(place property.Place, before, after resource.VolumeSpec) {
	number := func(setting property.Setting, value int, changed bool) {
		if value > 0 && changed {
			c.properties = append(c.properties, assign(place, setting, strconv.Itoa(value)))
		}
	}
	retyped := before.Type != after.Type
	c.setText(place, property.VolumeType, string(before.Type), string(after.Type))
	number(property.Size, int(after.Size), before.Size != after.Size)
	number(property.IOPS, int(after.IOPS), retyped || before.IOPS != after.IOPS)
	number(property.Throughput, int(after.Throughput), retyped || before.Throughput != after.Throughput)
}

func (c *codeChange) setText(place property.Place, setting property.Setting, before, after string) {
	if before != after && after != "" {
		c.properties = append(c.properties, assign(place, setting, after))
	}
}
