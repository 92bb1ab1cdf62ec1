package pass

import (
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/graph"
)

// resizeAxis tells resize.cl how to filter one axis. The weight of a position outside
// the input is added to that of the one which the border rule puts there.
type resizeAxis struct {
	out, run int // the outputs in all, and in a block: at most 4
	// blocks holds four numbers for each block: the first position that it reads, how many
	// it reads, and the row at which its weights start. Neither end of a block lies before
	// that of an earlier one.
	blocks table[int32]
	// weights has a row of four for each position that a block reads, and then rows of zeros
	// for the kernel to read ahead in. Blocks with equal weights share them, which spares the cache.
	weights table[float32]
	longest int // the most positions that a block reads
}

func newResizeAxis(taps graph.Taps, rule border.Rule, run, ahead int) *resizeAxis {
	a := &resizeAxis{out: taps.Out, run: run}
	n := arith.CeilDiv(taps.Out, run)
	type term struct {
		position, output int
		weight           float32
	}
	var terms []term
	offsets, end := map[string]int{}, 0
	for block := range n {
		first := taps.In
		terms = terms[:0]
		for j := range min(run, taps.Out-block*run) {
			from, weights := taps.At(block*run + j)
			for k, w := range weights {
				if at := rule.Index(from+k, taps.In); at >= 0 {
					terms, first, end = append(terms, term{at, j, w}), min(first, at), max(end, at+1)
				}
			}
		}
		if len(terms) == 0 || block > 0 && first < a.start(block-1) { // a mirror may reach back that far
			return nil
		}
		weights := make([]float32, 4*(arith.RoundUp(end-first, ahead)+ahead))
		for _, t := range terms {
			weights[4*(t.position-first)+t.output] += t.weight
		}
		key := string(dtype.Cast[byte](weights))
		if _, isKnown := offsets[key]; !isKnown {
			offsets[key], a.weights.values = len(a.weights.values)/4, append(a.weights.values, weights...)
		}
		a.blocks.values = append(a.blocks.values, int32(first), int32(end-first), int32(offsets[key]), 0)
		a.longest = max(a.longest, end-first)
	}
	return a
}

func (a *resizeAxis) start(block int) int { return int(a.blocks.values[4*block]) }
func (a *resizeAxis) end(block int) int   { return a.start(block) + int(a.blocks.values[4*block+1]) }

// blocksWithin returns how many neighbouring blocks, from any one on, read no more than so many positions.
func (a *resizeAxis) blocksWithin(positions int) int {
	n := len(a.blocks.values) / 4
	most := n
	for block := range n {
		for most > 0 && a.end(min(block+most, n)-1)-a.start(block) > positions {
			most--
		}
	}
	return most
}

// cover returns the inputs and the outputs of the blocks that hold the outputs from `from` to just before `to`.
func (a *resizeAxis) cover(from, to int) (in, out Span) {
	first, last := from/a.run, (to-1)/a.run
	return Span{a.start(first), a.end(last)}, Span{first * a.run, min((last+1)*a.run, a.out)}
}

func (a *resizeAxis) close() {
	a.blocks.close()
	a.weights.close()
}
