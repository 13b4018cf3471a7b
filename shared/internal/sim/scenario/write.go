package scenario

import (
	"bytes"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// Marshal writes YAML that Parse reads back. It leaves out what is ordinary, and the steps of a curve that names a
// series file, which the caller has to write.
func (s *Scenario) Marshal() ([]byte, error) {
	var w writer
	root := w.node(reflect.ValueOf(*s))
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	w.keep(encoder.Encode(root))
	w.keep(encoder.Close())
	if w.err != nil {
		return nil, fmt.Errorf("writing the scenario: %w", w.err)
	}
	return out.Bytes(), nil
}

// writer exists because omitempty would have to be on every field, and would take an empty map for a missing one.
type writer struct{ err error }

func (w *writer) keep(err error) {
	if w.err == nil {
		w.err = err
	}
}

func (w *writer) node(v reflect.Value) *yaml.Node {
	switch value := v.Interface().(type) {
	case *settings.Settings:
		return w.settings(value)
	case resource.Tags:
		return tagsNode(value)
	case End:
		if value.At.IsZero() {
			return w.node(reflect.ValueOf(value.After))
		}
		return w.node(reflect.ValueOf(value.At))
	case Curve:
		return w.curve(value)
	}
	node := &yaml.Node{}
	switch {
	case v.Kind() == reflect.Pointer:
		return w.node(v.Elem())
	case v.Kind() == reflect.Slice:
		node.Kind = yaml.SequenceNode
		for i := range v.Len() {
			node.Content = append(node.Content, w.node(v.Index(i)))
		}
	case v.Kind() == reflect.Struct && v.Type().PkgPath() != "time":
		return w.fields(v)
	default:
		w.keep(node.Encode(v.Interface()))
	}
	return node
}

func (w *writer) curve(c Curve) *yaml.Node {
	if c.CSV != "" {
		c.Steps = nil
	}
	plain := c.Every == 0 && c.Estimated == 0 && c.Texture == Texture{}
	if plain && len(c.Steps) == 1 && c.Steps[0].At == 0 {
		return w.node(reflect.ValueOf(c.Steps[0].Value))
	}
	node := w.fields(reflect.ValueOf(c))
	node.Style = yaml.FlowStyle
	return node
}

func (w *writer) fields(v reflect.Value) *yaml.Node {
	node := &yaml.Node{Kind: yaml.MappingNode}
	for field, value := range v.Fields() {
		switch key, option, _ := strings.Cut(field.Tag.Get("yaml"), ","); {
		case key == "-" || value.IsZero():
		case option == "inline":
			node.Content = append(node.Content, w.fields(value).Content...)
		default:
			node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, w.node(value))
		}
	}
	return node
}

// tagsNode quotes everything, so that no reader takes a tag for a number, a date, a null or a merge.
func tagsNode(tags resource.Tags) *yaml.Node {
	quoted := func(text string) *yaml.Node {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Style: yaml.DoubleQuotedStyle, Value: text}
	}
	node := &yaml.Node{Kind: yaml.MappingNode}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		node.Content = append(node.Content, quoted(key), quoted(tags[key]))
	}
	return node
}

// settings has only the keys that differ from the defaults.
func (w *writer) settings(s *settings.Settings) *yaml.Node {
	sections := func(s *settings.Settings) map[string]yaml.Node {
		data, err := s.Marshal()
		w.keep(err)
		byKey := map[string]yaml.Node{}
		w.keep(yaml.Unmarshal(data, &byKey))
		return byKey
	}
	text := func(node yaml.Node) string {
		data, err := yaml.Marshal(&node)
		w.keep(err)
		return string(data)
	}
	given, defaults := sections(s), sections(settings.Default())
	node := &yaml.Node{Kind: yaml.MappingNode}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if value := given[key]; text(value) != text(defaults[key]) {
			node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, &value)
		}
	}
	return node
}
