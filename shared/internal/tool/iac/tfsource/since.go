package tfsource

import (
	"slices"

	"github.com/burstguard/burstguard/shared/internal/model/property"
)

// respectLaterChoices keeps a job from lowering what the source has raised since the fix.
func (p *patcher) respectLaterChoices(j *job) {
	since := j.fix.Against(func(name property.Setting) string {
		at := j.arguments[name]
		resource, exists := p.original.resources[at.address]
		if !exists {
			return ""
		}
		return text(at.siteIn(resource).value())
	}, j.engine)
	if since.Reason != "" {
		j.refuse(since.Reason, since.Instead)
	}
	j.settings = slices.DeleteFunc(j.settings, func(s setting) bool { return slices.Contains(since.Leave, s.of) })
	j.reminders = append(j.reminders, since.Notes...)
}
