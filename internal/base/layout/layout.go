// Package layout describes where the numbers of a struct lie in its bytes. It
// holds what a compiler or a file has said, and works out no padding itself.
package layout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/internal/base/dtype"
)

// Type is a number, an array, a struct, or else opaque.
type Type struct {
	Size int // in bytes, with any padding

	Number dtype.Type
	IsEnum bool // the number's sign is the compiler's choice

	Elem     *Type // of an array or a vector
	Len      int
	IsVector bool

	Members []Member

	Opaque string // why the bytes have no one reading: "a union", "a pointer" and the like
}

// Member is a part of a struct. One without a name lends its members to the struct.
type Member struct {
	Name   string
	Offset int
	*Type
}

// Number returns the type of one number.
func Number(t dtype.Type) *Type { return &Type{Size: t.Size(), Number: t} }

// Vector returns the type of a vector, or with one lane of a number. Three lanes
// take the room of four.
func Vector(t dtype.Type, lanes int) *Type {
	if lanes == 1 {
		return Number(t)
	}
	return &Type{Size: (lanes + lanes%2) * t.Size(), Elem: Number(t), Len: lanes, IsVector: true}
}

// Lanes returns the number's type and the length of a vector, or 1 for a number.
// For any other type it returns zeros.
func (t *Type) Lanes() (dtype.Type, int) {
	switch {
	case t.IsVector:
		return t.Elem.Number, t.Len
	case t.Number != 0:
		return t.Number, 1
	}
	return 0, 0
}

// Columns lists the numbers and opaque parts in the order of their declarations,
// with names such as "corner[2].x", and offsets from the start of the whole.
func (t *Type) Columns() []Member { return Member{Type: t}.appendColumns(nil, false) }

// StoredColumns is Columns with the unused fourth lane of each vector of three.
func (t *Type) StoredColumns() []Member { return Member{Type: t}.appendColumns(nil, true) }

func (m Member) appendColumns(columns []Member, allLanes bool) []Member {
	if m.Number != 0 || m.Opaque != "" {
		return append(columns, m)
	}
	n := m.Len
	if allLanes && m.IsVector {
		n = m.Size / m.Elem.Size
	}
	for i := range n {
		columns = Member{fmt.Sprintf("%s[%d]", m.Name, i), m.Offset + i*m.Elem.Size, m.Elem}.appendColumns(columns, allLanes)
	}
	for _, inner := range m.Members {
		columns = Member{strings.Trim(m.Name+"."+inner.Name, "."), m.Offset + inner.Offset, inner.Type}.appendColumns(columns, allLanes)
	}
	return columns
}

// Uniform returns the type that all the columns have, or none.
func Uniform(columns []Member) dtype.Type {
	if len(columns) == 0 || slices.ContainsFunc(columns, func(c Member) bool { return c.Number != columns[0].Number }) {
		return 0
	}
	return columns[0].Number
}

// FirstOpaque returns the first of the columns that is no number.
func FirstOpaque(columns []Member) (Member, bool) {
	for _, c := range columns {
		if c.Opaque != "" {
			return c, true
		}
	}
	return Member{}, false
}

// Key evens out the spellings of a column's name: "Pos[0]" and "pos_0" have one key.
func (m Member) Key() string { return keyOf.Replace(strings.ToLower(m.Name)) }

var keyOf = strings.NewReplacer("[", "", "]", "", ".", "", "_", "", " ", "")

// String gives a type in C's words, with each member's offset: "{int id at 0, float w at 4}".
func (t *Type) String() string {
	switch {
	case t.Opaque != "":
		return t.Opaque
	case t.Number != 0:
		return t.Number.OpenCL()
	case t.IsVector:
		return fmt.Sprintf("%v%d", t.Elem, t.Len)
	case t.Elem != nil:
		return fmt.Sprintf("%v[%d]", t.Elem, t.Len)
	}
	members := make([]string, len(t.Members))
	for i, m := range t.Members {
		members[i] = fmt.Sprintf("%s at %d", strings.TrimSpace(fmt.Sprint(m.Type, " ", m.Name)), m.Offset)
	}
	return "{" + strings.Join(members, ", ") + "}"
}
