package judge

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/nd"
)

// A term is an expression. An array keeps its result once it is read, so it is built anew for
// each use, and then fuses with what is done to it.
type term struct {
	typ   dtype.Type
	shape []int
	build func() any
}

// A number is a Go number that stands for an operand.
type number struct{ value any }

// NumPy judges each operation of an expression by nd's own values of the operands. So the error
// that is allowed is that of one operation, however ill-conditioned the whole may be.
func TestNDAgainstNumPy(t *testing.T) {
	j := startJudge(t, "numpy_judge.py")
	t.Logf("NumPy %s", j.greeting)
	arguments := map[string]func(drawer) []any{}
	for names, draw := range operations {
		for name := range strings.FieldsSeq(names) {
			arguments[name] = draw
		}
	}
	for method := range reflect.TypeFor[nd.Array[float32]]().Methods() {
		if arguments[method.Name] == nil && !slices.Contains(strings.Fields("Err Format Item Rank Save Shape Size Values Write"), method.Name) {
			t.Errorf("NumPy does not judge Array.%s", method.Name)
		}
	}
	names, types := slices.Sorted(maps.Keys(arguments)), slices.Sorted(maps.Keys(kits))
	rounds, results, faults := 3, map[string]int{}, 0
	if cltest.Full() {
		rounds = 20
	}
	// Every operation begins some expressions of every type.
	for seed := 0; seed < rounds*len(names)*len(types) && faults < 20; seed++ {
		d := drawer{Rand: rand.New(rand.NewPCG(uint64(seed), 0))}
		d.a = d.array(types[seed%len(types)], d.shape())
		name, path := names[seed/len(types)%len(names)], fmt.Sprint(d.a.typ, d.a.shape)
		for range 6 {
			if functionOf(name, d.a.typ, d.a.build()).IsValid() {
				next, fault := j.apply(t, name, d.a, arguments[name](d))
				if fault != "" {
					faults++
					t.Errorf("seed %d: %s.%s: %s", seed, path, name, fault)
				}
				if next != nil && expr.Count(next.shape) < 20000 {
					d.a, path = next, path+"."+name
					results[name]++
				}
			}
			name = oneOf(d.Rand, names...)
		}
	}
	for _, name := range names {
		if results[name] == 0 && !t.Failed() {
			t.Errorf("%s never gave a result", name)
		}
	}
	j.constructors(t)
	j.printing(t)
}

func functionOf(name string, t dtype.Type, a any) reflect.Value {
	if f := kits[t].functions[name]; f != nil {
		return reflect.ValueOf(f)
	}
	if f := ofOneType[t][name]; f != nil {
		return reflect.ValueOf(f)
	}
	switch format, writes := strings.CutPrefix(name, "Write:"); {
	case writes:
		return reflect.ValueOf(func(a writer) (nd.Array[uint8], error) {
			var file bytes.Buffer
			err := a.Write(context.Background(), &file, format)
			return nd.From(host, file.Bytes()), err
		})
	case name == "String":
		return reflect.ValueOf(func(a fmt.Stringer) nd.Array[uint8] { return nd.From(host, []byte(a.String())) })
	}
	method, _ := reflect.TypeOf(a).MethodByName(name)
	return method.Func
}

type writer interface {
	Write(ctx context.Context, w io.Writer, format string) error
}

// read computes an nd.Array of any type.
func read(ctx context.Context, a any) (array, error) {
	method, _ := reflect.TypeOf(a).MethodByName("Item")
	t, _ := dtype.Memory(reflect.MakeSlice(reflect.SliceOf(method.Type.Out(0)), 0, 0).Interface())
	data, err := kits[t].values(ctx, a)
	return array{t.String(), append([]int{}, a.(nd.AnyArray).Shape()...), data}, err
}

