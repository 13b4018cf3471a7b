package cli

import (
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/burstguard/burstguard/shared/internal/input/series"
	"github.com/burstguard/burstguard/shared/internal/model/catalog/typetable"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/internal/tool/backtest"
	"github.com/burstguard/burstguard/shared/settings"
)

// seriesFlag is a flag that names a file of demand.
type seriesFlag struct {
	name, usage string
	quantity    series.Quantity
	prefer      []string
	unit        *series.Unit
	into        *backtest.Demand

	paths  []string
	column string
	hosts  []backtest.HostDemand
}

// setPath keeps every file of a disk's load, since those are added, and of any other series the last.
func (s *seriesFlag) setPath(path string) error {
	if s.quantity != series.IOPS && s.quantity != series.Throughput {
		s.paths = nil
	}
	if path != "" {
		s.paths = append(s.paths, path)
	}
	return nil
}

type backtestFlags struct {
	backtest.Input
	given func(flag string) bool

	typeName, column, settingsFile  string
	engine, host, platform, profile string
	multiAZ, livePrices             bool
	startBalance                    float64
	runTime                         *time.Duration
	series                          []*seriesFlag
	warnings                        []string
}

// backtestMemory is a soft limit, at which the collector stops letting the heap double. Under a cap of 1 GB on address
// space, Go's own reservations leave less than 300 MB for the heap.
const backtestMemory = 200 << 20

func (a *app) backtest() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backtest",
		Short: "Replay recorded demand and find the cheapest setup that carries it",
		Long: "Replay series of CPU, I/O and network demand through every bucket of an instance and a volume, and\n" +
			"find the cheapest compatible setup that is not throttled. A series is CSV, or the JSON of\n" +
			"`aws cloudwatch get-metric-data`, get-metric-statistics or Prometheus's query_range. A file with\n" +
			"many hosts gives a result for each. Types are built in, and so are prices without --live-prices." +
			backtestHelp,
		Example: `  burstguard backtest --type t3.large --credit-mode standard --start-balance 864 ` +
			`--cpu cpu.csv --html cpu.html
  burstguard backtest --type db.t3.medium --engine postgres --multi-az --cpu cpu.csv
  burstguard backtest --type t3.large --platform windows --cpu query_range.json --gaps stopped
  burstguard backtest --type c5.large --network-out bytes.csv --network-unit bytes-per-period
  burstguard backtest --volume-type gp2 --volume-size 100 --iops iops.csv --queued --run-time 3h`,
		Args: cobra.NoArgs,
	}
	f := &backtestFlags{given: cmd.Flags().Changed}
	f.register(cmd)
	asJSON, page := jsonFlag(cmd), htmlFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := f.checkCombination(); err != nil {
			return err
		}
		if err := f.setUp(a); err != nil {
			return err
		}
		memoryLimit := debug.SetMemoryLimit(-1) // a negative limit only reads it
		debug.SetMemoryLimit(min(memoryLimit, backtestMemory))
		defer debug.SetMemoryLimit(memoryLimit)
		if err := f.setUpPrices(cmd.Context(), a); err != nil {
			return err
		}
		if err := f.readSeries(a); err != nil {
			return err
		}
		fleet, err := f.replay()
		if err != nil {
			return err
		}
		if len(fleet.Hosts) > 1 {
			return emitWithPage(a, *asJSON, fleet, fleet.Print, page, fleet.Page)
		}
		result := fleet.Hosts[0].Result
		result.Warnings = f.warnings
		return emitWithPage(a, *asJSON, result, result.Print, page, result.Page)
	}
	return cmd
}

