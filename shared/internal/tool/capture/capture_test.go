package capture

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/catalog/typetable"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
	"github.com/burstguard/burstguard/shared/internal/tool/compare"
	"github.com/burstguard/burstguard/shared/settings"
)

const small = `
duration: 1d
instances:
- {id: $I1, type: t3.large, credit_mode: standard, credit_balance: 100, agent: true, stop_protection: true,
   load: {cpu_pct: 80, memory_pct: 55}}
- {id: $I2, type: m5.large, group: web, load: {cpu_pct: 20}}
- {id: $I3, type: m5.large, placement_group: near, load: {cpu_pct: 10}}
volumes:
- {id: $V1, type: gp2, size_gib: 100, attached_to: $I1, root: true, kms_key: data, load: {iops: 100}}
- {id: $V2, type: gp3, size_gib: 100, attached_to: $I3, kms_key: aws/ebs}
groups: [{name: web, min: 1, max: 4, follows: pinned}]
target_groups: [{name: front, port: 8080, drain: 30s, targets: [$I2]}]
databases: [{id: orders, engine: postgres, class: db.m6i.large, size_gib: 100, load: {cpu_pct: 20, iops: 100}}]
file_systems: [{id: fs-0a1b2c3d4e5f60001, size_gib: 100, load: {write_mibps: 1}}]
reservations: [{type: m5.large, discount_pct: 41}, {type: db.m6i.large, discount_pct: 22}]
savings_plans: [{hourly_usd: 0.05, discount_pct: 27}]
`

func TestConfigurationIsCaptured(t *testing.T) {
	from := newSource(t, small)
	s, dir := from.capture(t, Options{})
	web, front, first := s.Groups[0], s.TargetGroups[0], s.Instances[0]
	got := fmt.Sprintln(first.CreditMode, first.StopProtection, first.Load.Memory.Steps, s.Instances[2].PlacementGroup,
		s.Volumes[0].Root, s.Volumes[1].KMSKey, web.Name, *web.Max, web.Follows,
		front.Port, *front.Drain, front.Targets,
		*s.Reservations[0].DiscountPct, *s.Reservations[1].DiscountPct, *s.SavingsPlans[0].DiscountPct, s.Enroll)
	want := simtest.Expand("standard true [{0s 55}] near true aws/ebs web 4 pinned 8080 30s [$I2] 41 22 27 auto\n")
	if got != want {
		t.Errorf("got  %swant %s", got, want)
	}
	if balance := *first.CreditBalance; balance < 99 || balance > 101 {
		t.Errorf("the starting balance is %g, want 100", balance)
	}
	// The 100 credits last 100 minutes. From then on the metric says 30%, and the demand was 80%.
	late, _ := first.Load.CPU.At(12 * time.Hour)
	if hidden := time.Duration(first.Load.CPU.Estimated); late != 80 || hidden < 22*time.Hour || hidden > 23*time.Hour {
		t.Errorf("the hidden demand is %g%% for %s", late, hidden)
	}
	all := everything(t, dir)
	if !strings.Contains(all, ",80,measured\n") || !strings.Contains(all, ",80,estimated\n") {
		t.Errorf("the series does not tell estimates from measurements:\n%s", all)
	}
	if changes := from.Changes(); len(changes) > 0 {
		t.Errorf("a capture tried to change the account: %v", changes)
	}
}

func TestEachRightIsNeededAndItsLackIsListed(t *testing.T) {
	from := newSource(t, small)
	for _, right := range Rights() {
		t.Run(right, func(t *testing.T) {
			from.grant(slices.DeleteFunc(Rights(), func(r string) bool { return r == right }))
			s, _ := from.capture(t, Options{})
			if !strings.Contains(fmt.Sprint(s.Capture.Unread), right) {
				t.Errorf("the scenario does not say that it was denied: %v", s.Capture.Unread)
			}
			if len(s.Timeline) > 0 {
				t.Errorf("it made up stops: %v", s.Timeline)
			}
			run(t, s, true)
		})
	}
	from.grant(nil)
	if _, err := from.begin(t, Options{}); err == nil || !strings.Contains(err.Error(), "--policy") {
		t.Errorf("with no rights at all the error is %v", err)
	}
}

