package campaign

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/aws/smithy-go"

	"github.com/burstguard/burstguard/shared/internal/engine/handler"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/internal/workflow/patrol"
	"github.com/burstguard/burstguard/shared/settings"
)

// maxNesting is how many invocations can be under way at once.
const maxNesting = 3

var (
	errLost      = errors.New("connection reset by peer")
	errThrottled = &smithy.GenericAPIError{
		Code: "ThrottlingException", Message: "Rate exceeded", Fault: smithy.FaultClient,
	}
)

// invocation is one call of a function.
type invocation struct {
	function settings.Function
	payload  []byte
	// turn is the input of a step function.
	turn casefile.StepInput
	// mode is that of the deployment that it belongs to.
	mode settings.Mode
	// before is the instance as it was just before the change that is being made to it.
	before account.Instance
	// followed is the group's version just before the call that pins it.
	followed string
}

type faults struct {
	// intensity is the chance of a fault at a change. Ledger writes get a share of it, and reads a smaller one.
	intensity float64
	// Every call to stormService is throttled during storm.
	storm        span
	stormService string
	// stack has the invocations under way, innermost last, latest the last of each function, and steps the last of
	// each case.
	stack, steps []*invocation
	latest       map[settings.Function]*invocation
}

func (t *trial) current() *invocation { return t.faults.stack[len(t.faults.stack)-1] }

// tinySizes make any fleet a large one, and give each worker many turns.
var tinySizes = patrol.Sizes{SmallFleet: 1, Slice: 2, Page: 5, SlicesPerStep: 2}

// newHandler wraps a shipped handler, to know which invocation makes each call.
func (t *trial) newHandler(deps observe.Deps) handler.Handler {
	function := deps.Function
	handle := sim.NewHandler(deps)
	if function == settings.PatrolFunction && t.fansOut {
		handle = patrol.NewSizedHandler(observe.New(deps), tinySizes)
	}
	return func(ctx context.Context, payload []byte) ([]byte, error) {
		in, f := &invocation{function: function, payload: payload, mode: deps.Settings.Mode}, &t.faults
		if function != settings.TriageFunction && function != settings.PatrolFunction {
			if err := json.Unmarshal(payload, &in.turn); err != nil {
				return nil, err
			}
			f.steps = slices.DeleteFunc(f.steps, func(old *invocation) bool { return old.turn.Case == in.turn.Case })
			f.steps = append(f.steps, in)
		}
		if conduct := t.watch.of(in.turn.Case); conduct.firstTurn.IsZero() {
			conduct.firstTurn = t.world.Now()
		}
		f.stack, f.latest[function] = append(f.stack, in), in
		defer func() { f.stack = f.stack[:len(f.stack)-1] }()
		reply, err := handle(ctx, payload)
		if err != nil {
			t.watch.failedAt = t.world.Now()
		}
		return reply, err
	}
}

func (t *trial) beginFaults() {
	d, w := t.dice, t.world
	t.faults.latest = map[settings.Function]*invocation{}
	if t.plan.small {
		t.faults.intensity = pick(d, 0, 0, 0.03)
	} else {
		t.drawPassingFaults()
	}
	if t.plan.stale {
		t.count(StaleRun)
	}
	w.Hooks = account.Hooks{Before: t.beforeCall, After: t.afterCall}
	deliver := w.OnEvent
	w.OnEvent = func(event account.Event) {
		t.sawEvent(event)
		t.misdeliver(func() { deliver(event) })
	}
}

func (t *trial) drawPassingFaults() {
	d := t.dice
	t.faults.intensity = pick(d, 0.03, 0.1, 0.1, 0.25)
	if d.chance(0.2) {
		t.faults.storm = drawSpan(d, time.Hour, time.Minute, 20*time.Minute)
		t.faults.stormService = pick(d, "ec2:", "dynamodb:", "sns:", "elasticloadbalancing:", "states:")
		t.tell("%s* is throttled from %v until %v", t.faults.stormService, t.faults.storm.from, t.faults.storm.until)
	}
	for range pick(d, 0, 1, 1, 2) {
		f := drawRefusal(d)
		t.tell("fault %+v", f)
		t.world.AddFault(f)
	}
}

func (t *trial) endPassingFaults() {
	t.faults.intensity, t.faults.storm, t.people.meddling = 0, span{}, 0
	t.world.SetStaleReads(false)
}

func (t *trial) endFaults() {
	t.tell("the faults cease")
	t.world.ClearFaults()
}

