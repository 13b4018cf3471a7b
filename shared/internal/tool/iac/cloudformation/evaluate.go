package cloudformation

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	macroReason = "a macro writes it: check the output of `aws cloudformation get-template --template-stage Processed`"
	// maxText bounds a computed string, which nested functions could double at each level.
	maxText = 4096
)

// placeholder is a variable in the text of Fn::Sub.
var placeholder = regexp.MustCompile(`\$\{([^}]*)\}`)

// evaluate works out each node once, so that the time stays linear.
func (s *stack) evaluate(n *node) value {
	if n == nil || n.kind == nullNode {
		return value{}
	}
	name, argument := n.function()
	if name == "" {
		if strings.Contains(n.text, "{{resolve:") {
			v := unknownf("it is a dynamic reference, resolved at deployment: check a copy with the value in its place")
			v.operands = []value{{node: scalar(n.text), stack: s}}
			return v
		}
		return value{node: n, stack: s}
	}
	if known, found := s.values[n]; found {
		return known
	}
	s.values[n] = unknownf("it depends on itself")
	s.values[n] = s.call(name, argument)
	return s.values[n]
}

func (s *stack) call(name string, argument *node) value {
	switch name {
	case "Ref":
		return s.compute([]value{s.evaluate(argument)}, func(texts []string) value { return s.ref(texts[0]) })
	case "Fn::GetAtt":
		return s.compute(s.oneOrMany(argument), func(texts []string) value {
			return s.attribute(strings.Join(texts, "."))
		})
	case "Fn::If":
		return s.choose(argument)
	case "Fn::FindInMap":
		return s.findInMap(argument)
	case "Fn::Sub":
		return s.substitute(argument)
	case "Fn::Join", "Fn::Select", "Fn::Split":
		if arguments := argument.elements(); len(arguments) == 2 {
			return s.onList(name, s.evaluate(arguments[0]), s.evaluate(arguments[1]))
		}
		return malformed(name)
	case "Fn::Length":
		list := s.evaluate(argument)
		if list.unknown != "" {
			return list
		}
		return s.computed(strconv.Itoa(len(list.list())))
	}
	v := unknownf("%s is evaluated only at deployment: check a copy with the value in its place", name)
	if name == "Fn::Transform" {
		v = unknownf(macroReason)
	}
	v.operands = []value{s.evaluate(argument)}
	return v
}

func malformed(function string) value {
	return unknownf("its %s has the wrong arguments: correct the template", function)
}

func (s *stack) oneOrMany(n *node) []value {
	v := s.evaluate(n)
	if v.node.is(listNode) {
		return v.list()
	}
	return []value{v}
}

func (s *stack) computed(text string) value {
	if strings.Contains(text, "{{resolve:") {
		return s.evaluate(scalar(text))
	}
	return value{node: scalar(text), stack: s}
}

func (s *stack) split(text, separator string) value {
	list := &node{kind: listNode}
	for part := range strings.SplitSeq(text, separator) {
		list.add(scalar(strings.TrimSpace(part)))
	}
	return value{node: list, stack: s}
}

// compute applies a function to the texts of its operands, if all are known. A secret makes the result one.
func (s *stack) compute(operands []value, function func(texts []string) value) value {
	texts, length := make([]string, len(operands)), 0
	for i, operand := range operands {
		if operand.unknown != "" {
			return value{unknown: operand.unknown, operands: operands}
		}
		texts[i] = operand.text()
		length += len(texts[i])
	}
	if length > maxText {
		return value{unknown: "it is computed from too long a text", operands: operands}
	}
	result := function(texts)
	result.secret = result.secret || slices.ContainsFunc(operands, func(v value) bool { return v.secret })
	return result
}

func (s *stack) onList(function string, first, second value) value {
	switch {
	case function == "Fn::Split":
		return s.compute([]value{first, second}, func(texts []string) value { return s.split(texts[1], texts[0]) })
	case second.unknown != "":
		return value{unknown: second.unknown, operands: []value{first, second}}
	case !second.node.is(listNode):
		return malformed(function)
	case function == "Fn::Join":
		return s.compute(append([]value{first}, second.list()...), func(texts []string) value {
			if len(texts[0])*len(texts) > maxText {
				return unknownf("it is computed from too long a text")
			}
			return s.computed(strings.Join(texts[1:], texts[0]))
		})
	}
	return s.compute([]value{first}, func(texts []string) value {
		index, err := strconv.Atoi(texts[0])
		if err != nil || index < 0 || index >= len(second.node.items) {
			return unknownf("the index of its Fn::Select is outside the list: correct the template")
		}
		item := second.inner(second.node.items[index])
		item.chosen = true
		return item
	})
}

