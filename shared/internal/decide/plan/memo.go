package plan

import (
	"slices"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/decide/replay"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Memo keeps what the plans of one look would each work out again from weeks of metrics. It never changes a plan, and
// a nil one keeps nothing. It is not for concurrent use.
type Memo struct {
	// demand is what was measured in of.
	demand *demand
	of     diagnose.Observation

	surpluses []pricedLoad
}

// pricedLoad is what a load costs a month in surplus credits.
type pricedLoad struct {
	cpu     bucket.CPU
	load    bucket.Load
	monthly resource.USD
}

// measuredDemand is the demand that the metrics show, for the caller to add to.
func (m *Memo) measuredDemand(o diagnose.Observation) *demand {
	if m == nil {
		return measureDemand(o)
	}
	if m.demand == nil || !sameWorkload(m.of, o) {
		*m = Memo{demand: measureDemand(o), of: o}
	}
	own := *m.demand
	return &own
}

func measureDemand(o diagnose.Observation) *demand {
	inbound, outbound := o.Network()
	return newDemand(loads{
		CPU: o.CPU().History.Load(), EBSIOPS: o.EBSIOPS().History.Load(), EBSBytes: o.EBSBytes().History.Load(),
		NetworkIn: inbound.History.Load(), NetworkOut: outbound.History.Load(),
	}, o.Type, o.Instance.Weighting)
}

// sameWorkload is false once an observation has been given other metrics or another instance, as for a group.
func sameWorkload(a, b diagnose.Observation) bool {
	return sameMap(a.Signals, b.Signals) && a.Instance == b.Instance && a.Type.Name == b.Type.Name &&
		sameSlice(a.Volumes, b.Volumes) && slices.Equal(a.Resizes, b.Resizes)
}

// monthlySurplus is what a load costs on a CPU in unlimited mode.
func (m *Memo) monthlySurplus(cpu bucket.CPU, load bucket.Load) resource.USD {
	if m != nil {
		for _, known := range m.surpluses {
			if known.cpu == cpu && sameSlice(known.load, load) {
				return known.monthly
			}
		}
	}
	_, surplus := replay.Unlimited{CPU: cpu}.Surplus(load)
	monthly := replay.PerMonth(surplus, load.Duration())
	if m != nil {
		m.surpluses = append(m.surpluses, pricedLoad{cpu, load, monthly})
	}
	return monthly
}
