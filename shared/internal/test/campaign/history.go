package campaign

import (
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/store/history"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
)

// What becomes of the history.
const (
	HistoryLost    Happening = "history lost"
	HistoryDamaged Happening = "history damaged"
)

// spoilHistoryEvery is one seed in how many has its history spoiled.
const spoilHistoryEvery = 4

// scheduleSpoiling has every subject's history lost or damaged once, while the trouble lasts. It draws no dice, so the
// seed's other draws stay as they are.
func (t *trial) scheduleSpoiling(seed uint64) {
	if seed%spoilHistoryEvery != 2 {
		return
	}
	nth := seed / spoilHistoryEvery
	how := []Happening{HistoryLost, HistoryDamaged}[nth%2]
	t.world.After(time.Duration(1+nth%59)*time.Minute, func() {
		watches, _ := ledger.New(t.world.Ledger()).Watches(t.ctx) // the table itself has no faults
		for _, watch := range watches {
			t.spoilHistory(watch.Subject, how)
		}
	})
}

func (t *trial) spoilHistory(subject resource.ID, how Happening) {
	table := t.world.Ledger()
	items, _ := table.List(t.ctx, history.Partition(subject))
	for _, item := range items {
		if how == HistoryLost {
			item.Body = nil
		} else {
			item.Body = slices.Clone(item.Body)
			item.Body[len(item.Body)/2]++
		}
		if table.Commit(t.ctx, item) == nil {
			t.count(how)
			t.tell("%s: %s", how, subject)
		}
	}
}
