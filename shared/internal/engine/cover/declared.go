package cover

import (
	"github.com/burstguard/burstguard/shared/internal/model/commitment"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

func declaredReservations(declared []settings.Reservation, databases bool) []commitment.Reservation {
	var all []commitment.Reservation
	for _, r := range declared {
		if isDatabase := r.Engine != ""; isDatabase != databases {
			continue
		}
		use := commitment.Use{Count: 1, Usage: commitment.Usage{
			Type: resource.TypeName(r.Type), Zone: r.Zone, Platform: resource.Platform(r.Platform).BilledAs(),
		}}
		if r.Dedicated {
			use.Tenancy = "dedicated"
		}
		if databases {
			use = commitment.DatabaseUse(resource.DatabaseClass(r.Type), r.Engine, r.MultiAZ)
		}
		use.Count *= float64(r.Count)
		all = append(all, commitment.Reservation{Use: use, End: r.Until})
	}
	return all
}

func declaredPlans(declared []settings.SavingsPlan) []commitment.SavingsPlan {
	var all []commitment.SavingsPlan
	for _, p := range declared {
		kind := commitment.ComputePlan
		if p.Kind == settings.InstanceSavingsPlan {
			kind = commitment.InstancePlan
		}
		all = append(all, commitment.SavingsPlan{
			Kind: kind, Family: p.Family, Hourly: resource.USD(p.HourlyUSD), DiscountPct: p.DiscountPct, End: p.Until,
		})
	}
	return all
}
