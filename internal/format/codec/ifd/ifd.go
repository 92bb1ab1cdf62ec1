// Package ifd reads and writes image file directories: the tables of tagged values that
// make up a TIFF or BigTIFF file, and the Exif block of other formats.
package ifd

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/clkit-go/clkit/internal/format/codec"
)

// A Tag is the number that says what a field means.
type Tag uint16

// The types of field that are known by name.
const (
	Byte      = 1
	ASCII     = 2
	Short     = 3
	Long      = 4
	Rational  = 5
	Undefined = 7
	SRational = 10
	Float     = 11
	Double    = 12
	Offset    = 13
	Long8     = 16
	Offset8   = 18
	utf8Text  = 129 // since Exif 3.0
)

// typeSizes gives the bytes in one value of each type, and 0 for unknown types.
var typeSizes = [...]uint64{
	Byte: 1, ASCII: 1, Short: 2, Long: 4, Rational: 8, 6: 1, Undefined: 1, 8: 2, 9: 4, SRational: 8,
	Float: 4, Double: 8, Offset: 4, Long8: 8, 17: 8, Offset8: 8,
}

// A File is a chain of directories.
type File struct {
	Order binary.ByteOrder
	First uint64 // the offset of the first directory

	source *codec.Source
	word   uint64 // the bytes in an offset or a count: 4, or 8 in BigTIFF
}

// Open reads the header at the start of source.
func Open(source *codec.Source) (*File, error) {
	header, err := source.Bytes(0, 8)
	if err != nil {
		return nil, err
	}
	f := &File{Order: binary.LittleEndian, source: source, word: 4}
	if header[0] == 'M' {
		f.Order = binary.BigEndian
	}
	switch string(header[:4]) {
	case "II*\x00", "MM\x00*":
	case "II+\x00", "MM\x00+":
		f.word = 8
	default:
		return nil, codec.Corrupt("no TIFF header")
	}
	first, err := source.Bytes(f.word, f.word)
	if err != nil {
		return nil, err
	}
	f.First = f.unsigned(first)
	return f, nil
}

// unsigned decodes an integer of 1, 2, 4 or 8 bytes.
func (f *File) unsigned(b []byte) uint64 {
	switch len(b) {
	case 1:
		return uint64(b[0])
	case 2:
		return uint64(f.Order.Uint16(b))
	case 4:
		return uint64(f.Order.Uint32(b))
	default:
		return f.Order.Uint64(b)
	}
}

// A Directory is one table of fields. A field that cannot be read counts as
// absent and sets Err, so a caller may read many and check once.
type Directory struct {
	Next uint64 // the offset of the next directory, or 0
	Err  error

	file   *File
	fields map[Tag]field
	size   uint64
}

type field struct {
	kind  uint16
	count uint64
	value []byte // the values if they fit in a word, else their offset
}

// Directory reads the directory at offset.
func (f *File) Directory(offset uint64) (*Directory, error) {
	countSize, entrySize := uint64(2), 4+2*f.word
	if f.word == 8 {
		countSize = 8
	}
	data, err := f.source.Bytes(offset, countSize)
	if err != nil {
		return nil, err
	}
	count := f.unsigned(data)
	if offset < 2*f.word || count > 1<<16 {
		return nil, codec.Corrupt("no TIFF directory at offset %d", offset)
	}
	if data, err = f.source.Bytes(offset+countSize, count*entrySize+f.word); err != nil {
		return nil, err
	}
	d := &Directory{file: f, fields: make(map[Tag]field, count), size: countSize + uint64(len(data)), Next: f.unsigned(data[count*entrySize:])}
	for i := range count {
		entry := data[i*entrySize:][:entrySize]
		if tag := Tag(f.Order.Uint16(entry)); !d.Has(tag) {
			kind := f.Order.Uint16(entry[2:])
			if kind == utf8Text { // most programs know only ASCII, and read UTF-8 in it
				kind = ASCII
			}
			d.fields[tag] = field{kind: kind, count: f.unsigned(entry[4 : 4+f.word]), value: entry[4+f.word:]}
		}
	}
	return d, nil
}

