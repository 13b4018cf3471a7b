package settings

import (
	"testing"
	"time"
)

func TestModeIsTheStricterOfTagAndSettings(t *testing.T) {
	for _, c := range []struct {
		settings, tag string
		want          Mode
		problem       bool
	}{
		{"mode: auto", "", Off, false},
		{"{mode: auto, scope: all}", "", Observe, false},
		{"{mode: auto, scope: all}", "off", Off, false},
		{"mode: auto", " OFF", Off, false},
		{"mode: auto", "auto", Auto, false},
		{"mode: auto", "approve", Approve, false},
		{"mode: approve", "auto", Approve, false},
		{"", "auto", Observe, false},
		{"mode: auto", "Auto", Observe, true},
		{"mode: auto", "true", Observe, true},
	} {
		tags := map[string]string{}
		if c.tag != "" {
			tags[TagMode] = c.tag
		}
		if got := parsed(t, c.settings).TermsFor(tags); got.Mode != c.want || (got.TagProblem != "") != c.problem {
			t.Errorf("%q with tag %q: got %s, %q; want %s", c.settings, c.tag, got.Mode, got.TagProblem, c.want)
		}
	}
}

func TestPoliciesCombine(t *testing.T) {
	s := parsed(t, `
mode: auto
actions: {resize: approve}
windows: [always]
policies:
  - {tags: {env: "prod*"}, actions: {resize: auto, unlimited: observe}, floor: {vcpus: 4, iops: 100}, workload: batch, run_time: 1h}
  - {tags: {env: "prod*", team: db}, actions: {unlimited: auto}, floor: {vcpus: 2, iops: 500}, run_time: 2h, windows: []}
`)
	both := s.TermsFor(map[string]string{TagMode: "auto", "env": "prod/eu", "team": "db"})
	if both.ModeFor(Resize) != Approve || both.ModeFor(Unlimited) != Observe || both.ModeFor(ModifyVolume) != Auto {
		t.Errorf("a policy loosened a ceiling: %+v", both)
	}
	if both.Floor != (Floor{VCPUs: 4, IOPS: 500}) || both.Workload != Batch || both.RunTime != 2*time.Hour || len(both.Windows) != 0 {
		t.Errorf("both policies: %+v", both)
	}
	if first := s.TermsFor(map[string]string{TagMode: "auto", "env": "prod"}); len(first.Windows) != 1 || first.RunTime != time.Hour {
		t.Errorf("first policy: %+v", first)
	}
	if none := s.TermsFor(map[string]string{TagMode: "auto", "team": "db"}); none.ModeFor(Unlimited) != Auto || none.Workload != Service {
		t.Errorf("a policy reached a resource that it does not select: %+v", none)
	}
}

func TestOnlyStarIsAWildcard(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		want          bool
	}{
		{"*", "", true}, {"a*z", "a/b/z", true}, {"a?", "ab", false}, {"[a]*", "a", false},
		{"[a]*", "[a]b", true}, {`a\*`, `a\b`, true}, {"prod", "Prod", false},
	} {
		if got := wildcard(c.pattern, c.text); got != c.want {
			t.Errorf("wildcard(%q, %q) = %v", c.pattern, c.text, got)
		}
	}
}

func TestPermitsAndEnables(t *testing.T) {
	s := parsed(t, `{mode: approve, actions: {resize: off}, instance_types: {allow: ["m5.*"], deny: ["*.metal"]}}`)
	for name, want := range map[string]bool{"m5.large": true, "m5.metal": false, "m5a.large": false} {
		if s.InstanceTypes.Permits(name) != want {
			t.Errorf("Permits(%s) is not %v", name, want)
		}
	}
	for action, want := range map[Action]bool{Unlimited: true, Resize: false, RightSize: false} {
		if s.Enables(action) != want || Default().Enables(action) {
			t.Errorf("Enables(%s) is wrong", action)
		}
	}
}

func TestFrozen(t *testing.T) {
	s := parsed(t, "freezes: [{from: 2026-03-02, until: 2026-03-04}]")
	for from, want := range map[string]bool{"2026-03-01 22:00": false, "2026-03-01 23:30": true, "2026-03-03 23:59": true, "2026-03-04 00:00": false} {
		if until, got := s.Frozen(at(t, from), time.Hour); got != want || (got && !until.Equal(at(t, "2026-03-04 00:00"))) {
			t.Errorf("from %s: got %v, %v", from, until, got)
		}
	}
}
