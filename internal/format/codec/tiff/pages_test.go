package tiff

import (
	"bytes"
	"encoding/binary"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
)

type decodedPage struct {
	img      *imageops.Image
	metadata codec.Metadata
}

func readAll(t testing.TB, file []byte) ([]decodedPage, error) {
	return readPages(t, codec.NewSource(bytes.NewReader(file)))
}

func readPages(t testing.TB, source *codec.Source) (pages []decodedPage, err error) {
	file, err := Open(source)
	if err != nil {
		return nil, err
	}
	for i := range file.Pages {
		page, err := file.Page(i)
		if err != nil {
			return pages, err
		}
		codectest.Must(t, page.Shape.Check())
		img := codectest.Noise(page.Orientation.Shape(page.Shape))
		if err := page.DecodeUpright(t.Context(), img); err != nil {
			return pages, err
		}
		pages = append(pages, decodedPage{img, page.Metadata})
	}
	return pages, nil
}

// holds fails the test unless the samples of the file's pages, joined with "|", are want.
func holds(t *testing.T, file []byte, want string) {
	t.Helper()
	pages, err := readAll(t, file)
	var got []string
	for _, page := range pages {
		got = append(got, string(page.img.Pix))
	}
	if err != nil || strings.Join(got, "|") != want {
		t.Errorf("got %q and the error %v, want %q", got, err, want)
	}
}

func described(text string) tags {
	var letters []uint32
	for _, letter := range text {
		letters = append(letters, uint32(letter))
	}
	return tags{tagDescription: letters}
}

// oneDirectory returns a directory for 2×1 pixels, followed by data.
func oneDirectory(data string, more ...ifd.Entry) []byte {
	const start = 2048
	fields := ifd.Tree{
		ifd.Integers(tagWidth, ifd.Short, 2), ifd.Integers(tagHeight, ifd.Short, 1), ifd.Integers(tagBitsPerSample, ifd.Short, 8),
		ifd.Integers(tagStripOffsets, ifd.Long, start), ifd.Integers(tagStripByteCounts, ifd.Long, 2),
	}
	head := append(fields, more...).Block(binary.BigEndian)
	return slices.Concat(head, make([]byte, start-len(head)), []byte(data))
}

func TestPages(t *testing.T) {
	page, wider := oneRow(2, 8, nil, "ab"), oneRow(3, 8, tags{tagSubfileType: {2}}, "cde")
	thumbnail, oldThumbnail := oneRow(1, 8, tags{tagSubfileType: {subfileReduced}}, "t"), oneRow(1, 8, tags{tagOldSubfileType: {2}}, "o")
	mask := oneRow(2, 1, tags{tagSubfileType: {subfileMask}, tagPhotometric: {4}}, "\x80")
	holds(t, classic(thumbnail, page, mask, oldThumbnail, wider, thumbnail), "a\xff\x00\x00|cde") // the mask is alpha
	holds(t, classic(thumbnail), "t")

	loop := classic(page, page)
	copy(loop[len(loop)-4:], loop[4:8])
	codectest.Refuses(t, Open, loop, codec.ErrCorrupt, "loop")
	// Two tables of 100 empty fields, which begin two bytes apart.
	overlapping := append([]byte("II*\x00\x08\x00\x00\x00\x64\x00\x64\x00"), make([]byte, 1300)...)
	overlapping[8+2+100*12] = 10
	codectest.Refuses(t, Open, overlapping, codec.ErrCorrupt, "overlap")
	raw := oneRow(1, 8, tags{tagSubfileType: {subfileReduced}, tagSubDirectories: {8}}, "t")
	codectest.Refuses(t, Open, classic(raw), codec.ErrUnsupported, "camera raw")
}

// runFields are the ways in which one directory says that it stands for three pages.
var runFields = []ifd.Entry{
	ifd.Text(tagDescription, "ImageJ=1.54f\nimages=3\nslices=3\n"),
	ifd.Text(tagDescription, `{"shape": [3, 1, 2], "truncated": true}`),
	{Tag: tagMetaMorphPlanes, Type: ifd.Rational, Data: make([]byte, 3*8)},
}

