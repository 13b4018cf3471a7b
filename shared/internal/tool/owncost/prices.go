package owncost

import "github.com/burstguard/burstguard/shared/internal/model/resource"

// Meter is something that AWS bills by.
type Meter string

// The meters.
const (
	AlarmMetrics  Meter = "alarm metrics"
	MetricReads   Meter = "metric reads"
	CustomMetrics Meter = "custom metrics"
	Dashboards    Meter = "dashboards"
	LogGB         Meter = "GB of logs"
	Invocations   Meter = "invocations"
	GBSeconds     Meter = "GB-seconds"
	QueueRequests Meter = "queue requests"
	Transitions   Meter = "transitions"
	TableReads    Meter = "read units"
	TableWrites   Meter = "write units"
)

// Basis says what an estimate rests on.
const Basis = "List prices in us-east-1 for a 730-hour month; docs/guides/money.md says what is left out"

// prices are for one unit, with the units that an account gets free each month. They are second-hand: from AWS's
// Price List as a third party recorded it in November 2026, and CloudWatch's from 2026 articles that quote its pricing
// page. The free amounts have not been checked against AWS's own pages.
var prices = map[Meter]struct {
	unit resource.USD
	free float64
}{
	AlarmMetrics:  {0.10, 10},
	MetricReads:   {0.01 / 1000, 0},
	CustomMetrics: {0.30, 10},
	Dashboards:    {3, 3},
	LogGB:         {0.50, 5},
	Invocations:   {0.20 / 1e6, 1e6},
	GBSeconds:     {0.0000133334, 400_000},
	QueueRequests: {0.40 / 1e6, 1e6},
	Transitions:   {0.025 / 1000, 4000},
	TableReads:    {0.125 / 1e6, 0},
	TableWrites:   {0.625 / 1e6, 0},
}
