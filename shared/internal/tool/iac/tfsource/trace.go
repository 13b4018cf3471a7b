package tfsource

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

// obstacle is why something cannot be written, and what to do instead.
type obstacle struct {
	at              hcl.Range
	reason, instead string
}

// option is an edit that may give an argument its value. Only evaluating the edited source shows whether it does.
type option struct {
	splice iac.Splice
	at     hcl.Range
}

// tracer collects the options for one setting, best first, and the first dead end that it meets.
type tracer struct {
	source  *Source
	setting setting
	options []option
	deadEnd *obstacle
	seen    map[leadID]bool
}

func (t *tracer) block(at hcl.Range, reason, instead string) {
	if t.deadEnd == nil {
		t.deadEnd = &obstacle{at, reason, instead}
	}
}

// offer adds an option, if the range is in a file that may be changed.
func (t *tracer) offer(at hcl.Range, edit func(*file) iac.Splice) {
	name, wanted := at.Filename, t.setting.String()
	switch {
	case strings.HasPrefix(name, environmentPrefix) && t.source.files[name] == nil:
		t.block(hcl.Range{}, t.setting.name()+" comes from the environment variable "+name,
			"change that variable wherever Terraform runs, to give "+wanted)
	case t.source.files[name] == nil:
		t.block(at, t.setting.name()+" is set inside a string of a JSON file", "edit that string to give "+wanted)
	case downloaded(name):
		t.block(at, "the downloaded module gives its caller no way to set "+t.setting.name(),
			"have the module take it as a variable, and pass "+wanted)
	case !t.source.contains(name):
		t.block(at, t.setting.name()+" is set outside the directory, where other configurations may use it too",
			"edit it there to give "+wanted+", or pass it in as a variable")
	default:
		t.options = append(t.options, option{edit(t.source.files[name]), at})
	}
}

// contains reports whether a file is inside the source's directory, after following links.
func (s *Source) contains(name string) bool {
	_, inside := RealName(s.dir, s.path(name))
	return inside
}

// RealName is the path from dir of the file that a path leads to through links, and whether that is inside dir.
func RealName(dir, file string) (string, bool) {
	resolve := func(path string) string {
		if absolute, err := filepath.Abs(path); err == nil {
			path = absolute
		}
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return resolved
		}
		return path
	}
	relative, err := filepath.Rel(resolve(dir), resolve(file))
	return relative, err == nil && filepath.IsLocal(relative)
}

func (t *tracer) follow(l lead) {
	if t.seen[l.id()] || len(t.seen) > longestTrail {
		return
	}
	t.seen[l.id()] = true
	if reference, is := l.expr.(*hclsyntax.ScopeTraversalExpr); is {
		if root, name, keys := l.split(reference.Traversal); root == "var" && t.followUnset(l, name, keys) {
			return
		}
	}
	sources := l.sources()
	for _, source := range sources {
		t.follow(source)
	}
	if len(sources) == 0 {
		t.arrive(l)
	}
}

// followUnset deals with a variable that is given no value, unless its default is the root module's own to edit.
func (t *tracer) followUnset(l lead, name string, keys []cty.Value) bool {
	if _, given := l.in.given(name); given {
		return false
	}
	fallback, hasDefault := l.in.fallback(name)
	switch {
	case !hasDefault:
		t.block(l.expr.Range(), fmt.Sprintf("%s comes from var.%s, which has no value here", t.setting.name(), name),
			"pass --var-file as you do to terraform plan")
	case l.in.call == nil:
		return false
	default:
		if value, ok := withValueAt(fallback.value(), keys, t.setting.value); ok {
			call := l.in.call
			t.offer(call.whole, func(f *file) iac.Splice { return f.addArgument(call, []string{name}, value) })
		}
	}
	return true
}

// arrive deals with an expression that passes on no other's value.
func (t *tracer) arrive(l lead) {
	at := l.expr.Range()
	object, isObject := l.expr.(*hclsyntax.ObjectConsExpr)
	if isObject && len(l.path) > 0 && text(l.path[0]) != "" {
		if value, ok := withValueAt(null, l.path[1:], t.setting.value); ok {
			t.offer(at, func(f *file) iac.Splice { return f.addEntry(object, text(l.path[0]), value) })
			return
		}
	}
	if isLiteral(l.expr) {
		if value, ok := withValueAt(l.in.eval(l.expr), l.path, t.setting.value); ok {
			t.offer(at, func(f *file) iac.Splice { return f.replace(at, value) })
			return
		}
	}
	t.block(at, t.setting.name()+" is computed", "change the expression so that it gives "+t.setting.String())
}

func isLiteral(expr hclsyntax.Expression) bool {
	switch expr := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		return true
	case *hclsyntax.TemplateExpr:
		return expr.IsStringLiteral()
	case *hclsyntax.TupleConsExpr:
		return len(expr.Exprs) == 0
	}
	return false
}

// withValueAt returns a copy of a known value with another at a path, making the objects and lists that lead there.
func withValueAt(base cty.Value, path []cty.Value, value cty.Value) (cty.Value, bool) {
	if len(path) == 0 {
		return value, true
	}
	items, isCollection := entries(base)
	if !base.IsWhollyKnown() || text(path[0]) == "" || (!isCollection && !base.IsNull()) {
		return base, false
	}
	inner, found := at(base, path[:1])
	if !found {
		inner = null
	}
	inner, ok := withValueAt(inner, path[1:], value)
	if path[0].Type() == cty.String {
		attributes := map[string]cty.Value{}
		if base.Type().IsObjectType() && isCollection {
			maps.Copy(attributes, base.AsValueMap())
		}
		attributes[text(path[0])] = inner
		return cty.ObjectVal(attributes), ok
	}
	i, isWhole := whole(path[0])
	if !isWhole || i < 0 || i > len(items) {
		return base, false
	}
	list := make([]cty.Value, max(len(items), i+1))
	for j, item := range items {
		list[j] = item.value
	}
	list[i] = inner
	return cty.TupleVal(list), ok
}
