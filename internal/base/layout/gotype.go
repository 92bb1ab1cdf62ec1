package layout

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/clkit-go/clkit/internal/base/dtype"
)

// Of returns the layout of a Go type, without its fields named _. It is nil unless
// the type is made of numbers of a fixed size alone.
func Of(t reflect.Type) *Type {
	whole := &Type{Size: int(t.Size())}
	switch t.Kind() {
	case reflect.Array:
		if whole.Elem, whole.Len = Of(t.Elem()), t.Len(); whole.Elem == nil {
			return nil
		}
	case reflect.Struct:
		for field := range t.Fields() {
			inner := Of(field.Type)
			if inner == nil {
				return nil
			}
			if field.Name != "_" {
				whole.Members = append(whole.Members, Member{field.Name, int(field.Offset), inner})
			}
		}
	default:
		if whole.Number = dtype.OfKind(t.Kind()); whole.Number == 0 {
			return nil
		}
	}
	return whole
}

// Mismatch says how a Go type differs from a C type, or returns "". A field may
// lie in the C type's padding or in its unions.
func Mismatch(inGo, inC *Type) string {
	fields, members := map[int]Member{}, inC.Columns()
	for _, field := range inGo.Columns() {
		fields[field.Offset] = field
	}
	offsets := map[string]int{}
	for _, member := range members {
		offsets[member.Key()] = member.Offset
	}
	for _, member := range members {
		field, found := fields[member.Offset]
		namesake, hasNamesake := offsets[field.Key()]
		switch {
		case member.Opaque != "":
		case !found:
			return fmt.Sprintf("no field starts at byte %d, where the device has %v %s", member.Offset, member.Type, member.Name)
		case !holds(field.Number, member.Number, member.IsEnum):
			return fmt.Sprintf("%s %v is at byte %d, where the device has %v %s", field.Name, field.Number, field.Offset, member.Type, member.Name)
		case hasNamesake && field.Key() != member.Key():
			return fmt.Sprintf("%s is at byte %d, and on the device at byte %d", field.Name, field.Offset, namesake)
		}
	}
	if inGo.Size != inC.Size {
		return fmt.Sprintf("it has %d bytes, and on the device %d", inGo.Size, inC.Size)
	}
	return ""
}

// TakesNumbers reports whether a run of numbers of one Go type can be meant as values
// of t. They can if they are bytes, if they are what all its members are, or if they
// are integers into which members of several types were packed.
func (t *Type) TakesNumbers(number dtype.Type) bool {
	columns := t.Columns()
	return number == dtype.Uint8 || Uniform(columns) == 0 && !number.IsFloat() ||
		!slices.ContainsFunc(columns, func(c Member) bool { return c.Opaque == "" && !holds(number, c.Number, true) })
}

// holds reports whether a Go number has the bits of a C one. Go keeps halves in a uint16.
func holds(inGo, inC dtype.Type, anySign bool) bool {
	return inGo == inC || inGo == dtype.Uint16 && inC == dtype.Half ||
		!inGo.IsFloat() && !inC.IsFloat() && inGo.Size() == inC.Size() && (anySign || inGo == dtype.Bool || inC == dtype.Bool)
}
