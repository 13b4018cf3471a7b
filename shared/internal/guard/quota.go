package guard

import (
	"fmt"
	"time"

	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/catalog"
	"github.com/burstguard/burstguard/shared/internal/quota"
	"github.com/burstguard/burstguard/shared/internal/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// QuotaFacts are a quota and the region's requests for any quota.
type QuotaFacts struct {
	resource.Quota
	Requests []resource.QuotaRequest
}

var (
	quotaRules       = []rule{{"quota-bounds", quotaBounds}}
	sharedQuotaRules = []rule{{"quota-pace", quotaPace}}
)

// VCPUQuotaRule names the guard that makes a resize wait for quota.
const VCPUQuotaRule casefile.Rule = "vcpu-quota"

const (
	// AWS allows an account this many open requests, and this many new support cases in an hour.
	maxOpenRequests   = 20
	maxHourlyRequests = 10
	quotaRetry        = 30 * time.Minute
)

func quotaBounds(f Facts) casefile.Verdict {
	if barred := quota.Barred(f.Quota.Quota, f.Case.Plan.After.Config.Quota, f.Settings.Quotas); barred != "" {
		return refuse("%s", barred)
	}
	return pass
}

func quotaPace(f Facts) casefile.Verdict {
	open, recent := 0, 0
	for _, request := range f.Quota.Requests {
		if request.Open {
			open++
		}
		if f.Now.Sub(request.CreatedAt) < time.Hour {
			recent++
		}
	}
	switch {
	case open >= maxOpenRequests:
		return waitUntil(f.Now.Add(quotaRetry), "AWS allows %d open quota requests", maxOpenRequests)
	case !f.begun() && max(recent, len(casefile.Within(f.Fleet.Requested, f.Now, time.Hour))) >= maxHourlyRequests:
		return waitUntil(f.Now.Add(quotaRetry), "%d quota requests have been made within an hour", maxHourlyRequests)
	}
	return pass
}

// ShortQuota returns a vCPU quota that is too low for a resize or its way back, and the value that it needs.
func (f Facts) ShortQuota() (short Quota, need float64, found bool) {
	if f.Instance == nil || f.Instance.State != resource.Running {
		return short, 0, false
	}
	for _, name := range []resource.TypeName{f.Case.Plan.After.Config.Type, f.Instance.Type} {
		code, _ := catalog.VCPUQuota(name)
		q, known := f.Instance.Quotas[code]
		wanted := float64(q.UsedByOthers + f.Instance.Types[name].VCPUs)
		if known && wanted > q.Value && (!found || (q.ID == short.ID && wanted > need)) {
			short, need, found = q, wanted, true
		}
	}
	return short, need, found
}

// awaitQuota makes a resize wait as long as a request for the quota is open or can be made.
func (f Facts) awaitQuota(q Quota, need float64) casefile.Verdict {
	lack := fmt.Sprintf("the resize needs more than the %s vCPUs of %s", resource.Amount(q.Value), q.ID)
	const byHand = "request an increase to %s in Service Quotas"
	_, asking := q.Record.Open[settings.RequestQuota]
	switch barred := quota.Barred(q.Quota, need, f.Settings.Quotas); {
	case asking:
	case !f.Settings.Enables(settings.RequestQuota):
		return refuse("%s, and %s is in %s mode; "+byHand, lack, settings.RequestQuota, f.Settings.QuotaMode(), resource.Amount(need))
	case f.Now.Before(q.Record.Quiet[quota.Declined]):
		return refuse("%s, and AWS did not grant the last request in full; "+byHand, lack, resource.Amount(need))
	case barred != "":
		return refuse("%s, namely %s, and %s", lack, resource.Amount(need), barred)
	case f.Now.Before(q.Record.Quiet[quota.Topic(q.Quota, f.Settings)]):
		return refuse("%s, and the last case to raise it came to nothing; "+byHand, lack, resource.Amount(need))
	}
	return waitUntil(f.Now.Add(quotaRetry), "%s, and goes on once AWS grants a request for more", lack)
}
