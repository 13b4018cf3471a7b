package reference

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestTheReferenceHasEveryScenarioKey(t *testing.T) {
	k := newKeys(t, "shared/internal/sim/scenario", "yaml")
	Keep(t, "scenarios.md", "curve", k.list("", "Curve"))
	top := k.structs["Scenario"]
	var sections string
	for _, f := range top.fields {
		if k.hasKeys(f) {
			sections += "\n### `" + k.key(f) + "`\n\n" + k.remarks("Each ", f.typeName) + "\n\n" + k.list("", f.typeName)
		}
	}
	top.fields = slices.DeleteFunc(top.fields, k.hasKeys)
	k.structs["Scenario"] = top
	Keep(t, "scenarios.md", "keys", k.list("", "Scenario")+sections)
}

func TestTheReferenceHasEveryFieldOfEvents(t *testing.T) {
	k := newKeys(t, "shared/internal/output/notify", "json")
	Keep(t, "events.md", "outcome", k.list("", "Outcome"))
	Keep(t, "events.md", "event", k.list("", "Event"))
	cases := readSource(t, "shared/internal/model/casefile")
	Keep(t, "events.md", "states", "The states are "+Codes(cases.choices("State"), "and")+".")
}

func TestCommentsAreReadAsAUserWould(t *testing.T) {
	k := keys{format: "yaml"}
	s := structure{fields: []field{
		{name: "Port", tag: `yaml:"port"`}, {name: "MaxSize", tag: `yaml:"max_gib,omitempty"`},
	}}
	for comment, want := range map[string]string{
		"Port is zero for 80.":                "`port` defaults to 80.",
		"Port and MaxSize are nil for none.":  "`port` and `max_gib` default to none.",
		"MaxSize is in percent. Nil is full.": "`max_gib` is in percent. The default is full.",
		"Ports take * as a wildcard.":         "Ports take `*` as a wildcard.",
	} {
		if got := k.reword(comment, s); got != want {
			t.Errorf("%q became %q, want %q", comment, got, want)
		}
	}
}

// keys describes a file format by the comments on its Go types.
type keys struct {
	source
	// format is the struct tag that names a key.
	format    string
	described map[string]bool
}

func newKeys(t *testing.T, dir, format string) *keys {
	t.Helper()
	return &keys{readSource(t, dir), format, map[string]bool{}}
}

// key is empty for a field that is embedded or left out of the format.
func (k *keys) key(f field) string {
	key, _, _ := strings.Cut(f.tag.Get(k.format), ",")
	return strings.TrimPrefix(key, "-")
}

// hasKeys reports whether a field's value has keys of its own. Curves are everywhere, and are described apart.
func (k *keys) hasKeys(f field) bool {
	return len(k.structs[f.typeName].fields) > 0 && f.typeName != "Curve"
}

// remarks is a type's comment, with a new subject. It is empty if the comment does no more than name the type.
func (k *keys) remarks(subject, typeName string) string {
	s := k.structs[typeName]
	sentences := strings.SplitAfter(strings.TrimPrefix(s.comment, typeName), ". ")
	sentences = slices.DeleteFunc(sentences, func(text string) bool { return strings.Contains(text, "JSON") })
	if len(sentences) < 2 {
		return ""
	}
	return subject + strings.TrimSpace(k.reword(strings.Join(sentences, ""), s))
}

// list has an item for the keys that speak for themselves, and then one for each comment.
func (k *keys) list(indent, typeName string) string {
	names, items := k.gather(indent, typeName)
	var said string
	for _, item := range items {
		own, _, _ := strings.Cut(item, "\n") // the rest is about other keys, which may have the same names
		said += own
	}
	names = slices.DeleteFunc(names, func(key string) bool { return strings.Contains(said, "`"+key+"`") })
	if len(names) > 0 {
		items = slices.Insert(items, 0, indent+"- `"+strings.Join(names, "`, `")+"`\n")
	}
	return strings.Join(items, "")
}

// gather takes in the keys of embedded types, whose comments are given only the first time.
func (k *keys) gather(indent, typeName string) (names, items []string) {
	s, again := k.structs[typeName], k.described[typeName]
	k.described[typeName] = true
	for _, f := range s.fields {
		if f.name == "" {
			embedded, more := k.gather(indent, f.typeName)
			names, items = append(names, embedded...), append(items, more...)
		}
		key := k.key(f)
		if key == "" {
			continue
		}
		names = append(names, key)
		text := k.reword(f.comment, s)
		if choices := k.choices(f.typeName); len(choices) > 0 {
			text = strings.TrimSpace("`" + key + "` is " + Codes(choices, "or") + ". " + text)
		}
		switch {
		case k.hasKeys(f) && !k.described[f.typeName]:
			text = cmp.Or(text, k.remarks("`"+key+"` ", f.typeName), "`"+key+"`")
			items = append(items, indent+"- "+text+"\n"+k.list(indent+"  ", f.typeName))
		case text != "" && !again:
			items = append(items, indent+"- "+text+"\n")
		}
	}
	return names, items
}

var (
	identifier = regexp.MustCompile(`\b[A-Z][A-Za-z]*\b`)
	// Go's comments give a default as the meaning of the zero value.
	zeroValues = strings.NewReplacer(
		" is nil for ", " defaults to ", " is zero for ", " defaults to ", " is empty for ", " defaults to ",
		" are nil for ", " default to ", " are zero for ", " default to ", " are empty for ", " default to ",
		" and nil for ", " and defaults to ", " and empty for ", " and defaults to ",
		"Nil is ", "The default is ", "Zero is ", "The default is ", " * ", " `*` ",
	)
)

// reword puts keys in place of Go's names, and defaults in place of zero values.
func (k *keys) reword(comment string, s structure) string {
	return identifier.ReplaceAllStringFunc(zeroValues.Replace(comment), func(word string) string {
		for _, f := range s.fields {
			if f.name == word && k.key(f) != "" {
				return "`" + k.key(f) + "`"
			}
		}
		return word
	})
}
