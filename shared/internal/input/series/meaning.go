package series

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Quantity is what a series is read as.
type Quantity string

// The quantities.
const (
	CPU         Quantity = "CPU use"
	Memory      Quantity = "memory use"
	NetworkIn   Quantity = "traffic received"
	NetworkOut  Quantity = "traffic sent"
	Packets     Quantity = "packets"
	Connections Quantity = "connections"
	IOPS        Quantity = "I/O operations"
	Throughput  Quantity = "disk throughput"
)

// Unit is what a file's values count.
type Unit string

// The units. Those per period are CloudWatch's sums.
const (
	Percent Unit = "percent"
	// Ratio is from 0 to 1, and is returned as Percent.
	Ratio          Unit = "ratio"
	Gbps           Unit = "gbps"
	Mbps           Unit = "mbps"
	MiBps          Unit = "mibps"
	BytesPerSecond Unit = "bytes-per-second"
	BytesPerPeriod Unit = "bytes-per-period"
	OpsPerSecond   Unit = "ops-per-second"
	OpsPerPeriod   Unit = "ops-per-period"
)

// PerPeriod reports whether a value is a total over the time between two samples.
func (u Unit) PerPeriod() bool { return u == BytesPerPeriod || u == OpsPerPeriod }

// quantities has the metrics that measure each, and the phrases by which a label names it.
var quantities = map[Quantity]struct {
	metrics string
	phrases []string
}{
	CPU:    {"CPUUtilization", []string{"cpu", "cpuutilization", "processor"}},
	Memory: {"mem_used_percent", []string{"mem", "memory", "ram", "swap"}},
	NetworkIn: {"NetworkIn", []string{
		"network in", "networkin", "net in", "bytes in", "received", "recv", "rx", "inbound", "ingress",
	}},
	NetworkOut: {"NetworkOut", []string{
		"network out", "networkout", "net out", "bytes out", "transmitted", "sent", "tx", "outbound", "egress",
	}},
	Packets:     {"NetworkPacketsIn plus NetworkPacketsOut", []string{"packets", "pps"}},
	Connections: {"a count of connections", []string{"connections", "conntrack"}},
	IOPS:        {"VolumeReadOps plus VolumeWriteOps", []string{"iops", "ops"}},
	Throughput: {"VolumeReadBytes plus VolumeWriteBytes", []string{
		"read bytes", "write bytes", "disk", "avg throughput",
	}},
}

// notLoad are words that name spare capacity or health. A series with one in its label is not a load.
var notLoad = []string{
	"idle", "steal", "iowait", "free", "available", "credit", "credits", "balance", "surplus", "cpucreditbalance",
	"cpuidle", "latency", "queue length", "read time", "write time", "exceeded", "status check", "provisioned", "cores",
	"load average", "throughput percentage",
}

// unsupportedUnits name units in which no series can be read.
var unsupportedUnits = []string{
	"kbps", "kbit", "kilobits", "kb", "kib", "kilobytes", "gb", "gib", "gigabytes", "bits",
	"mhz", "ghz", "seconds", "milliseconds",
}

// unitWords has the phrases that state a unit, the more exact first, and the units that each allows.
var unitWords = []struct {
	phrases []string
	fits    []Unit
}{
	{[]string{"%", "percent", "pct"}, []Unit{Percent}},
	{[]string{"gbps", "gbit", "gigabits"}, []Unit{Gbps}},
	{[]string{"mbps"}, []Unit{Mbps, MiBps}},
	{[]string{"mbit", "megabits"}, []Unit{Mbps}},
	{[]string{"mibps", "mib", "mb", "megabytes"}, []Unit{MiBps}},
	{unsupportedUnits, nil},
	{[]string{"bytes/s", "bytes/sec", "bytes/second", "bytes per second", "bytes per sec"}, []Unit{BytesPerSecond}},
	{[]string{"bytes"}, []Unit{BytesPerSecond, BytesPerPeriod}},
	{[]string{"iops", "ops/s", "count/second"}, []Unit{OpsPerSecond}},
	{[]string{"count"}, []Unit{OpsPerSecond, OpsPerPeriod}},
}

var (
	// Text outside the label may say anything, so only CloudWatch's exact spellings count there.
	cloudWatchMetric = regexp.MustCompile(`\b(?:CPU|Network|Volume|EBS|Disk|Burst|StatusCheck)[A-Z]\w+`)
	cloudWatchStat   = regexp.MustCompile(`\b(?:Average|Maximum|Minimum|Sum|SampleCount)\b`)
	cloudWatchUnit   = regexp.MustCompile(
		`^(?:Percent|(?:Count|Bytes|Bits|(?:Kilo|Mega|Giga)(?:bytes|bits))(?:/Second)?|Seconds|Milliseconds)$`)
	// counter matches the metrics of which each datapoint is a total since the last.
	counter = regexp.MustCompile(`^(?:Network(?:Packets)?(?:In|Out)|(?:Volume|EBS|Disk)(?:Read|Write)(?:Ops|Bytes))$`)

	statisticWord = regexp.MustCompile(` (average|avg|mean|median|maximum|max|minimum|sum|sample count|p\d\d?|tm\d\d) `)
	lowPercentile = regexp.MustCompile(`^p[0-4]?\d$`)
	wordStart     = regexp.MustCompile(`([a-z]{2})([A-Z])|([A-Z]{2})([A-Z][a-z]{2})`)
	notWord       = regexp.MustCompile(`[^a-z0-9%/]+`)
)

