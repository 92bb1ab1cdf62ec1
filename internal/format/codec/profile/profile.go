// Package profile deals with ICC colour profiles: it makes small ones of a matrix and
// a curve, converts CMYK to sRGB through a press's, and samples others for the stage srgb.
package profile

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
)

const (
	headerSize = 128
	entrySize  = 12 // a tag's name, offset and size
)

// The colour spaces, as a header names them.
const (
	RGB  = "RGB "
	Grey = "GRAY"
	CMYK = "CMYK"
)

// Space returns the colours that a profile is for, or "" if it is cut short.
func Space(profile []byte) string {
	if len(profile) < 20 {
		return ""
	}
	return string(profile[16:20])
}

// readTags returns the tags by name, if they all lie within the profile.
func readTags(profile []byte) (map[string][]byte, error) {
	number := func(at uint64) uint64 { return uint64(binary.BigEndian.Uint32(profile[at:])) }
	cutShort, size := errors.New("it is cut short"), uint64(len(profile))
	if size < headerSize+4 {
		return nil, cutShort
	}
	tableEnd := headerSize + 4 + number(headerSize)*entrySize
	if tableEnd > size {
		return nil, cutShort
	}
	tags := map[string][]byte{}
	for at := uint64(headerSize + 4); at < tableEnd; at += entrySize {
		start, end := number(at+4), number(at+4)+number(at+8)
		if end > size {
			return nil, cutShort
		}
		tags[string(profile[at:at+4])] = profile[start:end]
	}
	return tags, nil
}

// Recast returns a profile for grey with the tone curve of one for RGB, or the
// other way round. It returns nil if that curve is sRGB's, which needs no profile.
func Recast(profile []byte) ([]byte, error) {
	tags, err := readTags(profile)
	if err != nil {
		return nil, err
	}
	curve, space := tags["gTRC"], Grey // green makes most of the luminance
	if Space(profile) == Grey {
		curve, space = tags["kTRC"], RGB
	}
	if len(curve) < 12 || string(profile[20:24]) != "XYZ " {
		return nil, errors.New("it has no tone curve")
	}
	if isSRGBCurve(curve) {
		return nil, nil
	}
	return build(space, srgbPrimaries, curve), nil
}

func isSRGBCurve(tag []byte) bool {
	const slack = 0.002
	values := tag[12:]
	if string(tag[:4]) == "para" {
		near := func(i int, want float64) bool {
			return math.Abs(float64(binary.BigEndian.Uint32(values[4*i:]))/65536-want) < slack
		}
		return len(values) >= 20 && near(0, 2.4) && near(1, 1/1.055)
	}
	count := int(binary.BigEndian.Uint32(tag[8:]))
	if count < 2 || count > len(values)/2 {
		return false
	}
	for i := range count {
		if math.Abs(float64(binary.BigEndian.Uint16(values[2*i:]))/65535-srgbCurve(float64(i)/float64(count-1))) > slack {
			return false
		}
	}
	return true
}

// build returns a display's profile, in version 2 unless the curve needs 4.
func build(space string, p primaries, curve []byte) []byte {
	type tag struct {
		name string
		data []byte
	}
	const name = "Matrix and curve"
	description := slices.Concat(words("desc", 0, len(name)+1), []byte(name), make([]byte, 1+78)) // no Unicode or Macintosh text
	version, rights := 0x02100000, append(words("text", 0), "No copyright\x00"...)
	if string(curve[:4]) == "para" {
		version, description, rights = 0x04200000, unicodeTag(name), unicodeTag("No copyright")
	}
	tags := []tag{{"desc", description}, {"cprt", rights}, {"wtpt", xyzTag(d50)}}
	if space == Grey {
		tags = append(tags, tag{"kTRC", curve})
	} else {
		for i, colorant := range p.colorants() {
			tags = append(tags, tag{"rgb"[i:i+1] + "XYZ", xyzTag(colorant)}, tag{"rgb"[i:i+1] + "TRC", curve})
		}
	}
	head := make([]byte, headerSize)
	copy(head[8:], words("", version))
	copy(head[12:], "mntr"+space+"XYZ \x07\xd0\x00\x01\x00\x01\x00\x00\x00\x00\x00\x00acsp") // with a fixed date, so that outputs repeat
	copy(head[68:], xyzTag(d50)[8:])
	head = append(head, words("", len(tags))...)
	var body []byte
	for _, t := range tags {
		head = append(head, words(t.name, headerSize+4+len(tags)*entrySize+len(body), len(t.data))...)
		body = append(append(body, t.data...), make([]byte, -len(t.data)&3)...)
	}
	copy(head, words("", len(head)+len(body)))
	return append(head, body...)
}

// words returns a signature and then numbers of 32 bits.
func words(signature string, numbers ...int) []byte {
	data := []byte(signature)
	for _, n := range numbers {
		data = binary.BigEndian.AppendUint32(data, uint32(n))
	}
	return data
}

func unicodeTag(ascii string) []byte {
	tag := append(words("mluc", 0, 1, 12), words("enUS", 2*len(ascii), 28)...)
	for _, c := range []byte(ascii) {
		tag = append(tag, 0, c)
	}
	return tag
}

func xyzTag(v vector) []byte {
	fixed := func(i int) int { return int(math.Round(v[i] * 65536)) }
	return words("XYZ ", 0, fixed(0), fixed(1), fixed(2))
}
