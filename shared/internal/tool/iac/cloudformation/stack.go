package cloudformation

import (
	"bytes"
	"cmp"
	"path"
	"path/filepath"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

const (
	nestedStackType = "AWS::CloudFormation::Stack"
	maxStacks       = 2500
)

// stack is a template with its parameters.
type stack struct {
	environment
	loader *loader
	file   *document
	parent *stack

	parameters          map[string]*parameter
	conditions, outputs *node
	declarations        []*declaration
	byID                map[string]*declaration
	// byName holds, by type, the resources that have a name of their own. It is filled when needed.
	byName   map[string]map[string]*declaration
	hasLoops bool
	// unreadParts are those that may declare resources, but cannot be read offline.
	unreadParts []iac.Note

	values   map[*node]value
	digests  map[*node]digest
	truths   map[string]truth
	children map[*declaration]*stack
}

// environment is what is known of a stack beyond its template.
type environment struct {
	// name is empty for a template by itself. A nested stack's is its parent's, a slash and its logical id.
	name                        string
	deployedAs, region, account string
	// constructs holds the paths that CDK's manifest gives, by logical id.
	constructs map[string]string
}

// declaration is one entry of Resources.
type declaration struct {
	stack     *stack
	id, kind  string
	key, body *node
}

func (d *declaration) properties() value { return d.stack.evaluate(d.body.get("Properties")) }

func (d *declaration) condition() truth {
	if name := d.body.get("Condition"); name != nil {
		return d.stack.condition(name)
	}
	return truth{holds: true}
}

func (d *declaration) disabled() bool {
	condition := d.condition()
	return condition.unknown == "" && !condition.holds
}

// construct is the path of the CDK construct that made the resource, if that is known.
func (d *declaration) construct() string {
	return cmp.Or(d.body.get("Metadata").get("aws:cdk:path").literal(), d.stack.constructs[d.id])
}

// loader loads the stacks of one template or assembly, and keeps the first error.
type loader struct {
	overrides map[string]string
	// files holds what has been parsed, by path.
	files  map[string]*document
	stacks []*stack
	growth int
	err    error
}

func newLoader(overrides map[string]string) *loader {
	return &loader{overrides: overrides, files: map[string]*document{}}
}

func (l *loader) fail(err error) {
	if l.err == nil {
		l.err = err
	}
}

func (l *loader) open(path string) (*document, error) {
	if file := l.files[path]; file != nil {
		return file, nil
	}
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	file, err := parseTemplate(path, data)
	l.files[path] = file
	return file, err
}

// load adds a stack and those nested in it. A nested stack has the declaration that creates it.
func (l *loader) load(file *document, env environment, creator *declaration) *stack {
	s := &stack{
		environment: env, loader: l, file: file, hasLoops: bytes.Contains(file.data, []byte(loopPrefix)),
		byID: map[string]*declaration{}, values: map[*node]value{}, digests: map[*node]digest{},
		truths: map[string]truth{}, children: map[*declaration]*stack{},
	}
	l.stacks = append(l.stacks, s)
	if creator != nil {
		s.parent = creator.stack
	}
	s.bindParameters(creator)
	s.conditions = s.unroll(file.root.get("Conditions"))
	for name := range s.conditions.entries {
		s.condition(name)
	}
	s.outputs = s.unroll(file.root.get("Outputs"))
	for key, body := range s.unroll(file.root.get("Resources")).entries {
		s.declare(key, body)
	}
	for _, transform := range s.oneOrMany(file.root.get("Transform")) {
		if !transform.absent() && !strings.HasPrefix(transform.text(), "AWS::") {
			s.unread("Transform", "the template may not be what is deployed: "+macroReason)
		}
	}
	s.checkCycles()
	for _, d := range s.declarations {
		s.child(d)
	}
	return s
}

func (s *stack) declare(key, body *node) {
	d := &declaration{stack: s, id: key.text, kind: body.get("Type").literal(), key: key, body: body}
	function, _ := body.function()
	switch {
	case key.text == "Fn::Transform" || function != "" || body.get("Type").is(mapNode):
		s.unread(key.text, macroReason)
	case d.kind == "":
		s.loader.fail(key.errorf("resource %s has no Type", key.text))
		return
	case strings.HasSuffix(d.kind, "::MODULE"):
		s.unread(key.text, "it is a module, and "+macroReason)
	}
	s.declarations = append(s.declarations, d)
	s.byID[d.id] = d
}

func (s *stack) unread(name, reason string) {
	s.unreadParts = append(s.unreadParts, iac.Note{Address: iac.Address(name), Reason: reason})
}

// child is the nested stack that a resource creates. It is nil if there is none, or its template is not at hand.
func (s *stack) child(d *declaration) *stack {
	if child, tried := s.children[d]; tried || d.kind != nestedStackType || d.disabled() || s.loader.err != nil {
		return child
	}
	s.children[d] = nil
	name := cmp.Or(d.body.get("Metadata").get("aws:asset:path").literal(), s.assetPath(d))
	if url := d.properties().field("TemplateURL"); name == "" && !url.secret && !strings.Contains(url.text(), "://") {
		name = url.text()
	}
	if name == "" {
		s.unread(d.id, "the nested stack's template is not a local file: check that template by itself")
		return nil
	}
	location := filepath.Join(filepath.Dir(s.file.path), name)
	if !isFile(location) {
		s.unread(d.id, "the nested stack's template is not where TemplateURL says: check that template by itself")
		return nil
	}
	for outer := s; outer != nil; outer = outer.parent {
		if filepath.Clean(outer.file.path) == location {
			s.loader.fail(d.key.errorf("a cyclic reference: nested stack %s includes its own template", d.id))
			return nil
		}
	}
	file, err := s.loader.open(location)
	if len(s.loader.stacks) >= maxStacks {
		err = d.key.errorf("more than %d nested stacks", maxStacks)
	}
	if err != nil {
		s.loader.fail(err)
		return nil
	}
	env := environment{name: path.Join(s.name, d.id), region: s.region, account: s.account, constructs: s.constructs}
	s.children[d] = s.loader.load(file, env, d)
	return s.children[d]
}
