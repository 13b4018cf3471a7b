package settings

import "slices"

// adviceReads are what scan reads for its advice, its prices and the enabled regions, beyond a diagnosis.
var adviceReads = []string{
	"autoscaling:DescribePolicies", "cloudwatch:DescribeAlarms", "ec2:DescribeRegions", "ec2:DescribeReservedInstances",
	"organizations:DescribeOrganization", databaseReservationRead,
	"savingsplans:DescribeSavingsPlanRates", "savingsplans:DescribeSavingsPlans",
	"compute-optimizer:GetEC2InstanceRecommendations", "compute-optimizer:GetEBSVolumeRecommendations",
}

// ScanRights are all the actions that scan needs, sorted. Each is a read, on any resource.
func ScanRights() []string {
	all := slices.Concat(diagnosisReads, launchReads, quotaReads, zombieReads, adviceReads, familyReads())
	slices.Sort(all)
	return slices.Compact(all)
}
