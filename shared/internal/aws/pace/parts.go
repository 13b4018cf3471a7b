package pace

import (
	"golang.org/x/time/rate"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
)

// largestRead is the most datapoints in one reply of GetMetricData. A smaller burst could never allow it.
const largestRead = 100_800

// Part is the fraction of each of patrol's shares that one invocation keeps to.
type Part struct{ Calls, Datapoints, Alarms, AlarmReads float64 }

// Whole is the part of a round that has no workers.
func Whole() Part { return Part{Calls: 1, Datapoints: 1, Alarms: 1, AlarmReads: 1} }

// RoundsPart is what a round keeps to while it has workers. With theirs it makes up the whole, since no duty has two
// workers at once. Calls come to one and a half: they include the 2 a second that SharesOf leaves for listings.
func RoundsPart() Part { return Part{Calls: 0.625, Datapoints: 0.3, AlarmReads: 0.25} }

// PartOf is what the worker of a duty keeps to.
func PartOf(duty casefile.Duty) Part {
	return map[casefile.Duty]Part{
		casefile.DutyListing:   {Calls: 0.25},
		casefile.DutyAlarms:    {Calls: 0.125, Alarms: 0.96, AlarmReads: 0.25},
		casefile.DutyChecks:    {Calls: 0.125, Datapoints: 0.2, Alarms: 0.03, AlarmReads: 0.3},
		casefile.DutyForecasts: {Calls: 0.25, Datapoints: 0.5, Alarms: 0.01, AlarmReads: 0.1},
		casefile.DutyTidying:   {Calls: 0.125, AlarmReads: 0.1},
	}[duty]
}

// KeepTo holds the shares, and every copy of them, to a part until it is called again. A share of which the part has
// nothing is left as it is, since it will not be drawn on.
func (s Shares) KeepTo(part Part) {
	s.Calls.keepTo(part.Calls)
	s.Datapoints.keepTo(part.Datapoints)
	s.ShortReads.keepTo(part.Datapoints)
	s.Alarms.keepTo(part.Alarms)
	s.AlarmReads.keepTo(part.AlarmReads)
	if l := s.Datapoints; l.limiter != nil && part.Datapoints > 0 {
		l.limiter.SetBurstAt(l.clock.Now(), max(int(float64(l.burst)*part.Datapoints), largestRead))
	}
}

func (l Limit) keepTo(fraction float64) {
	if l.limiter != nil && fraction > 0 {
		l.limiter.SetLimitAt(l.clock.Now(), rate.Limit(l.perSecond*fraction))
	}
}
