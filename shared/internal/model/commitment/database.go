package commitment

import (
	"strings"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// DatabaseUse is what one database is billed as, in Single-AZ instances. The product is an engine as a reservation
// names it, such as postgresql or oracle-se2(li).
func DatabaseUse(class resource.DatabaseClass, product string, multiAZ bool) Use {
	product = strings.ReplaceAll(strings.ToLower(product), " ", "")
	if !strings.Contains(product, "oracle") { // no other engine's reservations differ by licence
		product, _, _ = strings.Cut(product, "(")
	}
	if product == "postgres" {
		product = "postgresql"
	}
	use := Use{Usage: Usage{Type: resource.TypeName(class), Platform: resource.Platform(product)}, Count: 1}
	if multiAZ {
		use.Count = 2
	}
	if multiAZ && !FlexibleEngine(use.Platform) { // it matches only a reservation of its own deployment
		use.Tenancy = "multi-az"
	}
	return use
}

// InDatabasePlans reports whether a Database Savings Plan can cover a class, which takes generation 7 or later.
func InDatabasePlans(class resource.TypeName) bool {
	return strings.ContainsAny(FamilyOf(class), "789")
}

// IsDatabase reports whether the usage is of a database's class.
func (u Usage) IsDatabase() bool { return strings.HasPrefix(string(u.Type), classPrefix) }
