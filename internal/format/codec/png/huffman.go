package png

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/clkit-go/clkit/internal/format/codec/inflate"
)

const (
	endOfBlock = 256
	// maxCodeBits lets four codes, and the bits left over from the last four, fit in a word.
	maxCodeBits = 14
	// literalBlockBytes is how many bytes share one code.
	literalBlockBytes = 256 << 10
)

// appendLiterals appends deflate blocks that hold data in Huffman codes alone,
// with no search for repeats. They end on a byte boundary, and do not end the stream.
func appendLiterals(dst, data []byte) []byte {
	w := bitWriter{out: dst}
	for block := range slices.Chunk(data, literalBlockBytes) {
		counts := estimateCounts(block)
		var code huffmanCode
		code.fit(counts[:])
		w.writeHeader(&code)
		w.writeLiterals(&code, block)
		w.write(code.words[endOfBlock], code.lengths[endOfBlock])
	}
	w.write(0, 3) // an empty stored block, whose length starts on a byte
	w.write(0, (8-w.count)%8)
	return append(w.out, 0, 0, 0xff, 0xff)
}

// estimateCounts returns about how often each symbol comes. Of a long block it
// counts an eighth, and leaves no symbol without a code in case it comes elsewhere.
func estimateCounts(block []byte) (counts [endOfBlock + 1]int) {
	counts[endOfBlock] = 1
	if len(block) < literalBlockBytes/8 {
		for _, b := range block {
			counts[b]++
		}
		return counts
	}
	for i := range counts {
		counts[i] = 1
	}
	const run, step = 24, 191 // a run holds whole pixels, and a prime step falls in with no row
	for ; len(block) > step; block = block[step:] {
		for _, b := range block[:run] {
			counts[b] += 2
		}
	}
	return counts
}

// A huffmanCode has each symbol's word, with the first bit lowest, and its length.
type huffmanCode struct {
	words, lengths [endOfBlock + 1]uint64
}

// fit makes the code for these counts, of which at least two are above 0.
func (c *huffmanCode) fit(counts []int) {
	var order []int // count and symbol in one number, the rarest first
	for symbol, count := range counts {
		if count > 0 {
			order = append(order, count<<9|symbol)
		}
	}
	slices.Sort(order)
	weights := make([]int, len(order))
	// Treating the rarest symbols as more common than they are shortens the longest words.
	for floor := 1; ; floor *= 2 {
		for i, entry := range order {
			weights[i] = max(entry>>9, floor)
		}
		if depths := leafDepths(weights); slices.Max(depths) <= maxCodeBits {
			for i, entry := range order {
				c.lengths[entry&511] = uint64(depths[i])
			}
			break
		}
	}
	var next [maxCodeBits + 2]uint64 // words count upwards, by length and then by symbol
	for _, length := range c.lengths {
		if length > 0 {
			next[length+1] += 2
		}
	}
	for length := 2; length <= maxCodeBits; length++ {
		next[length] += 2 * next[length-1]
	}
	for symbol, length := range c.lengths {
		c.words[symbol] = bits.Reverse64(next[length]) >> (64 - length)
		next[length]++
	}
}

// leafDepths returns the depths in Huffman's tree of leaves with these ascending
// weights. Branches are made in ascending order too, so the lightest node is
// always the next leaf or the next branch.
func leafDepths(leaves []int) []int {
	n := len(leaves)
	weights, parents := append(make([]int, 0, 2*n-1), leaves...), make([]int, 2*n-1)
	for leaf, branch := 0, n; len(weights) < len(parents); {
		sum := 0
		for range 2 {
			lightest := &branch
			if leaf < n && (branch == len(weights) || weights[leaf] <= weights[branch]) {
				lightest = &leaf
			}
			sum += weights[*lightest]
			parents[*lightest] = len(weights)
			*lightest++
		}
		weights = append(weights, sum)
	}
	depths := make([]int, len(parents))
	for node := len(parents) - 2; node >= 0; node-- {
		depths[node] = depths[parents[node]] + 1
	}
	return depths[:n]
}

// A bitWriter appends bits, the first of them lowest in its byte.
type bitWriter struct {
	out         []byte
	bits, count uint64 // fewer than 8, which are not yet in out
}

func (w *bitWriter) write(value, length uint64) {
	w.bits |= value << w.count
	for w.count += length; w.count >= 8; w.count -= 8 {
		w.out = append(w.out, byte(w.bits))
		w.bits >>= 8
	}
}

// writeHeader starts a block with this code. It spends 4 bits on each length,
// which is a thousandth of a full block, to do without a second code to fit.
func (w *bitWriter) writeHeader(code *huffmanCode) {
	w.write(2<<1, 3) // not the last block, and with codes of its own
	w.write(0, 5)    // 257 symbols
	w.write(1, 5)    // 2 distances
	w.write(uint64(len(inflate.CodeLengthOrder)-4), 4)
	for _, symbol := range inflate.CodeLengthOrder {
		if symbol < 16 {
			w.write(4, 3)
		} else {
			w.write(0, 3)
		}
	}
	// No distance is used, but some decoders want a whole code for them.
	for _, length := range slices.Concat(code.lengths[:], []uint64{1, 1}) {
		w.write(bits.Reverse64(length)>>60, 4)
	}
}

func (w *bitWriter) writeLiterals(code *huffmanCode, data []byte) {
	w.out = slices.Grow(w.out, len(data)*maxCodeBits/8+1+len(window{}))
	for ; len(data) >= runBytes; data = data[runBytes:] {
		at := len(w.out)
		w.out = w.out[:at+w.writeRun((*window)(w.out[at:cap(w.out)]), (*[runBytes]byte)(data), code)]
	}
	for _, b := range data {
		w.write(code.words[b], code.lengths[b])
	}
}

// A run's codes fit in a window. Both have a fixed size, which spares the loop its bounds checks and their registers.
const runBytes = 128

type window [256 + 8]byte

// writeRun stores the codes of a run, and returns how many bytes they complete.
func (w *bitWriter) writeRun(out *window, run *[runBytes]byte, code *huffmanCode) int {
	pending, count, at := w.bits, w.count, uint64(0)
	add := func(b byte) {
		pending |= code.words[b] << (count % 64)
		count += code.lengths[b]
	}
	for i := 0; i <= runBytes-4; i += 4 {
		add(run[i])
		add(run[i+1])
		add(run[i+2])
		add(run[i+3])
		// The whole word is stored, and the next store starts at its first unfinished byte.
		binary.LittleEndian.PutUint64(out[at%256:], pending)
		at += count / 8
		pending >>= count & 56
		count %= 8
	}
	w.bits, w.count = pending, count
	return int(at)
}
