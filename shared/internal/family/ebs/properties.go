package ebs

import (
	"maps"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/model/property"
)

// VolumePlace is where code describes a volume by itself.
func VolumePlace() property.Place {
	return property.Place{
		Terraform: property.Spelling{Type: "aws_ebs_volume", Names: property.Names{
			property.VolumeType: "type", property.Size: "size",
			property.IOPS: "iops", property.Throughput: "throughput",
		}},
		CloudFormation: property.Spelling{Type: "AWS::EC2::Volume", Names: property.Names{
			property.VolumeType: "VolumeType", property.Size: "Size",
			property.IOPS: "Iops", property.Throughput: "Throughput",
		}},
	}
}

// RootDevicePlace is where an instance describes its root volume. CloudFormation maps it like any other.
func RootDevicePlace() property.Place {
	place := BlockDevicePlace()
	place.Terraform.Block, place.Terraform.Replacing = "root_block_device", nil
	delete(place.Terraform.Names, property.Device)
	return place
}

// BlockDevicePlace is where an instance describes another of its volumes. Any edit there replaces the instance.
func BlockDevicePlace() property.Place {
	terraform := property.Spelling{Type: "aws_instance", Block: "ebs_block_device", Names: TerraformDevice("")}
	terraform.Replacing = slices.Sorted(maps.Keys(terraform.Names))

	cloudFormation := CloudFormationDevice("AWS::EC2::Instance", "")
	// Unlike a launch template's, an instance's mapping has no throughput.
	delete(cloudFormation.Names, property.Throughput)
	cloudFormation.Replacing = slices.Sorted(maps.Keys(cloudFormation.Names))

	return property.Place{Terraform: terraform, CloudFormation: cloudFormation}
}

// TerraformDevice names the arguments of a block device. Those of the volume start with the prefix.
func TerraformDevice(prefix property.Path) property.Names {
	return property.Names{
		property.Device:     "device_name",
		property.VolumeType: prefix + "volume_type",
		property.Size:       prefix + "volume_size",
		property.IOPS:       prefix + "iops",
		property.Throughput: prefix + "throughput",
	}
}

// CloudFormationDevice spells a block device mapping of a resource type, whose list of them starts with the prefix.
func CloudFormationDevice(resourceType string, prefix property.Path) property.Spelling {
	return property.Spelling{
		Type: resourceType, Block: prefix + "BlockDeviceMappings." + property.Item,
		Names: property.Names{
			property.Device:     "DeviceName",
			property.VolumeType: "Ebs.VolumeType",
			property.Size:       "Ebs.VolumeSize",
			property.IOPS:       "Ebs.Iops",
			property.Throughput: "Ebs.Throughput",
		},
	}
}
