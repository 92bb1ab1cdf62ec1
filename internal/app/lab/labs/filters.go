package labs

import (
	"fmt"
	"image"
	"slices"
	"strings"
	"sync"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/lab"
	"github.com/clkit-go/clkit/internal/app/scene"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/pipeline"
)

var filtersLab = lab.Lab{
	Name:    "filters",
	Title:   "Image filters",
	Summary: "grey at 1080p; a chain's stages one by one, and fused",
	Files:   []string{"filters.cl"},
	Experiments: []lab.Experiment{
		{Name: "grey", Title: "Grey at 1080p", Run: filtersGrey},
		{Name: "stages", Title: "Finding edges, stage by stage", Run: filtersStages},
		{Name: "fusion", Title: "Fused and unfused", Run: filtersFusion},
	},
	Starter: &lab.Starter{
		Kernel: "grey_pixel", With: []string{"grey_of"}, Items: "n", Group: filtersGroup,
		Contract: "grey[i] is within one level of 0.299 R + 0.587 G + 0.114 B, rounded, for every i below n, where R, G and B " +
			"are rgb[3*i] and the two bytes after it. Each array starts at a multiple of 64 bytes.",
	},
}

var (
	filtersGroup  = lab.Size{256}
	filtersTiny   = image.Pt(37, 19)
	filtersSample = image.Pt(scene.Width, scene.Height)
	filters1080p  = image.Pt(1920, 1080)

	filtersRate  = lab.Column{Name: "rate", Unit: "Mpx/s"}
	filtersScene = sync.OnceValue(scene.Image)
)

// filtersInput tiles the sample picture. Drawing that takes too long for a tiny
// run, which gets noise.
func filtersInput(s *lab.Session, size image.Point) *imageops.Image {
	rgb := make([]uint8, 3*size.X*size.Y)
	if s.Scale == lab.Tiny {
		s.Must(arrays.RandomBytes(s.Ctx, rgb, 1))
	} else {
		sample := filtersScene()
		for i := range size.X * size.Y {
			copy(rgb[3*i:3*i+3], sample.Pix[sample.PixOffset(i%size.X%scene.Width, i/size.X%scene.Height):])
		}
	}
	return lab.Must(imageops.FromSamples(rgb, size.X, size.Y, 3))
}

// filtersShow adds the first tile of a picture. To shrink it would hide what small windows do.
func filtersShow(s *lab.Session, caption string, pixels []uint8, shape imageops.Shape) {
	width, height := min(shape.Width, scene.Width), min(shape.Height, scene.Height)
	var tile []uint8
	for y := range height {
		tile = append(tile, pixels[y*shape.RowBytes():][:width*shape.Channels]...)
	}
	s.Picture(caption, lab.Must(imageops.FromSamples(tile, width, height, shape.Channels)))
}

// filtering is the problem of running a chain on an 8-bit image.
type filtering struct {
	*lab.Problem
	s        *lab.Session
	chain    *pipeline.Pipeline
	in, want *imageops.Image
	dst, src *lab.Array[uint8]
}

func newFiltering(s *lab.Session, chain string, in *imageops.Image, at lab.Parameter) filtering {
	f := filtering{s: s, chain: lab.Must(pipeline.Parse(chain)), in: in}
	f.want = lab.Must(imageops.NewImage(lab.Must(f.chain.Output(in.Shape))))
	f.Problem = s.Problem(lab.Work{Bytes: in.NumBytes() + f.want.NumBytes(), At: at})
	host := f.chain.OnHost()
	defer host.Close()
	f.setRates(timeGoForm(s, f.Problem, func() error { return host.ApplyInto(s.Ctx, f.want, in) }))
	f.src = lab.Input(f.Problem, lab.Must(imageops.Samples[uint8](in)))
	f.dst = lab.Output(f.Problem, "dst", lab.Must(imageops.Samples[uint8](f.want)))
	f.dst.Tolerance = 1
	return f
}

func (f filtering) setRates(rows ...*lab.Row) {
	for _, row := range rows {
		row.Set(filtersRate, float64(f.in.Width*f.in.Height)/row.Get(lab.Time)/1e6)
	}
}

// generated measures the kernels that the library generates for a form of the
// chain, and returns those too.
func (f filtering) generated(name string, chain *pipeline.Pipeline) (*lab.Row, []pipeline.Pass) {
	s := f.s
	run := lab.Must(chain.On(s.Device))
	defer run.Close()
	src := lab.Must(pipeline.FromBuffer(f.src.Buffer, f.in.Width, f.in.Height, f.in.Channels))
	defer src.Close()
	dst := lab.Must(pipeline.FromBuffer(f.dst.Buffer, f.want.Width, f.want.Height, f.want.Channels))
	defer dst.Close()
	row := f.Measure(lab.Variant{Name: name, Run: func() (*cl.Event, error) { return run.Run(s.Ctx, s.Queue, dst, src) }})
	row.Origin = lab.Library
	f.setRates(row)
	return row, lab.Must(run.Explain(s.Ctx, f.in.Shape))
}

