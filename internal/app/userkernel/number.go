package userkernel

import (
	"encoding/binary"
	"math"
	"strconv"
	"strings"

	"github.com/x448/float16"

	"github.com/clkit-go/clkit/internal/base/dtype"
)

// A number is a value of any type. A float64 cannot hold every 64-bit integer,
// so a whole number has its exact magnitude beside it.
type number struct {
	float     float64
	isWhole   bool
	magnitude uint64
}

func fromFloat(v float64) number {
	if size := math.Abs(v); size < 1<<64 && size == math.Trunc(size) {
		return number{v, true, uint64(size)}
	}
	return number{float: v}
}

func fromSigned(v int64) number {
	if v < 0 {
		return number{float64(v), true, -uint64(v)}
	}
	return fromUnsigned(uint64(v))
}

func fromUnsigned(v uint64) number { return number{float64(v), true, v} }

// parseNumber also reads C's forms: 0xff, 2.5f and 7u.
func parseNumber(text string) (number, bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	digits, base := strings.TrimRight(text, "ul"), 10
	if hex, ok := strings.CutPrefix(digits, "0x"); ok {
		digits, base = hex, 16
	}
	if v, err := strconv.ParseUint(digits, base, 64); err == nil {
		return fromUnsigned(v), true
	}
	if v, err := strconv.ParseInt(digits, base, 64); err == nil && v != 0 { // -0 is a float
		return fromSigned(v), true
	}
	if !strings.HasSuffix(text, "inf") {
		text = strings.TrimSuffix(text, "f")
	}
	v, err := strconv.ParseFloat(text, 64)
	return fromFloat(v), err == nil
}

// distance returns how far apart two numbers are, with no rounding before the subtraction.
func (n number) distance(other number) float64 {
	if n.isWhole && other.isWhole && (n.float < 0) == (other.float < 0) {
		return float64(max(n.magnitude, other.magnitude) - min(n.magnitude, other.magnitude))
	}
	if n.float == other.float || math.IsNaN(n.float) && math.IsNaN(other.float) {
		return 0
	}
	return math.Abs(n.float - other.float)
}

// formatNumber gives the digits that tell n from every other value of the type.
func formatNumber(s dtype.Type, n number) string {
	switch {
	case s == dtype.Float64:
		return strconv.FormatFloat(n.float, 'g', -1, 64)
	case s.IsFloat():
		return strconv.FormatFloat(n.float, 'g', -1, 32)
	case n.float < 0:
		return "-" + strconv.FormatUint(n.magnitude, 10)
	}
	return strconv.FormatUint(n.magnitude, 10)
}

// load returns the number with which data begins. It is little-endian, as is every device that package cl opens.
func load(s dtype.Type, data []byte) number {
	var word [8]byte
	size := s.Size()
	copy(word[:], data[:size])
	bits := binary.LittleEndian.Uint64(word[:])
	switch {
	case s == dtype.Float32:
		return fromFloat(float64(math.Float32frombits(uint32(bits))))
	case s == dtype.Float64:
		return fromFloat(math.Float64frombits(bits))
	case s == dtype.Half:
		return fromFloat(float64(float16.Frombits(uint16(bits)).Float32()))
	case s.Class() == dtype.Unsigned:
		return fromUnsigned(bits)
	}
	spare := 64 - 8*size
	return fromSigned(int64(bits) << spare >> spare)
}

// store puts n at the start of data, and reports whether the type has room for it. A
// float is rounded; an integer takes no fraction.
func store(s dtype.Type, data []byte, n number) (fits bool) {
	bits, fits := toBits(s, n)
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], bits)
	copy(data, word[:s.Size()])
	return fits
}

func toBits(s dtype.Type, n number) (bits uint64, fits bool) {
	switch narrow := float32(n.float); s {
	case dtype.Float64:
		return math.Float64bits(n.float), true
	case dtype.Float32:
		return uint64(math.Float32bits(narrow)), math.IsInf(float64(narrow), 0) == math.IsInf(n.float, 0)
	case dtype.Bool:
		return n.magnitude, n.float == 0 || n.float == 1
	case dtype.Half:
		half := float16.Fromfloat32(narrow)
		return uint64(half.Bits()), half.IsInf(0) == math.IsInf(n.float, 0)
	}
	largest := uint64(math.MaxUint64) >> (64 - 8*s.Size())
	switch {
	case s.Class() == dtype.Unsigned:
		return n.magnitude, n.isWhole && n.float >= 0 && n.magnitude <= largest
	case n.float < 0:
		return -n.magnitude, n.isWhole && n.magnitude <= largest/2+1
	}
	return n.magnitude, n.isWhole && n.magnitude <= largest/2
}
