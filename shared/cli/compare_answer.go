package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/output/html"
	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/internal/tool/compare"
	"github.com/burstguard/burstguard/shared/settings"
)

// unseen is what the capture lacks that may hide throttling.
func (c comparison) unseen() []scenario.Unread { return filter(c.Unread, scenario.Unread.HidesLoad) }

func (c comparison) unreadSetup() []scenario.Unread {
	return filter(c.Unread, func(u scenario.Unread) bool { return u.Lack == scenario.LacksSetup })
}

// unanswered means that the fleet is idle only because its load is unknown, or because a capture found no fleet.
func (c comparison) unanswered() bool {
	foundNothing := c.scenario.Capture != nil && len(c.Without.Usage) == 0
	return foundNothing || (len(c.unseen()) > 0 && compare.Idle(c.scenario))
}

// approximate means that the money rests on a guess, on a stand-in for a price, or on a model that is in doubt.
func (c comparison) approximate() bool {
	return len(c.Estimates)+len(c.unseen())+len(c.unreadSetup())+len(c.unreproduced()) > 0 ||
		len(estimatedPrices(c.scenario)) > 0 || c.pricedElsewhere()
}

func (c comparison) pricedElsewhere() bool {
	return c.scenario.Capture != nil && cmp.Or(c.scenario.Capture.Region, account.Region) != account.Region
}

// headline gives an outage first, since being down passes for less throttling and a lower bill.
func (c comparison) headline() string {
	if c.unanswered() && len(c.unseen()) == 0 {
		return "No answer: the capture holds no resource; check its --region and --profile"
	}
	if c.unanswered() {
		return "No answer: no load could be read, so whether anything was throttled is unknown"
	}
	if news := outageNews(c.With); news != "" {
		return "burstguard would have " + news + ". Downtime flatters the other figures. " + c.difference()
	}
	return c.difference()
}

// difference is never surer than the evidence: it says what it could not see, and what a guess may be out by.
func (c comparison) difference() string {
	without, with := c.Total.Without, c.Total.With
	from, to := inHours(without.ThrottledMinutes), inHours(with.ThrottledMinutes)
	did := fmt.Sprintf("left throttling at %s hours", from)
	switch {
	case without.ThrottledMinutes+with.ThrottledMinutes == 0:
		did = "found nothing throttled"
	case from == to:
	case with.ThrottledMinutes < without.ThrottledMinutes:
		did = fmt.Sprintf("cut throttling from %s to %s hours", from, to)
	default:
		did = fmt.Sprintf("raised throttling from %s to %s hours", from, to)
	}
	text := fmt.Sprintf("burstguard would have %s, and %s", did, c.money(with))
	if len(c.unseen()) > 0 {
		text = "In what could be read, " + text
	}
	if c.High == nil {
		return text
	}
	var worse []string
	if left := inHours(c.High.ThrottledMinutes); left != to && c.High.ThrottledMinutes > with.ThrottledMinutes {
		worse = append(worse, "left "+left+" hours")
	}
	if (c.High.Cost - with.Cost).Cents() > 0 {
		worse = append(worse, strings.TrimSuffix(c.money(*c.High), " to the bill"))
	}
	if len(worse) > 0 {
		text += ". If hidden demand was high, it would have " + strings.Join(worse, " and ")
	}
	return text
}

func (c comparison) money(with compare.Figures) string {
	var about string
	if c.approximate() {
		about = "about "
	}
	switch added := (with.Cost - c.Total.Without.Cost).Cents(); {
	case added > 0:
		return fmt.Sprintf("added %s%s to the bill", about, added)
	case added < 0:
		return fmt.Sprintf("saved %s%s", about, -added)
	}
	return "left the bill " + about + "as it was"
}

func (c comparison) lead() string {
	return fmt.Sprintf("A simulation of %s from %s, without and with burstguard. Nothing here ran on AWS.",
		c.scenario.Duration, html.Clock(c.With.Start))
}

// printCaveats gives what qualifies the headline, right beside it.
func (c comparison) printCaveats(p *report.Printer) {
	if c.unanswered() {
		return
	}
	if outageNews(c.With) != "" {
		printOutages(p, c.With)
	}
	if unseen := c.unseen(); len(unseen) > 0 {
		p.Field("Unknown", "There may be more throttling, since the capture lacks all or some of: %s.",
			unreadText(unseen))
	}
	p.Fields("Not fixed", c.withheldTexts())
	if len(c.Estimates) > 0 {
		var ids []string
		for _, e := range c.Estimates {
			ids = append(ids, string(e.Resource))
		}
		text := fmt.Sprintf("A limit hid the demand of %s, so it is estimated.",
			report.JoinFirst(distinct(ids), mostNamed))
		if c.High != nil {
			text += fmt.Sprintf(" A high guess, with a held CPU at 100%% and any other held load at %d times the "+
				"estimate, leaves %s hours throttled and a bill of %s. That is not an upper bound.",
				compare.HighFactor, inHours(c.High.ThrottledMinutes), c.High.Cost)
		}
		p.Field("Guessed", "%s", text)
	}
	if setup := c.unreadSetup(); len(setup) > 0 {
		p.Field("Setup", "Fixes and prices may differ, since the capture lacks: %s.", unreadText(setup))
	}
	if off := len(c.unreproduced()); off > 0 {
		p.Field("In doubt", "The model does not reproduce %s that AWS recorded; see below.",
			report.Count(off, "balance"))
	}
}

// withheldTexts say which throttling is left because burstguard was not allowed to fix it, and what would allow it.
func (c comparison) withheldTexts() []string {
	var texts []string
	ceiling := cmp.Or(c.scenario.Settings, settings.Default()).Mode
	if !ceiling.Changes() {
		texts = append(texts,
			fmt.Sprintf("The settings' mode is %s, so it changes nothing. Try --settings with mode: auto.", ceiling))
	}
	left := c.Total.With.ThrottledMinutes
	for _, w := range c.Withheld {
		share := fmt.Sprintf("%s of the %s hours left are", inHours(w.Minutes), inHours(left))
		if w.Minutes == left {
			share = fmt.Sprintf("All %s hours left are", inHours(left))
		}
		why, try := "in "+string(w.Mode)+" mode", "that comes from their tags"
		if w.Mode == settings.Approve {
			why += ", and nobody approves in a simulation"
		}
		switch w.Mode {
		case "":
			why, try = "that are not enrolled", "try --enroll auto"
		case ceiling:
			try = "the settings allow no more"
		case c.scenario.Enroll:
			try = "try --enroll auto"
		default:
		}
		texts = append(texts, fmt.Sprintf("%s on resources %s; %s.", share, why, try))
	}
	return texts
}

// estimatedPrices names what the simulator has no list price for.
func estimatedPrices(s *scenario.Scenario) []string {
	var guessed []string
	for i := range s.Instances {
		if platform := catalog.FallbackPricesOn(s.Instances[i].Platform).Licensed; platform != "" {
			guessed = append(guessed, "the licence for "+string(platform))
		}
	}
	for i := range s.Databases { // the other engines' prices are multiples of MySQL's
		if engine := s.Databases[i].Engine; engine != "" && engine != "mysql" {
			guessed = append(guessed, "the database engine "+string(engine))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(guessed)))
}

func printEstimatedPrices(p *report.Printer, s *scenario.Scenario) {
	if guessed := estimatedPrices(s); len(guessed) > 0 {
		p.Field("Prices", "estimates, not list prices, for %s", report.Join(guessed))
	}
}