func (f *backtestFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.typeName, "type", "", "instance type or DB instance class, such as t3.large or db.t3.medium")
	flags.StringVar(&f.engine, "engine", "mysql", "a database's engine, as RDS names it")
	flags.BoolVar(&f.multiAZ, "multi-az", false, "the database is Multi-AZ")
	choiceFlag(cmd, &f.CreditMode, "credit-mode", "credit mode, if not the family's default",
		resource.Standard, resource.Unlimited)
	flags.Float64Var(&f.startBalance, "start-balance", 0, "CPU credits at the start; a full bucket if left out")
	choiceFlag(cmd, &f.Volume.Type, "volume-type", "EBS type",
		resource.GP2, resource.GP3, resource.IO1, resource.IO2, resource.ST1, resource.SC1)
	flags.IntVar((*int)(&f.Volume.Size), "volume-size", 0, "size in GiB")
	flags.IntVar((*int)(&f.Volume.IOPS), "volume-iops", 0, "provisioned IOPS of gp3 (3000 if left out), io1 or io2")
	flags.IntVar((*int)(&f.Volume.Throughput), "volume-throughput", 0, "provisioned MiB/s of gp3 (125 if left out)")

	f.registerPrices(cmd)

	cpu := new(series.Percent)
	network, iops, throughput := new(series.Gbps), new(series.OpsPerSecond), new(series.MiBps)
	f.series = []*seriesFlag{
		{
			name: "cpu", usage: "CPU use, in percent of the instance",
			quantity: series.CPU, prefer: []string{"cpu", "%"}, unit: cpu, into: &f.CPU,
		},
		{
			name: "network-in", usage: "traffic received",
			quantity: series.NetworkIn, prefer: []string{"networkin", "network_in", "received"}, unit: network,
			into: &f.NetworkIn,
		},
		{
			name: "network-out", usage: "traffic sent",
			quantity: series.NetworkOut, prefer: []string{"networkout", "network_out", "transmitted"}, unit: network,
			into: &f.NetworkOut,
		},
		{
			name: "iops", usage: "the volume's reads and writes; repeat it to add them",
			quantity: series.IOPS, prefer: []string{"ops"}, unit: iops, into: &f.IOPS,
		},
		{
			name: "throughput", usage: "the volume's throughput; repeat it to add reads and writes",
			quantity: series.Throughput, prefer: []string{"throughput", "bytes"}, unit: throughput, into: &f.Throughput,
		},
	}
	for _, s := range f.series {
		flags.Func(s.name, "`file` with a series of "+s.usage, s.setPath)
	}
	flags.StringVar(&f.column, "column", "", "header or number of the column to read in the first series")
	for _, s := range f.series[1:] {
		flags.StringVar(&s.column, s.name+"-column", "", "the same for --"+s.name)
	}
	flags.StringVar(&f.host, "host", "", "the one host to replay, of a file that has many")
	f.Gaps = backtest.Hold
	choiceFlag(cmd, &f.Gaps, "gaps", "what a time with no samples means", backtest.Hold, backtest.Stopped)
	choiceFlag(cmd, cpu, "cpu-unit", "unit", series.Percent, series.Ratio)
	choiceFlag(cmd, network, "network-unit", "unit",
		series.Gbps, series.Mbps, series.BytesPerSecond, series.BytesPerPeriod)
	choiceFlag(cmd, iops, "iops-unit", "unit", series.OpsPerSecond, series.OpsPerPeriod)
	choiceFlag(cmd, throughput, "throughput-unit", "unit", series.MiBps, series.BytesPerSecond, series.BytesPerPeriod)
	flags.Float64Var(&f.IOKiB, "io-kib", 0, "size of an I/O; 16 with --iops, 256 with --throughput, 1024 on HDD")
	flags.BoolVar(&f.Queued, "queued", false, "unmet demand waits, as a batch job's does")
	f.runTime = durationFlag(cmd, "run-time", settings.Default().TermsFor(nil).RunTime,
		"with --queued, how long a run may take")
	flags.StringVar(&f.settingsFile, "settings", "", "settings `file` whose instance_types, volumes and limits apply")
}

func (f *backtestFlags) checkCombination() error {
	if len(f.named()) == 0 {
		return badInput("name a series to replay with --cpu, --network-in, --network-out, --iops or --throughput")
	}
	for _, rule := range [][]string{ // a flag, and those of which it needs one
		{"cpu", "type"}, {"network-in", "type"}, {"network-out", "type"},
		{"credit-mode", "type"}, {"start-balance", "type"},
		{"iops", "volume-type", "type"}, {"throughput", "volume-type", "type"}, {"io-kib", "iops", "throughput"},
		{"volume-type", "volume-size"}, {"volume-type", "iops", "throughput"},
		{"volume-size", "volume-type"}, {"volume-iops", "volume-type"}, {"volume-throughput", "volume-type"},
		{"run-time", "queued"}, {"cpu-unit", "cpu"},
		{"platform", "type"}, {"hourly-usd", "type"}, {"profile", "live-prices"},
	} {
		if f.given(rule[0]) && !slices.ContainsFunc(rule[1:], f.given) {
			return badInput("--%s needs --%s", rule[0], strings.Join(rule[1:], " or --"))
		}
	}
	switch kind := f.Volume.Type; {
	case f.given("volume-iops") && !kind.Provisioned():
		return badInput("the IOPS of %s follow from its size; leave out --volume-iops", kind)
	case f.given("volume-throughput") && kind != resource.GP3:
		return badInput("only gp3 has a throughput of its own; leave out --volume-throughput")
	case (kind == resource.IO1 || kind == resource.IO2) && !f.given("volume-iops"):
		return badInput("--volume-type %s needs --volume-iops", kind)
	case f.given("io-kib") && !(f.IOKiB >= 0.5 && f.IOKiB <= 16_384):
		return badInput("--io-kib is %g; give the size of one I/O, from 0.5 to 16384 KiB", f.IOKiB)
	case *f.runTime == 0:
		return badInput("--run-time must be more than zero, as in 3h")
	}
	return nil
}

func (f *backtestFlags) setUp(a *app) (err error) {
	if err := f.setUpType(); err != nil {
		return err
	}
	if f.given("start-balance") {
		f.StartBalance = &f.startBalance
	}
	if (f.CreditMode != "" || f.StartBalance != nil) && !f.Type.Burstable {
		a.warn("%s has no CPU credits, so --credit-mode and --start-balance do not apply", f.Type.Name)
	}
	if f.Volume.Type == resource.GP3 {
		f.fillInGP3()
	}
	f.RunTime = *f.runTime
	f.Settings, err = loadSettings(f.settingsFile, a.stderr)
	return err
}

func findType(text string) (resource.InstanceType, error) {
	name := resource.TypeName(strings.ToLower(strings.TrimSpace(text)))
	if found, known := typetable.Find(name); known {
		return found, nil
	}
	var sizes []string
	for _, t := range typetable.Every() {
		if t.Name.Family() == name.Family() {
			sizes = append(sizes, string(t.Name))
		}
	}
	if len(sizes) > 0 {
		return resource.InstanceType{}, badInput("--type: there is no %q; its family has %s", text, report.Join(sizes))
	}
	return resource.InstanceType{}, badInput("--type: %q is not in the built-in table; write one like t3.large", text)
}
