package tfsource

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// SetVariables reads the root module's variables as `terraform plan` would: from the TF_VAR_ entries of an environment,
// the files that it loads by itself, and then each -var-file. Those are paths from the working directory, or else from
// the source's.
func (s *Source) SetVariables(environ, varFiles []string) error {
	s.environment = map[string]string{}
	for _, entry := range environ {
		if rest, found := strings.CutPrefix(entry, "TF_VAR_"); found {
			name, value, _ := strings.Cut(rest, "=")
			s.environment[name] = value
		}
	}
	entries, err := os.ReadDir(s.dir)
	if err != nil {
		return fileError(s.dir, err)
	}
	var standard, automatic []string
	for _, entry := range entries {
		switch plain := strings.TrimSuffix(entry.Name(), ".json"); {
		case plain == "terraform.tfvars":
			standard = append(standard, entry.Name())
		case strings.HasSuffix(plain, ".auto.tfvars"):
			automatic = append(automatic, entry.Name())
		}
	}
	s.varFiles = slices.Concat(standard, automatic)
	for _, path := range varFiles {
		s.varFiles = append(s.varFiles, s.nameOf(path))
	}
	for _, name := range s.varFiles {
		if _, err := s.open(name); err != nil {
			return err
		}
	}
	return nil
}

// nameOf is the name in the source of a file that the user gave.
func (s *Source) nameOf(path string) string {
	if _, err := os.Stat(path); err != nil {
		return filepath.Clean(path)
	}
	dir, dirErr := filepath.Abs(s.dir)
	whole, pathErr := filepath.Abs(path)
	if name, err := filepath.Rel(dir, whole); dirErr == nil && pathErr == nil && err == nil {
		return name
	}
	return whole
}

// given is the expression that the caller or the user gives for a variable, if either does.
func (m *moduleInstance) given(name string) (lead, bool) {
	if m.call != nil {
		if a := m.call.attributes[name]; a != nil {
			return lead{expr: a.expr, in: m.caller}, true
		}
		return lead{}, false
	}
	for _, varFile := range slices.Backward(m.source.varFiles) {
		if a := m.source.files[varFile].body.attributes[name]; a != nil {
			return lead{expr: a.expr, in: m.top}, true
		}
	}
	text, set := m.source.environment[name]
	if !set {
		return lead{}, false
	}
	origin := environmentPrefix + name
	if constraint, _ := m.constraint(name); constraint.IsCollectionType() || constraint.IsObjectType() {
		if expr, problems := hclsyntax.ParseExpression([]byte(text), origin, hcl.InitialPos); !problems.HasErrors() {
			return lead{expr: expr, in: m.top}, true
		}
	}
	literal := &hclsyntax.LiteralValueExpr{Val: cty.StringVal(text), SrcRange: hcl.Range{Filename: origin}}
	return lead{expr: literal, in: m.top}, true
}

// environmentPrefix starts the name that stands in for a file, for a value from the environment.
const environmentPrefix = "TF_VAR_"

// fallback is a variable's default, if it has one.
func (m *moduleInstance) fallback(name string) (lead, bool) {
	if declared := m.blocks["var."+name]; declared != nil && declared.attributes["default"] != nil {
		return lead{expr: declared.attributes["default"].expr, in: m.top}, true
	}
	return lead{}, false
}

func (m *moduleInstance) constraint(name string) (cty.Type, *typeexpr.Defaults) {
	declared := m.blocks["var."+name]
	if declared == nil || declared.attributes["type"] == nil {
		return cty.DynamicPseudoType, nil
	}
	expr := declared.attributes["type"].expr
	if text := declared.constant("type"); text != "" { // JSON has the type in a string
		expr, _ = hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
	}
	constraint, defaults, problems := typeexpr.TypeConstraintWithDefaults(expr)
	if problems.HasErrors() {
		return cty.DynamicPseudoType, nil
	}
	return constraint, defaults
}

func (m *moduleInstance) variable(name string) cty.Value {
	value := cty.DynamicVal
	given, isGiven := m.given(name)
	if isGiven {
		value = given.value()
	}
	if fallback, found := m.fallback(name); found {
		nullable := m.blocks["var."+name].attributes["nullable"]
		rejectsNull := nullable != nil && m.top.eval(nullable.expr).RawEquals(cty.False)
		if !isGiven || (value.IsNull() && rejectsNull) {
			value = fallback.value()
		}
	}
	constraint, defaults := m.constraint(name)
	if defaults != nil && !value.IsNull() {
		value = defaults.Apply(value)
	}
	converted, err := convert.Convert(value, constraint)
	if err != nil {
		return cty.DynamicVal
	}
	return converted
}
