package exprcl

import (
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/kerneltext"
	"github.com/clkit-go/clkit/internal/compute/launch"
)

//go:embed *.cl
var files embed.FS

func init() { kerneltext.Register("internal/array/exprcl", files) }

// reductions says which part of reductions.cl serves each, and how many vectors its total has.
var reductions = map[expr.Op]struct {
	kind    string
	variant bool
	fields  int
}{
	expr.Sum: {"FLOAT_SUM", false, 2}, expr.Mean: {"FLOAT_SUM", true, 2},
	expr.Var: {"SPREAD", false, 5}, expr.Std: {"SPREAD", true, 5},
	expr.Max: {"EXTREME", false, 1}, expr.Min: {"EXTREME", true, 1},
	expr.ArgMax: {"PLACE", false, 2}, expr.ArgMin: {"PLACE", true, 2},
}

// extremes has the least and the greatest value of each type in OpenCL C.
var extremes = map[string][2]string{
	"uchar": {"0", "UCHAR_MAX"}, "int": {"INT_MIN", "INT_MAX"}, "uint": {"0", "UINT_MAX"}, "long": {"LONG_MIN", "LONG_MAX"},
	"float": {"-INFINITY", "INFINITY"}, "double": {"-INFINITY", "INFINITY"},
}

// bitsOf returns the signed integer of a type's size.
func bitsOf(t dtype.Type) string { return map[int]string{1: "char", 4: "int", 8: "long"}[t.Size()] }

// A source is a program's text, in which no part comes twice.
type source struct{ parts []string }

func (s *source) add(text string) {
	if !slices.Contains(s.parts, text) {
		s.parts = append(s.parts, text)
	}
}

// include adds a file, with macros that last only for it.
func (s *source) include(file string, defines ...launch.Define) {
	text, _ := files.ReadFile(file) // embedded, so it is there
	part := fmt.Sprintf("%s#line 1 %q\n%s", launch.Lines(defines...), file, text)
	for _, d := range defines {
		part += "#undef " + strings.TrimSuffix(d.Name, "(name)") + "\n"
	}
	s.add(part)
}

func (s *source) includeFor(t dtype.Type, file string, defines ...launch.Define) {
	s.include(file, append(defines, launch.Text("T", t.OpenCL()), launch.Text("BITS", bitsOf(t)))...)
}

func (p *plan) program() launch.Program {
	var s source
	s.add(kerneltext.Dialect)
	s.add(p.declarations())
	for _, step := range p.Steps {
		if step.Op == expr.Generate {
			s.add(step.Generator.Source) // before the short names of vectors.cl
		}
	}
	s.include("vectors.cl")
	for _, step := range p.Steps {
		if s.includeFor(step.Type, "number.cl"); step.Type.IsFloat() {
			s.includeFor(step.Type, "float.cl")
		} else {
			s.includeFor(step.Type, "integer.cl")
		}
		switch {
		case step.Op.Reduces():
			p.includeReduction(&s, step)
		case step.Checked && step.Op != expr.Cast:
			s.include("checked.cl")
		case p.hasSeries(step):
			s.include("series.cl")
		}
	}
	s.include("totals.cl")
	s.add("#line 1 \"steps\"\n" + p.functions())
	if p.onCPU() {
		s.include("cpu.cl")
	} else {
		s.include("gpu.cl")
	}
	return launch.Program{File: "fused.cl", Source: strings.Join(s.parts, "\n"), FewBuiltins: true}
}

func (p *plan) hasSeries(s expr.Step) bool {
	return p.onCPU() && s.Type == dtype.Float32 && (s.Op == expr.Exp || s.Op == expr.Sin || s.Op == expr.Cos)
}

// reductionName returns what a reduction's names in reductions.cl begin with.
func (p *plan) reductionName(s expr.Step) string {
	name := s.Op.String() + "_" + p.Steps[s.Args[0]].Type.OpenCL()
	if s.Checked {
		name += "_checked"
	}
	return name
}

func (p *plan) includeReduction(s *source, step expr.Step) {
	r, t := reductions[step.Op], p.Steps[step.Args[0]].Type
	if step.Op == expr.Sum && !t.IsFloat() {
		r.kind, r.variant = "INTEGER_SUM", step.Checked
	}
	s.includeFor(t, "reductions.cl", launch.Text("OF(name)", p.reductionName(step)+"_##name"), launch.Text("KIND", r.kind),
		launch.Bool("VARIANT", r.variant), launch.Text("WORST", extremes[t.OpenCL()][arith.OneIf(r.variant)]))
}
