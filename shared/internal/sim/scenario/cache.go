package scenario

import (
	"github.com/burstguard/burstguard/shared/internal/input/series"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// mostNodeCPU lets a node be asked for more than it has.
const mostNodeCPU = 10_000

// Cache is an ElastiCache cluster. The fields with JSON names also describe it at the end of a run.
type Cache struct {
	// Name is written cache/NAME everywhere else.
	Name string `yaml:"id" json:"id"`
	// Engine is empty for redis, and Nodes is zero for one.
	Engine    string            `yaml:"engine" json:"engine"`
	NodeType  resource.NodeType `yaml:"node_type" json:"node_type"`
	Nodes     int               `yaml:"nodes" json:"nodes"`
	Group     string            `yaml:"replication_group" json:"replication_group,omitempty"`
	Datastore string            `yaml:"global_datastore" json:"global_datastore,omitempty"`
	// Status is empty for available. Any other lasts.
	Status      string            `yaml:"status" json:"status"`
	PendingType resource.NodeType `yaml:"pending_node_type" json:"pending_node_type,omitempty"`
	// CreditBalance is nil for full.
	CreditBalance *float64      `yaml:"credit_balance_pct" json:"-"`
	Tags          resource.Tags `yaml:"tags" json:"tags"`
	Load          CacheLoad     `yaml:"load" json:"-"`
}

// CacheLoad is the demand on the cluster's last node. Any others are idle.
type CacheLoad struct {
	CPU Curve `yaml:"cpu_pct"`
	// EngineCPU is in percent of one thread. Memcached has none.
	EngineCPU  Curve `yaml:"engine_cpu_pct"`
	NetworkIn  Curve `yaml:"network_in_gbps"`
	NetworkOut Curve `yaml:"network_out_gbps"`
	Texture    `yaml:",inline"`
}

func (k *Cache) id() resource.ID { return resource.CacheID(k.Name) }

func (*Cache) metrics() []string {
	return []string{
		"CPUUtilization", "EngineCPUUtilization", "CPUCreditBalance",
		"NetworkBaselineUsageInPercentage", "NetworkBaselineUsageOutPercentage",
		"NetworkBandwidthInAllowanceExceeded", "NetworkBandwidthOutAllowanceExceeded",
		"NetworkPacketsPerSecondAllowanceExceeded", "NetworkConntrackAllowanceExceeded",
	}
}

func (k *Cache) check(c *checker, at string) {
	const mostNodes, mostGbps = 60, 1_000
	c.declare(at, k.id(), resource.KindCache, k.Tags, 0)
	if k.NodeType == "" {
		c.fail(at+".node_type", "is missing; name one, such as cache.t3.medium")
	}
	c.between(at+".nodes", float64(k.Nodes), 0, mostNodes)
	switch memcached := k.Engine == "memcached"; {
	case k.Nodes > 1 && !memcached:
		c.fail(at+".nodes", "only memcached has several; give several caches one replication_group instead")
	case k.Group != "" && memcached:
		c.fail(at+".replication_group", "memcached has none; leave it out")
	case k.Datastore != "" && k.Group == "":
		c.fail(at+".global_datastore", "needs a replication_group")
	}
	oneOf(c, at+".status", k.Status, "available", "creating", "modifying", "snapshotting")
	c.percent(at+".credit_balance_pct", k.CreditBalance)
	c.load(at+".load", []namedCurve{
		{"cpu_pct", &k.Load.CPU, mostNodeCPU, series.CPU, series.Percent},
		{"engine_cpu_pct", &k.Load.EngineCPU, mostNodeCPU, series.CPU, series.Percent},
		{"network_in_gbps", &k.Load.NetworkIn, mostGbps, series.NetworkIn, series.Gbps},
		{"network_out_gbps", &k.Load.NetworkOut, mostGbps, series.NetworkOut, series.Gbps},
	}, k.Load.Texture)
}