// show adds the result that the device left, if the row's check passed.
func (f filtering) show(caption string, row *lab.Row) {
	if row.OK() {
		filtersShow(f.s, caption, f.dst.Values, f.want.Shape)
	}
}

func filtersGrey(s *lab.Session) {
	size := lab.Pick(s, filtersTiny, filters1080p, filters1080p, filters1080p)
	f, n := newFiltering(s, "lum", filtersInput(s, size), lab.Parameter{}), size.X*size.Y
	f.dst.Cols = size.X
	run := func(name, kernel string, each int) *lab.Row {
		return f.Measure(lab.Variant{Name: name, Kernel: kernel, Items: lab.Size{(n + each - 1) / each}, Group: filtersGroup, Args: lab.Args{f.dst, f.src, n}})
	}
	bytes, words := run("a pixel each", "grey_pixel", 1), run("4 pixels each", "grey_words", 4)
	vectors := run("16 pixels each", "grey_vectors", 16)
	tuned, passes := f.generated("tuned", f.chain)
	f.setRates(s.Rows()...)
	s.Show("generated for lum", passes[0].Source)
	filtersShow(s, "One tile of the input", f.src.Values, f.in.Shape)
	f.show("The same in grey", tuned)

	s.Bars("Pixels in a second", filtersRate)
	s.Expect(words, bytes, "it moves the same bytes in a quarter of the accesses")
	s.Expect(vectors, words, "its accesses are four times as wide again")
	s.ConcludeBest()
	if whole := tuned.Get(lab.WithTransfers); whole > 0 {
		s.Conclude("For a frame that starts and ends on the host, “tuned” takes %s, of which the kernel is %s. One Go core takes %s.",
			lab.Time.Format(whole), lab.Share.Format(100*tuned.Get(lab.Time)/whole), lab.Time.Format(s.Rows(lab.GoName)[0].Get(lab.Time)))
	}
}

// filtersChain finds edges. Each stage is another program to compile, so short runs have fewer.
func filtersChain(s *lab.Session) []string {
	all := []string{"gauss", "sobel", "lum", "median"}
	return lab.Pick(s, []string{"invert", "lum"}, all[:3], all, all)
}

func filtersStages(s *lab.Session) {
	s.Sweep("stage", "")
	in := filtersInput(s, lab.Pick(s, filtersTiny, filtersSample, filters1080p, filters1080p))
	s.Note("The picture has %d × %d pixels.", in.Width, in.Height)
	var rows []*lab.Row
	for i, stage := range filtersChain(s) {
		f := newFiltering(s, stage, in, lab.Labelled(i, stage))
		row, _ := f.generated("device", f.chain)
		f.show("After "+stage, row)
		in, rows = f.want, append(rows, row)
		s.Must(f.Close())
	}
	s.Bars("Time of each stage on the device", lab.Time, rows...)
	if slices.ContainsFunc(rows, func(row *lab.Row) bool { return !row.OK() }) {
		return // neither the total nor the longest is known
	}
	slowest, total := rows[0], 0.0
	for _, row := range rows {
		if total += row.Get(lab.Time); row.Get(lab.Time) > slowest.Get(lab.Time) {
			slowest = row
		}
	}
	s.Conclude("One by one, the stages take %s. The longest is %s, with %s of that.",
		lab.Time.Format(total), slowest.At.Label, lab.Share.Format(100*slowest.Get(lab.Time)/total))
	if share := slowest.Get(lab.Share); share > 0 {
		s.Conclude("That stage moves its bytes at %s of the ceiling.", lab.Share.Format(share))
	}
}

func filtersFusion(s *lab.Session) {
	s.Sweep("size", "")
	chain, trips := strings.Join(filtersChain(s), ","), lab.Column{Name: "passes"}
	all := []image.Point{filtersSample, filters1080p, filters1080p.Mul(2)}
	sizes := lab.Pick(s, []image.Point{filtersTiny}, all[:1], all[:2], all)
	for i, size := range sizes {
		f := newFiltering(s, chain, filtersInput(s, size), lab.Labelled(size.X*size.Y, fmt.Sprintf("%d × %d", size.X, size.Y)))
		unfused, apart := f.generated("unfused", f.chain.Unfused())
		unfused.Set(trips, float64(len(apart)))
		if i == 0 {
			f.show(chain+", unfused", unfused)
		}
		fused, together := f.generated("fused", f.chain)
		fused.Set(trips, float64(len(together)))
		if i == 0 {
			f.show(chain+", fused", fused)
			for number, pass := range together {
				s.Show(fmt.Sprintf("generated for %s: pass %d", chain, number+1), pass.Source)
				s.Note("Fused, pass %d: %s.", number+1, pass.Description)
			}
		}
		s.Expect(fused, unfused, fmt.Sprintf("it cuts the passes through global memory from %d to %d", len(apart), len(together)))
		s.Must(f.Close())
	}
	s.Bars("Pixels in a second", filtersRate)
}
