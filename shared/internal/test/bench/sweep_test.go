//go:build unix

package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/pace"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	smallAccount, largeAccount = 10_000, 100_000
	// zombiesPer100 is how many of each hundred in estateOf a sweep marks.
	zombiesPer100 = 38

	sweepMemoryTarget = 128
	// functionMB is a function's own size in memory, to which the collector adds up to twice the live heap.
	functionMB       = 40
	listingsTarget   = 3
	linearAllowance  = 1.25
	callsPerDeadline = 200
)

// accountOf has in each hundred: 10 instances with an interface each, 35 volumes, 40 snapshots, 3 images, an address and
// a loose interface.
func accountOf(resources int) *scenario.Scenario {
	const old = scenario.Duration(200 * resource.Day)
	s := &scenario.Scenario{Duration: old, History: scenario.Duration(15 * time.Minute), Settings: settings.Default()}
	sweep := &s.Settings.Sweep
	sweep.Mode, sweep.RecycleBin = settings.Auto, settings.RecycleBinCreate
	sweep.Delete = []settings.ZombieKind{
		settings.ZombieVolume, settings.ZombieSnapshot, settings.ZombieImage, settings.ZombieAddress, settings.ZombieInterface, settings.ZombieInstance,
	}
	for block := range resources / 100 {
		id := func(prefix string, n int) resource.ID {
			return resource.ID(fmt.Sprintf("%s-0a%015x", prefix, 100*block+n))
		}
		tags := resource.Tags{"Name": fmt.Sprint("service-", block), "owner": fmt.Sprint("team-", block%50), "env": "production", "cost-center": "4711"}
		for n := range 10 {
			in := scenario.Instance{ID: id("i", n), Type: "m5.large", Age: old, Tags: tags, Load: scenario.InstanceLoad{CPU: scenario.Constant(30)}}
			if n == 0 {
				in.State = resource.Stopped
			}
			s.Instances = append(s.Instances, in)
		}
		for n := range 35 {
			v := scenario.Volume{ID: id("vol", n), Type: resource.GP3, Size: 100, Age: old, Tags: tags}
			if n < 30 {
				v.AttachedTo = id("i", n/3)
			}
			s.Volumes = append(s.Volumes, v)
		}
		for n := range 40 { // four of each of ten volumes, newest first
			s.Snapshots = append(s.Snapshots, scenario.Snapshot{ID: id("snap", n), Volume: id("vol", n%10), Size: 100, Age: old * scenario.Duration(1+n/10), Tags: tags})
		}
		for n := range 3 {
			s.Images = append(s.Images, scenario.Image{ID: id("ami", n), Snapshots: []resource.ID{id("snap", 39-n)}, Age: old, Tags: tags})
		}
		s.Addresses = append(s.Addresses, scenario.Address{ID: id("eipalloc", 0), Tags: tags})
		s.Interfaces = append(s.Interfaces, scenario.Interface{ID: id("eni", 0), Tags: tags})
	}
	return s
}

// swept is what one whole sweep took.
type swept struct {
	cpu                                           time.Duration
	liveMB                                        float64
	listings, metrics, writes, marks, invocations int
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func liveMB() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / 1e6
}

// hurried is an invocation whose deadline draws near once it has made its share of calls.
type hurried struct {
	context.Context
	callsLeft *int
}

func (h hurried) Deadline() (time.Time, bool) { return time.Now().Add(time.Minute), *h.callsLeft <= 0 }

