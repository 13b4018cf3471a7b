// Package campaign runs the shipped handlers on random fleets under random faults, and checks burstguard's promises
// from what the simulated account saw. A seed decides everything, so a run replays exactly.
package campaign

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/sim"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
)

const (
	// troubleLasts is how long the passing faults and the people go on. A lasting fault goes on for longer.
	troubleLasts = 2 * time.Hour
	// After that, everything must come to rest at one of the looks between calmAtLeast and calmAtMost.
	calmAtLeast = 20 * time.Minute
	calmAtMost  = 6 * time.Hour
	lookEvery   = 10 * time.Minute
	// One seed in fanOutEvery runs patrol's workers. It is prime, so that they meet every other kind of seed.
	fanOutEvery = 7
)

// Report is what came of one seed.
type Report struct {
	Violations []Violation
	// Tally counts what the run exercised.
	Tally map[Happening]int
	// UsedRights are those that allowed some request.
	UsedRights map[account.Right]bool
	// Story is the scenario, every fault, act and change in order, and then each case's history.
	Story string
}

// Violation is a broken invariant.
type Violation struct {
	Invariant Invariant
	// At counts from the start.
	At   time.Duration
	Text string
}

func (v Violation) String() string { return fmt.Sprintf("%v %s: %s", v.At, v.Invariant, v.Text) }

// trial is one seed under way.
type trial struct {
	ctx   context.Context
	dice  dice
	plan  *plan
	world *sim.World
	start time.Time
	// fansOut has patrol treat the fleet as a large one.
	fansOut bool

	faults faults
	people people
	watch  watch

	report Report
	story  strings.Builder
}

// Run plays one seed. An error is the campaign's own or a panic, never a violation.
func Run(ctx context.Context, seed uint64) (report Report, err error) {
	t := &trial{ctx: ctx, dice: dice{rand.New(rand.NewPCG(seed, 0))}, report: Report{Tally: map[Happening]int{}}}
	defer func() {
		if cause := recover(); cause != nil {
			report, err = Report{Story: t.story.String()}, fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if seed%lastingEvery == 0 {
		t.plan = drawLastingPlan(t.dice)
	} else {
		t.plan = drawPlan(t.dice)
		t.plan.addTiers(dice{rand.New(rand.NewPCG(seed, 1))}) // dice of their own leave the rest of each seed as it is
		t.plan.addResizeOverQuota(dice{rand.New(rand.NewPCG(seed, 2))})
		t.plan.addDatabases(dice{rand.New(rand.NewPCG(seed, 3))})
	}
	t.fansOut = seed%fanOutEvery == 0
	text := t.plan.scenario() + t.drawFileSystem() + t.plan.databases.scenario()
	t.story.WriteString(text)
	s, err := scenario.Parse(fmt.Sprintf("seed %d", seed), []byte(text))
	if err != nil {
		return Report{}, fmt.Errorf("%w in\n%s", err, text)
	}
	t.world, err = sim.NewWorld(s, sim.Options{Seed: seed, NewHandler: t.newHandler})
	if err != nil {
		return Report{}, err
	}
	t.start = s.StartTime()
	t.beginWatching()
	t.beginFaults()
	t.scheduleSpoiling(seed)
	t.beginLasting(s.Settings)
	t.beginPeople(s.Settings)
	t.people.pausesInDrain = seed%pauseInDrainEvery == 1
	t.askForQuota()
	t.scheduleSweeps()
	t.scheduleSavings()
	t.mindFileSystem()
	t.mindDatabases()
	if err := t.world.AdvanceTo(ctx, t.start.Add(troubleLasts)); err != nil {
		return Report{}, err
	}
	t.endPassingFaults()
	if err := t.world.AdvanceTo(ctx, t.start.Add(t.plan.goesOn)); err != nil {
		return Report{}, err
	}
	t.endFaults()
	t.world.After(time.Second, t.resume)
	if err := t.comeToRest(); err != nil {
		return Report{}, err
	}
	t.judgeBudgetStops()
	t.report.UsedRights, t.report.Story = t.world.UsedRights(), t.story.String()
	return t.report, nil
}

func (t *trial) elapsed() time.Duration { return t.world.Now().Sub(t.start) }

func (t *trial) tell(format string, args ...any) {
	indent := strings.Repeat("  ", max(len(t.faults.stack)-1, 0))
	fmt.Fprintf(&t.story, "%-9v %s%s\n", t.elapsed(), indent, fmt.Sprintf(format, args...))
}

func (t *trial) count(h Happening) { t.report.Tally[h]++ }

func (t *trial) violate(invariant Invariant, format string, args ...any) {
	v := Violation{invariant, t.elapsed(), fmt.Sprintf(format, args...)}
	t.report.Violations = append(t.report.Violations, v)
	t.tell("VIOLATION %s: %s", invariant, v.Text)
}

type dice struct{ *rand.Rand }

func (d dice) chance(share float64) bool { return d.Float64() < share }

// upTo is a whole number of seconds, at least one.
func (d dice) upTo(most time.Duration) time.Duration {
	return time.Duration(1+d.Int64N(int64(most/time.Second))) * time.Second
}

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }
