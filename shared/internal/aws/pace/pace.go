// Package pace keeps each function to its share of AWS's rate limits, and inside its timeout.
package pace

import (
	"context"
	"time"

	"golang.org/x/time/rate"

	"github.com/burstguard/burstguard/shared/settings"
)

// deadlineMargin is kept back from the Lambda timeout.
const deadlineMargin = 30 * time.Second

// OutOfTime reports whether an invocation should begin nothing more.
func OutOfTime(ctx context.Context) bool {
	deadline, set := ctx.Deadline()
	return set && time.Until(deadline) < deadlineMargin
}

// Clock is the wall clock, or the simulator's.
type Clock struct {
	Now func() time.Time
	// Sleep is nil where no time passes during an invocation, and then nothing waits.
	Sleep func(context.Context, time.Duration)
}

// Sleep is the wall clock's. It ends early if the context does.
func Sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// Delay lets time pass, and reports whether it has.
func (c Clock) Delay(ctx context.Context, d time.Duration) bool {
	if c.Sleep == nil || d <= 0 {
		return false
	}
	c.Sleep(ctx, d)
	return ctx.Err() == nil
}

// Limit is one invocation's share of a rate limit. The zero value has no limit.
type Limit struct {
	limiter *rate.Limiter
	clock   Clock
	// perSecond and burst are those of the whole share, of which the limiter may keep to a part.
	perSecond float64
	burst     int
	// alwaysWaits is for work that nobody else would take up.
	alwaysWaits bool
}

// Wait waits for n tokens, which may not be more than the burst.
func (l Limit) Wait(ctx context.Context, n int) {
	if l.limiter != nil {
		now := l.clock.Now()
		l.clock.Delay(ctx, l.limiter.ReserveN(now, n).DelayFrom(now))
	}
}

// AtOnce is n, or the burst if that is less.
func (l Limit) AtOnce(n int) int {
	if l.limiter == nil {
		return n
	}
	return min(n, l.limiter.Burst())
}

// Allow takes n tokens, or reports that the work should be left for later.
func (l Limit) Allow(ctx context.Context, n int) bool {
	if l.limiter != nil && !l.alwaysWaits {
		return l.limiter.AllowN(l.clock.Now(), n)
	}
	l.Wait(ctx, n)
	return true
}

// Shares share out the account's rate limits. No function asks another, so the shares of all that can run at once
// must fit.
type Shares struct {
	// Calls counts calls of any one EC2 action, which the starting of a case brings on.
	Calls Limit
	// Datapoints counts those asked of GetMetricData, and Alarms calls of PutMetricAlarm.
	Datapoints, Alarms Limit
	// ShortReads counts those of the datapoints that are of the last few days, which is all that a look reads while
	// its history is kept.
	ShortReads Limit
	// AlarmReads counts the calls of DescribeAlarms in a large fleet, where several invocations make them at once.
	AlarmReads Limit
}

// SharesOf returns a function's shares. Together they take 8 of the 20 calls a second that EC2 allows each Describe
// action, which leaves listings 2 before half is used, and under half of CloudWatch's 396,000 datapoints a second.
// Only reads of whole histories may take the other half.
func SharesOf(function settings.Function, clock Clock) Shares {
	limit := func(perSecond float64, burst int) Limit {
		limiter := rate.NewLimiter(rate.Limit(perSecond), burst)
		return Limit{limiter: limiter, clock: clock, perSecond: perSecond, burst: burst}
	}
	switch function {
	case settings.TriageFunction:
		copies := settings.EventFeed().Concurrency
		return Shares{
			Calls:      limit(4/float64(copies), 36/copies),
			Datapoints: limit(360_000/float64(copies), 800_000/copies),
			ShortReads: limit(150_000/float64(copies), 150_000/copies),
		}
	case settings.PatrolFunction:
		shares := Shares{
			Calls:      limit(4, 4),
			Datapoints: limit(36_000, 400_000),
			ShortReads: limit(30_000, 30_000),
			Alarms:     limit(2.5, 1), // CloudWatch allows 3 a second
			AlarmReads: limit(8, 1),   // and 9 of these
		}
		shares.Calls.alwaysWaits = true
		return shares
	}
	return Shares{}
}
