package plan

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	// leastEvidence is enough for advice. A change needs step_down_after, which by default holds a month-end.
	leastEvidence = 7 * resource.Day
	// coverage is the share of a span that must have datapoints for the span to count as seen.
	coverage  = 0.9
	metricLag = 15 * time.Minute
	// longestDelay is how long after its load a fix can be made: a diagnosis looks no further back.
	longestDelay = 14 * resource.Day
	// longestPeriod is that of a quarterly peak.
	longestPeriod = 100 * resource.Day
	// ReviewEvery is how often a resource is searched for capacity to give back, unless a plan knows better.
	ReviewEvery = 7 * resource.Day
)

// Reduction is a plan to give capacity back. Its purpose is step-down or right-size, and empty if there is none;
// the plan's summary then says why.
type Reduction struct {
	Purpose settings.Action
	Result
}

func noReduction(again time.Duration, format string, args ...any) Reduction {
	return Reduction{Result: watching(casefile.Option{}, again, format, args...)}
}

// Downsize steps down a resource that a fix has raised, and right-sizes any other. The input should hold
// diagnose.LongSpan of metrics. With less, an empty purpose is still final, and anything else is only a lead.
func Downsize(in Input, id resource.ID) Reduction {
	for _, r := range in.Diagnosis {
		if !r.FillsAnyCPU() && (r.Binds() || (r.Resource == id && (r.Actionable() || r.Status == casefile.Draining))) {
			return noReduction(resource.Day, "%s on %s comes first: %s", r.Limit, r.Resource, r.Summary)
		}
	}
	if _, mayReturn := in.leftBurstable(id); !in.InUse() && (!mayReturn || !in.isStopped()) {
		return noReduction(ReviewEvery, "it is not in use, so there is no load to size it by")
	}
	if in.awaitsEvent(in.Resources()...) {
		return forAnEvent()
	}
	r, coverGone := in.afterCommitment(id, in.Record(id))
	if !coverGone {
		r = in.reduce(id)
	}
	if r.Plan.Action == settings.Resize && in.Instance != nil && !coverGone && in.untilNextStop() > 0 {
		return noReduction(in.untilNextStop(), "it has been stopped %d times in %s",
			mostStops, resource.Span(stopMemory))
	}
	if r.Plan.Action == settings.Unlimited && slices.ContainsFunc(in.Diagnosis, spendsCredits) {
		return noReduction(resource.Day, "it is spending CPU credits now, so the load may have come back")
	}
	if r.Purpose != "" {
		in.disclosePrices(&r.Plan)
		WithholdIfUnknown(&r.Result)
	}
	return r
}

// spendsCredits is the reading of an unlimited instance that would be draining in standard mode.
func spendsCredits(r diagnose.Reading) bool { return r.Limit == settings.CPUSurplus && r.Pressed }

// reduce tries each way of giving capacity back that applies to the resource.
func (in Input) reduce(id resource.ID) Reduction {
	var back Reduction
	if move, left := in.leftBurstable(id); left {
		back = in.wayBack(move)
		if back.Ready || in.isStopped() {
			return back
		}
	}
	original, fixedAt, raised := in.Record(id).Raised(in.Config(id))
	if !raised {
		return in.rightSize(id).noLaterThan(back)
	}
	down := in.stepDown(id, original, fixedAt).noLaterThan(back)
	// First aid leaves the type as its owner chose it, so that is still right-sizing's to change.
	if !in.hasOnlyFirstAid(id) || in.Forced || !in.terms(id).ModeFor(settings.RightSize).Changes() {
		return down
	}
	sized := in.rightSize(id)
	if sized.Plan.Action == settings.Resize {
		return sized
	}
	return down.noLaterThan(sized)
}

// hasOnlyFirstAid reports whether a resource is an instance that fixes have raised without changing its type.
func (in Input) hasOnlyFirstAid(id resource.ID) bool {
	config := in.Config(id)
	original, _, raised := in.Record(id).Raised(config)
	return raised && config.CreditMode == resource.Unlimited && original.Type == config.Type
}

// noLaterThan has the next review come in time for another reduction too.
func (r Reduction) noLaterThan(other Reduction) Reduction {
	r.Again = diagnose.Sooner(r.Again, other.Again)
	r.Punctual = r.Punctual || other.Punctual
	return r
}

