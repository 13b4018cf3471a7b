// Package sweep finds zombies, marks them, tells their owners and opens a case for each that is due. It first surveys
// the region into the ledger and only then acts, so that a sudden jump is seen before anything is marked.
package sweep

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/cleanup/inventory"
	"github.com/burstguard/burstguard/shared/internal/engine/cover"
	"github.com/burstguard/burstguard/shared/internal/engine/handler"
	"github.com/burstguard/burstguard/shared/internal/engine/launch"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/engine/rehearsal"
	"github.com/burstguard/burstguard/shared/internal/family/ec2/ec2read"
	"github.com/burstguard/burstguard/shared/internal/input/trigger"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/commitment"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// deadlineMargin leaves time to send the digests of what has been marked, and to record that.
const deadlineMargin = 4 * time.Minute

// sweeper lasts while the function stays warm.
type sweeper struct {
	*observe.Account
	EC2    *ec2read.Reader
	Assets *inventory.Reader
	Cases  launch.Launcher
}

// NewHandler returns the sweep function.
func NewHandler(a *observe.Account) handler.Handler {
	cover.Connect(a)
	instances := ec2read.Connect(a)
	s := sweeper{a, instances, inventory.NewReader(a, instances), launch.New(a)}
	return rehearsal.Handler(a, script, func(ctx context.Context, payload []byte) ([]byte, error) {
		a.Assumed = commitment.Assumed{}
		return handler.Reply(s.handle(ctx, payload))
	})
}

// sweep is one invocation's share of a sweep.
type sweep struct {
	sweeper
	*casefile.Checkpoint
	ctx       context.Context
	inventory *inventory.Inventory
	clocks    map[resource.Kind]map[resource.ID]*casefile.IdleRecord
	// progressed makes every invocation do something, however short its time.
	progressed bool
	// splits counts the batches of tags that were halved.
	splits int
	// pause is how long to wait before going on.
	pause time.Duration
}

// handle takes the schedule's event, or a turn of the state machine that carries a checkpoint.
func (a sweeper) handle(ctx context.Context, payload []byte) (casefile.StepInput, error) {
	var turn casefile.StepInput
	if json.Unmarshal(payload, &turn) == nil && turn.Function == settings.SweepFunction {
		if turn.Format != casefile.Format || turn.Sweep == nil {
			a.Log.WarnContext(ctx, "dropping a sweep of another version", "format", turn.Format)
			return casefile.StepInput{Done: true}, nil
		}
		return a.resume(ctx, turn.Sweep)
	}
	triggers, err := trigger.Decode(payload)
	if err != nil {
		return turn, err
	}
	if len(triggers) != 1 || triggers[0].Kind != trigger.Schedule {
		return turn, fmt.Errorf("the sweep function takes only its schedule; put a %s event on the bus instead",
			trigger.DetailSweep)
	}
	turn, err = a.resume(ctx, &casefile.Checkpoint{})
	if err != nil || turn.Done {
		return turn, err
	}
	return turn, a.Cases.StartSweep(ctx, triggers[0].ID, turn.Sweep)
}

func (a sweeper) resume(ctx context.Context, from *casefile.Checkpoint) (casefile.StepInput, error) {
	s := &sweep{
		sweeper: a, Checkpoint: from, ctx: ctx, inventory: a.Assets.NewInventory(),
		clocks: map[resource.Kind]map[resource.ID]*casefile.IdleRecord{},
	}
	finished, err := s.survey()
	for source, cause := range s.inventory.Unread {
		s.noteFailure("read "+string(source), cause)
	}
	s.inventory = nil // acting needs only the clocks, and a large region's references take much memory
	if finished && err == nil && !s.DryRun {
		finished, err = s.act()
	}
	if finished && err == nil {
		err = s.conclude()
	}
	turn := from.StepInput()
	turn.Done, turn.WaitSeconds = finished, max(int(s.pause.Seconds()), 1)
	return turn, err
}

func (s *sweep) outOfTime() bool {
	deadline, set := s.ctx.Deadline()
	return set && s.progressed && time.Until(deadline) < deadlineMargin
}

// maxCause keeps a checkpoint small, whatever AWS says.
const maxCause = 500

func (s *sweep) noteFailure(what string, err error) {
	s.Log.WarnContext(s.ctx, "the sweep could not "+what, "error", err)
	if s.Troubles == nil {
		s.Troubles = map[string]string{}
	}
	s.Troubles[what] = fmt.Sprintf("%.*s", maxCause, awserr.Cause(err))
}

func (s *sweep) clocksOf(kind resource.Kind) (clocks map[resource.ID]*casefile.IdleRecord, err error) {
	if s.clocks[kind] == nil {
		s.clocks[kind], err = s.Ledger.IdleRecords(s.ctx, kind)
	}
	return s.clocks[kind], err
}

func (s *sweep) save(clocks []*casefile.IdleRecord) error {
	if s.DryRun {
		return nil
	}
	return s.Ledger.SaveIdleRecords(s.ctx, s.Now(), clocks)
}

func (s *sweep) grace() time.Duration { return time.Duration(s.Settings.Sweep.Grace) }
