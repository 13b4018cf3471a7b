package settings_test

import (
	"strings"
	"testing"

	"github.com/burstguard/burstguard/shared/settings"
)

func TestTheMetricTagOverridesTheLastPolicyThatHasOne(t *testing.T) {
	s, err := settings.Parse("burstguard.yaml", []byte(`
policies:
  - {tags: {app: shop}, metric: {namespace: Shop, name: First, better: higher}}
  - {tags: {app: shop}, metric: {namespace: Shop, name: Orders, better: higher}}
  - {tags: {app: shop}, priority: 1}`))
	if err != nil {
		t.Fatal(err)
	}
	if m, err := s.MetricFor(map[string]string{"app": "shop"}); err != nil || m.Name != "Orders" || m.Statistic != "Average" {
		t.Errorf("by policy: %+v, %v", m, err)
	}
	m, err := s.MetricFor(map[string]string{"app": "shop", settings.TagMetric: "Shop Latency p99.9 lower Path=/a=b"})
	if err != nil || m.Name != "Latency" || m.Better != settings.Lower || m.Dimensions["Path"] != "/a=b" {
		t.Errorf("by tag: %+v, %v", m, err)
	}
	if m, err := s.MetricFor(map[string]string{settings.TagMode: "auto"}); m != nil || err != nil {
		t.Errorf("with neither: %+v, %v", m, err)
	}
}

func TestABadMetricIsExplained(t *testing.T) {
	for value, want := range map[string]string{
		"":                               "write the namespace",
		"Shop Orders Mean higher":        "not a statistic",
		"Shop Orders p101 higher":        "not a statistic",
		"Shop Orders p99":                "whether higher or lower is better",
		"Shop Orders lowr A=1":           `"lowr" is not a statistic`,
		"Shop Orders Sum up":             "better",
		"Shop Orders Sum higher Host":    "NAME=VALUE",
		"Shop Orders Sum higher Host=":   "missing or empty",
		"Shop Orders Sum higher A=1 A=2": "given twice",
		"Shop Orders Sum higher A={id}":  "@id",
		"Shop Größe Sum higher":          "printable ASCII",
	} {
		_, err := settings.Default().MetricFor(map[string]string{settings.TagMetric: value})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), settings.TagMetric) {
			t.Errorf("%q: got %v, want %q and the tag's name", value, err, want)
		}
		if err != nil && !strings.Contains(err.Error(), "NAMESPACE NAME [STATISTIC] higher|lower") {
			t.Errorf("%q: %v lacks the tag's form", value, err)
		}
	}
	_, err := settings.Parse("burstguard.yaml", []byte("policies: [{tags: {a: b}, metric: {namespace: Shop, name: Orders}}]"))
	if err == nil || !strings.Contains(err.Error(), "policies[0].metric.better") {
		t.Errorf("a policy with no direction: %v", err)
	}
}

func TestTheMetricTagMayLeaveOutTheStatistic(t *testing.T) {
	for value, dimensions := range map[string]int{"Shop Latency lower": 0, "Shop Latency lower InstanceId=@id": 1} {
		m, err := settings.Default().MetricFor(map[string]string{settings.TagMetric: value})
		if err != nil || m.Statistic != "Average" || m.Better != settings.Lower || len(m.Dimensions) != dimensions {
			t.Errorf("%q: got %+v, %v", value, m, err)
		}
	}
}
