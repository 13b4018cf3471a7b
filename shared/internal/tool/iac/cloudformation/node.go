package cloudformation

import (
	"fmt"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

type nodeKind int

const (
	nullNode nodeKind = iota
	scalarNode
	listNode
	mapNode
)

// node is a part of a YAML or JSON document. A short tag such as !Ref is held as the map that it stands for, and an
// alias as the very node that it names.
type node struct {
	kind nodeKind
	text string
	// A list has items. A map has keys too, in the same order.
	keys, items []*node
	byKey       map[string]*node
	// size counts the nodes of this one with every alias written out.
	size int
	position
}

// position is where a node is written. A node that was computed has no file.
type position struct {
	file *document
	// YAML gives a line and a column in characters, and JSON a line and an offset in bytes.
	line, column, offset int
	// flow means brackets or braces, and not indentation.
	flow bool
	// firstKey is that of a map as written, which may be a merge key.
	firstKey *node
}

// document is one parsed file.
type document struct {
	path string
	data []byte
	json bool
	root *node
}

func scalar(text string) *node { return &node{kind: scalarNode, text: text, size: 1} }

// get is the value at a key. It is nil if there is none, or if n is no map.
func (n *node) get(key string) *node {
	if n == nil {
		return nil
	}
	return n.byKey[key]
}

// literal is the text of a scalar, and empty for anything else.
func (n *node) literal() string {
	if n == nil {
		return ""
	}
	return n.text
}

func (n *node) is(kind nodeKind) bool { return n != nil && n.kind == kind }

// elements are the items of a list.
func (n *node) elements() []*node {
	if !n.is(listNode) {
		return nil
	}
	return n.items
}

// entries yields the keys and values of a map.
func (n *node) entries(yield func(key, value *node) bool) {
	if !n.is(mapNode) {
		return
	}
	for i, key := range n.keys {
		if !yield(key, n.items[i]) {
			return
		}
	}
}

func (n *node) add(item *node) {
	n.items = append(n.items, item)
	n.size += item.size
}

// put sets a key of a map. As in CloudFormation, the last of two equal keys wins.
func (n *node) put(key, value *node) {
	if n.byKey == nil {
		n.byKey = map[string]*node{}
	}
	n.keys = append(n.keys, key)
	n.byKey[key.text] = value
	n.add(value)
}

// dropOverridden removes the entries that a later one with the same key has replaced.
func (n *node) dropOverridden() {
	if len(n.keys) == len(n.byKey) {
		return
	}
	keys, items := n.keys, n.items
	last := make(map[string]int, len(keys))
	for i, key := range keys {
		last[key.text] = i
	}
	n.keys, n.items = nil, nil
	for i, key := range keys {
		if last[key.text] == i {
			n.keys, n.items = append(n.keys, key), append(n.items, items[i])
		}
	}
}

// function is the name and the argument of an intrinsic function. The name is empty if n is none.
func (n *node) function() (string, *node) {
	if !n.is(mapNode) || len(n.keys) != 1 {
		return "", nil
	}
	if name := n.keys[0].text; name == "Ref" || strings.HasPrefix(name, "Fn::") {
		return name, n.items[0]
	}
	return "", nil
}

func (p position) location() iac.Location {
	if p.file == nil {
		return iac.Location{}
	}
	return iac.Location{File: p.file.path, Line: p.line}
}

func (p position) errorf(format string, args ...any) error {
	at := p.location()
	return fmt.Errorf("%s:%d: %s", at.File, at.Line, fmt.Sprintf(format, args...))
}
