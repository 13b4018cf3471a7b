// Package tfsource reads a Terraform or OpenTofu configuration, finds the block behind an address, and writes fixes
// into it. It runs no provider, so whatever only a provider knows is unknown.
package tfsource

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/burstguard/burstguard/shared/internal/input/textfile"
)

// Source is a root module and the modules that it calls. Files are named by their paths from its directory.
type Source struct {
	dir   string
	files map[string]*file
	// listings holds each directory's configuration files, in the order in which they are merged.
	listings map[string][]string
	// downloads holds the directories of installed modules, by their call paths such as "web.disk".
	downloads map[string]string
	// varFiles are in rising precedence, and environment holds the TF_VAR_ values, which rank below them.
	varFiles    []string
	environment map[string]string
	root        *module
}

// module is one directory's blocks, with its override files merged in.
type module struct {
	// blocks are keyed as references spell them: aws_instance.web, data.aws_ami.a, module.b, var.c or output.d.
	blocks map[string]*block
	locals map[string]*attribute
	// children lacks the modules that are not installed.
	children map[string]*module
}

// ErrNoSource means that a directory has no Terraform files.
var ErrNoSource = errors.New("no *.tf, *.tofu or *.tf.json file; name the directory in which you run terraform plan")

// Load parses the root module in dir, and every module that it calls and that is on disk.
func Load(dir string) (*Source, error) {
	s := &Source{
		dir: dir, files: map[string]*file{}, listings: map[string][]string{}, downloads: map[string]string{},
	}
	names, err := s.list(".")
	if err == nil && len(names) == 0 {
		err = ErrNoSource
	}
	if err != nil {
		return nil, fileError(dir, err)
	}
	if err := s.readManifest(); err != nil {
		return nil, err
	}
	if s.root, err = s.loadModule(".", "", nil); err != nil {
		return nil, err
	}
	return s, nil
}

func fileError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &textfile.Error{File: path, Err: err}
}

// path is where a file of the source is on disk.
func (s *Source) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.dir, name)
}

func (s *Source) readManifest() error {
	path := s.path(".terraform/modules/modules.json")
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var manifest struct{ Modules []struct{ Key, Dir string } }
	if err == nil && json.Unmarshal(data, &manifest) != nil {
		err = errors.New("not a list of modules; run `terraform init` again")
	}
	if err != nil {
		return fileError(path, err)
	}
	for _, installed := range manifest.Modules {
		s.downloads[installed.Key] = filepath.Clean(installed.Dir)
	}
	return nil
}

func (s *Source) list(dir string) ([]string, error) {
	if names, listed := s.listings[dir]; listed {
		return names, nil
	}
	entries, err := os.ReadDir(s.path(dir))
	if err != nil {
		return nil, err
	}
	var ordinary, overrides []string
	for _, entry := range entries {
		name := entry.Name()
		plain := strings.TrimSuffix(name, ".json")
		extension := filepath.Ext(plain)
		stem := strings.TrimSuffix(plain, extension)
		forTofu := stem + ".tofu" + strings.TrimPrefix(name, plain)
		shadows := func(e fs.DirEntry) bool { return e.Name() == forTofu }
		switch {
		case entry.IsDir(), strings.HasPrefix(name, "."), extension != ".tf" && extension != ".tofu":
		case extension == ".tf" && slices.ContainsFunc(entries, shadows):
		case stem == "override" || strings.HasSuffix(stem, "_override"):
			overrides = append(overrides, filepath.Join(dir, name))
		default:
			ordinary = append(ordinary, filepath.Join(dir, name))
		}
	}
	s.listings[dir] = append(ordinary, overrides...)
	return s.listings[dir], nil
}

// loadModule reads the module that the call path key leads to. Its callers are the directories above it.
func (s *Source) loadModule(dir, key string, callers []string) (*module, error) {
	const deepest = 64 // a link can make a cycle whose paths never repeat
	if slices.Contains(callers, dir) || len(callers) > deepest {
		return nil, fileError(s.path(dir), errors.New("cyclic reference: the module calls itself"))
	}
	names, err := s.list(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fileError(s.path(dir), err)
	}
	m := &module{blocks: map[string]*block{}, locals: map[string]*attribute{}, children: map[string]*module{}}
	for _, name := range names {
		f, err := s.open(name)
		if err != nil {
			return nil, err
		}
		for _, b := range f.body.blocks {
			m.add(b)
		}
	}
	for name, call := range m.blocks {
		if call.kind != "module" {
			continue
		}
		childKey := strings.TrimPrefix(key+"."+call.labels[0], ".")
		childDir, found := s.downloads[childKey]
		if from := call.constant("source"); strings.HasPrefix(from, "./") || strings.HasPrefix(from, "../") {
			childDir, found = filepath.Join(dir, from), true
		}
		if !found {
			continue
		}
		if m.children[name], err = s.loadModule(childDir, childKey, append(slices.Clip(callers), dir)); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func (m *module) add(b *block) {
	if b.kind == "locals" {
		for name, local := range b.attributes {
			m.locals[name] = local
		}
		return
	}
	if count, known := labelCounts[b.kind]; !known || len(b.labels) != count {
		return
	}
	key := strings.Join(b.labels, ".")
	switch b.kind {
	case "resource":
	case "variable":
		key = "var." + key
	default:
		key = b.kind + "." + key
	}
	if base, overridden := m.blocks[key]; overridden {
		b = base.overriddenBy(b)
	}
	m.blocks[key] = b
}

// constant is the value of an argument that is a plain string, or else empty.
func (b *block) constant(name string) string {
	if a := b.attributes[name]; a != nil {
		if value, _ := a.expr.Value(nil); value.IsKnown() && !value.IsNull() && value.Type() == cty.String {
			return value.AsString()
		}
	}
	return ""
}

// downloaded reports whether a file is a copy that `terraform init` made.
func downloaded(name string) bool {
	return slices.Contains(strings.Split(filepath.ToSlash(name), "/"), ".terraform")
}
