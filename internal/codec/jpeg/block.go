package jpeg

import (
	"bytes"
	"context"
	"slices"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/codec"
)

// Colors says what becomes of a stream's components.
type Colors int

// The treatments that a container can ask for.
const (
	AsStored  Colors = iota // each component is a channel
	FromYCbCr               // three components become RGB
)

// DecodeBlock decodes one strip or tile of a TIFF file into dst.
func DecodeBlock(ctx context.Context, tables, data []byte, colors Colors, dst *imageops.Image) error {
	adobe := append([]byte("\xff\xd8\xff\xee\x00\x0eAdobe\x00\x64\x00\x00\x00\x00"), byte(colors))
	stream := slices.Concat(adobe, bytes.TrimSuffix(tables, []byte{0xff, markerEnd})[min(2, len(tables)/2):], data[min(2, len(data)):])
	page, err := open(codec.NewSource(bytes.NewReader(stream)))
	if err != nil {
		return err
	}
	if page.Shape.Width < dst.Width || page.Shape.Height < dst.Height || page.Shape.Channels != dst.Channels {
		return codec.Corrupt("a JPEG stream of %v stands for a block of %v", page.Shape, dst.Shape)
	}
	whole, err := imageops.NewImage(page.Shape)
	if err != nil {
		return err
	}
	if err := page.Decode(ctx, whole); err != nil {
		return err
	}
	for y := range dst.Height {
		copy(dst.Pix[y*dst.RowBytes():][:dst.RowBytes()], whole.Pix[y*whole.RowBytes():])
	}
	return nil
}
