package cli

import (
	"fmt"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
)

// markup is a name that anybody who can tag a resource could give it.
const markup = `</h2></svg><img src=x onerror=alert(1)> & "so"`

const drainingFleet = `
name: '` + markup + `'
duration: 12h
history: 8h
settings: {mode: auto}
instances:
  - {id: $I1, type: t3.large, credit_mode: standard, credit_balance: 650, load: {cpu_pct: 90, noise: 0.03}, tags: {"burstguard:mode": auto, Name: '` + markup + `'}}
  - {id: $I2, type: c5.large, load: {cpu_pct: 20, network_out_gbps: [{at: 1h, value: 3}]}, tags: {Name: "\e[2J\e]0;title\a"}}
volumes:
  - {id: $V1, type: gp2, size_gib: 100, attached_to: $I1, load: {iops: [{at: 1h, value: 200}, {at: 2h, value: 900}]}, tags: {"burstguard:mode": auto}}
  - {id: $V2, type: gp3, size_gib: 500, age: 90d}
`

// drawn is a command's page, and some of what it must say.
type drawn struct {
	path string
	says []string
}

// drawPages runs each command that has --html.
func drawPages(t *testing.T) map[string]drawn {
	dir := t.TempDir()
	write := func(name, text string) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	var cpu strings.Builder
	for hour := range 72 {
		fmt.Fprintf(&cpu, "%d,%d\n", 1772409600+hour*3600, 10+80*min(hour%24/8, 1))
	}
	o, pages := newOperator(t, drainingFleet, 0), map[string]drawn{}
	draw := func(line string, says ...string) {
		name, _, _ := strings.Cut(strings.TrimPrefix(line, "simulate --"), " ")
		pages[name] = drawn{filepath.Join(dir, name+".html"), says}
		o.run(exitOK, line+" --html "+pages[name].path, "Wrote ")
	}
	draw("demo", "Throttling fell from", "left alone", "forecast", "Instance EBS throughput MB/s", "Changed to t3.large unlimited", "chosen")
	draw("simulate "+write("fleet.yaml", simtest.Expand(drainingFleet)), markup, "burstguard made 2 changes", "Network out Gbps", "Volume I/O IOPS", "Changed to gp3")
	draw("simulate --compare "+filepath.Join(dir, "fleet.yaml"), markup, "burstguard would have cut throttling", "By team")
	draw("backtest --type t3.large --credit-mode standard --cpu "+write("cpu.csv", cpu.String()),
		"t3.large standard is throttled for", "On the recommended setup", "CPU % of t3.large", "baseline", "A MONTH")
	draw("explain $I1", markup, "cpu-credits on", "CPU credit balance % of a full bucket", "forecast", "t3.large unlimited")
	draw("scan", markup+" reaches its cpu-credits limit in", "CPU credit balance % of a full bucket", "forecast", "t3.large unlimited", "The largest savings", "The whole report")
	o.Until(6 * time.Hour)
	draw("show $V1", ": the change to gp3", "Volume I/O IOPS", "level forecast", "Changed to gp3", "Guards")
	return pages
}

var element = regexp.MustCompile(`(?s)<style>.*</style>|<[^>]*>`)

func wording(t *testing.T, path string) (page, words string) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data), strings.Join(strings.Fields(html.UnescapeString(element.ReplaceAllString(string(data), " "))), " ")
}

func TestEachPageSaysWhatHappenedAndStandsAlone(t *testing.T) {
	foreign := regexp.MustCompile(`<(img|script|link|a|iframe)\b|url\(|@import|\x1b|\a|NaN|ZgotmplZ`)
	for name, d := range drawPages(t) {
		page, words := wording(t, d.path)
		for _, text := range d.says {
			if !strings.Contains(words, text) {
				t.Errorf("the page of %s does not say %q", name, text)
			}
		}
		if found := foreign.FindString(page); found != "" {
			t.Errorf("the page of %s holds %q", name, found)
		}
	}
}

func TestACasesPageSaysWhyItHasNoChart(t *testing.T) {
	o, path := newOperator(t, drainingFleet, 6*time.Hour), filepath.Join(t.TempDir(), "case.html")
	o.AddFault(scenario.Fault{Action: "cloudwatch:GetMetricData", Error: "AccessDenied"})
	o.run(exitOK, "show $V1 --html "+path, "warning: the page has no chart", "GetMetricData")
	if _, words := wording(t, path); !strings.Contains(words, "No chart") || !strings.Contains(words, "History") {
		t.Errorf("the page says: %s", words)
	}
}
