package terrain

import (
	"math"
	"math/bits"
)

// surveySide is the most spacings along a side of the first stage.
const surveySide = 64

// A survey is the uneroded land at the points of the first stage. The map for
// n + 1 has the same survey as the map for n, and so gets the same valleys.
type survey struct {
	shift         int // the points are 2^shift apart
	width, height int
	heights       []float32
	low, high     float32 // of those that are finite
}

// period returns the number of different points along a side: on a map that wraps,
// the last of 2ⁿ + 1 repeats the first.
func period(side int, wrap bool) int {
	if wrap && side > 2 && (side-1)&(side-2) == 0 {
		return side - 1
	}
	return side
}

func (t *Terrain) takeSurvey() survey {
	width, height := period(t.window.width, t.topology == wrapped), period(t.window.height, t.topology == wrapped)
	s := survey{shift: bits.Len(uint(max(width, height, 2)-2) / surveySide)}
	s.width, s.height = (width-1)>>s.shift+1, (height-1)>>s.shift+1
	for y := range int64(s.height) {
		for x := range int64(s.width) {
			x, y := x<<s.shift, y<<s.shift
			var h float32
			if level := t.window.level; t.shape != nil { // without the octaves that a higher n adds
				h = t.shape.height(level, min(level-s.shift+1, level), x, y)
			} else {
				h = t.unpinned(x, y)
			}
			s.heights = append(s.heights, blend(h, x, y, t.pins))
		}
	}
	s.low, s.high = finiteRange(s.heights)
	return s
}

// length returns the longer side. It is the same with and without a last row that repeats the first.
func (s survey) length() int { return max(s.width, s.height, 2) &^ 1 }

// rise returns the mean difference in height between neighbours.
func (s survey) rise() float64 {
	sum, count := 0.0, 0
	for i, h := range s.heights {
		for _, j := range []int{i + 1, i + s.width} {
			if j < len(s.heights) && (j%s.width > 0 || j == i+s.width) && isFinite(h) && isFinite(s.heights[j]) {
				sum, count = sum+math.Abs(float64(h)-float64(s.heights[j])), count+1
			}
		}
	}
	return sum / float64(max(count, 1))
}

func isFinite(h float32) bool { return math.Float32bits(h)&0x7f800000 != 0x7f800000 }

// finiteRange returns 0, 0 if there are only gaps.
func finiteRange(heights []float32) (low, high float32) {
	low, high = math.MaxFloat32, -math.MaxFloat32
	for _, h := range heights {
		if isFinite(h) {
			low, high = min(low, h), max(high, h)
		}
	}
	if low > high {
		return 0, 0
	}
	return low, high
}
