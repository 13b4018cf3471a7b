// Package instance is the function that changes instances. It is apart from their steps, which the spot function shares
// without the SDKs that read commitments.
package instance

import (
	"github.com/burstguard/burstguard/shared/internal/engine/cover"
	"github.com/burstguard/burstguard/shared/internal/engine/handler"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/family/ec2/ec2change"
)

// NewHandler returns the instance function.
func NewHandler(a *observe.Account) handler.Handler {
	cover.Connect(a)
	return ec2change.NewStepHandler(a)
}
