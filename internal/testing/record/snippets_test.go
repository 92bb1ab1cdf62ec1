package record

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// standard is what a snippet may use of Go's library without an import.
var standard = strings.Fields("bytes context errors fmt image io iter log math net/http os slices strings sync sync/atomic time")

// usual is the variables that any snippet may use. Others go in a line
// <!-- given: a, b *cl.Buffer[float32]; n int --> above the block.
const usual = `ctx context.Context; err error; dev *cl.Device; q *cl.Queue; prog *cl.Program; source string; values []float32
	img image.Image; p *pipeline.Pipeline; run *pipeline.Runner; width, height int`

// tolerated is what a snippet may leave out, since it shows calls and not a whole program.
var tolerated = regexp.MustCompile(`declared and not used|imported and not used|^missing return`)

func TestGoInTheManual(t *testing.T) {
	public := Public(t)
	imports := slices.Concat(public, standard)
	c := checker{Importer(t, imports...), imports}
	blocks := 0
	for _, page := range Pages(t) {
		for _, block := range page.Blocks {
			if block.Language != "go" {
				continue
			}
			blocks++
			if err := c.check(block); err != nil {
				t.Error(err)
			}
		}
		for _, span := range page.Spans() {
			for _, name := range c.unknownNames(span.Text, public) {
				t.Errorf("%s: there is no %s", span.Place(), name)
			}
		}
	}
	if blocks == 0 {
		t.Error("found no block of Go")
	}

	for _, wrong := range []string{"cl.Close()", "cl.Open(1)", "a, b, c := cl.Open(``)", "dev.Queue(mine)", "for {"} {
		if c.check(Block{Piece: Piece{"wrong.md", 1, wrong}}) == nil {
			t.Errorf("%q passes", wrong)
		}
	}
	if got := c.unknownNames("cl.Open, cl.Shut, cl.Device.Build, cl.Device.Make", public); !slices.Equal(got, []string{"cl.Shut", "cl.Device.Make"}) {
		t.Errorf("the unknown names are %q", got)
	}
}

type checker struct {
	importer types.Importer
	imports  []string
}

// check type-checks a block, which is a whole file, declarations, or statements.
func (c checker) check(block Block) error {
	positions := token.NewFileSet()
	var file *ast.File
	var err error
	for _, source := range c.readings(block) {
		if file, err = parser.ParseFile(positions, "", source, 0); err == nil {
			break
		}
	}
	if err != nil {
		return err
	}
	config := types.Config{Importer: c.importer, Error: func(problem error) {
		if typed, _ := errors.AsType[types.Error](problem); !tolerated.MatchString(typed.Msg) {
			err = errors.Join(err, problem)
		}
	}}
	_, _ = config.Check("snippet", positions, []*ast.File{file}, nil) // Error has seen it all
	return err
}

// readings returns the files that a block may be a part of.
func (c checker) readings(block Block) []string {
	text := fmt.Sprintf("\n//line %s\n%s\n", block.Place(), block.Text)
	head := `package snippet; import ("` + strings.Join(c.imports, `";"`) + `");`
	return []string{
		text,
		head + "var (" + block.Given + ")" + text,
		head + "var (" + usual + "); func _() error { var (" + block.Given + "); {" + text + "}}",
	}
}

var qualified = regexp.MustCompile(`(?:^|[^\w./])([a-z]+)\.([A-Z]\w*)(?:\.([A-Z]\w*))?`)

// unknownNames returns each package.Name or package.Type.Member in text that the library lacks.
func (c checker) unknownNames(text string, public []string) (unknown []string) {
	for _, match := range qualified.FindAllStringSubmatch(text, -1) {
		i := slices.IndexFunc(public, func(p string) bool { return path.Base(p) == match[1] })
		if i < 0 {
			continue
		}
		var object types.Object
		if pkg, err := c.importer.Import(public[i]); err == nil {
			object = pkg.Scope().Lookup(match[2])
		}
		if object != nil && match[3] != "" {
			object, _, _ = types.LookupFieldOrMethod(object.Type(), true, nil, match[3])
		}
		if object == nil {
			unknown = append(unknown, strings.TrimSuffix(strings.Join(match[1:], "."), "."))
		}
	}
	return unknown
}
