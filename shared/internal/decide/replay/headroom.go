package replay

import (
	"time"

	"github.com/burstguard/burstguard/shared/bucket"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Headroom is what each figure of a bucket is divided by before it is relied on: 1.2 keeps 20%, and 1 none.
type Headroom struct{ Capacity, Refill, Peak float64 }

// Usable is what the headroom leaves of a bucket.
func (h Headroom) Usable(b bucket.Bucket) bucket.Bucket {
	return bucket.Bucket{Capacity: b.Capacity / h.Capacity, Refill: b.Refill / h.Refill, Peak: b.Peak / h.Peak}
}

// Throttled is how long one bucket, starting full, holds a load back.
func Throttled(b bucket.Bucket, load bucket.Load) time.Duration {
	return Run(Demand{Load: load}, Full(b))[0].Throttled()
}

// Holds reports whether a bucket carries a load day after day. An empty load is no evidence that it does.
func Holds(b bucket.Bucket, load bucket.Load) bool {
	return len(load) > 0 && BusiestDay(load) <= b.Refill && Throttled(b, load) == 0
}

// BusiestDay is the highest daily mean, counting days back from the end.
func BusiestDay(load bucket.Load) float64 {
	busiest := load.Last(resource.Day).Mean()
	for len(load) > 0 {
		day := load.Last(resource.Day)
		if length := day.Duration(); length >= resource.Day {
			busiest = max(busiest, day.Total()/length.Seconds())
		}
		load = load[:len(load)-len(day)]
	}
	return busiest
}
