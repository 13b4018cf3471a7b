package tfsource

import (
	"fmt"
	"maps"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/burstguard/burstguard/shared/internal/input/textfile"
)

// moduleInstance is one instance of a module, with the values that have been asked of it.
type moduleInstance struct {
	*module
	*evaluation
	// prefix starts the addresses inside it, as in `module.web["a"].`.
	prefix string
	// call and caller are nil in the root module.
	call   *block
	caller *scope
	top    *scope
	// values holds variables and locals. One that is being evaluated is there as nil.
	values map[string]*cty.Value
}

// scope is where an expression stands: a module instance, and the repetitions around the expression.
type scope struct {
	*moduleInstance
	symbols map[string]symbol
}

// symbol is `count`, `each`, a dynamic block's iterator, or a variable of a for expression.
type symbol struct {
	value cty.Value
	// element is where the repeated value comes from. It has no expr for an index or a key.
	element lead
	// wrapped means that the element is the symbol's `value` attribute, and not the symbol itself.
	wrapped bool
}

func (s *scope) with(name string, sym symbol) *scope {
	symbols := map[string]symbol{}
	maps.Copy(symbols, s.symbols)
	symbols[name] = sym
	return &scope{s.moduleInstance, symbols}
}

// iterating is the scope inside one repetition of a for_each.
func (s *scope) iterating(name string, collection hclsyntax.Expression, key, value cty.Value) *scope {
	return s.with(name, symbol{
		value:   cty.ObjectVal(map[string]cty.Value{"key": key, "value": value}),
		element: lead{collection, s, []cty.Value{key}}, wrapped: true,
	})
}

// eval gives an unknown value for whatever it cannot work out.
func (s *scope) eval(expr hclsyntax.Expression) cty.Value {
	if value, valid := s.try(expr); valid {
		return value
	}
	return cty.DynamicVal
}

// try reports false if Terraform would find an error in the expression.
func (s *scope) try(expr hclsyntax.Expression) (cty.Value, bool) {
	ctx := &hcl.EvalContext{Variables: map[string]cty.Value{}, Functions: s.functionsFor(expr)}
	named := map[string]map[string]cty.Value{"var": {}, "local": {}}
	for _, reference := range expr.Variables() {
		root, keys := reference.RootName(), keysOf(reference[1:])
		if sym, found := s.symbols[root]; found {
			ctx.Variables[root] = sym.value
		} else if values := named[root]; values != nil && len(keys) > 0 {
			name := text(keys[0])
			values[name] = s.named(root, name, reference.SourceRange())
			ctx.Variables[root] = cty.ObjectVal(values)
		} else {
			ctx.Variables[root] = cty.DynamicVal
		}
	}
	value, problems := expr.Value(ctx)
	return value, !problems.HasErrors()
}

// functionsFor stands in for the functions that are missing, since try() would take their absence for an error.
func (s *scope) functionsFor(expr hclsyntax.Expression) map[string]function.Function {
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		if call, isCall := node.(*hclsyntax.FunctionCallExpr); isCall {
			if _, known := s.functions[call.Name]; !known {
				s.functions[call.Name] = unknownFunction
			}
		}
		return nil
	})
	return s.functions
}

// named is the value of var.NAME or local.NAME.
func (m *moduleInstance) named(root, name string, usedAt hcl.Range) cty.Value {
	key := root + "." + name
	if value, begun := m.values[key]; begun {
		if value != nil {
			return *value
		}
		m.cycle = &textfile.Error{
			File: m.source.path(usedAt.Filename), Line: usedAt.Start.Line,
			Err: fmt.Errorf("cyclic reference: %s depends on itself; `terraform validate` lists the cycle", key),
		}
		return cty.DynamicVal
	}
	m.values[key] = nil
	value := cty.DynamicVal
	if root == "var" {
		value = m.variable(name)
	} else if local := m.locals[name]; local != nil {
		value = m.top.eval(local.expr)
	}
	m.values[key] = &value
	return value
}

// keysOf turns .name and [key] steps into keys.
func keysOf(steps hcl.Traversal) []cty.Value {
	var keys []cty.Value
	for _, step := range steps {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			keys = append(keys, cty.StringVal(step.Name))
		case hcl.TraverseIndex:
			keys = append(keys, step.Key)
		}
	}
	return keys
}

// at descends into a value. It reports false if the value is known to have nothing there.
func at(value cty.Value, path []cty.Value) (cty.Value, bool) {
	for _, key := range path {
		var problems hcl.Diagnostics
		if value, problems = hcl.Index(value, key, nil); problems.HasErrors() {
			return cty.DynamicVal, false
		}
	}
	return value, true
}

// text is a known string, number or boolean as a string, and anything else as the empty one.
func text(value cty.Value) string {
	converted, err := convert.Convert(value, cty.String)
	if err != nil || !converted.IsKnown() || converted.IsNull() {
		return ""
	}
	return converted.AsString()
}

// whole reports a known value as an integer, if it is one.
func whole(value cty.Value) (int, bool) {
	number, err := convert.Convert(value, cty.Number)
	if err != nil || !number.IsKnown() || number.IsNull() || !number.AsBigFloat().IsInt() {
		return 0, false
	}
	n, _ := number.AsBigFloat().Int64()
	return int(n), true
}

// entry is one key of a collection, with its value.
type entry struct{ key, value cty.Value }

// entries reports false if it is not known which keys a collection has.
func entries(collection cty.Value) ([]entry, bool) {
	if !collection.IsKnown() || collection.IsNull() || !collection.CanIterateElements() {
		return nil, false
	}
	if collection.Type().IsSetType() && !collection.IsWhollyKnown() {
		return nil, false
	}
	var all []entry
	for key, value := range collection.Elements() {
		all = append(all, entry{key, value})
	}
	return all, true
}

// iteratorName is what a dynamic block calls its current element.
func (b *block) iteratorName() string {
	if a := b.attributes["iterator"]; a != nil {
		return strings.TrimSpace(hcl.ExprAsKeyword(a.expr) + b.constant("iterator"))
	}
	return b.makes()
}
