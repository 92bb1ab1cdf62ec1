package bmp

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
)

// build returns a file with h's first h.Size bytes for a header, then a table of colours or masks, then data.
func build(h info, table, data string) []byte {
	if h.Size == 0 {
		h.Size = infoBytes
	}
	header, _ := binary.Append(nil, binary.LittleEndian, h)
	if header = header[:max(h.Size, shortOS2Bytes)]; h.Size == coreBytes {
		header = slices.Concat(header[:6], header[8:10], header[12:])
	}
	start := binary.LittleEndian.AppendUint32([]byte("BM\x00\x00\x00\x00\x00\x00\x00\x00"), fileHeaderBytes+h.Size+uint32(len(table)))
	return slices.Concat(start, header, []byte(table+data))
}

// colors has the entries (1, 2, 3), (4, 5, 6) and (7, 8, 9).
const colors = "\x03\x02\x01\x00\x06\x05\x04\x00\x09\x08\x07\x00"

type example struct {
	file []byte
	want *imageops.Image
}

func examples(t testing.TB) map[string]example {
	indexed := func(height int, indices ...byte) *imageops.Image {
		var pixels []byte
		for _, i := range indices {
			pixels = append(pixels, 3*i+1, 3*i+2, 3*i+3)
		}
		return codectest.Rows(t, height, 3, pixels...)
	}
	return map[string]example{
		"1 bit":    {build(info{Width: 3, Height: 2, Bits: 1}, colors[:8], "\xa0...\x40..."), indexed(2, 0, 1, 0, 1, 0, 1)},
		"2 bits":   {build(info{Width: 3, Height: 1, Bits: 2}, colors, "\x90..."), indexed(1, 2, 1, 0)},
		"4 bits":   {build(info{Width: 3, Height: 1, Bits: 4, Colors: 3}, colors, "\x21\x20.."), indexed(1, 2, 1, 2)},
		"top-down": {build(info{Width: 1, Height: -2, Bits: 8}, colors, "\x01...\x02..."), indexed(2, 1, 2)},
		"OS/2":     {build(info{Size: coreBytes, Width: 2, Height: 1, Bits: 8}, colors[:3]+colors[4:7], "\x01\x00.."), indexed(1, 1, 0)},
		"OS/2 2":   {build(info{Size: shortOS2Bytes, Width: 1, Height: 1, Bits: 8}, colors, "\x02..."), indexed(1, 2)},
		"runs of 8": {build(info{Width: 4, Height: 3, Bits: 8, Compression: runs8}, colors, "\x01\x02\x00\x03\x01\x02\x01."+"\x00\x00\x00\x02\x02\x01\x02\x01\x00\x01"),
			indexed(3, 0, 0, 1, 1, 0, 0, 0, 0, 2, 1, 2, 1)},
		"runs of 4":     {build(info{Width: 7, Height: 1, Bits: 4, Compression: runs4}, colors, "\x03\x12\x00\x05\x20\x12\x10.\x00\x01"), indexed(1, 1, 2, 1, 2, 0, 1, 2)},
		"555":           {build(info{Width: 2, Height: 1, Bits: 16}, "", "\x00\xfc\x1f\x02"), codectest.Row[uint8](t, 3, 255, 0, 0, 0, 131, 255)},
		"565":           {build(info{Width: 1, Height: 1, Bits: 16, Compression: bitFields}, "\x00\xf8\x00\x00\xe0\x07\x00\x00\x1f\x00\x00\x00", "\xe0\x07.."), codectest.Row[uint8](t, 3, 0, 255, 0)},
		"4444":          {build(info{Size: v4Bytes, Width: 1, Height: 1, Bits: 16, Compression: bitFields, Masks: [4]uint32{0xf, 0xf0, 0xf00, 0xf000}}, "", "\x21\x43.."), codectest.Row[uint8](t, 4, 0x11, 0x22, 0x33, 0x44)},
		"10 bits":       {build(info{Size: 56, Width: 1, Height: 1, Bits: 32, Compression: bitFields, Masks: [4]uint32{0x3ff << 20, 0x3ff << 10, 0x3ff, 3 << 30}}, "", "\x01\x00\xf0\x7f"), codectest.Row[uint16](t, 4, 65535, 0, 64, 21845)},
		"padded":        {build(info{Width: 2, Height: 1, Bits: 32}, "", "\x03\x02\x01\x00\x06\x05\x04\x00"), indexed(1, 0, 1)},
		"OpenCV's BGRA": {build(info{Width: 2, Height: 1, Bits: 32}, "", "\x03\x02\x01\x00\x06\x05\x04\x80"), codectest.Row[uint8](t, 4, 1, 2, 3, 0, 4, 5, 6, 128)},
	}
}

