package settings

import (
	"maps"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/model/lazy"
)

// QuotaName is a quota's service and code, as in ec2/L-1216C47A.
type QuotaName string

var quotaName = lazy.Regexp(`^[a-zA-Z][a-zA-Z0-9-]{1,63}/L-[0-9A-Z]{8}$`)

func (q Quotas) checkNames(c *checker) {
	named := func(path string, name QuotaName) {
		c.require(quotaName().MatchString(string(name)), path,
			"%.80q is not a quota; write SERVICE/CODE, as in ec2/L-1216C47A", name)
	}
	for _, name := range slices.Sorted(maps.Keys(q.Ceilings)) {
		named("quotas.ceilings."+string(name), name)
		atLeast(c, "quotas.ceilings."+string(name), q.Ceilings[name], 0)
	}
	for i, name := range q.Watch {
		named(item("quotas.watch", i), name)
	}
	for i, name := range q.Ignore {
		named(item("quotas.ignore", i), name)
		c.require(!slices.Contains(q.Watch, name), item("quotas.ignore", i),
			"%s is also under quotas.watch; keep one of the two", name)
	}
}

// QuotaTerms are the settings as they apply to a quota, which has no tags.
func (s *Settings) QuotaTerms() Terms { return Terms{Mode: s.Mode, actions: s.Actions} }

// QuotaMode is how far a request for quota may go. Off means that quotas are not watched.
func (s *Settings) QuotaMode() Mode { return s.QuotaTerms().ModeFor(RequestQuota) }

// The metric in which AWS reports how much of a quota is in use.
const (
	UsageNamespace = "AWS/Usage"
	UsageMetric    = "ResourceCount"
)

// VCPUDimensions are the dimensions of a vCPU class's usage metric.
func VCPUDimensions(class string) map[string]string {
	return map[string]string{"Service": "EC2", "Type": "Resource", "Resource": "vCPU", "Class": class}
}

// UsageAlarm is an alarm on the Maximum of a vCPU class's usage, as a percentage of its quota.
type UsageAlarm struct {
	Name          string
	Quota         QuotaName
	Class         string
	ThresholdPct  float64
	PeriodSeconds int
}

// UsageAlarms are the alarms that the stack deploys. Other classes are left to the audit, because an alarm on a
// metric that SERVICE_QUOTA rejects would fail the deployment.
func (s *Settings) UsageAlarms(stack Stack) []UsageAlarm {
	if !s.Alarms.Own() || s.QuotaMode() == Off {
		return nil
	}
	alarms := []UsageAlarm{
		{Quota: "ec2/L-1216C47A", Class: "Standard/OnDemand"}, {Quota: "ec2/L-34B43A08", Class: "Standard/Spot"},
		{Quota: "ec2/L-74FC7D96", Class: "F/OnDemand"}, {Quota: "ec2/L-DB2E81BA", Class: "G/OnDemand"},
		{Quota: "ec2/L-1945791B", Class: "Inf/OnDemand"}, {Quota: "ec2/L-417A185B", Class: "P/OnDemand"},
		{Quota: "ec2/L-7295265B", Class: "X/OnDemand"},
	}
	for i := range alarms {
		// The name lies outside the prefix under which patrol deletes alarms.
		alarms[i].Name = stack.Name + "-quota-" + strings.ToLower(strings.ReplaceAll(alarms[i].Class, "/", "-"))
		alarms[i].ThresholdPct, alarms[i].PeriodSeconds = s.Quotas.ThresholdPct, 300
	}
	return slices.DeleteFunc(alarms, func(a UsageAlarm) bool { return slices.Contains(s.Quotas.Ignore, a.Quota) })
}

// The detail types of the events that tell of a refused launch.
const (
	DetailAPICall      = "AWS API Call via CloudTrail"
	DetailLaunchFailed = "EC2 Instance Launch Unsuccessful"
)

// QuotaErrors are EC2's quota errors as CloudTrail spells them. A lack of capacity is not among them.
func QuotaErrors() []string {
	return []string{
		"Client.VcpuLimitExceeded", "Client.InstanceLimitExceeded", "Client.MaxSpotInstanceCountExceeded",
		"Client.VolumeLimitExceeded", "Client.MaxIOPSLimitExceeded", "Client.SnapshotLimitExceeded",
		"Client.AddressLimitExceeded", "Client.NetworkInterfaceLimitExceeded", "Client.NatGatewayLimitExceeded",
	}
}

var (
	quotaReads = []string{
		"servicequotas:GetAWSDefaultServiceQuota", "servicequotas:GetServiceQuota",
		"ec2:DescribeAddresses", "ec2:DescribeNatGateways", "ec2:DescribeNetworkInterfaces", "ec2:DescribeSnapshots",
		"ec2:DescribeSubnets", "elasticloadbalancing:DescribeLoadBalancers",
		// Service Quotas reads some applied values from their own service, as the caller.
		"ec2:DescribeAccountAttributes", "elasticloadbalancing:DescribeAccountLimits", "lambda:GetAccountSettings",
	}
	launchReads = []string{
		"autoscaling:DescribeAutoScalingGroups", "ec2:DescribeLaunchTemplates", "ec2:DescribeLaunchTemplateVersions",
	}
	requestReads = []string{
		"servicequotas:ListRequestedServiceQuotaChangeHistory",
		"servicequotas:ListRequestedServiceQuotaChangeHistoryByQuota",
	}
)

func (s *Settings) quotaRights(stack Stack) []Statement {
	if !s.Enables(RequestQuota) {
		return nil
	}
	const service = "servicequotas.amazonaws.com"
	// Service Quotas opens support cases through this role, and creates it as the first requester.
	linkedRole := []string{stack.roleARN("aws-service-role/" + service + "/*")}
	return []Statement{
		allow("RequestQuotas", stack.arns("servicequotas", "*"), "servicequotas:RequestServiceQuotaIncrease"),
		allow("LinkQuotasRole", linkedRole, "iam:CreateServiceLinkedRole").when(equals("iam:AWSServiceName", service)),
	}
}
