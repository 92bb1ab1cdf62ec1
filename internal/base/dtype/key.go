package dtype

import "math"

// IsFinite reports whether v is neither infinite nor NaN.
func IsFinite(v float32) bool { return v-v == 0 }

// Key returns an integer that is in the same order as the floats, so that
// histograms of its digits can find a sample by rank.
func Key(v float32) uint32 {
	bits := math.Float32bits(v)
	return bits ^ (uint32(int32(bits)>>31) | 1<<31)
}

// FromKey is the inverse of [Key].
func FromKey(key uint32) float32 {
	return math.Float32frombits(key ^ (uint32(int32(^key)>>31) | 1<<31))
}

// BinOf returns the bin of a histogram that holds the sample of the given rank,
// counted from 0, and that sample's rank within the bin.
func BinOf(counts []int64, rank int64) (bin uint32, within int64) {
	for int(bin) < len(counts)-1 && rank >= counts[bin] {
		rank -= counts[bin]
		bin++
	}
	return bin, rank
}
