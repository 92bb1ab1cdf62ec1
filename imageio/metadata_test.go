package imageio_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
	"github.com/clkit-go/clkit/internal/format/codec/jpeg"
	"github.com/clkit-go/clkit/internal/testing/testenv"
)

var metadataFormats = []imageio.Format{imageio.PNG, imageio.JPEG, imageio.TIFF}

func profileFor(space string) []byte {
	profile := make([]byte, 132)
	binary.BigEndian.PutUint32(profile, uint32(len(profile)))
	copy(profile[16:], space)
	copy(profile[36:], "acsp")
	return profile
}

func sixByFour(channels int) *imageops.Image {
	return codectest.Noise(imageops.Shape{Width: 6, Height: 4, Channels: channels, Depth: imageops.Uint8})
}

func metadataIn(t *testing.T, file []byte) imageio.Metadata {
	t.Helper()
	r, err := imageio.NewReader(bytes.NewReader(file))
	codectest.Must(t, err)
	return r.Metadata()
}

// carried returns what of m is in a file that was written with it.
func carried(t *testing.T, m imageio.Metadata, channels int, format imageio.Format, options ...imageio.WriteOption) (_ imageio.Metadata, warnings string) {
	t.Helper()
	var file bytes.Buffer
	codectest.Must(t, imageio.Encode(t.Context(), &file, sixByFour(channels), format,
		append(options, imageio.WithMetadata(m), imageio.WithWarnings(func(message string) { warnings += message }))...))
	return metadataIn(t, file.Bytes()), warnings
}

// exifEntry returns a field of a block's first directory, or of its camera's.
func exifEntry(t *testing.T, block []byte, tag ifd.Tag) ifd.Entry {
	t.Helper()
	tree, _, err := ifd.Parse(block)
	codectest.Must(t, err)
	camera, _ := tree.Get(ifd.TagExif)
	entry, _ := append(tree, camera.Sub...).Get(tag)
	return entry
}

func TestProfileIsCarriedWhileItFits(t *testing.T) {
	for _, format := range metadataFormats {
		for _, c := range []struct {
			space        string
			channels     int
			kept, warned bool
		}{{"RGB ", 3, true, false}, {"GRAY", 1, true, false}, {"RGB ", 1, false, true}, {"GRAY", 3, false, true}, {"CMYK", 3, false, true}} {
			got, warnings := carried(t, imageio.Metadata{ICC: profileFor(c.space)}, c.channels, format)
			if bytes.Equal(got.ICC, profileFor(c.space)) != c.kept || (got.ICC != nil) != c.kept || (warnings != "") != c.warned {
				t.Errorf("%v, %+v: %d bytes of profile, and the warnings %q", format, c, len(got.ICC), warnings)
			}
		}
	}
}

func TestMetadataIsOfTheUprightPicture(t *testing.T) {
	const orientation, xResolution, yResolution = 0x112, 0x11a, 0x11b
	block := ifd.Tree{ifd.Integers(orientation, ifd.Short, 6), ifd.Fraction(xResolution, 300), ifd.Fraction(yResolution, 150)}.Block(binary.BigEndian)
	for _, c := range []struct{ container, wantX, wantY float64 }{{0, 150, 300}, {72, 150, 300}, {600, 600, 600}} {
		var file bytes.Buffer
		stored := codec.Metadata{Exif: block, XResolution: c.container, YResolution: c.container, Unit: codec.Inch}
		codectest.Must(t, jpeg.Encode(t.Context(), &file, sixByFour(3), codec.Options{Quality: 90, Metadata: stored, Warn: func(string) {}}))
		m := metadataIn(t, file.Bytes())
		if m.XResolution != c.wantX || m.YResolution != c.wantY || m.Unit != imageio.Inch {
			t.Errorf("%+v: the resolution is %v × %v in unit %v", c, m.XResolution, m.YResolution, m.Unit)
		}
		if o, x := exifEntry(t, m.Exif, orientation).Number(), exifEntry(t, m.Exif, xResolution).Number(); o != 1 || x != c.wantX {
			t.Errorf("%+v: Exif has the orientation %v and the resolution %v", c, o, x)
		}
	}
}

func TestBadMetadataIsDroppedWithAWarning(t *testing.T) {
	for cause, m := range map[string]imageio.Metadata{
		"profile": {ICC: []byte("short")}, "Exif": {Exif: []byte("II*\x00\xff\xff\xff\xff")},
		"resolution": {XResolution: math.NaN()}, "description": {Description: "<OME><Image>"},
	} {
		got, warnings := carried(t, m, 3, imageio.TIFF)
		if len(got.ICC)+len(got.Exif)+len(got.Description) > 0 || got.XResolution != 0 || !strings.Contains(warnings, cause) {
			t.Errorf("%s: got %+v and the warnings %q", cause, got, warnings)
		}
	}
}

func TestOnePageDoesNotClaimAStack(t *testing.T) {
	got, _ := carried(t, imageio.Metadata{Description: "ImageJ=1.53c\nimages=30\nslices=30\nunit=micron\n"}, 1, imageio.TIFF)
	if want := "ImageJ=1.53c\nunit=micron\n"; got.Description != want {
		t.Errorf("got %q, want %q", got.Description, want)
	}
}

func TestACamerasExif(t *testing.T) {
	file, err := os.ReadFile(testenv.Corpus(t, "jpeg/flower.jpg"))
	codectest.Must(t, err)
	const model, makerNote, pixelWidth, jpegStart = 0x110, 0x927c, 0xa002, "\xff\xd8\xff"
	in := metadataIn(t, file)
	note := exifEntry(t, in.Exif, makerNote).Data
	if len(note) == 0 || !bytes.Contains(in.Exif, []byte(jpegStart)) {
		t.Fatal("the file lacks a maker note or a thumbnail")
	}
	for _, format := range metadataFormats {
		got, _ := carried(t, in, 3, format, imageio.WithPrivate())
		if name, width := exifEntry(t, got.Exif, model).Text(), exifEntry(t, got.Exif, pixelWidth).Number(); name != "Canon PowerShot S40" || width != 6 {
			t.Errorf("%v: the camera is %q and the width %v", format, name, width)
		}
		if bytes.Contains(got.Exif, []byte(jpegStart)) {
			t.Errorf("%v: the thumbnail is still there", format)
		}
		if at, want := bytes.Index(got.Exif, note), bytes.Index(in.Exif, note); format != imageio.TIFF && at != want {
			t.Errorf("%v: the maker note moved from %d to %d", format, want, at)
		}
	}
}
