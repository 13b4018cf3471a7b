package scan

import "github.com/burstguard/burstguard/shared/internal/engine/observe"

// oversized right-sizes from the two weeks already read. The stack replays up to two months before it changes anything.
func (s *scanner) oversized(in observe.Examined) {
	in.Forced = true
	for _, id := range in.Resources() {
		r := in.Family.Downsize(in.Input, id)
		if !r.Ready {
			continue
		}
		p := r.Plan
		finding := Finding{
			Resource: id, Kind: Oversized, Reason: p.Before.Config.String() + " costs more than its load needs",
			Next: withNotes(p.Summary, p.Notes),
		}
		s.price(&finding, p)
		s.report.add(finding)
	}
}
