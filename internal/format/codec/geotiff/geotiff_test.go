package geotiff

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/format/codec/describe"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
)

// The changes are of a picture of 16×8.
var (
	halved  = describe.Change{StepX: [2]float64{2, 0}, StepY: [2]float64{0, 2}}
	quarter = describe.Change{Origin: [2]float64{0, 8}, StepX: [2]float64{0, -1}, StepY: [2]float64{1, 0}}
	oblique = describe.Change{Origin: [2]float64{-2, 3}, StepX: [2]float64{0.8, -0.6}, StepY: [2]float64{0.6, 0.8}}

	scale   = ifd.Doubles(tagPixelScale, 30, 20, 0)
	tie     = ifd.Doubles(tagTiePoints, 1, 2, 0, 530, 3960, 0) // so the corner is at 500, 4000
	asPoint = ifd.Integers(tagKeys, ifd.Short, 1, 1, 0, 2, 1024, 0, 1, 1, 1025, 0, 1, 2)
	turned  = ifd.Doubles(tagMatrix, 0, 30, 0, 500, 20, 0, 0, 3840, 0, 0, 0, 0, 0, 0, 0, 1)
)

func altered(t *testing.T, change describe.Change, fields ...ifd.Entry) ifd.Tree {
	t.Helper()
	block, err := Alter(blockOf(fields), change)
	codectest.Must(t, err)
	return Fields(block)
}

func TestThePlaceFollowsThePixels(t *testing.T) {
	back := describe.Change{Origin: [2]float64{8, 0}, StepX: [2]float64{0, 1}, StepY: [2]float64{-1, 0}}
	for name, c := range map[string]struct {
		change    describe.Change
		had, want ifd.Tree
	}{
		"areas":          {halved, ifd.Tree{scale, tie}, ifd.Tree{ifd.Doubles(tagPixelScale, 60, 40, 0), ifd.Doubles(tagTiePoints, 0, 0, 0, 500, 4000, 0)}},
		"points":         {halved, ifd.Tree{scale, tie, asPoint}, ifd.Tree{ifd.Doubles(tagPixelScale, 60, 40, 0), ifd.Doubles(tagTiePoints, 0, 0, 0, 515, 3990, 0), asPoint}},
		"a turn":         {quarter, ifd.Tree{scale, tie}, ifd.Tree{turned}},
		"north up again": {back, ifd.Tree{turned}, ifd.Tree{scale, ifd.Doubles(tagTiePoints, 0, 0, 0, 500, 4000, 0)}},
		"only a scale":   {quarter, ifd.Tree{ifd.Doubles(tagPixelScale, 4, 2, 0)}, ifd.Tree{ifd.Doubles(tagPixelScale, 2, 4, 0)}},
		"control points": {
			quarter, ifd.Tree{ifd.Doubles(tagTiePoints, 1, 2, 0, 7, 8, 9, 16, 8, 0, 4, 5, 6)}, ifd.Tree{ifd.Doubles(tagTiePoints, 6, 1, 0, 7, 8, 9, 0, 16, 0, 4, 5, 6)},
		},
	} {
		got := altered(t, c.change, c.had...)
		for _, tag := range tags {
			if !slices.Equal(numbers(got, tag), numbers(c.want, tag)) {
				t.Errorf("%s: tag %d is %v, want %v", name, tag, numbers(got, tag), numbers(c.want, tag))
			}
		}
	}
}

// sensor returns a model whose column and row depend on the first three terms.
func sensor(rowTilt float64) ifd.Entry {
	rpc := make([]float64, 92)
	rpc[2], rpc[3], rpc[7], rpc[8] = 4, 8, 5, 9
	rpc[12+2], rpc[32], rpc[32+1] = -1, 1, rowTilt
	rpc[52+1], rpc[52+2], rpc[72] = 1, 0.25, 1
	return ifd.Doubles(tagRPC, rpc...)
}

// pixelOf returns where a model puts one place on the ground, from the picture's corner.
func pixelOf(fields ...ifd.Entry) [2]float64 {
	rpc := numbers(fields, tagRPC)
	at := func(first int) float64 { return rpc[first] + 0.3*rpc[first+1] - 0.7*rpc[first+2] }
	return [2]float64{rpc[3] + rpc[8]*at(52)/at(72) + 0.5, rpc[2] + rpc[7]*at(12)/at(32) + 0.5}
}

func TestTheSensorModelFollowsThePixels(t *testing.T) {
	for i, c := range []struct {
		change describe.Change
		model  ifd.Entry
	}{{halved, sensor(0.1)}, {quarter, sensor(0.1)}, {oblique, sensor(0)}} {
		toOld := graph.Affine{Origin: c.change.Origin, StepX: c.change.StepX, StepY: c.change.StepY}
		got, want := mapPoint(toOld, pixelOf(altered(t, c.change, c.model)...)), pixelOf(c.model)
		if !(math.Hypot(got[0]-want[0], got[1]-want[1]) < 1e-12) {
			t.Errorf("case %d: the place lies on the old pixel %v, want %v", i, got, want)
		}
	}
}

func TestWhatCannotFollowIsRefused(t *testing.T) {
	for cause, field := range map[string]ifd.Entry{
		"only quarter turns": sensor(0.1), "RPC) is cut short": ifd.Doubles(tagRPC, 1), "matrix are cut short": ifd.Doubles(tagTiePoints, 1), "not square": scale,
	} {
		if _, err := Alter(blockOf(ifd.Tree{field}), oblique); !errors.Is(err, codec.ErrUnsupported) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got the error %v, want one with %q", err, cause)
		}
	}
}

func TestABlockFitsOnlyOnceItIsAltered(t *testing.T) {
	block, warning := Unchecked(blockOf(ifd.Tree{scale, tie})), ""
	warn := func(message string) { warning = message }
	altered, err := Alter(block, quarter)
	codectest.Must(t, err)
	if Fit(altered, warn) == nil || Fit(block, warn) != nil || !strings.Contains(warning, "Metadata.Moved") {
		t.Errorf("only the altered block must fit; the warning is %q", warning)
	}
}

func FuzzAlter(f *testing.F) {
	f.Add(blockOf(ifd.Tree{scale, tie, asPoint}))
	f.Add(blockOf(ifd.Tree{turned, sensor(0)}))
	f.Fuzz(func(t *testing.T, block []byte) {
		for _, change := range []describe.Change{quarter, oblique} {
			after, err := Alter(block, change)
			if err != nil && !codectest.Typed(err) || after != nil && Fields(after) == nil {
				t.Fatalf("got %x and the error %v", after, err)
			}
		}
	})
}
