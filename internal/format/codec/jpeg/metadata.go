package jpeg

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
	"github.com/clkit-go/clkit/internal/format/codec/iptc"
)

// What the bodies of the application segments begin with.
const (
	jfifPrefix      = "JFIF\x00"
	profilePrefix   = "ICC_PROFILE\x00"
	picturesPrefix  = "MPF\x00"
	adobePrefix     = "Adobe"
	gainMapPrefix   = "urn:iso:std:iso:ts:21496:-1"
	xmpPrefix       = "http://ns.adobe.com/xap/1.0/\x00"
	extensionPrefix = "http://ns.adobe.com/xmp/extension/\x00"
	photoshopPrefix = "Photoshop 3.0\x00"
)

const (
	extensionHeader = 40       // a checksum in hexadecimal, the whole length, and the part's offset
	maxBlock        = 16 << 20 // bounds what many segments add up to
	maxComments     = 64
)

// labels are what the application segments say. A broken one counts as absent.
type labels struct {
	jfif, exif                   []byte   // after their prefixes
	profileParts                 [][]byte // each begins with its number, from 1, and how many there are
	xmp, xmpExtension, resources []byte
	comments                     [][]byte
	index                        []byte // of the pictures in the file
	indexOffset                  uint64
	isoGainMap                   bool
	views                        int
	hasAdobe                     bool
	adobeTransforms              bool // whether Adobe's segment says that colours are luma and chroma
}

// read takes a segment that ends at an offset.
func (l *labels) read(s segment, end uint64) {
	is := func(marker byte, prefix string, least int) bool {
		return s.marker == marker && len(s.body) >= len(prefix)+least && bytes.HasPrefix(s.body, []byte(prefix))
	}
	switch {
	case is(markerJFIF, jfifPrefix, 9) && l.jfif == nil:
		l.jfif = s.body[len(jfifPrefix):]
	case is(markerExif, ifd.ExifPrefix, 1) && l.exif == nil:
		l.exif = s.body[len(ifd.ExifPrefix):]
	case is(markerProfile, profilePrefix, 2) && len(l.profileParts) <= math.MaxUint8:
		l.profileParts = append(l.profileParts, s.body[len(profilePrefix):])
	case is(markerProfile, picturesPrefix, 0):
		l.index = s.body[len(picturesPrefix):]
		l.indexOffset, l.views = end-uint64(len(l.index)), max(l.views, countViews(l.index))
	case is(markerProfile, gainMapPrefix, 0):
		l.isoGainMap = true
	case is(markerExif, xmpPrefix, 1) && len(l.xmp) < maxBlock: // some phones write two
		l.xmp = append(l.xmp, bytes.TrimRight(s.body[len(xmpPrefix):], "\x00")...)
	case is(markerExif, extensionPrefix, extensionHeader) && len(l.xmpExtension) < maxBlock:
		l.xmpExtension = append(l.xmpExtension, s.body[len(extensionPrefix)+extensionHeader:]...)
	case is(markerPhotoshop, photoshopPrefix, 1) && len(l.resources) < maxBlock:
		l.resources = append(l.resources, s.body[len(photoshopPrefix):]...)
	case s.marker == markerComment && len(l.comments) < maxComments:
		l.comments = append(l.comments, s.body)
	case is(markerAdobe, adobePrefix, 7):
		l.hasAdobe, l.adobeTransforms = true, s.body[len(adobePrefix)+6] != 0
	}
}

// countViews returns how many pictures of a multi-picture index are frames in
// their own right (stereo, panorama), rather than previews or gain maps.
func countViews(block []byte) (views int) {
	const tagEntries, entrySize, classMultiFrame = 0xb002, 16, 2
	index, order, err := ifd.Embedded(block)
	if err != nil {
		return 0
	}
	for entries := index.Bytes(tagEntries); len(entries) >= entrySize; entries = entries[entrySize:] {
		if order.Uint32(entries)>>16&0xff == classMultiFrame {
			views++
		}
	}
	return views
}

func (l *labels) orientation() codec.Orientation { return ifd.ExifOrientation(l.exif) }