// drawRefusal is AWS saying no, or saying yes and then failing.
func drawRefusal(d dice) scenario.Fault {
	types := pick(d, "*a.*", "*a.*", "c*", "*.xlarge")
	outage := drawSpan(d, 30*time.Minute, 20*time.Minute, 2*time.Hour)
	from, until := scenario.Duration(outage.from), scenario.Duration(outage.until)
	return pick(d,
		scenario.Fault{Action: actionStart, Error: "InsufficientInstanceCapacity", Times: 1 + d.IntN(4)},
		scenario.Fault{Action: actionStart, Error: "InsufficientInstanceCapacity", InstanceType: types},
		scenario.Fault{Action: actionStart, Error: "VcpuLimitExceeded", From: from, Until: until},
		scenario.Fault{Action: actionStart, Error: "Server.InternalError", Accepted: true, Times: 1 + d.IntN(4)},
		scenario.Fault{Action: actionStart, Error: "Server.InternalError", Accepted: true, InstanceType: types},
		scenario.Fault{Action: actionStart, Error: "Server.InternalError", Accepted: true, From: from, Until: until},
		scenario.Fault{Action: actionVolume, Error: "InternalError", Accepted: true, Times: 1 + d.IntN(4)},
		scenario.Fault{Action: actionCredits, Error: "IncorrectInstanceState", Accepted: true, Times: 1},
		scenario.Fault{Action: actionType, Error: "InternalError", Times: 1 + d.IntN(10)},
	)
}

// misdeliver may repeat an event or hold it back, which also reorders it.
func (t *trial) misdeliver(deliver func()) {
	if t.dice.chance(t.faults.intensity) {
		t.count(DuplicateEvent)
		t.world.After(t.dice.upTo(10*time.Minute), deliver)
	}
	if t.dice.chance(t.faults.intensity) {
		t.count(LateEvent)
		t.world.After(t.dice.upTo(30*time.Minute), deliver)
		return
	}
	deliver()
}

func isRead(action string) bool {
	_, operation, _ := strings.Cut(action, ":")
	startsWith := func(verb string) bool { return strings.HasPrefix(operation, verb) }
	return operation == "Query" || slices.ContainsFunc([]string{"Describe", "Get", "List"}, startsWith)
}

// isChange holds for the calls that the account logs as changes to a resource.
func isChange(call account.Call) bool { return call.Resource != "" && !isRead(call.Action) }

// exposure is the chance of a fault on one side of a call.
func (t *trial) exposure(call account.Call) float64 {
	switch {
	case isChange(call):
		return t.faults.intensity
	case isRead(call.Action):
		return t.faults.intensity / 30
	}
	return t.faults.intensity / 6
}

func (t *trial) beforeCall(call account.Call) error {
	exposure := t.exposure(call)
	if t.dice.chance(exposure) {
		t.interleave(call)
	}
	if t.faults.storm.covers(t.elapsed()) && strings.HasPrefix(call.Action, t.faults.stormService) {
		return t.fail(Throttle, call)
	}
	if t.dice.chance(exposure) {
		fault := pick(t.dice, CrashBefore, LostRequest, Throttle)
		if fault == LostRequest && isChange(call) && !call.DryRun {
			t.watch.lostChanges = append(t.watch.lostChanges, call)
		}
		return t.fail(fault, call)
	}
	if isChange(call) {
		t.current().before, _ = t.world.InstanceNow(call.Resource)
	}
	if call.Action == actionPin && call.Resource == t.plan.group {
		t.current().followed = t.groupNow().Follows
	}
	return nil
}

func (t *trial) afterCall(call account.Call) error {
	if call.Error != "" {
		t.sawError(call)
	}
	if isChange(call) {
		t.sawChange()
		t.provoke(call)
	} else if call.Action == actionPublish && call.Error == "" {
		t.sawNotice()
	}
	exposure := t.exposure(call)
	if t.dice.chance(exposure) {
		t.interleave(call)
	}
	if t.dice.chance(exposure) {
		return t.fail(pick(t.dice, CrashAfter, LostReply), call)
	}
	return nil
}

func (t *trial) fail(fault Happening, call account.Call) error {
	t.count(fault)
	t.sawFault()
	t.watch.of(t.current().turn.Case).metFault = true
	t.tell("%s: %s %s %s %s", fault, call.Function, t.current().turn.Case, call.Action, call.Detail)
	switch fault {
	case CrashBefore, CrashAfter:
		panic(sim.Crash{})
	case Throttle:
		return errThrottled
	}
	return errLost
}

// interleave runs another invocation to its end, in the middle of a call: a copy of this one, the last step of any
// case, or triage or patrol over again.
func (t *trial) interleave(call account.Call) {
	if len(t.faults.stack) >= maxNesting {
		return
	}
	mine := t.current()
	latest := t.faults.latest
	other := pick(t.dice, mine, latest[settings.TriageFunction], latest[settings.PatrolFunction], nil, nil)
	if other == nil {
		if len(t.faults.steps) == 0 {
			return
		}
		other = pick(t.dice, t.faults.steps...)
	}
	if mine.turn.Case != "" && other.turn.Case == mine.turn.Case {
		t.count(SameCase)
	} else {
		t.count(OtherRunner)
	}
	t.tell("%s %s runs inside %s of %s %s", other.function, other.turn.Case, call.Action, mine.function, mine.turn.Case)
	_, _ = t.world.Invoke(t.ctx, other.function, other.payload) // its caller has gone, so nobody retries it
}

// hostOf is the instance that a change bears on, or the resource itself.
func (t *trial) hostOf(id resource.ID) resource.ID {
	if host := t.world.HostOf(id); host != "" {
		return host
	}
	return id
}
