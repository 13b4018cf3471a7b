package cloudformation

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	yamlProblem   = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)
	unknownAnchor = regexp.MustCompile(`unknown anchor '(.*)' referenced`)
)

// yamlParser turns YAML's nodes into ours.
type yamlParser struct {
	file *document
	// anchors holds those that are complete, so an alias that is not among them is inside its own anchor.
	anchors map[*yaml.Node]*node
	growth  int
}

func (d *document) parseYAML() error {
	var top yaml.Node
	if err := yaml.Unmarshal(d.data, &top); err != nil {
		return d.yamlError(err)
	}
	if len(top.Content) == 0 {
		d.root = &node{position: position{file: d, line: 1}}
		return nil
	}
	p := yamlParser{file: d, anchors: map[*yaml.Node]*node{}}
	root, err := p.convert(top.Content[0], 0)
	d.root = root
	return err
}

func (d *document) yamlError(err error) error {
	at, cause := position{file: d, line: 1}, "it cannot be parsed"
	if match := yamlProblem.FindStringSubmatch(err.Error()); match != nil {
		line, _ := strconv.Atoi(match[1])
		at.line, cause = max(line, 1), match[2]
	}
	// The name may be a password that starts with a star.
	if match := unknownAnchor.FindStringSubmatch(cause); match != nil {
		before, _, _ := bytes.Cut(d.data, []byte("*"+match[1]))
		at.line, cause = 1+bytes.Count(before, []byte("\n")), "an alias has no anchor; quote a value that starts with *"
	}
	return at.errorf("not valid YAML: %s", cause)
}

func (p *yamlParser) convert(from *yaml.Node, depth int) (*node, error) {
	at := position{file: p.file, line: from.Line, column: from.Column, flow: from.Style&yaml.FlowStyle != 0}
	if depth > maxDepth {
		return nil, at.errorf("nested more than %d levels deep", maxDepth)
	}
	if from.Kind == yaml.AliasNode {
		return p.alias(from, at)
	}
	n := &node{size: 1, position: at}
	if err := p.fill(n, from, depth); err != nil {
		return nil, err
	}
	if name := shortFunction(from.Tag); name != "" {
		call := &node{kind: mapNode, size: 1, position: at}
		call.put(scalar(name), n)
		n = call
	}
	if from.Anchor != "" {
		p.anchors[from] = n
	}
	return n, nil
}

func (p *yamlParser) alias(from *yaml.Node, at position) (*node, error) {
	n := p.anchors[from.Alias]
	if n == nil {
		return nil, at.errorf("a cyclic reference: this alias is inside its own anchor")
	}
	p.growth += n.size
	if p.growth > maxGrowth {
		return nil, at.errorf("aliases expand to more than %d values", maxGrowth)
	}
	return n, nil
}

func (p *yamlParser) fill(n *node, from *yaml.Node, depth int) error {
	children := make([]*node, len(from.Content))
	for i, child := range from.Content {
		var err error
		if children[i], err = p.convert(child, depth+1); err != nil {
			return err
		}
	}
	switch {
	case from.Kind == yaml.SequenceNode:
		n.kind = listNode
		for _, child := range children {
			n.add(child)
		}
	case from.Kind == yaml.MappingNode:
		n.kind = mapNode
		fillMap(n, children)
	case from.Tag != "!!null":
		n.kind, n.text = scalarNode, from.Value
	}
	return nil
}

// fillMap takes keys and values in turn. The map's own keys beat merged ones, and an earlier merge a later one.
func fillMap(n *node, children []*node) {
	var merged []*node
	for i := 0; i+1 < len(children); i += 2 {
		key, value := children[i], children[i+1]
		n.firstKey = children[0]
		switch {
		case key.text != "<<":
			n.put(key, value)
		case value.is(listNode):
			merged = append(merged, value.items...)
		default:
			merged = append(merged, value)
		}
	}
	for _, source := range merged {
		for key, value := range source.entries {
			if n.get(key.text) == nil {
				n.put(key, value)
			}
		}
	}
	n.dropOverridden()
}

// shortFunction is the full name of the function that a tag stands for, if it stands for one.
func shortFunction(tag string) string {
	name, local := strings.CutPrefix(tag, "!")
	switch {
	case !local || name == "" || strings.HasPrefix(name, "!"):
		return ""
	case name == "Ref" || name == "Condition":
		return name
	}
	return "Fn::" + name
}
