package ledger

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/casefile"
	"github.com/burstguard/burstguard/shared/internal/resource"
)

const (
	// suspectLife clears away the clock of a resource that vanished unseen. Losing a live one only restarts it.
	suspectLife = 400 * resource.Day
	// maxCommitItems is DynamoDB's limit on a transaction.
	maxCommitItems = 100
)

func suspectsOf(kind resource.Kind) string { return "suspect/" + string(kind) }

func suspectExpiry(s *casefile.Suspect) time.Time {
	if s.Blank() {
		return s.ChangedAt.Add(resource.Day)
	}
	return slices.MaxFunc([]time.Time{s.ChangedAt, s.DeleteAfter}, time.Time.Compare).Add(suspectLife)
}

// Suspect reads a resource's idle clock, which may be blank.
func (tx *Tx) Suspect(id resource.ID) (*casefile.Suspect, error) {
	s, _, err := load(tx, Key{suspectsOf(id.Kind()), string(id)}, casefile.Suspect{Format: casefile.Format, Resource: id})
	return s, err
}

// Suspect reads a resource's idle clock, which may be blank.
func (l *Ledger) Suspect(ctx context.Context, id resource.ID) (*casefile.Suspect, error) {
	return l.begin(ctx).Suspect(id)
}

// Sweeps reads what the last sweep left.
func (tx *Tx) Sweeps() (*casefile.Sweeps, error) {
	s, _, err := load(tx, Key{fleets, "sweeps"}, casefile.Sweeps{Format: casefile.Format})
	return s, err
}

// Suspects reads every clock of one kind, for SaveSuspects to write back.
func (l *Ledger) Suspects(ctx context.Context, kind resource.Kind) (map[resource.ID]*casefile.Suspect, error) {
	items, err := l.store.List(ctx, suspectsOf(kind))
	if err != nil {
		return nil, fmt.Errorf("listing the idle clocks of each %s: %w", kind, err)
	}
	suspects := make(map[resource.ID]*casefile.Suspect, len(items))
	for i, item := range items {
		s := &casefile.Suspect{Revision: item.Revision}
		if err := decode(item, s); err != nil {
			return nil, err
		}
		suspects[s.Resource], items[i] = s, Item{} // so that a large partition is not held twice
	}
	return suspects, nil
}

// SaveSuspects writes clocks in batches, each on condition that nobody has written it since it was read.
func (l *Ledger) SaveSuspects(ctx context.Context, now time.Time, suspects []*casefile.Suspect) error {
	for batch := range slices.Chunk(suspects, maxCommitItems) {
		items := make([]Item, len(batch))
		for i, s := range batch {
			s.ChangedAt = now
			body, err := json.Marshal(s)
			if err != nil {
				return fmt.Errorf("encoding the idle clock of %s: %w", s.Resource, err)
			}
			items[i] = Item{Key: Key{suspectsOf(s.Resource.Kind()), string(s.Resource)}, Revision: s.Revision, Body: body, ExpiresAt: suspectExpiry(s)}
		}
		if err := l.store.Commit(ctx, items...); err != nil {
			return fmt.Errorf("writing idle clocks: %w", err)
		}
		for _, s := range batch {
			s.Revision++
		}
	}
	return nil
}