func (l *labels) metadata() codec.Metadata {
	m := codec.Metadata{ICC: l.profile(), XMP: slices.Concat(l.xmp, l.xmpExtension), IPTC: iptc.FromResources(l.resources)}
	for _, comment := range l.comments {
		// Some cameras keep binary notes there.
		if text := iptc.Decode(comment); text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '\t' }) {
			m.AddText(codec.Comment, text)
		}
	}
	if _, _, err := ifd.Embedded(l.exif); err == nil {
		m.Exif = l.exif
	}
	if l.jfif != nil {
		// JFIF numbers its units as codec does. Square pixels with no unit are its way to say nothing.
		unit, x, y := codec.Unit(l.jfif[2]), binary.BigEndian.Uint16(l.jfif[3:]), binary.BigEndian.Uint16(l.jfif[5:])
		if unit <= codec.Centimetre && x != 0 && y != 0 && (unit != codec.NoUnit || x != y) {
			m.Unit, m.XResolution, m.YResolution = unit, float64(x), float64(y)
		}
	}
	return m
}

// profile joins the parts of the colour profile, if each of them is there once.
func (l *labels) profile() (whole []byte) {
	parts := slices.SortedFunc(slices.Values(l.profileParts), func(a, b []byte) int { return int(a[0]) - int(b[0]) })
	for i, part := range parts {
		if int(part[0]) != i+1 || int(part[1]) != len(parts) {
			return nil
		}
		whole = append(whole, part[2:]...)
	}
	return whole
}

// appendMetadata adds the application segments and the comment to a file.
func appendMetadata(file []byte, m codec.Metadata, warn func(string)) []byte {
	unit, x, y := density(m)
	file = appendSegment(file, markerJFIF, append([]byte(jfifPrefix), 1, 1, byte(unit), byte(x>>8), byte(x), byte(y>>8), byte(y), 0, 0))
	tooLarge := func(what string, size, most int) bool {
		if size > most {
			warn(fmt.Sprintf("JPEG holds %d bytes of %s, and the image has %d: it is left out (PNG and TIFF keep it)", most, what, size))
		}
		return size > most
	}
	if len(m.Exif) > 0 && !tooLarge("Exif", len(m.Exif), maxBody-len(ifd.ExifPrefix)) {
		file = appendSegment(file, markerExif, append([]byte(ifd.ExifPrefix), m.Exif...))
	}
	if len(m.XMP) > 0 && !tooLarge("XMP", len(m.XMP), maxBody-len(xmpPrefix)) {
		file = appendSegment(file, markerExif, append([]byte(xmpPrefix), m.XMP...))
	}
	const partSize = maxBody - len(profilePrefix) - 2
	if !tooLarge("colour profile", len(m.ICC), math.MaxUint8*partSize) {
		parts := slices.Collect(slices.Chunk(m.ICC, partSize))
		for i, part := range parts {
			file = appendSegment(file, markerProfile, slices.Concat([]byte(profilePrefix), []byte{byte(i + 1), byte(len(parts))}, part))
		}
	}
	if len(m.IPTC) > 0 {
		for part := range slices.Chunk(iptc.AsResource(m.IPTC), maxBody-len(photoshopPrefix)) {
			file = appendSegment(file, markerPhotoshop, append([]byte(photoshopPrefix), part...))
		}
	}
	if comment := m.Text[codec.Comment]; comment != "" && !tooLarge("comment", len(comment), maxBody) {
		file = appendSegment(file, markerComment, []byte(comment))
	}
	return file
}

// density returns the resolution in the whole numbers of 16 bits that JFIF has.
// Of one that they cannot hold, it keeps the proportions of the pixels.
func density(m codec.Metadata) (unit codec.Unit, x, y uint16) {
	best := math.Inf(1)
	unit, x, y = codec.NoUnit, 1, 1
	try := func(u codec.Unit, scale float64) {
		across, down := m.XResolution*scale, m.YResolution*scale
		miss := max(math.Abs(math.Round(across)/across-1), math.Abs(math.Round(down)/down-1))
		if min(across, down) >= 1 && max(across, down) <= math.MaxUint16 && miss < best-1e-9 {
			best, unit, x, y = miss, u, uint16(math.Round(across)), uint16(math.Round(down))
		}
	}
	if m.Unit != codec.NoUnit {
		try(m.Unit, 1)
	}
	if m.Unit == codec.Centimetre {
		try(codec.Inch, 2.54) // 300 to the inch is 118.11 to the centimetre
	}
	if m.Unit == codec.Inch && math.IsInf(best, 1) {
		try(codec.Centimetre, 1/2.54)
	}
	if math.IsInf(best, 1) && m.XResolution != m.YResolution {
		try(codec.NoUnit, 1)
		try(codec.NoUnit, 10000/max(m.XResolution, m.YResolution))
	}
	return unit, x, y
}
