package tfsource

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/burstguard/burstguard/shared/internal/model/property"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

// setting is the value that one argument of a resource instance must have. A null value means that it must be unset.
type setting struct {
	address string
	of      property.Setting
	// path names the blocks that lead to the argument, and the argument.
	path []string
	// device chooses among the blocks of the path's first kind, by their device_name.
	device string
	value  cty.Value
	// was is the value before the fix, if there was one.
	was string
	// implied means that leaving the argument out gives the value too.
	implied bool
	// atLeast means that a higher value will do.
	atLeast bool
	// replaces means that an edit of the argument replaces the resource.
	replaces bool
}

const deviceName = "device_name"

func (s setting) name() string { return strings.Join(s.path, ".") }

func (s setting) String() string { return s.name() + " = " + (&file{}).render(s.value) }

// site is how far the source has the blocks that lead to an argument.
type site struct {
	// placed is the innermost block, and missing the rest of the path from there.
	placed
	missing []string
	id      argumentID
	// dormant means that the block is a dynamic one that has no instance yet.
	dormant bool
}

func (s setting) siteIn(resource placed) site {
	found := site{placed: resource, missing: s.path, id: argumentID{address: s.address}}
	for len(found.missing) > 1 {
		kind := found.missing[0]
		blocks, i := found.nested(kind), 0
		byDevice := s.device != "" && len(found.missing) == len(s.path)
		if byDevice {
			i = slices.IndexFunc(blocks, func(p placed) bool {
				name := p.argument(deviceName)
				// A block without a name has just been added, and one with a computed name may be the one.
				return sameDevice(text(name), s.device) || name.IsNull() || (!name.IsKnown() && len(blocks) == 1)
			})
		} else if len(blocks) == 0 {
			blocks = found.placed.dormant(kind)
			found.dormant = found.dormant || len(blocks) > 0
		}
		if i < 0 || len(blocks) == 0 {
			break
		}
		found.placed, found.missing = blocks[i], found.missing[1:]
		found.id.path += fmt.Sprintf("%s[%d].", kind, i)
	}
	found.id.path += strings.Join(found.missing, "[0].")
	return found
}

func sameDevice(a, b string) bool {
	return strings.TrimPrefix(a, "/dev/") == strings.TrimPrefix(b, "/dev/")
}

func (s site) value() cty.Value {
	if s.dormant || len(s.missing) > 1 {
		return null
	}
	return s.argument(s.missing[0])
}

// holds reports whether the source already says what the setting does.
func (s setting) holds(e *evaluation) bool {
	resource, exists := e.resources[s.address]
	if !exists {
		return false
	}
	value := s.siteIn(resource).value()
	have, isWhole := whole(value)
	want, _ := whole(s.value)
	switch {
	case blank(value) || (isWhole && have == 0 && (s.value.IsNull() || s.implied)):
		return s.value.IsNull() || s.implied
	case s.atLeast:
		return !value.IsKnown() || have >= want
	case s.path[len(s.path)-1] == deviceName:
		return true // siteIn has matched it
	}
	return !s.value.IsNull() && text(value) == text(s.value)
}

// trace finds the edits that may make the setting hold.
func (s setting) trace(e *evaluation) *tracer {
	t := &tracer{source: e.source, setting: s, seen: map[leadID]bool{}}
	at := s.siteIn(e.resources[s.address])
	a := at.attributes[at.missing[0]]
	if len(at.missing) > 1 || a == nil {
		if s.device != "" && len(at.missing) == len(s.path) && at.hasUnnamed(s.path[0]) {
			t.block(at.whole, "the device names of "+s.path[0]+" are computed", "give "+s.device+" "+s.String())
			return t
		}
		t.offer(at.whole, func(f *file) iac.Splice { return f.addArgument(at.block, at.missing, s.value) })
		return t
	}
	remove := func() {
		gone := a.whole
		if len(s.path) > 1 && at.kind != "content" && len(at.attributes) == 1 && len(at.blocks) == 0 {
			gone = at.whole
		}
		t.offer(gone, func(f *file) iac.Splice { return f.remove(gone) })
	}
	// A module's own argument serves its other callers too, so there the call is the better place.
	inRoot := at.in.call == nil
	if s.value.IsNull() && (inRoot || isLiteral(a.expr)) {
		remove()
	}
	t.follow(lead{expr: a.expr, in: at.in})
	if s.value.IsNull() && !inRoot {
		remove()
	}
	return t
}

// hasUnnamed reports whether a block of the kind has a device name that is not known.
func (p placed) hasUnnamed(kind string) bool {
	return slices.ContainsFunc(p.nested(kind), func(b placed) bool { return !b.argument(deviceName).IsKnown() })
}
