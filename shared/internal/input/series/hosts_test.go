package series

import (
	"fmt"
	"strings"
	"testing"
)

var (
	asCPU  = Options{Prefer: []string{"cpu", "%"}, Quantity: CPU, Unit: Percent}
	asIOPS = Options{Prefer: []string{"ops"}, Quantity: IOPS, Unit: OpsPerSecond}
)

// matrix is an answer of query_range. Its arguments are, for each series, its labels and then two values.
func matrix(series ...string) string {
	var results []string
	for i := 0; i < len(series); i += 3 {
		results = append(results, fmt.Sprintf(`{"metric":{%s},"values":[[1774011600,%q],[1774011900.5,%q]]}`,
			series[i], series[i+1], series[i+2]))
	}
	return `{"status":"success","data":{"resultType":"matrix","result":[` + strings.Join(results, ",") + `]}}`
}

// inBrief lists each part's host, side and values, or else gives the error.
func inBrief(text string, opts Options) (parts, warnings string) {
	read, said, err := parseParts("f", []byte(text), opts)
	if err != nil {
		return err.Error(), ""
	}
	for _, part := range read {
		parts += strings.TrimSpace(part.Host+" "+string(part.Side)) + ":"
		for _, point := range part.Points {
			parts += fmt.Sprintf(" %.4g", point.Value)
		}
		parts += ";"
	}
	return parts, strings.Join(said, "\n")
}

func TestHostsAndSides(t *testing.T) {
	const (
		one, two = "2026-03-20 13:00,", "2026-03-20 13:05,"
		a, b     = `"instance":"a"`, `"instance":"cpu-b"`
	)
	named, ratios := asCPU, asCPU
	named.UnitGiven, ratios.Unit = true, Ratio
	for name, c := range map[string]struct {
		text          string
		opts          Options
		want, warning string
	}{
		"one host":           {clean, asCPU, ": 12.5 1040;", ""},
		"a host column":      {"time,Host,cpu\n" + one + "a,10\n" + one + "b,20\n" + two + "a,30\n", asCPU, "a: 10 30;b: 20;", ""},
		"numbered hosts":     {"time,host,cpu\n" + one + "1,10\n" + one + "2,20\n", asCPU, "1: 10;2: 20;", ""},
		"ids with no header": {one + "i-0000000a,10\n" + one + "i-0000000b,20\n", asCPU, "i-0000000a: 10;i-0000000b: 20;", ""},
		"a column for each":  {"time,web-1,web-2\n" + one + "10,20\n", asCPU, "web-1: 10;web-2: 20;", "several hosts"},
		"among other metrics": {
			"time,a_cpu,a_mem,b_cpu,b_mem\n" + one + "10,1,20,2\n", asCPU, "a: 10;b: 20;", "several hosts",
		},
		"CloudWatch's JSON": {`{"MetricDataResults": [
			{"Id": "m1", "Label": "i-0000000a CPUUtilization", "Timestamps": [1774011600], "Values": [10]},
			{"Id": "m1", "Label": "i-0000000b CPUUtilization", "Timestamps": [1774011600], "Values": [20]},
			{"Id": "m1", "Label": "i-0000000c CPUUtilization", "Timestamps": [], "Values": []}]}`,
			asCPU, "i-0000000a: 10;i-0000000b: 20;", `"i-0000000c" has no values`},
		"reads and writes": {"time,VolumeReadOps,VolumeWriteOps\n" + one + "1,2\n", Options{Quantity: IOPS}, "reads: 1;writes: 2;", ""},
		"sides in rows": {
			"time,host,op,iops\n" + one + "a,read,1\n" + one + "a,write,2\n", asIOPS, "a reads: 1;a writes: 2;", "",
		},

		"percent":          {matrix(a, "0.5", "0.2", b, "40", "NaN"), asCPU, "a: 0.5 0.2;cpu-b: 40;", "left out as gaps"},
		"ratios":           {matrix(a, "1.02", "-0.001"), asCPU, "a: 102 0;", "read as ratios"},
		"named as percent": {matrix(a, "0.5", "0.2"), named, "a: 0.5 0.2;", ""},
		"named as ratios":  {one + "0.5\n", ratios, ": 50;", ""},
		"a disk's rates":   {matrix(a+`,"op":"read"`, "1", "1", a+`,"op":"write"`, "2", "2"), asIOPS, "a reads: 1 1;a writes: 2 2;", ""},
	} {
		got, warnings := inBrief(c.text, c.opts)
		if got != c.want || !strings.Contains(warnings, c.warning) || (warnings == "") != (c.warning == "") {
			t.Errorf("%s: got %q with the warnings %q", name, got, warnings)
		}
	}
}

func TestWhatIsNotHostsIsRefused(t *testing.T) {
	const row, a = "\n2026-03-20 13:00,10,20\n", `"instance":"a"`
	for text, want := range map[string]string{
		metricStatistics:                                                  "several columns",
		"time,cpu_user,cpu_system" + row:                                  "several columns",
		"time,min,max" + row:                                              "several columns",
		"time,memory,disk" + row:                                          "several columns",
		"time,host,cpu\n2026-03-20,a,1\n2026-03-20,,2":                    "names no host",
		"time,metric,cpu\n2026-03-20,a,1\n2026-03-20,b,2":                 "keep the rows of one series",
		matrix(a+`,"cpu":"0"`, "1", "1", a+`,"cpu":"1"`, "1", "1"):        "sum by (instance)",
		matrix(`"__name__":"node_cpu_seconds_total"`, "1", "2"):           "is a counter",
		matrix(a, "1", "+Inf"):                                            "not a finite number",
		matrix(a, "NaN", "NaN"):                                           "has no values",
		matrix():                                                          "matched no series",
		`{"status":"error","error":"parse error"}`:                        "parse error",
		`{"status":"success","data":{"resultType":"vector","result":[]}}`: "query_range",
	} {
		if got, _ := inBrief(text, asCPU); !strings.Contains(got, want) {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}
