package commitment

import (
	"cmp"
	"maps"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// family is the usage that can share a reservation: one family on one platform and tenancy.
type family struct {
	running         map[Usage]float64
	zonal, regional []Use
}

func (u Usage) family() Usage {
	return Usage{Type: resource.TypeName(FamilyOf(u.Type)), Platform: u.Platform, Tenancy: u.Tenancy}
}

func (u Usage) regional() Usage {
	u.Zone = ""
	return u
}

func (f *family) reserve(r Use) {
	if r.Zone != "" {
		f.zonal = append(f.zonal, r)
	} else {
		f.regional = append(f.regional, r)
	}
}

// unreserved counts what the reservations leave, by usage without its zone. Zonal ones go first, and flexible ones to
// the smallest sizes first.
func (f *family) unreserved(running map[Usage]float64, units func(resource.TypeName) float64) map[Usage]float64 {
	if len(f.zonal) > 0 {
		running = maps.Clone(running)
	}
	for _, r := range f.zonal {
		if count, runs := running[r.Usage]; runs {
			running[r.Usage] = count - r.Count
		}
	}
	left := make(map[Usage]float64, len(running))
	for usage, count := range running {
		left[usage.regional()] += max(count, 0)
	}
	size := func(u Usage) float64 {
		_, name := split(u.Type)
		if named := factor(name); named > 0 || units == nil {
			return named
		}
		return units(u.Type)
	}
	var spare float64
	for _, r := range f.regional {
		if r.flexible() && size(r.Usage) > 0 {
			spare += r.Count * size(r.Usage)
		} else if count, runs := left[r.Usage]; runs {
			left[r.Usage] = max(count-r.Count, 0)
		}
	}
	if spare == 0 {
		return left
	}
	smallestFirst := func(a, b Usage) int { return cmp.Or(cmp.Compare(size(a), size(b)), cmp.Compare(a.Type, b.Type)) }
	for _, usage := range slices.SortedFunc(maps.Keys(left), smallestFirst) {
		if each := size(usage); each > 0 {
			covered := min(left[usage], spare/each)
			left[usage] -= covered
			spare = max(spare-covered*each, 0)
		}
	}
	return left
}

// Tally counts uses that are billed alike as one, in a fixed order.
func Tally(uses []Use) []Use {
	counts := map[Usage]float64{}
	for _, use := range uses {
		counts[use.Usage] += use.Count
	}
	var tallied []Use
	for usage, count := range counts {
		if count > 0 {
			tallied = append(tallied, Use{usage, count})
		}
	}
	return sorted(tallied)
}

func sorted(uses []Use) []Use {
	slices.SortFunc(uses, func(a, b Use) int {
		return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.Zone, b.Zone),
			cmp.Compare(a.Platform, b.Platform), cmp.Compare(a.Tenancy, b.Tenancy))
	})
	return uses
}
