package billing

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/burstguard/burstguard/shared/internal/model/catalog/typetable"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

var namedSizes = map[string]float64{"nano": 0.25, "micro": 0.5, "small": 1, "medium": 2, "large": 4, "xlarge": 8}

// unitsOfSize is zero for a size whose name does not tell, such as metal.
func unitsOfSize(name resource.TypeName) float64 {
	_, size, _ := strings.Cut(string(name), ".")
	if units, named := namedSizes[size]; named {
		return units
	}
	times, _, _ := strings.Cut(strings.TrimPrefix(size, "metal-"), "xl")
	count, err := strconv.Atoi(times)
	if err != nil {
		return 0
	}
	return 8 * float64(count)
}

// largestUnits has each family's largest size, which its metal equals.
var largestUnits = sync.OnceValue(func() map[string]float64 {
	largest := map[string]float64{}
	for _, t := range typetable.Every() {
		largest[t.Name.Family()] = max(largest[t.Name.Family()], unitsOfSize(t.Name), 1)
	}
	return largest
})

// Units is AWS's normalization factor.
func (i Item) Units() float64 {
	units := unitsOfSize(i.Type)
	if units == 0 {
		units = max(largestUnits()[i.Type.Family()], 1)
	}
	if i.MultiAZ {
		return 2 * units
	}
	return units
}

var fixedSizeFamilies = []string{
	"g4ad", "g4dn", "g5", "g5g", "g6", "g6e", "g6f", "gr6", "gr6f", "hpc7a", "p5", "inf1", "inf2", "u7i-6tb", "u7i-8tb",
}

// flexible reports whether a regional reservation of the item covers other sizes.
func (i Item) flexible() bool {
	if i.Engine != "" {
		return !i.Engine.SQLServer() && i.Engine != "oracle-se2" // whose licence is included
	}
	return !i.Dedicated && !platforms[i.Platform].fixedSize && !slices.Contains(fixedSizeFamilies, i.Type.Family())
}

func (i Item) sameButForSize(other Item) bool {
	return i.Type.Family() == other.Type.Family() && i.Platform == other.Platform &&
		i.Dedicated == other.Dedicated && i.Engine == other.Engine
}
