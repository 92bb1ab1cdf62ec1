// Package bmp reads and writes Windows and OS/2 bitmaps.
package bmp

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/clkit-go/clkit/internal/format/codec"
)

// Signature opens every file.
const Signature = "BM"

// The lengths of the file's header, and of the versions of the one that follows it.
const (
	fileHeaderBytes = 14
	coreBytes       = 12 // OS/2 1.x
	shortOS2Bytes   = 16
	infoBytes       = 40
	os2Bytes        = 64
	v4Bytes         = 108
	v5Bytes         = 124
)

// The compressions.
const (
	plain          = 0
	runs8          = 1
	runs4          = 2
	bitFields      = 3
	alphaBitFields = 6
)

// The colour spaces.
const (
	sRGB            = 's'<<24 | 'R'<<16 | 'G'<<8 | 'B'
	embeddedProfile = 'M'<<24 | 'B'<<16 | 'E'<<8 | 'D'
)

// info is the latest version of the header. Earlier ones are its first bytes.
type info struct {
	Size                             uint32
	Width, Height                    int32 // rows run from the bottom, unless Height is negative
	Planes, Bits                     uint16
	Compression, DataBytes           uint32
	XPerMetre, YPerMetre             int32
	Colors, ImportantColors          uint32
	Masks                            [4]uint32 // red, green, blue, alpha
	ColorSpace                       uint32
	Primaries                        [12]uint32
	Intent, ProfileAt, ProfileLength uint32
	Reserved                         uint32
}

// bgraMasks are the masks of pixels that are the bytes blue, green, red and alpha.
var bgraMasks = [4]uint32{0xff0000, 0xff00, 0xff, 0xff000000}

func readInfo(source *codec.Source) (h info, dataAt uint64, err error) {
	start, err := source.Bytes(0, fileHeaderBytes+4)
	if err != nil {
		return h, 0, err
	}
	size := binary.LittleEndian.Uint32(start[fileHeaderBytes:])
	if !slices.Contains([]uint32{coreBytes, shortOS2Bytes, infoBytes, 52, 56, os2Bytes, v4Bytes, v5Bytes}, size) {
		return h, 0, codec.Corrupt("no kind of BMP has a header of %d bytes", size)
	}
	stored, err := source.Bytes(fileHeaderBytes, uint64(size))
	if err != nil {
		return h, 0, err
	}
	var whole [v5Bytes]byte
	if size == coreBytes { // its sides have 16 bits
		stored = slices.Concat(stored[:6], []byte{0, 0}, stored[6:8], []byte{0, 0}, stored[8:])
	}
	copy(whole[:], stored)
	_, err = binary.Decode(whole[:], binary.LittleEndian, &h)
	return h, uint64(binary.LittleEndian.Uint32(start[10:])), err
}

func (h *info) checkKind() error {
	refused := map[uint32]string{4: "JPEG compression", 5: "PNG compression", 11: "CMYK", 12: "CMYK", 13: "CMYK"}
	if h.Size == os2Bytes {
		refused = map[uint32]string{3: "OS/2's Huffman compression", 4: "OS/2's 24-bit runs"}
	}
	depths := map[uint32][]uint16{plain: {1, 2, 4, 8, 16, 24, 32}, runs8: {8}, runs4: {4}, bitFields: {16, 32}, alphaBitFields: {16, 32}}
	switch {
	case refused[h.Compression] != "":
		return codec.Unsupported("BMP with %s", refused[h.Compression])
	case h.Bits == 64:
		return codec.Unsupported("BMP with 64 bits a pixel")
	case !slices.Contains(depths[h.Compression], h.Bits):
		return codec.Corrupt("no kind of BMP has %d bits a pixel with compression %d", h.Bits, h.Compression)
	}
	return nil
}

// readMasks sets the masks that hold for pixels of more than 8 bits.
func (h *info) readMasks(source *codec.Source) error {
	switch {
	case h.Compression == plain && h.Bits == 16:
		h.Masks = [4]uint32{0x7c00, 0x3e0, 0x1f}
	case h.Compression == plain:
		h.Masks = [4]uint32{bgraMasks[0], bgraMasks[1], bgraMasks[2]}
	case h.Size == infoBytes: // they follow the header
		masks := h.Masks[:3]
		if h.Compression == alphaBitFields {
			masks = h.Masks[:]
		}
		stored, err := source.Bytes(fileHeaderBytes+infoBytes, uint64(4*len(masks)))
		if err != nil {
			return err
		}
		for i := range masks {
			masks[i] = binary.LittleEndian.Uint32(stored[4*i:])
		}
	}
	if h.Masks[0]|h.Masks[1]|h.Masks[2] == 0 {
		return codec.Corrupt("the BMP's colour masks are empty")
	}
	for _, mask := range h.Masks {
		if field := mask >> bits.TrailingZeros32(mask); field&(field+1) != 0 || bits.Len32(mask) > int(h.Bits) {
			return codec.Corrupt("the BMP mask %#x is not one run of a pixel's %d bits", mask, h.Bits)
		}
	}
	return nil
}

// readPalette returns RGB colours. Those that the file leaves out are black, and lie past the slice's length.
func (h *info) readPalette(source *codec.Source, dataAt uint64) ([][3]byte, error) {
	at, entryBytes, count := fileHeaderBytes+uint64(h.Size), uint64(4), uint64(1)<<h.Bits
	if h.Size == coreBytes {
		entryBytes = 3
	}
	if h.Colors != 0 {
		count = min(count, uint64(h.Colors))
	}
	if count = min(count, (dataAt-at)/entryBytes); count == 0 {
		return nil, codec.Corrupt("the BMP has no palette")
	}
	stored, err := source.Bytes(at, count*entryBytes)
	var palette [256][3]byte
	for i := 0; len(stored) > 0; i, stored = i+1, stored[entryBytes:] {
		palette[i] = [3]byte{stored[2], stored[1], stored[0]}
	}
	return palette[:count], err
}

func (h *info) metadata(source *codec.Source) (m codec.Metadata, err error) {
	if h.XPerMetre > 0 && h.YPerMetre > 0 {
		m.XResolution, m.YResolution, m.Unit = float64(h.XPerMetre)/100, float64(h.YPerMetre)/100, codec.Centimetre
	}
	if h.Size == v5Bytes && h.ColorSpace == embeddedProfile && h.ProfileLength > 0 {
		m.ICC, err = source.Bytes(fileHeaderBytes+uint64(h.ProfileAt), uint64(h.ProfileLength))
	}
	return m, err
}

// stride returns the length of a stored row, which is padded to 32 bits.
func (h *info) stride() int { return (int(h.Width)*int(h.Bits) + 31) / 32 * 4 }
