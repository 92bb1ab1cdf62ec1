package rank

import "math/bits"

// ordinals finds medians by sorting a tile once. Each key is then known by its
// place in that order, its ordinal, and a window is a set of ordinals: one bit
// each. A step of the window flips the bits of two of its sides, and moves the median a little.
type ordinals struct {
	sorted, spare []uint64 // key<<16 | place in the tile
	ordinal       []uint16 // by place in the tile
	window        []uint64 // the set, 64 ordinals a word
	word          int      // the word of the set that held the last median
	below         int      // how many members the words before it have
	slice, depth  int      // the keys in a slice of the tile, and the slices in a window
}

func (o *ordinals) median(t *tile, window box) {
	o.sort(t.keys)
	o.window = resize(o.window, (len(t.keys)+63)/64)
	o.slice, o.depth = t.width*t.height, window.depth
	for z := range t.depth - window.depth + 1 {
		o.snake(t, z*o.slice, window.width)
	}
}

// snake takes the window through the slice that starts at first: right, down, left, down.
func (o *ordinals) snake(t *tile, first, size int) {
	clear(o.window)
	o.word, o.below = 0, 0
	for y := range size {
		o.flip(first+y*t.width, 1, size, +1)
	}
	x, lastX := 0, t.width-size
	for y := 0; ; y++ {
		for {
			corner := first + y*t.width + x
			t.keys[corner] = uint32(o.sorted[o.find(size*size*o.depth/2)] >> 16)
			if y%2 == 0 && x < lastX {
				o.flip(corner, t.width, size, -1)
				o.flip(corner+size, t.width, size, +1)
				x++
			} else if y%2 == 1 && x > 0 {
				o.flip(corner+size-1, t.width, size, -1)
				o.flip(corner-1, t.width, size, +1)
				x--
			} else {
				break
			}
		}
		if y+size == t.height {
			return
		}
		o.flip(first+y*t.width+x, 1, size, -1)
		o.flip(first+(y+size)*t.width+x, 1, size, +1)
	}
}

// flip adds (change +1) or removes (-1) n keys, stride apart from first on, in each of the window's slices.
func (o *ordinals) flip(first, stride, n, change int) {
	ordinal, window, word, below := o.ordinal, o.window, o.word, 0
	for z := range o.depth {
		place := first + z*o.slice
		for range n {
			i := int(ordinal[place])
			window[i>>6] ^= 1 << (i & 63)
			below -= (i>>6 - word) >> 63 // 1 before the word, with no branch to mispredict
			place += stride
		}
	}
	o.below += change * below
}

// find returns the member of the window that has n smaller ones.
func (o *ordinals) find(n int) int {
	for o.below > n {
		o.word--
		o.below -= bits.OnesCount64(o.window[o.word])
	}
	for o.below+bits.OnesCount64(o.window[o.word]) <= n {
		o.below += bits.OnesCount64(o.window[o.word])
		o.word++
	}
	members := o.window[o.word]
	for range n - o.below {
		members &= members - 1
	}
	return o.word<<6 + bits.TrailingZeros64(members)
}

// sort fills sorted and ordinal, by a radix sort on each byte of the keys.
func (o *ordinals) sort(keys []uint32) {
	o.sorted, o.spare = resize(o.sorted, len(keys)), resize(o.spare, len(keys))
	var counts [4][256]uint16
	for place, key := range keys {
		o.sorted[place] = uint64(key)<<16 | uint64(place)
		for digit := range counts {
			counts[digit][uint8(key>>(8*digit))]++
		}
	}
	for digit := range counts {
		next, total := &counts[digit], uint16(0)
		for value, count := range next {
			next[value], total = total, total+count
		}
		for _, entry := range o.sorted {
			value := uint8(entry >> (16 + 8*digit))
			o.spare[next[value]] = entry
			next[value]++
		}
		o.sorted, o.spare = o.spare, o.sorted
	}
	o.ordinal = resize(o.ordinal, len(keys))
	for i, entry := range o.sorted {
		o.ordinal[uint16(entry)] = uint16(i)
	}
}
