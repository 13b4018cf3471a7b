package reference

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestTheReferenceHasEveryScenarioKey(t *testing.T) {
	k := newKeys(t, "shared/internal/sim/scenario", "yaml")
	Keep(t, "scenarios.md", "curve", k.describe("Curve"))
	sections := []string{k.describe("Scenario")}
	for _, f := range k.sectionsOf("Scenario") {
		sections = append(sections, "### `"+k.key(f)+"`", k.section(f))
	}
	Keep(t, "scenarios.md", "keys", strings.Join(sections, "\n\n"))
}

func TestTheReferenceHasEveryFieldOfEvents(t *testing.T) {
	k := newKeys(t, "shared/internal/output/notify", "json")
	Keep(t, "events.md", "outcome", k.describe("Outcome"))
	Keep(t, "events.md", "event", k.describe("Event"))
	cases := readSource(t, "shared/internal/model/casefile")
	Keep(t, "events.md", "states", "The states are "+Codes(cases.choices("State"), "and")+".")
}

func TestCommentsAreReadAsAUserWould(t *testing.T) {
	k := keys{format: "yaml"}
	s := structure{fields: []field{{name: "Port", tag: `yaml:"port"`}, {name: "MaxSize", tag: `yaml:"max_gib,omitempty"`}}}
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

// sectionsOf lists the fields of a type that have keys of their own.
func (k *keys) sectionsOf(typeName string) []field {
	return slices.DeleteFunc(slices.Clone(k.structs[typeName].fields), func(f field) bool {
		return k.key(f) == "" || len(k.structs[f.typeName].fields) == 0 || f.typeName == "Curve"
	})
}

// section describes a field's type, and then the types within it.
func (k *keys) section(f field) string {
	s := k.structs[f.typeName]
	// The first sentence only names the type, and the JSON is described apart.
	sentences := strings.SplitAfter(s.comment, ". ")[1:]
	sentences = slices.DeleteFunc(sentences, func(text string) bool { return strings.Contains(text, "JSON") })
	text := strings.TrimSpace(k.describe(s.name) + " " + k.reword(strings.Join(sentences, ""), s))
	for _, inner := range k.sectionsOf(s.name) {
		if k.described[inner.typeName] {
			text += " `" + k.key(inner) + "` is written as above."
			continue
		}
		nested := k.section(inner)
		text += "\n\n" + strings.Replace(nested, "The keys are", "Under `"+k.key(inner)+"` are", 1)
	}
	return strings.TrimSpace(text)
}

// describe names the keys that speak for themselves, and has a sentence on each of the others.
func (k *keys) describe(typeName string) string {
	names, sentences := k.gather(typeName)
	said := strings.Join(sentences, " ")
	names = slices.DeleteFunc(names, func(key string) bool { return strings.Contains(said, "`"+key+"`") })
	switch {
	case len(names) == 0:
		return "The keys are these: " + said
	case said == "":
		return "The keys are " + Codes(names, "and") + "."
	}
	return "The keys are `" + strings.Join(names, "`, `") + "` and these: " + said
}

func (k *keys) gather(typeName string) (names, sentences []string) {
	s, again := k.structs[typeName], k.described[typeName]
	k.described[typeName] = true
	for _, f := range s.fields {
		if f.name == "" {
			embedded, more := k.gather(f.typeName)
			names, sentences = append(names, embedded...), append(sentences, more...)
		}
		key := k.key(f)
		if key == "" {
			continue
		}
		if typeName != "Scenario" || len(k.structs[f.typeName].fields) == 0 { // a scenario's lists have headings
			names = append(names, key)
		}
		if choices := k.choices(f.typeName); len(choices) > 0 && !again {
			sentences = append(sentences, "`"+key+"` is "+Codes(choices, "or")+".")
		}
		if f.comment != "" && !again {
			sentences = append(sentences, k.reword(f.comment, s))
		}
	}
	return names, sentences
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
