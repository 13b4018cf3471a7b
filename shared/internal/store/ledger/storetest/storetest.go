// Package storetest holds the contract that every ledger.Store keeps.
package storetest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/burstguard/burstguard/shared/internal/store/ledger"
)

var noon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

// Run checks the contract. Each call of open returns an empty store.
func Run(t *testing.T, open func(*testing.T) ledger.Store) {
	for _, clause := range []struct {
		name  string
		check func(*testing.T, ledger.Store)
	}{
		{"an absent item has revision zero", absent},
		{"an item comes back as written, to the second", roundTrip},
		{"a body that is not text comes back as written", binaryBody},
		{"a write at another revision conflicts", conflicts},
		{"a commit is all or nothing", atomic},
		{"a partition is listed in order across pages", listed},
		{"a page follows its key, and is short only at the end", paged},
		{"a flagged item is listed as such, and is never due", flagged},
		{"due items come earliest first", due},
		{"an oversized item is an error but no conflict", oversized},
	} {
		t.Run(clause.name, func(t *testing.T) { clause.check(t, open(t)) })
	}
}

func item(partition, sort string, revision int64, body string) ledger.Item {
	return ledger.Item{Key: ledger.Key{Partition: partition, Sort: sort}, Revision: revision, Body: []byte(body)}
}

func binaryBody(t *testing.T, store ledger.Store) {
	written := item("history/i-1", "base/0", 0, "\xff\x01\x00\x80")
	commit(t, store, written)
	written.Revision++
	wantStored(t, store, written)
}

func commit(t *testing.T, store ledger.Store, items ...ledger.Item) {
	t.Helper()
	if err := store.Commit(t.Context(), items...); err != nil {
		t.Fatal(err)
	}
}

func wantConflict(t *testing.T, store ledger.Store, items ...ledger.Item) {
	t.Helper()
	if err := store.Commit(t.Context(), items...); !errors.Is(err, ledger.ErrConflict) {
		t.Errorf("Commit = %v, want ErrConflict", err)
	}
}

func wantStored(t *testing.T, store ledger.Store, want ledger.Item) {
	t.Helper()
	got, err := store.Get(t.Context(), want.Key)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("Get (-want +got):\n%s", diff)
	}
}

func absent(t *testing.T, store ledger.Store) {
	commit(t, store)
	wantStored(t, store, ledger.Item{Key: ledger.Key{Partition: "case", Sort: "none"}})
	if items, err := store.List(t.Context(), "case"); err != nil || len(items) != 0 {
		t.Errorf("List = %v, %v, want nothing", items, err)
	}
}

func roundTrip(t *testing.T, store ledger.Store) {
	written := item("case", "a#1", 0, `{"reason":"größer ≥ 2"}`)
	written.DueAt, written.ExpiresAt = noon.Add(900*time.Millisecond), noon.Add(time.Hour+time.Nanosecond)
	commit(t, store, written)
	written.Revision, written.DueAt, written.ExpiresAt = 1, noon, noon.Add(time.Hour)
	wantStored(t, store, written)

	commit(t, store, item("case", "a#1", 1, `{}`))
	wantStored(t, store, item("case", "a#1", 2, `{}`))
}

func conflicts(t *testing.T, store ledger.Store) {
	wantConflict(t, store, item("lock", "a", 1, `"never created"`))
	commit(t, store, item("lock", "a", 0, `"first"`))
	wantConflict(t, store, item("lock", "a", 0, `"first"`))
	commit(t, store, item("lock", "a", 1, `"second"`))
	wantConflict(t, store, item("lock", "a", 1, `"behind"`))
	wantConflict(t, store, item("lock", "a", 3, `"ahead"`))
	wantStored(t, store, item("lock", "a", 2, `"second"`))
}

