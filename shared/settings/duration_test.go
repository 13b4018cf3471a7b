package settings

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0": 0, "0h": 0, "90s": 90 * time.Second, "1.5h": 90 * time.Minute, "1d12h": 36 * time.Hour,
		".5d": 12 * time.Hour, " 1D 30m ": day + 30*time.Minute, "14 d": 14 * day,
	} {
		if got, err := ParseDuration(text); err != nil || got != Duration(want) {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "14", "d", "-1h", "2w", "5ms", "3M", "1,5h", "1.2.3h", "1e3s", "999999d", "100000d100000d"} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("%q: got %v, want an error", text, got)
		}
	}
}

func TestDurationText(t *testing.T) {
	if got := Duration(36*time.Hour + 10*time.Second).String(); got != "1d12h10s" {
		t.Errorf("got %s", got)
	}
	random := rand.New(rand.NewPCG(1, 2))
	durations := []Duration{0, 1, math.MaxInt64}
	for range 1000 {
		durations = append(durations, Duration(random.Int64()>>random.IntN(63)))
	}
	for _, want := range durations {
		if got, err := ParseDuration(want.String()); err != nil || got != want {
			t.Fatalf("%s: got %d, %v; want %d", want, got, err, want)
		}
	}
}
