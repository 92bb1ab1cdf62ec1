package npy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/layout"
	"github.com/clkit-go/clkit/internal/format/phrase"
)

// largestRecord is in bytes.
const largestRecord = 4 << 20

// ReadAny is [Read] that also takes an array of records, which NumPy calls structured.
// The header then has a Record, and no Type.
func ReadAny(ctx context.Context, r io.Reader, size int64) (Header, []byte, error) {
	return read(ctx, r, size, structs)
}

// WriteRecords writes an array of a struct type. Its padding goes along, so NumPy
// finds each field at the same offset.
func WriteRecords(w io.Writer, shape []int, record *layout.Type, data []byte) error {
	if record.Elem != nil { // an array is the one field of a record
		record = &layout.Type{Size: record.Size, Members: []layout.Member{{Name: "f0", Type: record}}}
	}
	if _, err := w.Write(headerOf(describe(record), shape)); err != nil {
		return err
	}
	return WriteElements(w, dtype.Uint8, data)
}

// describe returns a number's code, or a struct's list of (name, type, shape).
func describe(t *layout.Type) string {
	if t.Number != 0 {
		return codeOf(t.Number)
	}
	var fields []string
	end := 0
	pad := func(to int) {
		if to > end {
			fields = append(fields, fmt.Sprintf("('', '|V%d')", to-end))
		}
	}
	for _, m := range t.Members {
		pad(m.Offset)
		var shape []int
		inner := m.Type
		for ; inner.Elem != nil; inner = inner.Elem {
			// A vector of three is followed by padding, but within an array it keeps its fourth lane.
			if shape = append(shape, inner.Len); len(shape) > 1 {
				shape[len(shape)-1] = inner.Size / inner.Elem.Size
			}
		}
		field := fmt.Sprintf("'%s', %s", m.Name, describe(inner))
		if shape != nil {
			field += ", " + tupleOf(shape)
		}
		n, _ := count(shape)
		fields, end = append(fields, "("+field+")"), m.Offset+n*inner.Size
	}
	pad(t.Size)
	return "[" + strings.Join(fields, ", ") + "]"
}

var (
	descrToken = regexp.MustCompile(`'[^']*'|"[^"]*"|\d+|[][()]`)
	fieldCode  = regexp.MustCompile(`^([<>=|]?)(([A-Za-z])(\d{1,7}))$`)

	errFields = errors.New("the .npy header has no valid list of fields")
)

// A fieldReader reads a descr without its commas, such as [ ( 'id' '<i4' ) ( 'at' '<f4' ( 3 ) ) ].
type fieldReader struct {
	tokens  []string
	swapped map[*layout.Type]bool // the numbers whose byte order is not the host's
}

func (r *fieldReader) next() (token string) {
	if len(r.tokens) > 0 {
		token, r.tokens = r.tokens[0], r.tokens[1:]
	}
	return token
}

func (r *fieldReader) take(token string) bool {
	return len(r.tokens) > 0 && r.tokens[0] == token && r.next() != ""
}

// readType reads a code or a list of fields.
func (r *fieldReader) readType(depth int) (*layout.Type, error) {
	if !r.take("[") {
		return r.readCode(strings.Trim(r.next(), `'"`))
	}
	record := new(layout.Type)
	for depth < maxDimensions && r.take("(") {
		hasTitle := r.take("(")
		if hasTitle {
			r.next()
		}
		name := strings.Trim(r.next(), `'"`)
		if hasTitle && !r.take(")") {
			return nil, errFields
		}
		field, err := r.readType(depth + 1)
		if err == nil && r.take("(") {
			field, err = r.readShape(field, 0)
		}
		if err != nil {
			return nil, err
		}
		if name != "" { // or else it is padding
			record.Members = append(record.Members, layout.Member{Name: name, Offset: record.Size, Type: field})
		}
		if record.Size += field.Size; record.Size > largestRecord {
			return nil, fmt.Errorf("a record is past the limit of %d MiB", largestRecord>>20)
		}
		if !r.take(")") {
			return nil, errFields
		}
	}
	if !r.take("]") || record.Members == nil {
		return nil, errFields
	}
	return record, nil
}

func (r *fieldReader) readShape(elem *layout.Type, depth int) (*layout.Type, error) {
	if r.take(")") {
		return elem, nil
	}
	n, err := strconv.Atoi(r.next())
	if err != nil || depth == maxDimensions {
		return nil, errFields
	}
	if elem, err = r.readShape(elem, depth+1); err != nil {
		return nil, err
	}
	return arrayOf(n, elem)
}

func arrayOf(n int, elem *layout.Type) (*layout.Type, error) {
	if n < 1 || n > largestRecord/elem.Size {
		return nil, fmt.Errorf("a field has %d elements, and must have from 1 to as many as fit in %d MiB", n, largestRecord>>20)
	}
	return &layout.Type{Size: n * elem.Size, Elem: elem, Len: n}, nil
}

// readCode takes text and raw bytes for arrays of bytes, and a complex number for two floats.
func (r *fieldReader) readCode(text string) (*layout.Type, error) {
	found := fieldCode.FindStringSubmatch(text)
	if found == nil {
		return nil, refusal{fmt.Errorf("a field has the type %s, which is no number", phrase.Quote(text))}
	}
	code, n := found[2], 0
	switch size, _ := strconv.Atoi(found[4]); found[3] {
	case "S", "V":
		return arrayOf(size, layout.Number(dtype.Uint8))
	case "c":
		code, n = fmt.Sprint("f", size/2), 2
	}
	for t := range dtype.All {
		if t.NPY() == code {
			number := layout.Number(t)
			if r.swapped[number] = isBigEndian(found[1]) != hostIsBigEndian; n > 0 {
				return arrayOf(n, number)
			}
			return number, nil
		}
	}
	return nil, refuseCode(code)
}

// parseRecord reads the list of fields with which text begins.
func (h *Header) parseRecord(text string) (err error) {
	r := fieldReader{descrToken.FindAllString(text, -1), map[*layout.Type]bool{}}
	if h.Record, err = r.readType(0); err != nil {
		return err
	}
	if n, _ := count(h.Shape); n > 1<<50/h.Record.Size {
		return fmt.Errorf("the .npy header promises %s records, which is more than a file can hold", phrase.Shape(h.Shape))
	}
	if h.Fortran && len(h.Shape) > 1 {
		return refusal{errors.New("the records are in Fortran's order: save them after numpy.ascontiguousarray")}
	}
	h.swapped = slices.DeleteFunc(h.Record.Columns(), func(c layout.Member) bool { return !r.swapped[c.Type] })
	return nil
}
