package stack_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/stack"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/pipeline"
)

// rows returns pages of one grey row each.
func rows[T imageops.Sample](t *testing.T, samples ...[]T) (pages []*imageops.Image) {
	for _, row := range samples {
		pages = append(pages, codectest.Row(t, 1, row...))
	}
	return pages
}

func write(t *testing.T, m imageio.Metadata, pages []*imageops.Image) []byte {
	t.Helper()
	var file bytes.Buffer
	var shapes []imageops.Shape
	for _, page := range pages {
		shapes = append(shapes, page.Shape)
	}
	w, err := imageio.NewStackWriter(&file, shapes, imageio.WithMetadata(m))
	codectest.Must(t, err)
	for _, page := range pages {
		codectest.Must(t, w.Add(t.Context(), page))
	}
	codectest.Must(t, w.Close())
	return file.Bytes()
}

func open(t *testing.T, file []byte) *imageio.Reader {
	t.Helper()
	r, err := imageio.NewReader(bytes.NewReader(file))
	codectest.Must(t, err)
	return r
}

func parse(t *testing.T, chain string) *pipeline.Pipeline {
	t.Helper()
	p, err := pipeline.Parse(chain)
	codectest.Must(t, err)
	return p
}

func newJob(t *testing.T, chain, description string, pages []*imageops.Image) stack.Job {
	p := parse(t, chain)
	in := open(t, write(t, imageio.Metadata{Description: description}, pages))
	return stack.Job{In: in, Pipeline: p, Runner: p.OnHost(), Format: imageio.TIFF, Verify: true}
}

// gives checks the pages that a job writes, and returns their file.
func gives(t *testing.T, job stack.Job, want []*imageops.Image) *imageio.Reader {
	t.Helper()
	var file bytes.Buffer
	filtered := 0
	job.OnPage = func() { filtered++ }
	result, err := stack.Process(t.Context(), &file, job)
	codectest.Must(t, err)
	out := open(t, file.Bytes())
	if out.Pages() != len(want) || result != (stack.Result{Written: stack.Written{Shape: want[0].Shape}, Pages: len(want)}) || filtered != job.In.Pages() {
		t.Fatalf("%d pages filtered and %d written, with the result %v; want %d written", filtered, out.Pages(), result, len(want))
	}
	for i := range want {
		page, err := out.Page(i)
		codectest.Must(t, err)
		got, err := page.Decode(t.Context())
		codectest.Must(t, err)
		codectest.Equal(t, got, want[i])
	}
	return out
}

func TestPagesStreamInOrder(t *testing.T) {
	var in, want []*imageops.Image
	for i := range 50 { // of changing sizes and depths
		ramp := slices.Repeat([]uint8{uint8(i)}, 1+i%7)
		in = append(in, codectest.Row(t, 1, ramp...), codectest.Row(t, 3, 1, 2, uint16(i)))
		want = append(want, codectest.Row(t, 1, slices.Repeat([]uint8{255 - uint8(i)}, len(ramp))...), codectest.Row(t, 3, 65534, 65533, 65535-uint16(i)))
	}
	gives(t, newJob(t, "invert", "", in), want)
}

func TestLevels(t *testing.T) {
	pages := rows(t, []uint8{10, 20}, []uint8{100, 105}, []uint8{10, 61}, []uint8{100, 115})
	plain := newJob(t, "normalize", "", pages)
	gives(t, plain, rows(t, []uint8{0, 24}, []uint8{219, 231}, []uint8{0, 124}, []uint8{219, 255}))

	channels := newJob(t, "normalize", "ImageJ=1\nimages=4\nchannels=2\nslices=2\n", pages)
	gives(t, channels, rows(t, []uint8{0, 50}, []uint8{0, 85}, []uint8{0, 255}, []uint8{0, 255}))
	channels.Project = stack.Mean
	gives(t, channels, rows(t, []uint8{0, 153}, []uint8{0, 170}))

	plain.LevelsByPage = true
	gives(t, plain, slices.Repeat(rows(t, []uint8{0, 255}), 4))
}

func TestProjection(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	floats := rows(t, []float32{nan, 1, -3, inf}, []float32{inf, nan, -2, 0})
	levels := rows(t, []uint16{0, 1, 65534, 40001}, []uint16{1, 2, 65535, 40002})
	for _, c := range []struct {
		chain    string
		project  stack.Projection
		in, want []*imageops.Image
	}{
		{"gain:1", stack.Max, floats, rows(t, []float32{nan, nan, -2, inf})},
		{"gain:1", stack.Mean, floats, rows(t, []float32{nan, nan, -2.5, inf})},
		{"gain:1", stack.Max, levels, levels[1:]},
		{"gain:1", stack.Mean, levels, levels[1:]}, // halves go up
		{"gain:1", stack.Mean, levels[:1], levels[:1]},
		// Rounded first, 0.4, 0.4 and 0.8 would have a mean of 1/3.
		{"gain:0.4", stack.Mean, rows(t, []uint8{1}, []uint8{1}, []uint8{2}), rows(t, []uint8{1})},
		{"gain:2", stack.Mean, rows(t, []uint8{200, 200}, []uint8{0, 100}), rows(t, []uint8{200, 255})},
	} {
		job := newJob(t, c.chain, "", c.in)
		job.Project = c.project
		gives(t, job, c.want)
	}
}

