package userkernel

import (
	"fmt"
	"math"
	"strings"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/base/layout"
	"github.com/clkit-go/clkit/internal/format/phrase"
)

// An array is numbers of a type that is known only at run time. In an array of
// structs, the last index runs over the columns, and scalar is none unless they agree.
type array struct {
	scalar dtype.Type
	shape  []int // the last index varies fastest
	data   []byte
	origin origin

	record   *layout.Type // of each struct, or nil
	columns  []layout.Member
	header   []string       // the names of a text's columns
	exact    map[int]number // the integers of a text that float64 rounds
	isImage  bool
	isScaled bool // the device sees its integers as fractions
}

// origin is the kind of file that an array was read from, if any.
type origin int

const (
	fromNPY origin = iota + 1
	fromText
	fromPicture
	fromRecords // in a .npy file
)

// newArray returns zeros.
func newArray(s dtype.Type, shape ...int) (array, error) {
	bytes := float64(s.Size())
	for _, side := range shape {
		bytes *= float64(side)
	}
	// Both processes hold a copy, and so may the driver.
	if err := hostmem.Check(3 * bytes); err != nil {
		return array{}, fmt.Errorf("%s %s: %w", phrase.Shape(shape), s.OpenCL(), err)
	}
	return array{scalar: s, shape: shape, data: make([]byte, int(bytes))}, nil
}

func (a array) len() int {
	if a.record != nil {
		return len(a.data) / a.record.Size * len(a.columns)
	}
	return len(a.data) / a.scalar.Size()
}

// locate returns the type of element i, and the data from there on.
func (a array) locate(i int) (dtype.Type, []byte) {
	if a.record == nil {
		return a.scalar, a.data[i*a.scalar.Size():]
	}
	column := a.columns[i%len(a.columns)]
	return column.Number, a.data[i/len(a.columns)*a.record.Size+column.Offset:]
}

func (a array) typeAt(i int) dtype.Type {
	s, _ := a.locate(i)
	return s
}

func (a array) at(i int) number {
	if n, isExact := a.exact[i]; isExact {
		return n
	}
	return load(a.locate(i))
}

func (a array) set(i int, n number) (fits bool) {
	s, data := a.locate(i)
	return store(s, data, n)
}

func (a array) String() string {
	if a.record != nil {
		return phrase.Shape(a.shape[:len(a.shape)-1]) + " structs of " + describeColumns(a.columns)
	}
	return phrase.Shape(a.shape) + " " + a.scalar.OpenCL()
}

func (a array) lastSide() int { return a.shape[len(a.shape)-1] }

// index writes the place of element i, as in "[2][5]" or "[2].mass".
func (a array) index(i int) string {
	text := ""
	for side := len(a.shape) - 1; side >= 0; side-- {
		if text == "" && a.record != nil {
			text = strings.Replace("."+a.columns[i%len(a.columns)].Name, ".[", "[", 1)
		} else {
			text = fmt.Sprintf("[%d]%s", i%a.shape[side], text)
		}
		i /= a.shape[side]
	}
	return text
}

// white is the value of a full sample, where the array holds a picture.
func (a array) white() float64 {
	switch {
	case a.scalar.IsFloat():
		return 1
	case a.scalar == dtype.Uint16, a.scalar == dtype.Int8, a.isScaled:
		_, most := a.scalar.Range()
		return most
	}
	return 255
}

// as converts the array, and reports whether any element was rounded. The levels
// of an unsigned 8- or 16-bit picture become 0…1 in a floating-point type.
func (a array) as(s dtype.Type) (converted array, rounded bool, err error) {
	if s == a.scalar && a.record == nil {
		return a, false, nil
	}
	if converted, err = newArray(s, a.shape...); err != nil {
		return array{}, false, err
	}
	converted.origin = a.origin
	scales := a.origin == fromPicture && s.IsFloat()
	for i := range a.len() {
		n := a.at(i)
		if scales {
			n = fromFloat(n.float / float64(a.scalar.FullScale()))
		}
		if !converted.set(i, n) {
			return array{}, false, fmt.Errorf("element %s is %s, which does not fit %s", a.index(i), formatNumber(a.typeAt(i), n), s.OpenCL())
		}
		rounded = rounded || s.IsFloat() && converted.at(i).distance(n) != 0
	}
	return converted, rounded, nil
}

// fourLanes gives the channel that fills each of four lanes, by the number of
// channels: grey, grey and alpha, RGB and RGBA. -1 is none.
var fourLanes = [5][4]int{1: {0, 0, 0, -1}, 2: {0, 0, 0, 1}, 3: {0, 1, 2, -1}, 4: {0, 1, 2, 3}}

// spread widens groups of channels to four lanes. A missing alpha is opaque.
func (a array) spread(channels int) (array, error) {
	wide, err := newArray(a.scalar, a.len()/channels, 4)
	if err != nil {
		return array{}, err
	}
	size, opaque := a.scalar.Size(), fromFloat(a.white())
	for i := range wide.len() {
		if channel := fourLanes[channels][i%4]; channel < 0 {
			wide.set(i, opaque)
		} else {
			copy(wide.data[i*size:][:size], a.data[(i/4*channels+channel)*size:])
		}
	}
	return wide, nil
}

// asRGBA spreads an array that has a picture's shape.
func (a array) asRGBA() (array, error) {
	wide, err := a.spread(a.channels())
	wide.shape = []int{a.shape[0], a.shape[1], 4}
	return wide, err
}

// firstNaN returns the index of an element that is not a number, or -1.
func (a array) firstNaN() int {
	for i := 0; (a.scalar.IsFloat() || a.record != nil) && i < a.len(); i++ {
		if math.IsNaN(a.at(i).float) {
			return i
		}
	}
	return -1
}

// gather undoes spread.
func gather(wide []byte, size, channels int) []byte {
	narrow := make([]byte, 0, len(wide)/4*channels)
	for at := 0; at < len(wide); at += 4 * size {
		if channels == 2 {
			narrow = append(append(narrow, wide[at:][:size]...), wide[at+3*size:][:size]...)
		} else {
			narrow = append(narrow, wide[at:][:channels*size]...)
		}
	}
	return narrow
}
