package cloudformation

import (
	"slices"
	"strings"
)

// checkCycles fails on resources that depend on each other, which CloudFormation would refuse.
func (s *stack) checkCycles() {
	finished := map[*declaration]bool{}
	var trail []string
	var visit func(d *declaration, from *node)
	visit = func(d *declaration, from *node) {
		done, seen := finished[d]
		if done || d.disabled() || s.loader.err != nil {
			return
		}
		if seen {
			cycle := strings.Join(trail[slices.Index(trail, d.id):], " -> ")
			if from.file == nil {
				from = d.key
			}
			s.loader.fail(from.errorf("a cyclic reference: %s -> %s", cycle, d.id))
			return
		}
		finished[d], trail = false, append(trail, d.id)
		follow := func(name string, at *node) {
			if id, _, _ := strings.Cut(name, "."); s.byID[id] != nil {
				visit(s.byID[id], at)
			}
		}
		if dependsOn := d.body.get("DependsOn"); dependsOn != nil {
			for _, name := range append([]*node{dependsOn}, dependsOn.elements()...) {
				follow(name.text, name)
			}
		}
		s.references(d.body.get("Properties"), follow)
		finished[d], trail = true, trail[:len(trail)-1]
	}
	for _, d := range s.declarations {
		visit(d, d.key)
	}
}

// references calls found with each name that n is sure to refer to.
func (s *stack) references(n *node, found func(name string, at *node)) {
	if n == nil {
		return
	}
	function, argument := n.function()
	arguments := argument.elements()
	switch {
	case function == "Fn::GetAtt" && len(arguments) > 0:
		found(arguments[0].text, n)
	case function == "Ref" || function == "Fn::GetAtt":
		found(argument.text, n)
	case function == "Fn::Sub":
		format, variables := subArguments(argument)
		for _, match := range placeholder.FindAllStringSubmatch(format.text, -1) {
			if variables.get(match[1]) == nil {
				found(match[1], n)
			}
		}
		s.references(variables, found)
	case function == "Fn::If" && len(arguments) == 3:
		if condition := s.condition(arguments[0]); condition.unknown == "" && condition.holds {
			s.references(arguments[1], found)
		} else if condition.unknown == "" {
			s.references(arguments[2], found)
		}
	default:
		for _, item := range n.items {
			s.references(item, found)
		}
	}
}
