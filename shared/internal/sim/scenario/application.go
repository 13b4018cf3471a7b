package scenario

// Work is a demand that an application's metric follows.
type Work string

// The kinds of work. CPU is in percent of the first type or class, and I/O in requests a second.
const (
	ServedCPU  Work = "served_cpu"
	UnmetCPU   Work = "unmet_cpu"
	ServedIOPS Work = "served_iops"
	UnmetIOPS  Work = "unmet_iops"
)

// ApplicationMetric is a metric that a workload publishes each minute: Base, plus Scale times the work that it follows.
type ApplicationMetric struct {
	// Namespace and Name are what a tag or a policy has to name.
	Namespace string `yaml:"namespace"`
	Name      string `yaml:"name"`
	// Dimensions take @id in a value, as the settings' do.
	Dimensions map[string]string `yaml:"dimensions"`
	// Follows is served work for a throughput, and unmet work for a latency.
	Follows Work `yaml:"follows"`
	// Base is its value while there is none of that work.
	Base float64 `yaml:"base"`
	// Scale is nil for 1.
	Scale *float64 `yaml:"scale"`
}

func (c *checker) applicationMetrics(list string, metrics []ApplicationMetric) {
	const largest = 1e12
	for i, m := range metrics {
		at := item(list, i)
		if m.Namespace == "" || m.Name == "" || m.Follows == "" {
			c.fail(at, "needs all of namespace, name and follows, as in {namespace: Shop, name: Orders, follows: %s}",
				ServedCPU)
		}
		oneOf(c, at+".follows", m.Follows, ServedCPU, UnmetCPU, ServedIOPS, UnmetIOPS)
		c.between(at+".base", m.Base, 0, largest)
		if m.Scale != nil {
			c.between(at+".scale", *m.Scale, 0, largest)
		}
	}
}
