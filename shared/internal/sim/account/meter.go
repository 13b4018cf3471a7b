package account

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
)

// List prices in us-east-1, for one of each. They are kept apart from the estimate's, which is tested against them.
const (
	alarmMetricHourUSD  = 0.10 / resource.HoursPerMonth
	customMetricHourUSD = 0.30 / resource.HoursPerMonth
	metricReadUSD       = 0.01 / 1000
	invocationUSD       = 0.20 / 1e6
	gbSecondUSD         = 0.0000133334
	readUnitUSD         = 0.125 / 1e6
	writeUnitUSD        = 0.625 / 1e6
	transitionUSD       = 0.025 / 1000
	queueRequestUSD     = 0.40 / 1e6
)

const (
	// invocationTakes is assumed of each invocation, on top of the latency of its calls and its waits.
	invocationTakes = 50 * time.Millisecond
	// DynamoDB bills reads by 4 KB and writes by 1 KB. rowOverhead is a row's attribute names, revision and token.
	readUnitBytes, writeUnitBytes, rowOverhead = 4096, 1024, 100
)

// OwnUse is what burstguard's functions have used, in the units that AWS bills.
type OwnUse struct {
	// AlarmMetricHours are of the alarms that the functions made. The template's own alarms are left out.
	AlarmMetricHours  float64 `json:"alarm_metric_hours"`
	MetricsRead       int     `json:"metrics_read"`
	Invocations       int     `json:"invocations"`
	GBSeconds         float64 `json:"gb_seconds"`
	LedgerReadUnits   float64 `json:"ledger_read_units"`
	LedgerWriteUnits  float64 `json:"ledger_write_units"`
	StateTransitions  int     `json:"state_transitions"`
	QueueRequests     int     `json:"queue_requests"`
	CustomMetricHours int     `json:"custom_metric_hours"`
}

// Cost is its list price, with no free tier.
func (u OwnUse) Cost() resource.USD {
	return resource.USD(u.AlarmMetricHours*alarmMetricHourUSD + float64(u.MetricsRead)*metricReadUSD +
		float64(u.Invocations)*invocationUSD + u.GBSeconds*gbSecondUSD +
		u.LedgerReadUnits*readUnitUSD + u.LedgerWriteUnits*writeUnitUSD +
		float64(u.StateTransitions)*transitionUSD + float64(u.QueueRequests)*queueRequestUSD +
		float64(u.CustomMetricHours)*customMetricHourUSD)
}

// Meter counts what burstguard uses as it happens.
type Meter struct {
	used    OwnUse
	running time.Duration
	alarms  map[string]billedAlarm
	// customHours has the last hour in which each custom metric was written.
	customHours map[string]time.Time
}

type billedAlarm struct {
	metrics int
	since   time.Time
}

// metricHours counts an hour that has begun as whole.
func (b billedAlarm) metricHours(now time.Time) float64 {
	return float64(b.metrics) * math.Ceil(now.Sub(b.since).Hours())
}

// Used is the total so far, for functions of that much memory.
func (m *Meter) Used(now time.Time, memoryMiB int) OwnUse {
	used := m.used
	for _, name := range slices.Sorted(maps.Keys(m.alarms)) {
		used.AlarmMetricHours += m.alarms[name].metricHours(now)
	}
	used.GBSeconds = m.running.Seconds() * float64(memoryMiB) / 1024
	return used
}

// Invoked counts an invocation. Its calls add their own time.
func (m *Meter) Invoked() {
	m.used.Invocations++
	m.running += invocationTakes
}

// Ran counts time that a function spent waiting.
func (m *Meter) Ran(d time.Duration) { m.running += d }

// Transitioned counts states that the state machine entered.
func (m *Meter) Transitioned(states int) { m.used.StateTransitions += states }

// Queued counts requests to SQS.
func (m *Meter) Queued(requests int) { m.used.QueueRequests += requests }

// WroteMetric counts a custom metric, which is billed for each hour in which it is written.
func (m *Meter) WroteMetric(series string, now time.Time) {
	if m.customHours == nil {
		m.customHours = map[string]time.Time{}
	}
	if hour := now.Truncate(time.Hour); !m.customHours[series].Equal(hour) {
		m.customHours[series] = hour
		m.used.CustomMetricHours++
	}
}

func (m *Meter) putAlarm(in *cloudwatch.PutMetricAlarmInput, now time.Time) {
	name, metrics := *in.AlarmName, max(countMetrics(in.Metrics), 1)
	if m.alarms == nil {
		m.alarms = map[string]billedAlarm{}
	}
	if m.alarms[name].metrics != metrics {
		m.deleteAlarm(name, now)
		m.alarms[name] = billedAlarm{metrics, now}
	}
}

func (m *Meter) deleteAlarm(name string, now time.Time) {
	if billed, exists := m.alarms[name]; exists {
		m.used.AlarmMetricHours += billed.metricHours(now)
		delete(m.alarms, name)
	}
}

func countMetrics(queries []types.MetricDataQuery) (metrics int) {
	for i := range queries {
		if queries[i].MetricStat != nil {
			metrics++
		}
	}
	return metrics
}

func rowBytes(item ledger.Item) int {
	return len(item.Partition) + len(item.Sort) + len(item.Body) + rowOverhead
}

func units(bytes, unitBytes int) float64 { return float64(max((bytes+unitBytes-1)/unitBytes, 1)) }

// readItems counts one strongly consistent read or query.
func (m *Meter) readItems(items ...ledger.Item) {
	bytes := 0
	for _, item := range items {
		bytes += rowBytes(item)
	}
	m.used.LedgerReadUnits += units(bytes, readUnitBytes)
}

// readIndex counts a query of an index of keys, which is eventually consistent and so half the price.
func (m *Meter) readIndex(keys []ledger.Key) {
	bytes := 0
	for _, key := range keys {
		bytes += rowBytes(ledger.Item{Key: key})
	}
	m.used.LedgerReadUnits += units(bytes, readUnitBytes) / 2
}

// writeItems counts a commit, whether or not its conditions hold. A transaction costs double, and an item that is due
// is also written to the index.
func (m *Meter) writeItems(items []ledger.Item) {
	for _, item := range items {
		written := units(rowBytes(item), writeUnitBytes)
		if len(items) > 1 {
			written *= 2
		}
		if !item.DueAt.IsZero() {
			written++
		}
		m.used.LedgerWriteUnits += written
	}
}
