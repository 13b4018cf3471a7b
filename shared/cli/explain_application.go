package cli

import (
	"context"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/settings"
)

// applicationEffect is what the application's own metric did when one limit held it back.
type applicationEffect struct {
	Resource resource.ID `json:"resource"`
	// Limit is empty if none has held it back.
	Limit settings.Limit `json:"limit,omitempty"`
	casefile.Application
}

// addApplications reads each metric that the resources name once, and compares it with their limits.
func (e *explanation) addApplications(ctx context.Context, account *observe.Account) {
	m := &e.measured
	m.Applications = map[resource.ID]*diagnose.Application{}
	var read []*diagnose.Application
	for _, id := range m.Resources() {
		named := m.Application(account.Settings, id)
		if named == nil {
			continue
		}
		i := slices.IndexFunc(read, func(other *diagnose.Application) bool { return other.Same(named) })
		if i < 0 {
			account.MeasureApplication(ctx, named, m.Now.Add(-diagnose.HistorySpan))
			i, read = len(read), append(read, named)
		}
		m.Applications[id] = read[i]
	}
	for _, named := range read {
		e.Applications = append(e.Applications, e.effectsOn(named)...)
	}
}

func (e *explanation) effectsOn(named *diagnose.Application) []applicationEffect {
	var effects []applicationEffect
	for _, r := range e.measured.Diagnosis {
		if e.measured.Applications[r.Resource] == named && !r.HeldAt.IsZero() && named.Series.Covered() > 0 {
			effects = append(effects, applicationEffect{r.Resource, r.Limit, named.WhenHeld(r)})
		}
	}
	if len(effects) == 0 {
		return []applicationEffect{{Resource: e.Resource, Application: named.WhenHeld(diagnose.Reading{})}}
	}
	return effects
}

func (e *explanation) printApplications(p *report.Printer) {
	for _, effect := range e.Applications {
		p.Field("Application", "%s", effect.Summary)
	}
}
