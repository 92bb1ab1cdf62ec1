package jpeg

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/format/codec/profile"
)

func TestAttachmentsAreReported(t *testing.T) {
	file := stock(t, "grey")
	packet := func(attributes string) []byte {
		return marked(markerExif, append([]byte(xmpPrefix), codectest.XMP(attributes, "")...)...)
	}
	indexed := func(class byte, second []byte) []byte {
		index := pictureIndex(class)
		const base = 2 + 4 + len(picturesPrefix)
		binary.BigEndian.PutUint32(index[len(index)-12:], uint32(len(second)))
		binary.BigEndian.PutUint32(index[len(index)-8:], uint32(len(file)+len(index)-base))
		return append(inserted(file, index), second...)
	}
	for name, c := range map[string]struct {
		file []byte
		want string
	}{
		"nothing":   {file, ""},
		"a preview": {indexed(1, file), ""},
		"Ultra HDR": {inserted(file, packet(`xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/" hdrgm:Version="1.0"`)), "HDR gain map"},
		"ISO":       {inserted(file, marked(markerProfile, []byte(gainMapPrefix+"\x00\x00\x00\x00\x00")...)), "HDR gain map"},
		"Apple":     {indexed(0, inserted(file, packet(`xmlns:a="http://ns.apple.com/HDRGainMap/1.0/"`))), "HDR gain map"},
		"unknown":   {indexed(0, file), "further picture"},
		"Google":    {inserted(file, packet(`GCamera:MotionPhoto="1"`)), "video"},
		"Samsung":   {slices.Concat(file, []byte("\x00\x00\x30\x0aMotionPhoto_Data\x00\x00\x00\x18ftypmp42")), "video"},
		"a profile": {inserted(file, marked(markerProfile, []byte(profilePrefix+"\x01\x02a")...)), "parts of it are missing"},
	} {
		page, err := codectest.Page(Open, c.file)
		codectest.Must(t, err)
		if got := append(page.Attachments(), page.Warnings()...); len(got) != min(1, len(c.want)) || !strings.Contains(strings.Join(got, ""), c.want) {
			t.Errorf("%s: got the warnings %q", name, got)
		}
		codectest.Reads(t, Open, c.file, decoded(t, file))
	}
}

// The two kinds of file are checked through their converters, whose inks can be given exactly.
func TestInksGoThroughTheProfile(t *testing.T) {
	for name, stored := range map[string]samples{"cmyk": {{0}, {255}, {255}, {255}}, "ycck": {{76}, {85}, {255}, {255}}} {
		plain := stock(t, name)
		file := inserted(plain, marked(markerProfile, append([]byte(profilePrefix+"\x01\x01"), codectest.PressProfile()...)...))
		if slices.Equal(decoded(t, file).Pix, decoded(t, plain).Pix) || metadataOf(t, file).ICC != nil {
			t.Errorf("%s: the profile was not applied, or is still there", name)
		}
		press, _ := profile.TakePress(&codec.Metadata{ICC: codectest.PressProfile()})
		got := make([]byte, 3)
		throughPress(press, name == "ycck")(got, stored)
		if math.Abs(float64(got[0])-149) > 1 || got[1] < 254 || got[2] < 254 { // 0.3 of the light is level 149
			t.Errorf("%s: cyan is %v", name, got)
		}
	}
}