func TestStacksWithOneDirectory(t *testing.T) {
	for _, field := range runFields {
		holds(t, oneDirectory("abcdef", field), "ab|cd|ef")
		codectest.Refuses(t, Open, oneDirectory("abcde", field), codec.ErrCorrupt, "truncated")
	}
	endless := ifd.Text(tagDescription, "ImageJ=1\nimages=99999999999999999999999\n")
	codectest.Refuses(t, Open, oneDirectory("abcdef", endless), codec.ErrCorrupt, "truncated")
	packed := ifd.Integers(tagCompression, ifd.Short, compressionPackBits)
	codectest.Refuses(t, Open, oneDirectory("abcdef", runFields[2], packed), codec.ErrUnsupported, "MetaMorph STK stack of 3")
	nih := ifd.Integers(tagNIHHeader, ifd.Short, slices.Repeat([]int{3}, 256)...)
	codectest.Refuses(t, Open, oneDirectory("abcdef", nih), codec.ErrUnsupported, "NIH Image stack of 3")

	// Without "truncated", a shape that is too large was only carried over from another file.
	holds(t, oneDirectory("ab", ifd.Text(tagDescription, `{"shape": [1, 2, 3]}`)), "ab")
	// A page that libtiff copied out of a stack has its directory after it.
	holds(t, classic(oneRow(2, 8, described("ImageJ=1.54\nimages=3\n"), "ab")), "ab")
}

func TestSeveralRuns(t *testing.T) {
	run := described(`{"truncated": true, "shape": [2, 1, 2]}`)
	at := func(offset uint32, more tags) testPage {
		return oneRow(2, 8, tags{tagStripOffsets: {offset}}.with(more), "..")
	}
	file := classic(at(1000, run), at(1004, nil), at(1006, run))
	holds(t, slices.Concat(file, make([]byte, 1000-len(file)), []byte("abcdefghij")), "ab|cd|ef|gh|ij")
}

// A hugeFile is its head, and then bytes that tell in which gigabyte they lie.
type hugeFile []byte

func (f hugeFile) ReadAt(p []byte, offset int64) (int, error) {
	for i := range p {
		if p[i] = byte((offset + int64(i)) >> 30); offset+int64(i) < int64(len(f)) {
			p[i] = f[offset+int64(i)]
		}
	}
	return len(p), nil
}

func TestImageJPastFourGigabytes(t *testing.T) {
	head := oneDirectory("", ifd.Text(tagDescription, "ImageJ=1.54\nimages=3000000000\n"))
	file, err := Open(codec.NewSource(io.NewSectionReader(hugeFile(head), 0, 6<<30)))
	codectest.Must(t, err)
	page, err := file.Page(file.Pages - 1)
	codectest.Must(t, err)
	got := codectest.Noise(page.Shape)
	codectest.Must(t, page.Decode(t.Context(), got))
	codectest.Equal(t, got, codectest.Row[uint8](t, 1, 5, 5))
}

func TestImageJColorTables(t *testing.T) {
	green, scattered := make([]uint32, 3*256), make([]uint32, 3*256)
	for i := range uint32(256) {
		green[256+i], scattered[256+i] = i<<8, i%2*0xff00
	}
	page := func(table []uint32, text string) testPage {
		return oneRow(1, 8, described(text).with(tags{tagPhotometric: {paletted}, tagColorMap: table}), "a")
	}
	holds(t, classic(page(green, "ImageJ=1.54\n")), "a")
	holds(t, classic(page(green, "no program")), "\x00a\x00")
	holds(t, classic(page(scattered, "ImageJ=1.54\n")), "\x00\xff\x00")
	holds(t, classic(page(scattered, "ImageJ=1.54\nimages=2\n"), page(scattered, "")), "a|a")
}

func TestManyPagesTakeLittleMemory(t *testing.T) {
	const pages = 20_000
	img := codectest.Row[uint8](t, 1, 7)
	source := codec.NewSource(bytes.NewReader(writeStack(t, codec.Options{}, slices.Repeat([]*imageops.Image{img}, pages)...)))
	live := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	before := live()
	file, err := Open(source)
	codectest.Must(t, err)
	if each := (live() - before) / pages; file.Pages != pages || each > 32 {
		t.Errorf("%d pages keep %d bytes each", file.Pages, each)
	}
	_, err = file.Page(pages - 1)
	codectest.Must(t, err)
}
