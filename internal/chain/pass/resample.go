package pass

import (
	"context"
	_ "embed"
	"image"
	"math"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/target"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

var (
	//go:embed resample_gpu.cl
	resampleGPUSource string
	//go:embed resample_cpu.cl
	resampleCPUSource string
)

// resampleOutputs is the length of a work-item's block.
const resampleOutputs = target.CPULanes

type resample struct {
	gridded
	taps graph.Taps
	// alphaArgs say what to do about alpha. They are arguments on a CPU, where a
	// branch costs nothing and another program much, and constants on a GPU.
	alphaArgs []any
	// blocks holds three numbers for each block of outputs: its first input row,
	// how many rows it reads, and the row of weights at which its own start.
	blocks  table[int32]
	tallest int // the most rows that a block reads
	// weights has a row for each input row of a block, with a weight for each
	// output. NaN says that the row is outside that output's window: a weight of
	// 0 would let an infinite sample spoil the output.
	weights table[float32]
}

func init() { register("resample", newResampling) }

// newResampling returns two passes, each of which filters its input's columns and writes
// them as rows. Together they filter both axes and turn the image back.
func newResampling(w Work, r graph.Resample) ([]Part, error) {
	turned := w.In[0]
	turned.Width, turned.Height, turned.Depth = w.Out.Height, turned.Width, imageops.Float32
	weighted := r.Weighted && turned.HasAlpha() && !w.Opaque
	return []Part{
		{Pass: newResample(w.Target, r.Y, w.In[0], turned, weighted, false), Out: turned},
		{Pass: newResample(w.Target, r.X, turned, w.Out, false, weighted)},
	}, nil
}

// newResample returns one of them. It can weight colour by alpha before, and undo that after.
func newResample(t target.Target, taps graph.Taps, in, out imageops.Shape, weight, unweight bool) Filter {
	p := &resample{taps: taps}
	defines := []launch.Define{launch.Int("OUTPUTS", resampleOutputs)}
	if t.Kind == schedule.CPU {
		p.alphaArgs = []any{arith.OneIf(weight), arith.OneIf(unweight)}
	} else {
		defines = append(defines, launch.Bool("WEIGHTS_COLOUR", weight), launch.Bool("UNWEIGHTS_COLOUR", unweight))
	}
	p.init(t, "columns filtered and written as rows", bySchedule(t, resampleGPUSource, resampleCPUSource), in, out, 32, defines...)
	var rows, offset int
	for start := 0; start < taps.Out; start += resampleOutputs {
		first, _ := taps.At(start)
		if start == 0 || !taps.Sliding {
			weights := blockWeights(taps, start, first)
			rows, offset = len(weights)/resampleOutputs, len(p.weights.values)/resampleOutputs
			p.weights.values = append(p.weights.values, weights...)
		}
		p.tallest = max(p.tallest, rows)
		p.blocks.values = append(p.blocks.values, int32(first), int32(rows), int32(offset))
	}
	return p
}

// blockWeights lays out the weights of the block of outputs from start on.
func blockWeights(taps graph.Taps, start, firstRow int) []float32 {
	emptyRow := slices.Repeat([]float32{float32(math.NaN())}, resampleOutputs)
	var block []float32
	for j := range min(resampleOutputs, taps.Out-start) {
		first, weights := taps.At(start + j)
		for k, w := range weights {
			row := first + k - firstRow
			for len(block) <= row*resampleOutputs {
				block = append(block, emptyRow...)
			}
			block[row*resampleOutputs+j] = w
		}
	}
	return block
}

// Cover takes whole columns, each of which makes a whole row.
func (p *resample) Cover(want image.Rectangle) (in, out image.Rectangle) {
	return image.Rect(want.Min.Y, 0, want.Max.Y, p.taps.In), image.Rect(0, want.Min.Y, p.taps.Out, want.Max.Y)
}

func (p *resample) Launch(ctx context.Context, job Job) (*cl.Event, error) {
	blocks, err := p.blocks.on(ctx, job.Queue)
	if err != nil {
		return nil, err
	}
	weights, err := p.weights.on(ctx, job.Queue)
	if err != nil {
		return nil, err
	}
	width := job.In.Dx()
	each := p.samples(p.target.Lanes()*(p.tallest+resampleOutputs), 4*resampleOutputs, 4)
	r := p.grid(arith.CeilDiv(width, p.target.Lanes()), arith.CeilDiv(p.taps.Out, resampleOutputs), job.In.Slices.Len(), each)
	args := []any{job.Dst, job.Src[0], blocks, weights, width, p.taps.In, p.taps.Out}
	return p.launch(ctx, job.Queue, "resample", r, append(args, p.alphaArgs...)...)
}

func (p *resample) Close() {
	p.blocks.close()
	p.weights.close()
}
