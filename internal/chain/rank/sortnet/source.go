package sortnet

import (
	"fmt"
	"slices"
	"strings"
)

// Source returns the plan as OpenCL C: a function for each distinct network, and
//
//	void filter_column(lanes *results, const view corner)
//
// which calls them. The code before it supplies the types lanes and view, the
// qualifiers STEP and INLINE, and these:
//
//	TAP(corner, row, column)  the value at that place
//	MIN(a, b), MAX(a, b)
//	OTHER(a, b, low)          MAX(a, b), where low is known to be MIN(a, b)
//
// Of every four maxima that could be written with OTHER, others are.
func (p *Plan) Source(others int) string {
	var out strings.Builder
	written := map[string]bool{}
	for _, s := range p.Steps {
		if !written[s.name] {
			written[s.name] = true
			s.writeFunction(&out, others)
		}
	}
	p.writeCalls(&out)
	return out.String()
}

func (s *Step) writeFunction(out *strings.Builder, others int) {
	net := s.Network
	name := func(value int) string {
		switch {
		case s.A == nil || value >= net.Inputs:
			return fmt.Sprintf("v%d", value)
		case value < s.A.length():
			return fmt.Sprintf("a[%d]", value)
		default:
			return fmt.Sprintf("b[%d]", value-s.A.length())
		}
	}
	// An output is stored as soon as it is known, which frees its register.
	store := func(value int) {
		if place := slices.Index(net.Outputs, value); place >= 0 {
			fmt.Fprintf(out, "    out[%d] = %s;\n", place, name(value))
		}
	}

	if s.A == nil {
		fmt.Fprintf(out, "\nSTEP void %s(lanes *restrict out, const view corner, const int row) {\n", s.name)
	} else {
		fmt.Fprintf(out, "\nSTEP void %s(lanes *restrict out, const lanes *a, const lanes *b) {\n", s.name)
	}
	for value := range net.Inputs {
		if s.A == nil {
			fmt.Fprintf(out, "    const lanes %s = TAP(corner, row, %d);\n", name(value), value)
		}
		store(value)
	}
	credit := 0
	for i, g := range net.Gates {
		value := net.Inputs + i
		call := fmt.Sprintf("MIN(%s, %s)", name(g.A), name(g.B))
		if g.Larger {
			call = fmt.Sprintf("MAX(%s, %s)", name(g.A), name(g.B))
		}
		if g.Larger && i > 0 && net.Gates[i-1] == (Gate{g.A, g.B, false}) {
			if credit += others; credit >= 4 {
				credit -= 4
				call = fmt.Sprintf("OTHER(%s, %s, %s)", name(g.A), name(g.B), name(value-1))
			}
		}
		fmt.Fprintf(out, "    const lanes %s = %s;\n", name(value), call)
		store(value)
	}
	out.WriteString("}\n")
}

// writeCalls writes filter_column. An array is used again once its list has had
// its last reader, so that the lists of a large window stay in a CPU's cache.
func (p *Plan) writeCalls(out *strings.Builder) {
	lastReader := map[*Step]*Step{}
	for _, s := range p.Steps {
		lastReader[s.A], lastReader[s.B] = s, s
	}
	array := map[*Step]string{}
	for i, s := range p.Results {
		array[s] = fmt.Sprintf("results + %d", i)
	}
	free := map[int][]string{} // by length

	out.WriteString("\nINLINE void filter_column(lanes *results, const view corner) {\n")
	for i, s := range p.Steps {
		switch spare := free[s.length()]; {
		case array[s] != "":
		case len(spare) > 0:
			array[s], free[s.length()] = spare[len(spare)-1], spare[:len(spare)-1]
		default:
			array[s] = fmt.Sprintf("list%d", i)
			fmt.Fprintf(out, "    lanes %s[%d];\n", array[s], s.length())
		}
		if s.A == nil {
			fmt.Fprintf(out, "    %s(%s, corner, %d);\n", s.name, array[s], s.Top)
			continue
		}
		fmt.Fprintf(out, "    %s(%s, %s, %s); // rows %d to %d\n", s.name, array[s], array[s.A], array[s.B], s.Top, s.Bottom-1)
		for _, read := range []*Step{s.A, s.B} {
			if lastReader[read] == s {
				free[read.length()] = append(free[read.length()], array[read])
			}
		}
	}
	out.WriteString("}\n")
}

func (s *Step) length() int { return len(s.Network.Outputs) }
