package pnm

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"math"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/codec"
)

// Open reads the header of a PNM or PFM picture.
func Open(source *codec.Source) (codec.File, error) {
	s := newScanner(context.Background(), source, 0)
	kind, found := s.atPicture()
	if !found {
		return codec.File{}, codec.Corrupt("the file has no PNM or PFM signature")
	}
	h, err := s.header(kind)
	if err == nil {
		err = source.CheckSize(h.width, h.height)
	}
	if err != nil {
		return codec.File{}, err
	}
	if !source.Has(h.dataAt, uint64(h.stride())*h.height) {
		return codec.File{}, codec.ErrTruncated
	}
	p := picture{h, source}
	file, err := codec.Single(codec.Page{Shape: p.shape(), Metadata: codec.Metadata{Packing: p.packing()}, Decode: p.decode}, nil)
	file.End = p.end
	return file, err
}

// end takes a plain raster to reach to the next P that is in no comment.
func (p picture) end() uint64 {
	if !p.isPlain() {
		return p.dataAt + uint64(p.stride())*p.height
	}
	s := newScanner(context.Background(), p.source, p.dataAt)
	for comment := false; ; {
		text, err := s.r.ReadSlice('P')
		s.offset += uint64(len(text))
		if mark := bytes.LastIndexAny(text, "#\r\n"); mark >= 0 {
			comment = text[mark] == '#'
		}
		if err == nil && !comment {
			return s.offset - 1
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return s.offset
		}
	}
}

type picture struct {
	header
	source *codec.Source
}

func (p picture) decode(ctx context.Context, dst *imageops.Image) error {
	switch {
	case p.isPlain() && dst.Depth == imageops.Uint8:
		return decodePlain(ctx, p, dst.Pix)
	case p.isPlain():
		return decodePlain(ctx, p, dtype.Cast[uint16](dst.Pix))
	}
	return p.source.ReadRows(ctx, p.dataAt, p.stride(), dst.Height, func(y int, stored []byte) error {
		switch row := codec.Row(dst, y); {
		case p.isFloat():
			p.readFloats(codec.Row(dst, dst.Height-1-y), stored)
		case p.isBits():
			for x := range row {
				row[x] = stored[x/8]>>(7-x%8)&1 - 1 // 1 is black, and 0 wraps round to white
			}
		case dst.Depth == imageops.Uint8:
			copy(row, stored)
			return applyMaxval(&p.header, row)
		default:
			samples := dtype.Cast[uint16](row)
			for i := range samples {
				samples[i] = binary.BigEndian.Uint16(stored[2*i:])
			}
			return applyMaxval(&p.header, samples)
		}
		return nil
	})
}

func (p picture) readFloats(row, stored []byte) {
	words := dtype.Cast[uint32](row)
	for i := range words {
		if p.littleEndian {
			words[i] = binary.LittleEndian.Uint32(stored[4*i:])
		} else {
			words[i] = binary.BigEndian.Uint32(stored[4*i:])
		}
	}
}

func (h *header) pastMaxval(v uint64) error {
	return codec.Corrupt("a sample is %d, and maxval only %d", v, h.maxval)
}

// applyMaxval stretches 8-bit samples over 0…255. 16-bit ones are counts and stay
// as they are, but for alpha, where maxval must still mean opaque.
func applyMaxval[T uint8 | uint16](h *header, samples []T) error {
	top, maxval, channels := uint32(^T(0)), uint32(h.maxval), int(h.channels)
	if maxval == top {
		return nil
	}
	for i, v := range samples {
		if uint32(v) > maxval {
			return h.pastMaxval(uint64(v))
		}
		if top == math.MaxUint8 || channels%2 == 0 && i%channels == channels-1 {
			samples[i] = T((uint32(v)*top + maxval/2) / maxval)
		}
	}
	return nil
}

func decodePlain[T uint8 | uint16](ctx context.Context, p picture, samples []T) error {
	s := newScanner(ctx, p.source, p.dataAt)
	for i := 0; i < len(samples) && s.err == nil; i++ {
		if p.isBits() {
			samples[i] = T(1 - s.bit())
		} else if v := s.number("a sample"); v <= p.maxval {
			samples[i] = T(v)
		} else {
			s.fail(p.pastMaxval(v))
		}
	}
	// A failed read looks like the end of the file, and may have cut the last number short.
	return cmp.Or(ctx.Err(), p.source.Err(), s.err, applyMaxval(&p.header, samples))
}

// bit reads a digit of a plain PBM, which needs no space after it.
func (s *scanner) bit() byte {
	b := s.visible()
	if s.ended {
		s.fail(codec.ErrTruncated)
	} else if b != '0' && b != '1' {
		s.fail(codec.Corrupt("a PBM pixel is %q, not 0 or 1", b))
	}
	return b & 1
}
