package observe

import (
	"context"
	"time"

	"github.com/burstguard/burstguard/shared/settings"
)

// deadlineMargin is kept back from the Lambda timeout.
const deadlineMargin = 30 * time.Second

// OutOfTime reports whether an invocation should begin nothing more.
func OutOfTime(ctx context.Context) bool {
	deadline, set := ctx.Deadline()
	return set && time.Until(deadline) < deadlineMargin
}

// Pace is one invocation's share of a rate limit, as a token bucket. The zero value has no limit.
type Pace struct {
	perSecond, burst float64
	// patient means that work waits for its turn, where it could be left for later.
	patient bool
	// fullAt is when all that was taken will have come back.
	fullAt time.Time
}

// Paces share out the account's rate limits. No function asks another, so the shares of all that can run at once
// must fit.
type Paces struct {
	// Calls counts calls of any one EC2 action, which the starting of a case brings on.
	Calls Pace
	// Datapoints counts those asked of GetMetricData, and Alarms calls of PutMetricAlarm.
	Datapoints, Alarms Pace
}

// PacesOf returns a function's shares. Of the 20 calls a second that EC2 allows each Describe action, they come to 8,
// which leaves 2 for listings before half is reached. Of CloudWatch's 396,000 datapoints a second, they come to all.
func PacesOf(function settings.Function) Paces {
	switch function {
	case settings.TriageFunction:
		copies := float64(settings.EventFeed().Concurrency)
		return Paces{Calls: Pace{perSecond: 4 / copies, burst: 36 / copies}, Datapoints: Pace{perSecond: 360_000 / copies, burst: 800_000 / copies}}
	case settings.PatrolFunction:
		return Paces{
			Calls:      Pace{perSecond: 4, burst: 4, patient: true},
			Datapoints: Pace{perSecond: 36_000, burst: 400_000},
			Alarms:     Pace{perSecond: 2.5, burst: 1}, // of 3
		}
	}
	return Paces{}
}

// book takes n tokens, and returns how long it is until they are there.
func (p *Pace) book(now time.Time, n int) time.Duration {
	if p.perSecond == 0 {
		return 0
	}
	if p.fullAt.Before(now) {
		p.fullAt = now
	}
	p.fullAt = p.fullAt.Add(p.refill(float64(n)))
	return p.fullAt.Sub(now) - p.refill(p.burst)
}

func (p *Pace) refill(tokens float64) time.Duration {
	return time.Duration(tokens / p.perSecond * float64(time.Second))
}

// Spend waits for n of a pace's tokens.
func (a *Account) Spend(ctx context.Context, p *Pace, n int) { a.Wait(ctx, p.book(a.Now(), n)) }

// Afford spends n tokens, unless they are not there yet and the pace is not a patient one.
func (a *Account) Afford(ctx context.Context, p *Pace, n int) bool {
	if trial := *p; !p.patient && trial.book(a.Now(), n) > 0 {
		return false
	}
	a.Spend(ctx, p, n)
	return true
}

// Wait lets time pass, and reports whether any did.
func (a *Account) Wait(ctx context.Context, d time.Duration) bool {
	if a.Sleep == nil || d <= 0 {
		return false
	}
	a.Sleep(ctx, d)
	return ctx.Err() == nil
}
