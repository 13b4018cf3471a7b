// Package ebschange has the steps that modify a volume.
package ebschange

import (
	"github.com/burstguard/burstguard/shared/internal/engine/handler"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/engine/rehearsal"
	"github.com/burstguard/burstguard/shared/internal/engine/runner"
	"github.com/burstguard/burstguard/shared/internal/family/ec2/ec2read"
	"github.com/burstguard/burstguard/shared/settings"
)

type run struct {
	*runner.Run
	EC2 *ec2read.Reader
}

type steps = runner.Steps[*run]

// Operations are the changes that the volume function makes.
func Operations() runner.Operations[*run] {
	return runner.Operations[*run]{settings.ModifyVolume: volumeSteps()}
}

// NewHandler returns the volume function.
func NewHandler(a *observe.Account) handler.Handler {
	instances := ec2read.Connect(a)
	return rehearsal.Handler(a, script, runner.Runner[*run]{
		Account:    a,
		Operations: Operations(),
		NewChanger: func(r *runner.Run) *run { return &run{r, instances} },
	}.Handle)
}
