package png

import (
	"bytes"
	"encoding/binary"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/klauspost/compress/zlib"

	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
)

// maxMetadataBytes bounds a profile or an Exif block. It is about what a JPEG file can carry.
const maxMetadataBytes = 16 << 20

// colorChunks has the length of each chunk that says what the colours mean.
var colorChunks = map[string]int{"sRGB": 1, "gAMA": 4, "cHRM": 32, "cICP": 4, "mDCV": 24}

// readMetadata takes what it can from a chunk that the pixels do not depend on. A broken one is passed over.
func (f *file) readMetadata(c chunk) {
	if c.name == "iCCP" && f.Metadata.ICC == nil {
		f.Metadata.ProfileFault = "its chunk is broken or too large" // until it has been read
	}
	if c.length > maxMetadataBytes {
		return
	}
	body, err := c.body()
	if err != nil {
		return
	}
	switch m := &f.Metadata; {
	case c.name == "iCCP" && !f.sawProfile: // only one, since each can take a while to inflate
		_, deflated, _ := bytes.Cut(body, []byte{0, 0}) // a name and a method of compression
		if m.ICC, f.sawProfile = inflated(deflated), true; m.ICC != nil {
			m.ProfileFault = ""
		}
	case colorChunks[c.name] > 0:
		// Viewers pass over one that comes after the pixels.
		if len(body) == colorChunks[c.name] && f.dataStart == 0 && m.Colors[c.name] == nil {
			if m.Colors == nil {
				m.Colors = map[string][]byte{}
			}
			m.Colors[c.name] = body
		}
	case strings.HasSuffix(c.name, "Xt"):
		f.readText(c.name, body)
	case c.name == "eXIf" && !f.sawExif: // it overrules a copy among the texts
		f.sawExif = f.readExif(body)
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

func (f *file) warnings() []string {
	if f.Metadata.ProfileFault != "" {
		return []string{"the colour profile is left out: " + f.Metadata.ProfileFault}
	}
	return nil
}

func (f *file) readExif(block []byte) bool {
	block = bytes.TrimPrefix(block, []byte(ifd.ExifPrefix)) // some writers keep JPEG's label
	_, _, err := ifd.Embedded(block)
	if err == nil {
		f.Metadata.Exif, f.Orientation = block, ifd.ExifOrientation(block)
	}
	return err == nil
}

// inflated returns nil for data that is broken, empty or too large.
func inflated(deflated []byte) []byte {
	r, err := zlib.NewReader(bytes.NewReader(deflated))
	if err != nil {
		return nil
	}
	data, err := io.ReadAll(io.LimitReader(r, maxMetadataBytes+1))
	if err != nil || len(data) == 0 || len(data) > maxMetadataBytes {
		return nil
	}
	return data
}

func writeMetadata(w *chunkWriter, m codec.Metadata, warn func(string)) {
	for _, name := range slices.Sorted(maps.Keys(colorChunks)) {
		if body := m.Colors[name]; len(body) == colorChunks[name] && (name != "sRGB" || len(m.ICC) == 0) { // a file has one of those two
			w.write(name, body)
		}
	}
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
	writeTexts(w, m, warn)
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
