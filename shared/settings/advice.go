package settings

import "slices"

// adviceReads are what scan reads for its advice and to find the enabled regions, beyond what the functions do.
var adviceReads = []string{
	"autoscaling:DescribePolicies", "cloudwatch:DescribeAlarms", "ec2:DescribeRegions", "ec2:DescribeReservedInstances",
	"compute-optimizer:GetEC2InstanceRecommendations", "compute-optimizer:GetEBSVolumeRecommendations",
}

// ScanRights are all the actions that scan needs, sorted. Each is a read, on any resource.
func ScanRights() []string {
	all := slices.Concat(diagnosisReads, launchReads, quotaReads, zombieReads, adviceReads, familyReads(), planReads)
	all = append(all, databaseReservationRead)
	slices.Sort(all)
	return slices.Compact(all)
}
