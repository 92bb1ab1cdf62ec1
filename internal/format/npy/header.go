// Package npy reads and writes NumPy's .npy files of plain numbers, or of records.
//
// The code is clkit's own. The npyio module refuses version 3 and Python 2 headers,
// allocates whatever a header promises, takes a file that is cut short for a whole
// one, and reads one element a call.
package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/layout"
	"github.com/clkit-go/clkit/internal/format/phrase"
)

// Signature opens every .npy file. The version and the header's length follow.
const Signature = "\x93NUMPY"

// Header is what precedes the elements of a .npy file.
type Header struct {
	Length    int64 // in bytes, from the start of the file
	Type      dtype.Type
	BigEndian bool
	Fortran   bool // the first index varies fastest
	Shape     []int

	Record  *layout.Type    // in place of Type, from [ReadAny]
	swapped []layout.Member // its numbers whose byte order is not the host's
}

// The header is a Python dictionary with three keys, in any order. Python 2
// marks long integers with L, and may mark strings with u.
var (
	recordsPattern = regexp.MustCompile(`['"]descr['"]\s*:\s*\[`)
	fieldPattern   = regexp.MustCompile(`\(\s*u?['"]([^'"]*)['"]\s*,`)
	descrPattern   = regexp.MustCompile(`['"]descr['"]\s*:\s*u?['"]([<>=|]?)([^'"]+)['"]`)
	fortranPattern = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)\b`)
	shapePattern   = regexp.MustCompile(`['"]shape['"]\s*:\s*\(((?:\s*\d+L?\s*,)*\s*(?:\d+L?\s*)?)\)`)
	sidePattern    = regexp.MustCompile(`\d+`)
)

// A refusal is the error for a valid file of a kind that is not read.
type refusal struct{ error }

func (refusal) Is(target error) bool { return target == errors.ErrUnsupported }

// ReadHeader reads the header of an array of plain numbers. The error for any
// other valid file is [errors.ErrUnsupported].
func ReadHeader(r io.Reader) (Header, error) { return readHeader(r, nothing) }

// An extra is what a caller takes beside real numbers.
type extra int

const (
	nothing extra = iota
	structs
	complex64s
)

func readHeader(r io.Reader, also extra) (h Header, err error) {
	read := func(p []byte) error {
		h.Length += int64(len(p))
		_, err := io.ReadFull(r, p)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return errors.New("the file is cut short within its .npy header")
		}
		return err
	}
	var start [len(Signature) + 2]byte
	if err := read(start[:]); err != nil {
		return h, err
	}
	major, minor := start[len(Signature)], start[len(Signature)+1]
	if major < 1 || major > 3 || minor != 0 {
		return h, refusal{fmt.Errorf("version %d.%d of .npy is not supported: 1.0, 2.0 and 3.0 are", major, minor)}
	}
	var field [4]byte // version 1 has only the low two
	if err := read(field[:min(2*major, 4)]); err != nil {
		return h, err
	}
	// Only records with thousands of fields come near this.
	const limit = 1 << 20
	length := binary.LittleEndian.Uint32(field[:])
	if length > limit {
		return h, fmt.Errorf("the .npy header claims to be %d bytes long, past the limit of %d", length, limit)
	}
	text := make([]byte, length)
	if err := read(text); err != nil {
		return h, err
	}
	err = h.parse(strings.TrimSpace(string(text)), also)
	return h, err
}

func (h *Header) parse(text string, also extra) error {
	records := recordsPattern.FindStringIndex(text)
	if records != nil && also != structs {
		var names []string
		for _, field := range fieldPattern.FindAllStringSubmatch(text, 20) {
			names = append(names, field[1])
		}
		return refusal{fmt.Errorf("the array holds records (a structured type, with the fields %s), and not plain numbers: save one field", phrase.Quote(strings.Join(names, ", ")))}
	}
	descr, fortran, shape := descrPattern.FindStringSubmatch(text), fortranPattern.FindStringSubmatch(text), shapePattern.FindStringSubmatch(text)
	for i, found := range [][]string{descr, fortran, shape} {
		if found == nil && (i > 0 || records == nil) {
			return fmt.Errorf("the .npy header has no valid %s: %s", [...]string{"descr", "fortran_order", "shape"}[i], phrase.Quote(text))
		}
	}
	h.Fortran = fortran[1] == "True"
	sides := sidePattern.FindAllString(shape[1], maxDimensions+1)
	if len(sides) > maxDimensions {
		return fmt.Errorf("the array has more than %d dimensions", maxDimensions)
	}
	h.Shape = make([]int, len(sides))
	for i, side := range sides {
		h.Shape[i], _ = strconv.Atoi(side) // too large a number gives the largest int, which count refuses
	}
	if _, ok := count(h.Shape); !ok {
		return fmt.Errorf("the .npy header promises the shape %s, which is more than a file can hold", phrase.Quote(shape[1]))
	}
	if records != nil {
		return h.parseRecord(text[records[1]-1:])
	}
	h.BigEndian = isBigEndian(descr[1])
	for h.Type = range dtype.All {
		if h.Type.NPY() == descr[2] {
			return nil
		}
	}
	switch h.Type = dtype.Complex64; {
	case also == complex64s && descr[2] == h.Type.NPY():
		return nil
	case also == complex64s && descr[2][0] == 'c':
		return refusal{errors.New("of complex numbers only complex64 is read: save the array after astype('complex64')")}
	}
	return refuseCode(descr[2])
}

func isBigEndian(mark string) bool { return mark == ">" || mark != "<" && hostIsBigEndian }

// refuseCode names a type that is not read.
func refuseCode(code string) error {
	name, known := map[byte]string{
		'O': "Python objects (pickles)", 'c': "complex numbers", 'U': "strings", 'S': "strings", 'V': "raw records",
		'M': "dates (datetime64)", 'm': "durations (timedelta64)",
	}[code[0]]
	switch {
	case code == "f12" || code == "f16":
		name = "long doubles"
	case !known:
		name = "an unknown type"
	}
	return refusal{fmt.Errorf("the array holds %s, %s: only integers, booleans and floats of up to 64 bits are read", name, phrase.Quote(code))}
}
