// Package looptest tests the whole loop: the shipped handlers against the simulated account.
package looptest

import (
	"os"
	"strings"
	"testing"

	"github.com/burstguard/burstguard/internal/awstest"
	"github.com/burstguard/burstguard/shared/internal/sim/simtest"
)

const (
	i1, i2, i3 = simtest.I1, simtest.I2, simtest.I3
	v1, v2     = simtest.V1, simtest.V2
)

func TestMain(m *testing.M) {
	awstest.Isolate()
	os.Exit(m.Run())
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q does not say %q", got, part)
		}
	}
}

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}
