package diagnose

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	// noticeableShare is the least difference between two medians that counts, as a share of the larger.
	noticeableShare = 0.1
	// leastDatapoints are needed on each side of a comparison.
	leastDatapoints = 2
	// comparedSpan is short, so that both sides of a comparison are likely to have had the same load.
	comparedSpan = 30 * time.Minute
	// TroubleSpan before a case opened stands for the trouble that it answers.
	TroubleSpan = 15 * time.Minute
)

// Application is the metric that a tag or a policy names as a workload's own.
type Application struct {
	Probe  resource.Probe
	Better settings.Direction
	Series resource.Series
	// Problem says why there is no series: a tag that is not understood, or a read that failed.
	Problem string
}

// ApplicationOf returns a resource's metric with no series yet, or nil if it has none.
func ApplicationOf(s *settings.Settings, id resource.ID, tags resource.Tags) *Application {
	named, err := s.MetricFor(tags)
	if err != nil {
		return &Application{Problem: fmt.Sprintf("on %s, %v", id, err)}
	}
	if named == nil {
		return nil
	}
	probe := resource.Probe{Metric: resource.Metric{
		Namespace: named.Namespace, Name: named.Name, Statistic: resource.Statistic(named.Statistic),
	}}
	for _, name := range slices.Sorted(maps.Keys(named.Dimensions)) {
		value := strings.ReplaceAll(named.Dimensions[name], settings.IDPlaceholder, id.Dimension().Value)
		probe.Dimensions = append(probe.Dimensions, resource.Dimension{Name: name, Value: value})
	}
	return &Application{Probe: probe, Better: named.Better}
}

// Application is ApplicationOf for one of the observation's resources. A volume takes its instance's metric unless it
// has the tag itself, since a policy often matches both and means the instance's id.
func (o Observation) Application(s *settings.Settings, id resource.ID) *Application {
	if _, own := o.Tags(id)[settings.TagMetric]; !own && o.Instance != nil {
		if ofInstance := ApplicationOf(s, o.Instance.ID, o.Instance.Tags); ofInstance != nil {
			return ofInstance
		}
	}
	return ApplicationOf(s, id, o.Tags(id))
}

// Name is the metric's namespace and name, or empty if its tag is not understood.
func (a *Application) Name() string {
	return strings.TrimSpace(a.Probe.Metric.Namespace + " " + a.Probe.Metric.Name)
}

// Same reports whether two name the same metric alike, or have the same tag that is not understood.
func (a *Application) Same(other *Application) bool {
	if a.Name() == "" {
		return a.Problem == other.Problem
	}
	return a.Probe.Metric == other.Probe.Metric && a.Better == other.Better &&
		slices.Equal(a.Probe.Dimensions, other.Probe.Dimensions)
}

// Unit says what the series' values are.
func (a *Application) Unit() string {
	if a.Probe.Metric.Statistic == resource.Sum {
		return "per second"
	}
	return string(a.Probe.Metric.Statistic)
}

// WhenHeld compares the times at which a limit held the workload back with the half hour before each of them.
func (a *Application) WhenHeld(r Reading) casefile.Application {
	if r.HeldAt.IsZero() {
		return a.unknown("no limit has been seen to hold the workload back")
	}
	var before, during []float64
	var nextHeld time.Time
	for i, held := range slices.Backward(r.Held.Values) {
		switch at := r.Held.TimeOf(i); {
		case held == 1:
			during, nextHeld = append(during, a.Series.At(at)), at
		case !nextHeld.IsZero() && nextHeld.Sub(at) <= comparedSpan:
			before = append(before, a.Series.At(at))
		}
	}
	when := fmt.Sprintf("when %s met its %s limit", r.Resource, r.Limit)
	suffered, spared := "fell", "did not fall"
	if a.Better == settings.Lower {
		suffered, spared = "rose", "did not rise"
	}
	return a.compare(before, during, when, map[casefile.Trend]string{
		casefile.TrendWorse: suffered, casefile.TrendUnchanged: spared, casefile.TrendBetter: spared,
	})
}

// AfterChange compares the trouble that a case opened on with the latest metrics since its change took effect.
func (a *Application) AfterChange(c *casefile.Case, since time.Time) casefile.Application {
	var before []float64
	opened := c.OpenedAt.Truncate(resource.BasicPeriod)
	for at := opened.Add(-TroubleSpan); at.Before(opened); at = at.Add(resource.BasicPeriod) {
		before = append(before, a.Series.At(at))
	}
	verbs := map[casefile.Trend]string{
		casefile.TrendBetter: "improved", casefile.TrendUnchanged: "held steady", casefile.TrendWorse: "got worse",
	}
	if c.Finding.Status == casefile.Throttled {
		verbs[casefile.TrendBetter], verbs[casefile.TrendUnchanged] = "recovered", "did not recover"
	}
	return a.compare(before, a.Series.Since(since).Last(comparedSpan).Values, "after the change", verbs)
}

func (a *Application) compare(
	before, after []float64, when string, verbs map[casefile.Trend]string,
) casefile.Application {
	from, to := medianOfPresent(before), medianOfPresent(after)
	if math.IsNaN(from) || math.IsNaN(to) {
		return a.unknown("there are too few datapoints from before, or from " + when)
	}
	trend := casefile.TrendWorse
	switch {
	case math.Abs(to-from) <= noticeableShare*max(math.Abs(from), math.Abs(to)):
		trend = casefile.TrendUnchanged
	case (to > from) == (a.Better == settings.Higher):
		trend = casefile.TrendBetter
	}
	summary := fmt.Sprintf("%s %s %s: from %s to %s (%s; %s is better)",
		a.Name(), verbs[trend], when, resource.Figure(from, 3), resource.Figure(to, 3), a.Unit(), a.Better)
	return casefile.Application{Metric: a.Name(), Trend: trend, Summary: summary, Before: &from, After: &to}
}

// unknown gives the most basic reason why the data cannot tell.
func (a *Application) unknown(why string) casefile.Application {
	result := casefile.Application{Metric: a.Name(), Trend: casefile.TrendUnknown}
	switch {
	case a.Problem != "":
		result.Summary = a.Problem
	case a.Series.Covered() == 0 && len(a.Probe.Dimensions) == 0:
		result.Summary = fmt.Sprintf("%s is missing: it has no datapoints without dimensions; add all that it has, "+
			"such as InstanceId=%s, or check the spelling", a.Name(), settings.IDPlaceholder)
	case a.Series.Covered() == 0:
		var dimensions []string
		for _, d := range a.Probe.Dimensions {
			dimensions = append(dimensions, d.Name+"="+d.Value)
		}
		const missing = "%s is missing: it has no datapoints with exactly the dimensions %s; " +
			"give all that it has, and check the spelling"
		result.Summary = fmt.Sprintf(missing, a.Name(), strings.Join(dimensions, " "))
	default:
		result.Summary = a.Name() + " cannot tell: " + why
	}
	return result
}

// medianOfPresent is NaN if too few values are present.
func medianOfPresent(values []float64) float64 {
	absent := func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }
	present := slices.DeleteFunc(slices.Clone(values), absent)
	if len(present) < leastDatapoints {
		return math.NaN()
	}
	slices.Sort(present)
	return (present[(len(present)-1)/2] + present[len(present)/2]) / 2
}
