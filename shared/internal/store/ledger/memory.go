package ledger

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"
)

// maxItemBytes is DynamoDB's limit, enforced here so that the simulator cannot store what the table would refuse.
const maxItemBytes = 400 << 10

// Memory is a Store in memory, for the simulator and for commands that run without a stack. The zero value is empty.
type Memory struct {
	mu         sync.Mutex
	partitions map[string]map[string]Item
	due        map[Key]time.Time
	flagged    map[Key]bool
}

// Get implements Store.
func (m *Memory) Get(_ context.Context, key Key) (Item, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	item := m.partitions[key.Partition][key.Sort]
	item.Key = key
	return item, nil
}

// List implements Store.
func (m *Memory) List(_ context.Context, partition string) ([]Item, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var items []Item
	for _, item := range m.partitions[partition] {
		items = append(items, item)
	}
	slices.SortFunc(items, func(a, b Item) int { return cmp.Compare(a.Sort, b.Sort) })
	return items, nil
}

// Page implements Store.
func (m *Memory) Page(_ context.Context, partition, after string, limit int) ([]Item, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var sorts []string
	for sort := range m.partitions[partition] {
		if sort > after {
			sorts = append(sorts, sort)
		}
	}
	slices.Sort(sorts)
	items := make([]Item, min(limit, len(sorts)))
	for i := range items {
		items[i] = m.partitions[partition][sorts[i]]
	}
	return items, nil
}

// Flagged implements Store.
func (m *Memory) Flagged(context.Context) ([]Key, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.SortedFunc(maps.Keys(m.flagged), Key.compare), nil
}

// Due implements Store.
func (m *Memory) Due(_ context.Context, now time.Time) ([]Key, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var keys []Key
	for key, at := range m.due {
		if !at.After(now) {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, func(a, b Key) int {
		return cmp.Or(m.due[a].Compare(m.due[b]), cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.Sort, b.Sort))
	})
	return keys, nil
}

// Commit implements Store.
func (m *Memory) Commit(_ context.Context, items ...Item) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, item := range items {
		if len(item.Body) > maxItemBytes {
			return fmt.Errorf("ledger item %s/%s has %d bytes, over the limit of %d",
				item.Partition, item.Sort, len(item.Body), maxItemBytes)
		}
		if m.partitions[item.Partition][item.Sort].Revision != item.Revision {
			return ErrConflict
		}
	}
	for _, item := range items {
		m.put(item)
	}
	return nil
}

func (m *Memory) put(item Item) {
	if m.partitions == nil {
		m.partitions, m.due, m.flagged = map[string]map[string]Item{}, map[Key]time.Time{}, map[Key]bool{}
	}
	if m.partitions[item.Partition] == nil {
		m.partitions[item.Partition] = map[string]Item{}
	}
	item.Revision++
	item.DueAt, item.ExpiresAt = item.DueAt.Truncate(time.Second), item.ExpiresAt.Truncate(time.Second)
	m.partitions[item.Partition][item.Sort] = item
	if item.Flagged {
		m.flagged[item.Key] = true
	} else {
		delete(m.flagged, item.Key)
	}
	if item.DueAt.IsZero() {
		delete(m.due, item.Key)
	} else {
		m.due[item.Key] = item.DueAt
	}
}
