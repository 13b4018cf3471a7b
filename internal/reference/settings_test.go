package reference

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/invopop/jsonschema"

	"github.com/burstguard/burstguard/shared/settings"
)

func TestTheReferenceHasEveryTag(t *testing.T) {
	var lines []string
	for _, c := range readSource(t, "shared/settings").constants {
		if strings.HasPrefix(c.name, "Tag") && strings.HasPrefix(c.value, "burstguard:") {
			lines = append(lines, "- `"+c.value+"`"+strings.TrimPrefix(c.comment, c.name))
		}
	}
	slices.Sort(lines)
	Keep(t, "settings.md", "tags", strings.Join(lines, "\n"))
}

func TestTheReferenceHasEverySetting(t *testing.T) {
	data, err := os.ReadFile("../../shared/internal/input/schema/burstguard.schema.json")
	var schema jsonschema.Schema
	if err == nil {
		err = json.Unmarshal(data, &schema)
	}
	if err != nil {
		t.Fatal(err)
	}
	var plain, sections string
	for key, property := range schema.Properties.FromOldest() {
		if inner := object(property); inner == nil {
			plain += settingLine("", key, property)
		} else {
			sections += fmt.Sprintf("\n### `%s`\n\n%s\n\n%s", key, introduction(key, property), settingLines("", inner))
		}
	}
	Keep(t, "settings.md", "keys", plain+sections)
	Keep(t, "settings.md", "names", "The actions are "+Codes(settings.Actions(), "and")+".\n\n"+
		"The limits that take a threshold are "+Codes(settings.AlarmedLimits(), "and")+".")
}

// object is the part of a schema that has keys, which for a list is its items. It is nil for a plain value.
func object(s *jsonschema.Schema) *jsonschema.Schema {
	switch {
	case s.Properties != nil:
		return s
	case s.Items != nil:
		return object(s.Items)
	}
	return nil
}

// introduction leaves out a description that only repeats the heading.
func introduction(key string, s *jsonschema.Schema) string {
	rest := strings.TrimPrefix(s.Description, key+" ")
	if s.Items == nil && !strings.Contains(rest, ". ") {
		return ""
	}
	return "`" + key + "` " + escape(rest)
}

// settingLines gives each key an item, but for those with nothing to say, which share one.
func settingLines(indent string, s *jsonschema.Schema) string {
	var text string
	var bare []string
	for key, property := range s.Properties.FromOldest() {
		if property.Description == "" && object(property) == nil && len(choices(property)) == 0 {
			bare = append(bare, "`"+key+"`"+byDefault(property))
			continue
		}
		text += settingLine(indent, key, property)
		if inner := object(property); inner != nil {
			text += settingLines(indent+"  ", inner)
		}
	}
	if len(bare) > 0 {
		text = indent + "- " + strings.Join(bare, ", ") + "\n" + text
	}
	return text
}

func settingLine(indent, key string, s *jsonschema.Schema) string {
	rest, named := strings.CutPrefix(s.Description, key)
	if !named && rest != "" {
		rest = ": " + rest
	}
	line := indent + "- `" + key + "`" + byDefault(s) + escape(rest)
	if words := choices(s); len(words) > 0 {
		line += " Choose " + Codes(words, "or") + "."
	}
	return line + "\n"
}

func byDefault(s *jsonschema.Schema) string {
	written, _ := json.Marshal(s.Default) // it was read from JSON
	text := strings.Trim(string(written), `"`)
	if slices.Contains([]string{"null", "[]", "{}"}, text) {
		return ""
	}
	return " (`" + text + "`)"
}

// choices leaves out the actions and the modes, which the page lists once.
func choices(s *jsonschema.Schema) (words []string) {
	if s.Items != nil {
		return choices(s.Items)
	}
	for _, word := range s.Enum {
		words = append(words, fmt.Sprint(word))
	}
	if slices.Contains(words, string(settings.Resize)) || slices.Contains(words, string(settings.Observe)) {
		return nil
	}
	return words
}

func escape(text string) string { return strings.ReplaceAll(text, " * ", " `*` ") }
