package sim_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/sim"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/internal/textfile"
)

// A scenario is either refused with its place, or starts to run and sums up in numbers.
func FuzzScenario(f *testing.F) {
	f.Add(`{duration: 1h, instances: [{id: i-00000001, type: t3.large, credit_balance: 9, load: {cpu_pct: {steps: [{at: 0h, value: 9}], every: 2m}, noise: 0.1}}]}`)
	f.Add(`{duration: 1h, history: 5m, instances: [{id: i-00000001, type: m5.large, group: a}], timeline: [{at: 1m, detach: vol-00000001}],
volumes: [{id: vol-00000001, type: gp2, size_gib: 9, attached_to: i-00000001, load: {iops: 500, io_kib: 4, queued: true}}]}`)
	f.Add(`{duration: 1d, start: 2026-03-02, settings: {mode: auto}, snapshots: [{id: snap-00000001, size_gib: 5, age: 9d}],
quotas: [{service: ec2, code: L-1216C47A, value: 64}], faults: [{action: "ec2:StartInstances", error: X, times: 3}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "csv") {
			t.Skip("it may name any file")
		}
		s, err := scenario.Parse("f.yaml", []byte(text))
		if err != nil {
			if _, located := errors.AsType[*textfile.Error](err); !located {
				t.Errorf("the error names no file: %v", err)
			}
			return
		}
		w, err := sim.NewWorld(s, sim.Options{Without: true, Setups: true})
		if err != nil {
			t.Fatal(err)
		}
		if err := w.AdvanceTo(t.Context(), s.StartTime().Add(5*time.Minute)); err != nil {
			t.Fatal(err)
		}
		if _, err := json.Marshal(w.Summary()); err != nil {
			t.Error(err)
		}
	})
}
