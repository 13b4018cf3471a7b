package sim

import (
	"fmt"

	"github.com/burstguard/burstguard/shared/internal/cleanup/deletion"
	"github.com/burstguard/burstguard/shared/internal/cleanup/sweep"
	"github.com/burstguard/burstguard/shared/internal/engine/handler"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/family/asg/asgchange"
	"github.com/burstguard/burstguard/shared/internal/family/ebs/ebschange"
	"github.com/burstguard/burstguard/shared/internal/family/efs/efschange"
	"github.com/burstguard/burstguard/shared/internal/family/quota/quotachange"
	"github.com/burstguard/burstguard/shared/internal/family/rds/rdschange"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/sim/cachesim"
	"github.com/burstguard/burstguard/shared/internal/sim/efssim"
	"github.com/burstguard/burstguard/shared/internal/sim/rdssim"
	"github.com/burstguard/burstguard/shared/internal/sim/searchsim"
	"github.com/burstguard/burstguard/shared/internal/workflow/instance"
	"github.com/burstguard/burstguard/shared/internal/workflow/patrol"
	"github.com/burstguard/burstguard/shared/internal/workflow/spot"
	"github.com/burstguard/burstguard/shared/internal/workflow/triage"
	"github.com/burstguard/burstguard/shared/settings"
)

// services are plugged into every account.
var services = []service{
	{efssim.Open, settings.FileSystemFunction, efschange.NewHandler},
	{rdssim.Open, settings.DatabaseFunction, rdschange.NewHandler},
	{open: searchsim.Open},
	{open: cachesim.Open},
}

// service is a simulated AWS service, with the function that changes its resources if there is one.
type service struct {
	open       account.OpenService
	function   settings.Function
	newHandler func(*observe.Account) handler.Handler
}

func openServices() []account.OpenService {
	var all []account.OpenService
	for _, s := range services {
		all = append(all, s.open)
	}
	return all
}

// handlers are the other functions as they are shipped.
var handlers = map[settings.Function]func(*observe.Account) handler.Handler{
	settings.TriageFunction:   triage.NewHandler,
	settings.PatrolFunction:   patrol.NewHandler,
	settings.InstanceFunction: instance.NewHandler,
	settings.VolumeFunction:   ebschange.NewHandler,
	settings.GroupFunction:    asgchange.NewHandler,
	settings.QuotaFunction:    quotachange.NewHandler,
	settings.SweepFunction:    sweep.NewHandler,
	settings.CleanupFunction:  deletion.NewHandler,
	settings.SpotFunction:     spot.NewHandler,
}

// NewHandler returns the shipped handler of deps.Function.
func NewHandler(deps observe.Deps) handler.Handler {
	newHandler := handlers[deps.Function]
	for _, s := range services {
		if s.function == deps.Function {
			newHandler = s.newHandler
		}
	}
	if newHandler == nil { // a mistake in the code, which every simulation meets
		panic(fmt.Sprintf("the simulator has no handler for the function %q", deps.Function))
	}
	return newHandler(observe.New(deps))
}
