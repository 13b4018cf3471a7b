package settings

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/burstguard/burstguard/shared/internal/input/typo"
	"github.com/burstguard/burstguard/shared/internal/model/catalog/typenames"
	"github.com/burstguard/burstguard/shared/internal/model/lazy"
)

var zoneName = lazy.Regexp(`^[a-z]{2,4}(-[a-z]+)+-\d+(-[a-z0-9-]+|[a-z])$`)

func (w *warner) commitments(c *Commitments) {
	for _, slip := range c.slips() {
		w.warn(slip.path, "%s, so it covers nothing", slip.problem)
	}
	if c.DiscountPct > 0 {
		w.percentage("commitments.discount_pct", c.DiscountPct)
	}
	for i, plan := range c.SavingsPlans {
		if path := item("commitments.savings_plans", i) + ".discount_pct"; plan.DiscountPct > 0 {
			w.percentage(path, plan.DiscountPct)
		} else {
			w.warn(path, "with no discount the plan seems to cover less than it does; give its rates' discount")
		}
	}
	if c.NoneShared && c.declared() > 0 {
		w.warn("commitments.none_shared", "it says that no other account's commitments apply, "+
			"yet some are declared, and they do count; remove one or the other")
	}
}

func (s *Commitments) declared() int {
	return len(s.Reservations) + len(s.SavingsPlans) + len(s.ProtectedFamilies)
}

// slip is a name in a declared commitment that nothing can match.
type slip struct{ path, problem string }

var knownFamilies = sync.OnceValue(func() []string {
	var families []string
	for _, name := range typenames.All() {
		family, _, _ := strings.Cut(name, ".")
		families = append(families, family)
	}
	slices.Sort(families)
	return slices.Compact(families)
})

func (s *Commitments) slips() []slip {
	var slips []slip
	check := func(path, name, kind string, known []string) {
		bare, isClass := strings.CutPrefix(name, "db.")
		if isClass { // a class is named after an EC2 type, but for this family and for suffixes such as .tpc2.mem4x
			parts := strings.Split(bare, ".")
			if parts[0] == "x2g" {
				parts[0] = "x2gd"
			}
			bare = strings.Join(parts[:min(len(parts), 2)], ".")
		}
		if len(slips) < maxWarnings && !slices.Contains(known, bare) {
			problem := fmt.Sprintf("%.80q is no %s that this version knows", name, kind)
			if meant, found := typo.Of(bare, known...); found {
				problem += fmt.Sprintf(" (%s is)", strings.TrimSuffix(name, strings.TrimPrefix(name, "db."))+meant)
			}
			slips = append(slips, slip{path, problem})
		}
	}
	for i, r := range s.Reservations {
		path := item("commitments.reservations", i)
		check(path+".type", r.Type, "type", typenames.All())
		if r.Zone != "" && !zoneName().MatchString(r.Zone) {
			problem := fmt.Sprintf("%.80q is no zone's name, as us-east-1a is", r.Zone)
			slips = append(slips, slip{path + ".zone", problem})
		}
	}
	for i, plan := range s.SavingsPlans {
		if plan.Family != "" {
			check(item("commitments.savings_plans", i)+".family", plan.Family, "family", knownFamilies())
		}
	}
	for i, family := range s.ProtectedFamilies {
		check(item("commitments.protected_families", i), family, "family", knownFamilies())
	}
	return slips
}

// Ended warns of each declared commitment that has ended by a time, in the form of Settings.Warnings.
func (s *Commitments) Ended(now time.Time) []string {
	var ended []string
	check := func(path string, until time.Time) {
		if !until.IsZero() && !until.After(now) {
			ended = append(ended, fmt.Sprintf("%s.until: it ended on %s, so it covers nothing; "+
				"give the date of its renewal, or remove it", path, until.UTC().Format(time.DateOnly)))
		}
	}
	for i, r := range s.Reservations {
		check(item("commitments.reservations", i), r.Until)
	}
	for i, plan := range s.SavingsPlans {
		check(item("commitments.savings_plans", i), plan.Until)
	}
	return ended
}

// Doubt says why the declared commitments cannot be taken for all that other accounts cover, or is empty.
func (s *Commitments) Doubt(now time.Time) string {
	if s.CostExplorer || s.NoneShared || s.declared() == 0 {
		return ""
	}
	if slips := s.slips(); len(slips) > 0 {
		return fmt.Sprintf("in %s, %s; correct it, or set commitments.cost_explorer", slips[0].path, slips[0].problem)
	}
	if len(s.Ended(now)) == s.declared() {
		return "every commitment that the settings declare has ended; " +
			"declare what covers the account now, or set commitments.none_shared"
	}
	return ""
}
