package pace_test

import (
	"math"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/pace"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/settings"
)

func TestARoundAndItsWorkersTogetherKeepToPatrolsShares(t *testing.T) {
	sum := pace.RoundsPart()
	for _, duty := range casefile.Duties() {
		part := pace.PartOf(duty)
		if part.Calls == 0 {
			t.Errorf("the %s has no part", duty)
		}
		sum = pace.Part{
			Calls: sum.Calls + part.Calls, Datapoints: sum.Datapoints + part.Datapoints,
			Alarms: sum.Alarms + part.Alarms, AlarmReads: sum.AlarmReads + part.AlarmReads,
		}
	}
	if max(sum.Calls/1.5, sum.Datapoints, sum.Alarms, sum.AlarmReads) > 1.0001 {
		t.Errorf("the parts come to %+v", sum)
	}
}

func TestACopyOfAShareKeepsToThePart(t *testing.T) {
	var slept time.Duration
	shares := pace.SharesOf(settings.PatrolFunction, fakeClock(&slept))
	alarms := shares.Alarms
	shares.KeepTo(pace.Part{Alarms: 0.4})
	for range 11 {
		alarms.Wait(t.Context(), 1)
	}
	if math.Abs(slept.Seconds()-10) > 0.01 {
		t.Errorf("11 calls at one a second took %v", slept)
	}
}
