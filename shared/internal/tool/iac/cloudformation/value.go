package cloudformation

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// value is a node whose outermost functions have been evaluated. The zero value is a property that is not set.
type value struct {
	// node is a scalar, a list or a map. What it holds is evaluated in stack.
	node  *node
	stack *stack
	// unknown says why the template does not settle the value, and how to. Its operands are what it is made from.
	unknown  string
	operands []value
	// target is the resource that an unknown id or attribute belongs to.
	target    *declaration
	attribute string
	// secret means that it comes from a NoEcho parameter.
	secret bool
	// parameter is the one whose Default this is.
	parameter *parameter
	// chosen means that a condition or a mapping's key picked it among others.
	chosen bool
}

func unknownf(format string, args ...any) value { return value{unknown: fmt.Sprintf(format, args...)} }

func (v value) absent() bool { return v.node == nil && v.unknown == "" }

func (v value) text() string { return v.node.literal() }

// at descends by the keys of a dotted path. Whatever is inside an unknown value is unknown.
func (v value) at(path string) value {
	for key := range strings.SplitSeq(path, ".") {
		v = v.field(key)
	}
	return v
}

func (v value) field(key string) value {
	if v.node == nil {
		return value{unknown: v.unknown}
	}
	inner := v.inner(v.node.get(key))
	if inner.absent() && v.node.get("Fn::Transform") != nil {
		return unknownf(macroReason)
	}
	return inner
}

func (v value) inner(n *node) value {
	inner := v.stack.evaluate(n)
	inner.secret = inner.secret || v.secret
	inner.chosen = inner.chosen || v.chosen
	return inner
}

// list is the items of a list, without those that are AWS::NoValue.
func (v value) list() []value {
	var items []value
	for _, n := range v.node.elements() {
		if item := v.inner(n); !item.absent() {
			items = append(items, item)
		}
	}
	return items
}

// digest is equal for two values that would deploy alike.
type digest [sha256.Size]byte

func (v value) digest() digest {
	if v.absent() {
		return digest{}
	}
	if v.node != nil {
		if known, found := v.stack.digests[v.node]; found {
			return known
		}
	}
	hash := sha256.New()
	fmt.Fprintf(hash, "%q%q", v.text(), v.unknown)
	for _, part := range append(v.list(), v.operands...) {
		fmt.Fprintf(hash, "%x", part.digest())
	}
	// The order of a map's keys means nothing, so its entries are combined in a way that has none.
	sum := digest(hash.Sum(nil))
	for key, n := range v.node.entries {
		if field := v.inner(n); !field.absent() {
			for i, b := range sha256.Sum256(fmt.Appendf(nil, "%q%x", key.text, field.digest())) {
				sum[i] ^= b
			}
		}
	}
	if v.node != nil {
		v.stack.digests[v.node] = sum
	}
	return sum
}
