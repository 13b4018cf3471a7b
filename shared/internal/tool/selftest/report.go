package selftest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/internal/version"
)

// Verdict is what a run says of an assumption.
type Verdict string

// The verdicts. An assumption has held only if the run exercised it.
const (
	Held       Verdict = "held"
	Failed     Verdict = "failed"
	NotSettled Verdict = "not settled"
)

// Finding is the verdict on one assumption, with what was seen or why it was not settled.
type Finding struct {
	Name    Name    `json:"name"`
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason"`
}

// Result is how a step ended.
type Result string

// The results.
const (
	StepPassed      Result = "passed"
	StepFailed      Result = "failed"
	StepInterrupted Result = "interrupted"
)

// Outcome is what came of a step.
type Outcome struct {
	Step    StepName `json:"step"`
	Result  Result   `json:"result"`
	Minutes int      `json:"minutes"`
	Reason  string   `json:"reason,omitempty"`
}

// Report is what a run found. It names no account, resource or person.
type Report struct {
	Build       string    `json:"build"`
	Region      string    `json:"region"`
	Minutes     int       `json:"minutes"`
	Steps       []Outcome `json:"steps"`
	Assumptions []Finding `json:"assumptions"`
	// Left counts what the cleanup could not remove, and CleanupError says why it may have missed more.
	Left         int    `json:"left"`
	CleanupError string `json:"cleanup_error,omitempty"`
}

// Count is how many assumptions have a verdict.
func (r Report) Count(verdict Verdict) int {
	others := func(f Finding) bool { return f.Verdict != verdict }
	return len(slices.DeleteFunc(slices.Clone(r.Assumptions), others))
}

// Err is nil if every step passed, no assumption failed and nothing is left.
func (r Report) Err() error {
	var faults []error
	unfinished := slices.DeleteFunc(slices.Clone(r.Steps), func(o Outcome) bool { return o.Result == StepPassed })
	if len(unfinished) > 0 {
		faults = append(faults, fmt.Errorf("%s did not pass", report.Count(len(unfinished), "step")))
	}
	if failed := r.Count(Failed); failed > 0 {
		faults = append(faults, fmt.Errorf("%s failed", report.Count(failed, "assumption")))
	}
	if r.Left > 0 || r.CleanupError != "" {
		faults = append(faults, errors.New("the cleanup did not finish; run it again with --cleanup"))
	}
	return errors.Join(faults...)
}

func (r *run) report(outcomes []Outcome, took time.Duration, left []Leftover, cleanupErr error) Report {
	redact := r.redactor()
	out := Report{Build: version.String(), Region: r.Stack.Region, Minutes: minutes(took), Left: len(left)}
	if cleanupErr != nil {
		out.CleanupError = redact(cleanupErr.Error())
	}
	for _, outcome := range outcomes {
		outcome.Reason = redact(outcome.Reason)
		out.Steps = append(out.Steps, outcome)
	}
	for _, a := range assumptions {
		finding, settled := r.findings[a.name]
		finding.Reason = redact(finding.Reason)
		if !settled {
			finding = Finding{Name: a.name, Verdict: NotSettled, Reason: r.whyUnsettled(a)}
		}
		out.Assumptions = append(out.Assumptions, finding)
	}
	return out
}

func (r *run) whyUnsettled(a assumption) string {
	for _, s := range allSteps() {
		if s.name == a.step && !r.options.takes(s) {
			return "opt-in, with " + s.flag
		}
	}
	return cmp.Or(a.whyNot, fmt.Sprintf("the step %s did not get that far", a.step))
}
