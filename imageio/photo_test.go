package imageio_test

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"image/color"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
	"github.com/clkit-go/clkit/internal/format/codec/profile"
)

const preview = "\xff\xd8\xff\xdb\x00\x02\xff\xda stale-preview \xff\xd9"

// tagged returns metadata in which each value says whether it is public, private or stale.
func tagged() imageio.Metadata {
	note := ifd.Entry{Tag: 0x927c, Type: ifd.Undefined, Data: []byte("FUJIFILM private-note " + preview)}
	camera := ifd.Tree{ifd.Text(0xa431, "private-body"), ifd.Text(0xa435, "private-lens"), ifd.Text(0xa434, "public-lens"), note, ifd.Text(0x9286, "S/N: private-comment")}
	block := ifd.Tree{
		ifd.Text(0x8298, "public-exif"), ifd.Text(0x013b, "public-€"), ifd.Text(50735, "private-tiff"), {Tag: ifd.TagExif, Sub: camera}, {Tag: ifd.TagGPS, Sub: ifd.Tree{ifd.Text(0x12, "private-gps")}},
	}.Block(binary.BigEndian)
	block = bytes.Replace(block, []byte{0x01, 0x3b, 0, ifd.ASCII}, []byte{0x01, 0x3b, 0, 129}, 1) // the artist, in Exif 3's UTF-8
	return imageio.Metadata{
		Exif: append(block, preview...),
		XMP: codectest.XMP(`exif:GPSLatitude="private-xmp" other:Unknown="private-unknown" tiff:Orientation="stale-turn" GCamera:MotionPhoto="stale-video"`,
			"<dc:rights>public-xmp</dc:rights><other:Picture>/9j/stale-picture</other:Picture>"),
		IPTC: slices.Concat(codectest.Dataset(25, "public-iptc"), codectest.Dataset(90, "private-city"), codectest.Dataset(202, "stale-preview")),
		GDAL: `<GDALMetadata><Item name="UNITS">m</Item><Item name="EXIF_GPSLatitude">private-item</Item><Item name="EXIF_CameraOwnerName">private-item</Item></GDALMetadata>`,
		Text: map[string]string{"Author": "public-text", "exif:PixelXDimension": "stale-width"},
	}
}

func TestPrivateDataStaysBehind(t *testing.T) {
	public := strings.Fields("public-exif public-€ public-lens public-xmp public-iptc public-text")
	private := strings.Fields("private-body private-lens private-note private-comment private-tiff private-gps private-xmp private-unknown private-city")
	for _, format := range metadataFormats {
		for keep, option := range map[bool]imageio.WriteOption{false: {}, true: imageio.WithPrivate()} {
			var file bytes.Buffer
			codectest.Must(t, imageio.Encode(t.Context(), &file, sixByFour(3), format, imageio.WithMetadata(tagged()), option))
			if bytes.Contains(file.Bytes(), []byte("private-item")) != (keep && format == imageio.TIFF) {
				t.Errorf("%v, with private %v: GDAL's copy of the position is wrong", format, keep)
			}
			bytesOfFile := strings.ReplaceAll(file.String(), "\n", "")
			for _, word := range slices.Concat(public, private, []string{"stale"}) {
				found := strings.Contains(bytesOfFile, word) || strings.Contains(bytesOfFile, hex.EncodeToString([]byte(word)))
				if found != (slices.Contains(public, word) || keep && word != "stale") {
					t.Errorf("%v, with private %v: %s is there: %v", format, keep, word, found)
				}
			}
			if m := metadataIn(t, file.Bytes()); !bytes.Contains(m.XMP, []byte("public-xmp")) || !bytes.HasPrefix(m.IPTC, codectest.Dataset(25, "public-iptc")) {
				t.Errorf("%v: read the XMP %q and the IPTC %q", format, m.XMP, m.IPTC)
			}
		}
	}
}

