// Package exif corrects an Exif block, and takes out what is private. Maker notes
// often hold offsets from the block's start, in forms that only their makers know,
// so corrections are made in place.
package exif

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
)

// The tags that this package reads or changes.
const (
	tagWidth           = 0x0100
	tagHeight          = 0x0101
	tagStripOffsets    = 0x0111
	tagOrientation     = 0x0112
	tagStripSizes      = 0x0117
	tagXResolution     = 0x011a
	tagYResolution     = 0x011b
	tagUnit            = 0x0128
	tagThumbnailOffset = 0x0201
	tagThumbnailSize   = 0x0202
	tagExposureTime    = 0x829a
	tagPhotoshop       = 0x8649
	tagCamera          = 0x8769
	tagGPS             = 0x8825
	tagMakerNote       = 0x927c
	tagPixelWidth      = 0xa002
	tagPixelHeight     = 0xa003
	tagFocalPlaneX     = 0xa20e
	tagFocalPlaneY     = 0xa20f
	tagInterop         = 0xa005
)

const (
	typeShort    = 3
	typeLong     = 4
	typeRational = 5
	typeOffset   = 13

	headerSize = 8
	entrySize  = 12 // a tag, a type, a count, and four bytes of values or their offset
)

var typeSizes = [...]uint64{1: 1, 2: 1, typeShort: 2, typeLong: 4, typeRational: 8, 6: 1, 7: 1, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, typeOffset: 4}

// A Block is a copy of an Exif block, open for changes.
type Block struct {
	data         []byte
	order        binary.ByteOrder
	main, camera directory
}

// A span is the bytes from start up to end, which lie within the block.
type span struct{ start, end uint64 }

// A directory is a table of fields. The zero directory has none.
type directory struct {
	span   // with the count before the entries, and the link after them
	fields []field
}

type field struct {
	tag, kind uint16
	entry     uint64 // where it is in the table
	values    span
}

// Parse copies a TIFF structure. Fields whose values lie outside it are passed over.
func Parse(data []byte) (*Block, error) {
	b := &Block{data: bytes.Clone(data)}
	switch {
	case len(data) >= headerSize && string(data[:4]) == "II*\x00":
		b.order = binary.LittleEndian
	case len(data) >= headerSize && string(data[:4]) == "MM\x00*":
		b.order = binary.BigEndian
	default:
		return nil, errors.New("it has no TIFF header")
	}
	if b.main = b.directory(b.long(4)); b.main.end == 0 {
		return nil, errors.New("its first directory is cut short")
	}
	b.camera = b.child(b.main, tagCamera)
	return b, nil
}

// Bytes returns the block as it now is.
func (b *Block) Bytes() []byte { return b.data }

func (b *Block) long(at uint64) uint64 { return uint64(b.order.Uint32(b.data[at:])) }

func (b *Block) span(start, size uint64) (span, bool) {
	return span{start, start + size}, start >= headerSize && start+size <= uint64(len(b.data))
}

func (b *Block) directory(start uint64) directory {
	if _, ok := b.span(start, 2); !ok {
		return directory{}
	}
	count := uint64(b.order.Uint16(b.data[start:]))
	table, ok := b.span(start, 2+count*entrySize+4)
	if !ok {
		return directory{}
	}
	d := directory{span: table}
	for entry := start + 2; entry < table.end-4; entry += entrySize {
		f := field{tag: b.order.Uint16(b.data[entry:]), kind: b.order.Uint16(b.data[entry+2:]), entry: entry}
		if int(f.kind) >= len(typeSizes) {
			continue
		}
		at, size := entry+8, b.long(entry+4)*typeSizes[f.kind]
		if size > 4 {
			at = b.long(at)
		}
		if f.values, ok = b.span(at, size); ok && size > 0 {
			d.fields = append(d.fields, f)
		}
	}
	return d
}

// child returns the directory that a field of d points to.
func (b *Block) child(d directory, tag uint16) directory {
	if offsets := b.integers(d.find(tag)); len(offsets) > 0 {
		return b.directory(offsets[0])
	}
	return directory{}
}

// find returns the field with a tag, or one of no type.
func (d directory) find(tag uint16) field {
	for _, f := range d.fields {
		if f.tag == tag {
			return f
		}
	}
	return field{}
}

func (b *Block) integers(f field) (values []uint64) {
	for at := f.values.start; at < f.values.end; at += typeSizes[f.kind] {
		switch f.kind {
		case typeShort:
			values = append(values, uint64(b.order.Uint16(b.data[at:])))
		case typeLong, typeOffset:
			values = append(values, b.long(at))
		default:
			return nil
		}
	}
	return values
}

// setInteger makes a field, if it exists, hold one value. An entry has room for
// a long, so a short can grow where it is.
func (b *Block) setInteger(d directory, tag uint16, value int) {
	f := d.find(tag)
	if f.kind == 0 {
		return
	}
	entry := b.data[f.entry:][:entrySize]
	b.order.PutUint32(entry[4:], 1)
	if f.kind != typeLong && value <= math.MaxUint16 {
		b.order.PutUint16(entry[2:], typeShort)
		b.order.PutUint16(entry[8:], uint16(value))
		clear(entry[10:])
	} else {
		b.order.PutUint16(entry[2:], typeLong)
		b.order.PutUint32(entry[8:], uint32(value))
	}
}

// rational returns a field's first fraction, or 0.
func (b *Block) rational(f field) float64 {
	if f.kind != typeRational || b.long(f.values.start+4) == 0 {
		return 0
	}
	return float64(b.long(f.values.start)) / float64(b.long(f.values.start+4))
}

func (b *Block) setRational(f field, value float64) {
	if f.kind != typeRational || b.rational(f) == value {
		return
	}
	denominator := 1.0
	for denominator < 1e9 && value*denominator*10 < math.MaxUint32 && value*denominator != math.Round(value*denominator) {
		denominator *= 10
	}
	b.order.PutUint32(b.data[f.values.start:], uint32(min(math.Round(value*denominator), math.MaxUint32)))
	b.order.PutUint32(b.data[f.values.start+4:], uint32(denominator))
}