func (s *stack) ref(name string) value {
	if p := s.parameters[name]; p != nil {
		return p.value
	}
	switch {
	case s.byID[name] != nil:
		return s.attribute(name)
	case name == "AWS::NoValue":
		return value{}
	case strings.HasPrefix(name, "AWS::"):
		return s.pseudoParameter(name)
	}
	return unknownf("it refers to a name that the template does not declare: correct the template")
}

func (s *stack) pseudoParameter(name string) value {
	partition, suffix := "aws", "amazonaws.com"
	if strings.HasPrefix(s.region, "cn-") {
		partition, suffix = "aws-cn", "amazonaws.com.cn"
	} else if strings.HasPrefix(s.region, "us-gov-") {
		partition = "aws-us-gov"
	}
	known := map[string]string{"AWS::Region": s.region, "AWS::AccountId": s.account, "AWS::StackName": s.deployedAs}
	if s.region != "" {
		known["AWS::Partition"], known["AWS::URLSuffix"] = partition, suffix
	}
	if text, given := s.loader.override(s, name); given {
		return s.computed(text)
	}
	switch {
	case known[name] != "":
		return s.computed(known[name])
	case name == "AWS::Region" || name == "AWS::Partition" || name == "AWS::URLSuffix":
		return unknownf("it depends on the region: give --region")
	}
	return unknownf("it depends on %s: give that as a parameter", name)
}

// attribute evaluates "LogicalId" or "LogicalId.Attribute".
func (s *stack) attribute(name string) value {
	id, attribute, _ := strings.Cut(name, ".")
	target := s.byID[id]
	if target == nil {
		return unknownf("it refers to a resource that the template does not declare: correct the template")
	}
	if output, isOutput := strings.CutPrefix(attribute, "Outputs."); isOutput {
		if child := s.child(target); child != nil {
			if n := child.outputs.get(output).get("Value"); n != nil {
				return child.evaluate(n)
			}
		}
	}
	v := unknownf("it comes from %s, which is known only after deployment", name)
	v.target, v.attribute = target, attribute
	return v
}

func (s *stack) choose(argument *node) value {
	arguments := argument.elements()
	if len(arguments) != 3 {
		return malformed("Fn::If")
	}
	condition := s.condition(arguments[0])
	if condition.unknown != "" {
		yes, no := s.evaluate(arguments[1]), s.evaluate(arguments[2])
		return value{unknown: condition.unknown, operands: []value{yes, no}}
	}
	branch := arguments[2]
	if condition.holds {
		branch = arguments[1]
	}
	v := s.evaluate(branch)
	v.chosen = true
	return v
}

func (s *stack) findInMap(argument *node) value {
	arguments := argument.elements()
	if len(arguments) != 3 && len(arguments) != 4 {
		return malformed("Fn::FindInMap")
	}
	keys := []value{s.evaluate(arguments[0]), s.evaluate(arguments[1]), s.evaluate(arguments[2])}
	mappings := s.evaluate(s.file.root.get("Mappings"))
	v := s.compute(keys, func(texts []string) value {
		found := mappings.field(texts[0]).field(texts[1]).field(texts[2])
		if found.absent() && len(arguments) == 4 {
			found = s.evaluate(arguments[3].get("DefaultValue"))
		} else if found.absent() {
			found = unknownf("its Fn::FindInMap finds no entry: add one, or give other parameters or another region")
		}
		found.chosen = true
		return found
	})
	if keys[1].unknown != "" {
		// Any row may be the one that is deployed.
		for row := range mappings.field(keys[0].text()).node.entries {
			v.operands = append(v.operands, mappings.field(keys[0].text()).field(row.text).field(keys[2].text()))
		}
	}
	// A key that is a secret does not make one of the entry.
	v.secret = false
	return v
}

// subArguments are the text of an Fn::Sub, and the variables that it brings along.
func subArguments(argument *node) (text, variables *node) {
	if arguments := argument.elements(); len(arguments) == 2 {
		return arguments[0], arguments[1]
	}
	return argument, nil
}

func (s *stack) substitute(argument *node) value {
	format, variables := subArguments(argument)
	if !format.is(scalarNode) {
		return malformed("Fn::Sub")
	}
	var parts []value
	done := 0
	for _, match := range placeholder.FindAllStringSubmatchIndex(format.text, -1) {
		name := format.text[match[2]:match[3]]
		var part value
		switch {
		case strings.HasPrefix(name, "!"):
			part = s.computed("${" + name[1:] + "}")
		case variables.get(name) != nil:
			part = s.evaluate(variables.get(name))
		case strings.Contains(name, "."):
			part = s.attribute(name)
		default:
			part = s.ref(name)
		}
		if match[1]-match[0] == len(format.text) {
			return part // the same as a Ref
		}
		parts = append(parts, s.computed(format.text[done:match[0]]), part)
		done = match[1]
	}
	parts = append(parts, s.computed(format.text[done:]))
	return s.compute(parts, func(texts []string) value { return s.computed(strings.Join(texts, "")) })
}
