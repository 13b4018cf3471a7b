package observe

import (
	"context"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// MeasureApplication reads an application's own metric. That only adds evidence, so a failure becomes its Problem.
func (a *Account) MeasureApplication(ctx context.Context, app *diagnose.Application, since time.Time) {
	if app.Problem != "" {
		return
	}
	fetched := a.Metrics.Fetch(ctx, []resource.Probe{app.Probe}, since, a.Now(), resource.BasicPeriod)[0]
	switch {
	case fetched.Err != nil:
		app.Problem = app.Name() + " could not be read: " + awserr.Cause(fetched.Err)
	case !fetched.Whole:
		app.Problem = app.Name() + " could not be read: CloudWatch did not give the whole series"
	}
	app.Series = fetched.Series
}
