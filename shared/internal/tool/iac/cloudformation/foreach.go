package cloudformation

import (
	"regexp"
	"strings"
)

const loopPrefix = "Fn::ForEach::"

var notAlphanumeric = regexp.MustCompile(`[^A-Za-z0-9]`)

// unroll writes out the Fn::ForEach loops in a node. It returns the node itself if there are none.
func (s *stack) unroll(n *node) *node {
	if n == nil || !s.hasLoops {
		return n
	}
	return s.rewrite(n, nil)
}

// rewrite copies a node with its loops written out, and the identifiers of the loops around it filled in. A copy
// keeps its position, unless its text has changed.
func (s *stack) rewrite(n *node, identifiers map[string]string) *node {
	s.loader.growth++
	if s.loader.growth > maxGrowth {
		s.loader.fail(n.errorf("Fn::ForEach expands to more than %d values", maxGrowth))
		return n
	}
	if function, argument := n.function(); function == "Ref" {
		if text, bound := identifiers[argument.text]; bound {
			return scalar(text)
		}
	}
	if n.is(scalarNode) {
		if text := fillIn(n.text, identifiers); text != n.text {
			return scalar(text)
		}
		return n
	}
	copied := &node{kind: n.kind, size: 1, position: n.position}
	for _, item := range n.elements() {
		copied.add(s.rewrite(item, identifiers))
	}
	s.rewriteEntries(copied, n, identifiers)
	return copied
}

func (s *stack) rewriteEntries(into, from *node, identifiers map[string]string) {
	for key, item := range from.entries {
		if strings.HasPrefix(key.text, loopPrefix) {
			s.loop(into, key, item, identifiers)
			continue
		}
		renamed := *key
		renamed.text = fillIn(key.text, identifiers)
		into.put(&renamed, s.rewrite(item, identifiers))
	}
	into.dropOverridden()
}

func (s *stack) loop(into, key, loop *node, outer map[string]string) {
	arguments := loop.elements()
	if len(arguments) != 3 {
		s.loader.fail(key.errorf("Fn::ForEach takes an identifier, a collection and a map"))
		return
	}
	identifiers := map[string]string{}
	for name, text := range outer {
		identifiers[name] = text
	}
	collection := s.evaluate(s.rewrite(arguments[1], outer))
	items := collection.list()
	if !collection.node.is(listNode) {
		items = []value{collection}
	}
	for _, item := range items {
		s.loader.growth++
		switch {
		case s.loader.err != nil:
			return
		case item.unknown != "":
			s.unread(key.text, "the loop's collection is unknown: "+item.unknown)
		case item.secret:
			s.unread(key.text, "the loop's collection is a NoEcho parameter")
		default:
			identifiers[arguments[0].text] = item.text()
			s.rewriteEntries(into, arguments[2], identifiers)
		}
	}
}

// fillIn replaces ${Identifier}, and &{Identifier} by its letters and digits alone.
func fillIn(text string, identifiers map[string]string) string {
	for name, item := range identifiers {
		if strings.Contains(text, "{"+name+"}") && len(text) <= maxText {
			text = strings.ReplaceAll(text, "${"+name+"}", item)
			text = strings.ReplaceAll(text, "&{"+name+"}", notAlphanumeric.ReplaceAllString(item, ""))
		}
	}
	return text
}
