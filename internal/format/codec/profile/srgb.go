package profile

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/kovidgoyal/imaging/prism/meta/icc"

	"github.com/clkit-go/clkit/internal/chain/graph"
)

type conversion struct {
	profile string
	isGrey  bool
	*graph.Conversion
}

// recent spares the pages of a stack and the files of a batch the sampling.
var recent struct {
	sync.Mutex
	conversions []conversion
}

// ToSRGB samples a profile for grey or for RGB, to convert a picture that is either. The
// result is shared, and is the identity for no profile and for one that is sRGB's.
func ToSRGB(profile string, isGrey bool) (*graph.Conversion, error) {
	const kept = 8
	if profile == "" {
		return &graph.Conversion{}, nil
	}
	recent.Lock()
	defer recent.Unlock()
	if i := slices.IndexFunc(recent.conversions, func(c conversion) bool { return c.isGrey == isGrey && c.profile == profile }); i >= 0 {
		return recent.conversions[i].Conversion, nil
	}
	c, err := sample([]byte(profile), isGrey)
	if err != nil {
		return nil, err
	}
	recent.conversions = append(recent.conversions[max(len(recent.conversions)+1-kept, 0):], conversion{profile, isGrey, c})
	return c, nil
}

func sample(profile []byte, isGrey bool) (c *graph.Conversion, err error) {
	channels := map[string]int{Grey: 1, RGB: 3}[Space(profile)]
	if channels == 0 && len(profile) >= headerSize {
		return nil, fmt.Errorf("it is for %q, and not for grey or RGB", strings.TrimSpace(Space(profile)))
	}
	err = withParsed(profile, channels, func(parsed *icc.Profile, hasTable bool) error {
		if channels == 3 && !isGrey && !hasTable {
			c, err = sampleMatrix(parsed)
			return err
		}
		transform, err := transformToSRGB(parsed, channels)
		if err != nil {
			return err
		}
		if channels == 3 && !isGrey {
			c = sampleGrid(transform)
			return nil
		}
		light := func(v float64) float64 { // the luminance, since a profile's greys may have a tint
			rgb := through(transform, vector{v, v, v})
			return 0.2126*srgbCurve(rgb[0]) + 0.7152*srgbCurve(rgb[1]) + 0.0722*srgbCurve(rgb[2])
		}
		c = withCurves(matrix{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, light, light, light)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(slices.Concat(c.Curves, c.Matrix[:], c.Grid), func(v float32) bool { return !(v > -1e3 && v < 1e3) }) {
		return nil, errors.New("its colours are impossible")
	}
	return c, nil
}

func through(transform *icc.Pipeline, colour vector) vector {
	var out [4]float64
	transform.TransformGeneral(out[:], append(colour[:], 0))
	return vector(out[:3])
}

func sampleGrid(transform *icc.Pipeline) *graph.Conversion {
	const side = graph.GridSide
	c := &graph.Conversion{}
	for i := range side * side * side {
		at := func(step int) float64 { return float64(i/step%side) / (side - 1) }
		for _, v := range through(transform, vector{at(side * side), at(side), at(1)}) {
			c.Grid = append(c.Grid, float32(min(max(v, 0), 1)))
		}
	}
	return c
}

// sampleMatrix finds each primary's colour and curve from what it adds to black. Black is
// taken to 0, and white is kept, which is black point compensation.
func sampleMatrix(parsed *icc.Profile) (*graph.Conversion, error) {
	const optimize = true
	toXYZ, err := parsed.CreateTransformerToPCS(icc.PerceptualRenderingIntent, 3, optimize)
	if err != nil {
		return nil, errors.New("its curves or its primaries cannot be read")
	}
	black, white := through(toXYZ, vector{}), through(toXYZ, vector{1, 1, 1})
	added := func(primary int, v float64) (xyz vector) {
		xyz[primary] = v
		for i, total := range through(toXYZ, xyz) {
			xyz[i] = (total - black[i]) * white[i] / (white[i] - black[i])
		}
		return xyz
	}
	sum := func(v vector) float64 { return v[0] + v[1] + v[2] }
	var mixing matrix
	var curves [3]func(float64) float64
	for i := range mixing {
		full := added(i, 1)
		mixing[i], curves[i] = srgbPrimaries.colorants().solve(full), func(v float64) float64 { return sum(added(i, v)) / sum(full) }
	}
	return withCurves(mixing, curves[:]...), nil
}

// withCurves returns the conversion by three curves and a matrix. Profiles of sRGB differ a little
// in their rounding, and any of them gives the identity.
func withCurves(mixing matrix, toLight ...func(float64) float64) *graph.Conversion {
	const slack = 0.001
	c, isSRGB := &graph.Conversion{}, true
	for which, curve := range append(toLight, srgbEncoding) {
		for i := range graph.CurveLength {
			v := float64(i) / (graph.CurveLength - 1)
			result := curve(v)
			c.Curves, isSRGB = append(c.Curves, float32(result)), isSRGB && (which == 3 || math.Abs(srgbEncoding(result)-v) < slack)
		}
	}
	for i := range c.Matrix {
		v := mixing[i%3][i/3]
		if c.Matrix[i] = float32(v); i%4 == 0 {
			v--
		}
		isSRGB = isSRGB && math.Abs(v) < slack
	}
	if isSRGB {
		return &graph.Conversion{}
	}
	return c
}

// srgbEncoding is the inverse of srgbCurve.
func srgbEncoding(light float64) float64 {
	if light <= 0.04045/12.92 {
		return 12.92 * light
	}
	return 1.055*math.Pow(light, 1/2.4) - 0.055
}
