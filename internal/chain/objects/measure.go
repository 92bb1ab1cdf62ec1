package objects

import (
	"cmp"
	"context"
	"math"
	"sync"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// Labels is an image of labels, row by row and slice by slice.
type Labels struct {
	Width, Height int
	Pix           []uint32
}

// longestRun keeps a run's sums of products of coordinates within 64 bits.
const longestRun = 256

// rowsAtOnce returns how many rows one core takes at a time.
func (m Labels) rowsAtOnce() int { return max(1<<17/m.Width, 1) }

// eachRun visits the stretches of one label in some rows. at is the index of their first pixel.
func (m Labels) eachRun(from, to int, visit func(label uint32, at, length int, place [3]int)) {
	for y := from; y < to; y++ {
		row, place := m.Pix[y*m.Width:][:m.Width], [3]int{0, y % m.Height, y / m.Height}
		for x := 0; x < len(row); {
			label := row[x]
			for place[0] = x; x < len(row) && row[x] == label && x-place[0] < longestRun; {
				x++
			}
			if label != 0 {
				visit(label, y*m.Width+place[0], x-place[0], place)
			}
		}
	}
}

// Measure is the Go form. images has the samples of each image that the layout's channels name.
func Measure(ctx context.Context, l Layout, labels Labels, images [][]byte) (*Table, error) {
	var (
		table  = NewTable(l)
		mu     sync.Mutex
		failed error
	)
	err := parallel.For(ctx, len(labels.Pix)/labels.Width, labels.rowsAtOnce(), func(from, to int) {
		var rows []uint32
		places := map[uint32]int{}
		labels.eachRun(from, to, func(label uint32, at, length int, place [3]int) {
			k, known := places[label]
			if !known {
				k, rows = len(rows), append(rows, make([]uint32, table.words)...)
				places[label], rows[k] = k, label
			}
			l.addRun(rows[k:], place, length)
			for c, channel := range l.Channels {
				channel.addSamples(rows[k+l.Section(c):], images[channel.Image], at, length)
			}
		})
		mu.Lock()
		defer mu.Unlock()
		if failed == nil {
			failed = table.Add(rows)
		}
	})
	if err = cmp.Or(err, failed); err != nil {
		return nil, err
	}
	table.Finish()
	return table, nil
}

// addRun adds the geometry of so many pixels, from a place rightwards.
func (l Layout) addRun(row []uint32, place [3]int, length int) {
	n, x := uint64(length), uint64(place[0])
	sums := [3]uint64{n*x + n*(n-1)/2, n * uint64(place[1]), n * uint64(place[2])}
	add(row[l.pixels():], n, 0)
	include(row[l.bounds(0):], uint32(x), uint32(x+n-1))
	add(row[l.first(0):], sums[0], 0)
	add(row[l.second(0, 0):], n*x*(x+n-1)+(n-1)*n*(2*n-1)/6, 0)
	for a := 1; a < l.Axes; a++ {
		include(row[l.bounds(a):], uint32(place[a]), uint32(place[a]))
		add(row[l.first(a):], sums[a], 0)
		for b := range a + 1 {
			add(row[l.second(a, b):], sums[b]*uint64(place[a]), 0)
		}
	}
}

// addSamples adds the samples of so many pixels to the channel's section.
func (c Channel) addSamples(section []uint32, pix []byte, at, length int) {
	switch at = at*c.Channels + c.Index; c.Type.Size() {
	case 1:
		addIntegers(c, section, pix[at:], length)
	case 2:
		addIntegers(c, section, dtype.Cast[uint16](pix)[at:], length)
	default:
		if c.Type.IsFloat() {
			addFloats(c, section, dtype.Cast[float32](pix)[at:], length)
		} else {
			addIntegers(c, section, dtype.Cast[uint32](pix)[at:], length)
		}
	}
}

// Bias returns what an integer's key exceeds it by.
func (c Channel) Bias() uint32 {
	if c.Type.IsFloat() {
		return 0
	}
	least, _ := c.Type.Range()
	return uint32(-least)
}

func addIntegers[T uint8 | uint16 | uint32](c Channel, section []uint32, samples []T, length int) {
	var count, sum, low, high uint64 // the squares are summed in halves
	least, most, bias := uint32(math.MaxUint32), uint32(0), c.Bias()
	for i := range length {
		if bits := uint32(samples[i*c.Channels]); !c.HasMark || bits != c.Mark {
			key := bits ^ bias
			square := uint64(key) * uint64(key)
			count, sum, low, high = count+1, sum+uint64(key), low+square&math.MaxUint32, high+square>>32
			least, most = min(least, key), max(most, key)
		}
	}
	include(section, least, most)
	add(section[channelMaxima:], count, 0)
	add(section[channelSum:], sum, 0)
	add(section[c.Squares():], low, 0)
	add(section[c.Squares():], high, 32)
}

func addFloats(c Channel, section []uint32, samples []float32, length int) {
	sums, squares := [2][]uint32{section[channelSum:], section[channelSum+c.SumWords():]}, section[c.Squares():]
	for i := range length {
		v := samples[i*c.Channels]
		if v != v || c.HasMark && v == math.Float32frombits(c.Mark) {
			continue
		}
		bits := math.Float32bits(v)
		shift := int(max(bits>>23&0xff, 1) - 1)
		significand := uint64(bits&math.MaxInt32) - uint64(shift)<<23
		include(section, dtype.Key(v), dtype.Key(v))
		add(section[channelMaxima:], 1, 0)
		add(sums[bits>>31], significand, shift)
		add(squares, significand*significand, 2*shift)
	}
}
