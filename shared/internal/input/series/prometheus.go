package series

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// prometheusReply is the answer of /api/v1/query_range.
type prometheusReply struct {
	Status, Error string
	Warnings      []string
	Data          struct {
		ResultType string
		Result     []struct {
			Metric map[string]string
			// Values are pairs of a time and a value.
			Values [][]cell
		}
	}
}

// hostLabels are the labels that may name a host, the best first.
var hostLabels = []string{"instance_id", "host", "hostname", "nodename", "node", "instance", "volume_id", "pod"}

// mostRatio leaves room for rate(), which can overshoot 1 a little.
const mostRatio = 1.1

func (r *reader) prometheusMetrics(reply prometheusReply, sampleOf func(when, value cell) sample) ([]*metric, error) {
	r.prometheus = true
	switch {
	case reply.Status == "error":
		return nil, r.errorf(0, "Prometheus answered with an error, %.200q; correct the query", reply.Error)
	case reply.Data.ResultType != "matrix":
		return nil, r.errorf(0, "the result is a %.20q, with no history; save the answer of /api/v1/query_range",
			reply.Data.ResultType)
	case len(reply.Data.Result) == 0:
		return nil, r.errorf(0, "the query matched no series; check its labels and its time range")
	case len(reply.Data.Result) > maxColumns:
		return nil, r.tooMany(maxColumns, "metrics")
	}
	if len(reply.Warnings) > 0 {
		r.warnf(0, "Prometheus warned: %.200q", reply.Warnings[0])
	}
	var metrics []*metric
	for _, result := range reply.Data.Result {
		name := result.Metric["__name__"]
		if strings.HasSuffix(name, "_total") {
			return nil, r.errorf(0,
				"%.80q is a counter, which only grows; query its rate, as in rate(%.80s[5m])", name, name)
		}
		m := &metric{column: prometheusColumn(result.Metric), samples: make([]sample, 0, len(result.Values))}
		for _, pair := range result.Values {
			if len(pair) != 2 {
				return nil, r.errorf(0, "%.80q has a sample that is not a time and a value; %s", m.label, jsonRemedy)
			}
			m.samples = append(m.samples, sampleOf(pair[0], pair[1]))
			if s := &m.samples[len(m.samples)-1]; strings.HasPrefix(s.value, "-0.") {
				s.value = "0" // 1 - rate(idle) falls a little below zero on an idle host
			}
		}
		metrics = append(metrics, m)
	}
	return metrics, nil
}

func prometheusColumn(labels map[string]string) column {
	var c column
	if at := slices.IndexFunc(hostLabels, func(key string) bool { return labels[key] != "" }); at >= 0 {
		c.host = labels[hostLabels[at]]
	}
	var others []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		// A job is the same for every series, and its name says nothing of the metric.
		if key != "__name__" && key != "job" && !slices.Contains(hostLabels, key) {
			others = append(others, fmt.Sprintf("%s=%s", key, labels[key]))
		}
	}
	c.label = strings.Join(strings.Fields(c.host+" "+labels["__name__"]+" "+strings.Join(others, " ")), " ")
	c.label = cmp.Or(c.label, "{}")
	return c
}

// isGap reports whether a sample has no value. NaN is how Prometheus answers a division of nothing by nothing.
func (r *reader) isGap(s sample) bool { return isBlank(s.value) || (r.prometheus && s.value == "NaN") }

// convertRatios turns a CPU's ratios into percent. Prometheus has no units, so all of a file's series decide together.
func (r *reader) convertRatios(parts []Part) {
	highest := 0.0
	for _, part := range parts {
		for _, point := range part.Points {
			highest = max(highest, point.Value)
		}
	}
	saysPercent := wordsOf(r.about.label).first([]string{"percent", "pct", "percentage"}) != ""
	guessed := r.prometheus && r.opts.Unit == Percent && !r.opts.UnitGiven && !saysPercent &&
		highest > 0 && highest <= mostRatio
	if guessed {
		r.warnf(0, "the highest value is %g, so the values are read as ratios, with 1 as 100%%; "+
			"if they are percent, give backtest --cpu-unit percent", highest)
	}
	if !guessed && r.opts.Unit != Ratio {
		return
	}
	for _, part := range parts {
		for i := range part.Points {
			part.Points[i].Value *= 100
		}
	}
}
