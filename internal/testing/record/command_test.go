package record

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	_ "github.com/clkit-go/clkit/imageops" // declares the stages
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// The record of commands and flags is checked in package cli, which declares them.

func TestRecordOfStages(t *testing.T) {
	var lines []string
	for _, spec := range stage.All() {
		lines = append(lines, spec.Name)
		if spec.Chain != "" {
			lines = append(lines, spec.Name+" stands for "+spec.Chain)
		}
		for _, alias := range spec.Aliases {
			lines = append(lines, spec.Name+" alias "+alias)
		}
		for i, p := range spec.Params {
			line := fmt.Sprintf("%s parameter %d %s", spec.Name, i+1, p.Name)
			if p.Unset == "" { // or else the default is told in words
				line += ", default " + p.DefaultText()
			}
			lines = append(lines, line)
			for _, choice := range p.Choices {
				lines = append(lines, fmt.Sprintf("%s takes %s=%s", spec.Name, p.Name, choice))
			}
		}
	}
	Check(t, "stages.txt", lines)
}

func TestRecordOfTheEnvironment(t *testing.T) {
	variable := regexp.MustCompile(`^"CLKIT_[A-Z_]+"$`)
	// These serve tests, or pass between clkit's own processes.
	unpromised := regexp.MustCompile(`^"CLKIT_(TEST_.*|LIMITS|RUN_WORKER)"$`)
	var lines []string
	for _, p := range List(t, "-find", Module+"/...") {
		if p.Name == "main" {
			continue // the examples only imitate the command
		}
		for _, file := range p.Parse(t, token.NewFileSet()) {
			for node := range ast.Preorder(file) {
				if text, ok := node.(*ast.BasicLit); ok && variable.MatchString(text.Value) && !unpromised.MatchString(text.Value) {
					lines = append(lines, strings.Trim(text.Value, `"`))
				}
			}
		}
	}
	Check(t, "environment.txt", lines)
}

// The keys are those of each value that a command gives to console.WriteJSON. Its package
// says whose they are: those of tunecmd are "tune". These files are exceptions.
var commandOfFile = map[string]string{
	"completion.go": "completion", "devices.go": "devices", "doctor.go": "doctor", "stages.go": "stages", "version.go": "version",
}

func TestRecordOfJSON(t *testing.T) {
	packages := List(t, Module+"/internal/app/cli/...")
	var imports []string
	for _, p := range packages {
		imports = append(imports, p.Imports...)
	}
	config := types.Config{Importer: Importer(t, imports...)}
	keys := jsonKeys{info: &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}}
	for _, p := range packages {
		positions := token.NewFileSet()
		files := p.Parse(t, positions)
		if _, err := config.Check(p.ImportPath, positions, files, keys.info); err != nil {
			t.Fatal(err)
		}
		for i, file := range files {
			command := cmp.Or(commandOfFile[p.GoFiles[i]], strings.TrimSuffix(p.Name, "cmd"))
			for node := range ast.Preorder(file) {
				if call, ok := node.(*ast.CallExpr); ok && types.ExprString(call.Fun) == "console.WriteJSON" {
					keys.addValue(command+" ", call.Args[1])
				}
			}
		}
	}
	Check(t, "json.txt", keys.lines)
}

type jsonKeys struct {
	info  *types.Info
	lines []string
}

func (k *jsonKeys) addValue(path string, value ast.Expr) {
	_, isMap := k.info.TypeOf(value).(*types.Map)
	literal, isLiteral := value.(*ast.CompositeLit)
	if !isMap || !isLiteral {
		k.addType(path, k.info.TypeOf(value))
		return
	}
	for _, element := range literal.Elts {
		pair := element.(*ast.KeyValueExpr)
		k.addValue(path+"."+strings.Trim(types.ExprString(pair.Key), `"`), pair.Value)
	}
}

func (k *jsonKeys) addType(path string, t types.Type) {
	if types.NewMethodSet(t).Lookup(nil, "MarshalText") != nil {
		t = types.Typ[types.String]
	}
	switch t := t.Underlying().(type) {
	case *types.Struct:
		k.addFields(path, t)
	case *types.Pointer:
		k.addType(path, t.Elem())
	case *types.Map:
		k.addType(path+".*", t.Elem())
	case interface{ Elem() types.Type }:
		k.addType(path+"[]", t.Elem())
	case *types.Basic:
		kinds := map[types.BasicInfo]string{types.IsBoolean: "boolean", types.IsString: "string"}
		k.lines = append(k.lines, path+" "+cmp.Or(kinds[t.Info()], "number"))
	default:
		k.lines = append(k.lines, path+" any")
	}
}

func (k *jsonKeys) addFields(path string, s *types.Struct) {
	for i, field := range slices.Collect(s.Fields()) {
		switch name, _, _ := strings.Cut(reflect.StructTag(s.Tag(i)).Get("json"), ","); {
		case field.Embedded() && name == "":
			k.addType(path, field.Type())
		case field.Exported() && name != "-":
			k.addType(path+"."+cmp.Or(name, field.Name()), field.Type())
		}
	}
}
