package bench

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/sim"
	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/store/history"
	"github.com/burstguard/burstguard/shared/settings"
)

const (
	readsTarget = 6
	// How many invocations may run at once in an established account, and in a new one.
	usualLambdas, fewestLambdas = 1000, 10

	stormInstances, alarmsEach = 1000, 5
	// The last diagnosis is due within keptTarget, or within stormTarget if the history has been lost.
	keptTarget, stormTarget = 2 * time.Minute, 5 * time.Minute
	// quietSpell leaves the history 23 hours old at the storm, which is just short of the next daily look.
	quietSpell = 19 * time.Hour
	rateTarget = 0.5
	// troubleAt is when every alarm has fired. It is ten seconds before a patrol, which so competes for a whole round.
	troubleAt   = 4*time.Hour - 10*time.Second
	stormSpread = time.Minute
	// aftermath takes in the hour after which changes_per_hour lets waiting cases go on.
	aftermath = 2 * time.Hour
)

func instanceID(n int) resource.ID { return resource.ID(fmt.Sprintf("i-%017x", n)) }

// troubled enrols a healthy fleet, and then lets each instance run short of CPU credits, bandwidth both ways and the
// burst of both its volumes while nothing answers. It returns the events of patrol's alarms, undelivered.
func troubled(tb testing.TB, size int, fields string) (*watchedStack, []account.Event) {
	return troubledAfter(tb, 0, size, fields)
}

// troubledAfter is troubled with a quiet spell between the enrolment and the trouble. Times count from its end.
func troubledAfter(tb testing.TB, quiet time.Duration, size int, fields string) (*watchedStack, []account.Event) {
	rising := func(low, high float64) string {
		return fmt.Sprintf("[{at: 0m, value: %v}, {at: %.0fm, value: %v}]", low, quiet.Minutes()+30, high)
	}
	var instances, volumes strings.Builder
	for n := range size {
		fmt.Fprintf(&instances, "\n  - {id: %s, type: t3.large, credit_mode: standard, credit_balance: 100, age: 30d, tags: $AUTO, %s"+
			"load: {cpu_pct: %s, network_in_gbps: %s, network_out_gbps: %[4]s}}", instanceID(n), fields, rising(25, 90), rising(0.01, 1))
		for v := range 2 {
			fmt.Fprintf(&volumes, "\n  - {id: vol-%017x, type: gp2, size_gib: 100, attached_to: %s, tags: $AUTO, load: {iops: %s}}", 2*n+v, instanceID(n), rising(20, 1500))
		}
	}
	w := deployWatched(tb, "duration: 26h\nhistory: 1h\nsettings: {mode: auto, windows: [always], limits: {monthly_usd: 1000000}}"+
		"\ninstances:"+instances.String()+"\nvolumes:"+volumes.String())
	w.until(time.Minute)
	var events []account.Event
	w.held, w.OnEvent = true, func(event account.Event) {
		var detail struct{ State struct{ Value string } }
		if json.Unmarshal(event.Detail, &detail) == nil && detail.State.Value == "ALARM" && strings.Contains(event.Resources[0], account.Stack.AlarmPrefix()) {
			events = append(events, event)
		}
	}
	w.start = w.start.Add(quiet)
	w.until(troubleAt)
	w.held, w.OnEvent = false, w.PutEvent
	return w, events
}

var timestamps = regexp.MustCompile(`"timestamp":"[^"]*"`)

// fire puts an alarm's event on the bus as if it had gone into ALARM just now.
func (w *watchedStack) fire(event account.Event) {
	event.Time = w.Now().Format(time.RFC3339)
	event.Detail = timestamps.ReplaceAll(event.Detail, fmt.Appendf(nil, `"timestamp":%q`, w.Now().Format("2006-01-02T15:04:05.000-0700")))
	w.PutEvent(event)
}

func named(tb testing.TB, events []account.Event, suffix string) account.Event {
	tb.Helper()
	i := slices.IndexFunc(events, func(e account.Event) bool { return strings.HasSuffix(e.Resources[0], suffix) })
	if i < 0 {
		tb.Fatalf("no alarm %s has fired", suffix)
	}
	return events[i]
}

