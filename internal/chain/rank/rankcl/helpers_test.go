package rankcl

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/rank"
	"github.com/clkit-go/clkit/internal/chain/target"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

var depths = map[string]imageops.Depth{
	"8": imageops.Uint8, "16": imageops.Uint16, "32": imageops.Float32, "i16": imageops.Int16, "i32": imageops.Int32, "u32": imageops.Uint32,
}

// parseFilter reads OP:SIZE:BITS:CHANNELS, or the same with :BORDER after it. OP may end
// with a footprint, as in erode/disc.
func parseFilter(tb testing.TB, text string) Filter {
	tb.Helper()
	parts := append(strings.Split(text, ":"), "clamp")
	if len(parts) < 5 {
		tb.Fatalf("%q is not OP:SIZE:BITS:CHANNELS[:BORDER]", text)
	}
	size, _ := strconv.Atoi(parts[1]) // New refuses whatever is not understood here
	channels, _ := strconv.Atoi(parts[3])
	op, footprint, _ := strings.Cut(parts[0], "/")
	return Filter{
		Window: rank.Window{
			Op: rank.Op(slices.Index([]string{"median", "erode", "dilate"}, op)), Size: size,
			Footprint: rank.Footprint(slices.Index([]string{"", "column", "disc", "cube", "ball"}, footprint)),
		},
		Depth:    depths[parts[2]],
		Channels: channels,
		Border:   border.Rule(must(border.ForImages.Parse(parts[4]))(tb)),
	}
}

// A picture is an image as the kernels see it.
type picture struct {
	imageops.Shape
	bytes []byte
}

func newPicture(shape imageops.Shape) picture { return picture{shape, make([]byte, shape.NumBytes())} }

func (p picture) index(x, y, channel int) int { return (y*p.Width+x)*p.Channels + channel }

// at returns a sample as it is stored, with no scaling. A 32-bit integer gives its bits.
func (p picture) at(i int) float32 {
	switch p.Depth {
	case imageops.Uint8:
		return float32(p.bytes[i])
	case imageops.Uint16:
		return float32(binary.NativeEndian.Uint16(p.bytes[2*i:]))
	case imageops.Int16:
		return float32(int16(binary.NativeEndian.Uint16(p.bytes[2*i:])))
	default:
		return math.Float32frombits(binary.NativeEndian.Uint32(p.bytes[4*i:]))
	}
}

func (p picture) set(i int, value float32) {
	switch p.Depth {
	case imageops.Uint8:
		p.bytes[i] = uint8(value)
	case imageops.Uint16:
		binary.NativeEndian.PutUint16(p.bytes[2*i:], uint16(value))
	case imageops.Int16:
		binary.NativeEndian.PutUint16(p.bytes[2*i:], uint16(int16(value)))
	default:
		binary.NativeEndian.PutUint32(p.bytes[4*i:], math.Float32bits(value))
	}
}

// white is the stored value that means 1.
func (p picture) white() float32 {
	if p.Depth == imageops.Int16 {
		return math.MaxInt16
	}
	return dtype.ForImages[p.Depth].FullScale()
}

// patchwork draws noise, slopes and flat patches. Noise alone would not do: all
// its large windows have much the same median, and the same extremes.
func patchwork(shape imageops.Shape, random *rand.Rand) picture {
	odd := []uint32{0x7fc00000, 0xffc00000, 0xff800001, 0xffffffff, 0x7f800000, 0xff800000, 1, 0x80000001, 0, 0x80000000}
	p, shift := newPicture(shape), random.IntN(5)
	for i := range shape.NumBytes() / shape.Depth.Size() {
		channel, x, y := i%p.Channels, i/p.Channels%p.Width, i/p.Channels/p.Width
		var value float32
		switch patch := (x/61 + 2*(y/37) + channel + shift) % 5; {
		case patch == 0:
			value = random.Float32()
		case patch == 1 && p.Depth.Size() == 4:
			p.set(i, math.Float32frombits(odd[random.IntN(len(odd))]))
			continue
		case patch == 1:
			value = float32(random.IntN(2))
		case patch == 2 && random.IntN(9) > 0:
			value = 0.8
		default:
			value = (float32(x%61+y%37) + 20*random.Float32()) / 117
		}
		if dtype.ForImages[p.Depth].FullScale() == 1 {
			value -= 0.4
		}
		p.set(i, value*p.white())
	}
	return p
}

