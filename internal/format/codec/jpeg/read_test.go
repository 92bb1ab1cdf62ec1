package jpeg

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"image/color"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
)

func TestPixelsAreLibjpegs(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	sums, err := os.ReadFile("testdata/pixels.sha256")
	codectest.Must(t, err)
	for line := range strings.Lines(string(sums)) {
		want, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		t.Run(name, func(t *testing.T) {
			if got := fmt.Sprintf("%x", sha256.Sum256(decoded(t, stock(t, name)).Pix)); got != want {
				t.Errorf("the pixels have the sum %s, want %s", got, want)
			}
		})
	}
}

func TestColorMatrix(t *testing.T) {
	for i := range 16 * 16 * 16 {
		y, cb, cr := byte(i%16*17), byte(i/16%16*17), byte(i/256*17)
		var got, want [3]byte
		fromYCbCr(got[:], samples{{y}, {cb}, {cr}})
		want[0], want[1], want[2] = color.YCbCrToRGB(y, cb, cr) // which does not round to nearest
		for c := range got {
			if max(got[c], want[c])-min(got[c], want[c]) > 1 {
				t.Fatalf("YCbCr %d %d %d gives %v, want %v", y, cb, cr, got, want)
			}
		}
	}
}

func TestEvidenceForColors(t *testing.T) {
	rgb, ycc, cmyk := stock(t, "rgb"), stock(t, "baseline"), stock(t, "cmyk")
	adobe := func(transform byte) []byte {
		return marked(markerAdobe, append([]byte("Adobe\x00\x64\x00\x00\x00\x00"), transform)...)
	}
	codectest.Reads(t, Open, without(rgb, markerAdobe), decoded(t, rgb)) // by the components' names
	codectest.Reads(t, Open, without(ycc, markerJFIF), decoded(t, ycc))
	codectest.Reads(t, Open, inserted(ycc, adobe(0)), decoded(t, ycc)) // JFIF outranks Adobe
	codectest.Reads(t, Open, inserted(without(ycc, markerJFIF), adobe(1)), decoded(t, ycc))
	codectest.Reads(t, Open, without(cmyk, markerAdobe), decoded(t, cmyk))
}

func TestHarmlessOddities(t *testing.T) {
	for _, name := range []string{"baseline", "restarts", "progressive-restarts"} {
		file := stock(t, name)
		data, end := file[:len(file)-2], file[len(file)-2:]
		for oddity, odd := range map[string][]byte{
			"no end marker":      data,
			"half an end":        file[:len(file)-1],
			"trailing data":      slices.Concat(file, []byte("\xff\xd8\xff\xc0 and so on")),
			"padding":            slices.Concat(data, make([]byte, 3*bufferSize), end),
			"fill":               slices.Concat(data, []byte{0xff, 0xff}, end),
			"fill at restarts":   bytes.ReplaceAll(file, []byte{0xff, markerRestart}, []byte{0xff, 0xff, markerRestart}),
			"a last restart":     slices.Concat(data, []byte{0xff, markerRestart + 5}, end),
			"junk in header":     inserted(file, marked(0xfe), []byte("junk\xff\x00\xff\xff")),
			"an empty segment":   inserted(file, []byte{0xff, 0xe5, 0, 0}),
			"a table never used": inserted(file, marked(markerHuffman, append([]byte{0x13, 3}, make([]byte, 15+3)...)...)),
		} {
			t.Run(name+"/"+oddity, func(t *testing.T) { codectest.Reads(t, Open, odd, decoded(t, file)) })
		}
	}
}

func TestMotionJPEGHasTheStandardTables(t *testing.T) {
	file := stock(t, "baseline")
	codectest.Reads(t, Open, without(file, markerHuffman), decoded(t, file))
	for class, specs := range standardHuffman {
		for slot, spec := range specs {
			if !bytes.Contains(file, slices.Concat([]byte{byte(class<<4 | slot)}, spec.counts[:], spec.symbols)) {
				t.Errorf("table %d of class %d is not the one that libjpeg wrote", slot, class)
			}
		}
	}
}

