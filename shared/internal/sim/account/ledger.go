package account

import (
	"context"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/settings"
)

// DynamoDB's limits on one transaction.
const (
	maxTransactionItems = 100
	maxTransactionBytes = 4 << 20
)

var (
	tableARN = []string{Stack.ARN("dynamodb", "table/"+Stack.Table())}
	indexARN = []string{tableARN[0] + "/index/" + settings.DueIndex}
)

// Ledger returns the table itself, with no rights, faults or hooks in the way.
func (a *Account) Ledger() ledger.Store { return &a.table }

// Store returns the table as a function sees it.
func (a *Account) Store(function settings.Function) ledger.Store { return store{&client{a, function}} }

type store struct{ c *client }

func checkKey(key ledger.Key) error {
	if key.Partition == "" || key.Sort == "" || len(key.Partition) > 2048 || len(key.Sort) > 1024 {
		return refuse("ValidationException", "A key attribute is empty or too long: %q, %q", key.Partition, key.Sort)
	}
	return nil
}

func (s store) Get(ctx context.Context, key ledger.Key) (ledger.Item, error) {
	r := &request{action: "dynamodb:GetItem", arns: tableARN, detail: key.Partition}
	return call(ctx, s.c, r, func() (ledger.Item, error) {
		if err := checkKey(key); err != nil {
			return ledger.Item{}, err
		}
		item, err := s.c.table.Get(ctx, key)
		s.c.Meter.readItems(item)
		return item, err
	})
}

func (s store) List(ctx context.Context, partition string) ([]ledger.Item, error) {
	r := &request{action: "dynamodb:Query", arns: tableARN, detail: partition}
	return call(ctx, s.c, r, func() ([]ledger.Item, error) {
		items, err := s.c.table.List(ctx, partition)
		s.c.Meter.readItems(items...)
		return items, err
	})
}

func (s store) Page(ctx context.Context, partition, after string, limit int) ([]ledger.Item, error) {
	r := &request{action: "dynamodb:Query", arns: tableARN, detail: partition}
	return call(ctx, s.c, r, func() ([]ledger.Item, error) {
		items, err := s.c.table.Page(ctx, partition, after, limit)
		s.c.Meter.readItems(items...)
		return items, err
	})
}

func (s store) Flagged(ctx context.Context) ([]ledger.Key, error) {
	r := &request{action: "dynamodb:Query", arns: indexARN, detail: settings.DueIndex}
	return call(ctx, s.c, r, func() ([]ledger.Key, error) {
		keys, err := s.c.table.Flagged(ctx)
		s.c.Meter.readIndex(keys)
		return keys, err
	})
}

func (s store) Due(ctx context.Context, now time.Time) ([]ledger.Key, error) {
	r := &request{action: "dynamodb:Query", arns: indexARN, detail: settings.DueIndex}
	return call(ctx, s.c, r, func() ([]ledger.Key, error) {
		keys, err := s.c.table.Due(ctx, now)
		s.c.Meter.readIndex(keys)
		return keys, err
	})
}

// Commit is authorised as PutItem, as a transaction of puts is.
func (s store) Commit(ctx context.Context, items ...ledger.Item) error {
	r := &request{action: "dynamodb:PutItem", arns: tableARN}
	if len(items) > 0 {
		r.detail = items[0].Partition
	}
	_, err := call(ctx, s.c, r, func() (done struct{}, err error) {
		size := 0
		for i, item := range items {
			if err := checkKey(item.Key); err != nil {
				return done, err
			}
			if slices.ContainsFunc(items[:i], func(earlier ledger.Item) bool { return earlier.Key == item.Key }) {
				return done, refuse("ValidationException",
					"Transaction request cannot include multiple operations on one item")
			}
			size += len(item.Body)
			if stored, _ := s.c.table.Get(ctx, item.Key); stored.Flagged != item.Flagged {
				s.c.Meter.used.LedgerWriteUnits++ // it enters or leaves the index
			}
		}
		if len(items) > maxTransactionItems || size > maxTransactionBytes {
			return done, refuse("ValidationException", "A transaction takes at most %d items and 4 MB",
				maxTransactionItems)
		}
		s.c.Meter.writeItems(items)
		return done, s.c.table.Commit(ctx, items...)
	})
	return err
}
