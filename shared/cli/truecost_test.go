package cli

import (
	"testing"

	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/internal/tool/scan"
)

const twoOversized = `
duration: 1h
history: 8d
region_types: [m5.4xlarge, m6a.4xlarge]
instances:
  - {id: $I1, type: m5.4xlarge, load: {cpu_pct: 70}}
  - {id: $I2, type: m5.4xlarge, load: {cpu_pct: 70}}
`

func TestScanCountsAnUncoveredNeighbourOnce(t *testing.T) {
	found := newOperator(t, twoOversized+"reservations: [{type: m5.4xlarge}]", 0).scanned(func(*connection) {}, "")
	if found.TrueSavingUSD != 56.06 || found.SavingUSD != 56.06 {
		t.Errorf("want the saving of one move: %+v", found)
	}
}

func TestScanWithoutTheRightToCommitmentsClaimsNoSaving(t *testing.T) {
	o := newOperator(t, twoOversized, 0)
	o.AddFault(scenario.Fault{Action: "savingsplans:DescribeSavingsPlans", Error: "AccessDeniedException"})
	found := o.scanned(func(*connection) {}, "")
	if found.TrueSavingUSD != 0 || found.SavingUSD != 112.12 {
		t.Errorf("want a saving at list prices only: %+v", found)
	}
	for _, f := range found.Findings {
		if f.Kind == scan.Oversized && f.CoverUnknown == "" {
			t.Errorf("the finding does not say that cover is unknown: %+v", f)
		}
	}
}

func TestScanSavesNothingByDeletingAReservedInstance(t *testing.T) {
	found := newOperator(t, `
duration: 1h
history: 15d
instances: [{id: $I1, type: m5.large, age: 60d, load: {cpu_pct: 0}}]
reservations: [{type: m5.large}]`, 0).scanned(func(*connection) {}, "")
	for _, f := range found.Findings {
		if f.Kind == scan.Zombie && (f.MonthlyUSD-f.TrueUSD()).Cents() == 70.08 {
			return
		}
	}
	t.Errorf("want a zombie whose instance is paid for anyway: %+v", found.Findings)
}
