package ledger

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// ErrOvertaken means that somebody else wrote the case since it was read, so its holder must stop.
var ErrOvertaken = errors.New("the case was changed by another runner")

const (
	maxCommitTries = 8
	// retiredWatchLife is how long the note that a subject has gone is kept.
	retiredWatchLife = resource.Day
	commandLife      = 30 * resource.Day
)

// Tx is one all-or-nothing change. Whatever is read through it and then modified is written back, on condition that
// nobody else has written it meanwhile.
type Tx struct {
	ctx   context.Context
	store Store
	open  []*document
}

type document struct {
	item  Item
	value any
	// unwritten is the encoding of a record that does not exist yet, so that merely reading one creates nothing.
	unwritten []byte
}

func (l *Ledger) begin(ctx context.Context) *Tx { return &Tx{ctx: ctx, store: l.store} }

// Update runs change and commits what it modified. After a conflict it runs change again on fresh records, so change
// must have no other effects.
func (l *Ledger) Update(ctx context.Context, change func(*Tx) error) error {
	return l.retry(ctx, change, nil)
}

// View is Update for a function that only reads. Nothing is encoded or written.
func (l *Ledger) View(ctx context.Context, read func(*Tx) error) error { return read(l.begin(ctx)) }

// Save writes a case that the caller has read and modified, together with what the function also changes. It fails with
// ErrOvertaken if the case is no longer as it was read.
func (l *Ledger) Save(ctx context.Context, c *casefile.Case, also func(*Tx) error) error {
	key := Key{cases, string(c.ID)}
	return l.retry(ctx, func(tx *Tx) error {
		tx.open = append(tx.open, &document{item: Item{Key: key, Revision: c.Revision}, value: c})
		if also == nil {
			return nil
		}
		return also(tx)
	}, func() error {
		stored, err := l.store.Get(ctx, key)
		if err == nil && stored.Revision != c.Revision {
			return ErrOvertaken
		}
		return err
	})
}

func (l *Ledger) retry(ctx context.Context, change func(*Tx) error, afterConflict func() error) error {
	for try := 1; ; try++ {
		tx := l.begin(ctx)
		if err := change(tx); err != nil {
			return err
		}
		err := tx.commit()
		if !errors.Is(err, ErrConflict) || try == maxCommitTries {
			return err
		}
		if afterConflict != nil {
			if err := afterConflict(); err != nil {
				return err
			}
		}
		if l.Backoff != nil {
			l.Backoff(ctx, try+1)
		}
	}
}

// Delay is how long to wait before the nth try: from 10 ms, doubling, and spread by the clock so that writers who
// collided once do not collide again. All tries together wait under 2 seconds.
func Delay(nth int, now time.Time) time.Duration {
	least := 10 * time.Millisecond << (nth - 2)
	return least + time.Duration(now.Nanosecond())%(least/2)
}

func (tx *Tx) commit() error {
	var items []Item
	var written []*casefile.Case
	for _, doc := range tx.open {
		body, err := json.Marshal(doc.value)
		if err != nil {
			return fmt.Errorf("encoding ledger item %s/%s: %w", doc.item.Partition, doc.item.Sort, err)
		}
		if bytes.Equal(body, doc.item.Body) || bytes.Equal(body, doc.unwritten) {
			continue
		}
		item := Item{Key: doc.item.Key, Revision: doc.item.Revision, Body: body}
		switch value := doc.value.(type) {
		case *casefile.Case:
			item.DueAt = value.DueAt
			written = append(written, value)
		case *casefile.Watch:
			item.Flagged = value.NeedsAttention()
			if value.Retired {
				item.ExpiresAt = value.LookedAt.Add(retiredWatchLife)
			}
		case *casefile.IdleRecord:
			item.ExpiresAt = idleExpiry(value)
		case *casefile.HeldNotice:
			item.DueAt = value.DueAt
		case *casefile.RoutineTurn:
			item.ExpiresAt = value.NextAt.Add(heldLife)
		case *unsent:
			value.schedule(&item)
		case *Incident:
			value.schedule(&item)
		case *receipt:
			item.ExpiresAt = value.At.Add(commandLife)
		}
		items = append(items, item)
	}
	if len(items) == 0 {
		return nil
	}
	if err := tx.store.Commit(tx.ctx, items...); err != nil {
		return fmt.Errorf("writing the ledger: %w", err)
	}
	for _, c := range written {
		c.Revision++
	}
	return nil
}

// load returns the transaction's copy of a record, which is blank if none is stored.
func load[T any](tx *Tx, key Key, blank T) (*T, int64, error) {
	for _, doc := range tx.open {
		if value, ok := doc.value.(*T); ok && doc.item.Key == key {
			return value, doc.item.Revision, nil
		}
	}
	item, err := tx.store.Get(tx.ctx, key)
	if err != nil {
		return nil, 0, fmt.Errorf("reading the ledger: %w", err)
	}
	doc := &document{item: item, value: &blank}
	if item.Revision == 0 {
		doc.unwritten, err = json.Marshal(doc.value)
	} else {
		err = decode(item, &blank)
	}
	if err != nil {
		return nil, 0, err
	}
	tx.open = append(tx.open, doc)
	return &blank, item.Revision, nil
}

// Case reads a case.
func (tx *Tx) Case(id casefile.ID) (*casefile.Case, error) {
	c, revision, err := load(tx, Key{cases, string(id)}, casefile.Case{})
	if err != nil {
		return nil, err
	}
	if c.ID == "" {
		return nil, fmt.Errorf("%w: %s", ErrNoCase, id)
	}
	c.Revision = revision
	return c, nil
}

// Create adds a new case.
func (tx *Tx) Create(c *casefile.Case) {
	tx.open = append(tx.open, &document{item: Item{Key: Key{cases, string(c.ID)}}, value: c})
}

// Record reads what is known of a resource.
func (tx *Tx) Record(id resource.ID) (*casefile.Record, error) {
	record, _, err := load(tx, Key{records, string(id)}, casefile.Record{Format: casefile.Format, Resource: id})
	return record, err
}

// Watch reads when a subject is next looked at.
func (tx *Tx) Watch(subject resource.ID) (*casefile.Watch, error) {
	watch, _, err := load(tx, Key{watches, string(subject)}, casefile.Watch{Format: casefile.Format, Subject: subject})
	return watch, err
}

// Fleet reads the state that all cases share.
func (tx *Tx) Fleet() (*casefile.Fleet, error) {
	fleet, _, err := load(tx, Key{fleets, "state"}, casefile.Fleet{Format: casefile.Format})
	return fleet, err
}
