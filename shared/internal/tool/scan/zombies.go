package scan

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/cleanup/inventory"
	"github.com/burstguard/burstguard/shared/internal/cleanup/zombie"
	"github.com/burstguard/burstguard/shared/settings"
)

// zombies lists what a sweep would report or mark.
func (s *scanner) zombies(ctx context.Context) {
	census := s.Assets.NewInventory()
	for _, kind := range zombie.Kinds() {
		for token, more := "", true; more; more = token != "" {
			assets, next, err := census.Page(ctx, kind, token)
			if err != nil {
				s.report.unread("zombies of the kind "+string(kind), err)
			}
			for _, found := range census.Judge(ctx, assets, nil) {
				switch {
				case found.Unused:
					s.tags[found.ID] = found.Tags
					s.report.add(s.zombieFinding(ctx, found))
				case found.Standing == zombie.Unknown:
					unknown := Unknown{What: "whether " + string(found.ID) + " is a zombie", Cause: found.Reason}
					s.report.Unknown = append(s.report.Unknown, unknown)
				}
			}
			token = next
		}
	}
	for _, source := range slices.Sorted(maps.Keys(census.Unread)) {
		s.report.unread(string(source), census.Unread[source])
	}
}

func (s *scanner) zombieFinding(ctx context.Context, found inventory.Judged) Finding {
	cost := s.Assets.CostOf(ctx, found)
	finding := Finding{
		Resource: found.ID, Kind: Zombie,
		Reason: fmt.Sprintf("%s; it costs %s", found.Reason, zombie.Cost(found.ID, cost)),
	}
	relief, cover := s.Assets.ReliefOf(ctx, found)
	if saving := s.priceRemoval(&finding, cost, relief, cover); finding.TrueMonthlyUSD != nil {
		finding.Reason = withNotes(finding.Reason+", and deleting it comes to "+saving, coverNotes(cover))
	}
	switch {
	case found.Deletable():
		finding.Next = "a sweep marks it and later deletes it, unless you tag it " + settings.TagKeep
	case found.Standing == zombie.Idle:
		finding.Next = "delete it, or tag it " + settings.TagKeep + "; a sweep only reports it, because " + found.Hold
	default:
		finding.Next = "a sweep leaves it alone"
	}
	return finding
}
