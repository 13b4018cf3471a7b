package bench

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/engine/handler"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
	"github.com/burstguard/burstguard/shared/internal/workflow/patrol"
	"github.com/burstguard/burstguard/shared/settings"
)

// watchedStack is a world whose functions can be held back, and whose log is read for diagnoses and errors.
type watchedStack struct {
	*sim.World
	tb    testing.TB
	start time.Time
	// held makes triage and patrol return at once, so that trouble can build up unanswered.
	held        bool
	onDiagnosis func(resource.ID)
	errors      []string
	// sizes are patrol's, from the next cold start.
	sizes patrol.Sizes
}

func deployWatched(tb testing.TB, text string) *watchedStack {
	tb.Helper()
	s, err := scenario.Parse("scenario.yaml", []byte(simtest.Expand(text)))
	if err != nil {
		tb.Fatal(err)
	}
	return deployScenario(tb, s)
}

// deployScenario takes one that has been parsed, and so validated.
func deployScenario(tb testing.TB, s *scenario.Scenario) *watchedStack {
	tb.Helper()
	var err error
	w := &watchedStack{tb: tb, start: s.StartTime(), onDiagnosis: func(resource.ID) {}, sizes: patrol.DefaultSizes()}
	if w.World, err = sim.NewWorld(s, sim.Options{Seed: 1, Prevalidated: true, Log: slog.New(w), NewHandler: w.newHandler}); err != nil {
		tb.Fatal(err)
	}
	return w
}

func (w *watchedStack) newHandler(deps observe.Deps) handler.Handler {
	function := deps.Function
	handle := sim.NewHandler(deps)
	if function == settings.PatrolFunction {
		handle = patrol.NewSizedHandler(observe.New(deps), w.sizes)
	}
	return func(ctx context.Context, payload []byte) ([]byte, error) {
		if w.held && (function == settings.TriageFunction || function == settings.PatrolFunction) {
			return []byte("{}"), nil
		}
		return handle(ctx, payload)
	}
}

func (w *watchedStack) until(elapsed time.Duration) {
	w.tb.Helper()
	if err := w.AdvanceTo(w.tb.Context(), w.start.Add(elapsed)); err != nil {
		w.tb.Fatal(err)
	}
}

// finish fails on anything that was logged as an error, failed or dead-lettered.
func (w *watchedStack) finish() *sim.Result {
	w.tb.Helper()
	result, err := w.Result(w.tb.Context())
	if err != nil {
		w.tb.Fatal(err)
	}
	if len(w.errors)+len(result.Failures)+len(result.DeadLetters) > 0 {
		w.tb.Errorf("%d errors were logged, %d invocations failed and %d messages were dead-lettered: %q %v", len(w.errors), len(result.Failures),
			len(result.DeadLetters), w.errors[:min(len(w.errors), 3)], result.Failures[:min(len(result.Failures), 3)])
	}
	return result
}

func (w *watchedStack) Enabled(context.Context, slog.Level) bool { return true }
func (w *watchedStack) WithAttrs([]slog.Attr) slog.Handler       { return w }
func (w *watchedStack) WithGroup(string) slog.Handler            { return w }

func (w *watchedStack) Handle(_ context.Context, record slog.Record) error {
	record.Attrs(func(attr slog.Attr) bool {
		if record.Message == "diagnosed" && attr.Key == "resource" {
			w.onDiagnosis(resource.ID(attr.Value.String()))
		} else if record.Level >= slog.LevelError && attr.Key == "error" {
			w.errors = append(w.errors, record.Message+": "+attr.Value.String())
		}
		return true
	})
	return nil
}
