package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

const (
	cursors      = "cursor"
	rosterPrefix = "roster/"
	// rosterLife outlasts the longest pass.
	rosterLife = 3 * resource.Day
)

// Cursor reads how far a duty has got. One that cannot be understood is blank, and the next save replaces it.
func (l *Ledger) Cursor(ctx context.Context, duty casefile.Duty) (*casefile.Cursor, error) {
	item, err := l.store.Get(ctx, Key{cursors, string(duty)})
	if err != nil {
		return nil, fmt.Errorf("reading the cursor of patrol's %s: %w", duty, err)
	}
	cursor := &casefile.Cursor{}
	if decode(item, cursor) != nil {
		cursor = &casefile.Cursor{}
	}
	cursor.Format, cursor.Duty, cursor.Revision = casefile.Format, duty, item.Revision
	return cursor, nil
}

// SaveCursor fails with ErrConflict if somebody else has written the cursor since it was read.
func (l *Ledger) SaveCursor(ctx context.Context, cursor *casefile.Cursor) error {
	body, err := json.Marshal(cursor)
	if err == nil {
		err = l.store.Commit(ctx, Item{Key: Key{cursors, string(cursor.Duty)}, Revision: cursor.Revision, Body: body})
	}
	if err != nil {
		return fmt.Errorf("saving the cursor of patrol's %s: %w", cursor.Duty, err)
	}
	cursor.Revision++
	return nil
}

// Slice is some of a roster's subjects. A roster is walked in the order of the keys.
type Slice struct {
	Key      string        `json:"-"`
	Format   int           `json:"format"`
	Subjects []resource.ID `json:"subjects"`
}

// AddSlice adds to a roster. A slice that is there already, from a worker that then crashed, stays as it is.
func (l *Ledger) AddSlice(ctx context.Context, roster string, slice Slice, now time.Time) error {
	slice.Format = casefile.Format
	body, err := json.Marshal(slice)
	if err != nil {
		return err
	}
	item := Item{Key: Key{rosterPrefix + roster, slice.Key}, Body: body, ExpiresAt: now.Add(rosterLife)}
	if err := l.store.Commit(ctx, item); err != nil && !errors.Is(err, ErrConflict) {
		return fmt.Errorf("writing patrol's roster: %w", err)
	}
	return nil
}

// Slices reads up to limit slices that follow a key. One that cannot be understood has no subjects.
func (l *Ledger) Slices(ctx context.Context, roster, after string, limit int) ([]Slice, error) {
	items, err := l.store.Page(ctx, rosterPrefix+roster, after, limit)
	if err != nil {
		return nil, fmt.Errorf("reading patrol's roster: %w", err)
	}
	found := make([]Slice, len(items))
	for i, item := range items {
		if decode(item, &found[i]) != nil {
			found[i] = Slice{}
		}
		found[i].Key = item.Sort
	}
	return found, nil
}
