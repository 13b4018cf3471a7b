// Package quotachange has the steps that request more of a quota, and follow the request to its end.
package quotachange

import (
	"github.com/burstguard/burstguard/shared/internal/engine/handler"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/engine/rehearsal"
	"github.com/burstguard/burstguard/shared/internal/engine/runner"
	"github.com/burstguard/burstguard/shared/internal/family/ec2/ec2read"
	"github.com/burstguard/burstguard/shared/internal/family/quota/quotaread"
	"github.com/burstguard/burstguard/shared/settings"
)

type run struct {
	*runner.Run
	Quotas *quotaread.Reader
}

type steps = runner.Steps[*run]

// Operations are the changes that the quota function makes.
func Operations() runner.Operations[*run] {
	return runner.Operations[*run]{settings.RequestQuota: quotaSteps()}
}

// NewHandler returns the quota function.
func NewHandler(a *observe.Account) handler.Handler {
	quotas := quotaread.New(a, ec2read.Connect(a))
	return rehearsal.Handler(a, script, runner.Runner[*run]{
		Account:    a,
		Operations: Operations(),
		NewChanger: func(r *runner.Run) *run { return &run{r, quotas} },
	}.Handle)
}
