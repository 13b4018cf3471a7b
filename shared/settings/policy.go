package settings

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

// Workload says what becomes of work that is throttled.
type Workload string

// The workloads. A service's unmet demand is lost; a batch job's waits.
const (
	Service Workload = "service"
	Batch   Workload = "batch"
)

const defaultRunTime = 4 * time.Hour

// Policy overrides the settings for the resources that carry all its tags.
type Policy struct {
	// Tags select resources. Values take * as a wildcard.
	Tags map[string]string `yaml:"tags"`
	// Actions are further ceilings: a policy cannot allow what the settings forbid.
	Actions map[Action]Mode `yaml:"actions,omitempty"`
	// Windows, if present, replace those of the settings; an empty list means that stops need approval.
	Windows *[]Window `yaml:"windows,omitempty"`
	// Workload says whether throttled work is lost, as by default, or waits.
	Workload Workload `yaml:"workload,omitempty"`
	// RunTime is how long one run of a batch workload may take. Left out, it is 4h.
	RunTime Duration `yaml:"run_time,omitempty"`
	Floor   Floor    `yaml:"floor,omitempty"`
	// PlacementGroup is a cluster placement group that an instance at the single-flow cap may be moved into.
	PlacementGroup string `yaml:"placement_group,omitempty"`
	// ClusterTag names a tag: of the instances that share a value of it, only one is stopped at a time.
	ClusterTag string `yaml:"cluster_tag,omitempty"`
	// VetoDocument is an SSM document, by name or ARN, that must succeed on an instance before it is stopped.
	VetoDocument string `yaml:"veto_document,omitempty"`
	// Priority orders fixes: a higher one goes first, and is the last to lose its budget.
	Priority int `yaml:"priority,omitempty"`
	// MonthlyUSD bounds the cost that fixes add to these resources together, within limits.monthly_usd.
	MonthlyUSD *float64 `yaml:"monthly_usd,omitempty"`
	// Page says whether to page when the resource is throttled and nothing is fixing it. Left out, approve and auto
	// mode do. Harm that burstguard caused always pages.
	Page Paging `yaml:"page,omitempty"`
	// Metric is the application's own, for explain and verification. The tag burstguard:metric overrides it.
	Metric *Metric `yaml:"metric,omitempty"`
}

// Paging says when a resource's throttling wakes somebody. Harm that burstguard caused always does.
type Paging string

// The choices of paging. Left out, it is throttled in approve and auto mode, and never in observe mode.
const (
	PageThrottled Paging = "throttled"
	PageNever     Paging = "never"
)

// Floor is the least that a resource may be left with.
type Floor struct {
	VCPUs           int     `yaml:"vcpus,omitempty"`
	MemoryGiB       float64 `yaml:"memory_gib,omitempty"`
	IOPS            int     `yaml:"iops,omitempty"`
	ThroughputMiBps int     `yaml:"throughput_mibps,omitempty"`
}

// Terms are the settings as they apply to one resource.
type Terms struct {
	// Mode is the stricter of the resource's tag and the settings. Off means not watched.
	Mode Mode
	// TagProblem explains a tag that was not understood and so means observe.
	TagProblem     string
	Windows        []Window
	Workload       Workload
	RunTime        time.Duration
	Floor          Floor
	PlacementGroup string
	// WorkloadStated means that a policy names the workload, and it is not just the default.
	WorkloadStated bool
	// Cluster is the tag and value that the instance shares with those it must not be stopped with.
	Cluster      string
	VetoDocument string
	Priority     int
	// Page is empty unless a policy says.
	Page Paging

	actions map[Action]Mode
}

// ModeFor is how far one action may go on the resource.
func (t Terms) ModeFor(action Action) Mode {
	if ceiling, ok := t.actions[action]; ok {
		return t.Mode.Stricter(ceiling)
	}
	if optIn(action) {
		return t.Mode.Stricter(Observe)
	}
	return t.Mode
}

// PagesWhenThrottled reports whether somebody is paged when the resource is throttled and nothing is fixing it.
func (t Terms) PagesWhenThrottled() bool {
	if t.Page == "" {
		return t.Mode.Changes()
	}
	return t.Page == PageThrottled && t.Mode != Off
}

// Withholds reports whether the settings or a policy switch the action off, so that it is not even advised.
func (t Terms) Withholds(action Action) bool { return t.actions[action] == Off }

// TermsFor applies the mode tag and every matching policy. The strictest ceiling and the highest floor win; for
// anything else the later policy does.
func (s *Settings) TermsFor(tags map[string]string) Terms {
	terms := Terms{Windows: s.Windows, Workload: Service, RunTime: defaultRunTime, actions: s.Actions}
	terms.Mode, terms.TagProblem = s.taggedMode(tags)
	if terms.Mode.Changes() {
		if problem := s.spellingProblem(tags); problem != "" {
			terms.Mode, terms.TagProblem = Observe, problem
		}
	}
	for _, policy := range s.Policies {
		if policy.selects(tags) {
			terms.apply(policy, tags)
		}
	}
	return terms
}

