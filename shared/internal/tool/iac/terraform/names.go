package terraform

import (
	"slices"

	"github.com/burstguard/burstguard/shared/internal/family/asg"
	"github.com/burstguard/burstguard/shared/internal/family/ebs"
	"github.com/burstguard/burstguard/shared/internal/family/ec2"
	"github.com/burstguard/burstguard/shared/internal/family/efs"
	"github.com/burstguard/burstguard/shared/internal/family/rds"
	"github.com/burstguard/burstguard/shared/internal/model/property"
)

// The arguments that the families declare.
var (
	instanceNames   = names(ec2.InstancePlace().Terraform.Names)
	volumeNames     = names(ebs.VolumePlace().Terraform.Names)
	deviceNames     = names(ebs.TerraformDevice(""))
	databaseNames   = names(rds.InstancePlace().Terraform.Names)
	clusterNames    = names(rds.ClusterPlace().Terraform.Names)
	groupNames      = names(asg.GroupPlace().Terraform.Names)
	templateNames   = names(asg.TemplatePlace().Terraform.Names)
	fileSystemNames = names(efs.FileSystemPlace().Terraform.Names)
)

type names property.Names

func (n names) of(setting property.Setting) string { return string(n[setting]) }

// nested finds the block that holds a setting, and the setting's name in it.
func (n names) nested(b block, setting property.Setting) (block, string) {
	steps := n[setting].Steps()
	for _, step := range steps[:len(steps)-1] {
		b = b.first(step)
	}
	return b, steps[len(steps)-1]
}

func (n names) text(b block, setting property.Setting) string {
	holder, name := n.nested(b, setting)
	return holder.text(name)
}

// declared are the top-level arguments and blocks that hold the families' settings.
func declared() []string {
	var all []string
	for _, n := range []names{
		instanceNames, volumeNames, databaseNames, clusterNames, groupNames, templateNames, fileSystemNames,
	} {
		for _, path := range n {
			all = append(all, path.Steps()[0])
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}
