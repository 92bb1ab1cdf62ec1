package filtercmd

import (
	"testing"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/format/codec/profile"
)

func TestSRGBLeavesTheProfileBehind(t *testing.T) {
	t.Chdir(t.TempDir())
	green := codectest.Row[uint8](t, 3, 100, 150, 50)
	for name, c := range map[string]struct {
		m    imageio.Metadata
		want []uint8
	}{
		"adobe.tif":  {imageio.Metadata{ICC: profile.AdobeRGB()}, []uint8{66, 151, 34}},
		"linear.png": {imageio.Metadata{Colors: map[string][]byte{"gAMA": {0, 1, 0x86, 0xa0}}}, []uint8{168, 202, 122}},
		"plain.png":  {want: green.Pix},
	} {
		save(t, name, green, c.m)
		mustFilter(t, "--chain srgb "+name+" out.png")
		holds(t, "out.png", codectest.Row(t, 3, c.want...))
		if m := openPage(t, "out.png", 0).Metadata(); len(m.ICC)+len(m.Colors) > 0 {
			t.Errorf("the result for %s has a profile", name)
		}
	}
	save(t, "damaged.png", green, imageio.Metadata{ICC: profile.AdobeRGB()[:200]})
	refused(t, "--chain srgb damaged.png out.png", imageops.ErrProfile, "damaged.png", "cut short")
}
