package exprcl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/launch"
)

func (p *plan) indexType() string {
	if p.wide {
		return "long"
	}
	return "int"
}

// parameters returns the declarations of what every function of the program is passed.
func (p *plan) parameters() (all []string) {
	add := func(format string, args ...any) { all = append(all, fmt.Sprintf(format, args...)) }
	types := map[int]string{}
	for _, s := range p.Steps {
		if s.Op == expr.Load || s.Op.Reduces() {
			types[p.Accesses[s.Access].Memory] = s.Type.OpenCL()
		}
	}
	for _, s := range p.Stores {
		types[p.Accesses[s.Access].Memory] = p.Steps[s.Step].Type.OpenCL()
	}
	for m := range len(types) {
		if m < p.Inputs {
			add("global const %s *restrict m%d", types[m], m)
		} else {
			add("global %s *restrict m%d", types[m], m)
		}
	}
	for axis := range p.Shape {
		add("%s side%d", p.indexType(), axis)
	}
	p.eachAccess(func(a expr.Access, number int) {
		add("%s offset%d", p.indexType(), number)
		for axis := range a.Strides {
			if p.strideKind(a, axis) == argument {
				add("%s %s", p.indexType(), p.stride(number, axis))
			}
		}
	})
	for i, s := range p.Steps {
		switch s.Op {
		case expr.Constant:
			add("%s c%d", s.Type.OpenCL(), i)
		case expr.Generate:
			add("ulong a%d", i)
			add("ulong b%d", i)
		}
	}
	if isChecked(p.Kernel) {
		add("global int *restrict fault")
	}
	return all
}

// declarations returns the macros by which the .cl files learn of the kernel.
func (p *plan) declarations() string {
	parameters := p.parameters()
	var names, sides, listed []string
	for _, declaration := range parameters {
		names = append(names, declaration[strings.LastIndex(declaration, " ")+1:])
	}
	for axis := range p.Shape {
		sides = append(sides, fmt.Sprint("side", axis))
	}
	for i, s := range p.Steps {
		if s.Op.Reduces() {
			listed = append(listed, fmt.Sprintf("DO(v%d, %s, %s, %d, m%d, %[1]d)", i, p.reductionName(s), s.Type.OpenCL(), s.Pass-1, p.Accesses[s.Access].Memory))
		}
	}
	declared := strings.Join(parameters, ", ")
	aligned, report := "true", "(void)0"
	p.eachAccess(func(a expr.Access, _ int) {
		if a.Memory >= 0 && p.strideKind(a, p.laneAxis) == contiguous { // only borrowed memory can fail this
			aligned += fmt.Sprintf(" && (size_t)m%d %% (LANES * sizeof *m%[1]d) == 0", a.Memory)
		}
	})
	if isChecked(p.Kernel) {
		report = "atomic_max(fault, (step) + 1)"
	}
	return launch.Lines(
		launch.Int("LANES", p.lanes), launch.Int("RANK", len(p.Shape)), launch.Int("KEPT", p.Kept), launch.Int("LANE_AXIS", p.laneAxis),
		launch.Int("PASSES", p.passes), launch.Int("REDUCES", p.reduces), launch.Int("STEPS", p.steps), launch.Int("GROUP", p.group),
		launch.Int("ABREAST", p.abreast), launch.Bool("RESIDENT", p.resident), launch.Bool("STREAM", p.stream), launch.Text("INDEX", p.indexType()),
		launch.Text("KERNEL_PARAMETERS", declared),
		launch.Text("PARAMETERS", strings.ReplaceAll(declared, "restrict ", "")), // Oclgrind cannot inline those
		launch.Text("ARGUMENTS", strings.Join(names, ", ")),
		launch.Text("SIDES", strings.Join(sides, ", ")), launch.Text("POINTERS_ALIGNED", "("+aligned+")"),
		launch.Text("REDUCTIONS(DO)", strings.Join(listed, " ")), launch.Text("REPORT(step)", report))
}

func (p *plan) stride(access, axis int) string {
	if kind := p.strideKind(p.Accesses[access], axis); kind != argument {
		return fmt.Sprint(p.Accesses[access].Strides[axis])
	}
	return fmt.Sprintf("stride%d_%d", access, axis)
}

