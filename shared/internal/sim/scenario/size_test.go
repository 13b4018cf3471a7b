package scenario_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

func TestAScenarioPastTheStatedSizeIsRefused(t *testing.T) {
	for _, test := range []struct {
		instances         int
		duration, refusal string
	}{
		{10_000, "1d", ""},
		{1_000, "31d", ""},
		{1_000, "101d", "make 101000, and the limit is 100000"},
		{20_001, "1m", "number 20001, and the limit is 20000"},
	} {
		var text strings.Builder
		fmt.Fprintf(&text, "duration: %s\ninstances:\n", test.duration)
		for n := range test.instances {
			fmt.Fprintf(&text, "- {id: i-%08x, type: t3.large}\n", n)
		}
		_, err := scenario.Parse("fleet.yaml", []byte(text.String()))
		if (err == nil) != (test.refusal == "") || (err != nil && !strings.Contains(err.Error(), test.refusal)) {
			t.Errorf("%d instances for %s: got %v, want %q", test.instances, test.duration, err, test.refusal)
		}
	}
}
