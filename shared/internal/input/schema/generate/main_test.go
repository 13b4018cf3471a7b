package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	validator "github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/burstguard/burstguard/shared/internal/input/schema"
	"github.com/burstguard/burstguard/shared/settings"
)

const root = "../../../../.."

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTheSchemaIsFresh(t *testing.T) {
	if string(must(generate(root+"/shared/settings"))) != schema.Settings {
		t.Error("the settings have changed; run go generate ./shared/internal/input/schema")
	}
}

// check validates YAML as an editor does, by way of JSON.
func check(text string) error {
	compiler := validator.NewCompiler()
	if err := compiler.AddResource("urn:settings", must(validator.UnmarshalJSON(strings.NewReader(schema.Settings)))); err != nil {
		return err
	}
	var document map[string]any
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return err
	}
	return compiler.MustCompile("urn:settings").Validate(must(validator.UnmarshalJSON(strings.NewReader(string(must(json.Marshal(document)))))))
}

func TestTheSchemaAcceptsTheExamples(t *testing.T) {
	sample := string(must(os.ReadFile(root + "/" + settings.FileName)))
	uncommented := regexp.MustCompile(`(?m)^# ([a-z_]+:( .*)?|  .*)$`).ReplaceAllString(sample, "$1")
	if must(settings.Parse("uncommented", []byte(uncommented))).Hash() == settings.Default().Hash() {
		t.Fatal("nothing in the sample was uncommented")
	}
	examples := []string{sample, uncommented, string(must(settings.Default().Marshal())), `policies: [{tags: {tier: 1}, actions: {resize: off}, windows: []}]`}
	before := len(examples)
	for _, page := range append(must(filepath.Glob(root+"/docs/*/*.md")), root+"/README.md") {
		for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
			if _, err := settings.Parse(page, []byte(block[1])); err == nil {
				examples = append(examples, block[1])
			} else if filepath.Base(page) == "settings.md" { // other pages also show scenarios and templates
				t.Error(err)
			}
		}
	}
	if len(examples) < before+2 {
		t.Errorf("found %d examples in the docs", len(examples)-before)
	}
	for _, example := range examples {
		if err := check(example); err != nil {
			t.Errorf("%v in:\n%s", err, example)
		}
	}
}

func TestTheSchemaRejectsWhatTheSettingsDo(t *testing.T) {
	for _, text := range []string{
		`mdoe: auto`, `mode: off`, `limits: {monthly_us: 5}`, `policies: [{tags: {a: b}, flor: {}}]`, `actions: {resise: auto}`,
		`actions: {resize: always}`, `thresholds: {cpu: 5}`, `sweep: {delete: [bucket]}`, `step_down_after: 3 weeks`,
		`limits: {concurrent_stops: 1.5}`, `freezes: [{from: soon, until: later}]`, `windows: always`,
	} {
		if _, err := settings.Parse("bad", []byte(text)); err == nil {
			t.Errorf("the settings accept %s", text)
		}
		if check(text) == nil {
			t.Errorf("the schema accepts %s", text)
		}
	}
}