// place returns the place of an access's first lane at the spot `at`.
func (p *plan) place(access int) string {
	text := fmt.Sprint("offset", access)
	for axis := range p.Shape {
		if stride := p.stride(access, axis); stride != "0" {
			text += fmt.Sprintf(" + at.i[%d] * %s", axis, stride)
		}
	}
	return text
}

// lanesAt returns the arguments that read and write in number.cl have in common.
func (p *plan) lanesAt(access int) string {
	stride := p.stride(access, p.laneAxis)
	return fmt.Sprintf("m%d + (%s), %s, %t, at.left, whole", p.Accesses[access].Memory, p.place(access), stride, stride == "1")
}

type lines struct{ strings.Builder }

func (l *lines) add(depth int, format string, args ...any) {
	fmt.Fprintf(l, strings.Repeat("    ", depth)+format+"\n", args...)
}

// functions returns load, which reads a batch, and compute, which runs a pass's steps on it.
func (p *plan) functions() string {
	var fields, loads, l lines
	for i, s := range p.Steps {
		if s.Op != expr.Load {
			continue
		}
		fields.add(1, "VECTOR(%s) v%d[STEPS];", s.Type.OpenCL(), i)
		if a := p.Accesses[s.Access]; p.strideKind(a, p.laneAxis) == broadcast {
			loads.add(2, "in->v%d[s] = (VECTOR(%s))(m%d[%s]);", i, s.Type.OpenCL(), a.Memory, p.place(s.Access))
		} else {
			loads.add(2, "in->v%d[s] = read_%s(%s);", i, s.Type.OpenCL(), p.lanesAt(s.Access))
		}
	}
	if fields.Len() == 0 {
		fields.add(1, "int none;")
	}
	l.add(0, "typedef struct {\n%s} inputs;\n", &fields)
	l.add(0, "INLINE void load(inputs *in, const batch *b, bool whole, PARAMETERS) {")
	l.add(1, "EACH_STEP(s, *b) {\n        const spot at = spot_at(b, s);\n%s    }\n}\n", &loads)
	l.add(0, "INLINE void compute(int pass, const inputs *in, const batch *b, totals *own, const results *known, bool owned, bool whole, PARAMETERS) {")
	for pass := range p.passes {
		l.add(1, "if (pass == %d) {", pass)
		p.writePass(&l, pass)
		l.add(1, "}")
	}
	l.add(0, "}")
	return l.String()
}

func (p *plan) writePass(l *lines, pass int) {
	var takes lines
	steps, parked := p.Walk(pass), p.parked()
	for _, i := range steps {
		if s := p.Steps[i]; s.Op.Reduces() {
			l.add(2, "VECTOR(%s) terms%d[STEPS];", p.Steps[s.Args[0]].Type.OpenCL(), i)
			takes.add(2, "%s_take(&own->v%d, terms%[2]d, b);", p.reductionName(s), i)
		}
	}
	l.add(2, "EACH_STEP(s, *b) {")
	l.add(3, "const spot at = spot_at(b, s);")
	for _, i := range steps {
		switch s := p.Steps[i]; {
		case s.Op.Reduces():
			l.add(3, "terms%d[s] = %s;", i, p.name(s.Args[0]))
		case i == parked && pass == p.passes-1:
			l.add(3, "const VECTOR(%s) v%d = read_%[1]s(%[3]s);", s.Type.OpenCL(), i, p.lanesAt(p.Stores[0].Access))
		case s.Op == expr.Generate:
			l.add(3, "GENERATE(%s, v%d, %s, %s, %s, a%[2]d, b%[2]d);", s.Type.OpenCL(), i, s.Generator.Name, p.place(s.Access), p.stride(s.Access, p.laneAxis))
		case s.Op != expr.Load:
			l.add(3, "const VECTOR(%s) v%d = %s;", s.Type.OpenCL(), i, p.value(i))
			if s.Checked {
				l.add(3, "if (in_any_lane(CONVERT(int, %s))) REPORT(%d);", p.overflows(i), i)
			}
		}
	}
	if parked >= 0 && pass == p.passes-2 {
		l.add(3, "write_%s(%s, v%d);", p.Steps[parked].Type.OpenCL(), p.lanesAt(p.Stores[0].Access), parked)
	}
	for _, s := range p.Stores {
		if pass == p.passes-1 {
			l.add(3, "if (owned && at.live) write_%s(%s, %s);", p.Steps[s.Step].Type.OpenCL(), p.lanesAt(s.Access), p.name(s.Step))
		}
	}
	l.add(2, "}")
	l.WriteString(takes.String())
}

