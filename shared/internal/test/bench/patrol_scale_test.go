package bench

import (
	"context"
	"encoding/json"
	"runtime"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/engine/handler"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/internal/workflow/patrol"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	timedRounds    = 5
	memoryTargetMB = 256
	// callsPerTurn is more than an invocation has time for at 5 ms a call, which is the quickest.
	callsPerTurn = 50_000
	// forecastCalls are those of the forecasts that are measured, whose whole pass would take minutes of CPU.
	forecastCalls = 1500
	// heapSamples are taken of each duty, each at six times as many calls as the one before.
	heapSamples = 5
)

// scaled is what patrol takes at one size of fleet.
type scaled struct {
	// calls are those of a round, and of a whole pass of each duty but the forecasts.
	calls  map[casefile.Duty]int
	heapMB float64
}

// wantProgress runs the first rounds with latency and rate limits. In each, every duty that has a pass under way has to
// move on.
func (w *watchedStack) wantProgress() {
	w.TakeTime(fewestLambdas)
	before, looked := map[casefile.Duty]casefile.Cursor{}, 0
	w.onDiagnosis = func(resource.ID) { looked++ }
	for round := 1; round <= timedRounds; round++ {
		puts := w.CallCounts()["cloudwatch:PutMetricAlarm"]
		w.until(time.Duration(round)*patrolEvery - time.Second)
		anyMoved, done := false, map[casefile.Duty]int{}
		for _, duty := range casefile.Duties() {
			was, is := before[duty], w.cursor(duty)
			moved := is.Pass != was.Pass || !is.FinishedAt.Equal(was.FinishedAt)
			if duty == casefile.DutyAlarms { // one slice can take longer than a round
				moved = moved || w.CallCounts()["cloudwatch:PutMetricAlarm"] > puts
			}
			if duty == casefile.DutyForecasts {
				moved = moved || looked > 0
			}
			if !moved && was.Pass.Stage != "" {
				w.tb.Errorf("in round %d the %s stood still at %+v", round, duty, is.Pass)
			}
			anyMoved, before[duty], done[duty] = anyMoved || moved, *is, is.Pass.Done
		}
		w.tb.Logf("round %d: done %v; roster %d, alarms %d, checked %d, forecasts +%d", round, done,
			before[casefile.DutyListing].Listed.Subjects, w.CallCounts()["cloudwatch:PutMetricAlarm"], w.checked(), looked)
		if !anyMoved {
			w.tb.Errorf("round %d made no progress", round)
		}
		looked = 0
	}
	w.wantRatesHeld()
}

func (w *watchedStack) cursor(duty casefile.Duty) *casefile.Cursor {
	cursor, err := ledger.New(w.Ledger()).Cursor(w.tb.Context(), duty)
	if err != nil {
		w.tb.Fatal(err)
	}
	return cursor
}

// rationed is an invocation whose deadline has come once it has made its share of calls.
type rationed struct {
	context.Context
	callsLeft *int
}

func (r rationed) Deadline() (time.Time, bool) { return time.Now(), *r.callsLeft <= 0 }

// measure runs one cold copy of patrol on a payload, with the clock stopped, until it is done or has made most calls.
// It returns its calls, and the most heap that it held: the largest sample, which includes what the simulator has
// stored by then, plus all that the copy keeps at the end.
func (w *watchedStack) measure(payload []byte, most int) (calls int, heapMB float64) {
	base, nextSample, samples, callsLeft := liveMB(), 4, 0, 0
	w.Hooks.After = func(account.Call) error {
		calls, callsLeft = calls+1, callsLeft-1
		if calls == nextSample && samples < heapSamples {
			heapMB, nextSample, samples = max(heapMB, liveMB()-base), 6*nextSample, samples+1
		}
		return nil
	}
	handle := patrol.NewHandler(observe.New(w.Deps(settings.PatrolFunction)))
	for calls < most {
		callsLeft = min(callsPerTurn, most-calls)
		reply, err := handle(rationed{w.tb.Context(), &callsLeft}, payload)
		if err != nil {
			w.tb.Fatal(err)
		}
		if turn, _ := handler.StepInput(reply); turn.Done || turn.Duty == "" {
			break
		}
	}
	w.Hooks.After = nil
	// What the copy keeps while it is warm, such as tags, is what the heap loses when it goes.
	warm := liveMB()
	runtime.KeepAlive(handle)
	return calls, heapMB + max(warm-liveMB(), 0)
}

func atScale(b *testing.B, size int) scaled {
	w := healthyFleet(b, size, "20m")
	w.held, w.OnExecution = true, nil
	s := scaled{calls: map[casefile.Duty]int{}}
	measure := func(duty casefile.Duty, payload []byte, most int) {
		calls, heapMB := w.measure(payload, most)
		b.Logf("%d resources, %q: %d calls, %.1f MB", size*(1+volumesEach), duty, calls, heapMB)
		s.calls[duty], s.heapMB = calls, max(s.heapMB, heapMB)
	}
	schedule := w.NewEvent("aws.events", "Scheduled Event", account.Stack.ARN("events", "rule/burstguard-schedule")).JSON()
	measure("", schedule, callsPerTurn)
	for _, duty := range casefile.Duties() {
		payload, _ := json.Marshal(casefile.StepInput{Function: settings.PatrolFunction, Duty: duty, Worker: "measured"})
		if duty == casefile.DutyForecasts {
			measure(duty, payload, forecastCalls)
			continue
		}
		measure(duty, payload, 100*size)
		if cursor := w.cursor(duty); cursor.FinishedAt.IsZero() || cursor.Failure != "" {
			b.Fatalf("the %s did not finish: %+v", duty, cursor)
		}
	}
	measure("", schedule, callsPerTurn)
	if checked := w.checked(); checked != size {
		b.Errorf("%d of %d subjects were checked", checked, size)
	}
	return s
}

// BenchmarkPatrolGrowth compares the calls and the memory of 100,000 resources with those of 10,000.
func BenchmarkPatrolGrowth(b *testing.B) {
	small, large := atScale(b, patrolledInstances), atScale(b, 10*patrolledInstances)
	for duty, calls := range large.calls {
		if growth := float64(calls) / float64(small.calls[duty]); growth > 10*linearAllowance {
			b.Errorf("the calls of %q grew %.1f times", duty, growth)
		}
	}
	if growth := large.heapMB / small.heapMB; growth > 10*linearAllowance {
		b.Errorf("the heap grew %.1f times", growth)
	}
	if needed := 2*large.heapMB + functionMB; needed >= memoryTargetMB {
		b.Errorf("an invocation needs %.0f MB, and the target is %d", needed, memoryTargetMB)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(large.heapMB, "live-MB")
}

// BenchmarkPatrolProgress runs the first rounds on 100,000 resources.
func BenchmarkPatrolProgress(b *testing.B) {
	w := healthyFleet(b, 10*patrolledInstances, "20m")
	w.wantProgress()
	w.finish()
	b.ReportMetric(0, "ns/op")
}
