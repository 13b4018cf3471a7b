// Package owncost estimates what a stack itself costs in an ordinary month. It makes no calls.
package owncost

import (
	"maps"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/family"
	"github.com/burstguard/burstguard/shared/internal/family/ec2"
	"github.com/burstguard/burstguard/shared/internal/family/quota"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/catalog/typetable"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// How often things run in a month.
const (
	hours  = float64(resource.HoursPerMonth)
	rounds = hours * 12
	audits = hours / 6
	checks = hours * float64(time.Hour/casefile.CheckEvery)
	days   = hours / 24
	// Under a maximum concurrency, Lambda keeps five 20-second polls open on an idle queue.
	pollsPerQueue = 5 * hours * 180
)

// What each run takes of the ledger. A test holds these against the simulator's meter.
const (
	readsPerRound = 4.5
	readsPerHour  = 3
	readsPerLook  = 4
	// writesPerLook includes the search for savings.
	writesPerLook = 3
	// historyWritesPerLook keep a steady load's history. One that varies packs less well, and takes more.
	historyWritesPerLook = 5
	// cacheWritesPerWeek renew the instance types and prices that all subjects share.
	cacheWritesPerWeek = 60
	// bytesPerWatch is what each subject adds to the listing of every round, which is billed by 4 KB.
	bytesPerWatch = 400
)

// A case is an online fix. A custom metric is billed only for the hours in which it is written.
const (
	stepsPerCase       = 3
	transitionsPerStep = 4
	metricsPerCase     = 3
)

// Run times and log sizes are assumptions, since nothing has been timed on Lambda. A round's follow the simulator's.
const (
	secondsPerRound = 1.4
	// secondsPerFleetRound is what a round adds once anything is enrolled.
	secondsPerFleetRound = 0.4
	secondsPerLook       = 2
	secondsPerCheck      = 0.025
	secondsPerSweep      = 30
	logBytesPerRun       = 1000
)

// Item is one line of an estimate.
type Item struct {
	What       string       `json:"what"`
	Quantity   float64      `json:"quantity"`
	Meter      Meter        `json:"unit"`
	UnitUSD    resource.USD `json:"unit_usd"`
	MonthlyUSD resource.USD `json:"monthly_usd"`
}

// Items are the lines of an estimate.
type Items []Item

func (items *Items) add(what string, quantity float64, meter Meter) {
	if quantity > 0 {
		price := prices[meter].unit
		*items = append(*items, Item{what, quantity, meter, price, price * resource.USD(quantity)})
	}
}

// Quantities sums the items by meter.
func (items Items) Quantities() map[Meter]float64 {
	sums := map[Meter]float64{}
	for _, item := range items {
		sums[item.Meter] += item.Quantity
	}
	return sums
}

// MonthlyUSD is the total at list prices.
func (items Items) MonthlyUSD() resource.USD {
	var total resource.USD
	for _, item := range items {
		total += item.MonthlyUSD
	}
	return total
}

// PastFreeTierUSD is the total in an account where nothing else uses AWS's free tier.
func (items Items) PastFreeTierUSD() resource.USD {
	var total resource.USD
	sums := items.Quantities()
	for _, meter := range slices.Sorted(maps.Keys(sums)) {
		total += prices[meter].unit * resource.USD(max(sums[meter]-prices[meter].free, 0))
	}
	return total
}

// Stack is what a deployment costs with nothing enrolled.
func Stack(s *settings.Settings) Items {
	var items Items
	footprint, runs := s.Footprint(), rounds+days
	quotaMetrics, auditWrites := 0.0, 0.0
	if s.QuotaMode() != settings.Off {
		auditWrites = 2 * audits
		for _, id := range quota.Watched(s.Quotas) {
			covered, builtIn := quota.Find(id)
			if _, metered := covered.Probe(); metered || !builtIn {
				quotaMetrics++
			}
		}
	}
	items.add("Dashboard, unless it is left out", float64(footprint.Dashboards), Dashboards)
	items.add("Alarms on burstguard itself", float64(footprint.AlarmMetrics), AlarmMetrics)
	items.add("Alarms on vCPU quotas", float64(len(s.UsageAlarms(settings.Stack{}))), AlarmMetrics)
	items.add("Lambda's polling of the queues", float64(footprint.PolledQueues)*pollsPerQueue, QueueRequests)
	items.add("Patrols and sweeps", runs, Invocations)
	items.add("Their run time", (rounds*secondsPerRound+days*secondsPerSweep)*gigabytes(footprint), GBSeconds)
	items.add("Their logs", runs*logBytesPerRun/1e9, LogGB)
	items.add("Quota audits", quotaMetrics*audits, MetricReads)
	items.add("Reading the ledger", rounds*readsPerRound+hours*readsPerHour, TableReads)
	items.add("Writing the ledger", 2*days+auditWrites, TableWrites)
	items.add("One case a day: steps", days*stepsPerCase*transitionsPerStep, Transitions)
	items.add("One case a day: outcomes", days*metricsPerCase/hours, CustomMetrics)
	return items
}

func gigabytes(footprint settings.Footprint) float64 { return float64(footprint.MemoryMiB) / 1024 }

// WhileFar splits rules into those that have an alarm and those that are read in batches, while no limit is near.
func WhileFar(s *settings.Settings, rules []resource.AlarmRule) (alarms, batched []resource.AlarmRule) {
	for _, rule := range rules {
		switch {
		case !s.Alarms.Own():
		case rule.Batched && s.Alarms == settings.AlarmsManaged:
			batched = append(batched, rule)
		default:
			alarms = append(alarms, rule)
		}
	}
	return alarms, batched
}

// Fleet is what watching the subjects adds, given the alarms that are kept for them and the limits that are batched.
func Fleet(
	s *settings.Settings, subjects []diagnose.Observation, alarms, batched []resource.AlarmRule,
	families ...family.Standalone,
) Items {
	var items Items
	alarmMetrics, probes := 0, 0
	for _, alarm := range alarms {
		alarmMetrics += len(alarm.Probes)
	}
	checkedMetrics := map[resource.ProbeKey]bool{}
	for _, rule := range batched {
		for _, probe := range slices.Concat(rule.FirstRead(), rule.Exceeded) {
			checkedMetrics[probe.Key()] = true
		}
	}
	subjectChecks := 0.0
	for _, o := range subjects {
		if s.Alarms == settings.AlarmsManaged && o.InUse() {
			subjectChecks += checks
		}
		history, recent := probesOf(o, families)
		probes += len(history) + len(recent)
	}
	looks := float64(len(subjects)) * days
	items.add("Alarms", float64(alarmMetrics), AlarmMetrics)
	items.add("Checks of the limits that have no alarm", float64(len(checkedMetrics))*checks, MetricReads)
	items.add("Daily forecast", float64(probes)*days, MetricReads)
	seconds := looks*secondsPerLook + subjectChecks*secondsPerCheck
	writes := looks*(writesPerLook+historyWritesPerLook) + subjectChecks
	if len(subjects) > 0 {
		seconds += rounds * secondsPerFleetRound
		writes += days / 7 * cacheWritesPerWeek
	}
	listings := float64(len(subjects)) * rounds * bytesPerWatch / 4096
	if fansOut(subjects) {
		listings = 0
		items = append(items, workers(s, float64(len(subjects)))...)
	}
	items.add("Their run time", seconds*gigabytes(s.Footprint()), GBSeconds)
	items.add("Reading the ledger", looks*readsPerLook+subjectChecks+listings, TableReads)
	items.add("Writing the ledger", writes, TableWrites)
	return items
}

func probesOf(o diagnose.Observation, families []family.Standalone) (history, recent []resource.Probe) {
	for _, f := range families {
		if slices.Contains(f.Kinds(), o.Subject.Kind()) {
			return f.Probes(o)
		}
	}
	if o.Instance != nil && !o.InUse() {
		return nil, nil
	}
	return diagnose.Probes(o, nil)
}

// ExampleName says what Example prices.
const ExampleName = "t3.large with two gp3 volumes"

// Example is what enrolling one ordinary instance adds.
func Example(s *settings.Settings) Items {
	spec, _ := typetable.Find("t3.large") // the table is built in, and a test prices this
	instance := resource.Instance{
		ID: "i-0", Type: spec.Name, CreditMode: resource.Standard, Platform: resource.Linux, State: resource.Running,
	}
	gp3 := resource.VolumeSpec{Type: resource.GP3, Size: 100, IOPS: 3000, Throughput: 125}
	o := diagnose.Observation{Subject: instance.ID, Instance: &instance, Type: spec, Volumes: []resource.Volume{
		{ID: "vol-1", Spec: gp3, AttachedTo: instance.ID}, {ID: "vol-2", Spec: gp3, AttachedTo: instance.ID},
	}}
	everything := func(resource.ID) bool { return true }
	alarms, batched := WhileFar(s, ec2.Rules{}.Alarms(o, diagnose.Thresholds(s.Thresholds), everything))
	return Fleet(s, []diagnose.Observation{o}, alarms, batched)
}
