package ifd

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
)

// An Entry is a field in memory, free of any file's offsets and byte order.
type Entry struct {
	Tag  Tag
	Type uint16
	Data []byte // the values, little-endian
	Sub  Tree   // if not nil, the directory to which the field points; Type and Data are then unused
}

// Count returns the number of values.
func (e Entry) Count() int {
	if int(e.Type) >= len(typeSizes) || typeSizes[e.Type] == 0 {
		return 0
	}
	return len(e.Data) / int(typeSizes[e.Type])
}

// Integers returns an entry of type Byte, Short, Long, Long8 or Offset8.
func Integers[T int | uint64](tag Tag, kind uint16, values ...T) Entry {
	e := Entry{Tag: tag, Type: kind}
	for _, v := range values {
		end := len(e.Data) + int(typeSizes[kind])
		e.Data = binary.LittleEndian.AppendUint64(e.Data, uint64(v))[:end]
	}
	return e
}

// Text returns an entry of type ASCII.
func Text(tag Tag, text string) Entry {
	return Entry{Tag: tag, Type: ASCII, Data: append([]byte(text), 0)}
}

// Fraction returns an entry of one Rational that is as near to v as 32-bit terms allow.
func Fraction(tag Tag, v float64) Entry {
	// The convergents of v's continued fraction, until one is exact or the next is too large.
	numerator, denominator, lastNumerator, lastDenominator := 1.0, 0.0, 0.0, 1.0
	if v > 0 {
		v = min(v, math.MaxUint32)
	} else {
		v = 0 // NaN too
	}
	for rest := v; numerator/denominator != v; {
		whole := math.Floor(rest)
		n, d := whole*numerator+lastNumerator, whole*denominator+lastDenominator
		if !(max(n, d) <= math.MaxUint32) {
			break
		}
		numerator, denominator, lastNumerator, lastDenominator = n, d, numerator, denominator
		rest = 1 / (rest - whole)
	}
	e := Integers(tag, Long, uint64(numerator), uint64(denominator))
	e.Type = Rational
	return e
}

// Number returns the first value of an entry of unsigned integers, rationals or
// floats. It is 0 if there is none, or if it is not finite.
func (e Entry) Number() float64 {
	if e.Count() == 0 {
		return 0
	}
	var v float64
	switch le := binary.LittleEndian; e.Type {
	case Byte:
		v = float64(e.Data[0])
	case Short:
		v = float64(le.Uint16(e.Data))
	case Long:
		v = float64(le.Uint32(e.Data))
	case Rational:
		v = float64(le.Uint32(e.Data)) / float64(le.Uint32(e.Data[4:]))
	case SRational:
		v = float64(int32(le.Uint32(e.Data))) / float64(int32(le.Uint32(e.Data[4:])))
	case Float:
		v = float64(math.Float32frombits(le.Uint32(e.Data)))
	case Double:
		v = math.Float64frombits(le.Uint64(e.Data))
	}
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return 0
	}
	return v
}

// Numbers is like Number for each of the first n values that there are.
func (e Entry) Numbers(n int) []float64 {
	values := make([]float64, min(n, e.Count()))
	for i := range values {
		values[i], e.Data = e.Number(), e.Data[typeSizes[e.Type]:]
	}
	return values
}

// Text returns the values as text, up to the first zero byte.
func (e Entry) Text() string {
	text, _, _ := bytes.Cut(e.Data, []byte{0})
	return string(text)
}

// inOrder converts the values between little-endian and order, either way.
func (e Entry) inOrder(order binary.ByteOrder) []byte {
	const tagUserComment, unicode = 37510, "UNICODE\x00"
	if order.Uint16([]byte{1, 0}) == 1 || e.Count() == 0 {
		return e.Data
	}
	data := slices.Clone(e.Data)
	words, size := data, int(typeSizes[e.Type])
	switch {
	case e.Type == Rational || e.Type == SRational:
		size = 4
	case e.Tag == tagUserComment && size == 1 && bytes.HasPrefix(data, []byte(unicode)):
		words, size = data[len(unicode):], 2 // UTF-16, in the order of the file
	}
	for word := range slices.Chunk(words, size) {
		slices.Reverse(word)
	}
	return data
}

// Doubles returns an entry of type Double.
func Doubles(tag Tag, values ...float64) Entry {
	data, _ := binary.Append(nil, binary.LittleEndian, values) // a slice of floats has a size
	return Entry{Tag: tag, Type: Double, Data: data}
}
