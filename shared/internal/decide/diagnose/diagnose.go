package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Reading is a finding with what the planner and patrol need to act on it.
type Reading struct {
	casefile.Finding
	// Bucket is the limit, and Use what went through it, in the bucket's units.
	Bucket bucket.Bucket
	Use    Signal
	// Wanted estimates the rate that the workload asks for when the limit holds it back.
	Wanted float64
	// Pressed means that the workload is at or above what the limit sustains right now.
	Pressed bool
	// HeldAt is when the limit last held the workload back for more than a moment, if it has.
	HeldAt time.Time
	// Held is 1 wherever it did.
	Held resource.Series
	// Recurring says how often a ceiling has been met, if that is on enough days to be a pattern.
	Recurring string
	// ForVolumes is set where an instance's EBS limit binds only in that it leaves no room to raise these volumes.
	ForVolumes []resource.ID
	// Unraised is set where Wanted counts on volumes being raised.
	Unraised *Unraised
	// Again, if set, is when to look again. AgainInAlarm applies only while an alarm fires, which it does only once.
	Again, AgainInAlarm time.Duration
}

// Unraised is how an instance's EBS limit reads if the volumes that are at their ceilings stay there.
type Unraised struct {
	Reading Reading
	Volumes []resource.ID
}

// FillsAnyCPU reports a full CPU that looks like jobs or a runaway process, and so is no sign that more is needed.
func (r Reading) FillsAnyCPU() bool {
	return r.Limit == settings.CPUCeiling && r.Binds() && r.Confidence == casefile.Low
}

// Diagnosis is a reading of every limit of an instance and its volumes, the most pressing first.
type Diagnosis []Reading

// Diagnose reads every limit.
func Diagnose(o Observation) Diagnosis {
	var readings Diagnosis
	if o.Instance != nil && o.Instance.State != resource.Running {
		summary := fmt.Sprintf("the instance is %s, so it reports no metrics", o.Instance.State)
		finding := casefile.Finding{Resource: o.Instance.ID, Status: casefile.Unknown, Summary: summary}
		return Diagnosis{{Finding: finding}}
	}
	if o.Instance != nil {
		readings = slices.Concat(cpuReadings(o), instanceEBSReadings(o), networkReadings(o))
	}
	for _, volume := range o.Volumes {
		readings = append(readings, volumeReadings(o, volume)...)
	}
	readings = slices.Concat(readings, gatewayReadings(o), standaloneReadings(o))
	flagInstanceLimits(o, readings)
	for i, r := range readings {
		if r.Actionable() || r.Status == casefile.Draining {
			readings[i].Load = o.troubleLoad(r)
		}
	}
	readings.Sort()
	if o.Instance != nil {
		addAgentEvidence(o, readings)
	}
	return readings
}

// Sort puts the most pressing reading first.
func (d Diagnosis) Sort() {
	slices.SortStableFunc(d, func(a, b Reading) int {
		return cmp.Or(
			cmp.Compare(slices.Index(severity, a.Status), slices.Index(severity, b.Status)),
			cmp.Compare(slices.Index(certainty, a.Confidence), slices.Index(certainty, b.Confidence)),
			soonest(a.EmptyAt, b.EmptyAt))
	})
}

var (
	severity = []casefile.Status{
		casefile.Throttled, casefile.WillThrottle, casefile.Costly, casefile.Draining, casefile.Unknown, casefile.Fine,
	}
	certainty = []casefile.Confidence{casefile.High, casefile.Medium, casefile.Low, ""}
)

func soonest(a, b time.Time) int {
	if a.IsZero() != b.IsZero() {
		return b.Compare(a)
	}
	return a.Compare(b)
}

// Of returns the reading of one limit of one resource.
func (d Diagnosis) Of(id resource.ID, limit settings.Limit) (Reading, bool) {
	i := slices.IndexFunc(d, func(r Reading) bool { return r.Resource == id && r.Limit == limit })
	if i < 0 {
		return Reading{}, false
	}
	return d[i], true
}

