package efs

import (
	"math"
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	// billSpan is how long elastic throughput is busy before its alarm fires.
	billSpan = 6 * time.Hour
	// billAlarmRate, kept up for billSpan, has the bill looked at at once.
	billAlarmRate = 5 * mib
)

// Rules diagnose and plan one file system.
type Rules struct{}

// Kinds implements family.Rules.
func (Rules) Kinds() []resource.Kind { return []resource.Kind{resource.KindFileSystem} }

// Alarms implements family.Rules.
func (Rules) Alarms(
	o diagnose.Observation, t diagnose.Thresholds, watched func(resource.ID) bool,
) []resource.AlarmRule {
	f := Of(o)
	if !watched(f.ID) {
		return nil
	}
	use := t.CeilingAlarm(f.ID, settings.FileSystemThroughput, f.ceiling(resource.Series{}), meteredBytes)
	if f.Spec.Mode == resource.Elastic {
		hours := int(billSpan.Hours())
		use.Description = "Elastic throughput has been busy for hours, which may cost more than provisioned."
		use.Period, use.Breaches, use.Periods = time.Hour, hours, hours
		use.Threshold = billAlarmRate * time.Hour.Seconds()
	}
	if !f.bursts() {
		return []resource.AlarmRule{use}
	}
	credits := f.burstBucket()
	balance := t.BalanceAlarm(f.ID, settings.FileSystemBurst, creditBalance, credits, lead, credits.Capacity)
	balance.Threshold, use.Threshold = roughly(balance.Threshold), roughly(use.Threshold)
	return []resource.AlarmRule{balance, use}
}

// roughly keeps two digits, so that a file system which grows by the hour does not have its alarms rewritten as often.
func roughly(threshold float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(threshold))-1)
	return math.Floor(threshold/unit) * unit
}

// Probes implements family.Rules.
func (Rules) Probes(o diagnose.Observation) (history, recent []resource.Probe) {
	history = resource.Probes(o.Subject, creditBalance, permitted, meteredBytes, readBytes, writeBytes, metadataBytes)
	return history, resource.Probes(o.Subject, creditBalance, meteredBytes)
}

// Diagnose implements family.Rules.
func (Rules) Diagnose(o diagnose.Observation) diagnose.Diagnosis {
	readings := diagnose.Diagnose(o)
	if r := throughputReading(readings); r != nil {
		watchBill(o, r)
	}
	return readings
}

// Verify implements family.Rules.
func (Rules) Verify(o diagnose.Observation, c *casefile.Case, since time.Time) (diagnose.Effect, string) {
	return diagnose.Verify(o, c, since)
}
