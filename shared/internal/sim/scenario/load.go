package scenario

import (
	"cmp"
	"math"
	"sort"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/burstguard/burstguard/shared/internal/input/series"
	"github.com/burstguard/burstguard/shared/internal/input/yamlfile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// InstanceLoad is the demand on an instance. Percentages are of the type that it starts with.
type InstanceLoad struct {
	CPU Curve `yaml:"cpu_pct"`
	// Memory is empty for 40.
	Memory     Curve `yaml:"memory_pct"`
	NetworkIn  Curve `yaml:"network_in_gbps"`
	NetworkOut Curve `yaml:"network_out_gbps"`
	// Packets are per second, both ways together.
	Packets     Curve `yaml:"packets"`
	Connections Curve `yaml:"connections"`
	// Flow sends all traffic in a single flow, and Gateway through an internet gateway.
	Flow    bool `yaml:"network_flow"`
	Gateway bool `yaml:"network_gateway"`
	Texture `yaml:",inline"`
}

// VolumeLoad is the demand on a volume, as either IOPS or Throughput.
type VolumeLoad struct {
	IOPS       Curve `yaml:"iops"`
	Throughput Curve `yaml:"throughput_mibps"`
	// IOKiB is the size of a request. Zero is 16, or with Throughput the largest that counts as one I/O.
	IOKiB float64 `yaml:"io_kib"`
	// ReadPct is nil for half.
	ReadPct *float64 `yaml:"read_pct"`
	// Burstiness is the share of each minute in which the I/O happens. Zero is all of it.
	Burstiness float64 `yaml:"burstiness"`
	Texture    `yaml:",inline"`
}

// IOBytes is the size of a request on a volume of that type.
func (l VolumeLoad) IOBytes(kind resource.VolumeType) float64 {
	usual := 256.0
	if len(l.Throughput.Steps) == 0 {
		usual = 16
	} else if kind.HDD() {
		usual = 1024
	}
	return 1024 * cmp.Or(l.IOKiB, usual)
}

// Texture is how demand behaves. On a load it applies to all its curves.
type Texture struct {
	// Queued makes unmet demand wait rather than be dropped.
	Queued bool `yaml:"queued"`
	// Noise is the standard deviation of each minute's demand, as a share of it.
	Noise float64 `yaml:"noise"`
}

// Step is a value that holds from a time on.
type Step struct {
	At    Duration `yaml:"at"`
	Value float64  `yaml:"value"`
}

// Curve is demand over time. The zero value is idle.
type Curve struct {
	// Steps are in order, and demand is zero before the first.
	Steps []Step `yaml:"steps"`
	// Every repeats the steps, before the start too.
	Every Duration `yaml:"every"`
	// CSV names a series file, relative to the scenario, whose first point is at the start.
	CSV string `yaml:"csv"`
	// Estimated is for how long a limit hid the demand, so that the steps are an estimate. It changes no run.
	Estimated Duration `yaml:"estimated"`
	Texture   `yaml:",inline"`
}

// Constant is demand that never changes.
func Constant(value float64) Curve { return Curve{Steps: []Step{{Value: value}}} }

// UnmarshalYAML implements yaml.Unmarshaler, for a number, a list of steps or the full form.
func (c *Curve) UnmarshalYAML(node *yaml.Node) error {
	switch node.Kind {
	case yaml.ScalarNode:
		*c = Constant(0)
		return yamlfile.DecodeNode(node, &c.Steps[0].Value)
	case yaml.SequenceNode:
		return yamlfile.DecodeNode(node, &c.Steps)
	default:
		type fullForm Curve
		return yamlfile.DecodeNode(node, (*fullForm)(c))
	}
}

// At returns the demand at a time counted from the start, and a later time before which it does not change. Before
// the start, a curve that does not repeat has its value at the start.
func (c *Curve) At(t time.Duration) (value float64, until time.Duration) {
	var cycle time.Duration
	until = math.MaxInt64
	if every := time.Duration(c.Every); every > 0 {
		cycle = t - (t%every+every)%every
		until = cycle + every
	}
	within := Duration(max(t-cycle, 0))
	next := sort.Search(len(c.Steps), func(i int) bool { return c.Steps[i].At > within })
	if next > 0 {
		value = c.Steps[next-1].Value
	}
	if next < len(c.Steps) {
		until = cycle + time.Duration(c.Steps[next].At)
	}
	return value, until
}

// namedCurve is a curve with its key, the most that it may hold, and what a series file is read as.
type namedCurve struct {
	key      string
	curve    *Curve
	most     float64
	quantity series.Quantity
	unit     series.Unit
}

func (l *InstanceLoad) curves() []namedCurve {
	return []namedCurve{
		{"cpu_pct", &l.CPU, 1e5, series.CPU, series.Percent},
		{"memory_pct", &l.Memory, 100, series.Memory, series.Percent},
		{"network_in_gbps", &l.NetworkIn, 1e4, series.NetworkIn, series.Gbps},
		{"network_out_gbps", &l.NetworkOut, 1e4, series.NetworkOut, series.Gbps},
		{"packets", &l.Packets, 1e10, series.Packets, series.OpsPerSecond},
		{"connections", &l.Connections, 1e10, series.Connections, ""},
	}
}

func (l *VolumeLoad) curves() []namedCurve {
	return []namedCurve{
		{"iops", &l.IOPS, 1e8, series.IOPS, series.OpsPerSecond},
		{"throughput_mibps", &l.Throughput, 1e6, series.Throughput, series.MiBps},
	}
}
