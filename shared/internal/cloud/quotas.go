package cloud

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/servicequotas"

	"github.com/burstguard/burstguard/shared/internal/catalog"
)

// Quota reads a quota's applied value, or AWS's default if none has been applied.
func (c Clients) Quota(ctx context.Context, service string, code catalog.QuotaCode) (float64, error) {
	applied, err := c.Quotas.GetServiceQuota(ctx, &servicequotas.GetServiceQuotaInput{ServiceCode: &service, QuotaCode: aws.String(string(code))})
	quota := orZero(applied).Quota
	if hasCode(err, "NoSuchResourceException") {
		var standard *servicequotas.GetAWSDefaultServiceQuotaOutput
		standard, err = c.Quotas.GetAWSDefaultServiceQuota(ctx, &servicequotas.GetAWSDefaultServiceQuotaInput{
			ServiceCode: &service, QuotaCode: aws.String(string(code)),
		})
		quota = orZero(standard).Quota
	}
	if err != nil {
		return 0, fmt.Errorf("reading quota %s/%s: %w", service, code, err)
	}
	return aws.ToFloat64(orZero(quota).Value), nil
}
