// Package scan surveys an account and changes nothing. It needs no stack and no tags.
package scan

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/cloud"
	"github.com/burstguard/burstguard/shared/internal/observe"
	"github.com/burstguard/burstguard/shared/internal/resource"
)

// Kind is the sort of a finding.
type Kind string

// The kinds of finding.
const (
	Limit  Kind = "limit"
	Advice Kind = "advice"
	Quota  Kind = "quota"
	Zombie Kind = "zombie"
)

// Finding is one thing worth a person's attention.
type Finding struct {
	Resource resource.ID `json:"resource"`
	Kind     Kind        `json:"kind"`
	Reason   string      `json:"reason"`
	// MonthlyUSD is what the next step would save, or if negative add.
	MonthlyUSD resource.USD `json:"monthly_usd"`
	// BitesAt is when a limit or a quota runs out, or the time of the scan if it already has.
	BitesAt time.Time `json:"bites_at,omitzero"`
	Next    string    `json:"next,omitempty"`
}

// Unknown is something that could not be read, and so may hide findings.
type Unknown struct {
	What  string `json:"what"`
	Cause string `json:"cause"`
}

// Report is the result of a scan. Its JSON is a public format, in which no list is null.
type Report struct {
	Findings []Finding `json:"findings"`
	Unknown  []Unknown `json:"unknown"`
}

func (r *Report) unread(what string, err error) {
	r.Unknown = append(r.Unknown, Unknown{what, cloud.Cause(err)})
}

// sections each add their findings. One that fails says so in the report, and the others go on.
var sections = []struct {
	name string
	scan func(context.Context, *observe.Account, *Report)
}{
	{"instances and volumes", limits},
	{"quotas", quotas},
	{"zombies", zombies},
}

// Run scans an account. What bites soonest comes first, and then what saves most.
func Run(ctx context.Context, account *observe.Account, progress func(section string)) *Report {
	report := &Report{Findings: []Finding{}, Unknown: []Unknown{}}
	for _, section := range sections {
		progress(section.name)
		section.scan(ctx, account, report)
	}
	slices.SortStableFunc(report.Findings, func(a, b Finding) int {
		if a.BitesAt.IsZero() != b.BitesAt.IsZero() {
			return b.BitesAt.Compare(a.BitesAt)
		}
		return cmp.Or(a.BitesAt.Compare(b.BitesAt), cmp.Compare(b.MonthlyUSD, a.MonthlyUSD))
	})
	return report
}
