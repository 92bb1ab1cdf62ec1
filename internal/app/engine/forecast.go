package engine

import (
	"math"
	"os"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/internal/app/work"
)

// SecondsInGo returns about how long one core would take over these files, by the headers of a
// few. It is infinite for a stream, which may be of any length.
func (s *Settings) SecondsInGo(paths []string) float64 {
	const mostRead = 8
	sum, read := 0.0, 0
	for i := 0; i < len(paths); i += 1 + len(paths)/mostRead {
		sum, read = sum+s.secondsFor(paths[i]), read+1
	}
	return sum * float64(len(paths)) / float64(max(read, 1))
}

// secondsFor is 0 for a missing file, which fails at once on any device.
func (s *Settings) secondsFor(path string) float64 {
	const jpegPixel = 3e-9 // for the entropy coding, and again for the transforms: a GPU would do those too
	if info, err := os.Stat(path); path == work.StandardStream || err == nil && !info.Mode().IsRegular() {
		return math.Inf(1)
	}
	file, err := os.Open(path)
	if err != nil {
		return 0
	}
	defer file.Close()
	header, err := imageio.NewReader(file, s.Reading...)
	if err != nil {
		return math.Inf(1) // it may be raw frames
	}
	shape := header.Reduced(s.Chain.Reduction(header.Shape())).Shape()
	took, err := s.Chain.TimeOnHost(shape)
	if err != nil {
		return math.Inf(1) // the device may do what Go cannot
	}
	seconds := took.Seconds()
	if header.Format() == imageio.JPEG {
		seconds += jpegPixel * float64(header.Shape().NumPixels()+shape.NumPixels())
	}
	return seconds * float64(header.Pages())
}
