package png

import (
	"bytes"
	"compress/zlib"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/adler32"
	"hash/crc32"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/testing/testenv"
)

func zipped(data []byte) []byte {
	var out bytes.Buffer
	w, _ := zlib.NewWriterLevel(&out, zlib.BestSpeed)
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}

// randomFile returns a file whose rows are noise under filters picked at random.
func randomFile(random *rand.Rand, width, height int, bits, colorType, interlace byte, keyed bool) []byte {
	samples := colorTypes[colorType].samples
	noise := func(n int) []byte {
		data := make([]byte, n)
		for i := range data {
			if !keyed || colorType == typePalette || random.IntN(8) == 0 { // so that the key, 0, comes up
				data[i] = byte(random.Uint32())
			}
		}
		return data
	}
	grids := [][4]int{{0, 0, 1, 1}}
	if interlace == 1 {
		grids = [][4]int{{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4}, {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}}
	}
	var rows []byte
	for _, grid := range grids {
		for y := grid[1]; y < height && grid[0] < width; y += grid[3] {
			pixels := 1 + (width-1-grid[0])/grid[2]
			rows = append(append(rows, byte(random.IntN(5))), noise((pixels*samples*int(bits)+7)/8)...)
		}
	}
	head := header(uint32(width), uint32(height), bits, colorType)[8:21]
	head[12] = interlace
	chunks, key := [][]byte{rawChunk("IHDR", head...)}, make([]byte, 2*samples)
	if colorType == typePalette {
		chunks, key = append(chunks, rawChunk("PLTE", noise(3<<bits)...)), noise(1<<bits/2)
	}
	if keyed {
		chunks = append(chunks, rawChunk("tRNS", key...))
	}
	stream := zipped(rows)
	for part := range slices.Chunk(stream, 1+random.IntN(len(stream))) {
		chunks = append(chunks, rawChunk("IDAT", part...), rawChunk("IDAT"))
	}
	return build(chunks...)
}

// agrees fails the test unless image/png finds the same colours in file.
func agrees(t *testing.T, file []byte) {
	t.Helper()
	got, err := codectest.Decode(t, Open, file)
	codectest.Must(t, err)
	standard, err := png.Decode(bytes.NewReader(file))
	codectest.Must(t, err)
	for i := range got.Width * got.Height {
		x, y := i%got.Width, i/got.Width
		if want := got.ColorModel().Convert(standard.At(x, y)); got.At(x, y) != want {
			t.Fatalf("%v: got %v at (%d, %d), and image/png %v", got.Shape, got.At(x, y), x, y, want)
		}
	}
}

func TestEveryKindAgreesWithTheStandardLibrary(t *testing.T) {
	for colorType, kind := range colorTypes {
		for _, bits := range kind.depths {
			t.Run(fmt.Sprintf("type %d with %d bits", colorType, bits), func(t *testing.T) {
				random := rand.New(rand.NewPCG(uint64(colorType), uint64(bits)))
				for _, size := range [][2]int{{1, 1}, {1, 40}, {2, 3}, {5, 9}, {37, 23}, {8209, 2}} {
					for variant := range byte(4) {
						keyed := variant >= 2 && colorType < typeGreyAlpha
						agrees(t, randomFile(random, size[0], size[1], bits, colorType, variant%2, keyed))
					}
				}
			})
		}
	}
}

func TestPNGSuite(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testenv.Corpus(t, "pngsuite"), "*.png"))
	if len(paths) < 175 {
		t.Fatalf("the corpus has %d of PngSuite's 175 files", len(paths))
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			file, err := os.ReadFile(path)
			codectest.Must(t, err)
			switch {
			case !bytes.HasPrefix(file, []byte(Signature)):
				t.Skip("package imageio checks the signature")
			case strings.HasPrefix(filepath.Base(path), "x"):
				codectest.Refuses(t, Open, file, codec.ErrCorrupt, "")
			default:
				agrees(t, file)
			}
		})
	}
}

func TestPaethForEveryNeighbourhood(t *testing.T) {
	table := paeth()
	distance := func(a, b int) int { return max(a-b, b-a) }
	for i := range 1 << 24 {
		left, above, corner := i&255, i>>8&255, i>>16
		guess, want := left+above-corner, left
		if distance(above, guess) < distance(want, guess) {
			want = above
		}
		if distance(corner, guess) < distance(want, guess) {
			want = corner
		}
		if got := table.predict(byte(left), byte(above), byte(corner)); int(got) != want {
			t.Fatalf("left %d, above %d, corner %d: got %d, want %d", left, above, corner, got, want)
		}
	}
}

func TestAdler(t *testing.T) {
	noise := codectest.Noise(imageops.Shape{Width: 3 << 20, Height: 1, Channels: 1, Depth: imageops.Uint8}).Pix
	for _, data := range [][]byte{noise, bytes.Repeat([]byte{255}, len(noise))} {
		for _, n := range []int{0, 1, laneBytes - 1, laneBytes, 1000, len(data)} {
			var sum adler
			sum.add(data[:n/3])
			sum.add(data[n/3 : n])
			if got, want := sum.value(), adler32.Checksum(data[:n]); got != want {
				t.Errorf("%d bytes: got %#x, want %#x", n, got, want)
			}
		}
	}
}

