package loop

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/smithy-go"

	"github.com/burstguard/burstguard/shared/internal/aws/alarms"
	"github.com/burstguard/burstguard/shared/internal/engine/handler"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/sim/scenario"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
	"github.com/burstguard/burstguard/shared/internal/workflow/patrol"
	"github.com/burstguard/burstguard/shared/settings"
)

// fanned is a world whose patrol takes any fleet of over two resources for a large one.
type fanned struct {
	*sim.World
	t      *testing.T
	start  time.Time
	ledger *ledger.Ledger
	sizes  patrol.Sizes
	// duty is that of the worker that is running, if one is.
	duty casefile.Duty
}

func fanOut(t *testing.T, text string) *fanned {
	t.Helper()
	s, err := scenario.Parse("scenario.yaml", []byte(simtest.Expand(text)))
	if err != nil {
		t.Fatal(err)
	}
	w := &fanned{t: t, start: s.StartTime(), sizes: patrol.Sizes{SmallFleet: 2, Slice: 2, Page: 5, SlicesPerStep: 2}}
	if w.World, err = sim.NewWorld(s, sim.Options{Seed: 1, NewHandler: w.newHandler}); err != nil {
		t.Fatal(err)
	}
	w.ledger = ledger.New(w.Ledger())
	return w
}

func (w *fanned) newHandler(deps observe.Deps) handler.Handler {
	if deps.Function != settings.PatrolFunction {
		return sim.NewHandler(deps)
	}
	handle := patrol.NewSizedHandler(observe.New(deps), w.sizes)
	return func(ctx context.Context, payload []byte) ([]byte, error) {
		turn, _ := handler.StepInput(payload)
		outer := w.duty
		defer func() { w.duty = outer }()
		w.duty = turn.Duty
		return handle(ctx, payload)
	}
}

func (w *fanned) until(elapsed time.Duration) {
	w.t.Helper()
	if err := w.AdvanceTo(w.t.Context(), w.start.Add(elapsed)); err != nil {
		w.t.Fatal(err)
	}
}

func (w *fanned) alarmNames() (names []string) {
	w.t.Helper()
	own, err := alarms.New(w.AWS(settings.PatrolFunction)).WithPrefix(w.t.Context(), account.Stack.AlarmPrefix())
	if err != nil {
		w.t.Fatal(err)
	}
	for _, alarm := range own {
		names = append(names, alarm.Name)
	}
	return names
}

// watched counts the subjects that have been checked and forecast, and are not retired.
func (w *fanned) watched() (count int) {
	w.t.Helper()
	watches, err := w.ledger.Watches(w.t.Context())
	if err != nil {
		w.t.Fatal(err)
	}
	for _, watch := range watches {
		if watch.Terms != "" && watch.Check.Current(w.Now()) {
			count++
		}
	}
	return count
}

func (w *fanned) cursor(duty casefile.Duty) *casefile.Cursor {
	w.t.Helper()
	cursor, err := w.ledger.Cursor(w.t.Context(), duty)
	if err != nil {
		w.t.Fatal(err)
	}
	return cursor
}

// overwrite puts a body in the ledger as a version that sets no flags would.
func (w *fanned) overwrite(partition, sort string, edit func(old []byte) []byte) {
	w.t.Helper()
	item, err := w.Ledger().Get(w.t.Context(), ledger.Key{Partition: partition, Sort: sort})
	if err == nil {
		err = w.Ledger().Commit(w.t.Context(), ledger.Item{Key: item.Key, Revision: item.Revision, Body: edit(item.Body)})
	}
	if err != nil {
		w.t.Fatal(err)
	}
}

const dozen = 12

func memberOfDozen(n int) resource.ID { return resource.ID(fmt.Sprintf("i-%017x", n+1)) }

// aDozen are quiet instances with a volume each. The last is enrolled only by its volume's tag.
func aDozen(head string) string {
	var instances, volumes strings.Builder
	for n := range dozen {
		own, its := "$AUTO", "{}"
		if n == dozen-1 {
			own, its = its, own
		}
		fmt.Fprintf(&instances, "\n  - {id: %s, type: t3.large, age: 30d, tags: %s, load: {cpu_pct: 5}}", memberOfDozen(n), own)
		fmt.Fprintf(&volumes, "\n  - {id: vol-%017x, type: gp2, size_gib: 100, attached_to: %s, tags: %s, load: {iops: 20}}",
			n+1, memberOfDozen(n), its)
	}
	return "duration: 1d\nhistory: 1h\n" + head + "\ninstances:" + instances.String() + "\nvolumes:" + volumes.String()
}

const inAuto = "settings: {mode: auto}"

