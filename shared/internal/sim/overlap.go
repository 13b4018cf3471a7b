package sim

import (
	"context"
	"iter"
	"time"

	"github.com/burstguard/burstguard/shared/internal/engine/handler"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/settings"
)

// throttledFor is the wait of an invocation that finds the account's concurrency used up.
const throttledFor = firstRetryWait

// overlap runs invocations side by side. Each is a coroutine that gives way whenever it calls AWS or sleeps, so only
// one runs at any moment and a run can be repeated.
type overlap struct {
	current *task
	// idle holds each function's warm copies. An invocation that finds none starts a cold one.
	idle map[settings.Function][]handler.Handler
	// running invocations never exceed the account's limit.
	running, limit int
}

type task struct {
	resume func()
	yield  func(struct{}) bool
	// deadline is that of the invocation under way.
	deadline time.Time
}

// TakeTime makes calls take time and meet AWS's rate limits from now on, and so lets invocations overlap and time out.
// At most concurrency run at once. Those that are under way when a run ends are never finished.
func (w *World) TakeTime(concurrency int) {
	w.overlap = &overlap{limit: concurrency, idle: map[settings.Function][]handler.Handler{}}
	w.LimitTraffic(w.pause)
	w.coldStart()
}

// spawn begins work that invokes a function.
func (w *World) spawn(work func()) {
	o := w.overlap
	if o == nil {
		work()
		return
	}
	t := &task{}
	next, _ := iter.Pull(func(yield func(struct{}) bool) {
		t.yield = yield
		work()
	})
	t.resume = func() {
		outer := o.current
		o.current = t
		next()
		o.current = outer
	}
	t.resume()
}

// pause holds up the invocation that calls it. Calls from outside the world's own invocations take no time.
func (w *World) pause(d time.Duration) {
	t := w.overlap.current
	if t == nil {
		return
	}
	w.After(min(d, t.deadline.Sub(w.Now())), t.resume)
	if t.yield(struct{}{}); !w.Now().Before(t.deadline) {
		panic(Crash{})
	}
}

// overlapping returns a handler that gives each invocation a copy of the function to itself, and its timeout.
func (w *World) overlapping(deps observe.Deps) handler.Handler {
	function := deps.Function
	o := w.overlap
	o.idle[function] = nil
	deps.Sleep = func(_ context.Context, d time.Duration) {
		w.Meter.Ran(d)
		w.pause(d)
	}
	return func(ctx context.Context, payload []byte) ([]byte, error) {
		for o.running >= o.limit && o.current != nil { // whatever invoked it is throttled, and tries again
			w.After(throttledFor, o.current.resume)
			o.current.yield(struct{}{})
		}
		var handle handler.Handler
		if last := len(o.idle[function]) - 1; last >= 0 {
			handle, o.idle[function] = o.idle[function][last], o.idle[function][:last]
		} else {
			handle = w.options.NewHandler(deps)
		}
		deadline := w.Now().Add(time.Duration(function.TimeoutSeconds()) * time.Second)
		if o.current != nil {
			o.current.deadline = deadline
		}
		o.running++
		defer func() { o.running-- }()
		reply, err := handle(timed{ctx, w, deadline}, payload)
		o.idle[function] = append(o.idle[function], handle)
		return reply, err
	}
}

// timed shows a deadline on the virtual clock as one that is equally far off on the wall clock.
type timed struct {
	context.Context
	world    *World
	deadline time.Time
}

func (t timed) Deadline() (time.Time, bool) {
	return time.Now().Add(t.deadline.Sub(t.world.Now())), true
}
