package hostmem

import (
	"strings"
	"unsafe"
)

// Uncleared returns n bytes of any value, aligned for any number. make would clear them on one
// core, while the others that are to fill them wait. Only a strings.Builder gets
// memory from Go that is not cleared, and no string of it is kept.
func Uncleared(n int) []byte {
	var b strings.Builder
	b.Grow(n&^7 + 8)
	b.WriteByte(0) // an empty string need not point to its memory
	return unsafe.Slice(unsafe.StringData(b.String()), n)
}
