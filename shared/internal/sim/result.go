package sim

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/settings"
)

// Result is the account at the end of a run, and what burstguard did in it. Its JSON is a public format, in which
// no list is null.
type Result struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	account.Summary
	// OwnCost is the list price of OwnUse, which is what burstguard itself used.
	OwnCost resource.USD   `json:"own_cost_usd"`
	OwnUse  account.OwnUse `json:"own_use"`
	Cases   []Case         `json:"cases"`
	// Calls is the account's own log of every attempt to change it.
	Calls       []account.Call    `json:"calls"`
	Notices     []account.Notice  `json:"notices"`
	DeadLetters []account.Message `json:"dead_letters"`
	Failures    []Failure         `json:"failures"`
	Warnings    []Warning         `json:"warnings"`
	// StackAlarms are the pages that the stack's alarms on itself would have sent. They are not among the Notices.
	StackAlarms []StackAlarm `json:"stack_alarms"`
	// UnfiredFaults are the actions of the faults that no call met, and that the run therefore did not test.
	UnfiredFaults []string `json:"unfired_faults"`

	// Casefiles are the Cases in full, in the same order.
	Casefiles []*casefile.Case `json:"-"`
	// Audit is the audit log group, oldest first.
	Audit []account.LogEntry `json:"-"`
	// CallCounts has every call by action, reads included.
	CallCounts  map[string]int            `json:"-"`
	Invocations map[settings.Function]int `json:"-"`
	// Steps counts the state machine's invocations.
	Steps int `json:"-"`
	// Setups has each instance's and volume's, oldest first, if the options asked for them.
	Setups map[resource.ID][]Setup `json:"-"`
	// Applications has, with Setups, the metric of each resource that names one.
	Applications map[resource.ID]*diagnose.Application `json:"-"`
}

// MarshalJSON implements json.Marshaler. It adds the list of each service that is plugged in.
func (r Result) MarshalJSON() ([]byte, error) {
	type fields Result
	own, err := encodeJSON(fields(r))
	if err != nil || len(r.Lists) == 0 {
		return own, err
	}
	lists, err := encodeJSON(r.Lists)
	if err != nil {
		return nil, err
	}
	return slices.Concat(bytes.TrimSuffix(own, []byte("}")), []byte(","), bytes.TrimPrefix(lists, []byte("{"))), nil
}

// encodeJSON leaves it to the caller's encoder whether HTML is escaped.
func encodeJSON[T any](value T) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(encoded.Bytes()), err
}

// Case is a case in brief.
type Case struct {
	ID       casefile.ID     `json:"id"`
	Resource resource.ID     `json:"resource"`
	Limit    settings.Limit  `json:"limit"`
	Action   settings.Action `json:"action"`
	State    casefile.State  `json:"state"`
	Reason   string          `json:"reason"`

	casefile.Effect
	// The rest is as in the case in full. Subject is a volume's instance.
	Subject resource.ID   `json:"subject"`
	Device  string        `json:"device,omitempty"`
	Follows casefile.ID   `json:"follows,omitempty"`
	DryRun  bool          `json:"dry_run,omitempty"`
	Tags    resource.Tags `json:"tags,omitempty"`

	Application *casefile.Application `json:"application,omitempty"`
}

// Failure is an invocation that returned an error, or an execution that failed.
type Failure struct {
	At       time.Time         `json:"at"`
	Function settings.Function `json:"function"`
	Error    string            `json:"error"`

	ofExecution bool
}

// Warning is a part of the scenario that could not be played, or that may not mean what it seems to.
type Warning struct {
	At   time.Time `json:"at"`
	Text string    `json:"text"`
}

// Cases reads every case from the ledger, oldest first.
func (w *World) Cases(ctx context.Context) ([]*casefile.Case, error) {
	cases, err := ledger.New(w.Ledger()).Cases(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the simulated ledger: %w", err)
	}
	slices.SortStableFunc(cases, func(a, b *casefile.Case) int { return a.OpenedAt.Compare(b.OpenedAt) })
	return cases, nil
}

// Result sums up the run so far.
func (w *World) Result(ctx context.Context) (*Result, error) {
	cases, err := w.Cases(ctx)
	if err != nil {
		return nil, err
	}
	records, err := ledger.New(w.Ledger()).Records(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the simulated ledger: %w", err)
	}
	result := &Result{
		Start:         w.scenario.StartTime(),
		End:           w.Now(),
		Summary:       w.Summary(),
		Cases:         []Case{},
		Casefiles:     cases,
		Calls:         list(w.Changes()),
		Notices:       list(w.Notices()),
		DeadLetters:   list(w.DeadLetters()),
		Failures:      list(w.failures),
		Warnings:      list(w.warnings),
		StackAlarms:   w.stackAlarms(),
		UnfiredFaults: list(w.UnfiredFaults()),
		Audit:         w.Audit(),
		CallCounts:    w.CallCounts(),
		Invocations:   maps.Clone(w.invocations),
		Steps:         w.transitions,
		Setups:        maps.Clone(w.setups),
	}
	if w.deployed != nil {
		result.OwnUse = w.Meter.Used(w.Now(), w.deployed.Footprint().MemoryMiB)
		result.OwnCost = result.OwnUse.Cost()
	}
	if w.options.Setups {
		result.Applications = w.applications(result.Summary)
	}
	standing := casefile.Standing(records)
	for _, c := range cases {
		result.Cases = append(result.Cases, Case{
			ID: c.ID, Resource: c.Resource, Limit: c.Limit, Action: c.Action, State: c.State, Reason: c.Reason,
			Effect:  c.EffectAmong(standing),
			Subject: c.Subject, Device: c.Device, Follows: c.Follows, DryRun: c.DryRun, Tags: c.Tags,
			Application: c.Application,
		})
	}
	return result, nil
}

// AddWarnings puts the warnings from reading the scenario before those from playing it.
func (r *Result) AddWarnings(texts []string) {
	early := make([]Warning, len(texts))
	for i, text := range texts {
		early[i] = Warning{At: r.Start, Text: text}
	}
	r.Warnings = append(early, r.Warnings...)
}

// list is a copy that is never nil.
func list[T any](items []T) []T { return append([]T{}, items...) }
