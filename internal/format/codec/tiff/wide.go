package tiff

import (
	"context"
	"encoding/binary"
	"errors"
	"math"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/codec"
)

// isInt64 reports whether the page's values decide its depth.
func (p *page) isInt64() bool { return p.bits == 64 && p.format == formatSigned }

// findInt64Depth returns one depth for all of a file's pages of int64: int32, unless
// a value is past it. Only decoding can tell. Other faults are left for the page's own decoding.
func (s *stack) findInt64Depth() imageops.Depth {
	for index := range s.pages {
		p, err := s.locate(index)
		if err != nil || !p.isInt64() {
			continue
		}
		if img, err := codec.NewImage(p.shape); err == nil && errors.Is(p.decode(context.Background(), img), imageops.ErrRange) {
			return imageops.Uint32
		}
	}
	return imageops.Int32
}

// unpackWide narrows 64-bit samples.
func unpackWide[T imageops.Sample](p *page, dst []T, row []byte) (err error) {
	for i := 0; i < len(dst) && err == nil; i++ {
		switch v := binary.NativeEndian.Uint64(row[8*i:]); p.format {
		case formatFloat:
			dst[i], err = narrow[T](p, math.Float64frombits(v))
		case formatSigned:
			dst[i], err = narrow[T](p, int64(v))
		default:
			dst[i], err = narrow[T](p, v)
		}
	}
	return err
}

// narrow lets a no-data value that is too large become another.
func narrow[T imageops.Sample, From dtype.Number](p *page, v From) (T, error) {
	sample, err := codec.Narrow[T](v)
	if err != nil && p.mark == imageops.NoDataValue(float64(v)) {
		return T(spareValue(p.shape.Depth)), nil
	}
	return sample, err
}
