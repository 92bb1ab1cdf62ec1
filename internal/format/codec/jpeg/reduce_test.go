package jpeg

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
)

func decodeReduced(t testing.TB, file []byte, factor int) (*imageops.Image, error) {
	t.Helper()
	page, err := codectest.Page(Open, file)
	if err != nil {
		return nil, err
	}
	shape := page.Shape
	shape.Width, shape.Height = arith.CeilDiv(shape.Width, factor), arith.CeilDiv(shape.Height, factor)
	img := codectest.Noise(shape)
	return img, page.DecodeReduced(t.Context(), img, factor)
}

func TestReducedTransforms(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var steps quantizer
	for i := range 2000 {
		var b block
		for k := range steps {
			steps[k], b.coefficients[k] = uint16(1+random.IntN(8)), int16(random.IntN(81)-40)
		}
		b.nonzero = random.Uint64() & random.Uint64() &^ 1
		r := newReducer(&component{stretchX: 1 + i%4, stretchY: 1 + i/4%4}, &steps, 2<<(i/16%3))
		got, defined := make([]byte, r.width*r.height), make([]byte, r.width*r.height)
		r.transform(got, r.width, []block{b})
		if r.anySize(defined, r.width, &b); !bytes.Equal(got, defined) && (r.width != 8 || r.height != 8) {
			t.Fatalf("%d×%d: the short cut gives %v, and the matrix %v", r.width, r.height, got, defined)
		}
		weight := func(frequency, at, points int) float64 {
			switch {
			case frequency == 0:
				return 1
			case frequency >= points:
				return 0
			}
			return math.Sqrt2 * math.Cos((float64(at)+0.5)*float64(frequency)*math.Pi/float64(points))
		}
		for at, level := range got {
			want := 128.0
			for k, place := range zigzag {
				if k == 0 || b.nonzero>>k&1 != 0 {
					want += float64(b.coefficients[k]) * float64(steps[k]) / 8 * weight(int(place%8), at%r.width, r.width) * weight(int(place/8), at/r.width, r.height)
				}
			}
			if math.Abs(float64(level)-min(max(want, 0), 255)) > 0.7 {
				t.Fatalf("%d×%d: sample %d is %d, want %.2f", r.width, r.height, at, level, want)
			}
		}
	}
}

// Each kind of file gives about the means of its full picture's squares, and in the right places.
func TestReducedPictures(t *testing.T) {
	names, err := filepath.Glob("testdata/*.jpg")
	codectest.Must(t, err)
	for _, name := range names {
		file := stock(t, strings.TrimSuffix(filepath.Base(name), ".jpg"))
		full := decoded(t, file)
		for _, factor := range []int{2, 4, 8} {
			small, err := decodeReduced(t, file, factor)
			codectest.Must(t, err)
			distance := func(shift int) (total int) {
				for i, level := range small.Pix {
					x, y, c, sum := i/full.Channels%small.Width*factor+shift, i/small.RowBytes()*factor+shift, i%full.Channels, 0
					for k := range factor * factor {
						sum += int(full.Pix[min(max(y+k/factor, 0), full.Height-1)*full.RowBytes()+min(max(x+k%factor, 0), full.Width-1)*full.Channels+c])
					}
					total += max(int(level)*factor*factor-sum, sum-int(level)*factor*factor)
				}
				return total
			}
			if own, beside := distance(0), min(distance(-factor/2), distance(factor/2)); own >= beside {
				t.Errorf("%s at 1/%d is %d from the means of its squares, and %d from those half a pixel away", name, factor, own, beside)
			}
		}
	}
}

func TestReducedTruncationIsNamed(t *testing.T) {
	for _, name := range []string{"baseline", "progressive", "progressive-restarts"} {
		file := stock(t, name)
		want, err := decodeReduced(t, file, 8)
		codectest.Must(t, err)
		everyScan, err := decodeReduced(t, file[:len(file)-2], 8) // without the marker at its end
		codectest.Must(t, err)
		codectest.Equal(t, everyScan, want)
		for n := range len(file) - 2 {
			if _, err := decodeReduced(t, file[:n], 8); !errors.Is(err, codec.ErrCorrupt) {
				t.Fatalf("%d of the %d bytes of %s: got %v", n, len(file), name, err)
			}
		}
	}
}

// These files have the same coefficients, in different scans.
func TestReducedScansAgree(t *testing.T) {
	for _, factor := range []int{2, 4, 8} {
		want, err := decodeReduced(t, stock(t, "progressive-restarts"), factor)
		codectest.Must(t, err)
		for _, name := range []string{"baseline", "restarts", "separate-scans"} {
			got, err := decodeReduced(t, stock(t, name), factor)
			codectest.Must(t, err)
			codectest.Equal(t, got, want)
		}
	}
}

func FuzzReduced(f *testing.F) {
	for _, name := range []string{"mixed", "thirds", "separate-scans", "progressive-restarts"} {
		f.Add(stock(f, name), byte(len(name)))
	}
	f.Fuzz(func(t *testing.T, file []byte, size byte) {
		if page, err := codectest.Page(Open, file); err != nil || page.Shape.NumPixels() > 1<<20 {
			return
		}
		if _, err := decodeReduced(t, file, 2<<(size%3)); err != nil && !codectest.Typed(err) {
			t.Fatalf("the error has no kind: %v", err)
		}
	})
}
