package scenario

import (
	"cmp"

	"github.com/burstguard/burstguard/shared/internal/input/series"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// SearchDomain is an OpenSearch Service domain. The fields with JSON names also describe it at the end of a run.
type SearchDomain struct {
	// Name is written search/NAME everywhere else.
	Name string `yaml:"id" json:"id"`
	// Nodes is zero for one, and StorageType is empty for gp2.
	Engine      string              `yaml:"engine" json:"engine,omitempty"`
	NodeType    resource.NodeType   `yaml:"node_type" json:"node_type"`
	Nodes       int                 `yaml:"nodes" json:"nodes"`
	StorageType resource.VolumeType `yaml:"storage_type" json:"storage_type"`
	Size        resource.GiB        `yaml:"size_gib" json:"size_gib"`
	IOPS        resource.IOPS       `yaml:"iops" json:"iops,omitempty"`
	Throughput  resource.MiBps      `yaml:"throughput_mibps" json:"throughput_mibps,omitempty"`
	// BurstBalance is in percent. Nil is full.
	BurstBalance  *float64 `yaml:"burst_balance" json:"-"`
	CreditBalance *float64 `yaml:"credit_balance_pct" json:"-"`
	// Health is empty for green. Stuck means that a deployment is under way, and never ends.
	Health string        `yaml:"health" json:"health,omitempty"`
	Stuck  bool          `yaml:"stuck" json:"stuck,omitempty"`
	Tags   resource.Tags `yaml:"tags" json:"tags"`
	Load   SearchLoad    `yaml:"load" json:"-"`
}

// SearchLoad is the demand on each data node.
type SearchLoad struct {
	CPU  Curve `yaml:"cpu_pct"`
	IOPS Curve `yaml:"iops"`
	// IOKiB is the size of an I/O. Zero is 16.
	IOKiB   float64 `yaml:"io_kib"`
	Texture `yaml:",inline"`
}

// Spec is the domain's data nodes at the start.
func (d *SearchDomain) Spec() resource.SearchSpec {
	storage := resource.VolumeSpec{
		Type: cmp.Or(d.StorageType, resource.GP2), Size: d.Size, IOPS: d.IOPS, Throughput: d.Throughput,
	}
	return resource.SearchSpec{NodeType: d.NodeType, Nodes: max(d.Nodes, 1), Storage: storage}
}

func (d *SearchDomain) id() resource.ID { return resource.SearchDomainID(d.Name) }

func (*SearchDomain) metrics() []string {
	return []string{
		"CPUUtilization", "CPUCreditBalance", "BurstBalance", "ReadIOPS", "WriteIOPS", "ReadThroughput",
		"WriteThroughput", "IopsThrottle", "ThroughputThrottle", "ClusterStatus.red", "ClusterStatus.yellow",
	}
}

func (d *SearchDomain) check(c *checker, at string) {
	const mostNodes, mostGiB, mostIOPS, mostMiBps, mostKiB = 1002, 36_864, 1e6, 1e4, 256
	c.declare(at, d.id(), resource.KindSearchDomain, d.Tags, 0)
	if d.NodeType == "" {
		c.fail(at+".node_type", "is missing; name one, such as m6g.large.search")
	}
	c.between(at+".nodes", float64(d.Nodes), 0, mostNodes)
	oneOf(c, at+".storage_type", d.StorageType, resource.GP2, resource.GP3)
	c.between(at+".size_gib", float64(d.Size), 10, mostGiB)
	if d.StorageType != resource.GP3 && (d.IOPS != 0 || d.Throughput != 0) {
		c.fail(at, "only gp3 has iops and throughput_mibps; leave them out")
	}
	c.between(at+".iops", float64(d.IOPS), 0, mostIOPS)
	c.between(at+".throughput_mibps", float64(d.Throughput), 0, mostMiBps)
	c.percent(at+".burst_balance", d.BurstBalance)
	c.percent(at+".credit_balance_pct", d.CreditBalance)
	oneOf(c, at+".health", d.Health, "green", "yellow", "red")
	if d.Load.IOKiB != 0 {
		c.between(at+".load.io_kib", d.Load.IOKiB, 1, mostKiB)
	}
	c.load(at+".load", []namedCurve{
		{"cpu_pct", &d.Load.CPU, mostNodeCPU, series.CPU, series.Percent},
		{"iops", &d.Load.IOPS, mostIOPS, series.IOPS, series.OpsPerSecond},
	}, d.Load.Texture)
}
