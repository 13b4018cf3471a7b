package check

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/decide/diagnose"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/output/report"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

// pattern matches addresses. A star stands for any text, and an address without a key for all its instances.
type pattern struct {
	text    string
	matcher *regexp.Regexp
}

func newPattern(text string) pattern {
	text = strings.ToValidUTF8(strings.TrimSpace(text), "?")
	expression := strings.ReplaceAll(regexp.QuoteMeta(text), `\*`, ".*")
	return pattern{text, regexp.MustCompile(`^` + expression + `(\[[^\]]*\])?$`)}
}

func (p pattern) matches(address iac.Address) bool { return p.matcher.MatchString(string(address)) }

// Load is what the user expects of some resources, for so many hours of every day.
type Load struct {
	pattern
	cpuPct, iops, mibps, hours float64
}

// ParseLoad reads ADDRESS:cpu_pct=60,iops=2000,mibps=50,hours=8, in which any figure may be left out.
func ParseLoad(text string) (Load, error) {
	colon := strings.LastIndex(text, ":")
	if colon < 1 {
		return Load{}, errors.New("expected an address and figures, as in aws_instance.web:cpu_pct=60,hours=8")
	}
	load := Load{pattern: newPattern(text[:colon]), hours: 24}
	figures := map[string]struct {
		value *float64
		most  float64
	}{
		"cpu_pct": {&load.cpuPct, 100}, "iops": {&load.iops, 1e7}, "mibps": {&load.mibps, 1e6},
		"hours": {&load.hours, 24},
	}
	for pair := range strings.SplitSeq(text[colon+1:], ",") {
		name, number, _ := strings.Cut(strings.TrimSpace(pair), "=")
		figure, known := figures[name]
		if !known {
			return Load{}, fmt.Errorf("%q is not a figure; use cpu_pct, iops, mibps or hours", name)
		}
		value, err := strconv.ParseFloat(number, 64)
		if inRange := value > 0 && value <= figure.most; err != nil || !inRange {
			return Load{}, fmt.Errorf("%s takes a number above 0 and up to %.0f, not %q", name, figure.most, number)
		}
		*figure.value = value
	}
	if load.cpuPct+load.iops+load.mibps == 0 {
		return Load{}, errors.New("give at least one of cpu_pct, iops and mibps")
	}
	return load, nil
}

func (l Load) usage(vcpus int) *usage {
	use := &usage{given: true, origin: "the given load for " + resource.Span(diagnose.HistorySpan)}
	busy := time.Duration(l.hours * float64(time.Hour))
	rates := []float64{l.cpuPct / 100 * float64(vcpus), l.iops, l.mibps * resource.MiBps(1).BytesPerSecond()}
	for on, rate := range rates {
		day := bucket.Load{{Duration: busy, Rate: rate}}
		if busy < resource.Day {
			day = append(day, bucket.Span{Duration: resource.Day - busy})
		}
		if rate > 0 {
			use.loads[on] = slices.Repeat(day, int(diagnose.HistorySpan/resource.Day))
		}
	}
	return use
}

// Misses returns the address of a load if no resource has it. A typo must not turn a gate off.
func (l Load) Misses(d iac.Deployment) (address string, missing bool) {
	return l.text, !slices.ContainsFunc(d.Resources, func(r iac.Resource) bool { return l.matches(r.Address) })
}

// applyLoads lets a given load stand in for a resource's history. Of several that match, the last wins.
func (c *checker) applyLoads() {
	for _, load := range c.Loads {
		byVCPUs := map[int]*usage{} // shared, so that like resources share their advice
		matched := false
		for _, s := range c.subjects {
			if s.After == nil || !load.matches(s.Address) {
				continue
			}
			vcpus := s.market.hardware(typeOf(s.After)).VCPUs
			if byVCPUs[vcpus] == nil {
				byVCPUs[vcpus] = load.usage(vcpus)
			}
			if use := byVCPUs[vcpus]; use.length() > 0 {
				s.usage, matched = use, true
			}
		}
		if !matched {
			c.unknown(iac.Address(load.text), "--load applies to no resource")
		}
	}
}

// Ignore silences the findings of one rule on some addresses.
type Ignore struct {
	pattern
	rule   Rule
	reason string
}

// ignoreSyntax lets an address hold an equals sign inside a key.
var ignoreSyntax = regexp.MustCompile(`(?s)^([^:=]+):((?:\[[^\]]*\]|[^=\[])+)=(.*)$`)

// ParseIgnore reads RULE:ADDRESS=REASON.
func ParseIgnore(text string) (Ignore, error) {
	parts := ignoreSyntax.FindStringSubmatch(text)
	switch {
	case parts == nil || strings.TrimSpace(parts[3]) == "":
		return Ignore{}, errors.New("expected a rule, an address and a reason, " +
			"as in 'burst-bucket:aws_instance.bastion=idle all day'")
	case !slices.Contains(Rules, Rule(parts[1])):
		return Ignore{}, fmt.Errorf("%q is not a rule; use one of %s", parts[1], report.Join(Rules))
	}
	return Ignore{newPattern(parts[2]), Rule(parts[1]), strings.TrimSpace(parts[3])}, nil
}

// silence moves the findings that the user has a reason to ignore to a list of their own.
func (c *checker) silence() {
	used := make([]bool, len(c.Ignores))
	open := []Finding{}
	for _, f := range c.report.Findings {
		if s := c.byAddress[f.Address]; s != nil {
			f.SilencedBecause = strings.TrimSpace(s.Silenced[string(f.Rule)])
			f.inSource = f.SilencedBecause != ""
		}
		for i, ignore := range c.Ignores {
			if ignore.rule == f.Rule && ignore.matches(f.Address) {
				f.SilencedBecause, used[i] = ignore.reason, true
			}
		}
		if f.SilencedBecause == "" {
			open = append(open, f)
		} else {
			c.report.Silenced = append(c.report.Silenced, f)
		}
	}
	c.report.Findings = open
	for i, ignore := range c.Ignores {
		if !used[i] {
			c.assume(iac.Address(ignore.text), "--ignore silences no finding of %s here", ignore.rule)
		}
	}
}
