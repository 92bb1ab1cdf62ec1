// Package imagej reads, corrects and writes what ImageJ keeps in a TIFF file beside
// its description: colour tables, display ranges, labels, regions, Info and properties.
//
// A block is a TIFF structure of one directory, which holds those fields.
package imagej

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/clkit-go/clkit/internal/format/codec/ifd"
)

const (
	tagPhotometric ifd.Tag = 262
	tagColorMap    ifd.Tag = 320
	tagItemSizes   ifd.Tag = 50838 // IJMetadataByteCounts
	tagItems       ifd.Tag = 50839 // IJMetadata

	// Only a block has these.
	tagPageNumber ifd.Tag = 297
	tagRange      ifd.Tag = 340
)

// The values of tagPhotometric.
const (
	whiteIsZero = 0
	paletted    = 3
)

// A kind is four letters that say what some items of IJMetadata are.
type kind uint32

const (
	magic      kind = 'I'<<24 | 'J'<<16 | 'I'<<8 | 'J'
	info       kind = 'i'<<24 | 'n'<<16 | 'f'<<8 | 'o'
	labels     kind = 'l'<<24 | 'a'<<16 | 'b'<<8 | 'l' // one for each page
	ranges     kind = 'r'<<24 | 'a'<<16 | 'n'<<8 | 'g' // one item, with two doubles for each channel
	tables     kind = 'l'<<24 | 'u'<<16 | 't'<<8 | 's' // one for each channel
	properties kind = 'p'<<24 | 'r'<<16 | 'o'<<8 | 'p'
	region     kind = 'r'<<24 | 'o'<<16 | 'i'<<8 | ' '
	overlay    kind = 'o'<<24 | 'v'<<16 | 'e'<<8 | 'r'
)

// wordSizes lists the kinds that are carried, with the size of the words that follow
// the file's byte order. A plot, and a plug-in's own items, would not hold for new pixels.
var wordSizes = map[kind]int{info: 2, labels: 2, ranges: 8, tables: 1, properties: 2, region: 1, overlay: 1}

// tableSize is the length of a colour table: 256 reds, then the greens, then the blues.
const tableSize = 3 * 256

// Extras are the fields of a stack, or of one page.
type Extras struct {
	Inverted bool      // the lowest value is shown as white
	Table    []byte    // it takes the place of Inverted
	Range    []float64 // the values at the two ends of Table, if they are known
	Pages    int       // in the stack
	First    bool      // the picture at hand is the stack's first page

	items map[kind][][]byte // little-endian
}

// In reports whether a directory has ImageJ's items, which Micro-Manager writes beside OME-XML.
func In(d *ifd.Directory) bool { return d.Has(tagItems) }

// Read returns the colour table and the items of a directory. It leaves out what is broken.
func Read(d *ifd.Directory) Extras {
	e := Extras{Pages: 1}
	if d.Count(tagColorMap) == tableSize {
		levels := d.Entry(tagColorMap).Numbers(tableSize)
		shift := 0 // old writers stored 8-bit levels
		if slices.ContainsFunc(levels, func(level float64) bool { return level > 255 }) {
			shift = 8
		}
		for _, level := range levels {
			e.Table = append(e.Table, byte(int(level)>>shift))
		}
	}
	sizes := d.Entry(tagItemSizes)
	e.items = readItems(d.Entry(tagItems).Data, sizes.Numbers(sizes.Count()))
	return e
}