// goForm filters a picture with package rank.
func goForm(tb testing.TB, f Filter, src picture) picture {
	tb.Helper()
	dst := newPicture(src.Shape)
	in, out := make([]float32, src.NumPixels()), make([]float32, src.NumPixels())
	var order rank.Order
	if f.Depth == imageops.Int32 || f.Depth == imageops.Uint32 {
		order = rank.Order(dtype.ForImages[f.Depth])
	}
	for channel := range src.Channels {
		for i := range in {
			in[i] = src.at(i*src.Channels + channel)
		}
		if err := rank.Filter(tb.Context(), out, in, order, src.Width, src.Height, f.Window, f.Border); err != nil {
			tb.Fatal(err)
		}
		for i, value := range out {
			dst.set(i*src.Channels+channel, value)
		}
	}
	return dst
}

// difference describes the first sample whose bits differ.
func difference(got, want picture) error {
	for i, b := range got.bytes {
		if b != want.bytes[i] {
			n := i / got.Depth.Size()
			pixel := n / got.Channels
			return fmt.Errorf("%v: channel %d of (%d, %d) is %v, want %v",
				got.Shape, n%got.Channels, pixel%got.Width, pixel/got.Width, got.at(n), want.at(n))
		}
	}
	return nil
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

// tune turns "rows=8,group=64" into ",median.rows=8,median.group=64". Settings of
// the morphology keep their own prefix.
func tune(tuning string) schedule.Settings {
	if tuning == "" {
		return ""
	}
	return schedule.Settings(strings.ReplaceAll(strings.ReplaceAll(","+tuning, ",", ",median."), "median.morphology.", "morphology."))
}

// spotCheck sorts the windows at the corners, and at random places on the edges and inside.
func spotCheck(tb testing.TB, f Filter, got, src picture) {
	tb.Helper()
	random := rand.New(rand.NewPCG(7, 8))
	place := func(side, kind int) int { return [...]int{0, side - 1, random.IntN(side), random.IntN(side)}[kind%4] }
	wide, tall, deep := f.Extent()
	depth := max(src.Slices, 1)
	for n := range min(512, 1+1e7/(wide*tall*deep)) {
		x, y, z, channel := place(src.Width, n), place(src.Height, n/4), place(depth, n/16), n/64%f.Channels
		var window []float32
		for i := range wide * tall * deep {
			dx, dy, dz := i%wide-wide/2, i/wide%tall-tall/2, i/wide/tall-deep/2
			col, row, slice := f.Border.Index(x+dx, src.Width), f.Border.Index(y+dy, src.Height), f.Border.Index(z+dz, depth)
			switch {
			case f.IsRound() && dx*dx+dy*dy+dz*dz > wide/2*(wide/2):
			case col|row|slice < 0:
				window = append(window, 0)
			default:
				window = append(window, src.at(src.index(col, slice*src.Height+row, channel)))
			}
		}
		slices.Sort(window)
		want := window[[...]int{len(window) / 2, 0, len(window) - 1}[f.Op]]
		y += z * src.Height
		if value := got.at(got.index(x, y, channel)); value != want {
			tb.Fatalf("channel %d of (%d, %d) is %v, want %v", channel, x, y, value, want)
		}
	}
}

func newKernel(ctx context.Context, dev *cl.Device, settings schedule.Settings, f Filter) (*Kernel, error) {
	return New(target.New(ctx, dev, launch.LimitsOf(dev.Info()), settings), f)
}
