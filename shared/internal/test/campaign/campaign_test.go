package campaign

import (
	"fmt"
	"maps"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/burstguard/burstguard/internal/awstest"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	ordinarySeeds = 400
	envSoak       = "BURSTGUARD_SOAK"
	envSeed       = "BURSTGUARD_SEED"
	envFirstSeed  = "BURSTGUARD_FIRST_SEED"
	// envStopAt names an invariant. The run then ends at the first ordinary seed that breaks it.
	envStopAt = "BURSTGUARD_STOP_AT"
)

func TestMain(m *testing.M) {
	awstest.Isolate()
	debug.SetGCPercent(800) // a run keeps almost nothing of what it allocates
	os.Exit(m.Run())
}

func number(t *testing.T, name string) (int, bool) {
	t.Helper()
	text := os.Getenv(name)
	n, err := strconv.Atoi(text)
	if text != "" && (err != nil || n < 1) {
		t.Fatalf("%s is %q; give a whole number from 1", name, text)
	}
	return n, text != ""
}

// runSeeds runs n seeds on every core, reports each one's first violation of each invariant, and drops their stories.
func runSeeds(t *testing.T, first, n int) []Report {
	t.Helper()
	reports, workers := make([]Report, n), runtime.GOMAXPROCS(0)
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			for i := worker; i < n; i += workers {
				report, err := Run(t.Context(), uint64(first+i))
				if err != nil {
					t.Errorf("seed %d: %v", first+i, err)
				}
				report.Violations = firstOfEach(report.Violations)
				for _, violation := range report.Violations {
					t.Errorf("%s=%d: %v", envSeed, first+i, violation)
				}
				report.Story = ""
				reports[i] = report
			}
		})
	}
	group.Wait()
	return reports
}

// runUntilBroken runs the ordinary seeds in order on every core, and begins no more once one breaks the invariant.
func runUntilBroken(t *testing.T, invariant Invariant) {
	t.Helper()
	var (
		lastBegun atomic.Uint64
		broken    atomic.Bool
		group     sync.WaitGroup
	)
	for range runtime.GOMAXPROCS(0) {
		group.Go(func() {
			for !broken.Load() {
				seed := lastBegun.Add(1)
				if seed > ordinarySeeds {
					return
				}
				report, err := Run(t.Context(), seed)
				if err != nil {
					t.Errorf("seed %d: %v", seed, err)
				}
				for _, violation := range firstOfEach(report.Violations) {
					t.Errorf("%s=%d: %v", envSeed, seed, violation)
					if violation.Invariant == invariant {
						broken.Store(true)
					}
				}
			}
		})
	}
	group.Wait()
}

func firstOfEach(violations []Violation) (first []Violation) {
	for _, v := range violations {
		if !slices.ContainsFunc(first, func(earlier Violation) bool { return earlier.Invariant == v.Invariant }) {
			first = append(first, v)
		}
	}
	return first
}

func TestCampaign(t *testing.T) {
	if seed, given := number(t, envSeed); given {
		report, err := Run(t.Context(), uint64(seed))
		fmt.Print(report.Story)
		if err != nil || len(report.Violations) > 0 {
			t.Fatal(report.Violations, err)
		}
		return
	}
	if invariant := os.Getenv(envStopAt); invariant != "" {
		runUntilBroken(t, Invariant(invariant))
		return
	}
	seeds, _ := number(t, envSoak)
	first, _ := number(t, envFirstSeed)
	reports := runSeeds(t, max(first, 1), max(seeds, ordinarySeeds))
	tally, used, broken := map[Happening]int{}, map[account.Right]bool{}, map[Invariant]int{}
	for _, report := range reports {
		for happening, n := range report.Tally {
			tally[happening] += n
		}
		for _, violation := range report.Violations {
			broken[violation.Invariant]++
		}
		maps.Copy(used, report.UsedRights)
	}
	for _, invariant := range slices.Sorted(maps.Keys(broken)) {
		t.Logf("%d of %d seeds break %q", broken[invariant], len(reports), invariant)
	}
	t.Run("exercises everything", func(t *testing.T) {
		t.Logf("%d seeds", len(reports))
		for _, happening := range Happenings() {
			t.Logf("%7d %s", tally[happening], happening)
			if tally[happening] == 0 {
				t.Errorf("no seed had a %s", happening)
			}
		}
	})
	t.Run("uses every write right", func(t *testing.T) { wantEveryWriteUsed(t, used) })
}

// wantEveryWriteUsed goes statement by statement, so that an action granted twice has to be needed twice.
func wantEveryWriteUsed(t *testing.T, used map[account.Right]bool) {
	t.Helper()
	all := rules{sweeps: true, savings: true, retention: shortRetention, mode: settings.Auto, approvalsLast: pageWithin}
	all.databases.named = []settings.Action{settings.ModifyDatabase, settings.ResizeDatabase}
	opted, err := settings.ParseSection("settings.yaml", []byte(all.settings()), "settings")
	if err != nil {
		t.Fatal(err)
	}
	for _, function := range settings.Functions() {
		for _, statement := range opted.Rights(function, account.Stack) {
			for _, action := range statement.Actions {
				right := account.Right{Function: function, Sid: statement.Sid, Action: action}
				if !statement.Deny && !isRead(action) && !used[right] {
					t.Errorf("%s is granted %s in %s, and no seed needs it", function, action, statement.Sid)
				}
			}
		}
	}
}

func TestSeedReplaysExactly(t *testing.T) {
	for seed := range uint64(15) {
		first, err := Run(t.Context(), seed)
		if err != nil {
			t.Fatal(err)
		}
		again, err := Run(t.Context(), seed)
		if err != nil {
			t.Fatal(err)
		}
		if again.Story != first.Story {
			lines := strings.Split(first.Story, "\n")
			i := slices.IndexFunc(lines, func(line string) bool { return !strings.Contains(again.Story, line) })
			t.Errorf("seed %d tells another story the second time, which lacks: %s", seed, lines[max(i, 0)])
		}
	}
}

// These lie beyond the ordinary seeds, and each reaches a state that those do not.
func TestRareSeeds(t *testing.T) {
	for seed, story := range map[uint64]string{
		649:  "a page fails to send, and the causes of its resources change before it is sent again",
		942:  "a page falls due just after a change to its database has begun",
		1911: "a page falls due just after an undo has landed, and the cases cannot be read again",
		2737: "AWS accepts a volume's modification and fails it, just before a page",
		7245: "faults hold up a change between its veto document and its first call",
		8245: "the stack is deployed in observe mode while a stopped instance has lost its recovering tag",
	} {
		if report, err := Run(t.Context(), seed); err != nil || len(report.Violations) > 0 {
			t.Errorf("%s=%d, in which %s: %v %v", envSeed, seed, story, report.Violations, err)
		}
	}
}
