package owner

import (
	"slices"
	"testing"

	"github.com/burstguard/burstguard/internal/reference"
)

func TestTheReferenceHasEveryOwner(t *testing.T) {
	names := map[Role][]string{}
	for _, o := range table() {
		if !slices.Contains(names[o.Role], o.Name) {
			names[o.Role] = append(names[o.Role], o.Name)
		}
	}
	controllers := slices.DeleteFunc(names[Controller], func(name string) bool {
		return slices.Contains(names[NodeController], name)
	})
	reference.Keep(t, "owners.md", "controllers",
		"The controllers are "+reference.List(append(names[NodeController], controllers...), "and")+".")
	reference.Keep(t, "owners.md", "caretakers", "They are "+reference.List(names[Caretaker], "and")+".")
}