func alarmsOfOneInvocation(t *testing.T, text string, elapsed time.Duration) []string {
	t.Helper()
	w := fanOut(t, text)
	w.sizes = patrol.DefaultSizes()
	s, _ := scenario.Parse("scenario.yaml", []byte(simtest.Expand(text)))
	w.Deploy(s.Settings)
	w.Hooks.Before = func(call account.Call) error {
		if call.Action == "states:StartExecution" && strings.HasPrefix(call.Detail, "patrol-") || call.Detail == "cursor" {
			t.Errorf("a small fleet paid for the fan-out: %+v", call)
		}
		return nil
	}
	w.until(elapsed)
	return w.alarmNames()
}

func TestWorkersWatchAFleetAsOneInvocationWouldWhateverBefallsThem(t *testing.T) {
	const oneRoundLost = 6 * time.Minute
	wanted := alarmsOfOneInvocation(t, aDozen(inAuto), oneRoundLost)
	// onNth acts at a worker's nth call of an action.
	onNth := func(w *fanned, duty casefile.Duty, action string, nth int, act func() error) {
		w.Hooks.Before = func(call account.Call) error {
			if w.duty == duty && call.Action == action {
				if nth--; nth == 0 {
					return act()
				}
			}
			return nil
		}
		t.Cleanup(func() {
			if nth > 0 {
				t.Errorf("the %s never made that call of %s", duty, action)
			}
		})
	}
	crash := func() error { panic(sim.Crash{}) }
	damage := func(body string) func(*fanned) {
		return func(w *fanned) {
			for _, duty := range casefile.Duties() {
				w.overwrite("cursor", string(duty), func([]byte) []byte { return []byte(body) })
			}
		}
	}
	for name, befall := range map[string]func(*fanned){
		"nothing": func(*fanned) {},
		"an expired token": func(w *fanned) {
			onNth(w, casefile.DutyListing, "ec2:DescribeVolumes", 2, func() error {
				return &smithy.GenericAPIError{Code: "InvalidPaginationToken"}
			})
		},
		"a failed slice": func(w *fanned) {
			onNth(w, casefile.DutyChecks, "ec2:DescribeVolumes", 2, func() error {
				return &smithy.GenericAPIError{Code: "InternalError"}
			})
		},
		"a crash in the listing": func(w *fanned) { onNth(w, casefile.DutyListing, "dynamodb:PutItem", 4, crash) },
		"a crash among alarms":   func(w *fanned) { onNth(w, casefile.DutyAlarms, "cloudwatch:PutMetricAlarm", 4, crash) },
		"lost executions": func(w *fanned) {
			run := w.OnExecution
			w.OnExecution = func(name, input string) {
				if w.Now().Sub(w.start) > time.Minute {
					run(name, input)
				}
			}
		},
		"doubled executions": func(w *fanned) {
			run := w.OnExecution
			w.OnExecution = func(name, input string) { run(name, input); run(name, input) }
		},
		"cursors that are not JSON": damage("{\x01"),
		"cursors of nonsense": damage(`{"format":1,"worker":"x","lease_until":"2999-01-01T00:00:00Z",` +
			`"next_at":"2999-01-01T00:00:00Z","pass":{"stage":"volumes","after":"garbage"}}`),
		"cursors on a lost roster": damage(`{"format":1,"pass":{"stage":"roster","after":"z","roster":{"id":"0","subjects":9}}}`),
	} {
		t.Run(name, func(t *testing.T) {
			w := fanOut(t, aDozen(inAuto))
			befall(w)
			w.until(oneRoundLost)
			if got := w.alarmNames(); len(got) == 0 || !slices.Equal(got, wanted) {
				t.Errorf("the alarms are %q, want %q", got, wanted)
			}
			want(t, "subjects watched", w.watched(), dozen)
			want(t, "subjects on the roster", w.cursor(casefile.DutyListing).Listed.Subjects, dozen)
		})
	}
}

func TestWorkersTakeTheHighestPriorityAndThenTheSmallestBucketsFirst(t *testing.T) {
	text := `duration: 1h
history: 1h
settings: {mode: auto, policies: [{tags: {tier: gold}, priority: 5}]}
instances:`
	for n, in := range []string{"m5.xlarge", "m5.large", "t3.large", "t3.micro", "m5.large", "m5.2xlarge"} {
		tags := "$AUTO"
		if in == "m5.2xlarge" {
			tags = `{"burstguard:mode": auto, tier: gold}`
		}
		text += fmt.Sprintf("\n  - {id: %s, type: %s, tags: %s, load: {cpu_pct: 2}}", memberOfDozen(n), in, tags)
	}
	w := fanOut(t, strings.Replace(text, "mode: auto,", "mode: auto, alarms: full,", 1))
	var order []string
	w.Hooks.After = func(call account.Call) error {
		if call.Action == "cloudwatch:PutMetricAlarm" {
			id := strings.Split(call.Detail, "/")[1]
			order = append(order, id[len(id)-1:])
		}
		return nil
	}
	w.until(time.Minute)
	want(t, "the order of the instances", strings.Join(slices.Compact(order), ""), "643251")
}

