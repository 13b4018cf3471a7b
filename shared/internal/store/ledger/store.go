// Package ledger is burstguard's memory: cases, what is known of each resource, locks, budgets and caches.
package ledger

import (
	"cmp"
	"context"
	"errors"
	"time"
)

// ErrConflict means that a commit changed nothing because an item was not at the expected revision.
var ErrConflict = errors.New("ledger item changed since it was read")

// Key addresses an item.
type Key struct {
	Partition string
	Sort      string
}

func (k Key) compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Partition, other.Partition), cmp.Compare(k.Sort, other.Sort))
}

// Item is one stored record.
type Item struct {
	Key
	// Revision counts the item's writes. It is zero for an item that does not exist.
	Revision int64
	Body     []byte // JSON, except in a history
	// DueAt, if set, lists the item in Due. It is kept to the second.
	DueAt time.Time
	// Flagged lists the item in Flagged. An item with a DueAt cannot have it, since the two share an index.
	Flagged bool
	// ExpiresAt, if set, lets the store drop the item some time afterwards. It is kept to the second.
	ExpiresAt time.Time
}

// Store is a table of items with optimistic, all-or-nothing writes. Reads are strongly consistent, except Due and
// Flagged.
type Store interface {
	// Get returns the item, with revision zero if there is none.
	Get(ctx context.Context, key Key) (Item, error)
	// List returns a partition's items in sort order.
	List(ctx context.Context, partition string) ([]Item, error)
	// Page is List for the first limit items whose sort keys follow after. It returns fewer only at the end.
	Page(ctx context.Context, partition, after string, limit int) ([]Item, error)
	// Flagged returns the keys of the flagged items, in order. It may lag behind writes.
	Flagged(ctx context.Context) ([]Key, error)
	// Due returns the keys of items with a DueAt no later than now, earliest first. It may lag behind writes.
	Due(ctx context.Context, now time.Time) ([]Key, error)
	// Commit stores every item at its Revision plus one, or none and ErrConflict if any is not at its Revision.
	Commit(ctx context.Context, items ...Item) error
}
