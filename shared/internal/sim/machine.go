package sim

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	stepRetries    = 5
	firstRetryWait = 10 * time.Second
	// An execution fails at 25,000 history events, and a turn of the loop writes about this many.
	maxHistoryEvents = 25_000
	eventsPerTurn    = 11
	// A turn enters the choice of function, its task, the test for the end, and then the wait or the end.
	statesPerTurn = 4
)

// turn is the part of a step's input and output that the state machine reads.
type turn struct {
	Function    settings.Function `json:"function"`
	Done        bool              `json:"done"`
	WaitSeconds int               `json:"wait_seconds"`
}

// execution is one run of the step-and-wait loop.
type execution struct {
	world          *World
	name           string
	input          []byte
	turns, retries int
}

func (w *World) execute(name, input string) {
	w.After(deliveryTakes, (&execution{world: w, name: name, input: []byte(input)}).step)
}

func (e *execution) step() { e.world.spawn(e.invoke) }

func (e *execution) invoke() {
	w := e.world
	var in, out turn
	if json.Unmarshal(e.input, &in) != nil || !slices.Contains(settings.MachineFunctions(), in.Function) {
		e.fail(in.Function, "its input names no step function")
		return
	}
	w.transitions++
	w.Meter.Transitioned(statesPerTurn)
	output, err := w.Invoke(w.ctx, in.Function, e.input)
	switch e.turns++; {
	case err != nil && e.retries < stepRetries:
		w.After(firstRetryWait<<e.retries, e.step)
		e.retries++
	case err != nil:
		e.fail(in.Function, "its retries ran out")
	case len(output) > account.MaxPayloadBytes || json.Unmarshal(output, &out) != nil || out.WaitSeconds < 0:
		e.fail(in.Function, "a step's output is not valid")
	case out.Done:
		w.EndExecution(e.name)
	case e.turns*eventsPerTurn > maxHistoryEvents:
		e.fail(in.Function, "its history is full")
	default:
		e.input, e.retries = output, 0
		w.After(time.Duration(out.WaitSeconds)*time.Second, e.step)
	}
}

func (e *execution) fail(function settings.Function, reason string) {
	w := e.world
	w.EndExecution(e.name)
	text := fmt.Sprintf("the execution %s failed: %s", e.name, reason)
	w.failures = append(w.failures, Failure{At: w.Now(), Function: function, Error: text, ofExecution: true})
}