func TestWorkersClearUpOnlyAfterWhatEC2SaysHasLeft(t *testing.T) {
	w := fanOut(t, aDozen(inAuto+fmt.Sprintf("\ntimeline: [{at: 10m, terminate: %s}]", memberOfDozen(0))))
	w.OnEvent = func(account.Event) {} // so that no visit does it first
	w.until(6 * time.Minute)
	before := w.alarmNames()
	w.Hooks.Before = func(call account.Call) error {
		if w.duty != "" && call.Action == "ec2:DescribeVolumes" {
			return &smithy.GenericAPIError{Code: "InternalError"}
		}
		return nil
	}
	w.until(2 * time.Hour)
	want(t, "alarms while EC2 fails", len(w.alarmNames()), len(before))
	result, err := w.Result(t.Context())
	reported := func(f sim.Failure) bool { return strings.Contains(f.Error, "patrol's listing") }
	if err != nil || !slices.ContainsFunc(result.Failures, reported) {
		t.Errorf("no round failed for its workers: %v, %v", result.Failures, err)
	}
	w.Hooks.Before = nil
	w.until(2*time.Hour + 15*time.Minute)
	ofTheGone := func(name string) bool { return strings.Contains(name, string(memberOfDozen(0))) }
	after := w.alarmNames()
	if !slices.ContainsFunc(before, ofTheGone) || slices.ContainsFunc(after, ofTheGone) {
		t.Errorf("the alarms went from %q to %q", before, after)
	}
	for _, name := range before {
		if !strings.Contains(name, fmt.Sprintf("%017x", 1)) && !slices.Contains(after, name) {
			t.Errorf("%s was deleted", name)
		}
	}
	want(t, "subjects watched", w.watched(), dozen-1)
}

func TestARecoveryNeverWaitsOnTheListing(t *testing.T) {
	mark := `{"burstguard:recovering": "burstguard c-1 t3.large running"}`
	w := fanOut(t, strings.Replace(aDozen(inAuto), "\nvolumes:",
		"\n  - {id: $I1, type: t3.large, state: stopped, tags: "+mark+"}\nvolumes:", 1))
	listings := 0
	w.Hooks.Before = func(call account.Call) error {
		if call.Function != settings.PatrolFunction || call.Action != "ec2:DescribeInstances" {
			return nil
		}
		if listings++; listings > 2 { // the first page, and the instances with the tag
			return &smithy.GenericAPIError{Code: "InternalError"}
		}
		return nil
	}
	w.until(4 * time.Minute)
	result, err := w.Result(t.Context())
	started := func(c account.Call) bool { return c.Action == "ec2:StartInstances" && c.Resource == simtest.I1 }
	if err != nil || !slices.ContainsFunc(result.Calls, started) {
		t.Errorf("the instance was not started: %v, %v", result.Calls, err)
	}
}

func TestAPageStaysOpenWhenAFleetFansOutOverAnEarlierVersionsWatches(t *testing.T) {
	w := fanOut(t, strings.Replace(aDozen("settings: {mode: approve}"), "\nvolumes:",
		"\n  - {id: $I1, type: t3.large, credit_mode: standard, credit_balance: 0, tags: $AUTO, load: {cpu_pct: 90}}\nvolumes:", 1))
	pages := func() int {
		state, err := w.ledger.Fleet(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		return len(state.Pages)
	}
	w.until(2*time.Hour + time.Minute)
	want(t, "open pages", pages(), 1)
	w.overwrite("watch", string(simtest.I1), func(old []byte) []byte { return old })
	w.overwrite("cursor", string(casefile.DutyListing), func([]byte) []byte { return json.RawMessage(`{}`) })
	for elapsed := 2 * time.Hour; elapsed < 150*time.Minute; elapsed += 5 * time.Minute {
		w.until(elapsed + 6*time.Minute)
		want(t, "open pages", pages(), 1)
	}
	flagged, err := w.ledger.FlaggedSubjects(t.Context())
	if err != nil || !slices.Equal(flagged, []resource.ID{simtest.I1}) {
		t.Errorf("the flagged subjects are %v, %v", flagged, err)
	}
}
