package userkernel

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// An element is the type of a value, or of what a pointer points at: a number, a
// vector, or a struct seen as a row of numbers.
type element struct {
	Scalar dtype.Type
	Lanes  int  // the numbers that a user gives
	Stored int  // the numbers in memory: 4 for a vector of 3
	Opaque bool // a type that can only be given as bytes
}

func (e element) size() int { return e.Stored * e.Scalar.Size() }

// builtins has OpenCL C's numbers and vectors by name, and builtinNames their names.
var builtins, builtinNames = func() (map[string]element, []string) {
	types := map[string]element{}
	var names []string
	for s := range dtype.All {
		if s == dtype.Bool { // no parameter can be one
			continue
		}
		for _, lanes := range []int{1, 2, 3, 4, 8, 16} {
			name, e := s.OpenCL(), element{Scalar: s, Lanes: lanes, Stored: lanes}
			if lanes > 1 {
				name += strconv.Itoa(lanes)
			}
			if lanes == 3 {
				e.Stored = 4
			}
			types[name], names = e, append(names, name)
		}
	}
	return types, names
}()

func baseType(p cl.Param) string { return strings.TrimSuffix(p.Type, "*") }

func isSampler(p cl.Param) bool { return p.Type == "sampler_t" }

// elementsOf returns the element of each parameter. Drivers name a typedef or a
// struct without saying what it is, so a second program asks the compiler.
func elementsOf(params []cl.Param, text string, dev cl.Info, build func(text string) (*cl.Program, error)) ([]element, error) {
	elements := make([]element, len(params))
	var probes strings.Builder
	var hidden []int
	for i, p := range params {
		var known bool
		switch elements[i], known = builtins[baseType(p)]; {
		case known, p.Space == cl.ImageSpace, isSampler(p):
		case baseType(p) == "void":
			elements[i] = element{Scalar: dtype.Uint8, Lanes: 1, Stored: 1, Opaque: true}
		default:
			hidden = append(hidden, i)
			probes.WriteString(probeKernel(i, baseType(p), dev))
		}
	}
	if hidden == nil {
		return elements, nil
	}
	program, err := build(text + probes.String())
	if err != nil {
		return nil, fmt.Errorf("cannot find out what the type %s is: %w", baseType(params[hidden[0]]), err)
	}
	for _, i := range hidden {
		probe, err := program.Kernel(fmt.Sprint("clkit_probe_", i))
		if err != nil {
			return nil, err
		}
		if size, which := probe.RequiredGroup[0], probe.RequiredGroup[1]-2; which >= 0 {
			elements[i] = builtins[builtinNames[which]]
		} else {
			elements[i] = structElement(withoutComments(text), baseType(params[i]), size)
		}
	}
	return elements, nil
}

// probeKernel puts a type's size, and which built-in type it is, in a required
// work-group size: the one constant that the host can read without a launch.
func probeKernel(index int, name string, dev cl.Info) string {
	which := "1"
	for i, builtin := range builtinNames {
		e := builtins[builtin]
		if e.Scalar == dtype.Float64 && !dev.Float64 || e.Scalar == dtype.Half && e.Lanes > 1 {
			continue // not a name on every device
		}
		which += fmt.Sprintf(" + %d * __builtin_types_compatible_p(%s, %s)", i+1, name, builtin)
	}
	return fmt.Sprintf("\n__kernel __attribute__((reqd_work_group_size(sizeof(%s), %s, 1))) void clkit_probe_%d(void) {}", name, which, index)
}

// structElement sees a struct whose members all have one scalar as a row of
// those, padding included, and any other as bytes.
func structElement(text, name string, size int) element {
	tag := regexp.QuoteMeta(strings.TrimPrefix(name, "struct "))
	definition := regexp.MustCompile(`\bstruct\s+` + tag + `\s*\{([^{}]*)\}|\bstruct\s*\w*\s*\{([^{}]*)\}\s*` + tag + `\s*;`)
	var members []dtype.Type
	for _, found := range definition.FindAllStringSubmatch(text, -1) {
		for member := range strings.SplitSeq(strings.ReplaceAll(found[1]+found[2], "unsigned ", "u"), ";") {
			if words := strings.Fields(member); len(words) > 0 {
				members = append(members, builtins[words[0]].Scalar)
			}
		}
	}
	if members = slices.Compact(members); len(members) == 1 && members[0] != 0 && size%members[0].Size() == 0 {
		lanes := size / members[0].Size()
		return element{Scalar: members[0], Lanes: lanes, Stored: lanes}
	}
	return element{Scalar: dtype.Uint8, Lanes: size, Stored: size, Opaque: true}
}
