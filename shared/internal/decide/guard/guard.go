// Package guard decides whether a planned change may be made now. It is given facts and makes no calls.
package guard

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Facts are what the guards judge, read just before the change.
type Facts struct {
	Now      time.Time
	Settings *settings.Settings
	Case     *casefile.Case
	Record   *casefile.Record
	Fleet    *casefile.Fleet

	// Tags and Config are the resource's, and Gone means that it no longer exists.
	Tags   resource.Tags
	Config resource.Config
	Gone   bool
	// Outdated says why a fresh diagnosis no longer supports the plan.
	Outdated string

	// These are read only for a change that takes the resource out of service. Stopped means that it is off anyway.
	Targets []resource.Target
	Health  HealthAlarm
	Stopped bool

	// Pricing is read only before a change of type begins.
	Pricing *Pricing

	Resource ResourceFacts
}

// ResourceFacts are what a family has read of a resource. They bring the family's own guards.
type ResourceFacts interface {
	Check(Facts) []casefile.Verdict
	// CheckShared gives the verdicts that depend on the fleet's record, which are usually just FleetLimits. They are
	// taken again inside the transaction that begins a change.
	CheckShared(Facts) []casefile.Verdict
}

// Rule is one guard, under the name that its verdicts are stored by. F is Facts, or a family's type that embeds it.
type Rule[F any] = struct {
	Name  casefile.Rule
	Check func(F) casefile.Verdict
}

type rule = Rule[Facts]

// Pass is what a guard with no objection returns.
var Pass casefile.Verdict

// Check gives the verdict of every guard that bears on the case.
func Check(f Facts) []casefile.Verdict {
	verdicts := Judge(f, []rule{{"current", stillCurrent}})
	if verdicts[0].Ruling != casefile.Pass {
		return verdicts
	}
	rules := slices.Clone(controlRules)
	if f.Pricing != nil && (f.Pricing.Quote != nil || f.Case.Plan.Cover != nil) {
		rules = append(rules, rule{TrueCostRule, trueCost})
	}
	if f.Case.Event != nil {
		rules = append(rules, rule{"event", event})
	}
	return slices.Concat(verdicts, Judge(f, rules), f.Resource.Check(f), f.Resource.CheckShared(f))
}

// FleetLimits gives the verdicts of the limits that span cases.
func FleetLimits(f Facts) []casefile.Verdict {
	verdicts := Judge(f, sharedRules)
	if f.Case.Claims() {
		verdicts = append(verdicts, Judge(f, []rule{{"commitment", priceStillHolds}})...)
	}
	return verdicts
}

// Judge gives each rule's verdict.
func Judge[F any](f F, rules []Rule[F]) []casefile.Verdict {
	verdicts := make([]casefile.Verdict, len(rules))
	for i, rule := range rules {
		verdict := rule.Check(f)
		verdict.Rule = rule.Name
		verdict.Ruling = cmp.Or(verdict.Ruling, casefile.Pass)
		verdicts[i] = verdict
	}
	return verdicts
}

// Terms are the settings as they apply to the resource. A quota has no tags to go by.
func (f Facts) Terms() settings.Terms {
	if f.Case.Resource.Kind() == resource.KindQuota {
		return f.Settings.QuotaTerms()
	}
	return f.Settings.TermsFor(f.Tags)
}

// strictness orders the rulings, mildest first.
var strictness = []casefile.Ruling{
	casefile.Pass, casefile.Wait, casefile.NeedsApproval, casefile.Refuse, casefile.AdviseOnly, casefile.Lapse,
}

// Strictest returns the verdict that decides. Of several waits it is the longest.
func Strictest(verdicts []casefile.Verdict) casefile.Verdict {
	deciding := casefile.Verdict{Ruling: casefile.Pass}
	for _, v := range verdicts {
		order := slices.Index(strictness, v.Ruling) - slices.Index(strictness, deciding.Ruling)
		if order > 0 || (order == 0 && v.Until.After(deciding.Until)) {
			deciding = v
		}
	}
	return deciding
}

// Verdict is a ruling with a formatted reason.
func Verdict(ruling casefile.Ruling, format string, args ...any) casefile.Verdict {
	return casefile.Verdict{Ruling: ruling, Reason: fmt.Sprintf(format, args...)}
}

// Refuse ends the case. The reason should say what a person can do instead.
func Refuse(format string, args ...any) casefile.Verdict {
	return Verdict(casefile.Refuse, format, args...)
}

// WaitUntil has the case guarded again at a time.
func WaitUntil(until time.Time, format string, args ...any) casefile.Verdict {
	v := Verdict(casefile.Wait, format, args...)
	v.Until = until
	return v
}

// Ask needs a person's consent, and passes once the case has it.
func (f Facts) Ask(format string, args ...any) casefile.Verdict {
	if f.Approved() {
		return Pass
	}
	return Verdict(casefile.NeedsApproval, format, args...)
}

// Approved reports whether the case's plan has an approval that has not expired. The approval to take a change back
// never expires, however long a freeze or a pause holds that up.
func (f Facts) Approved() bool {
	approval := f.Case.Approval
	if approval == nil || !f.Case.HasPlan(approval.Plan) {
		return false
	}
	fresh := f.Now.Sub(approval.At) < time.Duration(f.Settings.Approvals.ExpireAfter)
	return fresh || f.Case.Origin == casefile.FromReturn
}

// Begun reports whether the case already holds its lock and budget, and is only being checked again.
func (f Facts) Begun() bool { return !f.Case.Progress.BegunAt.IsZero() }

// Undoing reports whether the case takes an earlier change back.
func (f Facts) Undoing() bool { return f.Case.Reverses() }

// Unsupported refuses an operation that the resource's family does not have.
func Unsupported(f Facts) []casefile.Verdict {
	verdict := Refuse("%s cannot be done to %s", f.Case.Operation(), f.Case.Resource)
	verdict.Rule = "operation"
	return []casefile.Verdict{verdict}
}