// readItems cuts data by its sizes. The first part lists each kind with its number of items.
func readItems(data []byte, sizes []float64) map[kind][][]byte {
	var parts [][]byte
	for _, size := range sizes {
		if size < 0 || size > float64(len(data)) {
			return nil
		}
		parts, data = append(parts, data[:int(size)]), data[int(size):]
	}
	if len(parts) == 0 || len(parts[0]) < 4 {
		return nil
	}
	header, parts := parts[0], parts[1:]
	var order binary.ByteOrder = binary.LittleEndian
	if header[0] == 'I' {
		order = binary.BigEndian
	}
	if kind(order.Uint32(header)) != magic {
		return nil
	}
	items := map[kind][][]byte{}
	for header = header[4:]; len(header) >= 8; header = header[8:] {
		k, n := kind(order.Uint32(header)), order.Uint32(header[4:])
		if uint64(n) > uint64(len(parts)) {
			return nil
		}
		if size, carried := wordSizes[k]; carried {
			for _, item := range parts[:n] {
				items[k] = append(items[k], inOrder(item, size, order))
			}
		}
		parts = parts[n:]
	}
	return items
}

// inOrder converts words between little-endian and order, either way.
func inOrder(item []byte, size int, order binary.ByteOrder) []byte {
	if order.Uint16([]byte{1, 0}) == 1 {
		return item
	}
	item = slices.Clone(item)
	for word := range slices.Chunk(item, size) {
		slices.Reverse(word)
	}
	return item
}

// Parse reads a block. One that is empty or broken gives no extras.
func Parse(block []byte) Extras {
	d, _, err := ifd.Embedded(block)
	if err != nil {
		return Extras{}
	}
	e := Read(d)
	e.Inverted = d.Uint(tagPhotometric, paletted) == whiteIsZero
	if page := d.FirstUints(tagPageNumber, 2); len(page) == 2 {
		e.First, e.Pages = page[0] == 1, int(min(page[1], 1<<31-1))
	}
	if shown := d.Entry(tagRange).Numbers(2); len(shown) == 2 {
		e.Range = shown
	}
	return e
}

// Block returns the extras as a block, which is nil if there are none.
func (e Extras) Block() []byte {
	fields := e.Fields(binary.LittleEndian, false)
	if len(fields) == 0 {
		return nil
	}
	number := 0 // unknown
	if e.First {
		number = 1
	}
	fields = append(fields, ifd.Integers(tagPageNumber, ifd.Long, number, e.Pages))
	if e.Range != nil {
		fields = append(fields, ifd.Doubles(tagRange, e.Range...))
	}
	return fields.Block(binary.LittleEndian)
}

// Fields returns the extras for a TIFF file with this byte order. Only a table
// for 8-bit samples makes a palette: deeper ones stay grey to other programs.
func (e Extras) Fields(order binary.ByteOrder, eightBits bool) (fields ifd.Tree) {
	if e.Table != nil {
		levels := make([]int, len(e.Table))
		for i, level := range e.Table {
			levels[i] = int(level) * 0x101
		}
		fields = append(fields, ifd.Integers(tagColorMap, ifd.Short, levels...))
	}
	if e.Table != nil && eightBits {
		fields = append(fields, ifd.Integers(tagPhotometric, ifd.Short, paletted))
	} else if e.Inverted {
		fields = append(fields, ifd.Integers(tagPhotometric, ifd.Short, whiteIsZero))
	}
	if len(e.items) == 0 {
		return fields
	}
	words, sizes := []uint32{uint32(magic)}, []int{4 + 8*len(e.items)}
	var body []byte
	for _, k := range slices.Sorted(maps.Keys(e.items)) {
		words = append(words, uint32(k), uint32(len(e.items[k])))
		for _, item := range e.items[k] {
			body, sizes = append(body, inOrder(item, wordSizes[k], order)...), append(sizes, len(item))
		}
	}
	header, _ := binary.Append(nil, order, words) // a slice of integers has a size
	return append(fields, ifd.Integers(tagItemSizes, ifd.Long, sizes...), ifd.Entry{Tag: tagItems, Type: ifd.Byte, Data: append(header, body...)})
}

// WithoutItems returns a directory's fields but for those that only a stack's first page has.
func WithoutItems(fields ifd.Tree) ifd.Tree { return fields.Without(tagItemSizes, tagItems) }
