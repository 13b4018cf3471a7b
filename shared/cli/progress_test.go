package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

func TestOnlyALongSimulationTellsItsProgress(t *testing.T) {
	for _, test := range []struct {
		name      string
		instances int
		hourTakes time.Duration
		want      string
	}{
		{"short", 1, time.Second, ""},
		{"slow", 1, 6 * time.Second, "Simulated 2 h of 10d (0%)…\nSimulated 4 h of 10d (1%)…\n"},
		{"large", 100, time.Second, "Simulating 1000 resource-days, which may take minutes…\n"},
	} {
		s := &scenario.Scenario{
			Duration: scenario.Duration(10 * resource.Day), Instances: make([]scenario.Instance, test.instances),
		}
		var stdout, stderr strings.Builder
		var wall time.Time
		reach := (&app{stdout: &stdout, stderr: &stderr}).progress(s, func() time.Time { return wall })
		for hour := range 5 {
			reach(s.StartTime().Add(time.Duration(hour) * time.Hour))
			wall = wall.Add(test.hourTakes)
		}
		if stderr.String() != test.want || stdout.Len() > 0 {
			t.Errorf("a %s run printed %q, and %q on stderr; want only %q there", test.name, &stdout, &stderr, test.want)
		}
	}
}
