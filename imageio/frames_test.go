package imageio_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
)

var rowFormats = []imageio.Format{imageio.PNG, imageio.JPEG, imageio.BMP, imageio.GIF, imageio.PNM, imageio.PFM, imageio.NPY}

// frameOf returns a file of noise, which its width tells from the others.
func frameOf(t testing.TB, format imageio.Format, width int) []byte {
	var file bytes.Buffer
	img := codectest.Noise(imageops.Shape{Width: width, Height: 9, Channels: 3, Depth: imageops.Uint8})
	codectest.Must(t, imageio.Encode(t.Context(), &file, img, format))
	return file.Bytes()
}

// decodeFrames reads all the pages, the last first.
func decodeFrames(t testing.TB, r io.Reader) ([]*imageops.Image, error) {
	stack, err := imageio.NewReader(r, imageio.WithMaxPixels(1<<16))
	if err != nil {
		return nil, err
	}
	pages := make([]*imageops.Image, stack.Pages())
	for i := range slices.Backward(pages) {
		page, err := stack.Page(i)
		if err == nil {
			pages[i], err = page.Decode(t.Context())
		}
		if err != nil {
			return nil, fmt.Errorf("frame %d: %w", i+1, err)
		}
	}
	return pages, nil
}

// wantFrames checks that file, from a disk and from a pipe, has the pictures that the frames have alone.
func wantFrames(t *testing.T, file []byte, frames ...[]byte) {
	t.Helper()
	for _, r := range []io.Reader{bytes.NewReader(file), bytes.NewBuffer(file), iotest.OneByteReader(bytes.NewReader(file))} {
		pages, err := decodeFrames(t, r)
		if err != nil || len(pages) != len(frames) {
			t.Fatalf("got %d pages (%v), want %d", len(pages), err, len(frames))
		}
		for i, frame := range frames {
			want, err := imageio.Decode(t.Context(), bytes.NewReader(frame))
			codectest.Must(t, err)
			codectest.Equal(t, pages[i], want)
		}
	}
}

func TestPicturesInARowAreAStack(t *testing.T) {
	var mixed [][]byte
	for _, format := range rowFormats {
		a, b, c := frameOf(t, format, 5), frameOf(t, format, 70), frameOf(t, format, 7)
		for _, padding := range []string{"", "\r\n", "\x00\x00\x00", "\xff\xff", "\n# a Picture\n"} {
			wantFrames(t, bytes.Join([][]byte{a, b, c, nil}, []byte(padding)), a, b, c)
		}
		for _, trailer := range []string{"\x00\x00\x00\x18ftypmp42" + string(b), "P", "\xff", "Photo by"} {
			wantFrames(t, slices.Concat(a, []byte(trailer)), a)
		}
		if _, err := imageio.Decode(t.Context(), bytes.NewReader(slices.Concat(a, b))); !errors.Is(err, imageio.ErrUnsupported) {
			t.Errorf("two of %v as one picture: %v", format, err)
		}
		for _, length := range []int{2, 11, len(c) / 2, len(c) - 9} {
			_, err := decodeFrames(t, bytes.NewBuffer(slices.Concat(a, b, c[:length])))
			if !errors.Is(err, imageio.ErrCorrupt) || !strings.HasPrefix(err.Error(), "frame 3: ") {
				t.Errorf("%v with %d bytes of its last frame: %v", format, length, err)
			}
		}
		mixed = append(mixed, a)
	}
	wantFrames(t, slices.Concat(mixed...), mixed...)
	wantFrames(t, slices.Concat(mixed[0], []byte("BMW parts")), mixed[0])
	small, large := frameOf(t, imageio.TIFF, 5), frameOf(t, imageio.TIFF, 70)
	wantFrames(t, slices.Concat(small, large, small, mixed[1]), small, large, small)
	wantFrames(t, slices.Concat(small, bytes.Repeat([]byte{1, 0, 0, 0}, 4), large), small, large)
	plain := [][]byte{[]byte("P2 2 1 9 1 # P5\n2\n"), []byte("P1 2 1 01"), []byte("P5 1 1 255\na")}
	wantFrames(t, slices.Concat(plain...), plain...)
}

