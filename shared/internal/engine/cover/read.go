package cover

import (
	"context"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/awserr"
	"github.com/burstguard/burstguard/shared/internal/engine/observe"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
)

const (
	// retryAfter is how soon a read is tried again that failed and left nothing to go by.
	retryAfter = 5 * time.Minute
	// grace is how long past its life the last good answer stands in while reads fail.
	grace = 2 * resource.Day
	// readTimeout leaves a function the time to go on without the answer. A count may take a hundred pages.
	readTimeout  = 10 * time.Second
	countTimeout = 40 * time.Second
)

// reading is the outcome of a read. A failure is kept too, so that a storm of plans does not repeat it.
type reading[T any] struct {
	Value T         `json:"value"`
	At    time.Time `json:"at,omitzero"`
	// Err is why there is no value, and Denied means that trying again soon will not help.
	Err    string `json:"error,omitempty"`
	Denied bool   `json:"denied,omitempty"`
}

type readings[T any] struct{ cache observe.Cache[reading[T]] }

// get returns a reading no older than life. It has an error if the call is denied, or has failed for days.
func (r *readings[T]) get(
	ctx context.Context, a *observe.Account, name string, life time.Duration, read func(context.Context) (T, error),
) reading[T] {
	return r.getWithin(ctx, a, name, life, readTimeout, read)
}

func (r *readings[T]) getWithin(
	ctx context.Context, a *observe.Account, name string, life, timeout time.Duration,
	read func(context.Context) (T, error),
) reading[T] {
	name = "commitments/" + name
	fetch := func() (reading[T], error) {
		limited, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		value, err := read(limited)
		if err == nil {
			return reading[T]{Value: value, At: a.Now()}, nil
		}
		a.Log.WarnContext(ctx, "could not read commitments", "cache", name, "error", err)
		last, _, _ := ledger.ReadCache[reading[T]](ctx, a.Ledger, name)
		if inMemory := r.cache.Last(name); inMemory.At.After(last.At) {
			last = inMemory
		}
		denied := awserr.Classify(err) == awserr.Denied
		if !denied && a.Now().Sub(last.At) < life+grace {
			return last, nil
		}
		return reading[T]{Err: err.Error(), Denied: denied}, nil
	}
	found, _ := r.cache.Get(ctx, a, name, life, fetch) // fetch never fails
	if found.Err != "" && life > retryAfter {
		again := retryAfter
		if found.Denied {
			again = observe.RetryAfter
		}
		found, _ = r.cache.Get(ctx, a, name, min(life, again), fetch)
	}
	return found
}
