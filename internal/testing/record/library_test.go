package record

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"testing"
)

func TestRecordOfTheLibrary(t *testing.T) {
	paths := Public(t)
	importer := Importer(t, paths...)
	var lines []string
	for _, path := range paths {
		pkg, err := importer.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, describe(pkg)...)
	}
	for _, line := range lines {
		if strings.Contains(line, hidden) {
			t.Fatalf("users cannot name a type in: %s", line)
		}
	}
	Check(t, "library.txt", lines)
}

// hidden marks, in a line, a type that is internal or unexported.
const hidden = "HIDDEN:"

// describe returns a line for each thing that users of pkg can depend on. What
// can grow without a break, such as a struct, has a line for each of its parts.
func describe(pkg *types.Package) []string {
	d := &description{pkg: pkg}
	for _, name := range pkg.Scope().Names() {
		if !token.IsExported(name) {
			continue
		}
		switch object := pkg.Scope().Lookup(name).(type) {
		case *types.Const:
			d.add(name, "const %s = %s", d.text(object.Type()), object.Val().ExactString())
		case *types.Var:
			d.add(name, "var %s", d.text(object.Type()))
		case *types.Func:
			d.add(name, "%s", d.text(object.Type()))
		case *types.TypeName:
			d.addType(name, object.Type())
		}
	}
	return d.lines
}

type description struct {
	pkg   *types.Package
	lines []string
}

func (d *description) add(name, format string, args ...any) {
	d.lines = append(d.lines, d.pkg.Name()+"."+name+" "+fmt.Sprintf(format, args...))
}

func (d *description) addType(name string, t types.Type) {
	named, ok := t.(*types.Named)
	if !ok {
		d.add(name, "type = %s", d.text(types.Unalias(t)))
		return
	}
	keyword := "type" + d.typeParams(named.TypeParams())
	switch under := t.Underlying().(type) {
	case *types.Struct:
		d.add(name, "%s struct", keyword)
		d.addFields(name, under)
	case *types.Interface:
		d.addInterface(name, keyword, under)
	default:
		d.add(name, "%s %s", keyword, d.text(under))
	}
	values := types.NewMethodSet(t)
	for method := range values.Methods() {
		if method.Obj().Exported() {
			d.add(name+"."+method.Obj().Name(), "method %s", d.text(method.Type()))
		}
	}
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if m := method.Obj(); m.Exported() && values.Lookup(nil, m.Name()) == nil {
			d.add(name+"."+m.Name(), "pointer method %s", d.text(method.Type()))
		}
	}
}

func (d *description) addFields(name string, s *types.Struct) {
	for field := range s.Fields() {
		switch {
		case field.Exported() && field.Embedded():
			d.add(name+"."+field.Name(), "embedded field %s", d.text(field.Type()))
		case field.Exported():
			d.add(name+"."+field.Name(), "field %s", d.text(field.Type()))
		}
	}
}

func (d *description) addInterface(name, keyword string, in *types.Interface) {
	var methods []string
	for method := range in.Methods() {
		methods = append(methods, method.Name())
	}
	if slices.ContainsFunc(methods, func(name string) bool { return !token.IsExported(name) }) {
		d.add(name, "%s sealed interface", keyword)
	} else { // one more method would break the users' implementations
		d.add(name, "%s interface {%s}", keyword, strings.Join(methods, ", "))
	}
	for embedded := range in.EmbeddedTypes() {
		if union, ok := embedded.(*types.Union); ok {
			for term := range union.Terms() {
				d.add(name, "admits %s", term)
			}
		} else {
			d.add(name, "embeds %s", d.text(embedded))
		}
	}
}

// text spells a type without the names of parameters, on which no caller depends.
func (d *description) text(t types.Type) string {
	switch t := t.(type) {
	case *types.Signature:
		params := d.list(t.Params())
		if last := len(params) - 1; t.Variadic() {
			params[last] = "..." + strings.TrimPrefix(params[last], "[]")
		}
		results := strings.Join(d.list(t.Results()), ", ")
		if t.Results().Len() > 1 {
			results = "(" + results + ")"
		}
		return strings.TrimSpace(fmt.Sprintf("func%s(%s) %s", d.typeParams(t.TypeParams()), strings.Join(params, ", "), results))
	case *types.Pointer:
		return "*" + d.text(t.Elem())
	case *types.Slice:
		return "[]" + d.text(t.Elem())
	case *types.Named:
		if t.Obj().Pkg() != nil && !t.Obj().Exported() {
			return hidden + t.Obj().Name()
		}
	}
	return types.TypeString(t, func(other *types.Package) string {
		if strings.Contains(other.Path(), "/internal/") {
			return hidden + other.Name()
		}
		return other.Name()
	})
}

func (d *description) list(tuple *types.Tuple) (texts []string) {
	for v := range tuple.Variables() {
		texts = append(texts, d.text(v.Type()))
	}
	return texts
}

func (d *description) typeParams(list *types.TypeParamList) string {
	if list.Len() == 0 {
		return ""
	}
	var texts []string
	for param := range list.TypeParams() {
		texts = append(texts, param.String()+" "+d.text(param.Constraint()))
	}
	return "[" + strings.Join(texts, ", ") + "]"
}

func TestWhatCountsAsABreak(t *testing.T) {
	lines := func(source string) []string {
		positions := token.NewFileSet()
		file, err := parser.ParseFile(positions, "p.go", "package p;"+source, 0)
		if err != nil {
			t.Fatal(err)
		}
		pkg, err := new(types.Config).Check("p", positions, []*ast.File{file}, nil)
		if err != nil {
			t.Fatal(err)
		}
		return describe(pkg)
	}
	for _, c := range []struct {
		before, after string
		breaks        bool
	}{
		{"func F(a int) {}", "func F(b int) {}", false},
		{"func F(a int) {}", "func F(a int64) {}", true},
		{"func F(a ...int) {}", "func F(a []int) {}", true},
		{"func F[T any]() {}", "func F[T comparable]() {}", true},
		{"const (A = iota; B)", "const (A = iota; B; C)", false},
		{"const (A = iota; B)", "const (A = iota; C; B)", true},
		{"var V int", "var v int", true},
		{"type T struct{ A int }", "type T struct{ A, B int }", false},
		{"type T struct{ A int }", "type T struct{ A uint }", true},
		{"type T struct{ a int }", "type T struct{ b []int }", false},
		{"type T int; func (T) M() {}", "type T int; func (*T) M() {}", true},
		{"type T interface{ M() }", "type T interface{ M(); N() }", true},
		{"type T interface{ M() }", "type T interface{ M(int) }", true},
		{"type T interface{ M(); m() }", "type T interface{ M(); N(); m() }", false},
		{"type T interface{ int | uint }", "type T interface{ int | uint | int8 }", false},
		{"type T interface{ ~int | uint }", "type T interface{ int | uint }", true},
	} {
		if gone := without(lines(c.before), lines(c.after)); (len(gone) > 0) != c.breaks {
			t.Errorf("from %q to %q, the lines %q are gone", c.before, c.after, gone)
		}
	}
	if got := lines("type t int; func F() []*t { return nil }"); !strings.Contains(got[0], hidden) {
		t.Errorf("an unexported type passes in %q", got)
	}
}
