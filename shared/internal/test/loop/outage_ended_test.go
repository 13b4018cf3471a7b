package loop

import (
	"testing"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
	"github.com/burstguard/burstguard/shared/internal/test/pagelog"
	"github.com/burstguard/burstguard/shared/internal/test/simtest"
)

func TestAnOutageWithNoCaseEndsOnceItsInstanceIsGone(t *testing.T) {
	t.Parallel()
	w := simtest.Start(t, loneInstance("4h", "type: m5.large", "timeline: [{at: 2h, terminate: $I1}]"))
	err := ledger.New(w.Ledger()).Update(t.Context(), func(tx *ledger.Tx) error {
		fleet, err := tx.Fleet()
		if err == nil {
			fleet.SetOutage(i1, casefile.Outage{Since: w.Now()})
		}
		return err
	})
	want(t, "the ledger's error", err, nil)
	w.Until(time.Hour)
	want(t, "open pages while it exists", len(pagelog.Open(w.Notices())), 1)
	w.Finish()
	want(t, "open pages at the end", len(pagelog.Open(w.Notices())), 0)
	want(t, "outages that hold stops back", len(fleetOf(t, w).Outages), 0)
}
