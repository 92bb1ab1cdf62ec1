package imageio_test

import (
	"bytes"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/format/codec/profile"
	"github.com/clkit-go/clkit/internal/testing/testenv"
)

// runPeer runs a program in a folder.
func runPeer(t *testing.T, folder, line string) {
	t.Helper()
	words := strings.Fields(line)
	if _, err := exec.LookPath(words[0]); err != nil {
		testenv.MissingPeer(t, err)
	}
	command := exec.Command(words[0], words[1:]...)
	command.Dir = folder
	if said, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", line, err, said)
	}
}

func needLibwebp(t *testing.T) {
	if _, err := imageio.FormatOf("a.webp"); err != nil {
		testenv.MissingPeer(t, err)
	}
}

// slopes returns a picture in which each channel rises in a direction of its own.
func slopes(width, height, channels int) *imageops.Image {
	img := codectest.Noise(imageops.Shape{Width: width, Height: height, Channels: channels, Depth: imageops.Uint8})
	for i := range img.Pix {
		x, y := i/channels%width*200/width, i/channels/width*200/height
		img.Pix[i] = byte(40 + [...]int{(2*x + y) / 3, y, 200 - x, (x + 2*y) / 3}[i%channels])
	}
	return img
}

// wantNear fails unless the samples differ by at most so many levels of 8 bits on average.
func wantNear(t *testing.T, got, want *imageops.Image, levels float64) {
	t.Helper()
	if got.Bounds() != want.Bounds() || got.Channels != want.Channels {
		t.Fatalf("got %v, want %v", got.Shape, want.Shape)
	}
	wide, _ := imageops.Samples[uint16](got)
	var sum float64
	for i, v := range want.Pix {
		level := float64(got.Pix[i])
		if wide != nil {
			level = float64(wide[i]) / 257
		}
		sum += math.Abs(level - float64(v))
	}
	if mean := sum / float64(len(want.Pix)); mean > levels {
		t.Errorf("the samples are %.2f levels off on average", mean)
	}
}

func TestWebPIsWrittenAsLibwebpReadsIt(t *testing.T) {
	needLibwebp(t)
	folder := t.TempDir()
	for _, m := range []imageio.Metadata{{}, tagged(), {ICC: profile.AdobeRGB()}} {
		for channels := 3; channels <= 4; channels++ {
			noise := codectest.Noise(imageops.Shape{Width: 37, Height: 21, Channels: channels, Depth: imageops.Uint8})
			noise.Pix[3] = 0 // the colour under it counts too
			reader, exact := readAll(t, encode(t, noise, imageio.WebP, imageio.WithLossless(), imageio.WithMetadata(m)))
			codectest.Equal(t, exact, noise)
			file := encode(t, slopes(65, 49, channels), imageio.WebP, imageio.WithMetadata(m))
			lossy, near := readAll(t, file)
			wantNear(t, near, slopes(65, 49, channels), 2)
			if !reader.IsLosslessWebP() || lossy.IsLosslessWebP() || !bytes.Equal(lossy.Metadata().ICC, m.ICC) {
				t.Errorf("%d channels: the kind of compression or the profile is wrong", channels)
			}
			codectest.Must(t, os.WriteFile(filepath.Join(folder, "a.webp"), file, 0o666))
			runPeer(t, folder, "webpinfo -diag a.webp")
		}
	}
	wantError(t, imageio.Encode(t.Context(), io.Discard, slopes(16384, 1, 3), imageio.WebP), imageio.ErrLimit, "16383")
}

func TestWebPCarriesMetadata(t *testing.T) {
	needLibwebp(t)
	for keep, option := range map[bool]imageio.WriteOption{false: {}, true: imageio.WithPrivate()} {
		m := metadataIn(t, encode(t, small, imageio.WebP, imageio.WithMetadata(tagged()), option))
		carried := string(m.Exif) + string(m.XMP)
		for word := range strings.FieldsSeq("public-exif public-xmp public-iptc public-text private-gps private-body private-xmp stale") {
			if found := strings.Contains(carried, word); found != (strings.HasPrefix(word, "public") || keep && word != "stale") {
				t.Errorf("with private %v: %s is there: %v", keep, word, found)
			}
		}
	}
	scan := imageio.Metadata{XResolution: 300, YResolution: 150, Unit: imageio.Inch, ICC: profile.AdobeRGB()}
	m := metadataIn(t, encode(t, slopes(4, 4, 1), imageio.WebP, imageio.WithMetadata(scan)))
	if m.XResolution != 300 || m.YResolution != 150 || m.Unit != imageio.Inch || profile.Space(m.ICC) != profile.RGB {
		t.Errorf("a grey scan has %g × %g in the unit %d, and a profile for %q", m.XResolution, m.YResolution, m.Unit, profile.Space(m.ICC))
	}
}
