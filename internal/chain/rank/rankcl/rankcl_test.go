package rankcl

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/chain/rank"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

// kernelFor reads "SCHEDULE FILTER", or the same with a tuning after it.
func kernelFor(t *testing.T, dev *cl.Device, text string) *Kernel {
	t.Helper()
	fields := append(strings.Fields(text), "")
	settings := schedule.Settings("schedule="+fields[0]) + tune(fields[2])
	return must(newKernel(t.Context(), dev, settings, parseFilter(t, fields[1])))(t)
}

// checkSizes compares a kernel with the Go form, bit for bit.
func checkSizes(t *testing.T, k *Kernel, sizes [][2]int) {
	t.Helper()
	checkVolumes(t, k, 1, sizes)
}

func checkVolumes(t *testing.T, k *Kernel, depth int, sizes [][2]int) {
	t.Helper()
	ctx, q, pool := t.Context(), k.dev.Queue(), cl.NewPool(k.dev)
	defer pool.Close()
	random := rand.New(rand.NewPCG(5, 6))
	for _, size := range sizes {
		src := patchwork(k.filter.shape(size[0], size[1], depth), random)
		in, out := cltest.Guarded[byte](t, q, len(src.bytes)), cltest.Guarded[byte](t, q, len(src.bytes))
		got := newPicture(src.Shape)
		if err := in.Write(ctx, q, src.bytes); err != nil {
			t.Fatal(err)
		}
		must(k.Launch(ctx, q, pool, out, in, src.Width, src.Height, depth))(t)
		if err := out.Download(ctx, q, got.bytes); err != nil {
			t.Fatal(err)
		}
		if err := difference(got, goForm(t, k.filter, src)); err != nil {
			t.Fatalf("%s: %v", k.Describe(), err)
		}
	}
}

// sizesFor returns tiny sizes, and those on and around the edges of a kernel's
// tiles, which it finds by asking where the number of groups first grows.
func sizesFor(k *Kernel) [][2]int {
	sizes := [][2]int{{1, 1}, {2, 3}, {1, 70}, {4, 2}, {5, 4}, {37, 1}, {301, 201}}
	for _, p := range k.passes {
		groups := func(width, height int) int { n, _ := p.grid(width, height, 1); return n }
		width, height := 1, 1
		for groups(width+1, 1) == groups(1, 1) {
			width++
		}
		for groups(1, height+1) == groups(1, 1) {
			height++
		}
		sizes = append(sizes, [2]int{max(width-1, 1), height + 1}, [2]int{width, height}, [2]int{width + 1, max(height-1, 1)},
			[2]int{width + 2, 3}, [2]int{width + 4, 2}, [2]int{3*width + 1, 2*height + 1})
	}
	return sizes
}

func TestAgainstTheGoForm(t *testing.T) {
	// A program each, so every algorithm meets each depth, count of channels and
	// border, but not each combination.
	cases := []string{
		"gpu median:1:8:3", "gpu median:3:8:1", "gpu median:3:8:4:zero", "gpu median:3:16:3:wrap",
		"gpu median:5:8:3:mirror sums=2", "gpu median:5:32:2:reflect101 group=1,rows=3", "gpu median:7:16:1:zero rows=4",
		"gpu erode:5:32:1:zero", "gpu dilate:51:8:2:mirror local=16384,group=64,rows=8",
		"gpu median:7:8:2:wrap network=1,planes=7,group=1", "gpu median:15:16:1:zero", "gpu median:31:8:3:mirror strip=7",
		"gpu median:33:16:4:reflect101 wave=1,tile=48", "gpu median:51:32:1 local=16384",
		"gpu median:51:32:2:zero local=49152", "gpu median:51:8:1:zero local=32768",
		"gpu median:5:i16:3:zero", "gpu erode:3:i32:1:zero", "gpu median:13:i16:1:zero", "gpu median:17:i32:1:zero", "gpu median:11:u32:1",
		"cpu median:17:i16:1:zero", "cpu median:17:u32:1",

		"cpu median:1:32:2", "cpu median:3:8:3", "cpu median:21:16:2:zero", "cpu median:51:32:1:reflect101",
	}
	dev := cltest.Device(t)
	if dev.Info().Kind == cl.CPU {
		// A GPU's compiler unrolls a CPU's networks over every lane, for half a minute each.
		cases = append(cases,
			"cpu median:3:16:4:wrap wide=0", "cpu median:5:8:1:reflect101", "cpu median:7:32:1:zero",
			"cpu median:9:16:2:mirror wide=0,local=16384", "cpu median:15:8:3", "cpu dilate:3:32:3:mirror wide=0",
			"cpu median:3:i16:1:zero wide=0", "cpu dilate:3:i32:2:zero", "cpu erode:51:16:1:zero", "cpu median:17:8:3:wrap", "cpu median:3:8:4:mirror network=1,side=176")
	}
	if !cltest.Full() && dev.Info().Kind == cl.CPU {
		// These are slow to compile there, and others take the same methods.
		cases = slices.DeleteFunc(cases, func(c string) bool {
			return slices.Contains([]string{
				"gpu median:7:16:1:zero rows=4", "gpu median:13:i16:1:zero", "gpu median:11:u32:1", "gpu median:51:32:2:zero local=49152",
				"gpu median:5:i16:3:zero", "cpu median:7:32:1:zero", "cpu median:15:8:3", "cpu median:17:u32:1", "cpu median:3:16:4:wrap wide=0",
			}, c)
		})
	}
	if cltest.Full() {
		cases = append(cases, sweep(schedule.Settings("").Kind(dev.Info().Kind == cl.CPU))...)
	}
	for _, text := range cases {
		t.Run(text, func(t *testing.T) {
			if strings.HasPrefix(text, "cpu") && !cltest.TakesCPUForms(dev) {
				t.Skip("this device takes minutes to compile a CPU's kernel")
			}
			t.Parallel()
			k := kernelFor(t, dev, text)
			checkSizes(t, k, sizesFor(k))
		})
	}
}

