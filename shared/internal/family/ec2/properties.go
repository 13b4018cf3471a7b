package ec2

import (
	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/family/ebs"
	"github.com/burstguard/burstguard/shared/internal/model/property"
)

// InstancePlace is where code describes an instance. A type of another architecture replaces it too.
func InstancePlace() property.Place {
	replacing := []property.Setting{property.PlacementGroup}
	return property.Place{
		Terraform: property.Spelling{Type: "aws_instance", Replacing: replacing, Names: property.Names{
			property.InstanceType:   "instance_type",
			property.CreditMode:     "credit_specification.cpu_credits",
			property.PlacementGroup: "placement_group",
		}},
		CloudFormation: property.Spelling{Type: "AWS::EC2::Instance", Replacing: replacing, Names: property.Names{
			property.InstanceType:   "InstanceType",
			property.CreditMode:     "CreditSpecification.CPUCredits",
			property.PlacementGroup: "PlacementGroupName",
		}},
	}
}

// Places are those in which the edits of an instance and its volumes are worded.
func Places() plan.Places {
	return plan.Places{
		Instance: InstancePlace(),
		Volume:   ebs.VolumePlace(), RootDevice: ebs.RootDevicePlace(), BlockDevice: ebs.BlockDevicePlace(),
	}
}
