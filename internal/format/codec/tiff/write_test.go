package tiff

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/tiff"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
)

func writeStack(t testing.TB, options codec.Options, images ...*imageops.Image) []byte {
	return writeLimited(t, 1<<32-1, options, images...)
}

func writeLimited(t testing.TB, classicLimit uint64, options codec.Options, images ...*imageops.Image) []byte {
	var shapes []imageops.Shape
	for _, img := range images {
		shapes = append(shapes, img.Shape)
	}
	var file bytes.Buffer
	stack := NewStackWriter(&file, shapes)
	stack.classicLimit = classicLimit
	for _, img := range images {
		codectest.Must(t, stack.Add(t.Context(), img, options))
	}
	codectest.Must(t, stack.Close())
	return file.Bytes()
}

func fullMetadata() codec.Metadata {
	exif := ifd.Tree{
		ifd.Text(271, "Maker"),
		{Tag: ifd.TagExif, Sub: ifd.Tree{ifd.Fraction(33434, 0.004), {Tag: ifd.TagInterop, Sub: ifd.Tree{ifd.Text(1, "R98")}}}},
		{Tag: ifd.TagGPS, Sub: ifd.Tree{ifd.Integers(30, ifd.Short, 1)}},
	}
	return codec.Metadata{
		ICC: []byte("an odd length"), Exif: exif.Block(binary.NativeEndian), Description: "0.5 µm",
		XResolution: 300.5, YResolution: 1.0 / 3, Unit: codec.Centimetre,
	}
}

func TestStacksRoundTrip(t *testing.T) {
	var images []*imageops.Image
	for _, shape := range slices.Concat(codectest.Shapes(1, 1, allDepths...), codectest.Shapes(301, 223, allDepths...)) {
		images = append(images, codectest.Noise(shape))
	}
	for _, compression := range []codec.Compression{codec.Fast, codec.Best} {
		for limit, version := range map[uint64]uint16{1<<32 - 1: 42, 1 << 20: 43} {
			file := writeLimited(t, limit, codec.Options{Compression: compression, Metadata: fullMetadata()}, images...)
			pages, err := readAll(t, file)
			if got := binary.NativeEndian.Uint16(file[2:]); err != nil || got != version || len(pages) != len(images) {
				t.Fatalf("version %d, want %d; %d pages and the error %v", got, version, len(pages), err)
			}
			for i, page := range pages {
				codectest.Equal(t, page.img, images[i])
				if !reflect.DeepEqual(page.metadata, fullMetadata()) {
					t.Fatalf("page %d has the metadata %+v", i, page.metadata)
				}
			}
		}
	}
}

func TestAnotherReaderAgrees(t *testing.T) {
	for _, shape := range codectest.Shapes(601, 150, imageops.Uint8, imageops.Uint16) {
		for _, compression := range []codec.Compression{codec.Fast, codec.Best} {
			if shape.Channels == 2 {
				continue // x/image/tiff reads neither this nor floats
			}
			img := codectest.Noise(shape)
			var file bytes.Buffer
			codectest.Must(t, Encode(t.Context(), &file, img, codec.Options{Compression: compression, Warn: func(string) {}}))
			other, err := tiff.Decode(&file)
			codectest.Must(t, err)
			for i := 0; i < shape.Width*shape.Height; i += 7 {
				x, y := i%shape.Width, i/shape.Width
				if got, want := img.ColorModel().Convert(other.At(x, y)), img.At(x, y); got != want {
					t.Fatalf("%v: x/image/tiff reads %v at (%d, %d), want %v", shape, got, x, y, want)
				}
			}
		}
	}
}

func TestPlanesAreContiguousForImageJ(t *testing.T) {
	file := writeStack(t, codec.Options{}, codectest.Row(t, 1, []byte("abc")...), codectest.Row(t, 1, []byte("def")...), codectest.Row(t, 1, []byte("ghi")...))
	first, _, err := ifd.Embedded(file)
	codectest.Must(t, err)
	if got := file[first.Uint(tagStripOffsets, 0):][:9]; string(got) != "abcdefghi" || first.Next%2 != 0 {
		t.Errorf("the first strip begins %q, and the next directory is at %d", got, first.Next)
	}
}

