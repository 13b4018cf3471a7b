// Package instancefn is the instance function alone, so that its main links no other function's SDKs.
package instancefn

import (
	"github.com/aws/aws-lambda-go/lambda"

	"github.com/burstguard/burstguard/shared/internal/engine/startup"
	"github.com/burstguard/burstguard/shared/internal/workflow/instance"
	"github.com/burstguard/burstguard/shared/settings"
)

// Handler returns the function's handler.
func Handler() lambda.Handler {
	return startup.Handler(settings.InstanceFunction, instance.NewHandler)
}
