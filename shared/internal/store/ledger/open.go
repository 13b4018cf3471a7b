package ledger

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
)

// readsAtOnce is how many cases are asked for together, since an operator may be far from the region.
const readsAtOnce = 32

// endOfTime is later than any case is due.
var endOfTime = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)

// OpenCases lists the cases that can still move, oldest first, and reads none that is done with. Every open case has a
// time at which it is due, in every version, so the due index names them all. One that opened a moment ago may be
// missing. The store must be safe for concurrent use.
func (l *Ledger) OpenCases(ctx context.Context) ([]*casefile.Case, error) {
	ids, err := l.DueCases(ctx, endOfTime)
	if err != nil {
		return nil, err
	}
	var open []*casefile.Case
	for batch := range slices.Chunk(ids, readsAtOnce) {
		cases, errs := make([]*casefile.Case, len(batch)), make([]error, len(batch))
		var reads sync.WaitGroup
		for i, id := range batch {
			reads.Go(func() { cases[i], errs[i] = l.Case(ctx, id) })
		}
		reads.Wait()
		for i, err := range errs {
			switch {
			case errors.Is(err, ErrFormat), errors.Is(err, ErrNoCase):
			case err != nil:
				return nil, err
			case cases[i].State.Open():
				open = append(open, cases[i])
			}
		}
	}
	slices.SortFunc(open, oldestFirst)
	return slices.CompactFunc(open, func(a, b *casefile.Case) bool { return a.ID == b.ID }), nil
}

func oldestFirst(a, b *casefile.Case) int {
	return cmp.Or(a.OpenedAt.Compare(b.OpenedAt), cmp.Compare(a.ID, b.ID))
}
