package cloudformation

import (
	"github.com/burstguard/burstguard/shared/internal/family/asg"
	"github.com/burstguard/burstguard/shared/internal/family/ebs"
	"github.com/burstguard/burstguard/shared/internal/family/ec2"
	"github.com/burstguard/burstguard/shared/internal/family/efs"
	"github.com/burstguard/burstguard/shared/internal/family/rds"
	"github.com/burstguard/burstguard/shared/internal/model/property"
)

// The properties that the families declare.
var (
	instanceNames      = names(ec2.InstancePlace().CloudFormation.Names)
	templateNames      = names(asg.TemplatePlace().CloudFormation.Names)
	configurationNames = names(asg.ConfigurationPlace().CloudFormation.Names)
	groupNames         = names(asg.GroupPlace().CloudFormation.Names)
	volumeNames        = names(ebs.VolumePlace().CloudFormation.Names)
	deviceNames        = names(asg.TemplateDevicePlace().CloudFormation.Names)
	databaseNames      = names(rds.InstancePlace().CloudFormation.Names)
	clusterNames       = names(rds.ClusterPlace().CloudFormation.Names)
	fileSystemNames    = names(efs.FileSystemPlace().CloudFormation.Names)
)

type names property.Names

// of is the last name on a setting's path, by which messages call it.
func (n names) of(setting property.Setting) string {
	steps := n[setting].Steps()
	return steps[len(steps)-1]
}

// in is a setting's value in a block.
func (n names) in(block value, setting property.Setting) value { return block.at(string(n[setting])) }

// amount is a numeric setting of a block.
func (r *described) amount(block value, n names, setting property.Setting) float64 {
	return r.number(n.in(block, setting), n.of(setting))
}