// alarmReads takes the dearest instance to read: a burstable one with the agent, in a placement group.
func alarmReads(tb testing.TB) (most int) {
	for _, limit := range []settings.Limit{settings.CPUCredits, settings.VolumeBurst} {
		w, events := troubled(tb, 1, "agent: true, placement_group: apart, placement_strategy: spread, ")
		var reads, untilDiagnosis []string
		w.Hooks.Before = func(call account.Call) error {
			if strings.HasPrefix(call.Action, "ec2:") || strings.HasPrefix(call.Action, "cloudwatch:") {
				reads = append(reads, call.Action)
			}
			return nil
		}
		w.onDiagnosis = func(resource.ID) { untilDiagnosis = reads }
		w.fire(named(tb, events, string(limit)))
		w.until(troubleAt + 9*time.Second)
		tb.Logf("%s: %s", limit, untilDiagnosis)
		if most = max(most, len(untilDiagnosis)); untilDiagnosis == nil || len(untilDiagnosis) > readsTarget {
			tb.Errorf("an alarm on %s took %d reads to its diagnosis, want from 1 to %d", limit, len(untilDiagnosis), readsTarget)
		}
		w.finish()
	}
	return most
}

func TestAnAlarmCostsAtMostSixReads(t *testing.T) { alarmReads(t) }

// BenchmarkAlarmReads counts the reads from an instance's alarm, and from a volume's, to the diagnosis.
func BenchmarkAlarmReads(b *testing.B) {
	reads := alarmReads(b)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(reads), "reads")
}

func TestOnlyAnAlarmWithNewsIsLookedIntoAgain(t *testing.T) {
	w, events := troubled(t, 1, "")
	credits, burst := named(t, events, "cpu-credits"), named(t, events, "volume-burst")
	unfound, foreign := credits, credits
	unfound.Detail = []byte(strings.ReplaceAll(string(credits.Detail), "cpu-credits", "cpu-ceiling"))
	foreign.Detail = []byte(strings.ReplaceAll(string(credits.Detail), account.Stack.AlarmPrefix(), "theirs-"))
	diagnoses, elapsed := 0, troubleAt
	w.onDiagnosis = func(resource.ID) { diagnoses++ }
	for _, step := range []struct {
		name string
		send func()
		want int
	}{
		{"the first alarm", func() { w.fire(credits) }, 1},
		{"one that fired before that look", func() { w.PutEvent(foreign) }, 0},
		{"a later one on a limit that the look found", func() { w.fire(burst) }, 0},
		{"a later one on another limit", func() { w.fire(unfound) }, 1},
		{"a later one of the user's", func() { w.fire(foreign) }, 1},
		{"an old one after a change of mode", func() {
			if err := w.Tag(instanceID(0), settings.TagMode, string(settings.Observe)); err != nil {
				t.Fatal(err)
			}
			w.PutEvent(credits)
		}, 1},
	} {
		diagnoses, elapsed = 0, elapsed+20*time.Second
		step.send()
		if w.until(elapsed); diagnoses != step.want {
			t.Errorf("%s led to %d diagnoses, want %d", step.name, diagnoses, step.want)
		}
	}
	w.finish()
}

func TestAnAlarmOutlivesTheLookThatItWaitedFor(t *testing.T) {
	w, events := troubled(t, 1, "")
	w.held = true // past the next patrol
	w.until(troubleAt + time.Minute)
	w.held = false
	w.TakeTime(usualLambdas)
	diagnoses := 0
	w.onDiagnosis = func(resource.ID) { diagnoses++ }
	w.Hooks.Before = func(call account.Call) error {
		if call.Action == "cloudwatch:GetMetricData" {
			w.Hooks.Before = nil
			w.fire(named(t, events, "volume-burst"))
			panic(sim.Crash{})
		}
		return nil
	}
	w.fire(named(t, events, "cpu-credits"))
	if w.until(troubleAt + 2*time.Minute); diagnoses != 1 {
		t.Errorf("%d diagnoses within a minute of a crash in the middle of a look, want 1", diagnoses)
	}
}

// loseHistory empties every instance's history.
func (w *watchedStack) loseHistory(instances int) {
	for n := range instances {
		items, err := w.Ledger().List(w.tb.Context(), history.Partition(instanceID(n)))
		for i := range items {
			items[i].Body = nil
		}
		if err := errors.Join(err, w.Ledger().Commit(w.tb.Context(), items...)); err != nil {
			w.tb.Fatal(err)
		}
	}
}

// metricLimits are CloudWatch's limits on reading metrics. Those on alarms are patrol's to use, storm or not.
var metricLimits = []string{"cloudwatch:GetMetricData", account.OldDatapoints, account.RecentDatapoints}

// stormSetup is how large a storm is, what it meets, and how long the calls after it are measured.
type stormSetup struct {
	size, lambdas int
	historyLost   bool
	followed      time.Duration
}

