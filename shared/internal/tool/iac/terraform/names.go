package terraform

import (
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
	fileSystemNames = names(efs.FileSystemPlace().Terraform.Names)
)

type names property.Names

func (n names) of(setting property.Setting) string { return string(n[setting]) }
