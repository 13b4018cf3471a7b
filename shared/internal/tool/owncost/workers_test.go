package owncost

import (
	"testing"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

func TestOnlyALargeFleetPaysForWorkers(t *testing.T) {
	for count, pays := range map[int]bool{5000: false, 5001: true} {
		subjects := make([]diagnose.Observation, count)
		for i := range subjects {
			subjects[i] = diagnose.Observation{Subject: "vol-1", Volumes: []resource.Volume{{ID: "vol-1"}}}
		}
		if steps := Fleet(settings.Default(), subjects, nil, nil).Quantities()[Transitions]; (steps > 0) != pays {
			t.Errorf("%d resources take %.0f transitions a month", count, steps)
		}
	}
}
