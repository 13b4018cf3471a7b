package cli

import (
	"cmp"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/internal/tool/selftest"
)

func printSelftestPlan(p *report.Printer, plan selftest.Plan) {
	p.Heading("A self-test takes at most %d minutes and $%.2f", plan.Minutes, plan.USD)
	p.Say("That is at list prices in us-east-1, without the stack's own cost. It needs the default VPC and %d vCPUs "+
		"of quota. The steps run side by side. The stack sends its usual notices, and pages if a change fails.",
		plan.VCPUs)
	for _, step := range plan.Steps {
		p.Heading("%s: up to %d minutes, $%.2f", step.Name, step.Minutes, step.USD)
		p.Field("Does", "%s", step.Does)
		p.Field("Makes", "%s", cmp.Or(strings.Join(step.Makes, ", "), "nothing"))
	}
}

func printSelftestReport(p *report.Printer, r selftest.Report) {
	p.Heading("Steps, in %d minutes", r.Minutes)
	for _, step := range r.Steps {
		p.Say("%s: %s", step.Step, strings.TrimSuffix(string(step.Result)+"; "+step.Reason, "; "))
	}
	for _, verdict := range []selftest.Verdict{selftest.Failed, selftest.Held, selftest.NotSettled} {
		p.Heading("Assumptions %s: %d", verdict, r.Count(verdict))
		for _, finding := range r.Assumptions {
			if finding.Verdict == verdict {
				p.Say("%s: %s", finding.Name, finding.Reason)
			}
		}
	}
	p.Heading("The cleanup left %s", report.Count(r.Left, "resource"))
	if r.CleanupError != "" {
		p.Field("Unread", "%s", r.CleanupError)
	}
}

func (c selftestCleanup) print(p *report.Printer) {
	p.Heading("Removed %s, and left %d", report.Count(len(c.Removed), "resource"), len(c.Left))
	for _, l := range c.Left {
		p.Say("%s: %s", l.ID, l.Reason)
	}
	if len(c.Spared) > 0 {
		p.Heading("Spared %s with the tag %s that no self-test made",
			report.Count(len(c.Spared), "resource"), selftest.TagRun)
	}
	for _, s := range c.Spared {
		p.Say("%s: %s", s.ID, s.Reason)
	}
}
