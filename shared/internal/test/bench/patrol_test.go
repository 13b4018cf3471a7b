package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
	"github.com/burstguard/burstguard/shared/internal/workflow/patrol"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	patrolledInstances, volumesEach = 2500, 3

	patrolEvery       = 5 * time.Minute
	quietRounds       = 12
	enrolmentPatience = 12 * time.Hour
	watchedTarget     = time.Hour
)

// healthyFleet has m5.large instances with their gp3 volumes. Quota audits read metrics of their own, and are off.
func healthyFleet(tb testing.TB, size int, history string) *watchedStack {
	s, err := scenario.Parse("scenario.yaml", []byte(simtest.Expand(`duration: 1d
history: `+history+`
settings: {mode: auto, actions: {request-quota: off}}
instances: [{id: $I1, type: m5.large, age: 30d, tags: $AUTO, load: {cpu_pct: 40}}]
volumes: [{id: $V1, type: gp3, size_gib: 100, attached_to: $I1, tags: $AUTO, load: {iops: 50}}]`)))
	if err != nil {
		tb.Fatal(err)
	}
	instance, volume := s.Instances[0], s.Volumes[0]
	s.Instances, s.Volumes = nil, nil
	for n := range size {
		instance.ID = instanceID(n)
		s.Instances = append(s.Instances, instance)
		for v := range volumesEach {
			volume.ID, volume.AttachedTo = resource.ID(fmt.Sprintf("vol-%017x", volumesEach*n+v)), instance.ID
			s.Volumes = append(s.Volumes, volume)
		}
	}
	return deployScenario(tb, s)
}

// alarmsPerInstance is how many alarms a single invocation makes for a fleet of one.
func alarmsPerInstance(tb testing.TB) int {
	w := healthyFleet(tb, 1, "1h")
	w.until(time.Hour)
	return w.CallCounts()["cloudwatch:PutMetricAlarm"]
}

// checked counts the subjects of which a batched check has read every limit that has no alarm.
func (w *watchedStack) checked() (count int) {
	watches, err := ledger.New(w.Ledger()).Watches(w.tb.Context())
	if err != nil {
		w.tb.Fatal(err)
	}
	for _, watch := range watches {
		if watch.Check.Current(w.Now()) && watch.Check.UnknownSince.IsZero() {
			count++
		}
	}
	return count
}

// wantRatesHeld fails if patrol was throttled, or took too much of one of EC2's limits.
func (w *watchedStack) wantRatesHeld() {
	for _, use := range w.RateUses() {
		w.tb.Logf("%+v", use)
		if strings.HasPrefix(use.Name, "ec2:") && use.Share > rateTarget {
			w.tb.Errorf("%s took %.2f of its rate limit, and the target is %.2f", use.Name, use.Share, rateTarget)
		}
		if strings.Contains(use.Name, "Alarm") && use.Throttled > 0 {
			w.tb.Errorf("%s was throttled %d times", use.Name, use.Throttled)
		}
	}
}

// patrolled has patrol enrol a healthy fleet under its deadlines, and then make quiet rounds. It returns how long it
// took until every alarm was there and every subject had been checked, the latter to the end of a round.
func patrolled(tb testing.TB, size int, sizes patrol.Sizes) time.Duration {
	alarms := size * alarmsPerInstance(tb)
	w := healthyFleet(tb, size, "1h")
	w.sizes = sizes
	w.TakeTime(fewestLambdas)
	written, looks, calls := map[string]bool{}, map[resource.ID]int{}, map[string]int{}
	var enrolled, checked, forecast time.Duration
	w.Hooks.After = func(call account.Call) error {
		if call.Action == "dynamodb:PutItem" {
			call.Action += " " + strings.Split(call.Detail, "/")[0]
		}
		if call.Function == settings.PatrolFunction {
			calls[call.Action]++
		}
		if call.Action == "cloudwatch:PutMetricAlarm" && call.Error == "" {
			if written[call.Detail] {
				tb.Errorf("the alarm %s was written twice", call.Detail)
			}
			written[call.Detail], enrolled = true, w.Now().Sub(w.start)
		}
		return nil
	}
	w.onDiagnosis = func(id resource.ID) {
		if looks[id]++; looks[id] > 1 {
			tb.Errorf("%s was forecast twice in a day", id)
		}
		forecast = w.Now().Sub(w.start)
	}
	rounds := 0
	nextRound := func() {
		rounds++
		w.until(time.Duration(rounds)*patrolEvery - time.Second)
		switch count := w.checked(); {
		case count == size && checked == 0:
			checked = w.Now().Sub(w.start)
		case count < size && checked > 0:
			tb.Errorf("after %d rounds the checks of %d subjects have lapsed", rounds, size-count)
		}
	}
	for len(written) < alarms || checked == 0 || len(looks) < size {
		if nextRound(); w.Now().Sub(w.start) > enrolmentPatience || tb.Failed() {
			tb.Fatalf("after %d rounds there are %d of %d alarms and %d of %d forecasts", rounds, len(written), alarms, len(looks), size)
		}
	}
	tb.Logf("%d alarms after %v, every check by %v and %d forecasts after %v, in %d rounds", len(written),
		enrolled.Round(time.Minute), checked.Round(time.Minute), len(looks), forecast.Round(time.Minute), rounds)
	if rounds < 2 {
		tb.Error("patrol never met its deadline")
	}
	clear(calls)
	for range quietRounds {
		nextRound()
	}
	tb.Logf("the calls of %d quiet rounds are %v", quietRounds, calls)
	for _, action := range []string{"cloudwatch:PutMetricAlarm", "cloudwatch:DeleteAlarms", "dynamodb:PutItem resource"} {
		if calls[action] > 0 {
			tb.Errorf("quiet rounds called %s %d times", action, calls[action])
		}
	}
	if most := size * int(quietRounds*patrolEvery/casefile.CheckEvery); calls["dynamodb:PutItem watch"] > most {
		tb.Errorf("quiet rounds wrote %d watches, and their checks account for %d", calls["dynamodb:PutItem watch"], most)
	}
	w.wantRatesHeld()
	w.finish()
	return max(enrolled, checked)
}

func TestPatrolResumesAfterItsDeadlineAndThenIsQuiet(t *testing.T) {
	t.Run("in one invocation", func(t *testing.T) { patrolled(t, 150, patrol.DefaultSizes()) })
	t.Run("with workers", func(t *testing.T) { patrolled(t, 150, patrol.Sizes{SmallFleet: 100, Slice: 40, Page: 100}) })
}

// BenchmarkPatrol enrols 10,000 resources, with latency and rate limits.
func BenchmarkPatrol(b *testing.B) {
	watched := patrolled(b, patrolledInstances, patrol.DefaultSizes())
	if watched >= watchedTarget {
		b.Errorf("every resource was watched after %v, and the target is %v", watched, watchedTarget)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(watched.Minutes(), "simulated-min")
}
