package savings

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Period is a span of time, without its end.
type Period struct {
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
}

// Months is how many of AWS's 730-hour months of the period lie between two times. A zero until means no end.
func (p Period) Months(from, until time.Time) float64 {
	if until.IsZero() || until.After(p.Until) {
		until = p.Until
	}
	if from.Before(p.From) {
		from = p.From
	}
	return max(until.Sub(from).Hours(), 0) / resource.HoursPerMonth
}

// Line is one fix in one period.
type Line struct {
	Case     casefile.ID     `json:"case"`
	Resource resource.ID     `json:"resource"`
	Name     string          `json:"name"`
	TagValue string          `json:"tag_value"`
	Action   settings.Action `json:"action"`
	State    casefile.State  `json:"state"`
	Change   string          `json:"change"`
	LandedAt time.Time       `json:"landed_at"`
	EndedAt  time.Time       `json:"ended_at,omitzero"`
	// MonthlyUSD is the rate, which is below zero for a saving.
	MonthlyUSD resource.USD `json:"monthly_usd"`
	SpentUSD   resource.USD `json:"spent_usd"`
	SavedUSD   resource.USD `json:"saved_usd"`
	// Those are at list prices. These are what it does to the bill, under commitments and a discount.
	TrueMonthlyUSD resource.USD `json:"true_monthly_usd"`
	TrueSpentUSD   resource.USD `json:"true_spent_usd"`
	TrueSavedUSD   resource.USD `json:"true_saved_usd"`
	// CommitmentEndsAt is when TrueMonthlyUSD stops holding. CoverUnknown means that no saving is claimed.
	CommitmentEndsAt time.Time `json:"commitment_ends_at,omitzero"`
	CoverUnknown     bool      `json:"cover_unknown,omitempty"`
	// SurplusEstimated means that the amounts include surplus credits as they were forecast, not as AWS charged them.
	SurplusEstimated bool `json:"surplus_estimated,omitempty"`
}

// Sum adds lines up. Changes counts those that landed in the period, and NetUSD is saved less spent.
type Sum struct {
	Changes  int          `json:"changes"`
	SpentUSD resource.USD `json:"spent_usd"`
	SavedUSD resource.USD `json:"saved_usd"`
	NetUSD   resource.USD `json:"net_usd"`
	// Those are at list prices. These are under commitments and a discount.
	TrueSpentUSD resource.USD `json:"true_spent_usd"`
	TrueSavedUSD resource.USD `json:"true_saved_usd"`
	TrueNetUSD   resource.USD `json:"true_net_usd"`
}

func (s *Sum) add(line Line, p Period) {
	if !line.LandedAt.Before(p.From) {
		s.Changes++
	}
	s.SpentUSD = (s.SpentUSD + line.SpentUSD).Cents()
	s.SavedUSD = (s.SavedUSD + line.SavedUSD).Cents()
	s.NetUSD = (s.SavedUSD - s.SpentUSD).Cents()
	s.TrueSpentUSD = (s.TrueSpentUSD + line.TrueSpentUSD).Cents()
	s.TrueSavedUSD = (s.TrueSavedUSD + line.TrueSavedUSD).Cents()
	s.TrueNetUSD = (s.TrueSavedUSD - s.TrueSpentUSD).Cents()
}

// Group is the sum for one value of the tag, which is empty for resources without it.
type Group struct {
	TagValue string `json:"tag_value"`
	Sum
}

// Statement is a period's account. Its sums are those of the rounded lines, so they agree with a spreadsheet's.
type Statement struct {
	Period
	Tag    string  `json:"tag"`
	Lines  []Line  `json:"lines"`
	Groups []Group `json:"groups"`
	Sum
	// OwnUSD is burstguard's own cost, which the statement's NetUSD also takes off.
	OwnUSD resource.USD `json:"own_cost_usd"`
}

// Tally lists the fixes that landed in a period or cost or saved anything in it, and sums them by a tag.
func Tally(fixes []*Fix, p Period, tag string, own resource.USD) Statement {
	s := Statement{Period: p, Tag: tag, Lines: []Line{}, Groups: []Group{}, OwnUSD: own.Cents()}
	groups := map[string]Sum{}
	for _, fix := range fixes {
		c := fix.Case
		amount := (fix.MonthlyUSD * resource.USD(p.Months(fix.Landed, fix.Ended))).Cents()
		actual := fix.trueAmount(p)
		if fix.Landed.After(p.Until) || (fix.Landed.Before(p.From) && amount == 0 && actual == 0) {
			continue
		}
		line := Line{
			Case:             c.ID,
			Resource:         c.Resource,
			Name:             c.Tags["Name"],
			TagValue:         valueOf(c.Tags, tag),
			Action:           c.Action,
			State:            c.State,
			Change:           fix.Change(),
			LandedAt:         fix.Landed,
			EndedAt:          fix.Ended,
			MonthlyUSD:       fix.MonthlyUSD.Cents(),
			SpentUSD:         max(amount, 0),
			SavedUSD:         max(-amount, 0).Cents(),
			TrueMonthlyUSD:   fix.TrueUSD.Cents(),
			TrueSpentUSD:     max(actual, 0),
			TrueSavedUSD:     max(-actual, 0).Cents(),
			CommitmentEndsAt: fix.RepricedAt,
			CoverUnknown:     c.Plan.Cover != nil && c.Plan.Cover.Unknown != "",
			SurplusEstimated: fix.estimatesSurplus(),
		}
		sum := groups[line.TagValue]
		sum.add(line, p)
		s.add(line, p)
		s.Lines = append(s.Lines, line)
		groups[line.TagValue] = sum
	}
	for _, value := range slices.Sorted(maps.Keys(groups)) {
		s.Groups = append(s.Groups, Group{value, groups[value]})
	}
	s.NetUSD, s.TrueNetUSD = (s.NetUSD - s.OwnUSD).Cents(), (s.TrueNetUSD - s.OwnUSD).Cents()
	return s
}

// valueOf returns a tag's value. If the exact key has none, it tries the key in upper or lower case.
func valueOf(tags resource.Tags, key string) string {
	value := tags[key]
	for _, other := range slices.Sorted(maps.Keys(tags)) {
		if strings.EqualFold(other, key) {
			value = cmp.Or(value, tags[other])
		}
	}
	return value
}