// apply has NumPy judge an operation on a. It returns the first result, unless there is an error.
func (j *judge) apply(t *testing.T, name string, a *term, args []any) (next *term, fault string) {
	t.Helper()
	ctx, args := t.Context(), append([]any{a}, args...)
	call := func() []reflect.Value {
		f := functionOf(name, a.typ, a.build())
		var in []reflect.Value
		for _, arg := range args {
			switch operand := arg.(type) {
			case *term:
				arg = operand.build()
			case number:
				arg = operand.value
			}
			in = append(in, reflect.ValueOf(arg))
		}
		if f.Type().NumIn() > 1 && f.Type().In(1) == reflect.TypeFor[context.Context]() {
			in = slices.Insert(in, 1, reflect.ValueOf(ctx))
		}
		return f.Call(in)
	}

	var arrays []array
	var spelt []any // with nil for the next of the arrays
	for _, arg := range args {
		switch operand := arg.(type) {
		case *term:
			value, err := read(ctx, operand.build())
			must(t, err)
			arrays, arg = append(arrays, value), nil
		case number:
			lone := reflect.Append(reflect.Zero(reflect.SliceOf(reflect.TypeOf(operand.value))), reflect.ValueOf(operand.value))
			typ, data := dtype.Memory(lone.Interface())
			arrays, arg = append(arrays, array{typ.String(), []int{}, data}), nil
		case int:
			if operand == nd.KeepDims {
				arg = "keepdims"
			}
		}
		spelt = append(spelt, arg)
	}
	operands, refusal := len(arrays), error(nil)
	for _, result := range call() {
		if err, isError := result.Interface().(error); isError {
			refusal = err
		} else if result.Kind() == reflect.Struct {
			value, err := read(ctx, result.Interface())
			arrays, refusal = append(arrays, value), errors.Join(refusal, err)
		}
	}
	if refusal != nil {
		if !errors.Is(refusal, cl.ErrArgument) && !errors.Is(refusal, nd.ErrOverflow) {
			return nil, refusal.Error()
		}
		arrays = arrays[:operands]
	}
	if fault := j.send(t, map[string]any{"Rule": name, "Args": spelt}, arrays); fault != "" {
		return nil, fmt.Sprintf("%v: %s (error: %v)", spelt[1:], fault, refusal)
	}
	if refusal != nil {
		return nil, ""
	}
	if name == "String" || strings.HasPrefix(name, "Write") {
		return a, ""
	}
	next = &term{shape: arrays[operands].Shape, build: func() any { return call()[0].Interface() }}
	for typ := range kits {
		if typ.String() == arrays[operands].Type {
			next.typ = typ
		}
	}
	return next, ""
}

// holds has NumPy judge one result that no array went into.
func (j *judge) holds(t *testing.T, rule string, a any, args ...any) (fault string) {
	t.Helper()
	got, err := read(t.Context(), a)
	must(t, err)
	return j.send(t, map[string]any{"Rule": rule, "Args": args}, []array{got})
}

func (j *judge) constructors(t *testing.T) {
	for _, n := range []int{0, 1, 2, 7, 1031} {
		for rule, a := range map[string]any{
			"Zeros": nd.Zeros[int32](host, n, 2), "Ones": nd.Ones[complex64](host, n, 2), "Full": nd.Full(host, 2.5, n, 2),
			"Arange": nd.Arange[float32](host, n), "Eye": nd.Eye[bool](host, n), "Linspace": nd.Linspace(host, -1.5, 4, n),
		} {
			if fault := j.holds(t, rule, a, n); fault != "" {
				t.Errorf("%s of %d: %s", rule, n, fault)
			}
		}
	}
	for what, wrong := range map[string]any{
		"value": nd.Linspace(host, -1.5, 4.000001, 5), "shape": nd.Linspace(host, -1.5, 4, 5).NewAxis(0), "type": nd.Linspace[float32](host, -1.5, 4, 5),
	} {
		if j.holds(t, "Linspace", wrong, 5) == "" {
			t.Errorf("NumPy passes a wrong %s", what)
		}
	}
}

// printing tries what has no operation of its own: summaries, long lines and every notation.
func (j *judge) printing(t *testing.T) {
	d := drawer{Rand: rand.New(rand.NewPCG(1, 1))}
	for range 8 {
		for _, typ := range slices.Sorted(maps.Keys(kits)) {
			for _, shape := range [][]int{{}, {2}, {40}, {1001}, {2, 30}, {7, 200}, {200, 6}, {2, 2, 20}, {7, 1, 13, 13}} {
				if _, fault := j.apply(t, "String", d.array(typ, shape), nil); fault != "" {
					t.Fatalf("%v %v: %s", typ, shape, fault)
				}
			}
		}
	}
}
