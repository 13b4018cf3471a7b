package loop

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/burstguard/burstguard/shared/internal/sim/account"
	"github.com/burstguard/burstguard/shared/internal/store/history"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
)

// daysOfTrouble has cases whose plans rest on days of metrics, with gaps in them and a stop.
const daysOfTrouble = `
duration: 4d
history: 2d
metric_gaps: 0.02
settings: {mode: auto, windows: [always]}
instances:
  - {id: $I1, type: t3.large, credit_mode: standard, agent: true, tags: $AUTO,
     load: {noise: 0.1, cpu_pct: [{at: 0m, value: 20}, {at: 20h, value: 85}]}}
volumes:
  - {id: $V1, type: gp2, size_gib: 100, attached_to: $I1, tags: $AUTO,
     load: {noise: 0.1, iops: [{at: 0m, value: 100}, {at: 50h, value: 1500}]}}`

func TestNothingThatBefallsTheHistoryChangesACase(t *testing.T) {
	kept := simtest.Start(t, daysOfTrouble)
	intact := kept.Finish()
	items, err := kept.Ledger().List(t.Context(), history.Partition(i1))
	if err != nil || len(items) < 2 || len(intact.Casefiles) < 3 {
		t.Fatalf("%d items of history, %d cases and the error %v; want a base, a tail and three cases",
			len(items), len(intact.Casefiles), err)
	}
	spoil := func(edit func(*ledger.Item)) func(*testing.T, simtest.World, account.Call) error {
		return func(t *testing.T, w simtest.World, call account.Call) error {
			items, err := w.Ledger().List(t.Context(), call.Detail)
			for _, item := range items {
				if call.Action == "dynamodb:Query" {
					edit(&item)
					err = errors.Join(err, w.Ledger().Commit(t.Context(), item))
				}
			}
			if err != nil {
				t.Error(err)
			}
			return nil
		}
	}
	refuse := func(action string) func(*testing.T, simtest.World, account.Call) error {
		return func(_ *testing.T, _ simtest.World, call account.Call) error {
			if call.Action == action {
				return errors.New("connection reset by peer")
			}
			return nil
		}
	}
	for name, befall := range map[string]func(*testing.T, simtest.World, account.Call) error{
		"lost":    spoil(func(item *ledger.Item) { item.Body = nil }),
		"expired": spoil(func(item *ledger.Item) { item.ExpiresAt = time.Unix(1, 0) }),
		"damaged": spoil(func(item *ledger.Item) {
			item.Body = slices.Clone(item.Body)
			item.Body[len(item.Body)/2]++
		}),
		"unreadable": refuse("dynamodb:Query"),
		"unwritable": refuse("dynamodb:PutItem"),
	} {
		t.Run(name, func(t *testing.T) {
			w, calls := simtest.Start(t, daysOfTrouble), 0
			w.Hooks.Before = func(call account.Call) error {
				if !strings.HasPrefix(call.Detail, history.Partition("")) {
					return nil
				}
				calls++
				return befall(t, w, call)
			}
			o := w.Finish()
			if calls == 0 || len(o.Failures) > 0 {
				t.Errorf("%d calls about the history, and the failures %v", calls, o.Failures)
			}
			if diff := cmp.Diff(intact.Casefiles, o.Casefiles); diff != "" {
				t.Errorf("the cases differ (-intact +%s):\n%s", name, diff)
			}
		})
	}
}
