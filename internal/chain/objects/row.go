// Package objects measures labelled objects. It has the layout of their table, which kernels
// fill too, the Go form that fills it, and the step from its sums to the measurements.
//
// A table holds only maxima and exact sums of integers. Neither depends on the order of the
// pixels, so every device, schedule and cut into bands gives the same bits. And a variance
// is a difference of exact integers, in which nothing cancels but what should.
package objects

import (
	"math"
	"math/bits"

	"github.com/clkit-go/clkit/internal/base/dtype"
)

// A row is 32-bit words: the label, a section for the geometry, and one for each channel.
// A section has maxima and then sums, whose lowest words come first. A minimum is the maximum
// of complements, so an empty row is all zeros. No sum can outgrow its words in 2³⁶ pixels.
//
//	geometry   ^min and max of each axis │ pixels │ Σx, Σy, Σz │ Σxx, Σyx, Σyy, Σzx, Σzy, Σzz
//	channel    ^min and max of the keys  │ samples │ Σv │ for floats, Σ−v of those below 0 │ Σv²
//
// A picture has no words for z. A key is an unsigned integer in the samples' order. Integers are
// summed as their keys, and floats as the multiples of 2⁻¹⁴⁹ that they all are.
const (
	countWords  = 2
	firstWords  = 2
	secondWords = 3

	channelMaxima = 2
	channelSum    = channelMaxima + countWords
)

// Channel is one channel of the images that are measured.
type Channel struct {
	Image, Index int // which image, and which of its channels
	Channels     int // that the image has
	Type         dtype.Type
	// Mark is the bits of the samples without data, if HasMark.
	Mark    uint32
	HasMark bool
}

// WithNoData returns the channel with a no-data value, if its type can hold that.
func (c Channel) WithNoData(v float64) Channel {
	if least, most := c.Type.Range(); c.Type.IsFloat() {
		c.Mark, c.HasMark = math.Float32bits(float32(v)), true
	} else if v >= least && v <= most && v == math.Trunc(v) {
		c.Mark, c.HasMark = uint32(int64(v))&(math.MaxUint32>>(32-8*c.Type.Size())), true
	}
	return c
}

// SumWords returns the words of Σv.
func (c Channel) SumWords() int {
	if c.Type.IsFloat() {
		return 10
	}
	return 2 + c.Type.Size()/4
}

// Squares returns the place of Σv² in the channel's section.
func (c Channel) Squares() int {
	if c.Type.IsFloat() {
		return channelSum + 2*c.SumWords()
	}
	return channelSum + c.SumWords()
}

// Words returns the length of the channel's section.
func (c Channel) Words() int {
	if c.Type.IsFloat() {
		return c.Squares() + 19
	}
	return c.Squares() + c.SumWords() + 1
}

// Layout says what a table's rows hold.
type Layout struct {
	Axes     int     // 2, or 3 in a volume
	Spacing  float64 // from one slice to the next, in pixels
	Channels []Channel
}

// The places in a row of the geometry's fields, where b ≤ a.
func (l Layout) bounds(a int) int    { return 1 + 2*a }
func (l Layout) pixels() int         { return l.bounds(l.Axes) }
func (l Layout) first(a int) int     { return l.pixels() + countWords + a*firstWords }
func (l Layout) second(a, b int) int { return l.first(l.Axes) + (a*(a+1)/2+b)*secondWords }

// Section returns the place in a row of channel c.
func (l Layout) Section(c int) int {
	at := l.second(l.Axes, 0)
	for _, before := range l.Channels[:c] {
		at += before.Words()
	}
	return at
}

// Words returns the length of a row.
func (l Layout) Words() int { return l.Section(len(l.Channels)) }

// merge adds a row to another of the same label.
func (l Layout) merge(into, row []uint32) {
	section := func(from, maxima, to int) {
		for k := from; k < to; k++ {
			if k < from+maxima {
				into[k] = max(into[k], row[k])
			} else {
				add(into[k:], uint64(row[k]), 0)
			}
		}
	}
	at := l.Section(0)
	section(1, 2*l.Axes, at)
	for _, c := range l.Channels {
		section(at, channelMaxima, at+c.Words())
		at += c.Words()
	}
}

// add adds amount × 2^shift to the sum that starts at words.
func add(words []uint32, amount uint64, shift int) {
	high, low := amount>>(64-shift%32), amount<<(shift%32)
	for k := shift / 32; low|high != 0; k++ {
		var carry uint32
		words[k], carry = bits.Add32(words[k], uint32(low), 0)
		low, high = (low>>32|high<<32)+uint64(carry), 0
	}
}

func include(bounds []uint32, least, most uint32) {
	bounds[0], bounds[1] = max(bounds[0], ^least), max(bounds[1], most)
}
