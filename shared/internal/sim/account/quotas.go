package account

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/servicequotas"
	"github.com/aws/aws-sdk-go-v2/service/servicequotas/types"

	"github.com/burstguard/burstguard/shared/internal/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

// ampleVCPUs is every On-Demand quota that the scenario leaves out.
const ampleVCPUs = 10_000

type vcpuClass struct {
	code     string
	prefixes []string
}

// vcpuClasses has the longer prefixes first, since the first match wins.
var vcpuClasses = []vcpuClass{
	{"L-1945791B", []string{"inf"}},
	{"L-6E869C2A", []string{"dl"}},
	{"L-2C3B7624", []string{"trn"}},
	{"L-F7808C92", []string{"hpc"}},
	{"L-DB2E81BA", []string{"g", "vt"}},
	{"L-74FC7D96", []string{"f"}},
	{"L-417A185B", []string{"p"}},
	{"L-7295265B", []string{"x"}},
	{"L-43DA4232", []string{"u"}},
	{"L-1216C47A", []string{""}},
}

func vcpuQuotaCode(name resource.TypeName) string {
	return vcpuClasses[slices.IndexFunc(vcpuClasses, func(class vcpuClass) bool {
		return slices.ContainsFunc(class.prefixes, func(prefix string) bool { return strings.HasPrefix(string(name), prefix) })
	})].code
}

func (a *Account) findQuota(service, code string) (scenario.Quota, bool) {
	for _, quota := range a.scenario.Quotas {
		if quota.Service == service && quota.Code == code {
			return quota, true
		}
	}
	known := service == "ec2" && slices.ContainsFunc(vcpuClasses, func(class vcpuClass) bool { return class.code == code })
	return scenario.Quota{Service: service, Code: code, Value: ampleVCPUs}, known
}

// whyNoVCPUs counts only running On-Demand instances against the quota of a type's class.
func (a *Account) whyNoVCPUs(kind resource.InstanceType) error {
	code, wanted := vcpuQuotaCode(kind.Name), kind.VCPUs
	for _, other := range a.instances {
		if other.state == resource.Running && !other.spec.Spot && vcpuQuotaCode(other.kind.Name) == code {
			wanted += other.kind.VCPUs
		}
	}
	if quota, _ := a.findQuota("ec2", code); float64(wanted) > quota.Value {
		return refuse("VcpuLimitExceeded", "You have requested more vCPU capacity than your current vCPU limit of %g allows for the instance bucket that the specified instance type belongs to.", quota.Value)
	}
	return nil
}

func quotaARN(service, code *string) string {
	return Stack.ARN("servicequotas", aws.ToString(service)+"/"+aws.ToString(code))
}

func (a *Account) describeQuota(service, code *string, applied bool) (*types.ServiceQuota, error) {
	quota, known := a.findQuota(aws.ToString(service), aws.ToString(code))
	if !known || (applied && quota.DefaultOnly) {
		return nil, &types.NoSuchResourceException{Message: new("The request failed because the specified quota does not exist.")}
	}
	return &types.ServiceQuota{
		ServiceCode: service, QuotaCode: code, QuotaArn: new(quotaARN(service, code)), Value: &quota.Value, Unit: new("None"), Adjustable: true,
	}, nil
}

func (c *client) GetServiceQuota(ctx context.Context, in *servicequotas.GetServiceQuotaInput, _ ...func(*servicequotas.Options)) (*servicequotas.GetServiceQuotaOutput, error) {
	r := &request{action: "servicequotas:GetServiceQuota", arns: []string{quotaARN(in.ServiceCode, in.QuotaCode)}}
	return call(ctx, c, r, func() (*servicequotas.GetServiceQuotaOutput, error) {
		quota, err := c.describeQuota(in.ServiceCode, in.QuotaCode, true)
		return &servicequotas.GetServiceQuotaOutput{Quota: quota}, err
	})
}

func (c *client) GetAWSDefaultServiceQuota(ctx context.Context, in *servicequotas.GetAWSDefaultServiceQuotaInput, _ ...func(*servicequotas.Options)) (*servicequotas.GetAWSDefaultServiceQuotaOutput, error) {
	return call(ctx, c, &request{action: "servicequotas:GetAWSDefaultServiceQuota"}, func() (*servicequotas.GetAWSDefaultServiceQuotaOutput, error) {
		quota, err := c.describeQuota(in.ServiceCode, in.QuotaCode, false)
		return &servicequotas.GetAWSDefaultServiceQuotaOutput{Quota: quota}, err
	})
}
