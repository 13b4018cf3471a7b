package sim

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/pace"
	"github.com/burstguard/burstguard/shared/internal/engine/handler"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/settings"
)

// Options vary a run.
type Options struct {
	// Seed decides noise, metric gaps and ids.
	Seed uint64
	// Without leaves burstguard undeployed, for comparison.
	Without bool
	// Setups has the result tell how each instance and volume was set up over time, which slows a large run.
	Setups bool
	// Progress, if set, is told the time that the run has reached, at least once in each simulated hour.
	Progress func(time.Time)
	// Log receives the functions' own logs. Nil discards them.
	Log *slog.Logger
	// Prevalidated is for a benchmark that copies the resources of a valid scenario, past the size of any file.
	Prevalidated bool
	// NewHandler is nil for the shipped handlers. Tests may wrap or replace them.
	NewHandler func(observe.Deps) handler.Handler
}

// World is an account with burstguard's stack wired to it. Its Clients, Store, Now and Hooks are the account's.
type World struct {
	*account.Account
	// Installation is the stack id that Deploy gives the functions. Changing it makes the next one a reinstall.
	Installation string

	scenario *scenario.Scenario
	options  Options
	// ctx is that of the AdvanceTo under way, for the work that it runs.
	ctx      context.Context
	deployed *settings.Settings
	handlers map[settings.Function]handler.Handler
	// overlap is nil until TakeTime.
	overlap *overlap

	events, commands queue
	failures         []Failure
	warnings         []Warning
	invocations      map[settings.Function]int
	transitions      int
	setups           map[resource.ID][]Setup
}

// Run plays a scenario from start to end.
func Run(ctx context.Context, s *scenario.Scenario, options Options) (*Result, error) {
	w, err := NewWorld(s, options)
	if err != nil {
		return nil, err
	}
	if err := w.AdvanceTo(ctx, s.EndTime()); err != nil {
		return nil, err
	}
	return w.Result(ctx)
}

// NewWorld returns a scenario's world at its start, with the stack deployed and nothing yet invoked.
func NewWorld(s *scenario.Scenario, options Options) (*World, error) {
	if !options.Prevalidated {
		if err := s.Validate(); err != nil {
			return nil, err
		}
	}
	s = s.Enrolled()
	if options.NewHandler == nil {
		options.NewHandler = NewHandler
	}
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	w := &World{
		Account: account.New(s, options.Seed, openServices()...), scenario: s, options: options,
		ctx: context.Background(), invocations: map[settings.Function]int{}, setups: map[resource.ID][]Setup{},
		events:   queue{name: account.Stack.EventQueue(), Feed: settings.EventFeed()},
		commands: queue{name: account.Stack.CommandQueue(), Feed: settings.CommandFeed()},
	}
	for i := range s.Timeline {
		entry := &s.Timeline[i]
		w.At(s.StartTime().Add(time.Duration(entry.At)), func() { w.play(entry) })
	}
	if !options.Without {
		w.Deploy(cmp.Or(s.Settings, settings.Default()))
		w.OnEvent, w.OnExecution = w.PutEvent, w.execute
		w.After(0, w.schedule)
		w.After(0, w.scheduleSweep)
	}
	return w, nil
}

// Deploy gives the functions new settings and rights, and cold starts. Executions under way carry on.
func (w *World) Deploy(s *settings.Settings) {
	w.Grant(s)
	w.DeployRecycleRules(s.Sweep)
	w.DeployUsageAlarms(s.UsageAlarms(account.Stack))
	w.deployed = s
	w.coldStart()
}

func (w *World) coldStart() {
	newHandler := w.options.NewHandler
	if w.overlap != nil {
		newHandler = w.overlapping
	}
	w.handlers = map[settings.Function]handler.Handler{}
	for _, function := range settings.Functions() {
		w.handlers[function] = newHandler(w.Deps(function))
	}
}

// Deps are what a function is given, under the settings that are deployed.
func (w *World) Deps(function settings.Function) observe.Deps {
	return observe.Deps{
		Function: function, Settings: w.deployed, Stack: account.Stack, AWS: w.AWS(function),
		Ledger: ledger.New(w.Store(function)), Clock: pace.Clock{Now: w.Now},
		Log: slog.New(metricLog{w.options.Log.Handler(), w}), Version: "simulated", Installation: w.Installation,
	}
}

// AdvanceTo runs everything up to and including a time. It fails only if the context ends.
func (w *World) AdvanceTo(ctx context.Context, target time.Time) error {
	w.ctx = ctx
	for {
		next := w.Now().Add(time.Hour)
		if w.options.Setups {
			w.noteSetups()
			next = w.Now().Add(account.TraceStep)
		}
		if next.After(target) {
			next = target
		}
		w.Account.AdvanceTo(next)
		if w.options.Progress != nil {
			w.options.Progress(next)
		}
		if err := ctx.Err(); err != nil || next.Equal(target) {
			return err
		}
	}
}

// Crash is what a hook panics with to end an invocation on the spot. Any other panic is a bug, and is not caught.
type Crash struct{}

// Invoke runs a function now, as a synchronous call to Lambda does. An error is also kept for the result.
func (w *World) Invoke(ctx context.Context, function settings.Function, payload []byte) (reply []byte, err error) {
	defer func() {
		if cause := recover(); cause == (Crash{}) {
			reply, err = nil, fmt.Errorf("%s crashed", function)
		} else if cause != nil {
			panic(cause)
		}
		if err != nil {
			w.failures = append(w.failures, Failure{At: w.Now(), Function: function, Error: err.Error()})
		}
	}()
	handle := w.handlers[function]
	if handle == nil {
		return nil, fmt.Errorf("no function %q is deployed", function)
	}
	w.invocations[function]++
	w.Meter.Invoked()
	return handle(ctx, payload)
}
