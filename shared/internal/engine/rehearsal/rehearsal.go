// Package rehearsal has a function try its calls under its own role, for doctor --rehearse. It changes nothing.
package rehearsal

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/engine/handler"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
)

// Format marks a request and its reply. It is text where a step has a number, so that no version of any function can
// decode a request as a step.
const Format = formatPrefix + "1"

const formatPrefix = "rehearsal-"

const (
	// Batch is how many resources to send at once.
	Batch = 20
	// pause follows each resource that took a dry run. It keeps to EC2's two calls of StartInstances a second.
	pause = 500 * time.Millisecond
	// Longest is the most that a function spends on a batch, however long its own timeout is.
	Longest = time.Minute
	// replyMargin is kept back from the function's timeout.
	replyMargin = 5 * time.Second
)

// Request is the input of a rehearsal.
type Request struct {
	Format    string        `json:"format"`
	Resources []resource.ID `json:"resources"`
}

// Reply is its output.
type Reply struct {
	Format string `json:"format"`
	// Done counts the leading resources that there was time for.
	Done    int      `json:"done"`
	Results []Result `json:"results"`
	// Error says why the request was not understood.
	Error string `json:"error,omitempty"`
}

// Outcome is what a rehearsal learned of a right.
type Outcome string

// The outcomes. Off is a change that the settings or tags do not ask for, and Unknown a try that failed.
const (
	Denied   Outcome = "denied"
	Unknown  Outcome = "unknown"
	Unproved Outcome = "unproved"
	Off      Outcome = "off"
	Allowed  Outcome = "allowed"
	Gone     Outcome = "gone"
)

// Result is about one call on one resource. Why and Fix do not name the resource, so that results can be grouped.
type Result struct {
	Resource resource.ID `json:"resource"`
	// Call is an IAM action, or burstguard's own if that is off.
	Call    string  `json:"call,omitempty"`
	Outcome Outcome `json:"outcome"`
	Why     string  `json:"why,omitempty"`
	Fix     string  `json:"fix,omitempty"`
}

// Script reads what a batch of resources shares, and returns how to rehearse each one.
type Script func(ctx context.Context, a *observe.Account, ids []resource.ID) (func(*Trial) error, error)

// Handler answers rehearsals by the script, and passes any other input on. A rehearsal never fails an invocation,
// since that would count towards the stack's own alarms.
func Handler(a *observe.Account, script Script, next handler.Handler) handler.Handler {
	return func(ctx context.Context, payload []byte) ([]byte, error) {
		var marked struct{ Format string }
		if !bytes.Contains(payload, []byte(formatPrefix)) || json.Unmarshal(payload, &marked) != nil ||
			!strings.HasPrefix(marked.Format, formatPrefix) {
			return next(ctx, payload)
		}
		var request Request
		if err := json.Unmarshal(payload, &request); err != nil || request.Format != Format {
			problem := fmt.Sprintf("this function takes only a list of resources in the format %s", Format)
			return json.Marshal(Reply{Format: Format, Error: problem})
		}
		// Readers cache in the ledger, so a rehearsal gets one in memory.
		deps := a.Deps
		deps.Ledger = ledger.New(&ledger.Memory{})
		return json.Marshal(perform(ctx, observe.New(deps), script, request.Resources))
	}
}

func perform(ctx context.Context, a *observe.Account, script Script, ids []resource.ID) Reply {
	reply := Reply{Format: Format}
	if len(ids) == 0 {
		return reply
	}
	timeout := min(time.Duration(a.Function.TimeoutSeconds())*time.Second, Longest)
	ctx, cancel := context.WithTimeout(ctx, timeout-replyMargin)
	defer cancel()
	lastBegins := a.Now().Add(timeout / 2)
	ids = ids[:min(len(ids), Batch)]
	try, unread := script(ctx, a, ids)
	for _, id := range ids {
		t := &Trial{Ctx: ctx, ID: id, Settings: a.Settings}
		if unread != nil {
			t.failed(unread)
		} else if err := try(t); err != nil {
			t.failed(err)
		}
		reply.Done, reply.Results = reply.Done+1, append(reply.Results, t.results...)
		if t.called {
			a.Delay(ctx, pause)
		}
		if a.Now().After(lastBegins) {
			break
		}
	}
	return reply
}
