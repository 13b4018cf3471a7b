package tfsource

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// argumentID is one argument of one resource instance. Its path reads like root_block_device[0].iops.
type argumentID struct{ address, path string }

// Paths that are not those of arguments.
const (
	existence        = ""
	failedValidation = "validation"
)

// snapshot holds a fingerprint of every argument that is set. Two of them show all that an edit changes.
type snapshot map[argumentID]string

func (e *evaluation) snapshot() snapshot {
	if e.settings != nil {
		return e.settings
	}
	e.settings = snapshot{}
	for address, p := range e.resources {
		e.settings[argumentID{address, existence}] = "exists"
		e.settings.add(address, "", p)
	}
	for _, m := range e.modules {
		for name, b := range m.blocks {
			for _, rule := range (placed{b, m.top}).nested("validation") {
				if rule.argument("condition").RawEquals(cty.False) {
					e.settings[argumentID{m.prefix + name, failedValidation}] = "fails"
				}
			}
		}
	}
	return e.settings
}

func (s snapshot) add(address, prefix string, p placed) {
	for name, a := range p.attributes {
		if prefix == "" && slices.Contains([]string{"count", "for_each", "depends_on", "provider"}, name) {
			continue
		}
		if l := (lead{expr: a.expr, in: p.in}); !l.value().IsNull() {
			var inputs fingerprint
			inputs.add(l)
			s[argumentID{address, prefix + name}] = inputs.String()
		}
	}
	done := []string{"lifecycle"}
	for _, b := range p.blocks {
		if kind := b.makes(); !slices.Contains(done, kind) {
			done = append(done, kind)
			for i, nested := range p.nested(kind) {
				s.add(address, fmt.Sprintf("%s%s[%d].", prefix, kind, i), nested)
			}
		}
	}
}

// changes lists the arguments that differ in a later snapshot.
func (s snapshot) changes(later snapshot) []argumentID {
	var changed []argumentID
	for id, was := range s {
		if later[id] != was {
			changed = append(changed, id)
		}
	}
	for id := range later {
		if _, found := s[id]; !found {
			changed = append(changed, id)
		}
	}
	slices.SortFunc(changed, func(a, b argumentID) int {
		return strings.Compare(a.address+" "+a.path, b.address+" "+b.path)
	})
	return changed
}

// fingerprint is a value if that is known, and otherwise the known values that go into it.
type fingerprint struct {
	strings.Builder
	seen map[leadID]bool
}

func (f *fingerprint) add(l lead) {
	value := l.value()
	if value.IsWhollyKnown() {
		if plain := text(value); plain != "" { // "100" and 100 are the same to a provider
			f.WriteString(plain + ";")
		} else {
			f.WriteString(value.GoString())
		}
		return
	}
	if f.seen[l.id()] || len(f.seen) > longestTrail {
		return
	}
	if f.seen == nil {
		f.seen = map[leadID]bool{}
	}
	f.seen[l.id()] = true
	if items, known := entries(value); known {
		for _, item := range items {
			f.add(l.under([]cty.Value{item.key}))
		}
		return
	}
	sources := l.sources()
	for _, source := range sources {
		f.add(source)
	}
	if len(sources) > 0 {
		return
	}
	if reference, is := l.expr.(*hclsyntax.ScopeTraversalExpr); is {
		f.addReferent(l, reference.Traversal)
		return
	}
	for _, reference := range l.expr.Variables() {
		f.add(lead{expr: &hclsyntax.ScopeTraversalExpr{Traversal: reference}, in: l.in})
	}
}

// addReferent adds what goes into another resource's argument, a data source or a module's output.
func (f *fingerprint) addReferent(l lead, reference hcl.Traversal) {
	root, name, keys := l.split(reference)
	if sym, found := l.in.symbols[root]; found {
		if sym.element.expr != nil && name != "key" {
			f.add(lead{expr: sym.element.expr, in: sym.element.in})
		}
		return
	}
	named := func(attribute string) bool {
		return slices.ContainsFunc(keys, func(key cty.Value) bool { return text(key) == attribute })
	}
	switch root {
	case "var", "local":
		if len(keys) > 0 { // a key is unknown, so any entry may be the one
			f.add(lead{expr: &hclsyntax.ScopeTraversalExpr{Traversal: reference[:min(2, len(reference))]}, in: l.in})
		}
	case "data":
		if len(keys) > 0 && l.in.blocks["data."+name+"."+text(keys[0])] != nil {
			f.addBlock(l.in.blocks["data."+name+"."+text(keys[0])], l.in.top, func(string) bool { return true })
		}
	case "module":
		f.addOutputs(l.in.moduleInstance, l.in.blocks["module."+name], named)
	default:
		if b := l.in.blocks[root+"."+name]; b != nil {
			f.addBlock(b, l.in.top, named)
		}
	}
}

func (f *fingerprint) addBlock(b *block, in *scope, wanted func(string) bool) {
	for _, name := range slices.Sorted(maps.Keys(b.attributes)) {
		if wanted(name) {
			f.add(lead{expr: b.attributes[name].expr, in: in})
		}
	}
	for _, nested := range b.blocks {
		if wanted(nested.makes()) {
			f.addBlock(nested, in, wanted)
		}
	}
}

func (f *fingerprint) addOutputs(caller *moduleInstance, call *block, wanted func(string) bool) {
	for _, m := range caller.modules {
		if call == nil || m.call != call || m.caller.moduleInstance != caller {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(m.blocks)) {
			if b := m.blocks[name]; b.kind == "output" && wanted(b.labels[0]) {
				f.addBlock(b, m.top, func(attribute string) bool { return attribute == "value" })
			}
		}
	}
}
