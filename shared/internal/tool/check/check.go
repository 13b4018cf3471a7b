// Package check judges a deployment before it happens: what it costs, and which limits it would meet.
package check

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/family/all"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
	"github.com/burstguard/burstguard/shared/settings"
)

// Options are what a check knows beside the deployment.
type Options struct {
	Settings *settings.Settings
	// Account is nil for a check without credentials.
	Account *all.Account
	// Template means that the deployment is CloudFormation's, and TemplateStack names its stack, if that is known.
	Template      bool
	TemplateStack string
	Fixes         []iac.Fix
	Loads         []Load
	Ignores       []Ignore
	// MaxIncrease is the most that the monthly cost may rise, or nil for any amount.
	MaxIncrease *resource.USD
}

// subject is a resource with all that is known of its surroundings.
type subject struct {
	iac.Resource
	market *market
	// usage is nil if nothing is known of its load.
	usage *usage
	// running is the instance, or a member of the group, if its history was read.
	running *resource.Instance
	// sizeUnknown marks a group whose capacity is zero only for want of a value.
	sizeUnknown bool
	// attached are an instance's volumes after the deployment.
	attached []*subject
	// laterType is set if the subject is a mixed group as it would be with an override other than its first.
	laterType resource.TypeName
}

// groupSize finds the properties of a group's capacity in a note, as either tool spells them.
var groupSize = regexp.MustCompile(`(?i)min_?size|desired_?capacity`)

type checker struct {
	Options
	subjects  []*subject
	byAddress map[iac.Address]*subject
	// advice saves a fleet of like resources from one search each.
	advice map[adviceKey]alternative
	// explained are the addresses of which the file's reader has listed an unknown value.
	explained map[iac.Address]bool
	report    *Report
}

// Run checks a deployment. What cannot be read of an account is listed as unknown.
func Run(ctx context.Context, d iac.Deployment, options Options) *Report {
	c := &checker{
		Options: options, byAddress: map[iac.Address]*subject{}, advice: map[adviceKey]alternative{},
		report: &Report{
			Resources: []Resource{}, Findings: []Finding{}, Silenced: []Finding{}, Replays: []Replay{},
			Unknown: notes(d.Unknowns), Assumptions: notes(d.Assumptions), unpriced: d.Unpriced,
		},
	}
	builtIn := builtInMarket()
	for _, r := range d.Resources {
		s := &subject{Resource: r, market: builtIn}
		c.subjects, c.byAddress[r.Address] = append(c.subjects, s), s
	}
	for _, s := range c.subjects {
		if s.After != nil && c.byAddress[s.After.AttachedTo] != nil {
			instance := c.byAddress[s.After.AttachedTo]
			instance.attached = append(instance.attached, s)
		}
	}
	c.explained = map[iac.Address]bool{}
	for _, note := range d.Unknowns {
		c.explained[note.Address] = true
		if s := c.byAddress[note.Address]; s != nil && groupSize.MatchString(note.Reason) {
			s.sizeUnknown = true
		}
	}
	if c.Account != nil {
		c.readAccount(ctx)
		c.checkQuotas(ctx)
	}
	c.applyLoads()
	for _, s := range c.subjects {
		c.addPrice(s)
		if s.After != nil {
			c.checkLimits(s)
		}
	}
	c.checkFixes()
	if c.Account != nil {
		c.trueChange(ctx)
	}
	c.checkCost()
	if !d.IsState {
		c.markUnchanged()
	}
	slices.SortStableFunc(c.report.Findings, func(a, b Finding) int {
		// An error sorts before a warning.
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), a.Address.Compare(b.Address))
	})
	c.silence()
	return c.report
}

// checkLimits applies the rules that need no more than a resource and its volumes.
func (c *checker) checkLimits(s *subject) {
	var replays []Replay
	for _, variant := range s.eachType() {
		var result outcome
		limits := slices.Concat(variant.limits(variant.After), variant.volumeCeilings())
		if variant.usage != nil && len(limits) > 0 {
			result = run(limits, variant.usage)
			replays = append(replays, variant.replayed(result))
		}
		c.checkBuckets(variant, result)
		c.checkSlower(variant, result)
		c.checkInstanceLimit(variant)
	}
	if len(replays) > 0 {
		byHours := func(a, b Replay) int { return cmp.Compare(a.ThrottledHours, b.ThrottledHours) }
		c.report.Replays = append(c.report.Replays, slices.MaxFunc(replays, byHours))
	}
}

// markUnchanged marks the warnings that the deployment has no part in.
func (c *checker) markUnchanged() {
	touched := func(s *subject) bool { return s.Action != iac.Keep && s.Action != iac.Forget }
	for i, f := range c.report.Findings {
		s := c.byAddress[f.Address]
		if s == nil || f.Severity != Warning || touched(s) {
			continue
		}
		c.report.Findings[i].Unchanged = f.Rule != OverInstanceLimit || !slices.ContainsFunc(s.attached, touched)
	}
}

func notes(from []iac.Note) []Note {
	converted := make([]Note, len(from))
	for i, note := range from {
		converted[i] = Note(note)
	}
	return converted
}

func (c *checker) unknown(address iac.Address, format string, args ...any) {
	c.report.Unknown = append(c.report.Unknown, Note{address, fmt.Sprintf(format, args...)})
}

func (c *checker) assume(address iac.Address, format string, args ...any) {
	c.report.Assumptions = append(c.report.Assumptions, Note{address, fmt.Sprintf(format, args...)})
}

// add records a finding on a subject.
func (c *checker) add(s *subject, f Finding) {
	f.Address, f.File, f.Line = s.Address, s.Source.File, s.Source.Line
	f.topic += string(s.laterType)
	c.report.Findings = append(c.report.Findings, f)
}
