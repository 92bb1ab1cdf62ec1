package cl

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"unsafe"

	"github.com/clkit-go/clkit/internal/base/dtype"
)

// scalarTypes gives the Go type of each of OpenCL C's numbers.
var scalarTypes = map[string]reflect.Type{
	"char": reflect.TypeFor[int8](), "uchar": reflect.TypeFor[uint8](),
	"short": reflect.TypeFor[int16](), "ushort": reflect.TypeFor[uint16](),
	"int": reflect.TypeFor[int32](), "uint": reflect.TypeFor[uint32](),
	"long": reflect.TypeFor[int64](), "ulong": reflect.TypeFor[uint64](),
	"half": reflect.TypeFor[uint16](), "float": reflect.TypeFor[float32](), "double": reflect.TypeFor[float64](),
}

var (
	numberType = regexp.MustCompile(`^([a-z]+)(2|3|4|8|16)?\*?$`)
	imageType  = regexp.MustCompile(`^image[123]d\w*_t$`)
)

// slot is a kernel's parameter, ready for checking arguments against.
type slot struct {
	Param
	// Of the value, or of what the pointer points at. All are zero unless that
	// is a built-in number or vector.
	element   reflect.Kind
	lanes     int
	size      int
	isInteger bool

	current []byte // the value that the driver has, or empty
	memory  uint64 // or the serial number of its memory object, or 0

	accepted reflect.Type // the last Go type that passed checkLayout
	behind   *slot        // the number or vector that a typedef stands for, once that has been asked
}

func newSlot(p Param) slot {
	s := slot{Param: p}
	parts := numberType.FindStringSubmatch(p.Type)
	if parts == nil || scalarTypes[parts[1]] == nil {
		return s
	}
	scalar := scalarTypes[parts[1]]
	s.element, s.lanes = scalar.Kind(), 1
	if lanes, err := strconv.Atoi(parts[2]); err == nil {
		s.lanes = lanes
	}
	s.size = s.lanes * int(scalar.Size())
	if s.lanes == 3 { // stored as 4
		s.size = 4 * int(scalar.Size())
	}
	s.isInteger = s.lanes == 1 && parts[1] != "half" && s.element <= reflect.Uint64
	return s
}

// isUnknown reports that the driver does not describe the parameter, which then
// takes anything.
func (s *slot) isUnknown() bool { return s.Space == "" }

// takesPointer leaves the layout of typedefs and structs to checkLayout.
func (s *slot) takesPointer(element reflect.Type, space, otherSpace Space) bool {
	isNumber := element.Kind() != reflect.Struct && element.Kind() != reflect.Array
	return s.isUnknown() || (s.Space == space || s.Space == otherSpace) && (s.lanes == 0 || !isNumber || s.element == element.Kind())
}

// isHiddenValue reports whether the parameter is a typedef or a struct, passed by value.
func (s *slot) isHiddenValue() bool {
	return s.Space == PrivateSpace && s.lanes == 0 && !s.takesSampler()
}

func (s *slot) takesSampler() bool { return s.isUnknown() || s.Type == "sampler_t" }

// wants describes the right argument.
func (s *slot) wants() string {
	element := s.element.String()
	if s.lanes == 0 {
		element = "any type"
	}
	switch {
	case s.Space == GlobalSpace || s.Space == ConstantSpace:
		return "a buffer of " + element
	case s.Space == LocalSpace:
		return "local memory of " + element
	case s.Space == ImageSpace:
		return "an " + s.Type
	case s.Type == "sampler_t":
		return "a sampler"
	case s.behind != nil && s.behind.lanes > 0:
		return s.behind.wants()
	case s.lanes == 0:
		return strings.TrimSpace("a value with the size and layout of the parameter's type " + s.Type)
	case s.lanes > 1:
		return fmt.Sprintf("[%d]%s", s.lanes, element)
	case s.isInteger:
		return element + " or an int that fits"
	case s.element == reflect.Float64:
		return "float64 or an int that fits"
	case s.isFloat():
		return element + ", or a float64 or an int that fits"
	}
	return element
}

// encode appends the bytes of a value to out, if the parameter takes that value.
func (s *slot) encode(out []byte, arg any) ([]byte, bool) {
	if arg == nil || !s.isUnknown() && (s.Space != PrivateSpace || s.Type == "sampler_t") {
		return nil, false
	}
	switch arg := arg.(type) { // the common cases need no reflection
	case int:
		if s.isFloat() {
			value, _ := s.encode(out, float64(arg))
			return value, int(float32(arg)) == arg || s.size == 8 && int(float64(arg)) == arg
		}
		return appendInteger(out, uint64(arg), s.size), s.holds(arg)
	case float64: // which is what Go makes of 2.5
		if narrow := float32(arg); s.isFloat() && s.size == 4 {
			return appendInteger(out, uint64(math.Float32bits(narrow)), 4), math.IsInf(float64(narrow), 0) == math.IsInf(arg, 0)
		}
		return appendInteger(out, math.Float64bits(arg), 8), s.takesScalar(reflect.Float64)
	case float32:
		return appendInteger(out, uint64(math.Float32bits(arg)), 4), s.takesScalar(reflect.Float32)
	case int32:
		return appendInteger(out, uint64(arg), 4), s.takesScalar(reflect.Int32)
	case [4]uint32:
		if s.lanes == 4 && s.element == reflect.Uint32 {
			return append(out, dtype.Bytes(arg[:])...), true
		}
	case uint32:
		return appendInteger(out, uint64(arg), 4), s.takesScalar(reflect.Uint32)
	}
	t := reflect.TypeOf(arg)
	if !s.takesType(t) {
		return nil, false
	}
	value := reflect.New(t)
	value.Elem().Set(reflect.ValueOf(arg))
	out = append(out, unsafe.Slice((*byte)(value.UnsafePointer()), t.Size())...)
	for len(out) < s.size { // the unused fourth lane
		out = append(out, 0)
	}
	return out, true
}

func (s *slot) isFloat() bool { return s.lanes == 1 && s.element >= reflect.Float32 }

func (s *slot) takesScalar(kind reflect.Kind) bool {
	return s.lanes == 0 || s.lanes == 1 && s.element == kind
}

func (s *slot) takesType(t reflect.Type) bool {
	switch s.lanes {
	case 0:
		return t == s.accepted || isPlainData(t)
	case 1:
		return t.Kind() == s.element
	}
	return t.Kind() == reflect.Array && t.Elem().Kind() == s.element && (t.Len() == s.lanes || int(t.Size()) == s.size)
}

// holds reports whether the parameter is an integer with room for n.
func (s *slot) holds(n int) bool {
	if !s.isInteger {
		return false
	}
	if s.element >= reflect.Uint8 {
		return n >= 0 && uint64(n)>>(8*s.size) == 0
	}
	signs := int64(n) >> (8*s.size - 1)
	return signs == 0 || signs == -1
}

// appendInteger appends the low size bytes of n.
func appendInteger(out []byte, n uint64, size int) []byte {
	switch size {
	case 1:
		return append(out, byte(n))
	case 2:
		return binary.NativeEndian.AppendUint16(out, uint16(n))
	case 4:
		return binary.NativeEndian.AppendUint32(out, uint32(n))
	}
	return binary.NativeEndian.AppendUint64(out, n)
}
