package geotiff

import (
	"errors"
	"math"
	"slices"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/format/codec/describe"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
)

// mapPoint returns the point to which a takes p.
func mapPoint(a graph.Affine, p [2]float64) [2]float64 { return graph.Affine{Origin: p}.Then(a).Origin }

func inverse(a graph.Affine) graph.Affine {
	x, y := a.StepX, a.StepY
	det := x[0]*y[1] - x[1]*y[0]
	b := graph.Affine{StepX: [2]float64{y[1] / det, -x[1] / det}, StepY: [2]float64{-y[0] / det, x[0] / det}}
	b.Origin = mapPoint(b, [2]float64{-a.Origin[0], -a.Origin[1]})
	return b
}

// fromCentre returns a map between pictures for coordinates that count from the
// first pixel's centre, and not from its corner.
func fromCentre(a graph.Affine) graph.Affine {
	centre := mapPoint(a, [2]float64{0.5, 0.5})
	a.Origin = [2]float64{centre[0] - 0.5, centre[1] - 0.5}
	return a
}

// tiePoint is the number of values in one: a column, a row and a level, then x, y and z on the map.
const tiePoint = 6

// move chooses among the ways to place a raster as GDAL does: a pixel scale with
// its tie point, or else a matrix, or else tie points as ground control points.
func move(fields ifd.Tree, change describe.Change) (ifd.Tree, error) {
	if change.InPerspective() {
		return nil, errors.New("the warp is in perspective")
	}
	toOld := graph.Affine{Origin: change.Origin, StepX: change.StepX, StepY: change.StepY}
	if rpc := numbers(fields, tagRPC); len(rpc) > 0 {
		if err := moveRPC(rpc, inverse(fromCentre(toOld))); err != nil {
			return nil, err
		}
		fields = fields.With(ifd.Doubles(tagRPC, rpc...))
	}
	if pixelIsPoint(fields) {
		toOld = fromCentre(toOld)
	}
	scale, ties, matrix := numbers(fields, tagPixelScale), numbers(fields, tagTiePoints), numbers(fields, tagMatrix)
	if len(ties)%tiePoint != 0 || len(matrix) != 0 && len(matrix) != 16 {
		return nil, errors.New("its tie points or its matrix are cut short")
	}
	scale = append(scale, 0, 0, 0)
	scaled := scale[0] != 0 && scale[1] != 0
	fields = fields.Without(tagPixelScale, tagTiePoints, tagMatrix)
	switch {
	case scaled && len(ties) > 0:
		toMap := graph.Affine{StepX: [2]float64{scale[0], 0}, StepY: [2]float64{0, -math.Abs(scale[1])}} // to GDAL, rows run south whatever the sign
		way := mapPoint(toMap, [2]float64(ties))
		toMap.Origin = [2]float64{ties[3] - way[0], ties[4] - way[1]}
		return append(fields, place(toOld.Then(toMap), scale[2], ties[5]-ties[2]*scale[2])...), nil
	case len(matrix) > 0:
		toMap := graph.Affine{Origin: [2]float64{matrix[3], matrix[7]}, StepX: [2]float64{matrix[0], matrix[4]}, StepY: [2]float64{matrix[1], matrix[5]}}
		return append(fields, place(toOld.Then(toMap), matrix[10], matrix[11])...), nil
	case len(ties) > 0:
		for tie := range slices.Chunk(ties, tiePoint) {
			moved := mapPoint(inverse(toOld), [2]float64(tie))
			copy(tie, moved[:])
		}
		return append(fields, ifd.Doubles(tagTiePoints, ties...)), nil
	case scaled:
		x, y := change.Resolution(1/scale[0], 1/scale[1])
		if x == 0 {
			return nil, errors.New("it is only the size of pixels that are not square, and the turn is oblique")
		}
		return append(fields, ifd.Doubles(tagPixelScale, 1/x, 1/y, scale[2])), nil
	}
	return fields, nil
}

// place returns a scale and a tie point if north is up, since more programs read those, and otherwise a matrix.
func place(toMap graph.Affine, scaleZ, originZ float64) ifd.Tree {
	o, x, y := toMap.Origin, toMap.StepX, toMap.StepY
	if x[1] == 0 && y[0] == 0 && x[0] > 0 && y[1] < 0 {
		return ifd.Tree{ifd.Doubles(tagPixelScale, x[0], -y[1], scaleZ), ifd.Doubles(tagTiePoints, 0, 0, 0, o[0], o[1], originZ)}
	}
	return ifd.Tree{ifd.Doubles(tagMatrix,
		x[0], y[0], 0, o[0],
		x[1], y[1], 0, o[1],
		0, 0, scaleZ, originZ,
		0, 0, 0, 1)}
}

// pixelIsPoint reads the key that says where in a pixel its coordinates lie. The
// directory of keys is rows of four: a header, then a key, a tag, a count and a value.
func pixelIsPoint(fields ifd.Tree) bool {
	const keyRasterType, point = 1025, 2
	return key(fields, keyRasterType) == point
}

// key returns the value of a key that holds one short integer, or 0.
func key(fields ifd.Tree, id float64) float64 {
	keys := numbers(fields, tagKeys)
	for at := 4; at+4 <= len(keys); at += 4 {
		if keys[at] == id && keys[at+1] == 0 {
			return keys[at+3]
		}
	}
	return 0
}

// A ratio is a sensor model's column or row for a place on the ground:
// offset + scale × numerator ÷ denominator, of two cubic polynomials.
type ratio struct {
	offset, scale          float64
	numerator, denominator [terms]float64
}

const terms = 20

// moveRPC corrects rational polynomial coefficients, which count from a pixel's centre.
func moveRPC(rpc []float64, toNew graph.Affine) error {
	const header = 12
	if len(rpc) != header+4*terms {
		return errors.New("its sensor model (RPC) is cut short")
	}
	places := [2]struct{ offset, scale, polynomials int }{{3, 8, header + 2*terms}, {2, 7, header}} // the column's, then the row's
	var old [2]ratio
	for i, at := range places {
		old[i] = ratio{rpc[at.offset], rpc[at.scale], [terms]float64(rpc[at.polynomials:]), [terms]float64(rpc[at.polynomials+terms:])}
	}
	offsets := mapPoint(toNew, [2]float64{old[0].offset, old[1].offset})
	for i, at := range places {
		a, b := toNew.StepX[i]*old[0].scale, toNew.StepY[i]*old[1].scale
		denominator := old[0].denominator
		if a == 0 {
			denominator = old[1].denominator
		} else if b != 0 && old[1].denominator != denominator {
			return errors.New("its sensor model (RPC) allows only quarter turns") // the sum of the two ratios is no cubic
		}
		scale := math.Hypot(a, b)
		rpc[at.offset], rpc[at.scale] = offsets[i], scale
		for k := range terms {
			rpc[at.polynomials+k] = a/scale*old[0].numerator[k] + b/scale*old[1].numerator[k]
		}
		copy(rpc[at.polynomials+terms:], denominator[:])
	}
	return nil
}
