package tfsource

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

const blanks = " \t\r\n"

func (f *file) splice(start, end int, text string) iac.Splice {
	return iac.Splice{File: f.name, Start: start, End: end, Text: text}
}

func (f *file) newline() string {
	if bytes.Contains(f.text, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

// lineEnd is the offset after the line that holds the offset, with its line break.
func (f *file) lineEnd(offset int) int {
	if i := bytes.IndexByte(f.text[offset:], '\n'); i >= 0 {
		return offset + i + 1
	}
	return len(f.text)
}

func (f *file) indentAt(offset int) string {
	line := f.text[f.lineStart(offset):]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

func (f *file) isBlank(start, end int) bool { return len(bytes.Trim(f.text[start:end], blanks)) == 0 }

// indentUnit is one level of the file's indentation.
func (f *file) indentUnit() string {
	for _, b := range f.body.blocks {
		if first, found := b.firstMember(); found && f.indentAt(first) != f.indentAt(b.whole.Start.Byte) {
			return strings.TrimPrefix(f.indentAt(first), f.indentAt(b.whole.Start.Byte))
		}
	}
	return "  "
}

// holds reports whether a range is inside the block's braces, which that of an override is not.
func (b *block) holds(r hcl.Range) bool {
	return r.Filename == b.braces.Filename && b.braces.ContainsOffset(r.Start.Byte)
}

func (b *block) firstMember() (offset int, found bool) {
	offset = b.braces.End.Byte
	for _, a := range b.attributes {
		if b.holds(a.whole) {
			offset = min(offset, a.whole.Start.Byte)
		}
	}
	for _, nested := range b.blocks {
		if b.holds(nested.whole) {
			offset = min(offset, nested.whole.Start.Byte)
		}
	}
	return offset, offset < b.braces.End.Byte
}

// render writes a value on one line, in the file's syntax.
func (f *file) render(value cty.Value) string {
	items, isCollection := entries(value)
	switch {
	case value.IsNull():
		return "null"
	case !isCollection && isJSON(f.name):
		encoded, _ := ctyjson.Marshal(value, value.Type()) // a known primitive always encodes
		return string(encoded)
	case !isCollection:
		return string(hclwrite.TokensForValue(value).Bytes())
	}
	keyed := value.Type().IsObjectType() || value.Type().IsMapType()
	var parts []string
	for _, item := range items {
		if keyed {
			parts = append(parts, f.renderEntry(text(item.key), item.value))
		} else {
			parts = append(parts, f.render(item.value))
		}
	}
	switch {
	case !keyed:
		return "[" + strings.Join(parts, ", ") + "]"
	case len(parts) == 0:
		return "{}"
	}
	return "{ " + strings.Join(parts, ", ") + " }"
}

func (f *file) renderEntry(key string, value cty.Value) string {
	if isJSON(f.name) {
		return f.render(cty.StringVal(key)) + ": " + f.render(value)
	}
	if !hclsyntax.ValidIdentifier(key) || key == "for" {
		key = f.render(cty.StringVal(key))
	}
	return key + " = " + f.render(value)
}

// replace writes a value over a literal. A number that was in quotes stays so.
func (f *file) replace(literal hcl.Range, value cty.Value) iac.Splice {
	written := f.render(value)
	if f.text[literal.Start.Byte] == '"' && value.Type() == cty.Number {
		written = strconv.Quote(written)
	}
	return f.splice(literal.Start.Byte, literal.End.Byte, written)
}

// addArgument adds an argument to a block, inside as many new blocks as the path has names before its last.
func (f *file) addArgument(b *block, path []string, value cty.Value) iac.Splice {
	if isJSON(f.name) {
		for i := len(path) - 1; i > 0; i-- {
			value = cty.ObjectVal(map[string]cty.Value{path[i]: value})
		}
		return f.addMember(b.braces, f.renderEntry(path[0], value))
	}
	outer, unit := f.indentAt(b.whole.Start.Byte), f.indentUnit()
	indent := outer + unit
	opening, closing := b.braces.Start.Byte, b.braces.End.Byte-1
	first, hasMembers := b.firstMember()
	if !f.isBlank(f.lineStart(closing), closing) { // a one-line block can hold nothing more
		held := strings.Trim(string(f.text[opening+1:closing]), blanks)
		if held != "" {
			held = indent + held + f.newline()
		}
		return f.splice(opening+1, closing, f.newline()+held+f.lines(indent, unit, path, value)+outer)
	}
	if hasMembers {
		indent = f.indentAt(first)
	}
	if deeper, found := strings.CutPrefix(indent, outer); found && deeper != "" {
		unit = deeper
	}
	if last := b.lastArgument(); last != nil && len(path) == 1 {
		return f.addLineAfter(last, path[0], value, "")
	}
	end, added := f.lineStart(closing), f.lines(indent, unit, path, value)
	if hasMembers && len(path) > 1 && !f.isBlank(f.lineStart(end-1), end) {
		added = f.newline() + added
	}
	return f.splice(end, end, added)
}

// lastArgument prefers one that takes a single line, since those stand together above the longer ones.
func (b *block) lastArgument() *attribute {
	var last *attribute
	rank := func(a *attribute) int {
		if a.whole.Start.Line == a.whole.End.Line {
			return b.braces.End.Byte + a.whole.Start.Byte
		}
		return a.whole.Start.Byte
	}
	for _, a := range b.attributes {
		if b.holds(a.whole) && (last == nil || rank(a) > rank(last)) {
			last = a
		}
	}
	return last
}

func (f *file) lines(indent, unit string, path []string, value cty.Value) string {
	if len(path) == 1 {
		return indent + f.renderEntry(path[0], value) + f.newline()
	}
	inner := f.lines(indent+unit, unit, path[1:], value)
	return indent + path[0] + " {" + f.newline() + inner + indent + "}" + f.newline()
}

// addLineAfter lines its equals sign up with the one above, if the name is short enough.
func (f *file) addLineAfter(above *attribute, name string, value cty.Value, ending string) iac.Splice {
	start := above.whole.Start.Byte
	line := f.renderEntry(name, value)
	column := bytes.IndexByte(f.text[start:above.expr.Range().Start.Byte], '=')
	if own := strings.Index(line, " = ") + 1; column > own && above.whole.Start.Line == above.whole.End.Line {
		line = line[:own] + strings.Repeat(" ", column-own) + line[own:]
	}
	end := f.lineEnd(above.whole.End.Byte - 1)
	return f.splice(end, end, f.indentAt(start)+line+ending+f.newline())
}

// addEntry adds a key to an object.
func (f *file) addEntry(object *hclsyntax.ObjectConsExpr, key string, value cty.Value) iac.Splice {
	written := f.renderEntry(key, value)
	opening, closing := object.SrcRange.Start.Byte, object.SrcRange.End.Byte-1
	switch {
	case isJSON(f.name):
		return f.addMember(object.SrcRange, written)
	case len(object.Items) == 0 && f.lineEnd(opening) > closing:
		return f.splice(opening+1, opening+1, " "+written+" ")
	case len(object.Items) == 0:
		end := f.lineEnd(opening)
		return f.splice(end, end, f.indentAt(opening)+f.indentUnit()+written+f.newline())
	}
	item := object.Items[len(object.Items)-1]
	last := &attribute{expr: item.ValueExpr, whole: hcl.RangeBetween(item.KeyExpr.Range(), item.ValueExpr.Range())}
	end := last.whole.End.Byte
	if f.lineEnd(end-1) > closing {
		return f.splice(end, end, ", "+written)
	}
	if f.text[end] == ',' {
		return f.addLineAfter(last, key, value, ",")
	}
	return f.addLineAfter(last, key, value, "")
}

// addMember ends a JSON object with another member.
func (f *file) addMember(object hcl.Range, member string) iac.Splice {
	opening, closing := object.Start.Byte, object.End.Byte-1
	if f.isBlank(opening+1, closing) {
		return f.splice(opening+1, opening+1, member)
	}
	end := len(bytes.TrimRight(f.text[:closing], blanks))
	first := len(f.text) - len(bytes.TrimLeft(f.text[opening+1:], blanks))
	if first < f.lineEnd(opening) {
		return f.splice(end, end, ", "+member)
	}
	return f.splice(end, end, ","+f.newline()+f.indentAt(first)+member)
}

// remove takes out an argument or a block, and its lines if nothing else is on them.
func (f *file) remove(r hcl.Range) iac.Splice {
	start, end := r.Start.Byte, r.End.Byte
	if isJSON(f.name) {
		before, after := bytes.TrimRight(f.text[:start], blanks), bytes.TrimLeft(f.text[end:], blanks)
		if rest, found := bytes.CutPrefix(after, []byte(",")); found {
			return f.splice(start, len(f.text)-len(bytes.TrimLeft(rest, blanks)), "")
		}
		return f.splice(len(bytes.TrimSuffix(before, []byte(","))), end, "")
	}
	if !f.isBlank(f.lineStart(start), start) || !f.isBlank(end, f.lineEnd(end)) {
		return f.splice(start, len(f.text)-len(bytes.TrimLeft(f.text[end:], " \t")), "")
	}
	start, end = f.lineStart(start), f.lineEnd(end)
	next := bytes.Trim(f.text[end:f.lineEnd(end)], blanks)
	if start > 0 && f.isBlank(f.lineStart(start-1), start) && (len(next) == 0 || next[0] == '}') {
		start = f.lineStart(start - 1) // the blank line that set it apart
	}
	return f.splice(start, end, "")
}
