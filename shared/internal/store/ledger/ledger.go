package ledger

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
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
	// Backoff, if set, waits before a transaction that met a conflict is tried for the nth time.
	Backoff func(ctx context.Context, nth int)

	store Store
	// listedWatches is the last listing by subject, since few watches change from one patrol to the next.
	listedWatches atomic.Pointer[map[string]listedWatch]
}

type listedWatch struct {
	body  []byte
	watch *casefile.Watch
}

// New returns the ledger kept in store.
func New(store Store) *Ledger { return &Ledger{store: store} }

// Table returns the store, for what is kept beside the ledger's records.
func (l *Ledger) Table() Store { return l.store }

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
	slices.SortStableFunc(all, oldestFirst)
	return all, err
}

// Records lists what is known of every resource that has had a case.
func (l *Ledger) Records(ctx context.Context) ([]*casefile.Record, error) {
	return list[casefile.Record](ctx, l.store, records)
}

// Watches lists patrol's schedule. Listings share the watches, so change one only through a Tx.
func (l *Ledger) Watches(ctx context.Context) ([]*casefile.Watch, error) {
	return l.WatchesUpTo(ctx, math.MaxInt32)
}

// WatchesUpTo is Watches, but fails with ErrTooMany rather than read more than most.
func (l *Ledger) WatchesUpTo(ctx context.Context, most int) ([]*casefile.Watch, error) {
	items, next, err := l.page(ctx, watches, "", most)
	if err != nil {
		return nil, err
	}
	if next != "" {
		return nil, ErrTooMany
	}
	var earlier map[string]listedWatch
	if last := l.listedWatches.Load(); last != nil {
		earlier = *last
	}
	listed := make(map[string]listedWatch, len(earlier))
	defer l.listedWatches.Store(&listed)
	return readEach(items, func(item Item) (*casefile.Watch, error) {
		known := earlier[item.Sort]
		if known.watch == nil || !bytes.Equal(known.body, item.Body) {
			known = listedWatch{item.Body, &casefile.Watch{}}
			if err := decode(item, known.watch); err != nil {
				return nil, err
			}
		}
		listed[item.Sort] = known
		return known.watch, nil
	})
}

// Due is what has come due. The index lags, so read each before acting on it.
type Due struct {
	// Cases may need an execution, and Batches may have notices to send.
	Cases   []casefile.ID
	Batches []BatchID
	// Events are the ids of those that the bus has not taken.
	Events []string
}

// Due lists all that is due in one read, earliest first.
func (l *Ledger) Due(ctx context.Context, now time.Time) (Due, error) {
	keys, err := l.store.Due(ctx, now)
	if err != nil {
		return Due{}, fmt.Errorf("listing due cases: %w", err)
	}
	var due Due
	for _, key := range keys {
		switch {
		case key.Partition == cases:
			due.Cases = append(due.Cases, casefile.ID(key.Sort))
		case key.Partition == unsentEvents:
			due.Events = append(due.Events, key.Sort)
		case strings.HasPrefix(key.Partition, batchPrefix):
			due.Batches = append(due.Batches, BatchID(key.Partition))
		}
	}
	due.Batches = slices.Compact(due.Batches) // the notices of a batch are due together
	return due, nil
}

// DueCases is Due for cases alone.
func (l *Ledger) DueCases(ctx context.Context, now time.Time) ([]casefile.ID, error) {
	due, err := l.Due(ctx, now)
	return due.Cases, err
}

func list[T any](ctx context.Context, store Store, partition string) ([]*T, error) {
	return listWith(ctx, store, partition, decodeNew[T])
}

func listWith[T any](ctx context.Context, store Store, partition string, read func(Item) (*T, error)) ([]*T, error) {
	items, err := store.List(ctx, partition)
	if err != nil {
		return nil, fmt.Errorf("listing the ledger's %s records: %w", partition, err)
	}
	return readEach(items, read)
}

func decodeNew[T any](item Item) (*T, error) {
	value := new(T)
	return value, decode(item, value)
}

// readEach leaves out the items of a later format.
func readEach[T any](items []Item, read func(Item) (*T, error)) ([]*T, error) {
	values := make([]*T, 0, len(items))
	for _, item := range items {
		switch value, err := read(item); {
		case err == nil:
			values = append(values, value)
		case !errors.Is(err, ErrFormat):
			return nil, err
		}
	}
	return values, nil
}

// ownFormat is how this version's records begin. They are decoded once, without a separate check of the version.
var ownFormat = fmt.Appendf(nil, `{"format":%d,`, casefile.Format)

func decode[T any](item Item, into *T) error {
	switch any(into).(type) {
	case *casefile.Case, *casefile.Record, *casefile.Fleet, *casefile.Watch:
		return decodeOften(item, into)
	}
	return decodeJSON(item, into)
}

// decodeJSON checks the version on its own first, because a later format may give a known field another type.
func decodeJSON[T any](item Item, into *T) (err error) {
	if !bytes.HasPrefix(item.Body, ownFormat) {
		var header struct {
			Format int `json:"format"`
		}
		err = json.Unmarshal(item.Body, &header)
		if err == nil && header.Format != casefile.Format {
			err = fmt.Errorf("%w: %d", ErrFormat, header.Format)
		}
	}
	if err == nil {
		err = json.Unmarshal(item.Body, into)
	}
	if err != nil {
		return fmt.Errorf("reading ledger item %s/%s: %w", item.Partition, item.Sort, err)
	}
	return nil
}
