// Package deletion has the steps that recheck, back up and delete a zombie.
package deletion

import (
	"errors"

	"github.com/burstguard/burstguard/shared/internal/cleanup/inventory"
	"github.com/burstguard/burstguard/shared/internal/decide/guard"
	"github.com/burstguard/burstguard/shared/internal/engine/handler"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/engine/rehearsal"
	"github.com/burstguard/burstguard/shared/internal/engine/runner"
	"github.com/burstguard/burstguard/shared/internal/family/ec2/ec2read"
	"github.com/burstguard/burstguard/shared/settings"
)

type run struct {
	*runner.Run
	EC2    *ec2read.Reader
	Assets *inventory.Reader
}

type steps = runner.Steps[*run]

// Operations are the changes that the cleanup function makes.
func Operations() runner.Operations[*run] {
	return runner.Operations[*run]{settings.Delete: deleteSteps()}
}

// NewHandler returns the cleanup function.
func NewHandler(a *observe.Account) handler.Handler {
	instances := ec2read.Connect(a)
	reader := inventory.NewReader(a, instances)
	return rehearsal.Handler(a, script, runner.Runner[*run]{
		Account:    a,
		Operations: Operations(),
		NewChanger: func(r *runner.Run) *run { return &run{r, instances, reader} },
	}.Handle)
}

// ReadFacts implements runner.Changer. A deletion can be of any kind of resource, and recheck guards it instead.
func (*run) ReadFacts(*guard.Facts) error { return errors.New("a deletion is guarded by its recheck") }
