package pass

import (
	"math"
	"slices"

	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/chain/graph"
)

// resampleTables tell the kernel how to filter one axis.
type resampleTables struct {
	in, out int // the axis's lengths
	// blocks holds three numbers for each block of outputs: its first input row,
	// how many rows it reads, and the row of weights at which its own start.
	blocks  []int32
	tallest int // the most rows that a block reads
	// weights has a row for each input row of a block, with a weight for each
	// output. NaN says that the row is outside that output's window: a weight of
	// 0 would let an infinite sample spoil the output.
	weights []float32
}

func newResampleTables(taps graph.Taps) resampleTables {
	t := resampleTables{in: taps.In, out: taps.Out}
	var rows, offset int
	for start := 0; start < taps.Out; start += resampleOutputs {
		first, _ := taps.At(start)
		if start == 0 || !taps.Sliding {
			weights := blockWeights(taps, start, first)
			rows, offset = len(weights)/resampleOutputs, len(t.weights)/resampleOutputs
			t.weights = append(t.weights, weights...)
		}
		t.addBlock(first, rows, offset)
	}
	return t
}

func (t *resampleTables) addBlock(first, rows, offset int) {
	t.tallest = max(t.tallest, rows)
	t.blocks = append(t.blocks, int32(first), int32(rows), int32(offset))
}

// split returns tables that give each stretch of a block's rows a block of its own,
// and tables that add up the stretches' results.
func (t resampleTables) split(taps graph.Taps) (partial, total resampleTables) {
	stretches := 1 // of every block, with empty ones at the end
	if taps.IsLong() {
		stretches += arith.CeilDiv(t.tallest, graph.StretchLength)
	}
	sums := stretches * resampleOutputs
	partial = resampleTables{in: t.in, out: len(t.blocks) / 3 * sums, weights: t.weights}
	total = resampleTables{in: partial.out, out: t.out, weights: slices.Repeat([]float32{float32(math.NaN())}, sums*resampleOutputs)}
	for row := range sums {
		total.weights[row*resampleOutputs+row%resampleOutputs] = 1
	}
	for block := range slices.Chunk(t.blocks, 3) {
		total.addBlock(len(total.blocks)/3*sums, sums, 0)
		first, rows, offset := int(block[0]), int(block[1]), int(block[2])
		for start, end := range taps.Stretches(first, rows) {
			partial.addBlock(first+start, end-start, offset+start)
		}
		for len(partial.blocks) < len(total.blocks)*stretches {
			partial.addBlock(first, 0, offset)
		}
	}
	return partial, total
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
