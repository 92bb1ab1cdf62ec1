package imageio

import (
	"github.com/clkit-go/clkit/internal/codec"
)

// otherFormats tells by their first bytes the formats that are not read, so
// that a refusal can name them. In a signature, ? stands for any byte.
var otherFormats = []struct {
	name       string
	signatures []string
}{
	{"AVIF", []string{"????ftypavi"}},
	{"HEIF", []string{"????ftyphei", "????ftypmif1"}},
	{"JPEG 2000", []string{"????jP  ", "\xff\x4f\xff\x51"}},
	{"JPEG XL", []string{"????JXL ", "\xff\x0a"}},
	{"OpenEXR", []string{"\x76\x2f\x31\x01"}},
	{"Photoshop", []string{"8BPS"}},
	{"PDF", []string{"%PDF"}},
}

// sniff returns the format whose signature the file begins with.
func sniff(source *codec.Source) (Format, error) {
	var buffer [12]byte
	n, _ := source.ReadAt(buffer[:], 0) // the source keeps any error but the file's end
	start := string(buffer[:n])
	if n == 0 {
		return 0, codec.Corrupt("the file is empty")
	}
	for f, format := range formats {
		for _, signature := range format.signatures {
			if matches(start, signature) {
				return Format(f), nil
			}
			if n < len(signature) && matches(start, signature[:n]) {
				return 0, codec.ErrTruncated
			}
		}
	}
	if matches(start, "?PNG") || matches(start, "\x89???\r\n\x1a\n") {
		return 0, codec.Corrupt("the PNG signature is damaged, as by a transfer in text mode")
	}
	for _, format := range otherFormats {
		for _, signature := range format.signatures {
			if matches(start, signature) {
				return 0, codec.Unsupported("%s files (%s)", format.name, knownFormats)
			}
		}
	}
	return 0, codec.Unsupported("the content is in no known image format (%s)", knownFormats)
}

func matches(start, signature string) bool {
	for i := range len(signature) {
		if i >= len(start) || signature[i] != '?' && signature[i] != start[i] {
			return false
		}
	}
	return true
}
