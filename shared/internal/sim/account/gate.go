package account

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/smithy-go"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Call is one call by a function, as the account saw it.
type Call struct {
	At       time.Time   `json:"at"`
	Action   string      `json:"action"`
	Resource resource.ID `json:"resource"`
	// Error is the error code, or empty.
	Error    string            `json:"error"`
	Function settings.Function `json:"function"`
	// Detail is what a change asked for: a type, a mode, a volume's specification, tag keys.
	Detail string `json:"detail,omitempty"`
	// Value is what a quota request asked for.
	Value float64 `json:"value,omitempty"`
	// DryRun means that the call only asked whether it would be allowed.
	DryRun bool `json:"dry_run,omitempty"`
}

// Hooks surround every call, the ledger's included. They may panic, to crash the function, or call back into the
// account, to interleave other work.
type Hooks struct {
	// Before may return an error, and then the call never reaches the account.
	Before func(Call) error
	// After may return an error that replaces the reply, though the call has had its effect.
	After func(Call) error
}

// request is what the gate needs to know of a call.
type request struct {
	action string
	// service is nil unless the call is to one that is plugged in.
	service *Service
	// ids are the EC2 resources named. A change is authorised on each and logged for each.
	ids []string
	// arns are other resources that need authorising. With none of either, the resource is "*".
	arns []string
	// onlyARNs means that the ids are logged and not authorised.
	onlyARNs bool
	// authorizeCreated, if set, authorises what a dry run would have created. A real call does so as it creates it.
	authorizeCreated func() error
	// keys are the condition keys that the request has of its own.
	keys map[string]string

	change    bool
	detail    string
	value     float64
	dryRun    *bool
	tagKeys   []string
	attribute string
	newType   resource.TypeName
	// datapoints is how many a read of metrics would get from series with no gaps, and since is its start.
	datapoints int
	since      time.Time

	// lateFailures holds, by resource, the code of a fault that strikes after the call is accepted.
	lateFailures map[string]string
	// failed holds, by resource, the code of a failure that is reported inside a successful reply.
	failed map[string]string
}

func (r *request) isDryRun() bool { return r.dryRun != nil && *r.dryRun }

// call runs every API call: the hooks, rate limits, authorisation and faults, then do, then the log of changes.
func call[T any](ctx context.Context, c *client, r *request, do func() (T, error)) (T, error) {
	var none, reply T
	if err := ctx.Err(); err != nil {
		return none, err
	}
	record := Call{
		At:       c.now,
		Action:   r.action,
		Function: c.function,
		Detail:   r.detail,
		Value:    r.value,
		DryRun:   r.isDryRun(),
	}
	if len(r.ids) > 0 {
		record.Resource = resource.ID(r.ids[0])
	}
	if c.Hooks.Before != nil {
		if err := c.Hooks.Before(record); err != nil {
			return none, err
		}
	}
	c.counts[r.action]++
	c.Meter.Ran(r.latency())
	if service(r.action) == "sqs" {
		c.Meter.Queued(1)
	}
	err := c.simulateTraffic(r)
	if err == nil {
		err = c.checkCall(r)
	}
	if err == nil {
		reply, err = do()
	}
	record.At, record.Error = c.now, codeOf(err)
	switch {
	case record.DryRun:
		c.dryRuns = append(c.dryRuns, record)
	case r.change:
		c.log(record, r)
	}
	if c.Hooks.After != nil {
		if err := c.Hooks.After(record); err != nil {
			return none, err
		}
	}
	if err != nil {
		return none, asSDKError(r.action, err)
	}
	return reply, nil
}

// checkCall returns the error of a call that is denied, meets an injected fault or is a dry run.
func (c *client) checkCall(r *request) error {
	if err := c.authorize(r); err != nil {
		return err
	}
	for i := range c.faults {
		if err := c.inject(&c.faults[i], r); err != nil {
			return err
		}
	}
	if !r.isDryRun() {
		return nil
	}
	if r.authorizeCreated != nil {
		if err := r.authorizeCreated(); err != nil {
			return err
		}
	}
	return refuse("DryRunOperation", "Request would have succeeded, but DryRun flag is set.")
}

func (a *Account) log(record Call, r *request) {
	if len(r.ids) == 0 {
		a.changes = append(a.changes, record)
	}
	for _, id := range r.ids {
		entry := record
		entry.Resource = resource.ID(id)
		if entry.Error == "" {
			entry.Error = r.failed[id]
		}
		a.changes = append(a.changes, entry)
		a.saveForStaleReads(entry.Resource, a.now)
	}
}

func codeOf(err error) string {
	if err == nil {
		return ""
	}
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode()
	}
	return err.Error()
}

// Changes lists every attempt by a function to change a resource, denied ones included.
func (a *Account) Changes() []Call { return slices.Clone(a.changes) }

// CallCounts counts the calls that reached the account, by action.
func (a *Account) CallCounts() map[string]int { return maps.Clone(a.counts) }

func service(action string) string {
	name, _, _ := strings.Cut(action, ":")
	return name
}
