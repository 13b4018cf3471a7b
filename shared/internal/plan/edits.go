package plan

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/guard"
	"github.com/burstguard/burstguard/shared/internal/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// The tools that edits are written for.
const (
	cloudFormation = "CloudFormation"
	cdk            = "CDK"
	terraform      = "Terraform"
)

// CDK ends each logical id in a hash, which is the only sign of it in a resource's tags.
var cdkLogicalID = regexp.MustCompile(`[0-9A-F]{8}$`)

// property is one setting in each tool's spelling. Dots in a name are nesting.
type property struct {
	cloudFormation, terraform string
	value                     string
	text                      bool
}

// AddEdits adds the same change in the code that manages the resource, or in every tool's if the tags name none.
// The device is that of an attached volume, which the code may describe inside its instance.
func AddEdits(p *casefile.Plan, id resource.ID, tags resource.Tags, device string, code settings.Code) {
	p.ManagedBy, p.Edits = guard.ManagedBy(tags, code), nil
	if p.After.Config == (resource.Config{}) {
		return
	}
	logicalID := tags["aws:cloudformation:logical-id"]
	tools := []string{cloudFormation, cdk, terraform}
	switch {
	case tags[guard.CloudFormationTag] != "" && cdkLogicalID.MatchString(logicalID):
		tools = []string{cdk, cloudFormation}
	case tags[guard.CloudFormationTag] != "":
		tools = []string{cloudFormation}
	case p.ManagedBy != "":
		tools = []string{terraform}
	}
	cfnType, tfType, properties := changed(id, p.Before.Config, p.After.Config)
	for _, tool := range tools {
		comment, heading := "# ", fmt.Sprintf("%s (%s)", cmp.Or(logicalID, string(id)), cfnType)
		switch tool {
		case cdk:
			comment, heading = "// ", fmt.Sprintf("cfn is the %s for %s: the construct's node.defaultChild", cfnType, id)
		case terraform:
			heading = fmt.Sprintf("the %s for %s", tfType, id)
		}
		lines := []string{comment + heading}
		for _, property := range properties {
			lines = append(lines, property.in(tool))
		}
		if device != "" && tool != terraform {
			lines = append(lines, comment+"If the instance's BlockDeviceMappings describe "+device+", do not edit them: that replaces the instance.")
		}
		p.Edits = append(p.Edits, casefile.Edit{Tool: tool, Text: strings.Join(lines, "\n")})
	}
}

func changed(id resource.ID, before, after resource.Config) (cfnType, tfType string, properties []property) {
	cfnType, tfType = "AWS::EC2::Instance", "aws_instance"
	var data, ebs, tfEBS string
	volumeType, size, tfVolumeType, tfSize := "VolumeType", "Size", "type", "size"
	credits := "CreditSpecification.CPUCredits"
	switch id.Kind() {
	case resource.KindVolume:
		cfnType, tfType = "AWS::EC2::Volume", "aws_ebs_volume, or the block device of its aws_instance (as volume_type and volume_size),"
	case resource.KindGroup:
		cfnType, tfType = "AWS::EC2::LaunchTemplate", "aws_launch_template"
		data, credits = "LaunchTemplateData.", "CreditSpecification.CpuCredits"
		ebs, tfEBS = data+"BlockDeviceMappings.<index of "+after.Device+">.Ebs.", "block_device_mappings.ebs."
		size, tfVolumeType, tfSize = "VolumeSize", "volume_type", "volume_size"
	}
	text := func(cfn, tf, from, to string) {
		if from != to && to != "" {
			properties = append(properties, property{cfn, tf, to, true})
		}
	}
	number := func(cfn, tf string, from, to int) {
		if to > 0 && (from != to || before.Volume.Type != after.Volume.Type && cfn != ebs+size) {
			properties = append(properties, property{cfn, tf, strconv.Itoa(to), false})
		}
	}
	text(data+"InstanceType", "instance_type", string(before.Type), string(after.Type))
	text(data+credits, "credit_specification.cpu_credits", string(before.CreditMode), string(after.CreditMode))
	text("PlacementGroupName", "placement_group", before.PlacementGroup, after.PlacementGroup)
	text("LaunchTemplateData.NetworkPerformanceOptions.BandwidthWeighting", "network_performance_options.bandwidth_weighting",
		string(before.Weighting), string(after.Weighting))
	text(ebs+volumeType, tfEBS+tfVolumeType, string(before.Volume.Type), string(after.Volume.Type))
	number(ebs+size, tfEBS+tfSize, int(before.Volume.Size), int(after.Volume.Size))
	number(ebs+"Iops", tfEBS+"iops", int(before.Volume.IOPS), int(after.Volume.IOPS))
	number(ebs+"Throughput", tfEBS+"throughput", int(before.Volume.Throughput), int(after.Volume.Throughput))
	return cfnType, tfType, properties
}

func (p property) in(tool string) string {
	quoted := p.value
	if p.text {
		quoted = strconv.Quote(p.value)
	}
	switch tool {
	case cdk:
		return fmt.Sprintf("cfn.addPropertyOverride(%q, %s);", p.cloudFormation, quoted)
	case terraform:
		return nested(p.terraform, " = "+quoted, " { ", " }")
	}
	return nested(p.cloudFormation, ": "+p.value, ": {", "}")
}

func nested(path, assignment, open, shut string) string {
	names := strings.Split(path, ".")
	return strings.Join(names, open) + assignment + strings.Repeat(shut, len(names)-1)
}