func atomic(t *testing.T, store ledger.Store) {
	commit(t, store, item("lock", "a", 0, `1`), item("budget", "b", 0, `1`))
	fresh := item("case", "c", 0, `2`)
	wantConflict(t, store, fresh, item("lock", "a", 1, `2`), item("budget", "b", 0, `2`))
	wantStored(t, store, ledger.Item{Key: fresh.Key})
	wantStored(t, store, item("lock", "a", 1, `1`))

	commit(t, store, fresh, item("lock", "a", 1, `2`), item("budget", "b", 1, `2`))
	wantStored(t, store, item("case", "c", 1, `2`))
	wantStored(t, store, item("budget", "b", 2, `2`))
}

func listed(t *testing.T, store ledger.Store) {
	// DynamoDB ends a page at 1 MB.
	body := `"` + strings.Repeat("x", 300<<10) + `"`
	for _, sort := range []string{"b", "10", "a", "Z", "2", "a#1"} {
		commit(t, store, item("case", sort, 0, body))
	}
	commit(t, store, item("cases", "other", 0, `{}`))

	items, err := store.List(t.Context(), "case")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, found := range items {
		got = append(got, found.Sort)
		if found.Revision != 1 || string(found.Body) != body {
			t.Errorf("%s has revision %d and %d bytes, want 1 and %d",
				found.Sort, found.Revision, len(found.Body), len(body))
		}
	}
	if want := []string{"10", "2", "Z", "a", "a#1", "b"}; !slices.Equal(got, want) {
		t.Errorf("List = %v, want %v", got, want)
	}
}

func due(t *testing.T, store ledger.Store) {
	for i, wait := range []time.Duration{0, time.Second, -time.Hour, 0, -time.Minute} {
		timed := item("case", fmt.Sprint(i), 0, `{}`)
		timed.DueAt = noon.Add(wait)
		commit(t, store, timed)
	}
	commit(t, store, item("case", "never", 0, `{}`), item("case", "4", 1, `"no longer due"`))

	got, err := store.Due(t.Context(), noon.Add(time.Second/2))
	if err != nil {
		t.Fatal(err)
	}
	want := []ledger.Key{{Partition: "case", Sort: "2"}, {Partition: "case", Sort: "0"}, {Partition: "case", Sort: "3"}}
	if !slices.Equal(got, want) {
		t.Errorf("Due = %v, want %v", got, want)
	}
}

func oversized(t *testing.T, store ledger.Store) {
	large := item("case", "large", 0, `"`+strings.Repeat("x", 410<<10)+`"`)
	if err := store.Commit(t.Context(), large); err == nil || errors.Is(err, ledger.ErrConflict) {
		t.Errorf("Commit = %v, want an error other than ErrConflict", err)
	}
	wantStored(t, store, ledger.Item{Key: large.Key})
}

func paged(t *testing.T, store ledger.Store) {
	body := `"` + strings.Repeat("x", 300<<10) + `"` // DynamoDB ends a page at 1 MB
	for _, sort := range strings.Fields("g a f b e c d") {
		commit(t, store, item("watch", sort, 0, body))
	}
	for after, want := range map[string]string{"": "abcde", "a": "bcdef", "dd": "efg", "g": ""} {
		items, err := store.Page(t.Context(), "watch", after, 5)
		got := ""
		for _, found := range items {
			got += found.Sort
		}
		if err != nil || got != want {
			t.Errorf("the page after %q = %q, %v, want %q", after, got, err, want)
		}
	}
}

func flagged(t *testing.T, store ledger.Store) {
	first, second, timed := item("watch", "a", 0, `{}`), item("watch", "b", 0, `{}`), item("case", "c", 0, `{}`)
	first.Flagged, second.Flagged, timed.DueAt = true, true, noon
	commit(t, store, first, second, timed)
	first.Revision++
	wantStored(t, store, first)
	commit(t, store, item("watch", "b", 1, `{}`))
	if keys, err := store.Flagged(t.Context()); err != nil || !slices.Equal(keys, []ledger.Key{first.Key}) {
		t.Errorf("Flagged = %v, %v, want only %v", keys, err, first.Key)
	}
	if keys, err := store.Due(t.Context(), noon); err != nil || !slices.Equal(keys, []ledger.Key{timed.Key}) {
		t.Errorf("Due = %v, %v, want only %v", keys, err, timed.Key)
	}
}
