package imageio_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/format/codec/profile"
)

const (
	avifenc = "avifenc --speed 10 --min 0 --max 0 in.png -o out "
	heifenc = "heif-enc -q 100 -p preset=ultrafast in.png -o out "
)

// encodedBy returns the file that a peer makes of a picture.
func encodedBy(t *testing.T, line string, img *imageops.Image, m imageio.Metadata) []byte {
	folder := t.TempDir()
	for name, data := range map[string][]byte{"in.png": encode(t, img, imageio.PNG), "icc": m.ICC, "exif": m.Exif, "xmp": m.XMP} {
		codectest.Must(t, os.WriteFile(filepath.Join(folder, name), data, 0o666))
	}
	runPeer(t, folder, line)
	file, err := os.ReadFile(filepath.Join(folder, "out"))
	codectest.Must(t, err)
	return file
}

func TestHEICAndAVIFShowTheirPictures(t *testing.T) {
	for _, c := range []struct {
		line     string
		channels int
		turn     codec.Orientation
	}{
		{heifenc, 3, 1},
		{heifenc, 4, 1},
		{heifenc, 1, 1},
		{avifenc + "-y 420 -r limited --cicp 1/13/1", 3, 1},
		{avifenc + "-d 10", 4, 1},
		{avifenc + "-d 12 --premultiply", 4, 1},
		{avifenc + "-y 400 -r limited", 1, 1},
		{avifenc + "-y 400 -d 10", 2, 1},
		{avifenc + "--grid 2x1", 3, 1},
		{avifenc + "--imir 1", 4, 2},
		{avifenc + "--irot 2", 4, 3},
		{avifenc + "--imir 0", 3, 4},
		{avifenc + "--irot 3 --imir 1", 3, 5},
		{avifenc + "--irot 3 -d 10", 4, 6},
		{avifenc + "--irot 1 --imir 1", 3, 7},
		{avifenc + "--irot 1", 3, 8},
	} {
		t.Run(c.line, func(t *testing.T) {
			stored := slopes(128, 64, c.channels)
			reader, got := readAll(t, encodedBy(t, c.line, stored, imageio.Metadata{}))
			wantNear(t, got, codectest.Upright(t, stored, c.turn), 1)
			if (got.Depth == imageops.Uint16) != strings.Contains(c.line, "-d 1") || (reader.Format() == imageio.HEIF) != (c.line == heifenc) {
				t.Errorf("got %v of %v", reader.Format(), got.Shape)
			}
			if m := reader.Metadata(); m.ICC != nil || m.Colors != nil || reader.Warnings() != nil {
				t.Errorf("a plain sRGB picture has %v and the warnings %q", m, reader.Warnings())
			}
		})
	}
}

func TestAVIFsMetadata(t *testing.T) {
	img, m := slopes(64, 32, 3), tagged()
	m.ICC = profile.AdobeRGB()
	got := metadataIn(t, encodedBy(t, avifenc+"--icc icc --exif exif --xmp xmp", img, m))
	if !bytes.Equal(got.ICC, m.ICC) || !bytes.Equal(got.XMP, m.XMP) || !bytes.Contains(got.Exif, []byte("private-gps")) {
		t.Errorf("got %+v", got)
	}
	if jpeg := encode(t, img, imageio.JPEG, imageio.WithMetadata(got)); !bytes.Contains(jpeg, []byte("public-exif")) || bytes.Contains(jpeg, []byte("private")) {
		t.Error("a JPEG file gets other fields than the public ones")
	}
	// A phone states the turn twice.
	_, turned := readAll(t, encodedBy(t, avifenc+"--irot 3 --exif exif", img, imageio.Metadata{Exif: codectest.Exif(6)}))
	wantNear(t, turned, codectest.Upright(t, img, 6), 1)
	file := encodedBy(t, avifenc+"--exif exif", img, imageio.Metadata{Exif: codectest.Exif(1)})
	reader, unturned := readAll(t, bytes.Replace(file, codectest.Exif(1), codectest.Exif(6), 1))
	if wantNear(t, unturned, img, 1); len(reader.Warnings()) != 1 {
		t.Errorf("Exif's turn alone gives the warnings %q", reader.Warnings())
	}

	displayP3, err := profile.ForChunks(map[string][]byte{"cICP": {12, 13, 0, 1}}, nil, profile.RGB)
	if got := metadataIn(t, encodedBy(t, avifenc+"--cicp 12/13/6 -r limited", img, m)); err != nil || !bytes.Equal(got.ICC, displayP3) {
		t.Errorf("Display P3 gives the profile %q", got.ICC)
	}
	if got := metadataIn(t, encodedBy(t, avifenc+"--cicp 9/16/9 -d 10", img, m)); !bytes.Equal(got.Colors["cICP"], []byte{9, 16, 0, 1}) {
		t.Errorf("PQ gives the chunks %v", got.Colors)
	}
}

func TestBadAVIFIsRefused(t *testing.T) {
	file := encodedBy(t, avifenc+"--grid 2x1", slopes(128, 64, 3), imageio.Metadata{})
	decode := func(file []byte, options ...imageio.ReadOption) error {
		_, err := imageio.Decode(t.Context(), bytes.NewReader(file), options...)
		return err
	}
	wantError(t, decode(file, imageio.WithMaxPixels(128*64-1)), imageio.ErrLimit, "128×64")
	hugeTile := slices.Clone(file)
	copy(hugeTile[bytes.LastIndex(file, []byte("ispe"))+8:], "\x00\x01\x00\x00\x00\x01\x00\x00")
	wantError(t, decode(hugeTile), imageio.ErrLimit, "65536×65536")
	for cut := 12; cut < len(file); cut += 7 {
		wantError(t, decode(file[:cut]), imageio.ErrCorrupt)
	}
	blank := slices.Clone(file)
	clear(blank[bytes.Index(file, []byte("mdat"))+4:])
	if err := decode(blank); !codectest.Typed(err) {
		t.Errorf("without its data, got %v", err)
	}
	if two, err := imageio.NewReader(bytes.NewBuffer(slices.Concat(file, file))); err != nil || two.Pages() != 2 {
		t.Errorf("two files in a row: %v", err)
	}
}
