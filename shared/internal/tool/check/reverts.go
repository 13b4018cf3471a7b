package check

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

const (
	logicalIDTag = "aws:cloudformation:logical-id"
	stackNameTag = "aws:cloudformation:stack-name"
)

// declares reports whether a resource of a template is the one with these tags.
func (c *checker) declares(s *subject, tags resource.Tags) bool {
	stack := cmp.Or(s.Stack, c.TemplateStack)
	return c.Template && tags[logicalIDTag] == logicalID(s) && (stack == "" || tags[stackNameTag] == stack)
}

func logicalID(s *subject) string {
	id, _, inline := strings.Cut(string(s.Address), ".BlockDeviceMappings")
	if inline {
		return string(s.Address)
	}
	return id[strings.LastIndexAny(id, "/.")+1:]
}

// checkFixes is the rule reverts-fix.
func (c *checker) checkFixes() {
	byID, byLogicalID := map[resource.ID][]iac.Fix{}, map[string][]iac.Fix{}
	for _, fix := range c.Fixes {
		byID[fix.Resource] = append(byID[fix.Resource], fix)
		byLogicalID[fix.Tags[logicalIDTag]] = append(byLogicalID[fix.Tags[logicalIDTag]], fix)
	}
	for _, s := range c.subjects {
		if s.After == nil || s.Action == iac.Forget {
			continue
		}
		for _, fix := range byID[s.ID] {
			c.checkFix(s, fix)
		}
		for _, fix := range byLogicalID[logicalID(s)] {
			if s.ID == "" && fix.Resource.Kind() == s.Kind && c.declares(s, fix.Tags) {
				c.checkFix(s, fix)
			}
		}
	}
}

func (c *checker) checkFix(s *subject, fix iac.Fix) {
	target := s
	for _, volume := range s.memberVolumes() {
		if fix.After.Device != "" && volume.After.Device == fix.After.Device {
			target = volume
		}
	}
	fixed, undone := withFix(target, fix)
	if !undone {
		return
	}
	advice := fmt.Sprintf("write %s into the code", describe(target.Kind, &fixed))
	if with, without := target.price(&fixed), target.price(target.After); with.known && without.known {
		advice += " (" + monthly(with.usd-without.usd) + " beside this plan)"
	}
	c.add(s, Finding{
		Rule: RevertsFix, Severity: Error, topic: fix.After.Device,
		Reason: fmt.Sprintf("burstguard changed %s from %s to %s (case %s), and this would make it %s",
			fix.Resource, cmp.Or(fix.Before.String(), "its default"), fix.After, strings.Join(fix.Cases, ", "),
			describe(target.Kind, target.After)),
		Fix: advice + "; `burstguard patch` does so",
	})
}

// withFix puts back into the planned configuration each setting of a fix that the plan undoes: it returns to the old
// value, or to one that is slower than the fix. A plan that goes further undoes nothing.
func withFix(s *subject, fix iac.Fix) (fixed iac.Properties, undone bool) {
	fixed = *s.After
	from, to := fix.Before, fix.After
	restore(s, &fixed, func(c *resource.Config) *resource.TypeName { return &c.Type }, from, to)
	restore(s, &fixed, func(c *resource.Config) *resource.CreditMode { return &c.CreditMode }, from, to)
	restore(s, &fixed, func(c *resource.Config) *resource.FileSystemSpec { return &c.FileSystem }, from, to)
	restore(s, &fixed, func(c *resource.Config) *resource.DatabaseClass { return &c.Database.Class }, from, to)
	restore(s, &fixed, func(c *resource.Config) *resource.VolumeSpec { return &c.Database.Storage }, from, to)
	restore(s, &fixed, func(c *resource.Config) *resource.VolumeSpec { return &c.Volume }, from, to)
	// These two are empty by default, so code that leaves them out undoes them only if the plan shows so.
	if was := s.Before; was != nil {
		if from.Weighting != to.Weighting && was.Weighting == to.Weighting {
			fixed.Weighting = to.Weighting
		}
		if from.PlacementGroup != to.PlacementGroup && was.PlacementGroup == to.PlacementGroup {
			fixed.PlacementGroup = to.PlacementGroup
		}
	}
	if to.Size.Min > from.Size.Min && fixed.Group.Min < to.Size.Min && !s.sizeUnknown {
		fixed.Group.Min, fixed.Group.Desired = to.Size.Min, max(fixed.Group.Desired, to.Size.Min)
	}
	return fixed, fixed.Config != s.After.Config || fixed.Group.Min != s.After.Group.Min
}

func restore[T comparable](s *subject, fixed *iac.Properties, of func(*resource.Config) *T, from, to resource.Config) {
	var unknown T
	planned, old, set := *of(&s.After.Config), *of(&from), *of(&to)
	if old == set || set == unknown || planned == unknown || planned == set {
		return
	}
	restored := *s.After
	*of(&restored.Config) = set
	// Any other value that the plan leaves alone is somebody's later choice.
	inPlace := s.Before == nil || *of(&s.Before.Config) != planned
	if planned == old || (inPlace && slowerInItsMainWork(s, &restored)) {
		*of(&fixed.Config) = set
	}
}

// slowerInItsMainWork passes over the small differences in EBS and network between types of one size.
func slowerInItsMainWork(s *subject, fixed *iac.Properties) bool {
	const notable = 0.8
	for _, d := range s.drops(fixed, s.After) {
		if !d.routine || d.to < d.from*notable {
			return true
		}
	}
	return false
}