func TestHyperstackOnADevice(t *testing.T) {
	var pages []*imageops.Image
	for i := range uint16(12) {
		pages = append(pages, codectest.Row(t, 1, i, 100-i))
	}
	job := newJob(t, "gain:2", "ImageJ=1\nimages=12\nchannels=2\nslices=3\nframes=2\nspacing=3\n", pages)
	job.Device, job.Project = cltest.Device(t), stack.Max
	out := gives(t, job, rows(t, []uint16{8, 200}, []uint16{10, 198}, []uint16{20, 188}, []uint16{22, 186}))
	if got, want := out.Metadata().Description, "ImageJ=1\nimages=4\nchannels=2\nframes=2\nspacing=3\n"; got != want {
		t.Errorf("the description is %q, want %q", got, want)
	}
}

func TestStrip(t *testing.T) {
	pages := rows(t, []uint8{1}, []uint8{2})
	job := newJob(t, "clamp", "ImageJ=1\nimages=2\n", pages)
	job.Strip = true
	if got := gives(t, job, pages).Metadata().Description; got != "" {
		t.Errorf("the description is %q", got)
	}
}

func TestRefusals(t *testing.T) {
	four, uneven := rows(t, []uint8{1}, []uint8{2}, []uint8{3}, []uint8{4}), rows(t, []uint8{1}, []uint8{2, 3})
	for _, c := range []struct {
		description string
		pages       []*imageops.Image
		project     stack.Projection
		kind        error
		cause       string
	}{
		{"", four, stack.None, imageio.ErrUnsupported, "4 pages as PNG, which is written with one picture: write TIFF, or flatten it with --project"},
		{"ImageJ=1\nchannels=2\nslices=2\n", four, stack.Max, imageio.ErrUnsupported, "a projection with 2 pages"},
		{"", uneven, stack.Mean, imageops.ErrShape, "page 1 is 1×1 grey 8-bit and page 2 is 2×1"},
	} {
		job := newJob(t, "clamp", c.description, c.pages)
		job.Format, job.Project = imageio.PNG, c.project
		var file bytes.Buffer
		_, processed := stack.Process(t.Context(), &file, job)
		for _, err := range []error{stack.Check(job), processed} {
			if !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.cause) || file.Len() > 0 {
				t.Errorf("got %v and %d bytes, want %q", err, file.Len(), c.cause)
			}
		}
	}
}

// A flaky file fails to give the bytes in a range.
type flaky struct {
	*bytes.Reader
	from, to int64
}

var errDisk = errors.New("the disk failed")

func (f flaky) ReadAt(p []byte, offset int64) (int, error) {
	if offset >= f.from && offset < f.to {
		return 0, errDisk
	}
	return f.Reader.ReadAt(p, offset)
}

func (flaky) Write([]byte) (int, error) { return 0, errDisk }

func TestFailuresStopTheWork(t *testing.T) {
	const size = 1 << 16
	pages := slices.Repeat(rows(t, make([]uint8, size)), 40)
	pages[39] = codectest.Row(t, 1, bytes.Repeat([]byte{7}, size)...)
	file := write(t, imageio.Metadata{}, pages)
	last := int64(bytes.Index(file, pages[39].Pix))
	for _, chain := range []string{"invert", "normalize"} {
		job := newJob(t, chain, "", pages)
		if _, err := stack.Process(t.Context(), flaky{}, job); !errors.Is(err, errDisk) {
			t.Errorf("%s: writing to a failed disk gives %v", chain, err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		job.OnPage = cancel
		if _, err := stack.Process(ctx, io.Discard, job); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: cancelling gives %v", chain, err)
		}
		var err error
		job.In, err = imageio.NewReader(flaky{bytes.NewReader(file), last, last + size})
		codectest.Must(t, err)
		if _, err := stack.Process(t.Context(), io.Discard, job); !errors.Is(err, errDisk) || !strings.Contains(err.Error(), " of 40") {
			t.Errorf("%s: reading from a failed disk gives %v", chain, err)
		}
	}
}

func TestMemoryDoesNotGrowWithPages(t *testing.T) {
	const pages, size = 96, 1 << 18
	job := newJob(t, "invert", "", slices.Repeat(rows(t, make([]uint8, size)), pages))
	var stats runtime.MemStats
	var live []int64
	seen := 0
	job.Verify, job.OnPage = false, func() {
		if seen++; seen == 16 || seen == pages {
			runtime.GC()
			runtime.GC() // the second empties the pools
			runtime.ReadMemStats(&stats)
			live = append(live, int64(stats.HeapAlloc))
		}
	}
	_, err := stack.Process(t.Context(), io.Discard, job)
	codectest.Must(t, err)
	if grown := live[1] - live[0]; grown > 8*size {
		t.Errorf("80 more pages of %d bytes hold %d more bytes", size, grown)
	}
}