func TestTextIsCarriedLessWhatIsPrivate(t *testing.T) {
	public := map[string]string{"Title": "A lake", "parameters": "steps: 20", "app:job": "7"}
	all := map[string]string{"exif:GPSLatitude": "10/1", "Location": "home", "Comment": "at 48.8584, 2.2945"}
	maps.Copy(all, public)
	if got, warnings := carried(t, imageio.Metadata{Text: all}, 3, imageio.PNG); !maps.Equal(got.Text, public) || !strings.Contains(warnings, "Comment") {
		t.Errorf("got %q and the warnings %q", got.Text, warnings)
	}
	if got, _ := carried(t, imageio.Metadata{Text: all}, 3, imageio.PNG, imageio.WithPrivate()); !maps.Equal(got.Text, all) {
		t.Errorf("with private data, got %q", got.Text)
	}
	copied := map[string]string{"Iptc4xmpCore:CreatorContactInfo": "a@example.org", "icc:copyright": "the profile's", "exif:Artist": "the author"}
	if got, _ := carried(t, imageio.Metadata{Text: copied}, 3, imageio.PNG); !maps.Equal(got.Text, map[string]string{"exif:Artist": "the author"}) {
		t.Errorf("of another file's fields, got %q", got.Text)
	}
	got, warnings := carried(t, imageio.Metadata{Text: map[string]string{"comment": "A lake", "parameters": "1"}}, 3, imageio.JPEG)
	if got.Text["Comment"] != "A lake" || !strings.Contains(warnings, "parameters") {
		t.Errorf("in JPEG, got %q and the warnings %q", got.Text, warnings)
	}
}

func TestDescriptionLosesWhatIsPrivate(t *testing.T) {
	for text, want := range map[string]string{"at 48.8584, 2.2945": "", "A lake\nSerial: 7": "A lake\n", "A lake": "A lake"} {
		if got, _ := carried(t, imageio.Metadata{Description: text}, 3, imageio.TIFF); got.Description != want {
			t.Errorf("%q became %q", text, got.Description)
		}
	}
}

func TestGammaIsCarried(t *testing.T) {
	m := imageio.Metadata{Colors: map[string][]byte{"gAMA": binary.BigEndian.AppendUint32(nil, 100000)}}
	for channels, space := range map[int]string{1: profile.Grey, 3: profile.RGB} {
		want, _ := profile.ForChunks(m.Colors, nil, space)
		for _, format := range metadataFormats {
			got, warnings := carried(t, m.Stripped(), channels, format)
			if format == imageio.PNG && !maps.EqualFunc(got.Colors, m.Colors, bytes.Equal) || format != imageio.PNG && !bytes.Equal(got.ICC, want) || warnings != "" {
				t.Errorf("%v in %s: got %+v and the warnings %q", format, space, got, warnings)
			}
		}
	}
	if _, warnings := carried(t, m, 3, imageio.BMP); !strings.Contains(warnings, "colour profile") {
		t.Errorf("BMP gave the warnings %q", warnings)
	}
	if _, warnings := carried(t, imageio.Metadata{Colors: map[string][]byte{"cICP": {9, 16, 0, 1}}}, 3, imageio.JPEG); !strings.Contains(warnings, "dynamic range") {
		t.Errorf("PQ in JPEG gave the warnings %q", warnings)
	}
}

func TestStrippedKeepsTheLook(t *testing.T) {
	m := tagged()
	m.Exif = ifd.Tree{{Tag: ifd.TagExif, Sub: ifd.Tree{{Tag: ifd.TagInterop, Sub: ifd.Tree{ifd.Text(1, "R03")}}}}}.Block(binary.BigEndian)
	m.XResolution, m.YResolution, m.Unit = 204, 98, imageio.Inch
	got, _ := carried(t, m.Stripped(), 3, imageio.PNG)
	if !bytes.Equal(got.ICC, profile.AdobeRGB()) || got.XResolution != 204 || got.YResolution != 98 || got.Unit != imageio.NoUnit ||
		len(got.Exif)+len(got.XMP)+len(got.IPTC)+len(got.Text) > 0 {
		t.Errorf("got %+v", got)
	}
}

