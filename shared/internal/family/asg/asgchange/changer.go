// Package asgchange has the steps that change an Auto Scaling group's template or minimum, and watch its new members.
package asgchange

import (
	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/aws/elbapi"
	"github.com/burstguard/burstguard/shared/internal/decide/guard"
	"github.com/burstguard/burstguard/shared/internal/engine/cover"
	"github.com/burstguard/burstguard/shared/internal/engine/handler"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/engine/rehearsal"
	"github.com/burstguard/burstguard/shared/internal/engine/runner"
	"github.com/burstguard/burstguard/shared/internal/family/asg"
	"github.com/burstguard/burstguard/shared/internal/family/asg/asgread"
	"github.com/burstguard/burstguard/shared/internal/family/ec2/ec2read"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

type run struct {
	*runner.Run
	EC2 *ec2read.Reader
	ASG *asgread.Reader
	ELB elbapi.Client
}

type steps = runner.Steps[*run]

// Operations are the changes that the group function makes.
func Operations() runner.Operations[*run] {
	return runner.Operations[*run]{
		settings.UpdateTemplate: groupSteps(),
		settings.RefreshGroup:   groupSteps(),
		casefile.SetMinimum:     minimumSteps(),
	}
}

// NewHandler returns the group function.
func NewHandler(a *observe.Account) handler.Handler {
	cover.Connect(a)
	instances, groups, balancers := ec2read.Connect(a), asgread.New(a), elbapi.New(a.AWS)
	return rehearsal.Handler(a, script, runner.Runner[*run]{
		Account:    a,
		Operations: Operations(),
		NewChanger: func(r *runner.Run) *run { return &run{r, instances, groups, balancers} },
	}.Handle)
}

// guarded is the group as the guards last saw it in this step.
func (r *run) guarded() resource.Group { return r.Facts.Resource.(*asg.Facts).Group }

// Outdated implements runner.Changer. A group is not diagnosed again, since its members may have been replaced.
func (*run) Outdated(guard.Facts) (string, error) { return "", nil }

// HandOver implements runner.Changer.
func (r *run) HandOver() {
	if err := r.unmarkTemplate(); err != nil {
		r.Note("remove the template's tag %s: %s", settings.TagRecovering, awserr.Cause(err))
	}
}
