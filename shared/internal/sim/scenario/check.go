package scenario

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/burstguard/burstguard/shared/internal/input/typo"
	"github.com/burstguard/burstguard/shared/internal/model/catalog/typetable"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// longest bounds a run, whose every minute is kept in memory.
const longest = Duration(400 * resource.Day)

// checker keeps the first problem that it meets.
type checker struct {
	errorf func(path, format string, args ...any) error
	// files is nil for a scenario built in Go.
	files    *seriesFiles
	err      error
	warnings []string

	// since holds each resource, and when it comes into being.
	since  map[resource.ID]Duration
	groups map[string]resource.PlacementStrategy
	alarms []string
	// metrics are those of each standalone resource.
	metrics map[resource.ID][]string
	// sound holds the patterns that have been found to match a type.
	sound map[string]bool
}

func (c *checker) fail(at, format string, args ...any) {
	if c.err == nil {
		c.err = c.errorf(at, format, args...)
	}
}

func (c *checker) scenario(s *Scenario) {
	c.since, c.groups = map[resource.ID]Duration{}, map[string]resource.PlacementStrategy{}
	c.sound = map[string]bool{}
	if s.Duration < Duration(time.Minute) || s.Duration > longest {
		c.fail("duration", "a run lasts from 1m to %s; write one such as \"duration: 3d\"", longest)
	}
	if s.History < 0 || s.History > longest {
		c.fail("history", "must be at most %s", longest)
	}
	start := s.StartTime()
	wholeMinute := start.Unix()%60 == 0 && start.Nanosecond() == 0
	if !wholeMinute || start.Year() < 2000 || start.Year() > 2200 {
		c.fail("start", "must be on a whole minute between the years 2000 and 2200, as in 2026-03-02T00:00:00Z")
	}
	c.between("metric_gaps", s.MetricGaps, 0, 1)
	c.patterns("region_types", s.RegionTypes)
	c.patterns("not_offered", s.NotOffered)
	c.settings("settings", s.Settings)
	for i, group := range s.PlacementGroups {
		c.placementGroup(item("placement_groups", i), ".name", ".strategy", group)
	}
	for i := range s.Instances {
		c.instance(item("instances", i), &s.Instances[i], 0)
	}
	for i, entry := range s.Timeline {
		if entry.Launch != nil {
			c.instance(item("timeline", i)+".launch", entry.Launch, entry.At)
		}
	}
	for i := range s.Volumes {
		c.volume(item("volumes", i), &s.Volumes[i])
	}
	c.standalone(s)
	c.replicas(s.Databases)
	c.held(s)
	c.estate(s)
	c.services(s)
	c.commitments(s)
	c.capture(s)
	for i := range s.Alarms {
		c.alarm(item("alarms", i), &s.Alarms[i])
	}
	for i, fault := range s.Faults {
		c.fault(item("faults", i), fault)
	}
	for i := range s.Timeline {
		c.entry(item("timeline", i), &s.Timeline[i], s.Duration)
	}
}

func (c *checker) settings(at string, s *settings.Settings) {
	if s == nil {
		return
	}
	if err := s.Validate(); err != nil {
		c.fail(at, "%v", err)
	}
	c.doubtSettings(at, s)
}

func (c *checker) between(at string, value, least, most float64) {
	if within := value >= least && value <= most; !within { // NaN is not within
		c.fail(at, "%g is out of range; allowed: %g to %g", value, least, most)
	}
}

func (c *checker) percent(at string, value *float64) {
	if value != nil {
		c.between(at, *value, 0, 100)
	}
}

// oneOf lets the empty word pass, since it stands for the default.
func oneOf[T ~string](c *checker, at string, word T, allowed ...T) {
	if c.err == nil && word != "" && !slices.Contains(allowed, word) {
		c.fail(at, "unknown value %q; %s", word, typo.Choices(word, allowed))
	}
}

var examples = map[resource.Kind]string{
	resource.KindInstance:   "i",
	resource.KindVolume:     "vol",
	resource.KindSnapshot:   "snap",
	resource.KindImage:      "ami",
	resource.KindAddress:    "eipalloc",
	resource.KindInterface:  "eni",
	resource.KindNATGateway: "nat",
}

func (c *checker) wellFormed(at string, id resource.ID, kind resource.Kind) {
	if _, err := resource.ParseID(string(id)); err != nil || id.Kind() != kind {
		c.fail(at, "%q is no %s id; write one like %s", id, kind, exampleID(kind))
	}
}