// parked returns a costly step that the last two passes both need, such as a softmax's exp, or -1.
// A CPU computes it once, and meanwhile keeps it where the result will go, which is in the cache.
func (p *plan) parked() int {
	if !p.onCPU() || p.passes < 2 || len(p.Stores) == 0 {
		return -1
	}
	earlier := p.Walk(p.passes - 2)
	for _, i := range slices.Backward(p.Walk(p.passes - 1)) {
		if s := p.Steps[i]; s.Op.IsCostly() && s.Type == p.Steps[p.Stores[0].Step].Type && slices.Contains(earlier, i) {
			return i
		}
	}
	return -1
}

// name returns how compute refers to a step's value.
func (p *plan) name(step int) string {
	switch op := p.Steps[step].Op; {
	case op == expr.Load:
		return fmt.Sprintf("in->v%d[s]", step)
	case op.Reduces():
		return fmt.Sprintf("known->v%d", step)
	default:
		return fmt.Sprintf("v%d", step)
	}
}

// operands returns a step's operands as a list, and the type of the last.
func (p *plan) operands(s *expr.Step) (list string, t dtype.Type) {
	var names []string
	for _, operand := range s.Operands() {
		names, t = append(names, p.name(operand)), p.Steps[operand].Type
	}
	return strings.Join(names, ", "), t
}

func (p *plan) value(step int) string {
	s := &p.Steps[step]
	args, from := p.operands(s)
	switch s.Op {
	case expr.Constant:
		return fmt.Sprintf("(VECTOR(%s))(c%d)", s.Type.OpenCL(), step)
	case expr.Index:
		return fmt.Sprintf("places(%s, %s, at)", p.place(s.Access), p.stride(s.Access, p.laneAxis))
	case expr.Cast:
		return cast(s.Type, from, args)
	case expr.Round:
		return "rint(" + args + ")"
	case expr.Sqrt, expr.Exp, expr.Log, expr.Sin, expr.Cos, expr.Tanh, expr.Floor, expr.Ceil, expr.Atan2, expr.Hypot, expr.Pow:
		if p.hasSeries(*s) {
			return fmt.Sprintf("series_%v(%s)", s.Op, args)
		} else if from.IsFloat() {
			return fmt.Sprintf("%v(%s)", s.Op, args)
		}
	case expr.Mod:
		if from.IsFloat() {
			return fmt.Sprintf("floored_%s(fmod(%s), %s)", from.OpenCL(), args, p.name(s.Args[1]))
		}
	case expr.Not:
		if from == dtype.Bool {
			return args + " ^ (VECTOR(uchar))(1)"
		}
	}
	return fmt.Sprintf("%v_%s(%s)", s.Op, from.OpenCL(), args)
}

func cast(to, from dtype.Type, v string) string {
	zero := fmt.Sprintf("(VECTOR(%s))(0)", from.OpenCL())
	switch least, most := to.Range(); {
	case to == dtype.Bool:
		return fmt.Sprintf("TRUTH(%s != %s)", v, zero)
	case from.IsFloat() && !to.IsFloat():
		return fmt.Sprintf("SATURATE(%s, %s, %s, %s, %xf, %s, %xf)", to.OpenCL(), bitsOf(to), v, zero, least, extremes[to.OpenCL()][1], most+1)
	default:
		return fmt.Sprintf("CONVERT(%s, %s)", to.OpenCL(), v)
	}
}

// overflows returns the lanes in which a checked step has wrapped.
func (p *plan) overflows(step int) string {
	s := &p.Steps[step]
	args, _ := p.operands(s)
	if s.Op == expr.Cast {
		return fmt.Sprintf("CONVERT(long, v%d) != %s", step, args)
	}
	return fmt.Sprintf("%v_overflows(v%d, %s)", s.Op, step, args)
}
