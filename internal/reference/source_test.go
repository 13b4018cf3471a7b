package reference

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"
)

// source is a package as it is written. Reflection sees no comments, and cannot reach into shared/internal from here.
type source struct {
	structs   map[string]structure
	constants []constant
}

type structure struct {
	name, comment string
	fields        []field
}

// field has no name if it is embedded. Its type is that of its elements, and empty if it is another package's.
type field struct {
	name, typeName, comment string
	tag                     reflect.StructTag
}

type constant struct{ name, typeName, value, comment string }

func readSource(t *testing.T, dir string) source {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("../..", dir, "*.go"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no source in %s: %v", dir, err)
	}
	s := source{structs: map[string]structure{}}
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		for _, declaration := range file.Decls {
			if group, ok := declaration.(*ast.GenDecl); ok {
				s.read(group)
			}
		}
	}
	return s
}

func (s *source) read(group *ast.GenDecl) {
	for _, spec := range group.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			if body, ok := spec.Type.(*ast.StructType); ok {
				s.structs[spec.Name.Name] = structure{spec.Name.Name, oneLine(group.Doc), fieldsOf(body)}
			}
		case *ast.ValueSpec:
			if group.Tok != token.CONST || len(spec.Values) != 1 {
				continue
			}
			comment := spec.Doc
			if len(group.Specs) == 1 && comment == nil {
				comment = group.Doc
			}
			if literal, ok := spec.Values[0].(*ast.BasicLit); ok && literal.Kind == token.STRING {
				c := constant{spec.Names[0].Name, localType(spec.Type), unquote(literal), oneLine(comment)}
				s.constants = append(s.constants, c)
			}
		}
	}
}

func fieldsOf(body *ast.StructType) (fields []field) {
	for _, written := range body.Fields.List {
		if written.Tag == nil {
			continue
		}
		f := field{"", localType(written.Type), oneLine(written.Doc), reflect.StructTag(unquote(written.Tag))}
		if len(written.Names) > 0 {
			f.name = written.Names[0].Name
		}
		fields = append(fields, f)
	}
	return fields
}

func localType(expression ast.Expr) string {
	switch e := expression.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.StarExpr:
		return localType(e.X)
	case *ast.ArrayType:
		return localType(e.Elt)
	}
	return ""
}

func unquote(literal *ast.BasicLit) string {
	value, _ := strconv.Unquote(literal.Value) // the parser has checked it
	return value
}

func oneLine(comment *ast.CommentGroup) string {
	return strings.Join(strings.Fields(comment.Text()), " ")
}

// choices are the values of a type's constants.
func (s *source) choices(typeName string) (values []string) {
	for _, c := range s.constants {
		if typeName != "" && c.typeName == typeName {
			values = append(values, c.value)
		}
	}
	return values
}
