package imageio_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec/profile"
)

func TestImagesKnowTheirProfiles(t *testing.T) {
	roundTrip := func(img *imageops.Image, format imageio.Format, m imageio.Metadata, spoil func([]byte)) imageops.Profile {
		var file bytes.Buffer
		if err := imageio.Encode(t.Context(), &file, img, format, imageio.WithMetadata(m)); err != nil {
			t.Fatal(err)
		}
		spoil(file.Bytes())
		back, err := imageio.Decode(t.Context(), &file)
		if err != nil {
			t.Fatal(err)
		}
		return back.Profile
	}
	plain := &imageops.Image{Shape: imageops.Shape{Width: 1, Height: 1, Channels: 3, Depth: imageops.Uint8}, Pix: []byte{1, 2, 3}}
	converted := &imageops.Image{Shape: plain.Shape, Pix: plain.Pix, Profile: imageops.Profile{Converted: true}}
	adobe, whole := imageio.Metadata{ICC: profile.AdobeRGB()}, func([]byte) {}
	for _, format := range []imageio.Format{imageio.PNG, imageio.JPEG, imageio.TIFF} {
		for _, m := range []imageio.Metadata{adobe, {Colors: map[string][]byte{"gAMA": {0, 1, 0, 0}}}} {
			if got := roundTrip(plain, format, m, whole); profile.Space([]byte(got.ICC)) != profile.RGB || got.Fault != "" {
				t.Errorf("%v gives the profile %+v", format, got)
			}
			if got := roundTrip(converted, format, m, whole); got != (imageops.Profile{}) {
				t.Errorf("%v keeps the profile of an image that has been converted", format)
			}
		}
	}
	miscount := func(file []byte) { file[bytes.Index(file, []byte("ICC_PROFILE\x00"))+13] = 2 }
	if got := roundTrip(plain, imageio.JPEG, adobe, miscount); !strings.Contains(got.Fault, "missing") {
		t.Errorf("half a profile gives %+v", got)
	}
	if got := roundTrip(plain, imageio.PNG, imageio.Metadata{Colors: map[string][]byte{"cICP": {9, 16, 0, 1}}}, whole); !strings.Contains(got.Fault, "high dynamic range") {
		t.Errorf("PQ gives %+v", got)
	}
}
