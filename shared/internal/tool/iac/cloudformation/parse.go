package cloudformation

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
)

// MaxBytes is the size of the largest file that is read. CloudFormation itself takes 1 MB.
const MaxBytes = 16 << 20

const (
	// maxGrowth is how many nodes aliases, or loops, may add to a template.
	maxGrowth = 1_000_000
	maxDepth  = 200
)

var byteOrderMark = []byte("\uFEFF")

// ErrNotTemplate is the cause of an error about a well-formed file that is no template.
var ErrNotTemplate = errors.New("not a CloudFormation template")

var (
	resourcesKey = regexp.MustCompile(`(?m)(^|[\s{,\x{FEFF}])["']?Resources["']?\s*:`)
	resourceType = regexp.MustCompile(`\bType["']?\s*:\s*["']?\w+::\w+`)
)

// IsTemplate reports whether data looks like a template, without parsing it. A template inside a string of a
// Terraform plan does not count.
func IsTemplate(data []byte) bool {
	if !bytes.Contains(data, []byte("Resources")) {
		return false
	}
	data = data[:min(len(data), MaxBytes)]
	if bytes.Contains(data, []byte(`"terraform_version"`)) && bytes.Contains(data, []byte(`"format_version"`)) {
		return false
	}
	versioned := bytes.Contains(data, []byte("AWSTemplateFormatVersion"))
	return resourcesKey.Match(data) && (versioned || resourceType.Match(data))
}

// Reparse says why the patched bytes of a file are no longer a template, or returns nil.
func Reparse(path string, data []byte) error {
	_, err := parseTemplate(path, data)
	return err
}

func tooLarge(path string) error {
	return fmt.Errorf("%s is larger than %d MiB, the limit for a template: split it into nested stacks",
		path, MaxBytes>>20)
}

// readFile refuses a file that is too large before it reads any of it.
func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > MaxBytes {
		return nil, tooLarge(path)
	}
	data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if len(data) > MaxBytes {
		return nil, tooLarge(path)
	}
	return data, err
}

func parse(path string, data []byte) (*document, error) {
	if len(data) > MaxBytes {
		return nil, tooLarge(path)
	}
	file := &document{path: path, data: data}
	text := bytes.TrimSpace(bytes.TrimPrefix(data, byteOrderMark))
	if !bytes.HasPrefix(text, []byte("{")) && !bytes.HasPrefix(text, []byte("[")) {
		return file, file.parseYAML()
	}
	err := file.parseJSON()
	if err != nil && file.parseYAML() == nil {
		return file, nil // YAML in flow style
	}
	return file, err
}

func parseTemplate(path string, data []byte) (*document, error) {
	file, err := parse(path, data)
	if err != nil {
		return nil, err
	}
	resources := file.root.get("Resources")
	// CDK writes a stack that has no resources with its own parameter alone.
	emptyStack := resources == nil && file.root.get("Parameters").get("BootstrapVersion") != nil
	if !resources.is(mapNode) && !emptyStack {
		line := file.root.line
		if resources != nil {
			line = resources.line
		}
		return nil, fmt.Errorf("%s:%d: %w: it has no Resources section that maps logical ids to resources",
			path, line, ErrNotTemplate)
	}
	return file, nil
}