func (c *checker) declare(at string, id resource.ID, kind resource.Kind, tags resource.Tags, since Duration) {
	c.wellFormed(at+".id", id, kind)
	if _, taken := c.since[id]; taken {
		c.fail(at+".id", "%s is declared twice; give each resource its own id", id)
	}
	c.since[id] = since
	if len(tags) > 50 {
		c.fail(at+".tags", "a resource takes at most 50 tags, not %d", len(tags))
	}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		c.tag(at+".tags."+key, key, tags[key])
	}
}

func (c *checker) tag(at, key, value string) {
	if key == "" || utf8.RuneCountInString(key) > 128 || utf8.RuneCountInString(value) > 256 {
		c.fail(at, "a tag needs a key of 1 to 128 characters, and a value of at most 256")
	}
	c.doubtTag(at, key)
	if key == settings.TagMetric {
		c.doubtMetric(at, value)
	}
}

// refer checks a reference made at some time. With no kinds, any will do.
func (c *checker) refer(at string, id resource.ID, when Duration, kinds ...resource.Kind) {
	since, declared := c.since[id]
	switch {
	case len(kinds) > 0 && !slices.Contains(kinds, id.Kind()):
		c.fail(at, "%q is no %s id; write one like %s", id, kinds[0], exampleID(kinds[0]))
	case id.Kind() == resource.KindQuota: // most exist without being listed
	case !declared:
		c.fail(at, "%s is not in the scenario; declare it, or correct the id", id)
	case since > when:
		c.fail(at, "%s is not launched until %s; refer to it after that", id, since)
	}
}

func (c *checker) instanceType(at string, name resource.TypeName) resource.InstanceType {
	found, known := typetable.Find(name)
	if known || c.err != nil {
		return found
	}
	var sizes []resource.TypeName
	for _, t := range typetable.Every() {
		if t.Name.Family() == name.Family() {
			sizes = append(sizes, t.Name)
		}
	}
	remedy := "write one like t3.large or g5.xlarge"
	if len(sizes) > 0 {
		remedy = typo.Choices(name, sizes)
	}
	c.fail(at, "the simulator does not know the instance type %q; %s", name, remedy)
	return found
}

func (c *checker) patterns(at string, patterns Patterns) {
	for i, pattern := range patterns {
		c.pattern(item(at, i), pattern)
	}
}

func (c *checker) pattern(at, pattern string) {
	if c.err != nil || c.sound[pattern] {
		return
	}
	c.sound[pattern] = true
	_, err := path.Match(pattern, "")
	matches := func(t resource.InstanceType) bool { return Patterns{pattern}.Match(t.Name) }
	if err != nil || !slices.ContainsFunc(typetable.Every(), matches) {
		c.fail(at, "%q matches no instance type; write a type or a pattern such as m5.*", pattern)
	}
}

func (c *checker) load(at string, curves []namedCurve, texture Texture) {
	c.between(at+".noise", texture.Noise, 0, 1)
	for _, named := range curves {
		c.curve(at+"."+named.key, named)
	}
}

func (c *checker) curve(at string, named namedCurve) {
	curve, most := named.curve, named.most
	c.between(at+".noise", curve.Noise, 0, 1)
	if curve.CSV != "" && c.files != nil && c.err == nil {
		if len(curve.Steps) > 0 {
			c.fail(at, "has both csv and steps; keep one")
		}
		var err error
		if curve.Steps, err = c.files.stepsOf(named); err != nil {
			c.fail(at+".csv", "%v", err)
		}
	}
	if (curve.Every != 0 || curve.CSV != "") && len(curve.Steps) == 0 {
		c.fail(at, "has no steps; add some, as in steps: [{at: 0h, value: 10}]")
	}
	if curve.Every != 0 && curve.Every < Duration(time.Minute) {
		c.fail(at+".every", "must be at least 1m, the simulator's step")
	}
	for i, step := range curve.Steps {
		var problem string
		switch within := step.Value >= 0 && step.Value <= most; {
		case !within:
			problem = fmt.Sprintf("%g is out of range; allowed: 0 to %g", step.Value, most)
		case step.At < 0 || (i > 0 && step.At <= curve.Steps[i-1].At):
			problem = fmt.Sprintf("the step at %s is out of order; give each a later time than the one before", step.At)
		case curve.Every != 0 && step.At >= curve.Every:
			problem = fmt.Sprintf("the step at %s is never reached, since the load repeats every %s; "+
				"move it or lengthen every", step.At, curve.Every)
		default:
			continue
		}
		if curve.Every != 0 || curve.Texture != (Texture{}) {
			at += ".steps"
		}
		if len(curve.Steps) > 1 {
			at = item(at, i)
		}
		c.fail(at, "%s", problem)
		return
	}
}