func TestTruncationAtEveryLength(t *testing.T) {
	file := randomFile(rand.New(rand.NewPCG(1, 2)), 9, 9, 8, typePalette, 1, true)
	for length := range file {
		if _, err := codectest.Decode(t, Open, file[:length]); !errors.Is(err, codec.ErrTruncated) {
			t.Fatalf("%d of %d bytes: got the error %v", length, len(file), err)
		}
	}
	stream := zipped([]byte("\x00abcabc\x01abcdef"))
	for length := 1; length < len(stream); length++ {
		codectest.Refuses(t, Open, build(header(6, 2, 8, typeGrey), rawChunk("IDAT", stream[:length]...)), codec.ErrCorrupt, "truncated")
	}
}

func TestEveryChangedByteIsNoticed(t *testing.T) {
	file := build(header(2, 2, 8, typePalette), rawChunk("PLTE", 1, 2, 3, 4, 5, 6), rawChunk("tRNS", 9), data("\x00\x01", "\x01\x00"))
	name := bytes.Index(file, []byte("tRNS"))
	for i := len(Signature); i < len(file); i++ {
		if i >= name && i < name+4 {
			continue // it becomes a chunk that is unknown, and may be ignored
		}
		file[i] ^= 4
		if _, err := codectest.Decode(t, Open, file); !codectest.Typed(err) {
			t.Errorf("byte %d: got the error %v", i, err)
		}
		file[i] ^= 4
	}
}

func TestBrokenPixelData(t *testing.T) {
	wrongSum := zipped([]byte("\x00a\x00b"))
	wrongSum[len(wrongSum)-1]++
	for cause, stream := range map[string][]byte{
		"pixel data is wrong": wrongSum,
		"no filter 5":         zipped([]byte("\x00a\x05b")),
		"truncated":           zipped([]byte("\x00a")),
		"zlib header":         []byte("\x78\x20abcd"),
		"reserved type":       []byte("\x78\x01\x07"),
	} {
		codectest.Refuses(t, Open, build(header(1, 2, 8, typeGrey), rawChunk("IDAT", stream...)), codec.ErrCorrupt, cause)
	}
	codectest.Refuses(t, Open, build(header(1, 1, 8, typePalette), data("a")), codec.ErrCorrupt, "no palette")
}

func TestHarmlessFaultsAreAccepted(t *testing.T) {
	head, want := header(1, 1, 8, typeGrey), codectest.Row[uint8](t, 1, 'a')
	for name, file := range map[string][]byte{
		"a row too many":   build(head, data("a", "b")),
		"bytes after IEND": append(build(head, data("a")), "more"...),
		"a late key":       build(head, data("a"), rawChunk("tRNS", 0, 'a')),
		"a short key":      build(head, rawChunk("tRNS", 'a'), data("a")),
		"text among data":  build(head, rawChunk("IDAT"), rawChunk("tEXt", 'x'), data("a")),
	} {
		t.Run(name, func(t *testing.T) { codectest.Reads(t, Open, file, want) })
	}
}

func TestNoSpareCopyOfAnyShape(t *testing.T) {
	const pixels = 1 << 22
	for _, width := range []int{1, 1 << 11, pixels} {
		rows := make([]byte, pixels/width*(1+3*width))
		page, err := codectest.Page(Open, build(header(uint32(width), uint32(pixels/width), 8, typeRGB),
			rawChunk("tRNS", 0, 0, 0, 0, 0, 0), rawChunk("IDAT", zipped(rows)...)))
		codectest.Must(t, err)
		dst := codectest.Noise(page.Shape)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		codectest.Must(t, page.Decode(t.Context(), dst))
		runtime.ReadMemStats(&after)
		if spent := int(after.TotalAlloc - before.TotalAlloc); spent >= 3*pixels || slices.Max(dst.Pix) != 0 {
			t.Errorf("%v took %d bytes, and its largest sample is %d", page.Shape, spent, slices.Max(dst.Pix))
		}
	}
}

func TestCancelledDecoding(t *testing.T) {
	page, err := codectest.Page(Open, build(header(1, 1, 8, typeGrey), data("a")))
	codectest.Must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := page.Decode(ctx, codectest.Noise(page.Shape)); !errors.Is(err, context.Canceled) {
		t.Errorf("got the error %v", err)
	}
}

// FuzzPastTheChecksums repairs each chunk's checksum, so that changes reach what lies behind it.
func FuzzPastTheChecksums(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 2))
	codectest.Fuzz(f, func(source *codec.Source) (codec.File, error) {
		file := make([]byte, 1<<16)
		n, _ := source.ReadAt(file, 0)
		for at := len(Signature); at+12 <= n; {
			end := at + 8 + int(binary.BigEndian.Uint32(file[at:]))
			if end+4 <= n {
				binary.BigEndian.PutUint32(file[end:], crc32.ChecksumIEEE(file[at+4:end]))
			}
			at = end + 4
		}
		return Open(codec.NewSource(bytes.NewReader(file[:n])))
	},
		randomFile(random, 9, 5, 2, typePalette, 1, true),
		randomFile(random, 7, 6, 16, typeRGB, 0, true),
		randomFile(random, 20, 9, 8, typeGrey, 1, true),
		encodeWith(f, codectest.Row[uint8](f, 1, 1, 2), codec.Options{Metadata: someMetadata}))
}
