package cli

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
)

// countingStore counts the items and keys that are read.
type countingStore struct {
	ledger.Store
	read *atomic.Int64
}

func (s countingStore) Get(ctx context.Context, key ledger.Key) (ledger.Item, error) {
	s.read.Add(1)
	return s.Store.Get(ctx, key)
}

func (s countingStore) List(ctx context.Context, partition string) ([]ledger.Item, error) {
	items, err := s.Store.List(ctx, partition)
	s.read.Add(int64(len(items)))
	return items, err
}

func (s countingStore) Page(ctx context.Context, partition, after string, limit int) ([]ledger.Item, error) {
	items, err := s.Store.Page(ctx, partition, after, limit)
	s.read.Add(int64(len(items)))
	return items, err
}

func (s countingStore) Due(ctx context.Context, now time.Time) ([]ledger.Key, error) {
	keys, err := s.Store.Due(ctx, now)
	s.read.Add(int64(len(keys)))
	return keys, err
}

func TestWhatIsOpenIsReadWithoutTenThousandClosedCases(t *testing.T) {
	o := newOperator(t, `duration: 2h
settings: {mode: approve}
instances: [{id: $I1, type: t3.large, credit_mode: standard, credit_balance: 0, tags: $AUTO, load: {cpu_pct: 90}}]`, time.Hour)
	all, err := ledger.New(o.Ledger()).Cases(t.Context())
	open := filter(all, func(c *casefile.Case) bool { return c.State.Open() })
	if err != nil || len(open) == 0 {
		t.Fatal(all, err)
	}
	for n := range 10_000 {
		id := fmt.Sprintf("closed-%05d", n)
		body := fmt.Appendf(nil, `{"format":1,"id":%q,"state":"resolved"}`, id)
		if err := o.Ledger().Commit(t.Context(), ledger.Item{Key: ledger.Key{Partition: "case", Sort: id}, Body: body}); err != nil {
			t.Fatal(err)
		}
	}
	for _, line := range []string{"status", "cases --open", "cases --state " + string(open[0].State)} {
		var read atomic.Int64
		var out strings.Builder
		a := &app{stdout: &out, stderr: &out, connect: func(ctx context.Context, flags awsFlags) (*connection, error) {
			conn, err := o.connect(ctx, flags)
			conn.ledger = ledger.New(countingStore{o.Ledger(), &read})
			return conn, err
		}}
		if code := a.run(t.Context(), strings.Fields(line)); code != 0 || !strings.Contains(out.String(), string(open[0].ID)) {
			t.Errorf("%s exited with %d and does not show %s:\n%s", line, code, open[0].ID, &out)
		}
		if most := int64(2*len(open) + 3); read.Load() > most {
			t.Errorf("%s read %d items, want at most %d", line, read.Load(), most)
		}
	}
}

func TestStatusShowsThatPatrolIsBehind(t *testing.T) {
	o := newOperator(t, "duration: 1h\ninstances: [{id: $I1, type: t3.large, tags: $AUTO}]", time.Minute)
	if s := decoded[stackStatus](t, o.run(0, "status --json")); s.Patrol != nil {
		t.Errorf("a patrol that keeps up shows as %+v", s.Patrol)
	}
	l, longAgo := ledger.New(o.Ledger()), o.Now().Add(-45*time.Minute)
	err := l.Update(t.Context(), func(tx *ledger.Tx) error {
		fleet, err := tx.Fleet()
		if err == nil {
			fleet.Rounds = casefile.Rounds{FannedOutAt: longAgo, BehindSince: longAgo}
		}
		return err
	})
	if err == nil {
		err = l.SaveCursor(t.Context(), &casefile.Cursor{
			Format: casefile.Format, Duty: casefile.DutyChecks, Failure: "Rate exceeded",
			Pass: casefile.Walk{BeganAt: longAgo, Done: 400, Roster: casefile.Roster{ID: "1", Subjects: 9000}},
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	o.run(0, "status", "every round has run out of time", "checks: behind", "400 of 9000 done", "Rate exceeded")
	for _, w := range decoded[stackStatus](t, o.run(0, "status --json")).Patrol.Workers {
		if w.Behind != (w.Duty == casefile.DutyChecks) {
			t.Errorf("%s: behind = %t", w.Duty, w.Behind)
		}
	}
}