func TestWhatTheSimulatorLacksIsListed(t *testing.T) {
	from := newSource(t, small)
	c, err := from.begin(t, Options{})
	must(t, err)
	c.describe(t.Context(), &fleet{
		instances: []resource.Instance{{ID: "i-0000000a", Type: "z99.huge", State: resource.Stopped}},
		volumes: []resource.Volume{
			{ID: "vol-0000000a", AttachedTo: "i-0000000a", Spec: resource.VolumeSpec{Type: resource.GP2, Size: 8}},
			{ID: "vol-0000000b", Spec: resource.VolumeSpec{Type: "gp9", Size: 8}},
		},
	})
	for _, want := range []string{`"z99.huge"`, "vol-0000000a left out with its instance", "gp9"} {
		if !strings.Contains(fmt.Sprint(c.out.Capture.Unread), want) {
			t.Errorf("%s is not in %v", want, c.out.Capture.Unread)
		}
	}
	if len(c.out.Instances) != 3 || len(c.out.Volumes) != 2 {
		t.Errorf("they are in the scenario all the same")
	}
}

func TestEveryKnownTypeFits(t *testing.T) {
	c, err := newSource(t, "duration: 1d").begin(t, Options{})
	must(t, err)
	for _, kind := range typetable.Every() {
		in := resource.Instance{
			ID: simtest.I1, Type: kind.Name, TPM: true, ENAExpress: true, BootMode: "uefi", Interfaces: 2,
		}
		c.fits(string(kind.Name), scenario.Scenario{Instances: []scenario.Instance{c.instance(in, kind)}})
	}
	if len(c.out.Capture.Unread) > 0 {
		t.Error(c.out.Capture.Unread)
	}
}

func TestNamedResourcesBringWhatTheyShareALimitWith(t *testing.T) {
	from := newSource(t, small)
	s, _ := from.capture(t, Options{Only: []resource.ID{simtest.V1, "asg/web"}})
	got := fmt.Sprint(len(s.Instances), len(s.Volumes), len(s.Groups), len(s.Databases), len(s.Reservations))
	if got != "2 1 1 0 0" {
		t.Errorf("the instances, volumes, groups, databases and reservations number %s", got)
	}
	_, err := from.begin(t, Options{Only: []resource.ID{"db/absent"}})
	if _, refused := errors.AsType[InputError](err); !refused {
		t.Errorf("a database that does not exist gives %v", err)
	}
}

func TestStopsAndReplacedMembers(t *testing.T) {
	s, _ := newSource(t, `
duration: 1d
metric_gaps: 0.01
instances:
- {id: $I1, type: m5.large, load: {cpu_pct: 30}}
- {id: $I2, type: m5.large, group: web, load: {cpu_pct: 45}}
timeline:
- {at: 2h, stop: $I1}
- {at: 8h, start: $I1}
- {at: 10h, launch: {id: i-0000000a, type: t2.micro, load: {cpu_pct: 15}}}
- {at: 12h, terminate: $I2}
- {at: 20h, launch: {id: $I3, type: m5.large, load: {cpu_pct: 5}}}
`).capture(t, Options{})
	runs, err := compare.Run(t.Context(), s, sim.Options{Seed: 1}, func(bool) {})
	must(t, err)
	if worst := runs.Balances[0]; !worst.Reproduced {
		t.Errorf("%s of %s is off by %g", worst.Bucket, worst.Resource, worst.WorstError)
	}
	used := runs.Without.Usage
	for id, want := range map[resource.ID]int{simtest.I1: 6 * 60, simtest.I3: 20 * 60} {
		if got := used[id].StoppedMinutes; got < want-10 || got > want+10 {
			t.Errorf("%s is stopped for %d minutes, want %d", id, got, want)
		}
	}
	heir := s.Instances[slices.IndexFunc(s.Instances, func(in scenario.Instance) bool { return in.Group == "web" })]
	if early, _ := heir.Load.CPU.At(time.Hour); early != 45 {
		t.Errorf("the present member has %g%% of the load of the one that it replaced, want 45", early)
	}
}

func TestSixtyThreeDays(t *testing.T) {
	from := newSource(t, "duration: 63d\ninstances: [{id: $I1, type: m5.large, load: {cpu_pct: 30}}]")
	s, _ := from.capture(t, Options{})
	if first, _ := s.Instances[0].Load.CPU.At(0); first != 30 || time.Duration(s.Duration) < 62*resource.Day {
		t.Errorf("a run of %s begins with %g%%", s.Duration, first)
	}
	if _, err := from.begin(t, Options{Days: 64}); err == nil {
		t.Error("64 days are not refused")
	}
}