// withSegment puts an application segment at the start of a JPEG file.
func withSegment(file []byte, marker byte, body []byte) []byte {
	return slices.Concat(binary.BigEndian.AppendUint16([]byte{0xff, 0xd8, 0xff, marker}, uint16(2+len(body))), body, file[2:])
}

// withIndex gives a JPEG file an MPF index of one more picture, which lies that far past its end.
func withIndex(file []byte, gap, length int) []byte {
	body := []byte("MPF\x00MM\x00*\x00\x00\x00\x08\x00\x01\xb0\x02\x00\x07")
	const indexBytes = 58
	for _, word := range []int{32, 26, 0, 0x30000, 0, 0, 0, 0, length, indexBytes + len(file) - 2 + gap, 0} {
		body = binary.BigEndian.AppendUint32(body, uint32(word))
	}
	return withSegment(file, 0xe2, body)
}

func TestWhatBelongsToAJPEGIsNoFrame(t *testing.T) {
	photo, small, next := frameOf(t, imageio.JPEG, 40), frameOf(t, imageio.JPEG, 8), frameOf(t, imageio.JPEG, 30)
	directory := fmt.Appendf(nil, "http://ns.adobe.com/xap/1.0/\x00http://ns.google.com/photos/1.0/container/ <Container:Directory> Item:Length=\"%d\"", len(small))
	for name, file := range map[string][]byte{
		"indexed":          slices.Concat(withIndex(photo, 0, len(small)), small),
		"after padding":    slices.Concat(withIndex(photo, 5, len(small)), make([]byte, 5), small),
		"a wrong offset":   slices.Concat(withIndex(photo, 99, len(small)), small),
		"a wrong length":   slices.Concat(withIndex(photo, 0, 99), small),
		"a lost picture":   withIndex(photo, 99, 99),
		"in a directory":   slices.Concat(withSegment(photo, 0xe1, directory), small),
		"a thumbnail":      withSegment(photo, 0xe1, slices.Concat([]byte("Exif\x00\x00"), small)),
		"no marker to end": photo[:len(photo)-2],
	} {
		t.Run(name, func(t *testing.T) {
			wantFrames(t, file, photo)
			wantFrames(t, slices.Concat(file, file, next), photo, photo, next)
		})
	}
	stale := withIndex(photo, 0, len(small))
	wantFrames(t, slices.Concat(stale, stale), photo, photo)
}

// A camera has a frame only once the one before has been seen.
type camera struct {
	*testing.T
	ready bytes.Buffer
}

func (c *camera) Read(p []byte) (int, error) {
	if c.ready.Len() == 0 {
		c.Error("a frame waits for the next")
	}
	return c.ready.Read(p)
}

func TestFramesDoNotWaitForTheNext(t *testing.T) {
	for _, format := range rowFormats {
		c, width := &camera{T: t}, 5
		c.ready.Write(frameOf(t, format, width))
		for frame, err := range imageio.Frames(c) {
			codectest.Must(t, err)
			if img, err := frame.Decode(t.Context()); err != nil || img.Width != width {
				t.Fatalf("%v, %d wide: %v", format, width, err)
			}
			if width *= 10; width > 5000 {
				break
			}
			c.ready.Write(frameOf(t, format, width))
		}
		if width <= 5000 {
			t.Errorf("%v ends before the frame of width %d", format, width)
		}
	}
}

func FuzzFrames(f *testing.F) {
	for _, format := range append([]imageio.Format{imageio.TIFF}, rowFormats...) {
		f.Add(bytes.Repeat(frameOf(f, format, 5), 2))
	}
	small := frameOf(f, imageio.JPEG, 1)
	f.Add(slices.Concat(withIndex(small, 0, len(small)), small, []byte("P1 1 1 0 #P\nP1 1 1 1")))
	f.Fuzz(func(t *testing.T, file []byte) {
		fromDisk, diskErr := decodeFrames(t, bytes.NewReader(file))
		fromPipe, pipeErr := decodeFrames(t, bytes.NewBuffer(file))
		if diskErr == nil && pipeErr == nil && len(fromDisk) != len(fromPipe) {
			t.Errorf("%d frames from a disk, and %d from a pipe", len(fromDisk), len(fromPipe))
		}
	})
}