// Size returns the bytes in the directory's table, without the values that lie elsewhere.
func (d *Directory) Size() uint64 { return d.size }

// ValuesEnd returns the offset after the last of the values that lie outside the table.
func (d *Directory) ValuesEnd() (end uint64) {
	for _, f := range d.fields {
		if int(f.kind) < len(typeSizes) && f.count*typeSizes[f.kind] > d.file.word {
			end = max(end, d.file.unsigned(f.value)+f.count*typeSizes[f.kind])
		}
	}
	return end
}

// Count returns the number of values that a field claims, without reading them.
func (d *Directory) Count(tag Tag) uint64 { return d.fields[tag].count }

// Has reports whether the directory has a field with this tag.
func (d *Directory) Has(tag Tag) bool {
	_, ok := d.fields[tag]
	return ok
}

// Bytes returns a field's values as they are stored, or nil if it is absent.
func (d *Directory) Bytes(tag Tag) []byte { return d.First(tag, math.MaxUint64) }

// First is like Bytes, but reads no more than the first n values.
func (d *Directory) First(tag Tag, n uint64) []byte {
	f, ok := d.fields[tag]
	if !ok {
		return nil
	}
	if int(f.kind) >= len(typeSizes) || typeSizes[f.kind] == 0 || f.count > 1<<40 {
		d.Err = codec.Corrupt("TIFF tag %d has %d values of type %d", tag, f.count, f.kind)
		return nil
	}
	size := min(f.count, n) * typeSizes[f.kind]
	if f.count*typeSizes[f.kind] <= d.file.word {
		return f.value[:size]
	}
	data, err := d.file.source.Bytes(d.file.unsigned(f.value), size)
	if err != nil {
		d.Err = err
	}
	return data
}

// Uints returns a field's integers, or nil if it is absent.
func (d *Directory) Uints(tag Tag) []uint64 { return d.FirstUints(tag, math.MaxUint64) }

// FirstUints is like Uints, but reads no more than the first n values.
func (d *Directory) FirstUints(tag Tag, n uint64) []uint64 {
	data := d.First(tag, n)
	if len(data) == 0 {
		return nil
	}
	f := d.fields[tag]
	switch f.kind {
	case Byte, Short, Long, Long8, Offset, Offset8, 6, 8, 9, 17: // some writers use the signed types
	default:
		d.Err = codec.Corrupt("TIFF tag %d has type %d, which is no integer", tag, f.kind)
		return nil
	}
	values, size := make([]uint64, min(f.count, n)), typeSizes[f.kind]
	for i := range uint64(len(values)) {
		values[i] = d.file.unsigned(data[i*size:][:size])
	}
	return values
}

// Uint returns a field's first integer, or fallback if it is absent.
func (d *Directory) Uint(tag Tag, fallback uint64) uint64 {
	if values := d.FirstUints(tag, 1); len(values) > 0 {
		return values[0]
	}
	return fallback
}

// Orientation returns the directory's orientation.
func (d *Directory) Orientation() codec.Orientation {
	const tagOrientation = 274
	return codec.Orientation(d.Uint(tagOrientation, 1))
}

// Embedded returns the first directory of a block in another format's file.
func Embedded(block []byte) (*Directory, binary.ByteOrder, error) {
	file, err := Open(codec.NewSource(bytes.NewReader(block)))
	if err != nil {
		return nil, nil, err
	}
	directory, err := file.Directory(file.First)
	return directory, file.Order, err
}

// ExifPrefix comes before an Exif block in JPEG, and by mistake in some PNG files.
const ExifPrefix = "Exif\x00\x00"

// ExifOrientation returns the orientation in an Exif block. Viewers show a
// picture with a broken block as it is stored, so that is no error here either.
func ExifOrientation(block []byte) codec.Orientation {
	directory, _, err := Embedded(bytes.TrimPrefix(block, []byte(ExifPrefix)))
	if err != nil {
		return 1
	}
	return directory.Orientation()
}
