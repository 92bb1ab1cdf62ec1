package png

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
)

func encodeWith(t testing.TB, img *imageops.Image, options codec.Options) []byte {
	t.Helper()
	var out bytes.Buffer
	codectest.Must(t, Encode(t.Context(), &out, img, options))
	return out.Bytes()
}

// photo returns waves of colour under grain.
func photo(width, height, channels int) *imageops.Image {
	img := codectest.Noise(imageops.Shape{Width: width, Height: height, Channels: channels, Depth: imageops.Uint8})
	for i, noise := range img.Pix {
		x, y := i/channels%width, i/channels/width
		img.Pix[i] = byte(120+100*math.Sin(float64(x)/70+float64(y*(1+i%channels))/90)) + noise%4 + noise>>6
	}
	return img
}

func TestEveryPlanRoundTrips(t *testing.T) {
	b := new(band)
	for _, shape := range codectest.Shapes(19, 7, imageops.Uint8, imageops.Uint16) {
		b.img, b.bottom = codectest.Noise(shape), shape.Height
		colorType := [...]byte{1: typeGrey, 2: typeGreyAlpha, 3: typeRGB, 4: typeRGBA}[shape.Channels]
		for f := range filterByRow + 1 {
			b.deflated = nil
			b.try(plan{f, literalLevel})
			file := build(header(19, 7, byte(8*shape.Depth.Size()), colorType), rawChunk("IDAT", zipped(b.filtered)...))
			agrees(t, file)
			codectest.Reads(t, Open, file, b.img)
		}
	}
}

// Counts that fall by half would give codes past the limit, and runs of the rarest fill whole words.
func TestSkewedLiterals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{1, 7, 8, 9, 30_000, literalBlockBytes + 3} {
		row := make([]byte, size)
		for i := range row {
			if row[i] = byte(random.ExpFloat64() * 1.4); i%10_000 < 40 {
				row[i] = byte(random.Uint32())
			}
		}
		row = append([]byte{0}, row...)
		var sum adler
		sum.add(row)
		stream := append(appendLiterals([]byte{0x78, 0x01}, row), 0x03, 0x00)
		stream = binary.BigEndian.AppendUint32(stream, sum.value())
		file := build(header(uint32(size), 1, 8, typeGrey), rawChunk("IDAT", stream...))
		agrees(t, file)
		codectest.Reads(t, Open, file, codectest.Row(t, 1, row[1:]...))
	}
}

func TestBestIsSmaller(t *testing.T) {
	img := photo(200, 150, 3)
	copy(img.Pix[len(img.Pix)/2:], bytes.Repeat(img.Pix[:img.RowBytes()], 20))
	fast, best := encode(t, img), encodeWith(t, img, codec.Options{Compression: codec.Best})
	codectest.Reads(t, Open, best, img)
	if len(best) >= len(fast) {
		t.Errorf("best took %d bytes, and fast %d", len(best), len(fast))
	}
}

func TestBytesDependOnNeitherCoresNorEarlierCalls(t *testing.T) {
	img := photo(1500, 1000, 3)
	for i := len(img.Pix) / 3; i < len(img.Pix); i++ {
		img.Pix[i] &= 0xe0 // so that these bands search for repeats
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	want := encode(t, img)
	runtime.GOMAXPROCS(5)
	if !bytes.Equal(encode(t, img), want) {
		t.Error("the files differ")
	}
}

type fullDisk struct{ room int }

func (d *fullDisk) Write(p []byte) (int, error) {
	if d.room -= len(p); d.room < 0 {
		return 0, io.ErrShortWrite
	}
	return len(p), nil
}

func TestAFailedWriteIsReported(t *testing.T) {
	img, options := photo(3, 3, 1), codec.Options{Metadata: someMetadata}
	for room := range encodeWith(t, img, options) {
		if err := Encode(t.Context(), &fullDisk{room}, img, options); !errors.Is(err, io.ErrShortWrite) {
			t.Fatalf("with room for %d bytes: got the error %v", room, err)
		}
	}
}

func BenchmarkEncode(b *testing.B) {
	for _, channels := range []int{1, 3} {
		img := photo(4000, 1000, channels)
		for effort, name := range []string{codec.Fast: "fast", codec.Best: "best"} {
			b.Run(fmt.Sprintf("%s/channels=%d", name, channels), func(b *testing.B) {
				b.SetBytes(int64(len(img.Pix)))
				b.ReportAllocs()
				for b.Loop() {
					codectest.Must(b, Encode(b.Context(), io.Discard, img, codec.Options{Compression: codec.Compression(effort)}))
				}
			})
		}
	}
}

func BenchmarkDecode(b *testing.B) {
	img := photo(4000, 1000, 3)
	whole := &band{img: img, bottom: img.Height}
	for f, name := range []string{"none", "sub", "up", "average", "paeth"} {
		b.Run(name, func(b *testing.B) {
			whole.try(plan{filter(f), literalLevel})
			page, err := codectest.Page(Open, build(header(4000, 1000, 8, typeRGB), rawChunk("IDAT", zipped(whole.filtered)...)))
			codectest.Must(b, err)
			dst := codectest.Noise(img.Shape)
			b.SetBytes(int64(len(dst.Pix)))
			b.ReportAllocs()
			for b.Loop() {
				codectest.Must(b, page.Decode(b.Context(), dst))
			}
		})
	}
}
