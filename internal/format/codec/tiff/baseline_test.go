package tiff

import (
	"testing"

	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
)

func TestWhichLastSamplesAreAlpha(t *testing.T) {
	for name, c := range map[string]struct {
		tags    tags
		noAlpha bool
	}{
		"two untagged greys":     {tags{tagSamplesPerPixel: {2}}, true},
		"four unspecified greys": {tags{tagSamplesPerPixel: {4}, tagExtraSamples: {0, 0, 0}}, true},
		"grey and alpha":         {tags{tagSamplesPerPixel: {2}, tagExtraSamples: {alphaStraight}}, false},
		"three greys and alpha":  {tags{tagSamplesPerPixel: {4}, tagExtraSamples: {0, 0, alphaStraight}}, false},
		"OpenCV's RGBA":          {tags{tagSamplesPerPixel: {4}, tagPhotometric: {colorsRGB}}, false},
	} {
		page, err := codectest.Page(Open, classic(oneRow(1, 8, c.tags, "abcd")))
		if err != nil || page.Metadata.NoAlpha != c.noAlpha {
			t.Errorf("%s: NoAlpha is %v (%v)", name, page.Metadata.NoAlpha, err)
		}
	}
}

func TestPlainReadersFindWhatTheyNeed(t *testing.T) {
	file := writeStack(t, codec.Options{Compression: codec.Best}, codectest.Row[float32](t, 1, 0.5, 0.25))
	directory, _, err := ifd.Embedded(file)
	codectest.Must(t, err)
	for _, tag := range []ifd.Tag{tagXResolution, tagYResolution, tagResolutionUnit, tagPredictor} {
		if got := directory.Entry(tag).Number(); got != 1 {
			t.Errorf("tag %d is %v, want 1, which stands for none", tag, got)
		}
	}
}
