// Package sniff tells an image file's format by its first bytes.
package sniff

import (
	"strings"

	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/bmp"
	"github.com/clkit-go/clkit/internal/format/codec/npy"
	"github.com/clkit-go/clkit/internal/format/codec/png"
	"github.com/clkit-go/clkit/internal/format/codec/webp"
)

// A kind is a format, and the ways its files can begin. In those, ? stands for any byte.
type kind struct {
	name       string
	signatures []string
}

// Known lists the formats, for a refusal.
const Known = "the formats are PNG, JPEG, TIFF, WebP, BMP, GIF, PNM, PFM, NPY and, for reading only, HEIC and AVIF"

var formats = []kind{
	{"PNG", []string{png.Signature}},
	{"JPEG", []string{"\xff\xd8\xff"}},
	{"TIFF", []string{"II*\x00", "MM\x00*", "II+\x00", "MM\x00+"}},
	{"WebP", []string{webp.Signature}},
	{"BMP", []string{bmp.Signature}},
	{"GIF", []string{"GIF87a", "GIF89a"}},
	{"PNM", []string{"P1", "P2", "P3", "P4", "P5", "P6", "P7"}},
	{"PFM", []string{"Pf", "PF"}},
	{"NPY", []string{npy.Signature}},
	{"HEIF", []string{"????ftyphei", "????ftypmif"}},
	{"AVIF", []string{"????ftypavif"}},
}

// otherFormats are not read, and are told so that a refusal can name them.
var otherFormats = []kind{
	{"animated AVIF", []string{"????ftypavis"}},
	{"animated HEIF", []string{"????ftyphev", "????ftypmsf1"}},
	{"JPEG 2000", []string{"????jP  ", "\xff\x4f\xff\x51"}},
	{"JPEG XL", []string{"????JXL ", "\xff\x0a"}},
	{"OpenEXR", []string{"\x76\x2f\x31\x01"}},
	{"Photoshop", []string{"8BPS"}},
	{"PDF", []string{"%PDF"}},
}

// Length is how many bytes [Format] looks at.
const Length = 12

// Format returns the name of the format whose signature the file begins with.
func Format(source *codec.Source) (string, error) {
	var buffer [Length]byte
	n, _ := source.ReadAt(buffer[:], 0) // the source keeps any error but the file's end
	start := string(buffer[:n])
	if n == 0 {
		return "", codec.Corrupt("the file is empty")
	}
	for _, format := range formats {
		for _, signature := range format.signatures {
			if matches(start, signature) {
				return format.name, nil
			}
			if n < len(signature) && strings.Trim(signature[:n], "?") != "" && matches(start, signature[:n]) {
				return "", codec.ErrTruncated
			}
		}
	}
	if matches(start, "?PNG") || matches(start, "\x89???\r\n\x1a\n") {
		return "", codec.Corrupt("the PNG signature is damaged, as by a transfer in text mode")
	}
	for _, format := range otherFormats {
		for _, signature := range format.signatures {
			if matches(start, signature) {
				return "", codec.Unsupported("%s files (%s)", format.name, Known)
			}
		}
	}
	return "", codec.Unsupported("the content is in no known image format (%s)", Known)
}

func matches(start, signature string) bool {
	for i := range len(signature) {
		if i >= len(start) || signature[i] != '?' && signature[i] != start[i] {
			return false
		}
	}
	return true
}
