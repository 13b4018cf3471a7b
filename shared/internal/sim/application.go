package sim

import (
	"cmp"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/settings"
)

// applications reads the metric that each resource names, over the whole run. It makes no call, so it adds nothing to
// burstguard's own cost.
func (w *World) applications(end account.Summary) map[resource.ID]*diagnose.Application {
	s := cmp.Or(w.deployed, w.scenario.Settings, settings.Default())
	named := map[resource.ID]*diagnose.Application{}
	read := func(id resource.ID, tags resource.Tags) {
		if app := diagnose.ApplicationOf(s, id, tags); app != nil {
			app.Series = w.Published(app.Probe, w.scenario.StartTime())
			named[id] = app
		}
	}
	for _, instance := range end.Instances {
		read(instance.ID, instance.Tags)
	}
	for _, volume := range end.Volumes {
		if _, own := volume.Tags[settings.TagMetric]; !own && named[volume.AttachedTo] != nil {
			named[volume.ID] = named[volume.AttachedTo]
		} else {
			read(volume.ID, volume.Tags)
		}
	}
	for _, r := range end.Standalone {
		read(r.ID, r.Tags)
	}
	return named
}
