package asg

import (
	"maps"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/decide/plan"
	"github.com/burstguard/burstguard/shared/internal/family/ebs"
	"github.com/burstguard/burstguard/shared/internal/model/property"
)

// GroupPlace is where code describes a group's size.
func GroupPlace() property.Place {
	return property.Place{
		Terraform: property.Spelling{Type: "aws_autoscaling_group", Names: property.Names{
			property.MinSize: "min_size", property.MaxSize: "max_size", property.DesiredCapacity: "desired_capacity",
		}},
		CloudFormation: property.Spelling{Type: "AWS::AutoScaling::AutoScalingGroup", Names: property.Names{
			property.MinSize: "MinSize", property.MaxSize: "MaxSize", property.DesiredCapacity: "DesiredCapacity",
		}},
	}
}

// TemplatePlace is where a launch template describes its instances. An edit makes a new version.
func TemplatePlace() property.Place {
	return property.Place{
		Terraform: property.Spelling{Type: "aws_launch_template", Names: property.Names{
			property.InstanceType: "instance_type",
			property.CreditMode:   "credit_specification.cpu_credits",
			property.Weighting:    "network_performance_options.bandwidth_weighting",
		}},
		CloudFormation: property.Spelling{
			Type: "AWS::EC2::LaunchTemplate", Block: "LaunchTemplateData",
			Names: property.Names{
				property.InstanceType: "InstanceType",
				property.CreditMode:   "CreditSpecification.CpuCredits",
				property.Weighting:    "NetworkPerformanceOptions.BandwidthWeighting",
			},
		},
	}
}

// TemplateDevicePlace is where a launch template describes one volume.
func TemplateDevicePlace() property.Place {
	template := TemplatePlace()
	return property.Place{
		Terraform: property.Spelling{
			Type: template.Terraform.Type, Block: "block_device_mappings", Names: ebs.TerraformDevice("ebs."),
		},
		CloudFormation: ebs.CloudFormationDevice(template.CloudFormation.Type, template.CloudFormation.Block+"."),
	}
}

// ConfigurationPlace is where a launch configuration describes its instances.
func ConfigurationPlace() property.Place {
	return immutable(property.Place{
		Terraform: property.Spelling{
			Type: "aws_launch_configuration", Names: property.Names{property.InstanceType: "instance_type"},
		},
		CloudFormation: property.Spelling{
			Type: "AWS::AutoScaling::LaunchConfiguration", Names: property.Names{property.InstanceType: "InstanceType"},
		},
	})
}

// ConfigurationDevicePlace is where a launch configuration describes another volume.
func ConfigurationDevicePlace() property.Place {
	return inConfiguration(ebs.BlockDevicePlace().Terraform)
}

// inConfiguration moves an instance's block to a launch configuration, where Terraform spells it alike.
func inConfiguration(block property.Spelling) property.Place {
	configuration := ConfigurationPlace()
	block.Type = configuration.Terraform.Type
	mapping := ebs.CloudFormationDevice(configuration.CloudFormation.Type, "")
	return immutable(property.Place{Terraform: block, CloudFormation: mapping})
}

// immutable marks every setting as replacing, since AWS cannot change a launch configuration.
func immutable(place property.Place) property.Place {
	place.Terraform.Replacing = slices.Sorted(maps.Keys(place.Terraform.Names))
	place.CloudFormation.Replacing = slices.Sorted(maps.Keys(place.CloudFormation.Names))
	return place
}

// Places are those in which the edits of a group are worded.
func Places() plan.Places {
	return plan.Places{Template: TemplatePlace(), TemplateDevice: TemplateDevicePlace()}
}
