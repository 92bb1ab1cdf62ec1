package describe_test

import (
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec/describe"
)

const (
	scaleItem = `<Item name="SCALE" sample="0" role="scale">0.5</Item>`
	unitItem  = `<Item name="UNITTYPE" sample="0" role="unittype">m</Item>`
	otherItem = `<Item name="SOURCE">radar</Item>`
	slide     = "Aperio Image Library v12.2.2 \r\n460x329 [1,2 64x48] Q=30|AppMag = 20|Filename = Doe|MPP = 0,5|User = x"
)

func gdal(items ...string) string {
	return "<GDALMetadata>" + strings.Join(items, "") + "</GDALMetadata>"
}

func toDepth(from, to imageops.Depth) describe.Change {
	return describe.Change{From: imageops.Shape{Depth: from}, To: imageops.Shape{Depth: to}, StepX: still[0], StepY: still[1]}
}

func TestGDALKeepsWhatStaysTrue(t *testing.T) {
	const stale = `<Item name="STATISTICS_MEAN" sample="0">7</Item><Item name="NAME" domain="TILING_SCHEME">web</Item>`
	for _, c := range []struct {
		change             describe.Change
		had, want, warning string
	}{
		{toDepth(imageops.Int16, imageops.Float32), gdal(scaleItem, stale, unitItem), gdal(scaleItem, unitItem), ""},
		{toDepth(imageops.Uint8, imageops.Float32), gdal(scaleItem, unitItem), gdal(strings.Replace(scaleItem, "0.5", "127.5", 1), unitItem), ""},
		{toDepth(imageops.Uint8, imageops.Float32), gdal(unitItem), gdal(unitItem, strings.Replace(scaleItem, "0.5", "255", 1)), ""},
		{describe.Change{Levels: describe.Remapped}, gdal(scaleItem, otherItem, unitItem), gdal(otherItem), "scale, offset and unit are dropped"},
		{describe.Change{}, gdal(stale), "", ""},
		{describe.Change{}, "<GDALMetadata>", "", "broken"},
	} {
		warnings := ""
		warn := func(message string) { warnings += message }
		if got := describe.FitGDAL(describe.AlterGDAL(c.had, c.change, warn), false, warn); got != c.want || !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
			t.Errorf("%s became %s with the warnings %q, want %s", c.had, got, warnings, c.want)
		}
	}
}

func TestImageJLevelsFollowSignedDepths(t *testing.T) {
	const head = "ImageJ=1\n"
	for _, c := range []struct {
		from, to  imageops.Depth
		had, want string
	}{
		{imageops.Int16, imageops.Float32, "min=32668\nmax=32868\n", "min=-100\nmax=100\n"},
		{imageops.Int32, imageops.Int16, "min=-100\n", "min=32668\n"},
		{imageops.Uint16, imageops.Int16, "cf=0\nc0=-1024\nc1=2\nmax=10\n", "cf=0\nc0=-66560\nc1=2\nmax=32778\n"},
		{imageops.Uint16, imageops.Uint32, "cf=0\nc0=-1024\nc1=2\nmax=10\n", "max=10\n"},
	} {
		if got := describe.Alter(head+c.had, 1, func(int) describe.Change { return toDepth(c.from, c.to) }, func(string) {}); got != head+c.want {
			t.Errorf("%q from %v to %v is %q, want %q", c.had, c.from, c.to, got, c.want)
		}
	}
}

func FuzzGDALAndSlides(f *testing.F) {
	for _, text := range []string{gdal(scaleItem, unitItem, otherItem), slide, twoImages} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		warn := func(string) {}
		if kept := describe.FitGDAL(text, false, warn); kept != "" {
			warn = func(message string) {
				if strings.Contains(message, "broken") {
					t.Fatalf("the XML broke: %q", kept)
				}
			}
			describe.FitGDAL(describe.AlterGDAL(kept, toDepth(imageops.Uint8, imageops.Uint16), warn), false, warn)
		}
		if kept, _ := describe.Slide(text, grey8); strings.Count(kept, "|") > 2 || !describe.IsAperio(kept) {
			t.Fatalf("the slide keeps %q", kept)
		}
		if _, left, err := describe.WithoutSidePictures(text, 5); err == nil && (left < 1 || left > 5) {
			t.Fatalf("%d of 5 pages are left", left)
		}
	})
}
