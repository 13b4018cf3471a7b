package tfsource

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// evaluation is one version of the source, expanded into the instances of its modules and resources.
type evaluation struct {
	source *Source
	// deployed are the addresses in the state, which tell the keys of a count or for_each that is computed.
	deployed  []string
	functions map[string]function.Function
	resources map[string]placed
	modules   []*moduleInstance
	// cycle is a cyclic reference that has been met.
	cycle    error
	settings snapshot
}

// placed is one instance of a block.
type placed struct {
	*block
	in *scope
}

// anyKey ends the address that stands for all instances of a block whose keys are not known.
const anyKey = "[*]"

func evaluate(source *Source, deployed []string) *evaluation {
	e := &evaluation{
		source: source, deployed: deployed, functions: maps.Clone(functions), resources: map[string]placed{},
	}
	e.expandModule(&moduleInstance{module: source.root})
	slices.SortFunc(e.modules, func(a, b *moduleInstance) int { return strings.Compare(a.prefix, b.prefix) })
	return e
}

func (e *evaluation) expandModule(m *moduleInstance) {
	m.evaluation, m.values, m.top = e, map[string]*cty.Value{}, &scope{moduleInstance: m}
	e.modules = append(e.modules, m)
	for name, b := range m.blocks {
		child := m.children[name]
		if b.kind != "resource" && b.kind != "module" {
			continue
		}
		for key, in := range m.instances(name, b) {
			address := m.prefix + name + key
			if child == nil { // all that is known of a module that is not installed is its arguments
				e.resources[address] = placed{b, in}
			} else {
				e.expandModule(&moduleInstance{module: child, prefix: address + ".", call: b, caller: in})
			}
		}
	}
}

// instances gives the scope of each instance of a resource or a module call, by the key that ends its address.
func (m *moduleInstance) instances(name string, b *block) map[string]*scope {
	const most = 100_000
	scopes := map[string]*scope{}
	count, forEach := b.attributes["count"], b.attributes["for_each"]
	var repeat func(key, value cty.Value) *scope
	var all []entry
	var known bool
	switch {
	case count != nil:
		repeat = func(key, _ cty.Value) *scope {
			return m.top.with("count", symbol{value: cty.ObjectVal(map[string]cty.Value{"index": key})})
		}
		var n int
		n, known = whole(m.top.eval(count.expr))
		for i := range min(n, most) {
			all = append(all, entry{key: cty.NumberIntVal(int64(i))})
		}
	case forEach != nil:
		repeat = func(key, value cty.Value) *scope { return m.top.iterating("each", forEach.expr, key, value) }
		all, known = entries(m.top.eval(forEach.expr))
	default:
		return map[string]*scope{"": m.top}
	}
	if !known {
		all = m.deployedKeys(m.prefix + name)
	}
	for _, e := range all {
		scopes[keySuffix(e.key)] = repeat(e.key, e.value)
	}
	if !known && len(all) == 0 {
		scopes[anyKey] = repeat(cty.DynamicVal, cty.DynamicVal)
	}
	return scopes
}

func keySuffix(key cty.Value) string {
	if key.Type() == cty.Number {
		return "[" + text(key) + "]"
	}
	return "[" + strconv.Quote(text(key)) + "]"
}

func (e *evaluation) deployedKeys(address string) []entry {
	var all []entry
	for _, deployed := range e.deployed {
		rest, found := strings.CutPrefix(deployed, address)
		if !found || !strings.HasPrefix(rest, "[") {
			continue
		}
		key := strings.TrimSuffix(strings.TrimPrefix(instanceKey.FindString(rest), "["), "]")
		if name, err := strconv.Unquote(key); err == nil {
			all = append(all, entry{cty.StringVal(name), cty.DynamicVal})
		} else if index, err := strconv.ParseInt(key, 10, 64); err == nil {
			all = append(all, entry{cty.NumberIntVal(index), cty.DynamicVal})
		}
	}
	return all
}

// nested lists the instances of the blocks of a kind. A dynamic block whose keys are not known has one.
func (p placed) nested(kind string) []placed {
	var all []placed
	for _, b := range p.blocks {
		if b.makes() != kind {
			continue
		}
		if b.kind != "dynamic" {
			all = append(all, placed{b, p.in})
			continue
		}
		forEach := b.attributes["for_each"]
		if forEach == nil {
			continue
		}
		repeats, known := entries(p.in.eval(forEach.expr))
		if !known {
			repeats = []entry{{cty.DynamicVal, cty.DynamicVal}}
		}
		for _, e := range repeats {
			all = append(all, p.content(b, e)...)
		}
	}
	return all
}

// dormant is the first instance that a dynamic block of a kind would have, if its for_each were not empty.
func (p placed) dormant(kind string) []placed {
	for _, b := range p.blocks {
		if b.kind == "dynamic" && b.makes() == kind && b.attributes["for_each"] != nil {
			return p.content(b, entry{cty.Zero, cty.DynamicVal})
		}
	}
	return nil
}

func (p placed) content(dynamic *block, e entry) []placed {
	i := slices.IndexFunc(dynamic.blocks, func(b *block) bool { return b.kind == "content" })
	if i < 0 {
		return nil
	}
	in := p.in.iterating(dynamic.iteratorName(), dynamic.attributes["for_each"].expr, e.key, e.value)
	return []placed{{dynamic.blocks[i], in}}
}

// argument is the value of an argument, which is null if it is not set.
func (p placed) argument(name string) cty.Value {
	if a := p.attributes[name]; a != nil {
		return p.in.eval(a.expr)
	}
	return null
}

var null = cty.NullVal(cty.DynamicPseudoType)
