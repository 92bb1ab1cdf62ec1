package ifd

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// A Layout is the form in which directories are written.
type Layout struct {
	Order binary.ByteOrder
	Big   bool // BigTIFF, whose offsets and counts have 8 bytes
}

// Block returns the tree as an Exif block: a classic TIFF structure of one directory.
func (t Tree) Block(order binary.ByteOrder) []byte {
	l := Layout{Order: order}
	header := l.Header()
	return append(header, l.Marshal(t, uint64(len(header)), 0)...)
}

// Header returns the first bytes of a file whose first directory follows at once.
func (l Layout) Header() []byte {
	mark := []byte("MM")
	if l.Order.Uint16([]byte{1, 0}) == 1 {
		mark = []byte("II")
	}
	if l.Big {
		return l.append(l.append(mark, Short, 43, 8, 0), Long8, 16)
	}
	return l.append(l.append(mark, Short, 42), Long, 8)
}

// OffsetType returns the type of an offset: Long, or Long8 in BigTIFF.
func (l Layout) OffsetType() uint16 {
	if l.Big {
		return Long8
	}
	return Long
}

// Marshal returns a directory that will lie at the even offset at and link to
// next, followed by its long values and its sub-directories. The length is even,
// and depends on neither offset.
func (l Layout) Marshal(t Tree, at, next uint64) []byte {
	t = slices.SortedStableFunc(slices.Values(t), func(a, b Entry) int { return cmp.Compare(a.Tag, b.Tag) })
	wordType, countType, pointerType := l.OffsetType(), uint16(Short), uint16(Long)
	if l.Big {
		countType, pointerType = Long8, Offset8
	}
	word := typeSizes[wordType]
	table := l.append(nil, countType, uint64(len(t)))
	restAt := at + uint64(len(table)) + uint64(len(t))*(4+2*word) + word
	var rest []byte
	for _, e := range t {
		here := restAt + uint64(len(rest))
		if e.Sub != nil {
			rest = append(rest, l.Marshal(e.Sub, here, 0)...)
			e = Integers(e.Tag, pointerType, here)
		}
		table = l.append(l.append(table, Short, uint64(e.Tag), uint64(e.Type)), wordType, uint64(e.Count()))
		if data := e.inOrder(l.Order); len(data) <= int(word) {
			table = append(append(table, data...), make([]byte, int(word)-len(data))...)
		} else {
			table = l.append(table, wordType, here)
			rest = append(append(rest, data...), make([]byte, len(data)%2)...)
		}
	}
	return append(l.append(table, wordType, next), rest...)
}

func (l Layout) append(dst []byte, kind uint16, values ...uint64) []byte {
	return append(dst, Integers(0, kind, values...).inOrder(l.Order)...)
}
