package doctor

import (
	"cmp"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/engine/rehearsal"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Finding is the calls of one function that have one outcome, for one cause, on the same resources.
type Finding struct {
	Outcome rehearsal.Outcome `json:"outcome"`
	// Function is empty for what all of them share.
	Function  settings.Function `json:"function,omitempty"`
	Calls     []string          `json:"calls"`
	Resources []resource.ID     `json:"resources"`
	Why       string            `json:"why,omitempty"`
	Fix       string            `json:"fix,omitempty"`
}

// Outcomes are those that a finding can have, the worst first.
var Outcomes = []rehearsal.Outcome{
	rehearsal.Denied, rehearsal.Unknown, rehearsal.Unproved, rehearsal.Off, rehearsal.Allowed,
}

func group(attempts []attempt) []Finding {
	var causes []attempt
	resources := map[attempt][]resource.ID{}
	for _, cause := range attempts {
		id := cause.Resource
		cause.Resource = ""
		if _, seen := resources[cause]; !seen {
			causes, resources[cause] = append(causes, cause), []resource.ID{}
		}
		if id != "" {
			resources[cause] = append(resources[cause], id)
		}
	}
	findings := []Finding{}
	for _, cause := range causes {
		slices.Sort(resources[cause])
		ids := slices.Compact(resources[cause])
		i := slices.IndexFunc(findings, func(f Finding) bool {
			return f.Function == cause.function && f.Outcome == cause.Outcome && f.Why == cause.Why &&
				f.Fix == cause.Fix && slices.Equal(f.Resources, ids)
		})
		if i < 0 {
			i = len(findings)
			findings = append(findings, Finding{cause.Outcome, cause.function, []string{}, ids, cause.Why, cause.Fix})
		}
		if cause.Call != "" {
			findings[i].Calls = append(findings[i].Calls, cause.Call)
		}
	}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Compare(slices.Index(Outcomes, a.Outcome), slices.Index(Outcomes, b.Outcome))
	})
	return findings
}