// DownsizeMember steps down a fix to a group's template, as if the member, with the group's pooled load, had had it.
func DownsizeMember(in Input, original resource.Config, fixedAt time.Time) Reduction {
	if in.awaitsEvent(in.Instance.Group()) {
		return forAnEvent()
	}
	alone := *in.Instance
	alone.Tags = maps.Clone(alone.Tags)
	delete(alone.Tags, resource.GroupTag)
	in.Instance = &alone
	record, _ := in.typeRecord()
	r, coverGone := in.afterCommitment(alone.ID, record)
	if coverGone {
		r.Plan.Notes = append(r.Plan.Notes, whyCoverGone(alone.Type)+"; members pay for it until they are replaced")
	} else {
		r = in.stepDown(alone.ID, original, fixedAt)
	}
	r.Plan.Disclose(in.Prices.Cover)
	WithholdIfUnknown(&r.Result)
	return r
}

// awaitsEvent reports whether a known event is near or under way. What is spare today may be why it needs no pre-warm.
func (in Input) awaitsEvent(ids ...resource.ID) bool {
	return slices.ContainsFunc(ids, func(id resource.ID) bool {
		underWay := in.Record(id).Open[settings.PreWarm] != ""
		return underWay || slices.ContainsFunc(in.Settings.Prewarm, func(e settings.Event) bool {
			return resource.ID(e.Resource) == id && in.Now.Before(e.Until) && e.RaiseAt().Sub(in.Now) < ReviewEvery
		})
	})
}

func forAnEvent() Reduction {
	return noReduction(resource.Day, "nothing is lowered until the event that it is pre-warmed for is over")
}

func (in Input) between(from, until time.Time) Input {
	in.Observation = in.Between(from, until)
	return in
}

// seen reports whether the resource's metrics cover the span that ends now.
func (in Input) seen(id resource.ID, span time.Duration) bool {
	use := in.Use(id)
	covered := use.Since(in.Now.Add(-span)).Covered()
	return covered > 0 && covered.Hours() >= (span-metricLag).Hours()*coverage &&
		in.Now.Sub(use.Start) >= span-time.Hour
}

// rightSized is the cheapest setting that holds under all the input's history, if it beats the present one. It goes no
// lower than original, which is zero for a resource that no fix has raised.
func (in Input) rightSized(id resource.ID, original resource.Config) (casefile.Plan, bool) {
	if in.Standalone != nil {
		return in.rightSizedStandalone(original)
	}
	if volume, isVolume := in.Volume(id); isVolume {
		return in.rightSizedVolume(volume, original.Volume)
	}
	return in.rightSizedInstance(original)
}

// stepDown wants the load gone for step_down_after. Further back it overlooks only the episode that led to the fix,
// so a peak that has come twice holds the fix in place for as long as CloudWatch remembers it.
func (in Input) stepDown(id resource.ID, original resource.Config, fixedAt time.Time) Reduction {
	quiet := time.Duration(in.Settings.StepDownAfter)
	if in.Forced {
		quiet = min(quiet, resource.Day)
	}
	wait := quiet
	// A load that came back after a step-down gets the time to come back once more, where the replay will see it.
	if period := in.Record(id).Relapse(); period <= longestPeriod && !in.Forced {
		wait = max(quiet, period*3/2)
	}
	if left := fixedAt.Add(wait).Sub(in.Now); left > 0 {
		return noReduction(left, "the fix is to be reviewed in %s", resource.Span(left))
	}
	lately, found := in.between(in.Now.Add(-quiet), in.Now).rightSized(id, original)
	if !found {
		return noReduction(in.untilQuiet(id, original, quiet), "the load of the last %s still needs the fix",
			resource.Span(quiet))
	}
	if left := in.untilSettled(id, original, fixedAt, quiet, lately); left > 0 {
		return noReduction(left, "the load that called for the fix has not yet been gone for %s", resource.Span(quiet))
	}
	from, until := in.episode(id, original, fixedAt, in.Now.Add(-quiet), lately.After.TrueUSD())
	if latest := in.Now.Add(-quiet); until.After(latest) {
		until = latest
	}
	rest := in
	rest.Observation = in.Without(from, until)
	p, found := rest.rightSized(id, original)
	if !found {
		return noReduction(ReviewEvery, "the load has come more than once in the last %s, so it may come again",
			resource.Span(diagnose.LongSpan))
	}
	p.Summary = fmt.Sprintf("%s; the load that called for the fix has been gone for %s",
		p.Summary, resource.Span(quiet))
	if !in.seen(id, quiet) {
		unseen := watching(p.Before, ReviewEvery, "the metrics do not cover the last %s", resource.Span(quiet))
		return Reduction{settings.StepDown, unseen}
	}
	return Reduction{settings.StepDown, Result{Plan: p, Ready: true, Again: ReviewEvery}}
}

