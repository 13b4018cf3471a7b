// Package terraform reads the JSON of a Terraform or OpenTofu plan or state.
package terraform

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/burstguard/burstguard/shared/internal/input/textfile"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

// MaxMiB is the size of the largest file that is read.
const MaxMiB = 512

// HowToMake ends each error about a file that is not the right one.
const HowToMake = "make the file with: terraform plan -out=tfplan && terraform show -json tfplan > plan.json"

const howToMakeState = "make the file with: terraform show -json > state.json"

// document is a plan, a shown state or a raw state. Unlike tfjson.Plan it leaves the values of resources undecoded,
// since most are of no interest and decoding them all takes many times the file's size.
type document struct {
	FormatVersion string `json:"format_version"`
	Errored       bool   `json:"errored"`
	// PlannedValues repeats the changes, and is only counted.
	PlannedValues struct {
		Root struct {
			Resources []struct{} `json:"resources"`
			Children  []struct{} `json:"child_modules"`
		} `json:"root_module"`
	} `json:"planned_values"`
	ResourceChanges []resourceChange `json:"resource_changes"`
	ResourceDrift   []resourceChange `json:"resource_drift"`
	Configuration   tfjson.Config    `json:"configuration"`
	Variables       map[string]struct {
		Value json.RawMessage `json:"value"`
	} `json:"variables"`
	PriorState struct {
		Values stateValues `json:"values"`
	} `json:"prior_state"`
	Values stateValues `json:"values"`

	Version   int           `json:"version"`
	Resources []rawResource `json:"resources"`
	LogLevel  string        `json:"@level"`
}

// Read reads a file as Parse does, where a state is what is wanted. Its errors are textfile.Errors.
func Read(path string) (iac.Deployment, error) {
	data, err := iac.ReadFile(path, MaxMiB)
	if err != nil {
		return iac.Deployment{}, &textfile.Error{File: path, Err: fmt.Errorf("%w; %s", err, howToMakeState)}
	}
	deployment, err := parse(data, howToMakeState)
	if err != nil {
		return iac.Deployment{}, &textfile.Error{File: path, Err: err}
	}
	return deployment, nil
}

// Parse reads the output of `terraform show -json`, or a state file. No error quotes the data, which holds secrets.
func Parse(data []byte) (iac.Deployment, error) { return parse(data, HowToMake) }

func parse(data []byte, howToMake string) (iac.Deployment, error) {
	doc, err := decode(data)
	if err != nil {
		return iac.Deployment{}, fmt.Errorf("%w; %s", err, howToMake)
	}
	r := newReader(doc)
	if err := r.collect(); err != nil {
		return iac.Deployment{}, fmt.Errorf("%w; %s", err, howToMake)
	}
	return r.deployment(), nil
}

var (
	// jsonStart passes over the lines that CI wrappers print first.
	jsonStart = regexp.MustCompile(`(?m)^[ \t]*\{`)
	hclBlock  = regexp.MustCompile(`(?m)^\s*((resource|module|provider|variable|data) +"[^\n]*|(terraform|locals) *)\{`)
	planText  = regexp.MustCompile(`will perform the following actions|No changes\. Your infrastructure`)
	ownKey    = regexp.MustCompile(`"(format_version|terraform_version|planned_values|@level)"\s*:`)
	hclAsJSON = regexp.MustCompile(`^\s*\{\s*"(resource|module|provider|variable|terraform|locals|//)"\s*:`)
)

// Recognizes reports whether a file is Terraform's, even if it is one that Parse refuses.
func Recognizes(data []byte) bool {
	const head = 64 << 10
	if isArchive(data) {
		return true
	}
	start := bytes.ReplaceAll(data[:min(len(data), head)], []byte{0}, nil) // enough of UTF-16 to find a key in
	if bytes.Contains(start, []byte("AWSTemplateFormatVersion")) && !ownKey.Match(start) {
		return false
	}
	return ownKey.Match(start) || hclBlock.Match(start) || planText.Match(start) || hclAsJSON.Match(start) ||
		bytes.Contains(data, []byte(`"format_version"`)) || bytes.Contains(data, []byte(`"resource_changes"`))
}

func isArchive(data []byte) bool { return bytes.HasPrefix(data, []byte("PK\x03\x04")) }

func decode(data []byte) (*document, error) {
	if isArchive(data) {
		return nil, errors.New("this is a binary plan, not its JSON")
	}
	text, err := textfile.Decode(data, MaxMiB)
	if err != nil {
		return nil, err
	}
	start := jsonStart.FindIndex(text)
	before := text
	if start != nil {
		before = text[:start[0]]
	}
	switch {
	case planText.Match(before) && !ownKey.Match(text):
		return nil, errors.New("this is a plan as it is printed for people, not its JSON")
	case hclBlock.Match(before) && !ownKey.Match(text), hclAsJSON.Match(text[:min(len(text), 256)]):
		return nil, errors.New("this is Terraform source (HCL), not the JSON of a plan")
	case start == nil:
		return nil, errors.New("there is no JSON object in it")
	}
	var doc document
	if err := decodeFirst(text[start[0]:], &doc); err != nil {
		return nil, withoutData(err, text, start[0])
	}
	return &doc, doc.check()
}

// decodeFirst ignores what follows the first value. A json.Decoder would too, but it copies all its input.
func decodeFirst(text []byte, doc *document) error {
	err := json.Unmarshal(text, doc)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok && strings.Contains(err.Error(), "after top-level") {
		return json.Unmarshal(text[:syntax.Offset-1], doc)
	}
	return err
}

// withoutData words a decoder's error without the text that it met.
func withoutData(err error, text []byte, start int) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(text[:min(start+int(syntax.Offset), len(text))], []byte("\n"))
		return fmt.Errorf("the JSON is broken or cut short on line %d", line)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s is not as Terraform writes it", mismatch.Field)
	}
	return errors.New("the JSON is not as Terraform writes it")
}

func (d *document) check() error {
	const rawStateVersion = 4
	major, _, _ := strings.Cut(d.FormatVersion, ".")
	planned, prior := d.PlannedValues.Root, d.PriorState.Values.Root
	hasState := len(prior.Resources)+len(prior.Children) > 0
	switch {
	case d.LogLevel != "":
		return errors.New("this is the log of `terraform plan -json`, which holds no values")
	case d.Errored:
		return errors.New("the plan errored, so it is incomplete; fix what `terraform plan` reports")
	case d.FormatVersion == "" && d.Version != 0 && d.Version != rawStateVersion:
		return fmt.Errorf("a state file of version %d cannot be read", d.Version)
	case d.FormatVersion == "" && d.Version == 0:
		return errors.New("this is neither a plan nor a state: it has no format_version")
	case d.ResourceChanges == nil && len(planned.Resources)+len(planned.Children) > 0 && !hasState:
		return errors.New("the plan has planned_values but no resource_changes, so a part of it was cut out")
	case d.FormatVersion != "" && major != "0" && major != "1":
		return fmt.Errorf("format_version %.10q is not supported, only 0.x and 1.x", d.FormatVersion)
	}
	return nil
}