// sweepOnce samples the heap at the first call of each action and at every 200th, and does not count the time of that.
func sweepOnce(b *testing.B, a *account.Account, s *settings.Settings, callsPerInvocation int) swept {
	const function = settings.SweepFunction
	var took swept
	var calls, callsLeft int
	seen, marksBefore, base := map[string]bool{}, len(a.Changes()), liveMB()
	a.Hooks.After = func(call account.Call) error {
		service, operation, _ := strings.Cut(call.Action, ":")
		switch calls, callsLeft = calls+1, callsLeft-1; {
		case operation == "GetMetricData":
			took.metrics++
		case operation == "PutItem":
			took.writes++
		case operation == "CreateTags", operation == "Publish", operation == "PutEvents": // these list nothing
		case service != "dynamodb" && service != "pricing":
			took.listings++
		}
		if !seen[call.Action] || calls%200 == 0 {
			began := cpuTime()
			seen[call.Action], took.liveMB = true, max(took.liveMB, liveMB()-base)
			took.cpu -= cpuTime() - began
		}
		return nil
	}
	handle := sim.NewHandler(observe.Deps{
		Function: function, Settings: s, Stack: account.Stack, AWS: a.AWS(function),
		Ledger: ledger.New(a.Store(function)), Clock: pace.Clock{Now: a.Now}, Log: slog.New(slog.DiscardHandler),
	})
	began := cpuTime()
	for turn := (casefile.StepInput{Format: casefile.Format, Function: function, Sweep: &casefile.Checkpoint{}}); !turn.Done; took.invocations++ {
		payload, err := json.Marshal(turn)
		if callsLeft, turn = callsPerInvocation, (casefile.StepInput{}); err == nil {
			payload, err = handle(hurried{b.Context(), &callsLeft}, payload)
		}
		if err == nil {
			err = json.Unmarshal(payload, &turn)
		}
		if err != nil || len(turn.Sweep.Troubles) > 0 {
			b.Fatal(err, turn.Sweep)
		}
	}
	took.cpu += cpuTime() - began
	took.marks = len(a.Changes()) - marksBefore
	return took
}

// BenchmarkSweep runs a first sweep that marks, a quiet one after it, and a first one that keeps meeting its deadline.
func BenchmarkSweep(b *testing.B) {
	first, quiet := map[int]swept{}, map[int]swept{}
	report := func(name string, resources int, took swept, wantMarks int) {
		b.Logf("%-7s %6d resources: %5.2f CPU s, %4.1f MB live, %3d listing calls, %3d metric calls, %3d ledger writes, %5d marks, %d invocations",
			name, resources, took.cpu.Seconds(), took.liveMB, took.listings, took.metrics, took.writes, took.marks, took.invocations)
		if took.marks != wantMarks {
			b.Errorf("%d resources were marked, want %d", took.marks, wantMarks)
		}
		if memory := functionMB + 2*took.liveMB; memory >= sweepMemoryTarget {
			b.Errorf("the function could need %.0f MB, and the target is under %d", memory, sweepMemoryTarget)
		}
	}
	deploy := func(resources int) (*account.Account, *settings.Settings) {
		s := accountOf(resources)
		a := account.New(s, 1)
		a.Grant(s.Settings)
		a.DeployRecycleRules(s.Settings.Sweep)
		return a, s.Settings
	}
	const unhurried = 1 << 30
	for _, resources := range []int{smallAccount, largeAccount} {
		a, s := deploy(resources)
		first[resources] = sweepOnce(b, a, s, unhurried)
		report("first", resources, first[resources], resources/100*zombiesPer100)
		a.AdvanceTo(a.Now().Add(time.Minute))
		quiet[resources] = sweepOnce(b, a, s, unhurried)
		if report("quiet", resources, quiet[resources], 0); quiet[resources].writes > 0 {
			b.Errorf("a quiet sweep wrote to the ledger %d times", quiet[resources].writes)
		}
	}
	a, s := deploy(largeAccount)
	resumed := sweepOnce(b, a, s, callsPerDeadline)
	if report("resumed", largeAccount, resumed, first[largeAccount].marks); resumed.invocations < 2 {
		b.Error("the sweep never met its deadline")
	}

	small, large := first[smallAccount], first[largeAccount]
	cpuGrowth, memoryGrowth := large.cpu.Seconds()/small.cpu.Seconds(), large.liveMB/small.liveMB
	listings := 1000 * float64(max(large.listings, quiet[largeAccount].listings)) / largeAccount
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(cpuGrowth, "x-cpu")
	b.ReportMetric(memoryGrowth, "x-memory")
	b.ReportMetric(listings, "listings/1000")
	if linear := linearAllowance * largeAccount / smallAccount; cpuGrowth > linear || memoryGrowth > linear || listings > listingsTarget {
		b.Errorf("ten times the resources took %.1f times the CPU and %.1f times the memory, and %.2f listing calls for each 1,000", cpuGrowth, memoryGrowth, listings)
	}
}
