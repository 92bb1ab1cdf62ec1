package jpeg

import (
	"bytes"
	"cmp"
	"context"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
)

// Colors says what becomes of the components of a stream inside another format.
type Colors int

// The treatments that the other format can ask for.
const (
	AsStored  Colors = iota // each component is a channel
	FromYCbCr               // three components become RGB
)

// DecodeBlock decodes one strip or tile of a TIFF file. tables is the JPEGTables
// tag, or nil. dst has 8-bit samples and a channel for each component. If the
// stream is taller or wider than dst, the rest is cut off.
func DecodeBlock(ctx context.Context, tables, data []byte, colors Colors, dst *imageops.Image) error {
	h, err := readBlockHeader(ctx, tables, data)
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	if h.width < dst.Width || h.height < dst.Height || len(h.components) != dst.Channels || dst.Depth != imageops.Uint8 {
		return codec.Corrupt("a JPEG stream of %d×%d with %d components stands for a block of %v",
			h.width, h.height, len(h.components), dst.Shape)
	}
	switch {
	case colors == AsStored || dst.Channels == 1:
		return h.decode(ctx, dst, interleave, 1)
	case dst.Channels == 3:
		return h.decode(ctx, dst, fromYCbCr, 1)
	default:
		return codec.Unsupported("YCbCr JPEG with %d components", dst.Channels)
	}
}

func readBlockHeader(ctx context.Context, shared, data []byte) (*header, error) {
	var given tables
	for segments := newSegmentReader(ctx, codec.NewSource(bytes.NewReader(shared)), 0); segments.offset < uint64(len(shared)); {
		s, err := segments.next()
		if err = cmp.Or(err, given.read(s)); err != nil {
			return nil, err
		}
		if s.marker == markerEnd {
			break
		}
	}
	given.interval = 0 // unlike the tables, it ends with its stream
	return readHeader(ctx, codec.NewSource(bytes.NewReader(data)), given)
}
