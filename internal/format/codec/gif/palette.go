package gif

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/clkit-go/clkit/imageops"
)

type rgb [3]uint8

// sampleColors returns the opaque colours of about a million pixels at most.
// One is taken from each stretch at random, since a fixed step could keep time with a pattern.
func sampleColors(img *imageops.Image) []rgb {
	pixels := img.Width * img.Height
	step := pixels>>20 + 1
	random := rand.New(rand.NewPCG(0, 0))
	var colors []rgb
	for from := 0; from < pixels; from += step {
		stretch := min(step, pixels-from)
		for first, i := random.IntN(stretch), 0; i < stretch; i++ {
			if c := colorAt(img, from+(first+i)%stretch); c.A != 0 {
				colors = append(colors, rgb{c.R, c.G, c.B})
				break
			}
		}
	}
	return colors
}

// A cluster is colours that one entry of the palette stands for.
type cluster struct {
	colors []rgb
	mean   [3]float64
	axis   int     // the channel in which they differ most
	spread float64 // the sum of their squared distances from the mean, along that axis
}

func newCluster(colors []rgb) cluster {
	var sums, squares [3]int64
	for _, c := range colors {
		for k, v := range c {
			sums[k] += int64(v)
			squares[k] += int64(v) * int64(v)
		}
	}
	c, n := cluster{colors: colors}, int64(len(colors))
	for k := range c.mean {
		c.mean[k] = float64(sums[k]) / float64(n)
		if spread := float64(n*squares[k]-sums[k]*sums[k]) / float64(n); spread > c.spread {
			c.axis, c.spread = k, spread
		}
	}
	return c
}

// split parts the colours at the mean. If they have any spread, neither part is empty.
func (c cluster) split() (low, high cluster) {
	n := 0
	for i, color := range c.colors {
		if float64(color[c.axis]) <= c.mean[c.axis] {
			c.colors[i], c.colors[n] = c.colors[n], color
			n++
		}
	}
	return newCluster(c.colors[:n]), newCluster(c.colors[n:])
}

// fitPalette splits the widest cluster until there are count of them, and returns their means.
func fitPalette(colors []rgb, count int) []rgb {
	clusters := []cluster{newCluster(colors)}
	for {
		slices.SortStableFunc(clusters, func(a, b cluster) int { return cmp.Compare(b.spread, a.spread) })
		if len(clusters) == count || clusters[0].spread == 0 {
			break
		}
		low, high := clusters[0].split()
		clusters = append(clusters[1:], low, high)
	}
	palette := make([]rgb, len(clusters))
	for i, c := range clusters {
		for k, mean := range c.mean {
			palette[i][k] = uint8(math.Round(mean))
		}
	}
	return palette
}

const (
	cellSide     = 8
	cellsPerAxis = 256 / cellSide
)

// nearest finds a colour's nearest entry without trying them all. It cuts the
// cube of colours into cells, and lists for each the few entries that can win in it.
type nearest struct {
	colors     []rgb
	candidates [cellsPerAxis][cellsPerAxis][cellsPerAxis][]uint8 // listed when first needed
}

func newNearest(colors []rgb) *nearest { return &nearest{colors: colors} }

func (n *nearest) index(c rgb) (best uint8) {
	candidates := &n.candidates[c[0]/cellSide][c[1]/cellSide][c[2]/cellSide]
	if *candidates == nil {
		*candidates = n.listCandidates(c)
	}
	least := math.MaxInt
	for _, i := range *candidates {
		entry := n.colors[i]
		r, g, b := int(c[0])-int(entry[0]), int(c[1])-int(entry[1]), int(c[2])-int(entry[2])
		if distance := r*r + g*g + b*b; distance < least {
			best, least = i, distance
		}
	}
	return best
}

// listCandidates leaves out each entry that is farther from all of c's cell than some other is from any of it.
func (n *nearest) listCandidates(c rgb) (candidates []uint8) {
	var closest [maxColors]int
	bound := math.MaxInt
	for i, entry := range n.colors {
		farthest := 0
		for k, v := range entry {
			fromLow := int(v) - int(c[k]/cellSide*cellSide)
			fromHigh := fromLow - (cellSide - 1)
			gap, reach := max(-fromLow, fromHigh, 0), max(fromLow, -fromHigh)
			closest[i] += gap * gap
			farthest += reach * reach
		}
		bound = min(bound, farthest)
	}
	for i := range n.colors {
		if closest[i] <= bound {
			candidates = append(candidates, uint8(i))
		}
	}
	return candidates
}
