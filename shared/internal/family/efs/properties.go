package efs

import "github.com/burstguard/burstguard/shared/internal/model/property"

// FileSystemPlace is where code describes a file system. Only the provisioned mode may name a throughput.
func FileSystemPlace() property.Place {
	return property.Place{
		Terraform: property.Spelling{Type: "aws_efs_file_system", Names: property.Names{
			property.ThroughputMode: "throughput_mode", property.Throughput: "provisioned_throughput_in_mibps",
		}},
		CloudFormation: property.Spelling{Type: "AWS::EFS::FileSystem", Names: property.Names{
			property.ThroughputMode: "ThroughputMode", property.Throughput: "ProvisionedThroughputInMibps",
		}},
	}
}
