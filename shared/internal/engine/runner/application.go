package runner

import (
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
)

// NoteApplication records what the application's own metric has done since the change, if it has one. It reads only
// once the resource's metrics have given a verdict, and has no say in that.
func (r *Run) NoteApplication(app *diagnose.Application, effect diagnose.Effect, since time.Time) {
	if app == nil || effect == diagnose.TooEarly || effect == diagnose.Unproven {
		return
	}
	r.MeasureApplication(r.Ctx, app, r.Case.OpenedAt.Add(-diagnose.TroubleSpan))
	r.Case.Application = new(app.AfterChange(r.Case, since))
}
