package cloudformation

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

type operationKind int

const (
	// replacement gives a scalar another text.
	replacement operationKind = iota
	// insertion adds the text to a map or a list, inside the blocks that its steps name.
	insertion
	// removal takes the key of its first step out of a map.
	removal
)

// operation is one change to a node as it is written.
type operation struct {
	kind    operationKind
	node    *node
	steps   []step
	text    string
	numeric bool
}

// addition is a new entry of a map or a list: a scalar, or a block of others.
type addition struct {
	step
	text     string
	numeric  bool
	children []*addition
}

func (a *addition) insert(op operation) {
	steps := op.steps
	if len(steps) == 0 {
		if !slices.ContainsFunc(a.children, func(item *addition) bool { return item.text == op.text }) {
			a.children = append(a.children, &addition{text: op.text, numeric: op.numeric})
		}
		return
	}
	for _, s := range steps {
		index := slices.IndexFunc(a.children, func(child *addition) bool { return child.step == s })
		if index < 0 {
			index, a.children = len(a.children), append(a.children, &addition{step: s})
			if s.device != "" {
				a.children[index].children = []*addition{{step: step{key: "DeviceName"}, text: s.device}}
			}
		}
		a = a.children[index]
	}
	a.text, a.numeric = op.text, op.numeric
}

// blockChange is all that happens to one map or list.
type blockChange struct {
	node    *node
	added   addition
	removed []string
}

// splices turns operations into splices, in order. Fixes that share a literal or a block give one.
func splices(operations []operation) ([]iac.Splice, error) {
	var all []iac.Splice
	blocks := map[position]*blockChange{}
	for _, op := range operations {
		if !utf8.Valid(op.node.file.data) {
			return nil, op.node.errorf("the file is not in UTF-8")
		}
		if op.kind == replacement {
			splice, err := replaceScalar(op.node, op.text)
			if err != nil {
				return nil, err
			}
			all = append(all, splice)
			continue
		}
		block := blocks[op.node.position]
		if block == nil {
			block = &blockChange{node: op.node}
			blocks[op.node.position] = block
		}
		if op.kind == removal {
			block.removed = append(block.removed, op.steps[0].key)
		} else {
			block.added.insert(op)
		}
	}
	for _, block := range blocks {
		if block.node.flow {
			all = append(all, block.inFlowStyle()...)
		} else {
			all = append(all, block.inBlockStyle()...)
		}
	}
	return inOrder(all)
}

// inOrder sorts splices, and joins those that start at one offset, whose order would otherwise be open.
func inOrder(all []iac.Splice) ([]iac.Splice, error) {
	depth := func(s iac.Splice) int {
		text := strings.TrimLeft(s.Text, "\r\n")
		return len(text) - len(strings.TrimLeft(text, " "))
	}
	slices.SortFunc(all, func(a, b iac.Splice) int {
		// Where an inner and an outer block end on one line, the inner one's entries come first.
		return cmp.Or(cmp.Compare(a.File, b.File), a.Start-b.Start, a.End-b.End, depth(b)-depth(a),
			cmp.Compare(a.Text, b.Text))
	})
	var joined []iac.Splice
	for _, splice := range slices.Compact(all) {
		last := len(joined) - 1
		switch {
		case last < 0 || joined[last].File != splice.File || joined[last].End < splice.Start:
			joined = append(joined, splice)
		case joined[last].End == splice.Start:
			joined[last].End, joined[last].Text = splice.End, joined[last].Text+splice.Text
		default:
			return nil, fmt.Errorf("%s: two edits overlap at byte %d", splice.File, splice.Start)
		}
	}
	return joined, nil
}

func (d *document) splice(start, end int, text string) iac.Splice {
	return iac.Splice{File: d.path, Start: start, End: end, Text: text}
}

// replaceScalar keeps the scalar's quotes.
func replaceScalar(n *node, text string) (iac.Splice, error) {
	d, start := n.file, n.content()
	if d.has(start, `"'`) {
		return d.splice(start+1, d.quotedEnd(start)-1, text), nil
	}
	if d.has(start, "|>") {
		start = d.skipBlank(d.nextLine(start))
	}
	if n.text == "" || !bytes.HasPrefix(d.data[start:], []byte(n.text)) {
		return iac.Splice{}, n.errorf("the value spans several lines")
	}
	return d.splice(start, start+len(n.text), text), nil
}

