// Package selftest proves a deployed stack in a sandbox account. It makes small resources, has the stack change and
// sweep them, settles what it can of docs/internals/assumptions.md, and removes everything again.
package selftest

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/connect"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/internal/tool/admin"
	"github.com/burstguard/burstguard/shared/settings"
)

// Site is a stack and its account, reached with the operator's own rights.
type Site struct {
	Stack  settings.Stack
	AWS    connect.Source
	Ledger *ledger.Ledger
	Admin  admin.Clients
	// Caller is the last part of the operator's ARN, which the report must not repeat.
	Caller string
	Now    func() time.Time
	Sleep  func(context.Context, time.Duration) error
	// Tell is given each line of progress.
	Tell func(format string, args ...any)
}

// Options turn on the steps that are slow, dear or cannot be taken back.
type Options struct{ Databases, FileSystems, Quotas bool }

// The tags of all that a run makes. A sweep spares whatever has an unknown key with burstguard's name in it, so the
// name is in the value. Backups and what is restored from them inherit both tags.
const (
	TagRun  = "selftest:run"
	TagStep = "selftest:step"
)

// RunID names one run. It also starts the name of everything that the run makes.
type RunID string

const runPrefix = "burstguard-selftest-"

// NewRunID returns a random id.
func NewRunID() RunID { return RunID(runPrefix + strings.ToLower(rand.Text()[:8])) }

// runOf is the run that made a resource. It is empty for anybody else's, even if that uses the same key.
func runOf(tags resource.Tags) RunID {
	if !strings.HasPrefix(tags[TagRun], runPrefix) {
		return ""
	}
	return RunID(tags[TagRun])
}

// Run takes the steps side by side, and then cleans up, even if the context has ended. It returns the report and what
// could not be removed.
func (s Site) Run(ctx context.Context, ready Ready, id RunID) (Report, []Leftover) {
	began := s.Now()
	r := &run{Site: s, Ready: ready, clients: s.connect(), id: id, findings: map[Name]Finding{}}
	outcomes := r.takeSteps(ctx)
	if ctx.Err() == nil {
		outcomes = append(outcomes, r.checkDeadLetters(ctx))
	}
	s.Tell("cleaning up")
	left, err := s.Cleanup(context.WithoutCancel(ctx), id)
	return r.report(outcomes, s.Now().Sub(began), left, err), left
}
