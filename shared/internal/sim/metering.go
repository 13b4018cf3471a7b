package sim

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
)

// metricLog passes the functions' logs on, and meters the custom metrics that CloudWatch would extract from them.
type metricLog struct {
	slog.Handler
	world *World
}

func (metricLog) Enabled(context.Context, slog.Level) bool { return true }

func (l metricLog) WithAttrs(attrs []slog.Attr) slog.Handler {
	return metricLog{l.Handler.WithAttrs(attrs), l.world}
}

func (l metricLog) WithGroup(name string) slog.Handler {
	return metricLog{l.Handler.WithGroup(name), l.world}
}

func (l metricLog) Handle(ctx context.Context, line slog.Record) error {
	if metadata, found := attribute(line, "_aws"); found {
		for _, series := range embeddedSeries(line, metadata) {
			l.world.Meter.WroteMetric(series, l.world.Now())
		}
	}
	if !l.Handler.Enabled(ctx, line.Level) {
		return nil
	}
	return l.Handler.Handle(ctx, line)
}

func attribute(line slog.Record, key string) (value slog.Value, found bool) {
	line.Attrs(func(attr slog.Attr) bool {
		if attr.Key == key {
			value, found = attr.Value, true
		}
		return !found
	})
	return value, found
}

// embeddedSeries names each series that a line in the embedded metric format writes to. A malformed line has none.
func embeddedSeries(line slog.Record, metadata slog.Value) (names []string) {
	var parsed struct {
		CloudWatchMetrics []struct {
			Namespace  string
			Dimensions [][]string
			Metrics    []struct{ Name string }
		}
	}
	encoded, err := json.Marshal(metadata.Any())
	if err != nil || json.Unmarshal(encoded, &parsed) != nil {
		return nil
	}
	for _, directive := range parsed.CloudWatchMetrics {
		for _, keys := range directive.Dimensions {
			var dimensions string
			for _, key := range keys {
				value, _ := attribute(line, key)
				dimensions += fmt.Sprintf(" %s=%s", key, value)
			}
			for _, metric := range directive.Metrics {
				names = append(names, directive.Namespace+"/"+metric.Name+dimensions)
			}
		}
	}
	return names
}