// words is a label in lower case, with a space around each word.
type words string

func wordsOf(label string) words {
	text := strings.ToLower(wordStart.ReplaceAllString(label, "$1$3 $2$4"))
	return words(notWord.ReplaceAllString(" "+strings.ReplaceAll(text, "%", " % ")+" ", " "))
}

// first returns the first of the phrases that is there, or nothing.
func (w words) first(phrases []string) string {
	for _, phrase := range phrases {
		if strings.Contains(string(w), " "+phrase+" ") || strings.Contains(string(w), " "+phrase+"/") {
			return phrase
		}
	}
	return ""
}

// description is what a file says of the series that was read.
type description struct {
	label string
	// unit is CloudWatch's name for it, if the file has one.
	unit string
	// around is the other text that goes with the series: titles, full labels and the words in its rows.
	around string
}

func (r *reader) describe(c column, around ...string) {
	const longest = 1000
	around = slices.Concat(c.aliases, around)
	if r.prometheus {
		c.label = strings.TrimSpace(c.withoutHost())
	}
	text := strings.Join(around, " ")
	r.about = description{label: c.label[:min(len(c.label), longest)], around: text[:min(len(text), longest)]}
	if i := slices.IndexFunc(around, cloudWatchUnit.MatchString); i >= 0 {
		r.about.unit = around[i]
	}
}

// checkMeaning warns if the file says that it holds something other than what it is read as.
func (r *reader) checkMeaning(points []resource.Point, inPercent bool) {
	if r.opts.Quantity == "" {
		return
	}
	metric := cloudWatchMetric.FindString(r.about.label + " " + r.about.around)
	if name := cmp.Or(metric, r.about.label); !r.opts.Quantity.fits(wordsOf(name)) {
		r.warnf(0, "%.80q does not look like %s, but is read as that, so the result may be wrong; export %s",
			name, r.opts.Quantity, quantities[r.opts.Quantity].metrics)
		return
	}
	r.checkStatistic()
	r.checkUnit(metric)
	if !r.sides && !r.opts.Added {
		r.checkReadsAndWrites(metric)
	}
	highest := 0.0
	for _, point := range points {
		highest = max(highest, point.Value)
	}
	unitKnown := inPercent || r.about.unit != "" || r.opts.UnitGiven
	if r.opts.Unit == Percent && highest > 0 && highest <= 1 && !unitKnown && !r.prometheus {
		r.warnf(0, "no value is above 1, and they are read as percent, so the highest is %g%%; "+
			"if they are fractions, multiply them by 100, or give backtest --cpu-unit ratio", highest)
	}
}

func (q Quantity) fits(name words) bool {
	if name.first(notLoad) != "" || (q != Packets && name.first(quantities[Packets].phrases) != "") {
		return false
	}
	if name.first(quantities[q].phrases) != "" {
		return true
	}
	for _, other := range quantities {
		if name.first(other.phrases) != "" {
			return false
		}
	}
	return true
}

func (r *reader) checkStatistic() {
	named := cloudWatchStat.FindString(r.about.label + " " + r.about.around)
	found := statisticWord.FindStringSubmatch(string(wordsOf(cmp.Or(named, r.about.label))))
	if found == nil {
		return
	}
	named = cmp.Or(named, found[1])
	switch statistic, unit := found[1], r.opts.Unit; {
	case unit.PerPeriod() && statistic != "sum":
		r.warnf(0, "the statistic is %s, but %s needs Sum; any other covers one datapoint of the period, "+
			"so the load is understated, often fivefold; export Sum", named, unit)
	case statistic == "sum" && unit == Percent, statistic == "minimum", statistic == "sample count",
		lowPercentile.MatchString(statistic):
		r.warnf(0, "the statistic is %s, which is not the load; "+
			"export Average for a percentage or a rate, and Sum for bytes or operations", named)
	}
}

// checkReadsAndWrites warns of a disk's reads without its writes, or the reverse: its limits count both.
func (r *reader) checkReadsAndWrites(metric string) {
	for has, lacks := range map[string]string{"Read": "write", "Write": "read"} {
		if counter.MatchString(metric) && strings.Contains(metric, has) &&
			!strings.Contains(strings.ToLower(r.about.label), lacks) {
			r.warnf(0, "%s alone leaves out the %ss, so the load is understated; export %s",
				metric, lacks, quantities[r.opts.Quantity].metrics)
		}
	}
}

func (r *reader) checkUnit(metric string) {
	var stated string
	var fits []Unit
	said := wordsOf(cmp.Or(r.about.unit, r.about.label))
	for _, u := range unitWords {
		stated, fits = said.first(u.phrases), u.fits
		if stated != "" {
			break
		}
	}
	unit := r.opts.Unit
	statesRate := stated != "" && !slices.ContainsFunc(fits, Unit.PerPeriod)
	switch {
	case unit == "":
	case counter.MatchString(metric) && !statesRate && !unit.PerPeriod():
		r.warnf(0, "CloudWatch's %s is a total for each period, but is read as %s; "+
			"convert it, or give backtest its Sum and a unit per period", metric, unit)
	case stated != "" && !slices.Contains(fits, unit):
		r.warnf(0,
			"the file gives its unit as %s, but is read as %s; convert it, or name the unit with backtest's unit flag",
			cmp.Or(r.about.unit, stated), unit)
	}
}