func TestBigTIFFPastFourGigabytes(t *testing.T) {
	img := codectest.Noise(imageops.Shape{Width: 1024, Height: 1024, Channels: 1, Depth: imageops.Uint8})
	for pages, version := range map[int]uint16{4000: 42, 4096: 43} {
		var head bytes.Buffer
		codectest.Must(t, NewStackWriter(&head, slices.Repeat([]imageops.Shape{img.Shape}, pages)).Add(t.Context(), img, codec.Options{}))
		if got := binary.NativeEndian.Uint16(head.Bytes()[2:]); got != version {
			t.Errorf("%d pages of a megabyte get version %d, want %d", pages, got, version)
		}
	}
}

func TestExifFromOtherFormats(t *testing.T) {
	want, _, err := ifd.Parse(fullMetadata().Exif)
	codectest.Must(t, err)
	exif, _ := want.Get(ifd.TagExif)
	exif.Sub = exif.Sub.With(ifd.Entry{Tag: tagMakerNote, Type: ifd.Undefined, Data: []byte("full of offsets")})
	given := append(want.With(exif), ifd.Integers(274, ifd.Short, 6), ifd.Integers(tagWidth, ifd.Long, 99), ifd.Text(tagDescription, "caption"))
	for warning, c := range map[string]struct{ given, want codec.Metadata }{
		"maker note": {codec.Metadata{Exif: given.Block(binary.BigEndian)}, codec.Metadata{Exif: fullMetadata().Exif, Description: "caption"}},
		"broken":     {codec.Metadata{Exif: []byte("MM")}, codec.Metadata{}},
	} {
		var warned string
		img := codectest.Row[uint8](t, 1, 1, 2)
		pages, err := readAll(t, writeStack(t, codec.Options{Metadata: c.given, Warn: func(text string) { warned += text }}, img))
		codectest.Must(t, err)
		codectest.Equal(t, pages[0].img, img)
		if !reflect.DeepEqual(pages[0].metadata, c.want) || !strings.Contains(warned, warning) {
			t.Errorf("got %+v and the warning %q, want %+v and %q", pages[0].metadata, warned, c.want, warning)
		}
	}
}

func TestBrokenMetadataLeavesThePixels(t *testing.T) {
	file := classic(oneRow(2, 8, tags{ifd.TagExif: {1 << 30}, ifd.TagGPS: {0}, tagXResolution: {0}, tagYResolution: {72}}, "ab"))
	if pages, err := readAll(t, file); err != nil || !reflect.DeepEqual(pages[0].metadata, codec.Metadata{}) {
		t.Errorf("got %+v and the error %v", pages, err)
	}
}

func TestStackWriterErrors(t *testing.T) {
	img, options := codectest.Row[uint8](t, 1, 1, 2), codec.Options{}
	fails := func(err error, cause string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got the error %v, want %q", err, cause)
		}
	}
	two := []imageops.Shape{img.Shape, img.Shape}
	fails(NewStackWriter(io.Discard, nil).Close(), "needs a page")

	stack := NewStackWriter(io.Discard, two)
	fails(stack.Add(t.Context(), codectest.Row[uint8](t, 1, 1), options), "announced")
	codectest.Must(t, stack.Add(t.Context(), img, options))
	fails(stack.Close(), "only 1 of its 2")

	stack = NewStackWriter(io.Discard, two[:1])
	codectest.Must(t, stack.Add(t.Context(), img, options))
	fails(stack.Add(t.Context(), img, options), "already")

	stack = NewStackWriter(io.Discard, two)
	codectest.Must(t, stack.Add(t.Context(), img, options))
	stack.classicLimit = 1000
	codectest.Must(t, stack.Add(t.Context(), img, codec.Options{Metadata: codec.Metadata{ICC: make([]byte, 1000)}}))
	fails(stack.Close(), "limit")

	_, closed := io.Pipe()
	codectest.Must(t, closed.Close())
	stack = NewStackWriter(closed, two)
	fails(stack.Add(t.Context(), img, options), "closed pipe")
	fails(stack.Close(), "closed pipe")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Encode(ctx, io.Discard, img, options); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancelling", err)
	}
}