// episode is the run of days that led to the fix and needed more than a monthly price, followed no further than latest.
// A fix that waited, or that answered a recurrence, may come some days after the run.
func (in Input) episode(
	id resource.ID, original resource.Config, fixedAt, latest time.Time, than resource.USD,
) (from, until time.Time) {
	pressed := func(day time.Time) bool { return in.needsMore(id, original, day, than) }
	from, until, oldest := fixedAt.Add(-resource.Day), fixedAt, in.Now.Add(-diagnose.LongSpan)
	if until.Before(oldest) {
		until = oldest
	}
	for until.Before(latest) && pressed(until) {
		until = until.Add(resource.Day)
	}
	inReach := func(day time.Time) bool { return day.After(oldest) && fixedAt.Sub(day) <= longestDelay }
	for day := from; until.Equal(fixedAt) && inReach(day); day = day.Add(-resource.Day) {
		if pressed(day) {
			from = day
			break
		}
	}
	for from.After(oldest) && pressed(from.Add(-resource.Day)) {
		from = from.Add(-resource.Day)
	}
	return from, until
}

// untilSettled is how long the tail of the fix's own episode still lies within the quiet span, if that makes the plan
// dearer. Lowering now would be the first of several changes where one will do.
func (in Input) untilSettled(
	id resource.ID, original resource.Config, fixedAt time.Time, quiet time.Duration, lately casefile.Plan,
) time.Duration {
	cheaperSince := func(from time.Time) (resource.USD, bool) {
		p, found := in.between(from, in.Now).rightSized(id, original)
		return p.After.TrueUSD(), found && p.After.TrueUSD() <= lately.After.TrueUSD()-leastOnlineSaving
	}
	recently := in.Now.Add(-max(quiet/5, resource.Day)) // a week, by default
	settled, cheaper := cheaperSince(recently)
	if !cheaper {
		return 0
	}
	_, end := in.episode(id, original, fixedAt, recently, settled)
	_, cheaper = cheaperSince(end)
	if !cheaper {
		return 0
	}
	return end.Add(quiet).Sub(in.Now)
}

// needsMore reports whether the load of one day needed the fix, or anything dearer than a monthly price.
func (in Input) needsMore(id resource.ID, original resource.Config, day time.Time, than resource.USD) bool {
	in = in.between(day, day.Add(resource.Day))
	p, lower := in.rightSized(id, original)
	return in.Use(id).Covered() > 0 && (!lower || p.After.TrueUSD() > than)
}

// untilQuiet is how long it takes for the last day that needed the fix to lie a quiet span back.
func (in Input) untilQuiet(id resource.ID, original resource.Config, quiet time.Duration) time.Duration {
	for back := resource.Day; back <= quiet; back += resource.Day {
		if in.needsMore(id, original, in.Now.Add(-back), resource.USD(math.Inf(1))) {
			return quiet - back + resource.Day
		}
	}
	return min(quiet, ReviewEvery)
}

func (in Input) rightSize(id resource.ID) Reduction {
	volume, isVolume := in.Volume(id)
	evidence, switchedOn := time.Duration(in.Settings.StepDownAfter), in.terms(id).ModeFor(settings.RightSize).Changes()
	if in.Forced {
		evidence = min(evidence, leastEvidence)
	}
	enough := in.seen(id, evidence)
	if isVolume && !enough && (switchedOn || in.Forced || in.seen(id, leastEvidence)) {
		if p, found := in.likeForLike(volume); found {
			return Reduction{settings.RightSize, Result{Plan: p, Ready: true, Again: ReviewEvery}}
		}
	}
	if !enough && !in.seen(id, leastEvidence) {
		return noReduction(resource.Day, "it has less than %s of metrics", resource.Span(min(evidence, leastEvidence)))
	}
	p, found := in.rightSized(id, resource.Config{})
	if !found {
		return noReduction(ReviewEvery, "nothing that carries its load would save enough")
	}
	known := in.Now.Sub(in.Use(id).Start)
	p.Summary = fmt.Sprintf("%s; it holds under the last %s of load",
		p.Summary, resource.Span(known.Round(resource.Day)))
	again := ReviewEvery
	if !enough {
		p.Action, p.Fallbacks, p.Others = casefile.Advise, nil, append(p.Fallbacks, p.Others...)
		p.Summary += fmt.Sprintf(", and burstguard would want to have seen %s", resource.Span(evidence))
		if left := evidence - known; left > 0 {
			again = min(again, left+time.Hour)
		}
	}
	return Reduction{settings.RightSize, Result{Plan: p, Ready: true, Again: again}}
}
