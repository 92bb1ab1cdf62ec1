package cli

import (
	"bytes"
	"image"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/format/codec/profile"
)

func TestWhatAPhotoKeeps(t *testing.T) {
	metadata := imageio.Metadata{
		ICC: profile.AdobeRGB(),
		XMP: codectest.XMP(`exif:GPSLatitude="10,0N" GPano:ProjectionType="equirectangular"`, "<dc:rights>mine</dc:rights>"),
	}
	for _, c := range []struct{ args, out, want string }{
		{"in.jpg out.jpg --chain resize:3", "out.jpg", "acsp rights GPano"},
		{"in.jpg out.tif --chain rotate:180", "out.tif", "acsp rights"},
		{"in.jpg out.jpg --chain lum --strip", "out.jpg", "acsp"},
		{"in.jpg out.jpg --chain gauss --keep-private", "out.jpg", "acsp rights GPano GPS"},
		{"in.jpg --out-dir out --chain gauss", "out/in.jpg", "acsp rights GPano"},
		{"in.jpg --out-dir out --chain gauss --keep-private", "out/in.jpg", "acsp rights GPano GPS"},
		{"in.jpg ./in.jpg --chain gauss", "in.jpg", "acsp rights GPano GPS"},
		{"in.jpg in.jpg --chain gauss --strip", "in.jpg", "acsp"},
		{"in.jpg in.jpg --chain gauss --steps steps", "steps/01-gauss.jpg", "acsp rights GPano"},
		{"in.jpg link.jpg --chain gauss", "link.jpg", "acsp rights GPano"},
	} {
		t.Chdir(t.TempDir())
		codectest.Must(t, imageio.Save(t.Context(), "in.jpg", image.NewRGBA(image.Rect(0, 0, 6, 4)), imageio.WithMetadata(metadata), imageio.WithPrivate()))
		codectest.Must(t, os.Link("in.jpg", "link.jpg"))
		if status := Main(strings.Fields("filter --device host "+c.args), nil, io.Discard, io.Discard); status != exitOK {
			t.Fatalf("%s: status %d", c.args, status)
		}
		file, err := os.ReadFile(c.out)
		codectest.Must(t, err)
		for word := range strings.FieldsSeq("acsp rights GPano GPS") {
			if found := bytes.Contains(file, []byte(word)); found != strings.Contains(c.want, word) {
				t.Errorf("%s: %s is there: %v", c.args, word, found)
			}
		}
	}
}
