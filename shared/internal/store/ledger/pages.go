package ledger

import (
	"context"
	"errors"
	"fmt"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// ErrTooMany is a listing that was given up, since it has more than the caller would hold.
var ErrTooMany = errors.New("there are too many to hold at once")

// Watch reads one subject's watch, which may be blank.
func (l *Ledger) Watch(ctx context.Context, subject resource.ID) (*casefile.Watch, error) {
	return l.begin(ctx).Watch(subject)
}

// WatchesAfter lists up to limit watches that follow a key. Next is the key to go on from, and is empty at the end.
func (l *Ledger) WatchesAfter(
	ctx context.Context, after string, limit int,
) (page []*casefile.Watch, next string, err error) {
	return listAfter[casefile.Watch](ctx, l, watches, after, limit)
}

// RecordsAfter is WatchesAfter for what is known of the resources that have had a case.
func (l *Ledger) RecordsAfter(
	ctx context.Context, after string, limit int,
) (page []*casefile.Record, next string, err error) {
	return listAfter[casefile.Record](ctx, l, records, after, limit)
}

func listAfter[T any](ctx context.Context, l *Ledger, partition, after string, limit int) ([]*T, string, error) {
	items, next, err := l.page(ctx, partition, after, limit)
	if err != nil {
		return nil, "", err
	}
	values, err := readEach(items, decodeNew[T])
	return values, next, err
}

func (l *Ledger) page(ctx context.Context, partition, after string, limit int) (items []Item, next string, err error) {
	items, err = l.store.Page(ctx, partition, after, limit)
	if err != nil {
		return nil, "", fmt.Errorf("listing the ledger's %s records: %w", partition, err)
	}
	if len(items) == limit {
		next = items[limit-1].Sort
	}
	return items, next, nil
}

// FlaggedSubjects lists the subjects whose watches need attention. The index lags, so it may miss the latest write.
func (l *Ledger) FlaggedSubjects(ctx context.Context) ([]resource.ID, error) {
	keys, err := l.store.Flagged(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing the watches that need attention: %w", err)
	}
	subjects := make([]resource.ID, len(keys))
	for i, key := range keys {
		subjects[i] = resource.ID(key.Sort)
	}
	return subjects, nil
}

// FlagWatches flags those in a page of watches that need attention and were written by a version that sets no flags.
// It changes no body. Next is as in WatchesAfter.
func (l *Ledger) FlagWatches(ctx context.Context, after string, limit int) (next string, err error) {
	items, next, err := l.page(ctx, watches, after, limit)
	if err != nil {
		return "", err
	}
	for _, item := range items {
		var watch casefile.Watch
		if item.Flagged || decode(item, &watch) != nil || !watch.NeedsAttention() {
			continue
		}
		item.Flagged = true
		// Whoever wrote it meanwhile has set the flag.
		if err := l.store.Commit(ctx, item); err != nil && !errors.Is(err, ErrConflict) {
			return "", fmt.Errorf("flagging the watch of %s: %w", item.Sort, err)
		}
	}
	return next, nil
}
