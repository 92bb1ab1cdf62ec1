package npy

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
)

func build(descr, fortran, shape, data string) []byte {
	header := fmt.Sprintf("{'descr': %s, 'fortran_order': %s, 'shape': (%s), }\n", descr, fortran, shape)
	return fmt.Appendf(nil, "%s\x01\x00%c\x00%s%s", Signature, len(header), header, data)
}

func TestEveryTypeThatIsReadBecomesSamples(t *testing.T) {
	for each := range dtype.All {
		if elements[each].load == nil {
			t.Errorf("%v has no way to become samples", each)
		}
	}
}

func TestEachType(t *testing.T) {
	float := func(v float32) *imageops.Image { return codectest.Row(t, 1, v) }
	for descr, c := range map[string]struct {
		data string
		want *imageops.Image
	}{
		"|b1": {"\x01", codectest.Row[uint8](t, 1, 255)},
		"|u1": {"\x01", codectest.Row[uint8](t, 1, 1)},
		">u2": {"\x0f\xff", codectest.Row[uint16](t, 1, 4095)},
		"<u4": {"\x01\x00\x00\x80", codectest.Row[uint32](t, 1, 1<<31+1)},
		">u8": {"\x00\x00\x00\x00\x80\x00\x00\x01", codectest.Row[uint32](t, 1, 1<<31+1)},
		"|i1": {"\xfe", codectest.Row[int16](t, 1, -2)},
		"<i2": {"\xfe\xff", codectest.Row[int16](t, 1, -2)},
		">i4": {"\xff\xff\xff\xfe", codectest.Row[int32](t, 1, -2)},
		"<i8": {"\xfe\xff\xff\xff\xff\xff\xff\xff", codectest.Row[int32](t, 1, -2)},
		">i8": {"\x00\x00\x00\x00\x80\x00\x00\x01", codectest.Row[uint32](t, 1, 1<<31+1)},
		"<f2": {"\x00\x3e", float(1.5)},
		">f4": {"\x3f\xc0\x00\x00", float(1.5)},
		">f8": {"\x3f\xf8\x00\x00\x00\x00\x00\x00", float(1.5)},
	} {
		file := build("'"+descr+"'", "False", "1, 1", c.data)
		codectest.Reads(t, Open, file, c.want)
		codectest.RefusesEveryCut(t, Open, file)
	}
}

func TestAxesInBothOrders(t *testing.T) {
	for _, c := range []struct {
		shape, columnMajor      string
		pages, height, channels int
	}{
		{"2L, 3L", "adbecf", 1, 2, 1},
		{"2, 3, 2", "agciekbhdjfl", 1, 2, 2},
		{"2, 1, 5", "afbgchdiej", 2, 1, 1},
		{"2, 2, 1, 3", "agdjbhekcifl", 2, 2, 3},
	} {
		rowMajor := "abcdefghijkl"[:len(c.columnMajor)]
		for fortran, data := range map[string]string{"False": rowMajor, "True": c.columnMajor} {
			file, err := Open(codec.NewSource(bytes.NewReader(build("'|u1'", fortran, c.shape, data))))
			if err != nil || file.Pages != c.pages {
				t.Fatalf("(%s): got %d pages (%v), want %d", c.shape, file.Pages, err, c.pages)
			}
			for index := range c.pages {
				page, err := file.Page(index)
				codectest.Must(t, err)
				got, size := codectest.Noise(page.Shape), len(data)/c.pages
				codectest.Must(t, page.Decode(t.Context(), got))
				want := codectest.Rows(t, c.height, c.channels, []byte(rowMajor[index*size:][:size])...)
				want.NoAlpha = c.channels == 2
				codectest.Equal(t, got, want)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		descr, shape string
		kind         error
		cause        string
	}{
		{"[('x', '<f8')]", "2, 2", codec.ErrUnsupported, "records"},
		{"'<c8'", "2, 2", codec.ErrUnsupported, "complex"},
		{"'|u1'", "4,", codec.ErrUnsupported, "shape [4]"},
		{"'|u1'", "2, 2, 2, 5", codec.ErrUnsupported, "shape [2 2 2 5]"},
		{"'|u1'", "0, 2", codec.ErrCorrupt, "2×0"},
		{"'|u1'", "20000, 20000", codec.ErrCorrupt, "truncated"},
		{"'|u1'", "40000, 25000", codec.ErrLimit, "limit"},
		{"7", "2, 2", codec.ErrCorrupt, "descr"},
	} {
		codectest.Refuses(t, Open, build(c.descr, "False", c.shape, ""), c.kind, c.cause)
	}
}

func TestValuesPast32BitsAreRefused(t *testing.T) {
	for _, descr := range []string{"'>i8'", "'>u8'", "'>f8'"} {
		for _, fortran := range []string{"False", "True"} {
			file := build(descr, fortran, "2, 1, 1, 1", "\x7f\x00\x00\x00\x00\x00\x00\x00"+"\x00\x00\x00\x00\x00\x00\x00\x00")
			codectest.Refuses(t, Open, file, imageops.ErrRange, "cannot hold")
		}
	}
}

func TestAFourthFloatIsAlphaWithin0And1(t *testing.T) {
	const half, two = "\x38\x00", "\x40\x00"
	data := two + two + two + half + two + two + half + half
	for _, c := range []struct {
		fortran, data string
		alpha         bool
	}{
		{"False", data, true}, {"True", data, true},
		{"False", data[:6] + two + data[8:], false}, {"True", data[:6] + two + data[8:], true},
		{"False", data[:12] + two + half, true}, {"True", data[:12] + two + half, false},
	} {
		page, err := codectest.Page(Open, build("'>f2'", c.fortran, "1, 2, 4", c.data))
		if err != nil || page.Shape.HasAlpha() != c.alpha {
			t.Errorf("%+q gives %v (%v)", c.fortran+c.data, page.Shape, err)
		}
	}
}

func TestRoundTrips(t *testing.T) {
	for _, shape := range codectest.Shapes(3, 5, imageops.Uint8, imageops.Uint16, imageops.Float32, imageops.Int16, imageops.Int32, imageops.Uint32) {
		unsigned := dtype.ForImages[shape.Depth].Class() == dtype.Unsigned
		shape.NoAlpha = shape.Channels == 2 || shape.Channels == 4 && !unsigned
		img := codectest.Noise(shape)
		codectest.Reads(t, Open, codectest.Writes(t, Encode, img, codec.Options{}), img)
	}
}

func FuzzOpen(f *testing.F) {
	codectest.Fuzz(f, Open, build("'>i2'", "True", "2L, 1L, 5L", "abcdefghijklmnopqrst"), build("'<f4'", "False", "1, 1, 3", "abcdefghijkl"))
}
