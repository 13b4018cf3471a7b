package owncost

import (
	"math"
	"testing"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
	"github.com/burstguard/burstguard/shared/settings"
)

// simulate meters what a scenario uses in the week after its first day, scaled to a month.
func simulate(t *testing.T, text string) map[Meter]float64 {
	t.Helper()
	w := simtest.Start(t, "duration: 8d\n"+text)
	before, end := w.Until(resource.Day).OwnUse, w.Finish()
	if len(end.Cases)+len(end.Failures) > 0 {
		t.Fatalf("the run is not quiet: %v, %v", end.Cases, end.Failures)
	}
	const scale = days / 7
	after := end.OwnUse
	return map[Meter]float64{
		AlarmMetrics: (after.AlarmMetricHours - before.AlarmMetricHours) / (7 * 24),
		MetricReads:  scale * float64(after.MetricsRead-before.MetricsRead),
		Invocations:  scale * float64(after.Invocations-before.Invocations),
		GBSeconds:    scale * (after.GBSeconds - before.GBSeconds),
		TableReads:   scale * (after.LedgerReadUnits - before.LedgerReadUnits),
		TableWrites:  scale * (after.LedgerWriteUnits - before.LedgerWriteUnits),
	}
}

func TestTheEstimateAgreesWithTheSimulator(t *testing.T) {
	const example = `
instances: [{id: $I1, type: t3.large, credit_mode: standard, tags: $AUTO, load: {cpu_pct: 25}}]
volumes:
  - {id: $V1, type: gp3, size_gib: 100, attached_to: $I1, load: {iops: 200}}
  - {id: $V2, type: gp3, size_gib: 100, attached_to: $I1, load: {iops: 200}}`
	s, full := settings.Default(), settings.Default()
	full.Alarms = settings.AlarmsFull
	for name, c := range map[string]struct {
		scenario string
		estimate Items
	}{
		"nothing enrolled": {"", Stack(s)},
		ExampleName:        {example, append(Stack(s), Example(s)...)},
		"every alarm":      {"settings: {alarms: full}" + example, append(Stack(full), Example(full)...)},
	} {
		metered, estimated := simulate(t, c.scenario), c.estimate.Quantities()
		// The meter leaves out the template's alarms.
		estimated[AlarmMetrics] -= float64(s.Footprint().AlarmMetrics + len(s.UsageAlarms(settings.Stack{})))
		for meter, tolerance := range map[Meter]float64{
			AlarmMetrics: 0, Invocations: 0.01, MetricReads: 0.1, TableReads: 0.1, TableWrites: 0.1, GBSeconds: 0.1,
		} {
			t.Logf("%s: %s: estimated %.0f, metered %.0f", name, meter, estimated[meter], metered[meter])
			if math.Abs(estimated[meter]-metered[meter]) > tolerance*metered[meter] {
				t.Errorf("%s: %s: the estimate is off by more than %.0f%%", name, meter, 100*tolerance)
			}
		}
	}
}

func TestAnOnlineFixTakesNoMoreStepsThanEstimated(t *testing.T) {
	o := simtest.Run(t, `
duration: 3h
settings: {mode: auto}
instances: [{id: $I1, type: t3.large, credit_mode: standard, credit_balance: 0, tags: $AUTO, load: {cpu_pct: 90}}]`)
	if o.WantCases(simtest.I1, "cpu-credits unlimited resolved"); o.Steps > stepsPerCase {
		t.Errorf("it took %d steps", o.Steps)
	}
}

func TestTheSettingsDecideWhichAlarmsArePriced(t *testing.T) {
	s := settings.Default()
	if got := Example(s).MonthlyUSD(); got < 0.30 || got > 0.60 {
		t.Errorf("a %s costs %s, and the aim is $0.60", ExampleName, got)
	}
	s.Alarms = settings.AlarmsFull
	if got := Example(s).Quantities()[AlarmMetrics]; got != 14 {
		t.Errorf("%v alarm metrics are priced, want all 14", got)
	}
	s.Alarms = settings.AlarmsExisting
	if got := append(Stack(s), Example(s)...).Quantities()[AlarmMetrics]; got != float64(s.Footprint().AlarmMetrics) {
		t.Errorf("%v alarm metrics are priced, want only those on burstguard itself", got)
	}
}
