package series

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
)

// export is the output of get-metric-data, get-metric-statistics or query_range.
type export struct {
	MetricDataResults []struct {
		ID, Label, StatusCode string
		Timestamps, Values    []cell
	}
	NextToken  string
	Label      string
	Datapoints []datapoint
	prometheusReply
}

type datapoint struct {
	Timestamp                                   cell
	Average, Maximum, Minimum, Sum, SampleCount *cell
	Unit                                        string
	ExtendedStatistics                          map[string]cell
}

// cell is a JSON string or number, and the number of bytes that follow its start in the file.
type cell struct {
	text      string
	remaining int
}

// UnmarshalJSON implements json.Unmarshaler. encoding/json passes a slice of its input, whose capacity gives away
// the position; were that to change, only the line numbers in errors would be lost.
func (c *cell) UnmarshalJSON(data []byte) error {
	c.text, c.remaining = strings.Trim(string(data), `"`), cap(data)
	return nil
}

// metric is one series in a JSON file.
type metric struct {
	column
	samples []sample
	status  string
}

func (r *reader) readJSON(data []byte) (contents, error) {
	data = slices.Clip(data)
	if err := r.checkLists(data); err != nil {
		return contents{}, err
	}
	var file export
	lines := indexLines(data)
	if err := json.Unmarshal(data, decodeTarget(data, &file, &file.Datapoints)); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return contents{}, r.errorf(lines.at(int(syntax.Offset)-1),
				"not valid JSON: %w; save the whole output of one command", err)
		}
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return contents{}, r.errorf(lines.at(int(mismatch.Offset)-1), "%s cannot be a JSON %s; %s",
				cmp.Or(mismatch.Field, "an item"), mismatch.Value, jsonRemedy)
		}
		return contents{}, r.errorf(0, "%w; %s", err, jsonRemedy)
	}
	sampleOf := func(when, value cell) sample {
		return sample{line: lines.at(len(data) - value.remaining), when: when.text, value: value.text}
	}
	metrics, err := r.results(file, sampleOf)
	if file.Status == "error" || file.Data.ResultType != "" {
		metrics, err = r.prometheusMetrics(file.prometheusReply, sampleOf)
	}
	if err != nil {
		return contents{}, err
	}
	metrics = append(metrics, statistics(file, sampleOf)...)
	if len(metrics) > maxColumns {
		return contents{}, r.tooMany(maxColumns, "metrics")
	}
	if len(metrics) == 0 {
		return contents{}, r.errorf(0,
			"the JSON has no MetricDataResults or Datapoints with values; %s, and check its time range and dimensions",
			jsonRemedy)
	}
	columns := make([]column, len(metrics))
	for i, m := range metrics {
		columns[i] = m.column
		columns[i].number = i + 1
	}
	var unit string
	if len(file.Datapoints) > 0 {
		unit = file.Datapoints[0].Unit
	}
	each := func(chosen []column, visit func(column, []sample) error) error {
		for _, c := range chosen {
			r.warnIncomplete(0, metrics[c.number-1].status)
			if file.NextToken != "" {
				r.warnf(0, "there is a NextToken, so this is only one page of the series")
			}
			r.describe(c, unit)
			if err := visit(c, metrics[c.number-1].samples); err != nil {
				return err
			}
		}
		return nil
	}
	return contents{columns: columns, each: each}, nil
}

// decodeTarget picks list if the file is a JSON array, as --query Datapoints writes, and otherwise whole.
func decodeTarget(data []byte, whole, list any) any {
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) {
		return list
	}
	return whole
}

const jsonRemedy = "save the output of aws cloudwatch get-metric-data or get-metric-statistics as it is, " +
	"or that of Prometheus's query_range"

func (r *reader) warnIncomplete(line int, status string) {
	if status != "" && status != "Complete" {
		r.warnf(line, "CloudWatch gave the status %.40q, so samples may be missing", status)
	}
}

// results joins the pages of each query, which the CLI lists one after another.
func (r *reader) results(file export, sampleOf func(when, value cell) sample) ([]*metric, error) {
	var metrics []*metric
	pages := map[[2]string]*metric{}
	for _, result := range file.MetricDataResults {
		key, label := [2]string{result.ID, result.Label}, cmp.Or(result.Label, result.ID)
		if len(result.Timestamps) != len(result.Values) {
			return nil, r.errorf(0, "%.60q has %d Timestamps but %d Values; %s",
				label, len(result.Timestamps), len(result.Values), jsonRemedy)
		}
		m := pages[key]
		if m == nil && len(metrics) == maxColumns {
			return nil, r.tooMany(maxColumns, "metrics")
		}
		if m == nil {
			m = &metric{column: column{label: label, aliases: []string{result.ID}}}
			pages[key] = m
			metrics = append(metrics, m)
		}
		m.status = result.StatusCode
		m.samples = slices.Grow(m.samples, len(result.Values))
		for i, value := range result.Values {
			m.samples = append(m.samples, sampleOf(result.Timestamps[i], value))
		}
	}
	return metrics, nil
}

func statistics(file export, sampleOf func(when, value cell) sample) []*metric {
	samples := map[string][]sample{}
	for _, point := range file.Datapoints {
		add := func(name string, value *cell) {
			if value != nil && len(samples) <= maxColumns { // one more is enough to refuse the file
				samples[name] = append(samples[name], sampleOf(point.Timestamp, *value))
			}
		}
		add("Average", point.Average)
		add("Maximum", point.Maximum)
		add("Minimum", point.Minimum)
		add("Sum", point.Sum)
		add("SampleCount", point.SampleCount)
		for name, value := range point.ExtendedStatistics {
			add(name, &value)
		}
	}
	var metrics []*metric
	for _, name := range slices.Sorted(maps.Keys(samples)) {
		metrics = append(metrics, &metric{
			column:  column{label: strings.TrimSpace(file.Label + " " + name), aliases: []string{name}},
			samples: samples[name],
		})
	}
	return metrics
}

// lineStarts holds the offset at which each line starts.
type lineStarts []int

func indexLines(data []byte) lineStarts {
	starts := make(lineStarts, 1, 1+bytes.Count(data, []byte("\n")))
	for i, b := range data {
		if b == '\n' {
			starts = append(starts, i+1)
		}
	}
	return starts
}

func (s lineStarts) at(offset int) int {
	line, _ := slices.BinarySearch(s, offset+1)
	return line
}
