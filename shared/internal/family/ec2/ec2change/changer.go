// Package ec2change has the steps that change an instance, and that bring it back whatever fails.
package ec2change

import (
	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/aws/elbapi"
	"github.com/burstguard/burstguard/shared/internal/aws/kmsapi"
	"github.com/burstguard/burstguard/shared/internal/aws/ssmapi"
	"github.com/burstguard/burstguard/shared/internal/decide/guard"
	"github.com/burstguard/burstguard/shared/internal/engine/handler"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/engine/rehearsal"
	"github.com/burstguard/burstguard/shared/internal/engine/runner"
	"github.com/burstguard/burstguard/shared/internal/family/ec2"
	"github.com/burstguard/burstguard/shared/internal/family/ec2/ec2read"
	"github.com/burstguard/burstguard/shared/internal/family/quota/quotaapi"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Clients are the services that a change to an instance calls.
type Clients struct {
	EC2    *ec2read.Reader
	ELB    elbapi.Client
	SSM    ssmapi.Client
	KMS    kmsapi.Client
	Quotas quotaapi.Client
}

// Connect adds the family of instances to an account, and returns the clients.
func Connect(a *observe.Account) Clients {
	clients := Clients{ec2read.Connect(a), elbapi.New(a.AWS), ssmapi.New(a.AWS), kmsapi.New(a.AWS), quotaapi.New(a.AWS)}
	clients.EC2.FindTargets = clients.ELB.TargetsOf
	return clients
}

// Run is one step of a case on an instance.
type Run struct {
	*runner.Run
	Clients
}

type steps = runner.Steps[*Run]

// Operations are the changes that the instance function makes.
func Operations() runner.Operations[*Run] {
	return runner.Operations[*Run]{
		settings.Unlimited:  unlimitedSteps(),
		settings.Resize:     resizeSteps(),
		settings.BudgetStop: powerSteps(),
	}
}

// NewStepHandler runs the steps of the instance function, on an account that can read commitments.
func NewStepHandler(a *observe.Account) handler.Handler {
	clients := Connect(a)
	return rehearsal.Handler(a, script, runner.Runner[*Run]{
		Account:    a,
		Operations: Operations(),
		NewChanger: func(r *runner.Run) *Run { return &Run{r, clients} },
		Recover:    recovery{a, clients}.recoverOnly,
	}.Handle)
}

// guarded is the instance as the guards last saw it in this step, or nil if they have not.
func (r *Run) guarded() *ec2.InstanceFacts {
	instance, _ := r.Facts.Resource.(*ec2.InstanceFacts)
	return instance
}

// stoppedEvidenceLife is how long a diagnosis stands while its instance is off, as one on office hours is each night.
const stoppedEvidenceLife = 7 * resource.Day

// Outdated implements runner.Changer. An instance that is stopped has no load to diagnose again, but a plan
// that was made while it was stopped can be made again.
func (r *Run) Outdated(facts guard.Facts) (string, error) {
	needsLoad := r.Case.Stops() && !r.Case.Plan.WhileStopped
	if needsLoad && facts.Stopped && r.Now.Sub(r.Case.OpenedAt) < stoppedEvidenceLife {
		return "", nil
	}
	return r.Run.Outdated(facts)
}

// HandOver implements runner.Changer.
func (r *Run) HandOver() {
	c := r.Case
	if c.Operation() != settings.Resize {
		return
	}
	if _, err := r.EC2.Untag(r.Ctx, c.Resource, settings.TagRecovering); err != nil { // patrol clears it later
		r.Note("remove the tag %s: %s", settings.TagRecovering, awserr.Cause(err))
	}
	if c.Progress.Set != c.Plan.Before.Config {
		r.RecordChange(c.Progress.Set)
	}
}
