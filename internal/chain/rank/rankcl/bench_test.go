package rankcl

import (
	"flag"
	"fmt"
	"image"
	_ "image/jpeg"
	_ "image/png"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

var (
	benchFilters   = flag.String("filters", "median:3:8:1 median:5:8:1 median:15:8:1", "OP[/disc, /cube or /ball]:SIZE:BITS:CHANNELS[:BORDER], separated by spaces")
	benchTunings   = flag.String("tunings", "-", `settings without their prefix, as in "- rows=8,group=64"; "-" is the defaults`)
	benchSize      = flag.String("size", "4096x4096", "WIDTHxHEIGHT")
	benchSlices    = flag.Int("slices", 1, "the slices of a volume")
	benchPhoto     = flag.String("photo", "", "a PNG or JPEG to tile the image with, in place of noise")
	benchCompilers = flag.Int("compilers", 1, "how many programs to compile at once")
)

// BenchmarkRank runs each filter with each tuning, checks the result, and reports
// the kernels' median time and the time to compile and launch them once.
func BenchmarkRank(b *testing.B) {
	var width, height int
	if _, err := fmt.Sscanf(*benchSize, "%dx%d", &width, &height); err != nil {
		b.Fatalf("-size %s: %v", *benchSize, err)
	}
	dev, ctx := cltest.Device(b), b.Context()
	q, pool := dev.Queue(), cl.NewPool(dev)
	defer pool.Close()
	fmt.Printf("device: %s; image: %s\n", dev.Info().Name, *benchSize)

	var src picture
	for _, v := range compileVariants(b, dev, pool) {
		if shape := v.kernel.filter.shape(width, height, *benchSlices); shape != src.Shape {
			src = benchPicture(b, shape)
		}
		b.Run(v.name, func(b *testing.B) {
			in := must(cl.Upload(ctx, q, src.bytes))(b)
			defer in.Close()
			out := must(cl.Alloc[byte](ctx, dev, in.Len()))(b)
			defer out.Close()
			must(out.Fill(q, 0xa5))(b)
			run := func() (total time.Duration) {
				for _, ev := range must(v.kernel.launch(ctx, q, pool, out, in, width, height, *benchSlices))(b) {
					total += must(ev.Duration(ctx))(b)
				}
				return total
			}
			run()
			got := newPicture(src.Shape)
			if err := out.Download(ctx, q, got.bytes); err != nil {
				b.Fatal(err)
			}
			spotCheck(b, v.kernel.filter, got, src)

			var times []time.Duration
			for b.Loop() {
				times = append(times, run())
			}
			slices.Sort(times)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(times[len(times)/2].Seconds()*1000, "ms")
			b.ReportMetric(v.compile.Seconds(), "s-compile")
		})
	}
}

type variant struct {
	name    string
	kernel  *Kernel
	compile time.Duration
}

func compileVariants(b *testing.B, dev *cl.Device, pool *cl.Pool) (variants []*variant) {
	ctx := b.Context()
	for filter := range strings.FieldsSeq(*benchFilters) {
		for tuning := range strings.FieldsSeq(*benchTunings) {
			settings := schedule.From(ctx) + tune(strings.TrimPrefix(tuning, "-"))
			if err := settings.Check(); err != nil {
				b.Fatal(err)
			}
			variants = append(variants, &variant{name: filter + "/" + tuning, kernel: must(newKernel(ctx, dev, settings, parseFilter(b, filter)))(b)})
		}
	}
	// Some drivers finish compiling at the first launch, so one pixel is filtered too.
	var compilers errgroup.Group
	compilers.SetLimit(max(*benchCompilers, 1))
	for _, v := range variants {
		in, out := must(cl.Upload(ctx, dev.Queue(), make([]byte, 16)))(b), must(cl.Alloc[byte](ctx, dev, 16))(b)
		compilers.Go(func() error {
			defer in.Close()
			defer out.Close()
			start := time.Now()
			ev, err := v.kernel.Launch(ctx, dev.Queue(), pool, out, in, 1, 1, 1)
			if err == nil {
				err = ev.Wait(ctx)
			}
			v.compile = time.Since(start)
			return err
		})
	}
	if err := compilers.Wait(); err != nil {
		b.Fatal(err)
	}
	return variants
}

func benchPicture(b *testing.B, shape imageops.Shape) picture {
	p, random := newPicture(shape), rand.NewChaCha8([32]byte{})
	switch {
	case *benchPhoto != "":
		file := must(os.Open(*benchPhoto))(b)
		defer file.Close()
		photo, _, err := image.Decode(file)
		if err != nil {
			b.Fatal(err)
		}
		size := photo.Bounds().Size()
		for i := range p.Width * p.Height {
			red, green, blue, alpha := photo.At(i%p.Width%size.X, i/p.Width%size.Y).RGBA()
			for channel, value := range []uint32{red, green, blue, alpha}[:p.Channels] {
				p.set(i*p.Channels+channel, float32(value)/0xffff*p.white())
			}
		}
	case shape.Depth == imageops.Float32:
		for i := range len(p.bytes) / 4 {
			p.set(i, float32(random.Uint64()>>40)/(1<<24))
		}
	default:
		must(random.Read(p.bytes))(b)
	}
	return p
}
