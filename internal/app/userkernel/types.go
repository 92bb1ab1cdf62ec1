package userkernel

import (
	"cmp"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/layout"
	"github.com/clkit-go/clkit/internal/opencl/inspect"
)

// An element is the type of a value, or of what a pointer points at. For the device,
// one that is no number or vector is a row of bytes.
type element struct {
	Scalar dtype.Type
	Lanes  int // the numbers that a user gives
	Stored int // the numbers in memory: 4 for a vector of 3

	Struct *layout.Type // unless nil, a struct or an array made of numbers
	Opaque string       // unless empty, why the bytes have no one reading

	Image inspect.ImageUse // for an image, which has nothing else
}

func (e element) size() int { return e.Stored * e.Scalar.Size() }

func (e element) isBytes() bool { return e.Struct != nil || e.Opaque != "" }

func (e element) hasDoubles() bool {
	isDouble := func(column layout.Member) bool { return column.Number == dtype.Float64 }
	return e.Scalar == dtype.Float64 || e.Struct != nil && slices.ContainsFunc(e.Struct.Columns(), isDouble)
}

func elementOf(t *layout.Type) element {
	if scalar, lanes := t.Lanes(); lanes > 0 {
		if scalar == dtype.Bool {
			scalar = dtype.Uint8
		}
		return element{Scalar: scalar, Lanes: lanes, Stored: t.Size / scalar.Size()}
	}
	e := element{Scalar: dtype.Uint8, Lanes: t.Size, Stored: t.Size, Opaque: t.Opaque}
	if part, found := layout.FirstOpaque(t.Columns()); found {
		e.Opaque = cmp.Or(t.Opaque, "a struct in which "+part.Name+" is "+part.Opaque)
	} else {
		e.Struct = t
	}
	return e
}

// cutType parts a text such as "float:1,2,3" into the type that it names, if any, and the rest.
func cutType(text string) (e element, rest string, found bool) {
	name, rest, hasColon := strings.Cut(text, ":")
	if t := inspect.Builtin(name); hasColon && t != nil && t.Opaque == "" {
		return elementOf(t), rest, true
	}
	return e, text, false
}

func isSampler(p cl.Param) bool { return p.Type == "sampler_t" }

// elementsOf returns the element of each of a kernel's parameters.
func elementsOf(kernel cl.KernelInfo, program inspect.Program) ([]element, error) {
	elements := make([]element, len(kernel.Params))
	images, others := make([]inspect.Param, len(elements)), make([]inspect.Param, len(elements))
	hasImage := false
	for i, p := range kernel.Params {
		if param := (inspect.Param{Type: p.Type, IsPointer: p.Space != cl.PrivateSpace}); p.Space == cl.ImageSpace {
			images[i], hasImage = param, true
		} else if !isSampler(p) {
			others[i] = param
		}
	}
	layouts, err := program.Layouts(others)
	for i, t := range layouts {
		if t != nil {
			elements[i] = elementOf(t)
		}
	}
	if err != nil || !hasImage {
		return elements, err
	}
	uses, err := program.Images(kernel.Name, images)
	for i, use := range uses {
		elements[i].Image = use
	}
	return elements, err
}
