// Package typetable has the facts and prices of EC2's instance types, for the commands that work offline. The
// functions ask EC2 instead, and do not link it.
package typetable

import (
	_ "embed"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

//go:generate go run ./generate types.json other_types.json

// The tables are apart so that a run with only common types never parses the larger one.
var (
	//go:embed types.json
	commonTable []byte
	//go:embed other_types.json
	otherTable []byte
)

// All returns the common types, which are offered by default, sorted by name. Callers must not change the result.
var All = sync.OnceValue(func() []resource.InstanceType { return parse(commonTable) })

var others = sync.OnceValue(func() []resource.InstanceType { return parse(otherTable) })

// Every returns the common types and all the others, sorted by name. Callers must not change the result.
var Every = sync.OnceValue(func() []resource.InstanceType { return sorted(slices.Concat(All(), others())) })

// Find returns the named type, common or not.
func Find(name resource.TypeName) (resource.InstanceType, bool) {
	if common, found := FindCommon(name); found {
		return common, true
	}
	return search(others(), name)
}

// FindCommon returns the named type, if it is a common one.
func FindCommon(name resource.TypeName) (resource.InstanceType, bool) { return search(All(), name) }

func parse(table []byte) []resource.InstanceType {
	var types []resource.InstanceType
	if err := json.Unmarshal(table, &types); err != nil {
		panic("the embedded instance type table is corrupt: " + err.Error())
	}
	return types
}

func sorted(types []resource.InstanceType) []resource.InstanceType {
	slices.SortFunc(types, func(a, b resource.InstanceType) int { return compareName(a, b.Name) })
	return types
}

func search(types []resource.InstanceType, name resource.TypeName) (resource.InstanceType, bool) {
	i, found := slices.BinarySearchFunc(types, name, compareName)
	if !found {
		return resource.InstanceType{}, false
	}
	return types[i], true
}

func compareName(t resource.InstanceType, name resource.TypeName) int {
	return strings.Compare(string(t.Name), string(name))
}
