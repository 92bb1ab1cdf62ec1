package cl

// A driver gives only the name of a typedef or a struct, and nothing of an image's
// samples. This file checks arguments against what package inspect finds out, which
// it asks the first time that a launch needs to know.

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/layout"
	"github.com/clkit-go/clkit/internal/opencl/inspect"
)

// hidden is what is known of a kernel beyond its signature.
type hidden struct {
	layouts  []*layout.Type // by parameter
	noLayout error          // why the compiler cannot give them
	images   []inspect.ImageUse
}

func (r recipe) isExempt() bool { return strings.Contains(r.defines, inspect.Exempt) }

func (p *Program) inspection() inspect.Program {
	return inspect.Program{Source: p.recipe.source, Flags: p.recipe.flags, HasMacros: p.recipe.defines != "", Run: p.runProbe}
}

// runProbe has a queue of its own, and memory outside the budget, so that it waits for nothing of the user's.
func (p *Program) runProbe(source string) ([]byte, error) {
	ctx, r := context.Background(), p.recipe
	r.source, r.flags = source, strings.TrimSpace(r.flags+" -w")
	probe, err := p.dev.build(ctx, r)
	if err != nil {
		return nil, err
	}
	q, err := p.dev.NewQueue()
	if err != nil {
		return nil, err
	}
	defer q.Close()
	out := make([]byte, inspect.OutputBytes)
	borrowed, err := Borrow(p.dev, out)
	if err != nil {
		return nil, err
	}
	defer borrowed.Close()
	if _, err := probe.Launch(q, inspect.Kernel, Range1D(1).Group(1), borrowed); err != nil {
		return nil, err
	}
	return out, borrowed.Sync(ctx, q)
}

// paramsIn returns the types of the parameters that are, or are not, images. The others are zero.
func (k *kernel) paramsIn(images bool) []inspect.Param {
	params := make([]inspect.Param, len(k.slots))
	for i, s := range k.slots {
		if (s.Space == ImageSpace) == images && s.Type != "sampler_t" {
			params[i] = inspect.Param{Type: s.Type, IsPointer: s.Space != PrivateSpace}
		}
	}
	return params
}

// layoutOf returns the layout of a parameter's value, or of what it points at. It is
// nil if that cannot be known, and then l.noLayout may say why.
func (l *launch) layoutOf(i int) (*layout.Type, error) {
	s := &l.slots[i]
	if known := inspect.Builtin(s.Type); known != nil || s.isUnknown() || l.program.recipe.isExempt() {
		return known, nil
	}
	if l.layouts == nil && l.noLayout == nil {
		layouts, err := l.program.inspection().Layouts(l.paramsIn(false))
		if errors.As(err, new(*DriverError)) || errors.Is(err, ErrClosed) || errors.Is(err, ErrOutOfMemory) {
			return nil, l.atArgument(i, err)
		}
		l.layouts, l.noLayout = layouts, err
	}
	if l.noLayout != nil {
		return nil, nil
	}
	return l.layouts[i], nil
}

// checkLayout refuses a Go type that is not laid out as a parameter's is. isValue
// tells a whole value from an element of memory, where one may take many numbers.
func (l *launch) checkLayout(i int, t reflect.Type, isValue bool) error {
	s := &l.slots[i]
	if s.accepted == t || !isValue && (t.Kind() == reflect.Uint8 || t.Kind() == s.element) {
		return nil
	}
	if !isPlainData(t) {
		return l.refuse(i, "%v cannot stand for the type %s: it is not made of numbers of a fixed size, such as int32 and float32", t, s.Type)
	}
	inC, err := l.layoutOf(i)
	if err != nil {
		return err
	}
	// Go keeps a vector in an array, so arrays of numbers are as loose as buffers of them.
	inGo, inner := layout.Of(t), t
	for inner.Kind() == reflect.Array && isValue {
		inner = inner.Elem()
	}
	problem := ""
	switch number := dtype.OfKind(inner.Kind()); {
	case inC == nil && l.noLayout != nil && (number == 0 || t.Kind() == reflect.Float64 && isValue):
		return l.atArgument(i, failed(l.op, fmt.Errorf("cannot find out how %s is laid out, so only its bytes can be passed: %w", s.Type, l.noLayout)))
	case inC == nil, inC.Opaque == "void":
	case number == 0:
		problem = layout.Mismatch(inGo, inC)
	case isValue && inGo.Size != inC.Size:
		problem = fmt.Sprintf("it has %d bytes", inGo.Size)
	case !inC.TakesNumbers(number):
		problem = "its numbers would be read as others"
	}
	if problem != "" {
		return l.refuse(i, "%v does not match the type %s: %s; on the device that is %v, in %d bytes", t, strings.TrimSuffix(s.Type, "*"), problem, inC, inC.Size)
	}
	s.accepted = t
	return nil
}

// encode is slot.encode that sees through a typedef, and checks a struct.
func (l *launch) encode(i int, arg any) (value []byte, ok bool, err error) {
	s := &l.slots[i]
	if !s.isHiddenValue() {
		value, ok = s.encode(l.scratch[:0], arg)
		return value, ok, nil
	}
	if s.behind == nil {
		inC, err := l.layoutOf(i)
		if err != nil {
			return nil, false, err
		}
		if s.behind = new(slot); inC != nil {
			*s.behind = newSlot(Param{Type: inC.String(), Space: PrivateSpace})
		}
	}
	if s.behind.lanes > 0 {
		value, ok := s.behind.encode(l.scratch[:0], arg)
		if _, isConstant := arg.(float64); ok || isConstant {
			return value, ok, nil
		}
	}
	if value, ok = s.encode(l.scratch[:0], arg); ok || reflect.ValueOf(arg).Kind() == reflect.Struct {
		err = l.checkLayout(i, reflect.TypeOf(arg), true)
	}
	return value, ok, err
}

// checkImage refuses an image whose samples the kernel would read as another kind, and so as garbage.
func (l *launch) checkImage(i int, image imageArgument) error {
	s, spec := &l.slots[i], image.Spec()
	if s.isUnknown() || image.memory() == nil { // setMemory refuses nil
		return nil
	}
	if l.images == nil {
		uses, err := l.program.inspection().Images(l.info.Name, l.paramsIn(true))
		if err != nil {
			return l.atArgument(i, failed(l.op, err))
		}
		l.images = uses
	}
	use, class := l.images[i], dtype.Float
	if imageType.MatchString(use.Type) && use.Type != spec.typeName() {
		return l.refuse(i, "wanted an %s, got an %s", use.Type, spec.typeName())
	}
	if spec.Integer {
		class = image.sampleType().Class()
	}
	if len(use.Classes) > 0 && !slices.Contains(use.Classes, class) {
		return l.refuse(i, "the kernel uses %s, and the image is one for %s", imageFunctions[use.Classes[0]], imageFunctions[class])
	}
	return nil
}

var imageFunctions = map[dtype.Class]string{
	dtype.Float:    "read_imagef and write_imagef",
	dtype.Signed:   "read_imagei and write_imagei (signed samples with ImageSpec.Integer)",
	dtype.Unsigned: "read_imageui and write_imageui (unsigned samples with ImageSpec.Integer)",
}