func TestTagsStayText(t *testing.T) {
	tags := resource.Tags{"<<": "*a", "a: b": "- x", "null": "~", "1": "010", "on": "no", "date": "2026-01-02"}
	for i, value := range []string{
		"", " x ", "a #b", "{a: [b]}", `"'\`, "l1\nl2", "&a !!int", "é\u2028😀", "1e3", "\x1b[1m",
	} {
		tags[fmt.Sprint("k", i)] = value
	}
	from := newSource(t, "duration: 1d\ninstances: [{id: $I1, type: m5.large}]")
	for key, value := range tags {
		must(t, from.Tag(simtest.I1, key, value))
	}
	if s, _ := from.capture(t, Options{}); !maps.Equal(s.Instances[0].Tags, tags) {
		t.Errorf("got  %q\nwant %q", s.Instances[0].Tags, tags)
	}
}

func TestTagsThatExistDecideTheEnrolment(t *testing.T) {
	from := newSource(t, "duration: 1d\ninstances: [{id: $I1, type: m5.large, tags: $AUTO}, {id: $I2, type: m5.large}]")
	if s, _ := from.capture(t, Options{}); s.Enroll != "" {
		t.Errorf("enroll is %q", s.Enroll)
	}
	s, _ := from.capture(t, Options{Enroll: new(settings.Approve)})
	all := s.Enrolled().Instances
	if got := all[0].Tags[settings.TagMode] + " " + all[1].Tags[settings.TagMode]; got != "auto approve" {
		t.Errorf("the modes are %s", got)
	}
}

func TestNothingIsReplacedOrLeftHalfDone(t *testing.T) {
	c, err := newSource(t, small).begin(t, Options{})
	must(t, err)
	must(t, c.Read(t.Context()))
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "notes.txt"), []byte("mine"), 0o600))
	write := func(ctx context.Context) error {
		draft, err := NewDraft(dir)
		if err != nil {
			return err
		}
		defer draft.Close()
		return c.Write(ctx, draft)
	}
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	if err := write(interrupted); !errors.Is(err, context.Canceled) || everything(t, dir) != ".\nnotes.txt\nmine" {
		t.Fatalf("an interrupt gives %v and leaves %s", err, everything(t, dir))
	}
	must(t, write(t.Context()))
	written := everything(t, dir)
	if err := write(t.Context()); err == nil || everything(t, dir) != written || !strings.Contains(written, "mine") {
		t.Errorf("a second capture gives %v, or changes the folder", err)
	}
}

func TestThinningKeepsTheWorkAndSparesWhatMetALimit(t *testing.T) {
	c := &Capture{names: newNames(false, nil, time.Time{}), out: &scenario.Scenario{Capture: &scenario.Capture{}}}
	wavy := gaps(600).each(func(i int, _ float64) float64 { return float64(10 + i%7) })
	c.curve(simtest.I1, "cpu_pct", demand{wavy, slices.Repeat(samples{2}, len(wavy))})
	c.curve(simtest.I2, "cpu_pct", demand{served: wavy})
	c.thin(900)
	limited, free := c.files[0].rows(), c.files[1].rows()
	if len(limited) != 600 || len(free) > 200 || free[0].value != 11 || len(c.out.Capture.Unread) != 1 {
		t.Errorf("%d and %d rows, from %g; notes: %v", len(limited), len(free), free[0].value, c.out.Capture.Unread)
	}
}

func TestCommitmentsOfOtherAccountsComeFromTheSettings(t *testing.T) {
	given, err := settings.Parse("settings.yaml", []byte(`
commitments:
  discount_pct: 5
  reservations: [{type: m5.large, count: 3}, {type: db.r6g.large, count: 1, engine: postgresql, multi_az: true}]
  savings_plans: [{kind: compute, hourly_usd: 1, discount_pct: 20}]`))
	must(t, err)
	s, _ := newSource(t, "duration: 1d\ninstances: [{id: $I1, type: m5.large}]").capture(t, Options{Settings: given})
	ec2, rds := s.Reservations[0], s.Reservations[1]
	got := fmt.Sprintln(s.DiscountPct, *ec2.Count, ec2.OtherAccount,
		*rds.Count, rds.Engine, s.SavingsPlans[0].Discount())
	if got != "5 3 true 2 postgres 0.2\n" {
		t.Errorf("got %s", got)
	}
}

func TestTooMuchIsRefusedBeforeAnyMetricIsRead(t *testing.T) {
	c, err := newSource(t, "duration: 1d").begin(t, Options{Days: 63})
	must(t, err)
	if err := c.checkSize(2000); err == nil || !strings.Contains(err.Error(), "--days 50") {
		t.Errorf("2,000 resources for 63 days give %v", err)
	}
	c.subjects = []subject{{probes: make([]resource.Probe, 80_000)}}
	if _, refused := errors.AsType[InputError](c.checkFileSize()); !refused {
		t.Error("80,000 metrics are not refused")
	}
}