func TestReadsEachKind(t *testing.T) {
	for name, c := range examples(t) {
		t.Run(name, func(t *testing.T) {
			codectest.Reads(t, Open, c.file, c.want)
			codectest.RefusesEveryCut(t, Open, c.file)
		})
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		h     info
		data  string
		kind  error
		cause string
	}{
		{info{Width: 1, Height: 1, Compression: 4}, "", codec.ErrUnsupported, "JPEG"},
		{info{Size: os2Bytes, Width: 1, Height: 1, Bits: 1, Compression: 3}, "", codec.ErrUnsupported, "Huffman"},
		{info{Width: 1, Height: 1, Bits: 64}, "", codec.ErrUnsupported, "64 bits"},
		{info{Width: 1, Height: 1, Bits: 7}, "", codec.ErrCorrupt, "7 bits"},
		{info{Size: 41}, "", codec.ErrCorrupt, "41 bytes"},
		{info{Width: -1, Height: 1, Bits: 8}, "", codec.ErrCorrupt, "width of -1"},
		{info{Width: 1, Height: -1 << 31, Bits: 8}, "", codec.ErrLimit, "limit"},
		{info{Width: 20000, Height: 20000, Bits: 24}, "", codec.ErrCorrupt, "truncated"},
		{info{Width: 20000, Height: 20000, Bits: 8, Compression: runs8}, "\x00\x01", codec.ErrCorrupt, "truncated"},
		{info{Width: 4, Height: 1, Bits: 8, Compression: runs8}, "\x05\x01\x00\x01", codec.ErrCorrupt, "outside"},
		{info{Width: 4, Height: 1, Bits: 8, Compression: runs8}, "\x00\x00\x01\x01\x00\x01", codec.ErrCorrupt, "outside"},
		{info{Size: v4Bytes, Width: 1, Height: 1, Bits: 16, Compression: bitFields, Masks: [4]uint32{5}}, "....", codec.ErrCorrupt, "mask 0x5"},
	} {
		codectest.Refuses(t, Open, build(c.h, colors, c.data), c.kind, c.cause)
	}
}

func TestRoundTrips(t *testing.T) {
	for width := 1; width <= 4; width++ {
		for _, channels := range []int{3, 4} {
			img := codectest.Noise(imageops.Shape{Width: width, Height: 3, Channels: channels, Depth: imageops.Uint8})
			codectest.Reads(t, Open, codectest.Writes(t, Encode, img, codec.Options{}), img)
		}
	}
	codectest.Reads(t, Open, codectest.Writes(t, Encode, codectest.Row[uint16](t, 1, 0x1280, 0xffff), codec.Options{}, "rounded"),
		codectest.Row[uint8](t, 3, 0x12, 0x12, 0x12, 255, 255, 255))
	codectest.Reads(t, Open, codectest.Writes(t, Encode, codectest.Row[uint8](t, 2, 7, 0), codec.Options{}), codectest.Row[uint8](t, 4, 7, 7, 7, 0))
}

func TestMetadata(t *testing.T) {
	h := info{Size: v5Bytes, Width: 1, Height: 1, Bits: 24, XPerMetre: 10000, YPerMetre: 5000}
	h.ColorSpace, h.ProfileAt, h.ProfileLength = embeddedProfile, v5Bytes+4, 7
	page, err := codectest.Page(Open, build(h, "", "bgr.profile"))
	if m := page.Metadata; string(m.ICC) != "profile" || m.XResolution != 100 || m.YResolution != 50 || m.Unit != codec.Centimetre {
		t.Errorf("got %+v (%v), want the profile, and 100×50 to the centimetre", m, err)
	}
}

func TestFourGigabytesAreRefused(t *testing.T) {
	img := &imageops.Image{Shape: imageops.Shape{Width: 1 << 15, Height: 1 << 15, Channels: 4, Depth: imageops.Uint8}}
	if err := Encode(t.Context(), io.Discard, img, codec.Options{}); !errors.Is(err, codec.ErrLimit) {
		t.Errorf("got %v, want ErrLimit", err)
	}
}

func FuzzOpen(f *testing.F) {
	for _, c := range examples(f) {
		f.Add(c.file)
	}
	codectest.Fuzz(f, Open)
}