func TestEveryTruncationIsNamed(t *testing.T) {
	for _, name := range []string{"baseline", "restarts", "separate-scans", "progressive-restarts"} {
		file := stock(t, name)
		for n := range len(file) - 2 {
			if _, err := codectest.Decode(t, Open, file[:n]); !errors.Is(err, codec.ErrCorrupt) || !strings.Contains(err.Error(), "truncated") {
				t.Fatalf("%d of the %d bytes of %s: got %v", n, len(file), name, err)
			}
		}
	}
}

// Large pictures are shared among cores, all of which must stop at a fault.
func TestDamage(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	banded, _ := encode(t, drawn(900, 600, 3), codec.Options{Quality: 75})
	for _, file := range [][]byte{banded, stock(t, "progressive-large"), stock(t, "baseline")} {
		cut := len(file) - 100
		codectest.Refuses(t, Open, file[:cut], codec.ErrCorrupt, "truncated")
		codectest.Refuses(t, Open, append(file[:cut:cut], 0xff, markerEnd), codec.ErrCorrupt, "truncated")
		codectest.Refuses(t, Open, append(file[:cut:cut], make([]byte, 1<<16)...), codec.ErrCorrupt, "")
		codectest.Refuses(t, Open, slices.Concat(file[:cut], bytes.Repeat([]byte{0xff, 0}, 8), file[cut:]), codec.ErrCorrupt, "JPEG data")
	}
	for _, file := range [][]byte{banded, stock(t, "progressive-restarts")} {
		swapped := bytes.Replace(file, []byte{0xff, markerRestart + 1}, []byte{0xff, markerRestart + 2}, 1)
		codectest.Refuses(t, Open, swapped, codec.ErrCorrupt, "restart marker")
	}
}

func TestRefusals(t *testing.T) {
	whole := scanOf(1, 0, 63, 0, 0x2b) // a block of zeros
	for cause, frame := range map[string][]byte{
		"12-bit":       frameHeader(0xc1, 12, 8, 8, 0x11),
		"lossless":     frameHeader(0xc3, 8, 8, 8, 0x11),
		"hierarchical": frameHeader(0xc5, 8, 8, 8, 0x11),
		"arithmetic":   frameHeader(0xc9, 8, 8, 8, 0x11),
		"JPEG-LS":      frameHeader(markerJPEGLS, 8, 8, 8, 0x11),
		"2 components": frameHeader(0xc0, 8, 8, 8, 0x11, 0x11),
		"5 components": frameHeader(0xc0, 8, 8, 8, 0x11, 0x11, 0x11, 0x11, 0x11),
		"DNL":          frameHeader(0xc0, 8, 8, 0, 0x11),
		"fractional":   frameHeader(0xc0, 8, 8, 8, 0x31, 0x21, 0x11),
	} {
		codectest.Refuses(t, Open, assembled(frame, whole), codec.ErrUnsupported, cause)
	}
	grey, progressive := frameHeader(0xc0, 8, 8, 8, 0x11), frameHeader(0xc2, 8, 8, 8, 0x11)
	for cause, file := range map[string][]byte{
		"no picture":              assembled(),
		"no data for component 2": assembled(frameHeader(0xc0, 8, 8, 8, 0x11, 0x11, 0x11), whole),
		"cannot hold":             assembled(frameHeader(0xc2, 8, 30000, 30000, 0x11), whole),
		"component 7":             assembled(grey, scanOf(7, 0, 63, 0, 0x2b)),
		"quantisation table 0":    without(assembled(grey, whole), markerQuantizers),
		"Huffman table 2":         assembled(grey, marked(markerScan, 1, 1, 2, 0, 63, 0)),
		"table is malformed":      assembled(marked(markerHuffman, append([]byte{0, 3}, make([]byte, 15+3)...)...), grey, whole),
		"scan header":             assembled(progressive, whole),
		"repeat or skip":          assembled(progressive, scanOf(1, 0, 0, 2, 0x3f), scanOf(1, 0, 0, 0x10, 0x7f)),
		"more coefficients":       assembled(progressive, scanOf(1, 0, 0, 0, 0x3f), scanOf(1, 1, 1, 0, 0xcf)), // a run of 1, then a value
		"past its last block":     assembled(grey, scanOf(1, 0, 63, 0, 0x29, 0x55)),
		"a code that":             assembled(grey, scanOf(1, 0, 63, 0, 0xff, 0, 0xff, 0, 0x2b, 0x2b, 0x2b)),
	} {
		codectest.Refuses(t, Open, file, codec.ErrCorrupt, cause)
	}
	codectest.Refuses(t, Open, assembled(frameHeader(0xc0, 8, 40000, 40000, 0x11), whole), codec.ErrLimit, "limit")

	scans := [][]byte{progressive, scanOf(1, 0, 0, 0, 0x3f)}
	for k := range byte(63) {
		for _, bits := range []byte{0x04, 0x43, 0x32, 0x21, 0x10} {
			scans = append(scans, scanOf(1, k+1, k+1, bits, 0xaf))
		}
	}
	decoded(t, assembled(scans[:1+maxScans]...))
	codectest.Refuses(t, Open, assembled(scans...), codec.ErrLimit, "256 scans")
}

func TestCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, name := range []string{"baseline", "restarts", "progressive-large"} {
		page, err := codectest.Page(Open, stock(t, name))
		codectest.Must(t, err)
		if err := page.Decode(ctx, codectest.Noise(page.Shape)); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// abbreviated moves a file's quantisers into a stream of their own, as TIFF does.
func abbreviated(file []byte) (tables, data []byte) {
	from, _ := find(file, markerQuantizers)
	to, _ := find(file, markerBaseline)
	return slices.Concat(file[:2], file[from:to], []byte{0xff, markerEnd}), without(file, markerQuantizers)
}

func TestDecodeBlock(t *testing.T) {
	for name, colors := range map[string]Colors{"baseline": FromYCbCr, "restarts": FromYCbCr, "rgb": AsStored, "grey": AsStored} {
		whole := decoded(t, stock(t, name))
		tables, data := abbreviated(stock(t, name))
		for height := 1; height <= whole.Height; height++ {
			shape := whole.Shape
			shape.Width, shape.Height = height+2, height
			got, want := codectest.Noise(shape), codectest.Noise(shape)
			for y := range height {
				copy(want.Pix[y*want.RowBytes():][:want.RowBytes()], whole.Pix[y*whole.RowBytes():])
			}
			codectest.Must(t, DecodeBlock(t.Context(), tables, data, colors, got))
			codectest.Equal(t, got, want)
		}
	}
	inks, want := drawn(37, 35, 4), decoded(t, stock(t, "cmyk"))
	codectest.Must(t, DecodeBlock(t.Context(), nil, stock(t, "cmyk"), AsStored, inks))
	for i, level := range want.Pix {
		if pixel := inks.Pix[i/3*4:]; (int(pixel[i%3])*int(pixel[3])+127)/255 != int(level) {
			t.Fatalf("the inks %v do not give the level %d", pixel[:4], level)
		}
	}
	for _, dst := range []*imageops.Image{drawn(38, 35, 3), drawn(37, 36, 3), drawn(37, 35, 1)} {
		if err := DecodeBlock(t.Context(), nil, stock(t, "rgb"), AsStored, dst); !errors.Is(err, codec.ErrCorrupt) {
			t.Errorf("into %v: got %v", dst.Shape, err)
		}
	}
}

func FuzzOpen(f *testing.F) {
	labelled, _ := encode(f, drawn(3, 2, 1), codec.Options{Quality: 90, Metadata: codec.Metadata{Exif: codectest.Exif(6), ICC: []byte("profile")}})
	codectest.Fuzz(f, Open, inserted(labelled, pictureIndex(1)),
		stock(f, "mixed"), stock(f, "narrow"), stock(f, "ycck"), stock(f, "separate-scans"), stock(f, "progressive-restarts"))
}

func FuzzDecodeBlock(f *testing.F) {
	tables, data := abbreviated(stock(f, "restarts"))
	f.Add(tables, data)
	f.Fuzz(func(t *testing.T, tables, data []byte) {
		if err := DecodeBlock(t.Context(), tables, data, FromYCbCr, drawn(20, 17, 3)); err != nil && !codectest.Typed(err) {
			t.Fatalf("the error has no kind: %v", err)
		}
	})
}
