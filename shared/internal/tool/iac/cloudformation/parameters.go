package cloudformation

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// parameter is one entry of Parameters, and the value that it has in a stack.
type parameter struct {
	name  string
	body  *node
	stack *stack
	value value
}

// override is the value that the user gives for a parameter of a top-level stack, as NAME or STACK:NAME.
func (l *loader) override(s *stack, name string) (string, bool) {
	if s.parent != nil {
		return "", false
	}
	for _, key := range []string{s.name + ":" + name, s.deployedAs + ":" + name, name} {
		if text, given := l.overrides[key]; given {
			return text, true
		}
	}
	return "", false
}

func (s *stack) bindParameters(creator *declaration) {
	s.parameters = map[string]*parameter{}
	for key, body := range s.file.root.get("Parameters").entries {
		p := &parameter{name: key.text, body: body, stack: s}
		p.value = p.resolve(creator)
		kind := body.get("Type").literal()
		isList := strings.Contains(kind, "List<") || strings.Contains(kind, "CommaDelimitedList")
		secret := p.value.secret || strings.EqualFold(body.get("NoEcho").literal(), "true")
		if isList && p.value.node.is(scalarNode) {
			p.value = s.split(p.value.text(), ",")
		}
		p.value.secret = secret
		s.parameters[p.name] = p
	}
}

func (p *parameter) resolve(creator *declaration) value {
	s := p.stack
	if text, given := s.loader.override(s, p.name); given {
		if !p.allows(text) {
			s.loader.fail(p.body.errorf("the value given for parameter %s is not among its AllowedValues", p.name))
		}
		return s.computed(text)
	}
	v := s.evaluate(p.body.get("Default"))
	v.parameter = p
	if creator != nil {
		if passed := creator.properties().field("Parameters").field(p.name); !passed.absent() {
			v = passed
		}
	}
	switch {
	case strings.HasPrefix(p.body.get("Type").literal(), "AWS::SSM::Parameter::Value"):
		stored := unknownf("parameter %s is read from Systems Manager: give the stored value as a parameter", p.name)
		stored.operands = []value{v}
		return stored
	case v.absent():
		v.unknown = fmt.Sprintf("parameter %s has no default: give its value as a parameter", p.name)
	}
	return v
}

func (p *parameter) allows(text string) bool {
	allowed := p.body.get("AllowedValues").elements()
	if len(allowed) == 0 || !slices.Contains([]string{"String", "Number"}, p.body.get("Type").literal()) {
		return true
	}
	return slices.ContainsFunc(allowed, func(n *node) bool { return n.text == text || sameBoolean(n.text, text) })
}

// checkOverrides fails on a name that no stack declares, which is most likely misspelt.
func (l *loader) checkOverrides(path string) error {
	declared := map[string]bool{}
	for _, s := range l.stacks {
		for name := range s.parameters {
			if s.parent == nil {
				declared[name], declared[s.name+":"+name], declared[s.deployedAs+":"+name] = true, true, true
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.overrides)) {
		if !declared[name] && !strings.Contains(name, "AWS::") {
			return fmt.Errorf("%s declares no parameter %q", path, name)
		}
	}
	return nil
}

var assignment = regexp.MustCompile(`^([\w:/-]+)=(.*)$`)

// ReadParameters reads a file of parameter values, in JSON or YAML: the AWS CLI's list of ParameterKey and
// ParameterValue, a list of "Key=Value", or a map, each by itself or under Parameters. Lines of Key=Value do too.
func ReadParameters(path string) (map[string]string, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	if values, ok := assignments(data); ok {
		return values, nil
	}
	file, err := parse(path, data)
	if err != nil {
		return nil, err
	}
	root := file.root
	for _, wrapper := range []string{"Parameters", "parameters"} {
		if inner := root.get(wrapper); inner.is(mapNode) || inner.is(listNode) {
			root = inner
		}
	}
	if !root.is(mapNode) && !root.is(listNode) {
		return nil, root.errorf("expected a map of parameters, or a list of ParameterKey and ParameterValue")
	}
	values := map[string]string{}
	for key, item := range root.entries {
		if item.is(mapNode) {
			return nil, key.errorf("parameter %s is neither a text, a number nor a list", key.text)
		}
		values[key.text] = parameterText(item)
	}
	for _, item := range root.elements() {
		match, key := assignment.FindStringSubmatch(item.text), item.get("ParameterKey").literal()
		switch {
		case match != nil:
			values[match[1]] = match[2]
		case key != "" && item.get("ParameterValue") != nil:
			values[key] = parameterText(item.get("ParameterValue"))
		case key != "":
			return nil, item.errorf("parameter %s has no ParameterValue, and a previous one is not known offline", key)
		default:
			return nil, item.errorf("expected Key=Value, or ParameterKey and ParameterValue")
		}
	}
	return values, nil
}

func parameterText(n *node) string {
	if !n.is(listNode) {
		return n.text
	}
	var texts []string
	for _, item := range n.items {
		texts = append(texts, item.text)
	}
	return strings.Join(texts, ",")
}

// assignments reads lines of Key=Value, and reports whether there is nothing else but comments.
func assignments(data []byte) (map[string]string, bool) {
	values := map[string]string{}
	for line := range strings.Lines(string(bytes.TrimPrefix(data, byteOrderMark))) {
		line = strings.TrimSpace(line)
		if match := assignment.FindStringSubmatch(line); match != nil {
			values[match[1]] = strings.Trim(match[2], `"`)
		} else if line != "" && !strings.HasPrefix(line, "#") {
			return nil, false
		}
	}
	return values, true
}
