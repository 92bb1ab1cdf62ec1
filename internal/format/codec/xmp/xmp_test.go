package xmp_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/format/codec/describe"
	"github.com/clkit-go/clkit/internal/format/codec/xmp"
)

var panorama = codectest.XMP(`GPano:ProjectionType="equirectangular" GPano:FullPanoWidthPixels="800" GPano:FullPanoHeightPixels="400"
	GPano:CroppedAreaImageWidthPixels="400" GPano:CroppedAreaImageHeightPixels="200" GPano:CroppedAreaLeftPixels="100"`,
	"<GPano:CroppedAreaTopPixels>40</GPano:CroppedAreaTopPixels><dc:rights>mine</dc:rights>")

func TestPanoramaFollowsAResize(t *testing.T) {
	change := describe.Change{From: imageops.Shape{Width: 400, Height: 200}, To: imageops.Shape{Width: 100, Height: 100}, StepX: [2]float64{4, 0}, StepY: [2]float64{0, 2}}
	got := string(xmp.Alter(panorama, change, func(message string) { t.Error(message) }))
	for _, want := range []string{"equirectangular", "PanoWidthPixels>200<", "PanoHeightPixels>200<", "ImageWidthPixels>100<", "ImageHeightPixels>100<", "LeftPixels>25<", "TopPixels>20<"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in %s", want, got)
		}
	}
}

func TestPanoramaFollowsACrop(t *testing.T) {
	change := describe.Change{From: imageops.Shape{Width: 400, Height: 200}, To: imageops.Shape{Width: 50, Height: 40}, Origin: [2]float64{60, 0}, StepX: [2]float64{2, 0}, StepY: [2]float64{0, 2}}
	got := string(xmp.Alter(panorama, change, func(message string) { t.Error(message) }))
	for _, want := range []string{"PanoWidthPixels>400<", "ImageWidthPixels>50<", "ImageHeightPixels>40<", "LeftPixels>80<", "TopPixels>20<"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in %s", want, got)
		}
	}
	warning := ""
	unplaced := bytes.ReplaceAll(panorama, []byte("CroppedAreaLeftPixels"), []byte("PoseHeadingDegrees"))
	if got := xmp.Alter(unplaced, change, func(message string) { warning = message }); bytes.Contains(got, []byte("GPano")) || !strings.Contains(warning, "follow a crop") {
		t.Errorf("without a place, got the warning %q and %s", warning, got)
	}
	change.Origin[0] = -6
	if got := xmp.Alter(panorama, change, func(string) {}); bytes.Contains(got, []byte("GPano")) {
		t.Errorf("a margin leaves %s", got)
	}
}

func TestTurnDropsThePanorama(t *testing.T) {
	shape, warning := imageops.Shape{Width: 400, Height: 200}, ""
	got := string(xmp.Alter(panorama, describe.Change{From: shape, To: shape, StepX: [2]float64{-1, 0}, StepY: [2]float64{0, -1}}, func(message string) { warning = message }))
	if strings.Contains(got, "GPano") || !strings.Contains(got, "mine") || !strings.Contains(warning, "turned") {
		t.Errorf("got the warning %q and %s", warning, got)
	}
}

func TestFitKnowsOnlyAResizeInProportion(t *testing.T) {
	for height, want := range map[int]bool{50: true, 200: false} {
		p, err := xmp.Parse(panorama)
		codectest.Must(t, err)
		warned := false
		p.Fit(100, height, func(string) { warned = true })
		if got := p.Bytes(); bytes.Contains(got, []byte("FullPanoWidthPixels>200<")) != want || warned == want {
			t.Errorf("at a height of %d, warned is %v: %s", height, warned, got)
		}
	}
}

func TestNamesGoByTheirNamespace(t *testing.T) {
	p, err := xmp.Parse(append(codectest.XMP("", `<rights xmlns="http://purl.org/dc/elements/1.1/">a &amp; b</rights>`+
		`<dc:creator xmlns:dc="http://example.com/other/">private</dc:creator><dc:title exif:GPSLatitude="private"/>`), 0, 0))
	codectest.Must(t, err)
	p.Choose(false)
	if got := string(p.Bytes()); !strings.Contains(got, ":rights>a &amp; b<") || strings.Contains(got, "private") {
		t.Errorf("got %s", got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(panorama)
	f.Add(codectest.XMP(`exif:GPSLatitude="1"`, `<dc:title><rdf:Alt><rdf:li xml:lang="de">a</rdf:li></rdf:Alt></dc:title>`))
	f.Fuzz(func(t *testing.T, data []byte) {
		p, _ := xmp.Parse(data)
		p.Choose(true)
		p.Fit(20, 10, func(string) {})
		p.Supply("title", string(data))
		if _, err := xmp.Parse(p.Bytes()); err != nil {
			t.Fatalf("%v: %s", err, p.Bytes())
		}
	})
}
