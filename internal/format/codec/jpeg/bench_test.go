package jpeg

import (
	"bytes"
	"fmt"
	"image/jpeg"
	"io"
	"os"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/testing/testenv"
)

// photo returns a progressive file of 16 megapixels.
func photo(b *testing.B) []byte {
	file, err := os.ReadFile(testenv.Corpus(b, "photos/seeding_by_Clements_Engelhardt.jpg"))
	codectest.Must(b, err)
	return file
}

func BenchmarkDecode(b *testing.B) {
	progressive := photo(b)
	img := decoded(b, progressive)
	var baseline bytes.Buffer
	codectest.Must(b, jpeg.Encode(&baseline, img, &jpeg.Options{Quality: 90}))
	restarts, _ := encode(b, img, codec.Options{Quality: 90})
	run := func(name string, file []byte) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(img.Pix)))
			b.ReportAllocs()
			for b.Loop() {
				page, err := codectest.Page(Open, file)
				codectest.Must(b, err)
				codectest.Must(b, page.Decode(b.Context(), img))
			}
		})
		for _, factor := range []int{2, 4, 8} {
			b.Run(fmt.Sprintf("%s reduced by %d", name, factor), func(b *testing.B) {
				for b.Loop() {
					_, err := decodeReduced(b, file, factor)
					codectest.Must(b, err)
				}
			})
		}
	}
	run("progressive", progressive)
	run("baseline", baseline.Bytes())
	run("restarts", restarts)
}

func BenchmarkEncode(b *testing.B) {
	rgb := decoded(b, photo(b))
	grey := codectest.Noise(imageops.Shape{Width: rgb.Width, Height: rgb.Height, Channels: 1, Depth: imageops.Uint8})
	for i := range grey.Pix {
		grey.Pix[i] = rgb.Pix[3*i+1]
	}
	run := func(name string, img *imageops.Image, quality int) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(img.Pix)))
			b.ReportAllocs()
			for b.Loop() {
				codectest.Must(b, Encode(b.Context(), io.Discard, img, codec.Options{Quality: quality, Warn: func(string) {}}))
			}
		})
	}
	run("grey", grey, 90)
	run("420", rgb, 90)
	run("444", rgb, 95)
}