// sweep returns every size of median, the small ones at every depth, and some
// of erode and dilate, with the channels and the borders in turn.
func sweep(kind schedule.Kind) (cases []string) {
	add := func(op rank.Op, size, bits int) {
		n := len(cases)
		cases = append(cases, fmt.Sprintf("%s %v:%d:%d:%d:%v", kind, op, size, bits, 1+n%4, border.Rule(n%5)))
	}
	for size := 3; size <= rank.MaxMedian; size += 2 {
		bits := 8 << (size / 2 % 3)
		for _, other := range []int{8, 16, 32} {
			if other == bits || size <= 11 {
				add(rank.Median, size, other)
			}
		}
		if size%6 == 1 || size == 15 {
			add(rank.Erode+rank.Op(size/6%2), size, 8<<(size/6%3))
		}
	}
	return cases
}

// Oclgrind sees races, and reads outside the image, which no result shows.
func TestUnderOclgrind(t *testing.T) {
	cltest.Oclgrind(t, func(t *testing.T, dev *cl.Device) {
		for _, text := range []string{
			"gpu median:3:8:1 group=4,rows=4", "gpu median:5:16:3:zero group=8,rows=2,sums=2",
			"gpu dilate:7:32:2:wrap group=8,rows=4,onepass=1", "gpu median:11:8:2:mirror group=8,strip=4",
			"gpu median:33:8:1:zero group=8,planes=51", "gpu median:5:8:2:wrap network=1,planes=1,sliders=4",
			"gpu median:5:16:1:mirror network=1,planes=1,sliders=4,sorters=32,tile=7", "cpu median:3:8:3:reflect101 block=32,rows=4", "cpu median:3:16:1:zero network=1,side=16",
		} {
			t.Run(text, func(t *testing.T) {
				checkSizes(t, kernelFor(t, dev, text), [][2]int{{1, 1}, {3, 2}, {16, 4}, {35, 5}})
			})
		}
	})
}

// An image that is borrowed from the host may start at any sample, even though
// its rows are a whole number of words long.
func TestOddAddresses(t *testing.T) {
	dev, ctx := cltest.Device(t), t.Context()
	q, pool := dev.Queue(), cl.NewPool(dev)
	defer pool.Close()
	for _, text := range []string{"gpu median:3:8:1", "cpu median:3:8:3"} {
		k := kernelFor(t, dev, text)
		src := patchwork(k.filter.shape(64, 20, 1), rand.New(rand.NewPCG(9, 10)))
		for _, offsets := range [][2]int{{1, 0}, {0, 2}, {2, 3}} {
			from := append(make([]byte, offsets[0]), src.bytes...)[offsets[0]:]
			to := bytes.Repeat([]byte{0xa5}, len(from)+8)
			want := bytes.Clone(to)
			copy(want[offsets[1]:], goForm(t, k.filter, src).bytes)

			in, out := must(cl.Borrow(dev, from))(t), must(cl.Borrow(dev, to[offsets[1]:][:len(from)]))(t)
			must(k.Launch(ctx, q, pool, out, in, src.Width, src.Height, 1))(t)
			if err := errors.Join(out.Sync(ctx, q), in.Close(), out.Close()); err != nil {
				t.Fatal(err)
			}
			if !bytes.Equal(to, want) {
				t.Errorf("%s: wrong at offsets %v", text, offsets)
			}
		}
	}
}

