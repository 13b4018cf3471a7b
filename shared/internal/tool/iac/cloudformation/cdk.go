package cloudformation

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// refuseGenerated gives the overrides that make a CDK app say what the edits do.
func (p *plan) refuseGenerated() {
	var lines []string
	var target *declaration
	for _, e := range p.edits {
		if e.target != target {
			target, lines = e.target, append(lines, constructComment(e.target))
		}
		for _, call := range e.overrides() {
			if !slices.Contains(lines, call) {
				lines = append(lines, call)
			}
		}
	}
	construct := cmp.Or(strings.TrimSuffix(target.construct(), "/Resource"), "with logical id "+target.id)
	p.abandon("CDK generates this template, from the construct "+construct,
		"Add to the CDK app:\n"+strings.Join(lines, "\n"))
}

func constructComment(d *declaration) string {
	class := "Cfn" + d.kind[strings.LastIndex(d.kind, ":")+1:]
	// A line break in a path would end the comment.
	path := strings.Join(strings.Fields(d.construct()), " ")
	if parent, wrapped := strings.CutSuffix(path, "/Resource"); wrapped {
		return fmt.Sprintf("// cfn is node.defaultChild of %s, a %s", parent, class)
	}
	return fmt.Sprintf("// cfn is the %s %s", class, cmp.Or(path, d.id))
}

// overrides are the edit as calls on CDK's low-level construct.
func (e edit) overrides() []string {
	var keys, calls []string
	override := func(path []string, argument string) {
		calls = append(calls, fmt.Sprintf("cfn.addPropertyOverride(%q, %s);", strings.Join(path, "."), argument))
	}
	v := e.target.properties()
	for _, s := range e.steps {
		key := s.key
		if s.device != "" {
			items := v.list()
			index := slices.IndexFunc(items, func(m value) bool { return m.field("DeviceName").text() == s.device })
			if index < 0 {
				index = len(items)
				// An index in a path would make a map of a list that is not there.
				if v.absent() {
					override(keys, fmt.Sprintf("[{ DeviceName: %q }]", s.device))
				} else {
					override(slices.Concat(keys, []string{strconv.Itoa(index), "DeviceName"}), strconv.Quote(s.device))
				}
			}
			key = strconv.Itoa(index)
		}
		keys, v = append(keys, key), v.follow(s)
	}
	switch {
	case e.after == "":
		calls = append(calls, fmt.Sprintf("cfn.addPropertyDeletionOverride(%q);", strings.Join(keys, ".")))
	case e.numeric:
		override(keys, e.after)
	default:
		override(keys, strconv.Quote(e.after))
	}
	return calls
}
