package settings

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const elaborate = `
mode: Auto
actions: {resize: off, unlimited: APPROVE}
scope: all
thresholds: {cpu-credits: 33.3}
windows: [always, "Sat,Sun 00:00-24:00 Europe/Berlin"]
freezes: [{from: 2026-12-20, until: "2027-01-04T08:00:00.5+01:00"}]
policies:
  - {tags: {env: "null", spot: true, "<<": "~"}, windows: [], workload: batch, run_time: 1.5h, floor: {memory_gib: 0.5}}
  - {tags: {env: dev}, windows: ["22:00-02:00"], actions: {resize: off}}
instance_types: {allow: [], deny: ["T2.*"], xen_to_nitro: no}
limits: {monthly_usd: 1234567.89, concurrent_stops: 0}
sweep: {delete: [], grace: 1d12h}
`

var windowsByText = cmp.Comparer(func(a, b Window) bool { return a.String() == b.String() })

func parsed(t *testing.T, text string) *Settings {
	t.Helper()
	s, err := Parse("s.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestEmptyValuesKeepTheDefaults(t *testing.T) {
	for _, text := range []string{"", "# nothing\n", "---\n", "{}", "mode:\nlimits:\nactions: {right-size: }\nsweep: {delete: ~}"} {
		got := parsed(t, text)
		got.LayoutWarnings = nil // an empty sweep.delete is warned of
		if diff := cmp.Diff(Default(), got); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}

func TestParseMergesAndRespells(t *testing.T) {
	s := parsed(t, elaborate)
	if diff := cmp.Diff(map[Action]Mode{RightSize: Observe, Resize: Off, Unlimited: Approve}, s.Actions); diff != "" {
		t.Error(diff)
	}
	if s.Mode != Auto || s.InstanceTypes.Deny[0] != "t2.*" || s.InstanceTypes.XenToNitro || s.Limits.PerChangeUSD != 200 ||
		s.Limits.ConcurrentStops != 0 || len(s.Sweep.Delete) != 0 || s.Policies[0].Windows == nil {
		t.Errorf("got %+v", s)
	}
}

func TestParseRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"mode: aprove":  `:1: mode: "aprove" is not a choice; did you mean approve? allowed: observe, approve, auto`,
		"mode: off":     ":1: mode: ",
		"\nmodes: auto": `:2: unknown key "modes"; did you mean mode?`,
		"actions:\n  resize: auto\n  resise: off":                     ":3: actions.resise: not an action; did you mean resize?",
		"actions: {resize: false}":                                    "allowed: off, observe, approve, auto",
		"actions: {resize: }":                                         ":1: actions.resize: ",
		"scope: some":                                                 "allowed: tagged, all",
		"alarms: mine":                                                "allowed: managed, existing, full",
		"thresholds: {quota: 50}":                                     "not a limit that has an alarm",
		"thresholds: {cpu-credits: 0}":                                "above 0 and up to 100",
		"thresholds: {cpu-credits: 100.5}":                            "above 0 and up to 100",
		"windows:\n  - always\n  - sunday":                            `:3: windows[1]: "sunday" is not a window`,
		"freezes:\n  - from: 2026-03-02":                              ":2: freezes[0]: a freeze needs both",
		"freezes: [{from: 2026-03-02, until: 2026-03-02}]":            "freezes[0].until: must be later",
		"policies:\n  - workload: batch":                              ":2: policies[0].tags: a policy needs tags",
		"policies: [{tags: {a: b}, workload: web}]":                   "allowed: service, batch",
		"policies: [{tags: {a: b}, floor: {vcpus: -1}}]":              "floor.vcpus: -1 is out of range",
		"policies: [{tags: {a: b}, actions: {x: off}}]":               "policies[0].actions.x: not an action",
		"instance_types: {deny: [t2]}":                                `"t2" matches no instance type`,
		"volumes: {grow_to_gib: 70000}":                               "to 65536",
		"limits:\n  monthly_usd: -1":                                  ":2: limits.monthly_usd: -1 is out of range; use 0 or more",
		"limits: {concurrent_stops: 1.5}":                             "expected a whole number",
		"approvals: {expire_after: 0s}":                               "above zero",
		"sweep: {mode: off}":                                          "sweep.mode: ",
		"sweep: {delete: [volumes]}":                                  "did you mean volume?",
		"sweep: {grace: 14}":                                          `sweep.grace: "14" is not a duration`,
		"sweep: {recycle_bin: no}":                                    "allowed: require, create, waive",
		"quotas: {max_factor: 0.5}":                                   "use 1 or more",
		"quotas: {watch: [vcpus]}":                                    "SERVICE/CODE",
		"quotas: {ceilings: {L-1216C47A: 5}}":                         "SERVICE/CODE",
		"quotas: {ceilings: {ec2/L-1216C47A: -1}}":                    "use 0 or more",
		"quotas: {watch: [ec2/L-1216C47A], ignore: [ec2/L-1216C47A]}": "keep one",
	} {
		if _, err := Parse("s.yaml", []byte(text)); err == nil || !strings.HasPrefix(err.Error(), "s.yaml:") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestParseSection(t *testing.T) {
	_, err := ParseSection("s.yaml", []byte("duration: 3d\nsettings:\n  limits:\n    monthly_usd: -1"), "settings")
	if err == nil || !strings.HasPrefix(err.Error(), "s.yaml:4: settings.limits.monthly_usd: ") {
		t.Errorf("got %v", err)
	}
	for text, want := range map[string]Mode{"mode: auto": Observe, "settings:": Observe, "x: 1\nsettings: {mode: auto}": Auto} {
		if s, err := ParseSection("s.yaml", []byte(text), "settings"); err != nil || s.Mode != want {
			t.Errorf("%q: got %+v, %v", text, s, err)
		}
	}
}

func TestMarshalRoundTrips(t *testing.T) {
	for _, want := range []*Settings{Default(), parsed(t, elaborate)} {
		data, err := want.Marshal()
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, parsed(t, string(data)), windowsByText); diff != "" {
			t.Error(diff)
		}
	}
	uncapped := Default()
	uncapped.Mode, uncapped.Actions = Auto, nil
	if data, err := uncapped.Marshal(); err != nil || !parsed(t, string(data)).Enables(RightSize) {
		t.Errorf("a removed ceiling came back: %s, %v", data, err)
	}
}

func TestHashFollowsMeaningNotLayout(t *testing.T) {
	hash := parsed(t, "mode: auto\nscope: all # why\n").Hash()
	if len(hash) != 12 || hash != parsed(t, `{"scope": "all", "mode": "AUTO", "step_down_after": "840h"}`).Hash() || hash == Default().Hash() {
		t.Errorf("got %s", hash)
	}
}

func TestValidate(t *testing.T) {
	if err := Default().Validate(); err != nil {
		t.Fatal(err)
	}
	for want, spoil := range map[string]func(*Settings){
		"did you mean auto?":    func(s *Settings) { s.Mode = "Auto" },
		"limits.monthly_usd":    func(s *Settings) { s.Limits.MonthlyUSD = math.NaN() },
		"limits.per_change_usd": func(s *Settings) { s.Limits.PerChangeUSD = math.Inf(1) },
		"windows[0]":            func(s *Settings) { s.Windows = []Window{{}} },
	} {
		s := Default()
		spoil(s)
		if err := s.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestLoad(t *testing.T) {
	if _, err := Load(filepath.Join(t.TempDir(), FileName)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
	if _, err := Load("../../" + FileName); err != nil {
		t.Error(err)
	}
}

func TestCommentedExamplesParse(t *testing.T) {
	uncommented := regexp.MustCompile(`(?m)^# ([a-z_]+:$|  )`).ReplaceAllString(read(t, "../../"+FileName), "$1")
	parsed(t, uncommented)
}

func TestTheManualsExamplesParse(t *testing.T) {
	docs := read(t, "../../docs/reference/settings.md")
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(docs, -1)
	if len(examples) == 0 {
		t.Error("found no example")
	}
	for _, example := range examples {
		parsed(t, example[1])
	}
}
