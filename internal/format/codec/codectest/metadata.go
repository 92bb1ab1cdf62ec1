package codectest

import (
	"encoding/binary"
	"slices"
)

// XMP returns a packet with one description, in which the usual prefixes are declared.
func XMP(attributes, elements string) []byte {
	return []byte(`<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:exif="http://ns.adobe.com/exif/1.0/"
xmlns:tiff="http://ns.adobe.com/tiff/1.0/" xmlns:GPano="http://ns.google.com/photos/1.0/panorama/"
xmlns:GCamera="http://ns.google.com/photos/1.0/camera/" xmlns:other="http://example.com/other/" ` +
		attributes + ">" + elements + "</rdf:Description></rdf:RDF></x:xmpmeta>")
}

// Dataset returns a dataset of IPTC's application record.
func Dataset(number byte, value string) []byte {
	return append(binary.BigEndian.AppendUint16([]byte{0x1c, 2, number}, uint16(len(value))), value...)
}

// PressLight is the light of a colour that [PressProfile] gives for its opposite ink and for black.
func PressLight(ink, black float64) float64 { return 1 - 0.7*ink - 0.3*black }

// PressProfile returns a CMYK profile whose table has only its corners.
func PressProfile() []byte {
	be := binary.BigEndian
	table := append([]byte("mft2\x00\x00\x00\x00\x04\x03\x02\x00"), make([]byte, 36)...)
	table[13], table[29], table[45] = 1, 1, 1 // the unit matrix
	straight := []byte{0, 0, 0xff, 0xff}
	table = slices.Concat(table, []byte{0, 2, 0, 2}, slices.Repeat(straight, 4))
	for corner := range 16 {
		for _, row := range [3][3]float64{{0.4361, 0.3851, 0.1431}, {0.2225, 0.7169, 0.0606}, {0.0139, 0.0971, 0.7141}} { // sRGB to XYZ under D50
			sum := 0.0
			for i, weight := range row {
				sum += weight * PressLight(float64(corner>>(3-i)&1), float64(corner&1))
			}
			table = be.AppendUint16(table, uint16(sum*0x8000+0.5))
		}
	}
	table = append(table, slices.Repeat(straight, 3)...)
	header := make([]byte, 128)
	be.PutUint32(header, uint32(144+len(table)))
	copy(header[8:], "\x02\x10\x00\x00prtrCMYKXYZ ")
	copy(header[36:], "acsp")
	copy(header[68:], "\x00\x00\xf6\xd6\x00\x01\x00\x00\x00\x00\xd3\x2d") // D50
	return slices.Concat(header, be.AppendUint32([]byte("\x00\x00\x00\x01A2B0\x00\x00\x00\x90"), uint32(len(table))), table)
}
