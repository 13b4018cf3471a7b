package savings

import (
	"maps"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Placed is the statement of one stack among several.
type Placed struct {
	Account, Region string
	Statement
}

// Total is the sums of one statement or many, without their lines.
type Total struct {
	Tag    string  `json:"tag"`
	Groups []Group `json:"groups"`
	Sum
	// OwnUSD is burstguard's own cost, which NetUSD also takes off.
	OwnUSD resource.USD `json:"own_cost_usd"`
}

// Total is the statement's sums.
func (s Statement) Total() Total { return Total{s.Tag, s.Groups, s.Sum, s.OwnUSD} }

// Combine adds statements up. If they are summed by different tags, the total has no tag and one group.
func Combine(statements []Placed) Total {
	total := Total{Groups: []Group{}}
	otherTag := func(s Placed) bool { return s.Tag != statements[0].Tag }
	if len(statements) > 0 && !slices.ContainsFunc(statements, otherTag) {
		total.Tag = statements[0].Tag
	}
	groups := map[string]Sum{}
	for _, s := range statements {
		total.Sum = total.plus(s.Sum)
		total.OwnUSD = (total.OwnUSD + s.OwnUSD).Cents()
		for _, group := range s.Groups {
			if total.Tag == "" {
				group.TagValue = ""
			}
			groups[group.TagValue] = groups[group.TagValue].plus(group.Sum)
		}
	}
	for _, value := range slices.Sorted(maps.Keys(groups)) {
		total.Groups = append(total.Groups, Group{value, groups[value]})
	}
	return total
}

func (s Sum) plus(other Sum) Sum {
	return Sum{
		Changes:  s.Changes + other.Changes,
		SpentUSD: (s.SpentUSD + other.SpentUSD).Cents(),
		SavedUSD: (s.SavedUSD + other.SavedUSD).Cents(),
		NetUSD:   (s.NetUSD + other.NetUSD).Cents(),

		TrueSpentUSD: (s.TrueSpentUSD + other.TrueSpentUSD).Cents(),
		TrueSavedUSD: (s.TrueSavedUSD + other.TrueSavedUSD).Cents(),
		TrueNetUSD:   (s.TrueNetUSD + other.TrueNetUSD).Cents(),
	}
}
