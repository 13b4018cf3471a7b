package cloudformation

import "strings"

// truth is the result of a condition. If unknown is set, it says why there is none.
type truth struct {
	holds   bool
	unknown string
	// pending marks a condition that is being evaluated.
	pending bool
}

// condition evaluates the condition that a scalar names.
func (s *stack) condition(name *node) truth {
	known, found := s.truths[name.text]
	if known.pending {
		s.loader.fail(name.errorf("a cyclic reference: condition %s depends on itself", name.text))
		return truth{unknown: "its condition depends on itself"}
	}
	if found {
		return known
	}
	definition := s.conditions.get(name.text)
	if definition == nil {
		return truth{unknown: "it names a condition that the template does not declare: correct the template"}
	}
	s.truths[name.text] = truth{pending: true}
	s.truths[name.text] = s.test(definition)
	return s.truths[name.text]
}

func (s *stack) test(n *node) truth {
	if name := n.get("Condition"); name != nil {
		return s.condition(name)
	}
	function, argument := n.function()
	arguments := argument.elements()
	switch {
	case function == "Fn::Equals" && len(arguments) == 2:
		left, right := s.evaluate(arguments[0]), s.evaluate(arguments[1])
		for _, side := range []value{left, right} {
			if side.unknown != "" {
				return truth{unknown: side.unknown}
			}
		}
		return truth{holds: left.digest() == right.digest() || sameBoolean(left.text(), right.text())}
	case function == "Fn::Not" && len(arguments) == 1:
		inner := s.test(arguments[0])
		return truth{holds: !inner.holds, unknown: inner.unknown}
	case function == "Fn::And" || function == "Fn::Or":
		return s.combine(arguments, function == "Fn::Or")
	}
	v := s.evaluate(n)
	return truth{holds: strings.EqualFold(v.text(), "true"), unknown: v.unknown}
}

// sameBoolean allows for YAML's True, which reaches CloudFormation as true.
func sameBoolean(a, b string) bool {
	return strings.EqualFold(a, b) && (strings.EqualFold(a, "true") || strings.EqualFold(a, "false"))
}

// combine is Fn::Or if one true operand is decisive, and Fn::And if one false one is. It tests all, to find cycles.
func (s *stack) combine(operands []*node, decisive bool) truth {
	result, decided := truth{holds: !decisive}, false
	for _, operand := range operands {
		if t := s.test(operand); t.unknown != "" {
			result.unknown = t.unknown
		} else if t.holds == decisive {
			decided = true
		}
	}
	if decided {
		return truth{holds: decisive}
	}
	return result
}
