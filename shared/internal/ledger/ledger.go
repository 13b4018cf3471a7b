package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/resource"
)

// The partitions of the table.
const (
	cases    = "case"
	records  = "resource"
	watches  = "watch"
	fleets   = "fleet"
	caches   = "cache"
	commands = "command"
)

// Errors of reading.
var (
	ErrNoCase = errors.New("no such case")
	// ErrFormat is a record written by a later version. It is left exactly as it is.
	ErrFormat = errors.New("the record has a format that this version does not know")
)

// Ledger reads and writes burstguard's records.
type Ledger struct {
	store Store
}

// New returns the ledger kept in store.
func New(store Store) *Ledger { return &Ledger{store} }

// Case reads one case.
func (l *Ledger) Case(ctx context.Context, id casefile.ID) (*casefile.Case, error) {
	return l.begin(ctx).Case(id)
}

// Record reads what is known of a resource, which may be nothing.
func (l *Ledger) Record(ctx context.Context, id resource.ID) (*casefile.Record, error) {
	return l.begin(ctx).Record(id)
}

// Fleet reads the state that all cases share.
func (l *Ledger) Fleet(ctx context.Context) (*casefile.Fleet, error) { return l.begin(ctx).Fleet() }

// Cases lists every case that this version can read, oldest first.
func (l *Ledger) Cases(ctx context.Context) ([]*casefile.Case, error) {
	all, err := list[casefile.Case](ctx, l.store, cases)
	slices.SortStableFunc(all, func(a, b *casefile.Case) int { return cmp.Or(a.OpenedAt.Compare(b.OpenedAt), cmp.Compare(a.ID, b.ID)) })
	return all, err
}

// Records lists what is known of every resource that has had a case.
func (l *Ledger) Records(ctx context.Context) ([]*casefile.Record, error) {
	return list[casefile.Record](ctx, l.store, records)
}

// Watches lists patrol's schedule.
func (l *Ledger) Watches(ctx context.Context) ([]*casefile.Watch, error) {
	return list[casefile.Watch](ctx, l.store, watches)
}

// DueCases lists the cases that may need an execution. The index lags, so read each before acting on it.
func (l *Ledger) DueCases(ctx context.Context, now time.Time) ([]casefile.ID, error) {
	keys, err := l.store.Due(ctx, now)
	if err != nil {
		return nil, fmt.Errorf("listing due cases: %w", err)
	}
	var ids []casefile.ID
	for _, key := range keys {
		if key.Partition == cases {
			ids = append(ids, casefile.ID(key.Sort))
		}
	}
	return ids, nil
}

func list[T any](ctx context.Context, store Store, partition string) ([]*T, error) {
	items, err := store.List(ctx, partition)
	if err != nil {
		return nil, fmt.Errorf("listing the ledger's %s records: %w", partition, err)
	}
	values := make([]*T, 0, len(items))
	for _, item := range items {
		value := new(T)
		switch err := decode(item, value); {
		case err == nil:
			values = append(values, value)
		case !errors.Is(err, ErrFormat):
			return nil, err
		}
	}
	return values, nil
}

// decode checks the version on its own first, because a later format may give a known field another type.
func decode[T any](item Item, into *T) error {
	var header struct {
		Format int `json:"format"`
	}
	err := json.Unmarshal(item.Body, &header)
	if err == nil && header.Format != casefile.Format {
		err = fmt.Errorf("%w: %d", ErrFormat, header.Format)
	}
	if err == nil {
		err = json.Unmarshal(item.Body, into)
	}
	if err != nil {
		return fmt.Errorf("reading ledger item %s/%s: %w", item.Partition, item.Sort, err)
	}
	return nil
}
