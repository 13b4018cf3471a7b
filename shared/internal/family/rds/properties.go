package rds

import "github.com/burstguard/burstguard/shared/internal/model/property"

// InstancePlace is where code describes a database that is in no cluster.
func InstancePlace() property.Place {
	return property.Place{
		Terraform: property.Spelling{Type: "aws_db_instance", Names: property.Names{
			property.InstanceType: "instance_class",
			property.VolumeType:   "storage_type",
			property.Size:         "allocated_storage",
			property.IOPS:         "iops",
			property.Throughput:   "storage_throughput",
		}},
		CloudFormation: property.Spelling{Type: "AWS::RDS::DBInstance", Names: property.Names{
			property.InstanceType: "DBInstanceClass",
			property.VolumeType:   "StorageType",
			property.Size:         "AllocatedStorage",
			property.IOPS:         "Iops",
			property.Throughput:   "StorageThroughput",
		}},
	}
}

// AuroraInstancePlace is where code describes an instance of an Aurora cluster, which has no storage of its own.
func AuroraInstancePlace() property.Place {
	place := InstancePlace()
	place.Terraform.Type = "aws_rds_cluster_instance"
	for _, tool := range []*property.Spelling{&place.Terraform, &place.CloudFormation} {
		tool.Names = property.Names{property.InstanceType: tool.Names[property.InstanceType]}
	}
	return place
}

// ClusterPlace is where code describes the instances and the storage of a Multi-AZ cluster.
func ClusterPlace() property.Place {
	place := InstancePlace()
	place.Terraform.Type, place.CloudFormation.Type = "aws_rds_cluster", "AWS::RDS::DBCluster"
	place.Terraform.Names[property.InstanceType] = "db_cluster_instance_class"
	place.CloudFormation.Names[property.InstanceType] = "DBClusterInstanceClass"
	delete(place.Terraform.Names, property.Throughput)
	return place
}
