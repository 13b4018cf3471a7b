package plan

import (
	"slices"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

func hourly(values ...[]float64) resource.Series {
	return resource.Series{Period: time.Hour, Values: slices.Concat(values...)}
}

func TestACycleLeavesOutTheDaysBeforeItsLoadBegan(t *testing.T) {
	quiet, busy := slices.Repeat([]float64{0.1}, 24), slices.Repeat([]float64{0.1, 1.6}, 12)
	for name, c := range map[string]struct {
		use  resource.Series
		days int
	}{
		"new load":   {hourly(quiet, quiet, quiet, busy, busy), 2},
		"a weekend":  {hourly(busy, quiet, quiet, busy, busy, busy, busy, busy), 7},
		"never busy": {hourly(quiet, quiet, quiet), 3},
	} {
		if cycle, _ := cycleOf(c.use, 0.4); cycle.Length() != time.Duration(c.days)*resource.Day {
			t.Errorf("%s: the cycle is %s, want %d days", name, cycle.Length(), c.days)
		}
	}
}

func TestADipDoesNotEndABurst(t *testing.T) {
	use := resource.Series{Period: 30 * time.Minute, Values: []float64{1, 0, 0, 1, 0, 1}}
	if past, burst := splitAtBurst(use, 0.4); len(past.Values) != 3 || len(burst.Values) != 3 {
		t.Errorf("parted into %v and %v", past.Values, burst.Values)
	}
}
