package tfsource

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// lead is a value on the way back to its literal: the part of an expression's value that a path of keys selects.
type lead struct {
	expr hclsyntax.Expression
	in   *scope
	path []cty.Value
}

// leadID tells whether a lead has been followed before.
type leadID struct {
	expr hclsyntax.Expression
	in   *scope
	path string
}

// longestTrail bounds a search whose paths never repeat, as in a cycle that grows them.
const longestTrail = 10_000

func (l lead) id() leadID { return leadID{l.expr, l.in, fmt.Sprintf("%#v", l.path)} }

func (l lead) value() cty.Value {
	value, _ := at(l.in.eval(l.expr), l.path)
	return value
}

// exists reports false if there is known to be nothing at the path.
func (l lead) exists() bool {
	value, valid := l.in.try(l.expr)
	_, found := at(value, l.path)
	return valid && found
}

// to is the same value in a part of the expression, under further keys.
func (l lead) to(expr hclsyntax.Expression, keys ...cty.Value) lead {
	return lead{expr, l.in, slices.Concat(keys, l.path)}
}

// under is the lead with further keys at the end of its path.
func (l lead) under(keys []cty.Value) lead { return lead{l.expr, l.in, slices.Concat(l.path, keys)} }

// sources takes one step back, to where the value is passed on from, or would be if it were set there. The best place
// for an edit comes first. There are none for a literal or a computed value.
func (l lead) sources() []lead {
	if slices.ContainsFunc(l.path, func(key cty.Value) bool { return !key.IsKnown() || key.IsNull() }) {
		return nil
	}
	switch expr := l.expr.(type) {
	case *hclsyntax.ParenthesesExpr:
		return []lead{l.to(expr.Expression)}
	case *hclsyntax.TemplateWrapExpr:
		return []lead{l.to(expr.Wrapped)}
	case *hclsyntax.RelativeTraversalExpr:
		return []lead{l.to(expr.Source, keysOf(expr.Traversal)...)}
	case *hclsyntax.IndexExpr:
		return []lead{l.to(expr.Collection, l.in.eval(expr.Key))}
	case *hclsyntax.ScopeTraversalExpr:
		return l.referent(expr.Traversal)
	case *hclsyntax.ConditionalExpr:
		return l.branches(expr)
	case *hclsyntax.FunctionCallExpr:
		return l.arguments(expr)
	case *hclsyntax.ForExpr:
		return l.iteration(expr)
	case *hclsyntax.ObjectConsExpr:
		for _, item := range slices.Backward(expr.Items) {
			if len(l.path) > 0 && text(l.in.eval(item.KeyExpr)) == text(l.path[0]) {
				return []lead{{item.ValueExpr, l.in, l.path[1:]}}
			}
		}
	case *hclsyntax.TupleConsExpr:
		if i, isIndex := l.index(); isIndex && i < len(expr.Exprs) {
			return []lead{{expr.Exprs[i], l.in, l.path[1:]}}
		}
	}
	return nil
}

// index is the path's first key, if that can index a list.
func (l lead) index() (int, bool) {
	if len(l.path) == 0 {
		return 0, false
	}
	i, isWhole := whole(l.path[0])
	return i, isWhole && i >= 0
}

// split returns a reference's root, the name after it, and the keys from there to the value.
func (l lead) split(reference hcl.Traversal) (root, name string, keys []cty.Value) {
	keys = slices.Concat(keysOf(reference[1:]), l.path)
	if len(keys) == 0 {
		return reference.RootName(), "", nil
	}
	return reference.RootName(), text(keys[0]), keys[1:]
}

func (l lead) referent(reference hcl.Traversal) []lead {
	root, name, keys := l.split(reference)
	if sym, found := l.in.symbols[root]; found {
		switch {
		case sym.element.expr == nil:
		case !sym.wrapped:
			return []lead{sym.element.under(keysOf(reference[1:])).under(l.path)}
		case name == "value":
			return []lead{sym.element.under(keys)}
		}
		return nil
	}
	if local := l.in.locals[name]; root == "local" && local != nil {
		return []lead{{local.expr, l.in.top, keys}}
	}
	if root != "var" {
		return nil
	}
	if given, found := l.in.given(name); found {
		return []lead{given.under(keys)}
	}
	if fallback, found := l.in.fallback(name); found {
		return []lead{fallback.under(keys)}
	}
	return nil
}

