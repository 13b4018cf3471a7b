package ec2

import (
	"time"

	"github.com/burstguard/burstguard/shared/internal/decide/guard"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// timingRules say when a stop may run.
var timingRules = []rule{
	{"window", window}, {"cooldown", cooldown}, {"flapping", flapping}, {"settling", settling},
}

const (
	cooldownSpan = 2 * time.Hour
	// flapStops within flapSpan, or a return to a type left within it, is flapping.
	flapStops = 3
	flapSpan  = guard.FlapSpan
	// nextStopPatience is how long a change that is not worth a stop waits for the instance to be off again.
	nextStopPatience = 3 * resource.Day
	// settlingSpan lets the metrics catch up with a start, at which somebody may have changed the type.
	settlingSpan = 20 * time.Minute
)

// window never lets a change that was planned for a stopped instance stop it, whatever the windows or an approval say.
func window(f facts) casefile.Verdict {
	if !f.Case.Plan.WhileStopped || f.FreeStop() {
		return f.CheckWindow()
	}
	if until := f.Case.OpenedAt.Add(nextStopPatience); f.Now.Before(until) {
		return guard.WaitUntil(until, "the change is not worth a stop, so it waits until the instance is off again")
	}
	return guard.Verdict(casefile.Lapse, "the change is not worth a stop, and the instance has been started")
}

func cooldown(f facts) casefile.Verdict {
	recent := casefile.Within(f.Record.Stops, f.Now, cooldownSpan)
	if len(recent) == 0 || f.Begun() || f.Undoing() {
		return guard.Pass
	}
	return guard.WaitUntil(recent[len(recent)-1].Add(cooldownSpan),
		"the instance was stopped less than %s ago", resource.Span(cooldownSpan))
}

func flapping(f facts) casefile.Verdict {
	if f.Begun() {
		return guard.Pass
	}
	if count := len(casefile.Within(f.Record.Stops, f.Now, flapSpan)); count >= flapStops {
		return f.Ask("the instance has been stopped %d times in %s", count, resource.Span(flapSpan))
	}
	if change, left := guard.LeftLately(f.Record, f.Case.Plan.After.Config, f.Now); left {
		return f.Ask("the instance left %s on %s, less than %s ago",
			change.Before, guard.Stamp(change.At), resource.Span(flapSpan))
	}
	return guard.Pass
}

// settling does not hold back a cost finding, which rests on credits spent and is true on any type.
func settling(f facts) casefile.Verdict {
	if until := f.Instance.StartedAt.Add(settlingSpan); f.Case.Finding.Binds() && f.Now.Before(until) {
		return guard.WaitUntil(until, "the instance has only just started, so its metrics may describe another type")
	}
	return guard.Pass
}
