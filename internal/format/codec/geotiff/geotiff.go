// Package geotiff keeps a raster's place on the map true when its pixels move.
//
// A block is a TIFF structure of one directory, with GeoTIFF's fields. One that is
// fresh from a file is marked, and is not written until [Alter] has been told what became of the pixels.
package geotiff

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/describe"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
)

const (
	tagUnchecked  ifd.Tag = 65000 // our mark, which no file gets
	tagPixelScale ifd.Tag = 33550
	tagTiePoints  ifd.Tag = 33922
	tagMatrix     ifd.Tag = 34264
	tagKeys       ifd.Tag = 34735
	tagKeyDoubles ifd.Tag = 34736
	tagKeyText    ifd.Tag = 34737
	tagRPC        ifd.Tag = 50844
)

var tags = []ifd.Tag{tagPixelScale, tagTiePoints, tagMatrix, tagKeys, tagKeyDoubles, tagKeyText, tagRPC}

// Read returns the block of a directory, which is nil if that has no place on the map.
func Read(d *ifd.Directory) []byte { return blockOf(d.Entries(tags...)) }

func blockOf(fields ifd.Tree) []byte {
	if len(fields) == 0 {
		return nil
	}
	return fields.Block(binary.LittleEndian)
}

// Fields returns what a TIFF directory takes of a block.
func Fields(block []byte) ifd.Tree {
	d, _, err := ifd.Embedded(block)
	if err != nil {
		return nil
	}
	return d.Entries(tags...)
}

// Unchecked returns the block with the mark.
func Unchecked(block []byte) []byte {
	fields := Fields(block)
	if fields == nil {
		return nil
	}
	return blockOf(append(fields, ifd.Integers(tagUnchecked, ifd.Short, 1)))
}

// Fit returns the block, unless it is broken or marked. An image's size cannot vouch
// for it, since a half turn or a mirror leaves that as it is.
func Fit(block []byte, warn func(string)) []byte {
	if len(block) == 0 {
		return nil
	}
	d, _, err := ifd.Embedded(block)
	if err != nil {
		warn(fmt.Sprintf("the georeferencing is dropped: %v", err))
		return nil
	}
	if d.Has(tagUnchecked) {
		warn("the georeferencing is dropped: Metadata.Moved has not said where the image lies in the one that was read")
		return nil
	}
	return block
}

// Alter returns the block of the picture after a change, without the mark. It fails
// if the fields cannot say where the new pixels lie.
func Alter(block []byte, change describe.Change) ([]byte, error) {
	fields := Fields(block)
	if fields == nil {
		return nil, nil
	}
	if change.Moves() {
		var err error
		if fields, err = move(fields, change); err != nil {
			return nil, codec.Unsupported("the georeferencing cannot follow the pixels: %v", err)
		}
	}
	return blockOf(alterHeights(fields, change)), nil
}

// Scale returns the size of a pixel on a projected map whose keys name its unit of length.
func Scale(block []byte) (_ describe.Scale, known bool) {
	const keyModel, projected, keyLinearUnits = 1024, 1, 3076
	fields := Fields(block)
	unit, size := map[float64]string{9001: "m", 9002: "ft", 9003: "ftUS"}[key(fields, keyLinearUnits)], numbers(fields, tagPixelScale)
	if key(fields, keyModel) != projected || unit == "" || len(size) < 2 || !(math.Abs(size[0]*size[1]) > 0) {
		return describe.Scale{}, false
	}
	return describe.Scale{X: math.Abs(size[0]), Y: math.Abs(size[1]), Unit: unit}, true
}

// alterHeights corrects the factor that turns a stored value into a height, where there is one.
func alterHeights(fields ifd.Tree, change describe.Change) ifd.Tree {
	for tag, at := range map[ifd.Tag]int{tagPixelScale: 2, tagMatrix: 10} {
		if v := numbers(fields, tag); len(v) > at && v[at] != 0 {
			if v[at] /= change.Gain(); change.Levels == describe.Remapped {
				v[at] = 0
			}
			fields = fields.With(ifd.Doubles(tag, v...))
		}
	}
	return fields
}

func numbers(fields ifd.Tree, tag ifd.Tag) []float64 {
	e, _ := fields.Get(tag)
	return e.Numbers(e.Count())
}
