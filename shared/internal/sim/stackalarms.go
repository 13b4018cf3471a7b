package sim

import (
	"cmp"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/settings"
)

// StackAlarm is a spell in which one of the stack's alarms on itself would have been in ALARM, and so would have paged.
type StackAlarm struct {
	Name string    `json:"name"`
	At   time.Time `json:"at"`
	// Until is zero if it is still in ALARM at the end.
	Until time.Time `json:"until,omitzero"`
}

// errorAlarm fires when so many of the last periods had an error. The figures are those of infra/burstguard/alarms.go.
type errorAlarm struct{ breaches, periods int }

func errorAlarmOf(function settings.Function) errorAlarm {
	switch function {
	case settings.PatrolFunction:
		return errorAlarm{3, 3}
	case settings.SweepFunction, settings.SpotFunction:
		return errorAlarm{1, 1}
	default:
		return errorAlarm{2, 3}
	}
}

// stackAlarms evaluates the stack's own alarms over the run so far. The schedule never stops here, so the alarm on
// patrol's silence is not among them.
func (w *World) stackAlarms() []StackAlarm {
	prefix := account.Stack.Name + "-"
	var executions []time.Time
	errorsOf := map[settings.Function][]time.Time{}
	for _, failure := range w.failures {
		if failure.ofExecution {
			executions = append(executions, failure.At)
		} else {
			errorsOf[failure.Function] = append(errorsOf[failure.Function], failure.At)
		}
	}
	spells := errorAlarm{1, 1}.spells(prefix+"cases-failing", executions, w.Now())
	for function, times := range errorsOf {
		spells = append(spells, errorAlarmOf(function).spells(prefix+string(function)+"-failing", times, w.Now())...)
	}
	if letters := w.DeadLetters(); len(letters) > 0 { // nobody deletes one here
		if at := endOfPeriod(letters[0].At); !at.After(w.Now()) {
			spells = append(spells, StackAlarm{Name: prefix + "dead-letters-waiting", At: at})
		}
	}
	slices.SortFunc(spells, func(a, b StackAlarm) int {
		return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Name, b.Name))
	})
	return list(spells)
}

func endOfPeriod(t time.Time) time.Time { return t.Truncate(patrolEvery).Add(patrolEvery) }

// spells evaluates the alarm at the end of each period, given the times of the errors in order.
func (a errorAlarm) spells(name string, failedAt []time.Time, end time.Time) (spells []StackAlarm) {
	if len(failedAt) == 0 {
		return nil
	}
	breached := map[int64]bool{}
	for _, at := range failedAt {
		breached[endOfPeriod(at).Unix()] = true
	}
	firing := false
	for at := endOfPeriod(failedAt[0]); !at.After(end); at = at.Add(patrolEvery) {
		breaches := 0
		for back := range a.periods {
			if breached[at.Add(-time.Duration(back)*patrolEvery).Unix()] {
				breaches++
			}
		}
		switch fires := breaches >= a.breaches; {
		case fires && !firing:
			spells, firing = append(spells, StackAlarm{Name: name, At: at}), true
		case !fires && firing:
			spells[len(spells)-1].Until, firing = at, false
		}
	}
	return spells
}