func (l lead) branches(expr *hclsyntax.ConditionalExpr) []lead {
	taken, other := l.to(expr.TrueResult), l.to(expr.FalseResult)
	switch text(l.in.eval(expr.Condition)) {
	case "true":
	case "false":
		taken, other = other, taken
	default:
		return nil
	}
	if !taken.exists() {
		// As in `var.x != null ? [var.x] : []`, where setting the value also takes the other branch.
		return []lead{other, taken}
	}
	return []lead{taken}
}

func (l lead) arguments(call *hclsyntax.FunctionCallExpr) []lead {
	args := call.Args
	if len(args) == 0 || call.ExpandFinal {
		return nil
	}
	switch call.Name {
	case "tomap", "tolist", "tostring", "tonumber", "sensitive", "nonsensitive":
		return []lead{l.to(args[0])}
	case "try", "coalesce":
		return l.alternatives(call)
	case "merge":
		return l.merged(args)
	case "concat":
		i, isIndex := l.index()
		for _, arg := range args {
			items, known := entries(l.in.eval(arg))
			if !known || !isIndex {
				break
			}
			if i < len(items) {
				return []lead{lead{arg, l.in, []cty.Value{items[i].key}}.under(l.path[1:])}
			}
			i -= len(items)
		}
	case "element":
		items, _ := entries(l.in.eval(args[0]))
		if i, known := whole(l.in.eval(args[len(args)-1])); known && i >= 0 && len(items) > 0 {
			return []lead{l.to(args[0], items[i%len(items)].key)}
		}
	case "lookup":
		if len(args) < 2 {
			return nil
		}
		key := l.in.eval(args[1])
		leads := []lead{l.to(args[0], key)}
		if _, found := at(l.in.eval(args[0]), []cty.Value{key}); !found && len(args) > 2 {
			leads = append(leads, l.to(args[2]))
		}
		return leads
	}
	return nil
}

// alternatives lists the arguments up to the one that is taken, since a value in an earlier one would win.
func (l lead) alternatives(call *hclsyntax.FunctionCallExpr) []lead {
	var leads []lead
	for _, arg := range call.Args {
		value, valid := l.in.try(arg)
		if !valid || (call.Name == "coalesce" && blank(value)) {
			leads = append(leads, l.to(arg))
			continue
		}
		if call.Name == "coalesce" && l.in.call == nil { // the root module has no call in which to override it
			return append([]lead{l.to(arg)}, leads...)
		}
		return append(leads, l.to(arg))
	}
	return leads
}

// merged lists the last argument that has the key, and those after it, in which an entry would override it.
func (l lead) merged(args []hclsyntax.Expression) []lead {
	if len(l.path) == 0 {
		return nil
	}
	var later []lead
	for _, arg := range slices.Backward(args) {
		if _, found := at(l.in.eval(arg), l.path[:1]); !found {
			later = append(later, l.to(arg))
			continue
		}
		if l.in.call != nil { // a module's own defaults are overridden in its call
			return append(later, l.to(arg))
		}
		return append([]lead{l.to(arg)}, later...)
	}
	return later
}

// iteration finds the turn of a for expression that makes the path's first key.
func (l lead) iteration(expr *hclsyntax.ForExpr) []lead {
	items, known := entries(l.in.eval(expr.CollExpr))
	if !known || expr.Group || len(l.path) == 0 {
		return nil
	}
	made := int64(0)
	for _, item := range items {
		element := lead{expr.CollExpr, l.in, []cty.Value{item.key}}
		in := l.in.with(expr.ValVar, symbol{value: item.value, element: element})
		if expr.KeyVar != "" {
			in = in.with(expr.KeyVar, symbol{value: item.key})
		}
		if expr.CondExpr != nil && text(in.eval(expr.CondExpr)) != "true" {
			continue
		}
		key := cty.NumberIntVal(made)
		if expr.KeyExpr != nil {
			key = in.eval(expr.KeyExpr)
		}
		if text(key) == text(l.path[0]) {
			return []lead{{expr.ValExpr, in, l.path[1:]}}
		}
		made++
	}
	return nil
}
