package png

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"

	"github.com/klauspost/compress/zlib"

	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
)

// maxMetadataBytes bounds a profile or an Exif block. It is about what a JPEG file can carry.
const maxMetadataBytes = 16 << 20

// readMetadata takes what it can from a chunk that the pixels do not depend on. A broken one is passed over.
func (f *file) readMetadata(c chunk) {
	if c.length > maxMetadataBytes {
		return
	}
	body, err := c.body()
	if err != nil {
		return
	}
	switch m := &f.Metadata; {
	case c.name == "iCCP" && !f.sawProfile: // only one, since each can take a while to inflate
		m.ICC, f.sawProfile = inflateProfile(body), true
	case c.name == "eXIf" && m.Exif == nil:
		body = bytes.TrimPrefix(body, []byte("Exif\x00\x00")) // some writers keep JPEG's label
		if _, _, err := ifd.Embedded(body); err == nil {
			m.Exif, f.Orientation = body, ifd.ExifOrientation(body)
		}
	case c.name == "pHYs" && len(body) == 9:
		x, y := float64(binary.BigEndian.Uint32(body)), float64(binary.BigEndian.Uint32(body[4:]))
		switch perMetre := body[8] == 1; {
		case x == 0 || y == 0 || body[8] > 1:
		case perMetre:
			m.XResolution, m.YResolution, m.Unit = x/100, y/100, codec.Centimetre
		default:
			m.XResolution, m.YResolution, m.Unit = x, y, codec.NoUnit
		}
	}
}

// inflateProfile returns the profile that follows a name and a method of compression, or nil.
func inflateProfile(body []byte) []byte {
	_, deflated, _ := bytes.Cut(body, []byte{0, 0})
	r, err := zlib.NewReader(bytes.NewReader(deflated))
	if err != nil {
		return nil
	}
	profile, err := io.ReadAll(io.LimitReader(r, maxMetadataBytes+1))
	if err != nil || len(profile) == 0 || len(profile) > maxMetadataBytes {
		return nil
	}
	return profile
}

func writeMetadata(w *chunkWriter, m codec.Metadata) {
	if len(m.ICC) > 0 {
		body := bytes.NewBufferString("ICC profile\x00\x00")
		deflater := zlib.NewWriter(body)
		_, _ = deflater.Write(m.ICC) // a Buffer takes everything
		_ = deflater.Close()
		w.write("iCCP", body.Bytes())
	}
	if body := resolutionBody(m); body != nil {
		w.write("pHYs", body)
	}
	if len(m.Exif) > 0 {
		w.write("eXIf", m.Exif)
	}
}

// resolutionBody returns the body of pHYs, or nil if its whole numbers cannot hold the resolution.
func resolutionBody(m codec.Metadata) []byte {
	scale, perMetre := 1.0, byte(1)
	switch m.Unit {
	case codec.Inch:
		scale = 1 / 0.0254
	case codec.Centimetre:
		scale = 100
	default:
		perMetre = 0
		if m.XResolution != math.Round(m.XResolution) || m.YResolution != math.Round(m.YResolution) {
			scale = 1e6 / max(m.XResolution, m.YResolution) // only the proportion counts
		}
	}
	var body []byte
	for _, resolution := range []float64{m.XResolution, m.YResolution} {
		whole := math.Round(resolution * scale)
		if fits := resolution > 0 && whole >= 1 && whole <= math.MaxInt32; !fits {
			return nil
		}
		body = binary.BigEndian.AppendUint32(body, uint32(whole))
	}
	return append(body, perMetre)
}
