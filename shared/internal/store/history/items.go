package history

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/burstguard/burstguard/shared/internal/aws/pace"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/store/ledger"
)

// A subject's history has two tiers, since DynamoDB bills by the kilobyte written. The base holds the whole window and
// is seldom written, and the tail holds what has settled since. Each takes as many items as it needs.
const (
	basePrefix, tailPrefix = "base/", "tail/"

	// keepEvery is how much has to have settled for a write.
	keepEvery = 12 * time.Hour
	// longestTail is how much has to have settled for a new base.
	longestTail = 5 * resource.Day
	// life is how long an item outlasts its last write. By then none of it is in the window.
	life = 14 * resource.Day
	// maxBodyBytes leaves room below DynamoDB's 400 KB. Two weeks of one series take at most 32 KB.
	maxBodyBytes = 350 << 10
)

// subject is one subject's history on its way through a read.
type subject struct {
	id     resource.ID
	tracks []*track
	// revisions are those of its items, by sort key.
	revisions map[string]int64
	// readOnly holds if the items could not be listed, or are a later version's.
	readOnly bool
}

// load reads the requests' histories. After one failure it leaves the table alone, since each may take seconds.
func (r Reader) load(ctx context.Context, requests []Request, window span) []*subject {
	subjects := make([]*subject, len(requests))
	var err error
	for i, request := range requests {
		var items []ledger.Item
		if err == nil && len(request.Probes) > 0 {
			items, err = r.Table.List(ctx, Partition(request.Subject))
			if err != nil {
				r.Log.WarnContext(ctx, "going on without the history", "resource", request.Subject, "error", err)
			}
		}
		subjects[i] = r.open(ctx, request, items, window)
		subjects[i].readOnly = subjects[i].readOnly || err != nil
	}
	return subjects
}

// open finds the segments of each probe among a subject's items.
func (r Reader) open(ctx context.Context, request Request, items []ledger.Item, window span) *subject {
	s := &subject{id: request.Subject, revisions: map[string]int64{}}
	bases, tails := map[string]segment{}, map[string]segment{}
	for _, item := range items {
		s.revisions[item.Sort] = item.Revision
		if item.ExpiresAt.Before(window.until.start()) { // DynamoDB takes days to drop it
			continue
		}
		segments, err := decode(item.Body)
		if err != nil {
			r.Log.WarnContext(ctx, "passing over some history", "resource", s.id, "item", item.Sort, "error", err)
			s.readOnly = s.readOnly || errors.Is(err, errLaterFormat)
		}
		tier := bases
		if strings.HasPrefix(item.Sort, tailPrefix) {
			tier = tails
		}
		for _, found := range segments {
			// An item that is left over from a larger history may hold an older copy.
			if found.covers.until > tier[found.name].covers.until {
				tier[found.name] = found
			}
		}
	}
	for _, probe := range request.Probes {
		name := nameOf(probe)
		t := &track{probe: probe, name: name, base: bases[name], tail: tails[name]}
		t.baseUntil, t.keptUntil = reachOf(window, t.base), reachOf(window, t.base, t.tail)
		s.tracks = append(s.tracks, t)
	}
	return s
}

// keep writes the histories that are due, until a write fails. The next look makes up for whatever is left out.
func (r Reader) keep(ctx context.Context, subjects []*subject, window span) {
	for _, s := range subjects {
		for _, item := range s.dueItems(window) {
			if pace.OutOfTime(ctx) {
				return
			}
			err := r.Table.Commit(ctx, item)
			if errors.Is(err, ledger.ErrConflict) { // another look is writing the same
				break
			}
			if err != nil {
				r.Log.WarnContext(ctx, "could not keep the history", "resource", s.id, "error", err)
				return
			}
		}
	}
}

// dueItems returns a new base, a new tail or nothing.
func (s *subject) dueItems(window span) []ledger.Item {
	if s.readOnly || slices.ContainsFunc(s.tracks, func(t *track) bool { return t.Err != nil }) {
		return nil
	}
	var due, newBase bool
	for _, t := range s.tracks {
		if settled := t.settledUntil(window); t.Whole {
			due = due || settled-t.keptUntil >= periodsIn(keepEvery)
			newBase = newBase || settled-t.baseUntil >= periodsIn(longestTail)
		}
	}
	if !due {
		return nil
	}
	var segments []segment
	for _, t := range s.tracks {
		covers := span{t.baseUntil, t.settledUntil(window)}
		if newBase {
			covers.from = window.from
		}
		if t.Whole && !covers.empty() {
			segments = append(segments, newSegment(t.name, t.Series, covers))
		}
	}
	if newBase {
		return s.items(basePrefix, segments, window)
	}
	return s.items(tailPrefix, segments, window)
}

// items packs one tier's segments into as few items as hold them.
func (s *subject) items(prefix string, segments []segment, window span) []ledger.Item {
	var items []ledger.Item
	for len(segments) > 0 {
		count, size := 1, segments[0].size()
		for count < len(segments) && size+segments[count].size() <= maxBodyBytes {
			size += segments[count].size()
			count++
		}
		key := ledger.Key{Partition: Partition(s.id), Sort: prefix + strconv.Itoa(len(items))}
		items = append(items, ledger.Item{
			Key: key, Revision: s.revisions[key.Sort],
			Body: encode(segments[:count]), ExpiresAt: window.until.start().Add(life),
		})
		segments = segments[count:]
	}
	return items
}