// Findings are the readings as they are shown and stored.
func (d Diagnosis) Findings() []casefile.Finding {
	findings := make([]casefile.Finding, len(d))
	for i, reading := range d {
		findings[i] = reading.Finding
	}
	return findings
}

// Summary is the diagnosis in one sentence.
func (d Diagnosis) Summary() string {
	unknown := 0
	for _, reading := range d {
		if reading.Actionable() || reading.Status == casefile.Draining {
			return fmt.Sprintf("%s on %s: %s", reading.Limit, reading.Resource, reading.Summary)
		}
		if reading.Status == casefile.Unknown {
			unknown++
		}
	}
	switch {
	case len(d) == 0:
		return "it has no limit that burstguard can read"
	case strings.HasPrefix(d[0].Summary, notJudged):
		return d[0].Summary
	case unknown == len(d):
		return "the data is too thin to say: " + d[0].Summary
	case unknown > 0:
		return fmt.Sprintf("nothing is wrong with the %d limits that could be read; %d had too little data",
			len(d)-unknown, unknown)
	}
	return fmt.Sprintf("nothing is wrong: none of the %d limits binds or is about to", len(d))
}

// worse returns the more pressing of two readings of one limit, or the first if they are alike.
func worse(a, b Reading) Reading {
	if slices.Index(severity, b.Status) < slices.Index(severity, a.Status) && b.Status != casefile.Unknown {
		a, b = b, a
	}
	if b.HeldAt.After(a.HeldAt) {
		a.Held = b.Held
	}
	a.HeldAt = latest(a.HeldAt, b.HeldAt)
	if a.Status == casefile.Fine {
		a.AgainInAlarm = Sooner(a.AgainInAlarm, b.AgainInAlarm)
	}
	return a
}

// Sooner returns the shorter of two waits, where zero means never.
func Sooner(a, b time.Duration) time.Duration {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

// addAgentEvidence adds what the operating system saw to the findings that it bears on.
func addAgentEvidence(o Observation, readings Diagnosis) {
	now := func(metric resource.Metric) float64 { return o.signal(o.Instance.ID, metric).current(o.Now) }
	steal, iowait, memory := now(resource.CPUSteal), now(resource.CPUIOWait), now(resource.MemoryUsed)
	for i := range readings {
		r := &readings[i]
		if !r.Binds() {
			continue
		}
		onCPU := r.Limit == settings.CPUCredits || r.Limit == settings.CPUCeiling
		onInstanceEBS := r.Limit == settings.InstanceEBSIOPS || r.Limit == settings.InstanceEBSThroughput
		onDisk := onInstanceEBS || r.Resource.Kind() == resource.KindVolume
		switch {
		case onCPU && steal >= 10:
			r.corroborate("the operating system lost %.0f%% of its CPU time to the hypervisor (steal)", steal)
		case onDisk && iowait >= 10:
			r.corroborate("the CPU spent %.0f%% of its time waiting for I/O", iowait)
		}
		if (onCPU || onDisk) && memory >= 95 {
			r.note("memory is %.0f%% full, so this load may be swapping, which more memory would fix", memory)
		}
	}
}

func (r *Reading) note(format string, args ...any) {
	r.Evidence = append(r.Evidence, fmt.Sprintf(format, args...))
}

// corroborate adds independent evidence, which turns a likely cause into a sure one.
func (r *Reading) corroborate(format string, args ...any) {
	r.note(format, args...)
	if r.Confidence == casefile.Medium {
		r.Confidence = casefile.High
	}
}

// capConfidence lowers high confidence to medium.
func (r *Reading) capConfidence() {
	if r.Confidence == casefile.High {
		r.Confidence = casefile.Medium
	}
}

func (r *Reading) conclude(status casefile.Status, confidence casefile.Confidence, format string, args ...any) {
	r.Status, r.Confidence, r.Summary = status, confidence, fmt.Sprintf(format, args...)
}
