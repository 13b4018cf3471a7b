package cli

import (
	"fmt"

	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/internal/sim"
)

// outageNews completes "burstguard …" or "burstguard would have …" with what must lead a run's answer. It is empty
// if every stop went as planned.
func outageNews(result *sim.Result) string {
	left := filter(result.Outages, func(o sim.Outage) bool { return o.Left != "" })
	failed := filter(result.Outages, func(o sim.Outage) bool { return o.Failed })
	switch {
	case len(left) == 1:
		return fmt.Sprintf("left %s %s, with %s of downtime by the end",
			left[0].Resource, left[0].Left, report.Count(left[0].Minutes, "minute"))
	case len(left) > 1:
		return fmt.Sprintf("left %d resources stopped or out of service", len(left))
	case len(failed) == 1:
		return fmt.Sprintf("had %s out of service for %s, in a change that went wrong",
			failed[0].Resource, report.Count(failed[0].Minutes, "minute"))
	case len(failed) > 1:
		return fmt.Sprintf("had %d resources out of service, in changes that went wrong", len(failed))
	}
	return ""
}

func printOutages(p *report.Printer, result *sim.Result) {
	const mostListed = 5
	var each []string
	for _, o := range result.Outages {
		text := fmt.Sprintf("%s for %s", o.Resource, report.Count(o.Minutes, "minute"))
		if o.Left != "" {
			text += fmt.Sprintf(" (left %s)", o.Left)
		}
		each = append(each, text)
	}
	if len(each) > 0 {
		p.Field("Downtime", "%s. That includes draining, and does not count as throttling.",
			report.JoinFirst(each, mostListed))
	}
}
