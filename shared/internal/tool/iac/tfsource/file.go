package tfsource

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/burstguard/burstguard/shared/internal/input/textfile"
)

const maxFileMiB = 32

// labelCounts holds the top-level blocks that matter, with the number of labels that each takes.
var labelCounts = map[string]int{"resource": 2, "data": 2, "module": 1, "variable": 1, "output": 1, "locals": 0}

// file is one parsed file. It is never changed: an edit makes another.
type file struct {
	name string
	text []byte
	body *block
}

// block is a block in either syntax.
type block struct {
	kind       string
	labels     []string
	attributes map[string]*attribute
	blocks     []*block
	// whole runs from the block's first word to its closing brace, and braces from its opening brace.
	whole, braces hcl.Range
}

// attribute is an argument, or an entry of an object.
type attribute struct {
	expr  hclsyntax.Expression
	whole hcl.Range
}

func isJSON(name string) bool { return strings.HasSuffix(name, ".json") }

func (s *Source) open(name string) (*file, error) {
	if f, opened := s.files[name]; opened {
		return f, nil
	}
	// Offsets must be those of the bytes on disk, so the text is not decoded.
	path := s.path(name)
	if info, err := os.Stat(path); err == nil && info.Size() > maxFileMiB<<20 {
		return nil, fileError(path, fmt.Errorf("larger than the limit of %d MiB; split it", maxFileMiB))
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fileError(path, err)
	}
	f, err := s.parse(name, text)
	if err == nil {
		s.files[name] = f
	}
	return f, err
}

func (s *Source) parse(name string, text []byte) (*file, error) {
	var body *block
	var problems hcl.Diagnostics
	if isJSON(name) {
		body, problems = parseJSON(name, text)
	} else {
		var parsed *hcl.File
		parsed, problems = hclsyntax.ParseConfig(text, name, hcl.InitialPos)
		if native, ok := parsed.Body.(*hclsyntax.Body); ok {
			body = fromNative(native)
		}
	}
	for _, problem := range problems {
		if problem.Severity != hcl.DiagError {
			continue
		}
		// The detail is left out because it may quote a value.
		cause := errors.New(problem.Summary + "; `terraform validate` says more")
		err := &textfile.Error{File: s.path(name), Err: cause}
		if problem.Subject != nil {
			err.Line = problem.Subject.Start.Line
		}
		return nil, err
	}
	return &file{name: name, text: text, body: body}, nil
}

func fromNative(body *hclsyntax.Body) *block {
	b := &block{attributes: map[string]*attribute{}}
	for name, a := range body.Attributes {
		b.attributes[name] = &attribute{expr: a.Expr, whole: a.SrcRange}
	}
	for _, native := range body.Blocks {
		if native.Body == nil {
			continue
		}
		nested := fromNative(native.Body)
		nested.kind, nested.labels = native.Type, native.Labels
		nested.whole = native.Range()
		nested.braces = hcl.RangeBetween(native.OpenBraceRange, native.CloseBraceRange)
		b.blocks = append(b.blocks, nested)
	}
	return b
}

// makes is the kind of block that results, which for a dynamic block is its label.
func (b *block) makes() string {
	if b.kind == "dynamic" && len(b.labels) == 1 {
		return b.labels[0]
	}
	return b.kind
}

// overriddenBy merges as an override file does: arguments by name, and nested blocks by kind.
func (b *block) overriddenBy(override *block) *block {
	merged := *b
	merged.attributes = maps.Clone(b.attributes)
	maps.Copy(merged.attributes, override.attributes)
	merged.blocks = slices.DeleteFunc(slices.Clone(b.blocks), func(nested *block) bool {
		return slices.ContainsFunc(override.blocks, func(o *block) bool { return o.makes() == nested.makes() })
	})
	merged.blocks = append(merged.blocks, override.blocks...)
	return &merged
}

// lineStart is the offset of the line that holds the offset.
func (f *file) lineStart(offset int) int { return bytes.LastIndexByte(f.text[:offset], '\n') + 1 }

// Reparse says why the patched text of a file is no longer valid, or returns nil.
func Reparse(path string, text []byte) error {
	_, err := (&Source{}).parse(path, text)
	return err
}
