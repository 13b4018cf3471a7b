package selftest

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
)

const pollEvery = 20 * time.Second

var (
	errInterrupted = errors.New("the run was interrupted")
	errDeadline    = errors.New("the deadline passed")
)

// run is what the steps share.
type run struct {
	Site
	Ready
	clients
	id       RunID
	findings map[Name]Finding
}

// task is a step under way.
type task struct {
	*run
	ctx   context.Context
	step  StepName
	until time.Time
	// yield lets the other steps run until the next poll. It returns false if there will be none.
	yield func() bool
}

// takeSteps overlaps the steps as coroutines. They spend nearly all their time waiting, so one thread is enough, and
// they share the findings and the clock without locks.
func (r *run) takeSteps(ctx context.Context) []Outcome {
	steps := r.options.steps()
	outcomes := make([]Outcome, len(steps))
	var underWay []func() (struct{}, bool)
	for i, s := range steps {
		outcomes[i] = Outcome{Step: s.name, Result: StepInterrupted}
		resume, stop := iter.Pull(func(yield func(struct{}) bool) {
			outcomes[i] = r.take(ctx, s, func() bool { return yield(struct{}{}) })
		})
		defer stop()
		underWay = append(underWay, resume)
	}
	for {
		var waiting []func() (struct{}, bool)
		for _, resume := range underWay {
			if ctx.Err() != nil {
				return outcomes
			}
			if _, paused := resume(); paused {
				waiting = append(waiting, resume)
			}
		}
		underWay = waiting
		if len(underWay) == 0 {
			return outcomes
		}
		if err := r.Sleep(ctx, pollEvery); err != nil {
			return outcomes
		}
	}
}

func (r *run) take(ctx context.Context, s step, yield func() bool) Outcome {
	began := r.Now()
	t := &task{run: r, ctx: ctx, step: s.name, until: began.Add(s.deadline), yield: yield}
	err := s.take(t)
	outcome := Outcome{Step: s.name, Result: StepPassed, Minutes: minutes(r.Now().Sub(began))}
	switch {
	case err != nil && (ctx.Err() != nil || errors.Is(err, errInterrupted)):
		outcome.Result = StepInterrupted
		return outcome
	case err != nil:
		outcome.Result, outcome.Reason = StepFailed, err.Error()
		t.tell("failed: %v", err)
	default:
		t.tell("passed")
	}
	t.release()
	return outcome
}

func minutes(d time.Duration) int { return int(d.Round(time.Minute).Minutes()) }

// release starts to remove what the step made, so that it stops costing and the stack makes no further change to it.
// Whatever this misses is left to the cleanup.
func (t *task) release() {
	found, _ := t.leftovers(t.ctx, t.id)
	t.removeAll(t.ctx, slices.DeleteFunc(found, func(l Leftover) bool { return l.step != t.step }))
}

func (t *task) tell(format string, args ...any) {
	t.Tell("%s: %s", t.step, fmt.Sprintf(format, args...))
}

// await polls until done, or until the step's deadline. It waits out a read that fails for a while, or that does not
// yet know a new resource.
func (t *task) await(what string, done func() (bool, error)) error {
	t.tell("waiting for %s", what)
	for {
		finished, err := done()
		switch {
		case err == nil && finished:
			return nil
		case err != nil && !mayPass(err):
			return fmt.Errorf("waiting for %s: %w", what, err)
		case !t.Now().Before(t.until):
			return errors.Join(fmt.Errorf("%w while waiting for %s", errDeadline, what), err)
		}
		if !t.yield() {
			return errInterrupted
		}
	}
}

func mayPass(err error) bool {
	fromAWS := awserr.Action(err) != ""
	return fromAWS && (awserr.Transient(err) || awserr.Classify(err) == awserr.Gone)
}

// settle records what the run saw of an assumption.
func (t *task) settle(name Name, verdict Verdict, format string, args ...any) {
	t.findings[name] = Finding{Name: name, Verdict: verdict, Reason: fmt.Sprintf(format, args...)}
}

// judge settles an assumption that was put to the test, either way.
func (t *task) judge(name Name, held bool, format string, args ...any) {
	verdict := Failed
	if held {
		verdict = Held
	}
	t.settle(name, verdict, format, args...)
}