// storm delivers a troubled fleet's alarms in a random order, and returns when the last instance was diagnosed and the
// largest share of a rate limit that was ever taken, by service.
func storm(tb testing.TB, setup stormSetup) (took time.Duration, shares map[string]float64) {
	size, quiet, target, limited := setup.size, quietSpell, keptTarget, []string{"ec2", "metrics"}
	if setup.historyLost {
		quiet, target, limited = 0, stormTarget, []string{"ec2"}
	}
	w, events := troubledAfter(tb, quiet, size, "")
	if setup.historyLost {
		w.loseHistory(size)
	}
	if len(events) != size*alarmsEach {
		tb.Fatalf("%d alarms fired, want %d", len(events), size*alarmsEach)
	}
	w.TakeTime(setup.lambdas)
	dice, began := rand.New(rand.NewPCG(1, 1)), w.Now()
	for _, event := range events {
		w.After(time.Duration(dice.Int64N(int64(stormSpread))), func() { w.fire(event) })
	}
	diagnoses, twice := map[resource.ID]int{}, 0
	w.onDiagnosis = func(id resource.ID) {
		if diagnoses[id]++; diagnoses[id] == 1 {
			took = w.Now().Sub(began)
		} else if w.Now().Sub(began) <= stormTarget { // later, patrol looks again at what is still in ALARM
			twice++
		}
	}
	w.until(troubleAt + stormTarget)
	tb.Logf("%d of %d instances diagnosed in %v, %d twice", len(diagnoses), size, took.Round(time.Second), twice)
	if len(diagnoses) != size || twice > 0 || took >= target {
		tb.Errorf("want every instance diagnosed once within %v", target)
	}
	w.until(troubleAt + setup.followed)
	checkCases(tb, w.finish().Casefiles, size, began)
	shares = map[string]float64{}
	for _, use := range w.RateUses() {
		tb.Logf("%-42s %5d requests, %4d throttled, %.2f of the limit", use.Name, use.Requests, use.Throttled, use.Share)
		service, _, _ := strings.Cut(use.Name, ":")
		if slices.Contains(metricLimits, use.Name) {
			service = "metrics"
		}
		shares[service] = max(shares[service], use.Share)
		if slices.Contains(limited, service) && use.Share > rateTarget {
			tb.Errorf("%s took %.2f of its rate limit, and the target is %.2f", use.Name, use.Share, rateTarget)
		}
	}
	return took, shares
}

// checkCases wants one case for each resource's online fix, and every case of the storm to have been guarded.
func checkCases(tb testing.TB, cases []*casefile.Case, instances int, began time.Time) {
	online, unguarded, opened := map[resource.ID]int{}, 0, map[settings.Action]int{}
	for _, c := range cases {
		if c.OpenedAt.Before(began) || c.OpenedAt.Sub(began) > stormTarget {
			continue
		}
		if opened[c.Action]++; c.Action == settings.Unlimited || c.Action == settings.ModifyVolume {
			online[c.Resource]++
		}
		if c.State.Open() && len(c.Verdicts) == 0 {
			unguarded++
		}
	}
	tb.Logf("cases opened: %v", opened)
	for id, count := range online {
		if count > 1 {
			tb.Errorf("%s has %d cases for one fix", id, count)
		}
	}
	if len(online) != 3*instances || unguarded > 0 {
		tb.Errorf("%d of %d resources have a case for an online fix, and %d cases were never run", len(online), 3*instances, unguarded)
	}
}

func TestASmallStormIsDiagnosedOnceWithinTheRateLimits(t *testing.T) {
	for _, lost := range []bool{false, true} {
		storm(t, stormSetup{size: 40, lambdas: usualLambdas, historyLost: lost, followed: 20 * time.Minute})
	}
}

// BenchmarkStorm delivers 5,000 alarms on 1,000 instances within a minute, with latency and rate limits.
func BenchmarkStorm(b *testing.B) {
	for name, setup := range map[string]stormSetup{
		"kept/1000-lambdas": {stormInstances, usualLambdas, false, aftermath},
		"kept/10-lambdas":   {stormInstances, fewestLambdas, false, aftermath},
		"lost/1000-lambdas": {stormInstances, usualLambdas, true, aftermath},
	} {
		b.Run(name, func(b *testing.B) {
			took, shares := storm(b, setup)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(took.Seconds(), "simulated-s")
			b.ReportMetric(shares["ec2"], "ec2-share")
			b.ReportMetric(shares["metrics"], "metrics-share")
		})
	}
}