// taggedMode matches the tag exactly, as IAM will: a spelling that IAM would refuse must not plan a change.
func (s *Settings) taggedMode(tags map[string]string) (Mode, string) {
	if value, ok := tags[TagMode]; ok {
		if slices.Contains(modes, Mode(value)) {
			return s.Mode.Stricter(Mode(value)), ""
		}
		if strings.EqualFold(strings.TrimSpace(value), string(Off)) {
			return Off, ""
		}
		return Observe, "the tag " + TagMode + ` is "` + value + `", which means observe; ` +
			"use off, observe, approve or auto, in lower case"
	}
	if s.Scope == ScopeAll {
		return Observe, ""
	}
	return Off, ""
}

func (p Policy) selects(tags map[string]string) bool {
	for key, pattern := range p.Tags {
		if value, ok := tags[key]; !ok || !wildcard(pattern, value) {
			return false
		}
	}
	return true
}

func (t *Terms) apply(p Policy, tags map[string]string) {
	if len(p.Actions) > 0 {
		ceilings := make(map[Action]Mode, len(t.actions)+len(p.Actions))
		maps.Copy(ceilings, t.actions)
		for action, mode := range p.Actions {
			ceilings[action] = cmp.Or(ceilings[action], Auto).Stricter(mode)
		}
		t.actions = ceilings
	}
	if p.Windows != nil {
		t.Windows = *p.Windows
	}
	if cluster, ok := p.cluster(tags); ok {
		t.Cluster = cluster
	}
	if p.Workload != "" {
		t.Workload, t.WorkloadStated = p.Workload, true
	}
	t.RunTime = cmp.Or(time.Duration(p.RunTime), t.RunTime)
	t.PlacementGroup = cmp.Or(p.PlacementGroup, t.PlacementGroup)
	t.VetoDocument = cmp.Or(p.VetoDocument, t.VetoDocument)
	t.Priority = cmp.Or(p.Priority, t.Priority)
	t.Page = cmp.Or(p.Page, t.Page)
	t.Floor = Floor{
		VCPUs:           max(t.Floor.VCPUs, p.Floor.VCPUs),
		MemoryGiB:       max(t.Floor.MemoryGiB, p.Floor.MemoryGiB),
		IOPS:            max(t.Floor.IOPS, p.Floor.IOPS),
		ThroughputMiBps: max(t.Floor.ThroughputMiBps, p.Floor.ThroughputMiBps),
	}
}

// Enables reports whether the settings let the action change any resource at all.
func (s *Settings) Enables(action Action) bool {
	return s.Names(action) && s.Mode.Stricter(cmp.Or(s.Actions[action], Auto)).Changes()
}

// Names is false for an action that is off until the settings ask for it, and that they do not.
func (s *Settings) Names(action Action) bool {
	_, named := s.Actions[action]
	switch action {
	case PreWarm:
		return named || len(s.Prewarm) > 0
	case BudgetStop:
		return s.Budget != nil
	case Evacuate:
		return named || s.Spot != nil
	}
	return named || !optIn(action)
}

// Frozen returns the end of a freeze that overlaps the span starting at from, if there is one, whatever it allows.
func (s *Settings) Frozen(from time.Time, span time.Duration) (time.Time, bool) {
	return s.FrozenFor("", from, span)
}

// FrozenFor is Frozen for one action. It passes over the freezes that allow it.
func (s *Settings) FrozenFor(action Action, from time.Time, span time.Duration) (time.Time, bool) {
	for _, freeze := range s.Freezes {
		overlaps := from.Before(freeze.Until) && !from.Add(span).Before(freeze.From)
		if overlaps && !slices.Contains(freeze.Allowed(), action) {
			return freeze.Until, true
		}
	}
	return time.Time{}, false
}

// Allowed lists the actions that go on during the freeze.
func (f Freeze) Allowed() []Action {
	if f.Allow == nil {
		return nil
	}
	return *f.Allow
}

// Permits reports whether an instance may be resized to the named type.
func (t InstanceTypes) Permits(name string) bool {
	denied := slices.ContainsFunc(t.Deny, func(pattern string) bool { return denies(pattern, name) })
	return !denied && Listed(t.Allow, name)
}

// denies matches a deny pattern. One with a misspelt size denies its whole family, which has the type that was meant.
func denies(pattern, name string) bool {
	if wildcard(pattern, name) {
		return true
	}
	family, misspelt := familyOfBadSize(pattern)
	return misspelt && wildcard(family, name)
}

// Listed reports whether text matches any of the patterns, which take * as a wildcard.
func Listed(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return wildcard(pattern, text) })
}

// Terraform reports whether the tags mark a resource as managed by Terraform.
func (c Code) Terraform(tags map[string]string) bool { return tagged(c.TerraformTags, tags) }

// literals leaves * as the only special character for path.Match, and lets it cross the slashes in tag values.
var literals = strings.NewReplacer(`\`, `\\`, `[`, `\[`, `?`, `\?`, "/", "\x00")

func wildcard(pattern, text string) bool {
	if pattern == "*" || pattern == text {
		return true
	}
	if !strings.Contains(pattern, "*") {
		return false
	}
	matched, _ := path.Match(literals.Replace(pattern), strings.ReplaceAll(text, "/", "\x00"))
	return matched
}
