package userkernel

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/layout"
)

const (
	stepWord  = "@step"
	groupWord = "@group"
	nullWord  = "null"
)

// parseList reads numbers with commas between. isList is false if text is something else.
func parseList(text string, s dtype.Type) (a array, isList bool, err error) {
	fields := strings.Split(text, ",")
	a = array{scalar: s, shape: []int{len(fields)}, data: make([]byte, len(fields)*s.Size()), origin: fromText, exact: map[int]number{}}
	for i, field := range fields {
		n, isNumber := parseNumber(field)
		if !isNumber {
			return array{}, false, nil
		}
		if s == dtype.Float64 && n.isWhole && n.magnitude > 1<<53 {
			a.exact[i] = n
		}
		if !a.set(i, n) && err == nil {
			err = fmt.Errorf("%s does not fit %s", field, s.OpenCL())
		}
	}
	return a, true, err
}

// parseValue reads a number, or a vector's lanes. One number fills them all, as in OpenCL C.
func parseValue(text string, e element, steps int) (argument, error) {
	a := argument{Scalar: e.Scalar, Data: make([]byte, e.size()), IsStep: text == stepWord}
	if a.IsStep {
		if e.Lanes > 1 || !store(e.Scalar, a.Data, fromSigned(int64(steps-1))) {
			return a, fmt.Errorf("%s is one number from 0 to %d, which does not fit", stepWord, steps-1)
		}
		return a, nil
	}
	list, isList, err := parseList(text, e.Scalar)
	switch {
	case !isList, list.len() != e.Lanes && list.len() != 1:
		return a, errors.New("it takes " + describeValue(e))
	case err != nil:
		return a, err
	}
	for lane := range e.Lanes {
		store(e.Scalar, a.Data[lane*e.Scalar.Size():], list.at(lane%list.len()))
	}
	return a, nil
}

// parseStructValue reads a struct or a union that is passed by value.
func (c *call) parseStructValue(ctx context.Context, param int, text string) (argument, error) {
	e := c.Elements[param]
	if e.Struct != nil {
		columns := e.Struct.Columns()
		if text == stepWord && len(columns) == 1 && columns[0].Size == e.size() {
			return parseValue(text, elementOf(columns[0].Type), c.job.Steps)
		}
		if _, isNumber := parseNumber(text); isNumber && layout.Uniform(columns) != 0 { // as for a vector
			text += strings.Repeat(","+text, len(columns)-1)
		}
	}
	b, err := c.parseBuffer(ctx, param, text)
	if err != nil {
		return argument{}, err
	}
	data, err := b.onDevice()
	if len(data) > e.size() {
		err = errors.New("it takes " + describeValue(e))
	}
	// A union's member may be shorter than the union.
	return argument{Scalar: dtype.Uint8, Data: append(data, make([]byte, max(0, e.size()-len(data)))...)}, err
}

func describeValue(e element) string {
	switch {
	case e.Opaque != "":
		return fmt.Sprintf("the %d bytes of %s, as numbers after their type, such as float:1.5", e.size(), e.Opaque)
	case e.Struct != nil:
		return describeColumns(e.Struct.Columns()) + " with commas between, or a file with one such row"
	case e.Lanes > 1:
		return fmt.Sprintf("%d numbers with commas between", e.Lanes)
	case e.Scalar.IsFloat():
		return "a number"
	}
	return "a whole number"
}

var perGroup = regexp.MustCompile(`^` + groupWord + `(?:\*([1-9]\d{0,5}))?(?:\+(\d{1,6}))?$`)

const describeLocal = "a count of elements, such as 256, 18x18, @group or @group+2"

// parseLocal reads the number of elements of local memory.
func parseLocal(text string) (a argument, err error) {
	text = strings.TrimPrefix(strings.ReplaceAll(text, " ", ""), "local:")
	if found := perGroup.FindStringSubmatch(text); found != nil {
		a.PerItem, _ = strconv.Atoi(found[1])
		a.Elements, _ = strconv.Atoi(found[2])
		a.PerItem = max(a.PerItem, 1)
		return a, nil
	}
	sides, err := ParseSides(text)
	if err != nil {
		return a, errors.New("it takes " + describeLocal)
	}
	return argument{Elements: sides.items()}, nil
}

const describeSampler = "words with commas between: nearest or linear; clamp, zero, wrap or mirror; and normalized"

func parseSampler(text string) (a argument, err error) {
	addressing := map[string]cl.Addressing{"clamp": cl.ClampToEdge, "zero": cl.ClampToZero, "wrap": cl.Repeat, "repeat": cl.Repeat, "mirror": cl.MirroredRepeat}
	s := &a.Sampling
	for word := range strings.SplitSeq(strings.ToLower(text), ",") {
		switch mode, isMode := addressing[word]; {
		case isMode:
			s.Addressing = mode
		case word == "linear":
			s.Filter = cl.Linear
		case word == "normalized", word == "normalised":
			s.Normalized = true
		case word != "nearest":
			return a, errors.New("it takes " + describeSampler)
		}
	}
	if !s.Normalized && (s.Addressing == cl.Repeat || s.Addressing == cl.MirroredRepeat) {
		return a, errors.New("OpenCL wraps and mirrors only coordinates from 0 to 1: add the word normalized")
	}
	return a, nil
}

// generators make element i of an array, by the word that asks for it.
var generators = map[string]func(s dtype.Type, i int, random *rand.Rand) number{
	"zeros": nil,
	"ones":  func(dtype.Type, int, *rand.Rand) number { return fromUnsigned(1) },
	"range": func(_ dtype.Type, i int, _ *rand.Rand) number { return fromUnsigned(uint64(i)) },
	"random": func(s dtype.Type, _ int, random *rand.Rand) number {
		// No more bits than the type has, so that nothing rounds up to 1.
		bits := 24
		switch {
		case s == dtype.Bool:
			return fromUnsigned(random.Uint64N(2))
		case !s.IsFloat():
			return fromUnsigned(random.Uint64N(100))
		case s == dtype.Half:
			bits = 11
		}
		return fromFloat(math.Ldexp(float64(random.Uint64()>>(64-bits)), -bits))
	},
}

// generate makes an array for WORD:SIZE, or for a WORD alone of the global size.
// The name is part of the seed, so that two random arguments differ.
func generate(word, size string, e element, global Sides, name string, seed uint64) (array, error) {
	sides := global
	if size != "" {
		var err error
		if sides, err = ParseSides(size); err != nil {
			return array{}, err
		}
	}
	shape := sides.shape()
	if len(sides) == 1 && sides.items() == global.items() {
		shape = global.shape()
	}
	var a array
	var err error
	switch {
	case e.Struct != nil:
		a, err = newStructs(e.Struct, e.Struct.Columns(), shape...)
	case e.Lanes > 1:
		a, err = newArray(e.Scalar, append(slices.Clip(shape), e.Lanes)...)
	default:
		a, err = newArray(e.Scalar, shape...)
	}
	next := generators[word]
	if err != nil || next == nil {
		return a, err
	}
	if e.Opaque != "" {
		return a, fmt.Errorf("%s has no one type of number: name the one that the kernel reads, as in float:%s:N", e.Opaque, word)
	}
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(name)) // never fails
	random := rand.New(rand.NewPCG(seed, hash.Sum64()))
	for i := range a.len() {
		if !a.set(i, next(a.typeAt(i), i, random)) {
			return a, fmt.Errorf("%d does not fit %s", i, nameOf(a.typeAt(i)))
		}
	}
	return a, nil
}
