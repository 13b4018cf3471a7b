package plan

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/model/catalog"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Index has the types that a market sells, priced and nearly in a search's order. A plan makes several searches and a
// market lasts for a day, so this is worth keeping from look to look. It never changes what a search finds.
type Index struct {
	types    []resource.InstanceType
	offered  []resource.TypeName
	prices   catalog.Prices
	listings []listing
}

// listing is a type that is offered and has a price.
type listing struct {
	spec       *resource.InstanceType
	generation int
	// list is the hourly list price. Hourly is the true one, and covered what commitments take off.
	list, hourly, covered resource.USD
}

// NewIndex indexes a market, whose tables must not change afterwards. It returns the market's own if that still holds.
func NewIndex(m Market) *Index {
	if m.Index.holdsFor(&m) {
		return m.Index
	}
	listings := m.listings(func(*resource.InstanceType) bool { return true })
	slices.SortFunc(listings, func(a, b listing) int {
		return cmp.Or(cmp.Compare(a.list, b.list), cmp.Compare(b.generation, a.generation),
			cmp.Compare(a.spec.Name, b.spec.Name))
	})
	return &Index{types: m.Types, offered: m.Offered, prices: m.Prices, listings: listings}
}

func (x *Index) holdsFor(m *Market) bool {
	return x != nil && sameSlice(x.types, m.Types) && sameSlice(x.offered, m.Offered) &&
		sameMap(x.prices.Instances, m.Prices.Instances) &&
		x.prices.Fallback == m.Prices.Fallback && x.prices.Licensed == m.Prices.Licensed
}

// listings returns the wanted types that are offered and priced, with their list prices.
func (m *Market) listings(wanted func(*resource.InstanceType) bool) []listing {
	found := make([]listing, 0, len(m.Types)/2)
	if m.Index.holdsFor(m) {
		for _, l := range m.Index.listings {
			if wanted(l.spec) {
				found = append(found, l)
			}
		}
		return found
	}
	for i := range m.Types {
		t := &m.Types[i]
		if !wanted(t) {
			continue
		}
		list, priced := m.Prices.Hourly(t.Name)
		if _, offered := slices.BinarySearch(m.Offered, t.Name); priced && offered {
			found = append(found, listing{spec: t, generation: generation(t.Name), list: list})
		}
	}
	return found
}

// ranked is listings by true price. At one price, the present type comes first, then the one that uses up the least
// commitment, and then the newest.
func (m *Market) ranked(present resource.TypeName, wanted func(*resource.InstanceType) bool) []listing {
	found := m.listings(wanted)
	for i := range found {
		l := &found[i]
		l.covered = m.Prices.Cover.Covered(l.spec.Name)
		l.hourly = m.rankingPrice(l.list - l.covered)
	}
	slices.SortFunc(found, func(a, b listing) int {
		if a.hourly != b.hourly {
			return cmp.Compare(a.hourly, b.hourly)
		}
		return cmp.Or(trueFirst(a.spec.Name == present, b.spec.Name == present), cmp.Compare(a.covered, b.covered),
			cmp.Compare(b.generation, a.generation), cmp.Compare(a.spec.Name, b.spec.Name))
	})
	return found
}

// sameSlice reports whether two slices are one, which is more than being equal.
func sameSlice[T any](a, b []T) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }

// sameMap is sameSlice for maps.
func sameMap[K comparable, V any](a, b map[K]V) bool {
	return reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer()
}
