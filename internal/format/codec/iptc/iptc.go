// Package iptc reads and writes the datasets of IPTC's Information Interchange
// Model, and the Photoshop resource that holds them in JPEG and PNG.
package iptc

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

const (
	marker       = 0x1c // opens each dataset
	resourceMark = "8BIM"
	resourceID   = "\x04\x04"
)

// A tag is a record's number, and then a dataset's.
type tag [2]byte

// A Block is a list of datasets.
type Block []dataset

type dataset struct {
	tag          tag
	whole, value []byte
}

// Parse returns the datasets. With an error, it returns those before the damage.
func Parse(data []byte) (b Block, err error) {
	for len(bytes.TrimLeft(data, "\x00")) > 0 { // TIFF pads with zeros
		if len(data) < 5 || data[0] != marker {
			return b, errors.New("a dataset has no header")
		}
		start, size := 5, uint64(binary.BigEndian.Uint16(data[3:]))
		if digits := int(size) - 0x8000; digits > 0 && digits <= 4 && start+digits <= len(data) { // the length of a longer length
			size = 0
			for _, digit := range data[start : start+digits] {
				size = size<<8 | uint64(digit)
			}
			start += digits
		}
		if size > uint64(len(data)-start) {
			return b, errors.New("a dataset is cut short")
		}
		end := start + int(size)
		b, data = append(b, dataset{tag(data[1:3]), data[:end], data[start:end]}), data[end:]
	}
	return b, nil
}

// preamble has the versions and the character set, which say nothing of the picture.
var preamble = []tag{{1, 0}, {1, 90}, {2, 0}}

var public = []tag{
	{2, 5}, {2, 105}, {2, 120}, {2, 122}, // title, headline, caption and its writer
	{2, 25},          // keywords
	{2, 55}, {2, 60}, // date and time
	{2, 80}, {2, 85}, // creator and job title
	{2, 40}, {2, 110}, {2, 115}, {2, 116}, // instructions, credit, source, copyright
}

// stale has the file's format, the picture's components and orientation, and previews.
var stale = []tag{{1, 20}, {1, 22}, {2, 125}, {2, 130}, {2, 131}, {2, 200}, {2, 201}, {2, 202}}

// Choose returns the datasets that may be published or, with private, all that are not stale.
func (b Block) Choose(private bool) (data []byte) {
	some := false
	for _, d := range b {
		opening := slices.Contains(preamble, d.tag)
		if opening || slices.Contains(public, d.tag) || private && d.tag[0] <= 2 && !slices.Contains(stale, d.tag) {
			data, some = append(data, d.whole...), some || !opening
		}
	}
	if !some {
		return nil
	}
	return data
}

// Texts returns the values of a dataset of the application record.
func (b Block) Texts(number byte) (texts []string) {
	for _, d := range b {
		if d.tag == (tag{2, number}) && len(d.value) > 0 {
			texts = append(texts, Decode(d.value))
		}
	}
	return texts
}

// Decode returns a caption as UTF-8. Few writers declare their character set, and
// what is not UTF-8 is nearly always Windows's.
func Decode(text []byte) string {
	if text = bytes.TrimRight(text, "\x00"); !utf8.Valid(text) {
		text, _ = charmap.Windows1252.NewDecoder().Bytes(text) // it replaces what it does not know
	}
	return string(text)
}

// FromResources returns the datasets among Photoshop's resources, or nil.
func FromResources(data []byte) []byte {
	// A resource has a mark, an ID, a name of even length with its count, and a length.
	for len(data) >= 12 {
		start := 6 + (int(data[6])+2)&^1 + 4
		if start > len(data) {
			break
		}
		end := int(min(uint64(start)+uint64(binary.BigEndian.Uint32(data[start-4:])), uint64(len(data))))
		if string(data[:6]) == resourceMark+resourceID {
			return data[start:end]
		}
		data = data[min(end+end%2, len(data)):]
	}
	return nil
}

// AsResource returns datasets as a Photoshop resource.
func AsResource(data []byte) []byte {
	head := binary.BigEndian.AppendUint32([]byte(resourceMark+resourceID+"\x00\x00"), uint32(len(data)))
	return slices.Concat(head, data, make([]byte, len(data)%2))
}
