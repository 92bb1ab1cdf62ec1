package jpeg

import (
	"bytes"
	"encoding/binary"
	"os"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
)

// stock returns one of the files that testdata/make.py had libjpeg write.
func stock(t testing.TB, name string) []byte {
	t.Helper()
	file, err := os.ReadFile("testdata/" + name + ".jpg")
	codectest.Must(t, err)
	return file
}

func decoded(t testing.TB, file []byte) *imageops.Image {
	t.Helper()
	img, err := codectest.Decode(t, Open, file)
	codectest.Must(t, err)
	return img
}

func encode(t testing.TB, img *imageops.Image, options codec.Options) (file []byte, warnings []string) {
	t.Helper()
	var out bytes.Buffer
	options.Warn = func(s string) { warnings = append(warnings, s) }
	codectest.Must(t, Encode(t.Context(), &out, img, options))
	return out.Bytes(), warnings
}

// drawn returns slopes of different steepness in each channel, with a little noise.
func drawn(width, height, channels int) *imageops.Image {
	img := codectest.Noise(imageops.Shape{Width: width, Height: height, Channels: channels, Depth: imageops.Uint8})
	for i := range img.Pix {
		x, y, c := i/channels%width, i/channels/width, i%channels
		phase := (x*(c+1) + y*(3-c)) / 2 % 480
		img.Pix[i] = img.Pix[i]/32 + byte(min(phase, 480-phase))
	}
	return img
}

func marked(marker byte, body ...byte) []byte { return appendSegment(nil, marker, body) }

// inserted returns file with segments put right after its start.
func inserted(file []byte, segments ...[]byte) []byte {
	return slices.Concat(file[:2], slices.Concat(segments...), file[2:])
}

// find returns where the first segment with this marker begins and ends.
func find(file []byte, marker byte) (from, to int) {
	from = bytes.Index(file, []byte{0xff, marker})
	return from, from + 2 + int(binary.BigEndian.Uint16(file[from+2:]))
}

// without returns file less all segments with this marker.
func without(file []byte, marker byte) []byte {
	for bytes.Contains(file, []byte{0xff, marker}) {
		from, to := find(file, marker)
		file = slices.Concat(file[:from], file[to:])
	}
	return file
}

// frameHeader returns one with a component for each of the sampling factors.
func frameHeader(marker, bits byte, width, height uint16, factors ...byte) []byte {
	body := binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16([]byte{bits}, height), width)
	body = append(body, byte(len(factors)))
	for i, factor := range factors {
		body = append(body, byte(i+1), factor, 0)
	}
	return marked(marker, body...)
}

// scanOf returns a scan of one component, which uses the standard Huffman tables.
func scanOf(name, first, last, bits byte, data ...byte) []byte {
	return append(marked(markerScan, 1, name, 0, first, last, bits), data...)
}

// assembled returns a file of these segments, after a quantiser whose steps are 1.
func assembled(segments ...[]byte) []byte {
	steps := marked(markerQuantizers, append([]byte{0}, bytes.Repeat([]byte{1}, 64)...)...)
	return slices.Concat([]byte{0xff, markerStart}, steps, slices.Concat(segments...), []byte{0xff, markerEnd})
}
