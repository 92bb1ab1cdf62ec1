package judge

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// spots draws bright blobs of many sizes on noise. Some touch, some are hollow, and the edges cut some.
func spots(t *testing.T, shape imageops.Shape) *imageops.Image {
	random := rand.New(rand.NewPCG(uint64(shape.Depth), uint64(shape.Slices)))
	shape.Channels = 1
	width, height, spacing := float64(shape.Width), float64(shape.Height), cmp.Or(shape.Spacing, 1)
	deep := float64(max(shape.Slices-1, 0)) * spacing
	values := make([]float64, shape.NumPixels())
	for k := range 36 {
		x, y, z := random.Float64()*width, random.Float64()*height, random.Float64()*deep
		radius, light := 2+6*random.Float64(), 0.55+0.3*random.Float64()
		for i := range values {
			dx, dy, dz := float64(i%shape.Width)-x, float64(i/shape.Width%shape.Height)-y, float64(i/(shape.Width*shape.Height))*spacing-z
			if r := (dx*dx + dy*dy + dz*dz) / (radius * radius); r < 2 && (k%4 > 0 || r > 0.15) {
				values[i] = max(values[i], light*math.Exp(-r*r))
			}
		}
	}
	img, err := imageops.NewImage(shape)
	must(t, err)
	for i, v := range values {
		switch v := float32(v + 0.1*(random.Float64()+random.Float64())/2); shape.Depth {
		case imageops.Uint8:
			img.Pix[i] = dtype.Round8(v)
		case imageops.Uint16:
			dtype.Cast[uint16](img.Pix)[i] = dtype.Round16(v)
		case imageops.Int16:
			dtype.Cast[int16](img.Pix)[i] = int16(4000*v - 1000)
		default:
			dtype.Cast[float32](img.Pix)[i] = v
		}
	}
	return img
}

// withoutTies returns each float's rank among them all, from 1, and 0 outside the mask.
func withoutTies(floats, mask *imageops.Image) *imageops.Image {
	values := dtype.Cast[float32](floats.Pix)
	order := rand.New(rand.NewPCG(1, 2)).Perm(len(values))
	order = slices.DeleteFunc(order, func(i int) bool { return mask.Pix[i] == 0 })
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(values[i], values[j]) })
	ranks := make([]float32, len(values))
	for rank, i := range order {
		ranks[i] = float32(rank + 1)
	}
	return &imageops.Image{Shape: floats.Shape, Pix: dtype.Bytes(ranks)}
}

// scattered returns labels on single pixels anywhere, in no order. Some have the same.
func scattered(t *testing.T, shape imageops.Shape) *imageops.Image {
	shape.Depth, shape.Labels = imageops.Uint32, true
	img, err := imageops.NewImage(shape)
	must(t, err)
	random, labels := rand.New(rand.NewPCG(3, 4)), dtype.Cast[uint32](img.Pix)
	for range 150 {
		labels[random.IntN(len(labels))] = 1 + random.Uint32N(200)
	}
	return img
}
