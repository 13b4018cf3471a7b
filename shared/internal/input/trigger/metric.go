package trigger

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/model/lazy"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// query is one of an alarm's metrics or expressions. SNS capitalises the same keys, which encoding/json overlooks.
type query struct {
	AccountID, Expression string
	MetricStat            struct{ Metric metric }
}

type metric struct {
	Namespace, Name, MetricName string
	Dimensions                  dimensions
}

type dimension struct{ Name, Value string }

// dimensions arrive as an object, or from SNS as a list.
type dimensions []dimension

// UnmarshalJSON implements json.Unmarshaler. Of an object it keeps only the dimensions that name a resource
// or a quota.
func (d *dimensions) UnmarshalJSON(data []byte) error {
	if startsWith(data, "[") {
		return unmarshal(data, (*[]dimension)(d))
	}
	var values map[string]string
	if err := unmarshal(data, &values); err != nil {
		return fmt.Errorf("dimensions: %w", err)
	}
	for _, known := range resourceDimensions {
		if value, ok := values[known.name]; ok {
			*d = append(*d, dimension{known.name, value})
		}
	}
	others := []string{"Service", "Resource", "Class"}
	for _, kind := range resource.StandaloneKinds() {
		others = append(others, kind.Dimension)
	}
	for _, name := range others {
		if value, ok := values[name]; ok {
			*d = append(*d, dimension{name, value})
		}
	}
	return nil
}

// resourceDimensions has the volume first, because a metric with both ids is about the volume.
var resourceDimensions = []struct {
	name string
	kind resource.Kind
}{
	{"VolumeId", resource.KindVolume},
	{"InstanceId", resource.KindInstance},
	{"AutoScalingGroupName", resource.KindGroup},
	{"NatGatewayId", resource.KindNATGateway},
	{"VpnId", resource.KindVPN},
}

// addDimensions takes an empty namespace for an unknown one.
func (t *Trigger) addDimensions(namespace string, all dimensions) {
	for _, kind := range resource.StandaloneKinds() {
		for _, d := range all {
			// Other services have dimensions of the same name.
			if d.Name == kind.Dimension && (namespace == "" || namespace == kind.Namespace) {
				t.addResource(string(kind.ID(d.Value)), kind.Kind)
			}
		}
	}
	for _, known := range resourceDimensions {
		for _, d := range all {
			if d.Name != known.name {
				continue
			}
			if known.kind == resource.KindGroup {
				d.Value = string(resource.GroupID(d.Value))
			}
			t.addResource(d.Value, known.kind)
		}
	}
}

// addContributor leaves out "Other", which CloudWatch puts for an attribute that a series lacks.
func (t *Trigger) addContributor(attributes dimensions) {
	t.addDimensions("", slices.DeleteFunc(attributes, func(d dimension) bool { return d.Value == "Other" }))
}

// addQueries takes resources from every query, and the metric from the first that names one, or else from the first.
func (t *Trigger) addQueries(queries []query) {
	settled := false
	for _, q := range queries {
		m := q.MetricStat.Metric
		if q.Expression != "" {
			m = insightsMetric(q.Expression)
		}
		known := len(t.Resources)
		// A monitoring account's alarm can watch another account, whose group may share a name with one of ours.
		if q.AccountID == "" || t.Account == "" || q.AccountID == t.Account {
			t.addDimensions(m.Namespace, m.Dimensions)
			t.addUsage(m)
		}
		if namesResource := len(t.Resources) > known; t.Metric == "" || (namesResource && !settled) {
			t.Metric, t.Namespace, settled = cmp.Or(m.Name, m.MetricName), m.Namespace, namesResource
		}
	}
}

var (
	insightsSelect = lazy.Regexp(`(?is)^\s*SELECT\s+\w+\s*\(\s*("[^"]*"|[^\s)]+)\s*\)` + // the metric
		`\s*FROM\s+(?:SCHEMA\s*\(\s*)?("[^"]*"|[^\s,)]+)(.*)$`) // the namespace, and the rest
	insightsEquals = lazy.Regexp(`(?i)\b(?:WHERE|AND|OR)[\s(]+"?(\w+)"?\s*=\s*'([^']*)'`)
)

// insightsMetric reads a Metrics Insights query, with the equalities in its WHERE as dimensions. Math gives nothing.
func insightsMetric(expression string) metric {
	if !strings.Contains(strings.ToUpper(expression), "SELECT") { // spares metric math the compiling of the regexp
		return metric{}
	}
	parts := insightsSelect().FindStringSubmatch(expression)
	if parts == nil {
		return metric{}
	}
	m := metric{Name: strings.Trim(parts[1], `"`), Namespace: strings.Trim(parts[2], `"`)}
	for _, equality := range insightsEquals().FindAllStringSubmatch(parts[3], -1) {
		m.Dimensions = append(m.Dimensions, dimension{equality[1], equality[2]})
	}
	return m
}
