package triage

import (
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// answered is a reading that called for a plan. Planned is false if the plan was to keep watching.
type answered struct {
	diagnose.Reading
	planned bool
}

// PagingTerms are the terms by which a resource's throttling pages. A volume with no mode tag of its own is only
// watched, so it has its instance's terms in observe mode, and pages only where a policy asks for that.
func (t Triage) PagingTerms(o diagnose.Observation, id resource.ID) settings.Terms {
	tags := o.Tags(id)
	if _, tagged := tags[settings.TagMode]; tagged || o.Instance == nil || id == o.Instance.ID {
		return t.Settings.TermsFor(tags)
	}
	terms := t.Settings.TermsFor(o.Instance.Tags)
	terms.Mode = terms.Mode.Stricter(settings.Observe)
	return terms
}

// noteThrottles brings a watch's throttles up to date with a look. A finding of low confidence wakes nobody.
func (t Triage) noteThrottles(watch *casefile.Watch, o diagnose.Observation, all diagnose.Diagnosis, found []answered) {
	for i := range watch.Throttles {
		throttle := &watch.Throttles[i]
		throttle.Status, throttle.EmptyAt, throttle.Planned = "", time.Time{}, false
		throttle.Changed = mayRelieve(throttle.Limit, throttle.Config, o.Config(throttle.Resource))
		// A peak may have come and gone between two looks.
		reading, _ := all.Of(throttle.Resource, throttle.Limit)
		if !throttle.Since.IsZero() && reading.HeldAt.After(throttle.LastAt) {
			throttle.LastAt = reading.HeldAt
		}
		if over := throttle.Changed || throttle.Calm(o.Now); over && throttle.Page == "" {
			throttle.Since, throttle.LastAt = time.Time{}, time.Time{}
		}
	}
	for _, a := range found {
		if a.Binds() && a.Confidence != casefile.Low && t.PagingTerms(o, a.Resource).PagesWhenThrottled() {
			noteThrottle(watch, o, a)
		}
	}
	watch.Throttles = slices.DeleteFunc(watch.Throttles, func(throttle casefile.Throttle) bool {
		return throttle.Status == "" && throttle.Since.IsZero()
	})
}

// mayRelieve reports whether a throttled resource has had a change that could be its fix. Less capacity is none,
// though the first look after it has too few metrics to find the throttling again.
func mayRelieve(limit settings.Limit, was, now resource.Config) bool {
	return now != was && !diagnose.Lowered(limit, was, now)
}

func noteThrottle(watch *casefile.Watch, o diagnose.Observation, a answered) {
	if watch.Throttle(a.Resource, a.Limit) == nil {
		watch.Throttles = append(watch.Throttles, casefile.Throttle{Resource: a.Resource, Limit: a.Limit})
	}
	throttle := watch.Throttle(a.Resource, a.Limit)
	throttle.Status, throttle.EmptyAt, throttle.Planned = a.Status, a.EmptyAt, a.planned
	if o.Instance != nil {
		throttle.Group = o.Instance.Group()
	}
	if a.Status != casefile.Throttled {
		return
	}
	if throttle.Since.IsZero() {
		throttle.Since = o.Now
	}
	throttle.LastAt, throttle.Config, throttle.Changed = o.Now, o.Config(a.Resource), false
}
