package quotachange

import (
	"context"

	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/engine/rehearsal"
	"github.com/burstguard/burstguard/shared/internal/family/quota/quotaapi"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// script is the quota function's part in doctor --rehearse. It makes the reads that come before a request.
func script(ctx context.Context, a *observe.Account, _ []resource.ID) (func(*rehearsal.Trial) error, error) {
	client := quotaapi.New(a.AWS)
	return func(t *rehearsal.Trial) error {
		if !a.Settings.Enables(settings.RequestQuota) {
			t.Off(settings.RequestQuota, "the settings hold it to observe or off")
			return nil
		}
		t.NoDryRun("Service Quotas", "servicequotas:RequestServiceQuotaIncrease", "iam:CreateServiceLinkedRole")
		if _, err := client.Quota(ctx, t.ID); err != nil {
			return err
		}
		_, err := client.RequestsFor(ctx, t.ID)
		return err
	}, nil
}
