package check

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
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

// isMapped reports whether a volume is in an instance's BlockDeviceMappings.
func (s *subject) isMapped() bool { return strings.Contains(string(s.Address), ".BlockDeviceMappings") }

func logicalID(s *subject) string {
	id := string(s.Address)
	if s.isMapped() {
		return id
	}
	return id[strings.LastIndexAny(id, "/.")+1:]
}

// checkFixes is the rule reverts-fix.
func (c *checker) checkFixes() {
	byID, byLogicalID := map[resource.ID][]*subject{}, map[string][]*subject{}
	for _, s := range c.subjects {
		if s.After != nil && s.Action != iac.Forget {
			byID[s.ID] = append(byID[s.ID], s)
			byLogicalID[logicalID(s)] = append(byLogicalID[logicalID(s)], s)
		}
	}
	for _, fix := range c.Fixes {
		for _, s := range byID[fix.Resource] {
			c.checkFix(s, fix, "")
		}
		tags := fix.Tags
		if tags[logicalIDTag] == "" {
			tags = fix.InstanceTags
		}
		for _, owner := range byLogicalID[tags[logicalIDTag]] {
			if s := owner.partFixedBy(fix); s != nil && s.ID == "" && c.declares(owner, tags) {
				c.checkFix(s, fix, c.assumedStack(s, tags))
			}
		}
	}
}

// partFixedBy is the subject itself, or for a volume's fix the instance's volume at that device, or nil.
func (s *subject) partFixedBy(fix iac.Fix) *subject {
	if fix.Resource.Kind() == s.Kind {
		return s
	}
	for _, volume := range s.attached {
		if fix.Device != "" && volume.After.Device == fix.Device {
			return volume
		}
	}
	return nil
}

// assumedStack is the stack of a fix, if nothing but a logical id ties the template to it.
func (c *checker) assumedStack(s *subject, tags resource.Tags) string {
	stack := tags[stackNameTag]
	base, _, _ := strings.Cut(filepath.Base(s.Source.File), ".")
	named := strings.EqualFold(base, stack) || strings.EqualFold(filepath.Base(filepath.Dir(s.Source.File)), stack)
	if named || s.Stack != "" || c.TemplateStack != "" {
		return ""
	}
	return stack
}

func sizeOf(c resource.Config) resource.GiB { return cmp.Or(c.Volume.Size, c.Database.Storage.Size) }

func (c *checker) checkFix(s *subject, fix iac.Fix, assumedStack string) {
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
	f := Finding{
		Rule: RevertsFix, Severity: Error, topic: fix.After.Device,
		Reason: fmt.Sprintf("burstguard changed %s from %s to %s (case %s), and this would make it %s",
			fix.Resource, cmp.Or(fix.Before.String(), "its default"), fix.After, strings.Join(fix.Cases, ", "),
			describe(target.Kind, target.After)),
		Fix: fmt.Sprintf("write %s into the code", describe(target.Kind, &fixed)),
	}
	if with, without := target.price(&fixed), target.price(target.After); with.known && without.known {
		f.Fix += " (" + monthly(with.usd-without.usd) + " beside this plan" + plusSurplus(target.After, &fixed) + ")"
	}
	if s.isMapped() {
		if s.Action == iac.Keep || s.Action == iac.Update {
			f.Severity = Warning // this deployment is not known to replace it
		}
		f.Reason += " when the instance is next replaced"
		f.Fix += " with that replacement, since an edit of the mapping causes one; a throughput needs a launch template"
	} else {
		f.Fix += "; `burstguard patch` does so, or says why it cannot"
	}
	if assumedStack != "" {
		f.Reason += fmt.Sprintf("; the template is taken to be that of stack %s by the logical id alone, "+
			"which --template-stack settles", assumedStack)
		if size := sizeOf(target.After.Config); size != sizeOf(fix.Before) && size != sizeOf(fix.After) {
			f.Severity = Warning // it is more likely another stack's
		}
	}
	c.add(s, f)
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
	// Storage keeps what the plan adds to it: it cannot shrink, and putting the fix back must not slow it.
	planned := s.After.Config
	if fixed.Volume != planned.Volume {
		fixed.Volume = iac.WithTheBestOf(fixed.Volume, gains(planned.Volume, from.Volume), "")
	}
	if storage := &fixed.Config.Database.Storage; *storage != planned.Database.Storage {
		engine := cmp.Or(fixed.Database.Engine, "mysql")
		*storage = iac.WithTheBestOf(*storage, gains(planned.Database.Storage, from.Database.Storage), engine)
	}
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

// gains is the planned storage, unless that is only the old one again.
func gains(planned, old resource.VolumeSpec) resource.VolumeSpec {
	if planned == old {
		return resource.VolumeSpec{}
	}
	return planned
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
	if planned == old || (inPlace && slices.ContainsFunc(s.drops(&restored, s.After), drop.isNotable)) {
		*of(&fixed.Config) = set
	}
}