func (b *blockChange) inBlockStyle() []iac.Splice {
	n, d := b.node, b.node.file
	var made []iac.Splice
	var column, end int
	if n.is(listNode) {
		dash := n.content()
		column = dash - d.lineStart(dash)
		end = d.blockEnd(dash, column, true)
	} else {
		column = n.firstKey.column - 1
		end = d.blockEnd(n.firstKey.start(), column, true)
	}
	for _, key := range n.keys {
		if key.file == nil || key.line < n.firstKey.line {
			continue // it is merged from an anchor
		}
		start := key.start()
		entryEnd := d.blockEnd(start, column, true)
		if slices.Contains(b.removed, key.text) {
			made = append(made, d.splice(d.lineStart(start), entryEnd, ""))
		}
		// New entries follow the last short one, and not a script or a long list.
		if entryEnd == d.nextLine(start) {
			end = entryEnd
		}
	}
	if len(b.added.children) == 0 {
		return made
	}
	lines := b.added.blockLines(strings.Repeat(" ", column), d.indentUnit())
	text := strings.Join(lines, d.lineBreak())
	if d.has(end-1, "\n") {
		return append(made, d.splice(end, end, text+d.lineBreak()))
	}
	return append(made, d.splice(end, end, d.lineBreak()+text))
}

func (a *addition) blockLines(indent, unit string) []string {
	var lines []string
	for _, child := range a.children {
		switch {
		case child.device != "":
			item := child.blockLines(indent+"  ", unit)
			item[0] = indent + "- " + strings.TrimLeft(item[0], " ")
			lines = append(lines, item...)
		case child.key == "":
			lines = append(lines, indent+"- "+child.text)
		case len(child.children) == 0:
			lines = append(lines, indent+child.key+": "+child.text)
		default:
			lines = append(append(lines, indent+child.key+":"), child.blockLines(indent+unit, unit)...)
		}
	}
	return lines
}

func (b *blockChange) inFlowStyle() []iac.Splice {
	d, open := b.node.file, b.node.content()
	entries := d.flowEntries(open)
	var made []iac.Splice
	kept := 0
	for i, entry := range entries {
		key, _, _ := bytes.Cut(d.data[entry.start:entry.end], []byte(":"))
		switch {
		case !slices.Contains(b.removed, string(bytes.Trim(key, "\"' \t"))):
			kept++
		case kept > 0:
			made = append(made, d.splice(entries[i-1].end, entry.end, ""))
		case i+1 < len(entries):
			made = append(made, d.splice(entry.start, entries[i+1].start, ""))
		default:
			made = append(made, d.splice(entry.start, entry.end, ""))
		}
	}
	if len(b.added.children) == 0 {
		return made
	}
	style, end := flowStyle{quoted: d.json}, open+1
	if len(entries) > 0 {
		last := entries[len(entries)-1]
		end, style.quoted = last.end, d.json || d.has(last.start, `"`)
		if indent := d.indentation(last.start); d.lineStart(last.start)+len(indent) == last.start {
			style.newLine, style.unit = d.lineBreak()+indent, d.indentUnit()
		}
	}
	text := style.entries(&b.added)
	if kept > 0 {
		text = style.separator() + text
	}
	return append(made, d.splice(end, end, text))
}

// flowStyle is how entries are written between brackets. Without a newLine, they stay on one line.
type flowStyle struct {
	quoted        bool
	newLine, unit string
}

func (f flowStyle) separator() string { return "," + cmp.Or(f.newLine, " ") }

func (f flowStyle) quote(text string) string {
	if f.quoted {
		return strconv.Quote(text)
	}
	return text
}

func (f flowStyle) entries(a *addition) string {
	var texts []string
	for _, child := range a.children {
		text := f.value(child)
		if child.key != "" {
			text = f.quote(child.key) + ": " + text
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, f.separator())
}

func (f flowStyle) value(a *addition) string {
	switch {
	case a.numeric:
		return a.text
	case len(a.children) == 0:
		return f.quote(a.text)
	}
	inner := f
	inner.newLine += f.unit
	text := inner.newLine + inner.entries(a) + f.newLine
	if a.children[0].device != "" {
		return "[" + text + "]"
	}
	return "{" + text + "}"
}
