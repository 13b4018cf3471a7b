package bench

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// standaloneTarget is the percentage of runs with a cause that have to be right.
const standaloneTarget = 99

func reportStandalone(b *testing.B, card scorecard) {
	fmt.Print(card) // a benchmark's log is cut after ten lines
	b.ReportMetric(card.rows[sickRuns].percent(), "%right-with-a-cause")
	b.ReportMetric(float64(card.changed), "healthy-changed")
	if card.rows[sickRuns].percent() < standaloneTarget || card.changed > 0 {
		b.Errorf("want %d%% right, and no healthy run changed", standaloneTarget)
	}
}

func examineStandalone(tb testing.TB, seed uint64, runs int, sick, healthy []ailment) scorecard {
	card := scorecard{rows: map[string]hitRate{}}
	for run := range runs {
		card.examineRun(tb, seed, run, sick, healthy)
	}
	return card
}

// examineRun makes every third run healthy.
func (card *scorecard) examineRun(tb testing.TB, seed uint64, run int, sick, healthy []ailment) {
	r := rand.New(rand.NewPCG(seed, uint64(run)))
	planted, group := []ailment{anyOf(r, healthy...)}, healthyRuns
	if run%3 > 0 {
		planted, group = []ailment{anyOf(r, sick...)}, sickRuns
	}
	var p *patient
	j := judgement{void: true}
	for j.void {
		switch p = drawPatient(r); {
		case !planted[0].load(p):
		case group == sickRuns:
			j = judgeSick(tb, p, planted, r.Uint64())
		default:
			j = judgeHealthy(tb, p, r.Uint64())
		}
	}
	card.add(run, p, planted, group, j)
}