func TestPastTwoGigabytes(t *testing.T) {
	dev, ctx := cltest.Device(t), t.Context()
	shape := imageops.Shape{Width: 32771, Height: 16411, Channels: 4, Depth: imageops.Uint8}
	size := int64(shape.Width) * int64(shape.Height) * 4
	if !cltest.Full() || size > dev.Info().MaxBuffer {
		t.Skip("needs CLKIT_TEST_FULL=1, and buffers of more than 2³¹ bytes")
	}
	q, pool := dev.Queue(), cl.NewPool(dev)
	defer pool.Close()
	src, got := newPicture(shape), newPicture(shape)
	must(rand.NewChaCha8([32]byte{}).Read(src.bytes))(t)
	in := must(cl.Upload(ctx, q, src.bytes))(t)
	defer in.Close()
	for _, filter := range []string{"median:3:8:4", "median:17:8:4"} {
		t.Run(filter, func(t *testing.T) {
			k, out := must(newKernel(ctx, dev, "", parseFilter(t, filter)))(t), cltest.Guarded[byte](t, q, in.Len())
			must(k.Launch(ctx, q, pool, out, in, shape.Width, shape.Height, 1))(t)
			if err := out.Download(ctx, q, got.bytes); err != nil {
				t.Fatal(err)
			}
			spotCheck(t, k.filter, got, src)
		})
	}
}

// Every filter must find a tile that fits a small device.
func TestSmallDevices(t *testing.T) {
	for _, kind := range []schedule.Kind{schedule.GPU, schedule.CPU} {
		for _, maxGroup := range []int{1, 64} {
			for size := 1; size <= rank.MaxMedian; size += 2 {
				for _, op := range []rank.Op{rank.Median, rank.Erode} {
					p := planner{
						Filter: Filter{Window: rank.Window{Op: op, Size: size}, Depth: imageops.Float32, Channels: 4},
						kind:   kind, computeUnits: 1, maxGroup: maxGroup, localMemory: 16<<10 - driverShare,
					}
					for _, pass := range must(p.plan())(t) {
						if slices.ContainsFunc(pass.kernels, func(k kernel) bool { return k.group > maxGroup }) {
							t.Errorf("%s %v:%d: the groups %v, where %d is the limit", kind, op, size, pass.kernels, maxGroup)
						}
					}
				}
			}
		}
	}
	// The compiler confirms what the planner reckons that they take.
	dev := cltest.Device(t)
	for _, text := range []string{
		"gpu dilate:51:8:2:mirror local=16384,group=64,rows=8", "gpu median:51:32:1 local=16384", "cpu median:9:16:2:mirror wide=0,local=16384",
	} {
		programs, err := kernelFor(t, dev, text).build(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		for _, program := range programs {
			if info := must(program.Kernel("rank_filter"))(t); info.LocalMemory > 16384 {
				t.Errorf("%s takes %d bytes of local memory", text, info.LocalMemory)
			}
		}
	}
}

// A compiled kernel may allow smaller groups than the plan took for granted.
func TestKernelLimitsItsGroups(t *testing.T) {
	dev := cltest.Device(t)
	k := kernelFor(t, dev, "gpu median:3:32:1 rows=1")
	k.passes[0].kernels[0].group = dev.Info().MaxGroupSize + 1
	if refusal, refused := errors.AsType[*launch.Refusal](k.Compile(t.Context())); !refused || refusal.Items < 1 || refusal.Items > dev.Info().MaxGroupSize {
		t.Errorf("the refusal is %#v", refusal)
	}
}

func TestRefusals(t *testing.T) {
	dev, ctx := cltest.Device(t), t.Context()
	q, pool := dev.Queue(), cl.NewPool(dev)
	defer pool.Close()
	create := func(settings schedule.Settings, filter string) error {
		_, err := newKernel(ctx, dev, settings, parseFilter(t, filter))
		return err
	}
	a, b := cltest.Guarded[byte](t, q, 12), cltest.Guarded[byte](t, q, 12)
	launch := func(dst, src *cl.Buffer[byte], width, height int) error {
		_, err := kernelFor(t, dev, "gpu median:3:8:1").Launch(ctx, q, pool, dst, src, width, height, 1)
		return err
	}
	for want, err := range map[string]error{
		"must be odd":     create("", "median:4:8:1"),
		"1 to 4 channels": create("", "median:3:8:5"),
		"the depth":       create("", "median:3:12:1"),
		"local memory":    create("schedule=gpu,median.local=1000", "median:51:32:1"),
		"at least 1":      launch(a, b, 0, 3),
		"takes 15 bytes":  launch(a, b, 5, 3),
		"overlaps":        launch(a, a, 4, 3),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