func TestFocalPlaneFollowsAResize(t *testing.T) {
	const width, height, perInch = 0xa002, 0xa003, 0xa20e
	camera := ifd.Tree{ifd.Integers(width, ifd.Short, 600), ifd.Integers(height, ifd.Short, 400), ifd.Fraction(perInch, 5000)}
	got, _ := carried(t, imageio.Metadata{Exif: ifd.Tree{{Tag: ifd.TagExif, Sub: camera}}.Block(binary.BigEndian)}, 3, imageio.JPEG)
	if v := exifEntry(t, got.Exif, perInch).Number(); v != 50 {
		t.Errorf("got %v pixels an inch, want 50", v)
	}
}

func TestFocalPlaneTellsACropFromAResize(t *testing.T) {
	const width, height, across, down = 0xa002, 0xa003, 0xa20e, 0xa20f
	camera := ifd.Tree{ifd.Integers(width, ifd.Short, 600), ifd.Integers(height, ifd.Short, 400), ifd.Fraction(across, 5000), ifd.Fraction(down, 5000)}
	for _, step := range []float64{1, 4} {
		m, err := imageio.Metadata{Exif: ifd.Tree{{Tag: ifd.TagExif, Sub: camera}}.Block(binary.BigEndian)}.Moved([2]float64{}, [2]float64{step, 0}, [2]float64{0, step}, nil)
		codectest.Must(t, err)
		got, _ := carried(t, m, 3, imageio.JPEG)
		if v, side := exifEntry(t, got.Exif, across).Number(), exifEntry(t, got.Exif, width).Number(); v != 5000/step || side != 6 {
			t.Errorf("a step of %v gives %v pixels an inch and a width of %v", step, v, side)
		}
	}
}

func TestXMPOfWebP(t *testing.T) {
	file := codectest.WebP(codectest.Canvas(4, 6, 4), codectest.Lossless(sixByFour(3)), codectest.Chunk("XMP ", tagged().XMP))
	if got := metadataIn(t, file).XMP; !bytes.Equal(got, tagged().XMP) {
		t.Errorf("got %q", got)
	}
}

func TestCMYKTIFFGoesThroughItsProfile(t *testing.T) {
	const pixelsAt = 1024
	for _, size := range []int{1, 2} {
		short := func(tag ifd.Tag, value int) ifd.Entry { return ifd.Integers(tag, ifd.Short, value) }
		file := ifd.Tree{
			short(256, 1), short(257, 1), short(258, 8*size), short(262, 5), short(273, pixelsAt), short(277, 5), short(279, 5*size), short(338, 2),
			{Tag: 34675, Type: ifd.Undefined, Data: codectest.PressProfile()},
		}.Block(binary.LittleEndian)
		file = append(file, make([]byte, pixelsAt-len(file))...)
		for _, level := range []byte{255, 0, 0, 0, 99} { // cyan, and alpha
			file = append(file, bytes.Repeat([]byte{level}, size)...)
		}
		img, err := imageio.Decode(t.Context(), bytes.NewReader(file))
		codectest.Must(t, err)
		got := color.NRGBAModel.Convert(img.At(0, 0)).(color.NRGBA)
		if got.R < 148 || got.R > 150 || got.G < 254 || got.B < 254 || got.A != 99 || metadataIn(t, file).ICC != nil { // 0.3 of the light is level 149
			t.Errorf("with %d bits, cyan is %v", 8*size, got)
		}
	}
}

func TestMovedDropsATurnedPanorama(t *testing.T) {
	m := imageio.Metadata{XMP: codectest.XMP(`GPano:FullPanoWidthPixels="600"`, "")}
	for step, want := range map[float64]bool{2: true, -2: false} {
		got, err := m.Moved([2]float64{}, [2]float64{step, 0}, [2]float64{0, step}, nil)
		if err != nil || bytes.Contains(got.XMP, []byte(">300<")) != want || (got.XMP != nil) != want {
			t.Errorf("a step of %v gave %q and %v", step, got.XMP, err)
		}
	}
}
