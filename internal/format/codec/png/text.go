package png

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/iptc"
)

const (
	xmpKeyword = "XML:com.adobe.xmp"
	// rawKeyword begins those under which ImageMagick and ExifTool keep other formats' blocks, in hexadecimal.
	rawKeyword = "Raw profile type "
	maxKeyword = 79
	maxTexts   = 1024
)

// readText takes a tEXt, zTXt or iTXt chunk. All of a file's together are bounded as one block is.
func (f *file) readText(name string, body []byte) {
	keyword, text, ok := bytes.Cut(body, []byte{0})
	if f.texts++; !ok || f.texts > maxTexts || f.textBytes > maxMetadataBytes {
		return
	}
	key, deflated := fromLatin1(keyword), name == "zTXt"
	switch {
	case name == "zTXt" && len(text) > 0:
		text = text[1:] // the method
	case name == "iTXt" && len(text) > 2:
		parts := bytes.SplitN(text[2:], []byte{0}, 3) // a language, the keyword in it, and the text
		if len(parts) < 3 {
			return
		}
		if deflated, text = text[0] != 0, parts[2]; len(parts[0]) > 0 && key != xmpKeyword {
			key += "\x00" + string(parts[0]) + "\x00" + string(parts[1])
		}
	case name != "tEXt":
		return
	}
	if deflated {
		size := len(text)
		if text = inflated(text); text == nil {
			f.textBytes += size * codec.MaxDeflateRatio // what it may have taken to find that out
			return
		}
	}
	f.textBytes += len(text)
	switch kind, isRaw := strings.CutPrefix(key, rawKeyword); {
	case key == xmpKeyword:
		f.Metadata.XMP = text
	case isRaw:
		f.readRaw(strings.ToLower(kind), text)
	case name == "iTXt":
		f.Metadata.AddText(key, string(text))
	default:
		f.Metadata.AddText(key, fromLatin1(text))
	}
}

// readRaw takes a block from a line with its kind, a line with its length, and its digits.
func (f *file) readRaw(kind string, text []byte) {
	lines := bytes.SplitN(bytes.TrimSpace(text), []byte("\n"), 3)
	digits := bytes.Map(func(r rune) rune {
		if r <= ' ' {
			return -1
		}
		return r
	}, lines[len(lines)-1])
	block, err := hex.AppendDecode(nil, digits)
	if err != nil || len(block) == 0 {
		return
	}
	switch m := &f.Metadata; {
	case (kind == "exif" || kind == "app1") && m.Exif == nil:
		f.readExif(block)
	case kind == "xmp" && m.XMP == nil:
		m.XMP = block
	case (kind == "iptc" || kind == "8bim") && m.IPTC == nil:
		if m.IPTC = block; bytes.HasPrefix(block, []byte("8BIM")) {
			m.IPTC = iptc.FromResources(block)
		}
	}
}

func fromLatin1(text []byte) string {
	decoded, _ := charmap.ISO8859_1.NewDecoder().Bytes(text) // every byte has a meaning
	return string(decoded)
}

func writeTexts(w *chunkWriter, m codec.Metadata, warn func(string)) {
	latin1 := charmap.ISO8859_1.NewEncoder()
	for _, key := range slices.Sorted(maps.Keys(m.Text)) {
		keyword, translation, translated := strings.Cut(key, "\x00")
		keyword, err := latin1.String(keyword)
		if err != nil || keyword == "" || len(keyword) > maxKeyword {
			warn(fmt.Sprintf("the text %q is left out: PNG's keywords have 1 to %d letters of Latin-1", key, maxKeyword))
			continue
		}
		if text, err := latin1.String(m.Text[key]); err == nil && !translated && !strings.Contains(text, "\x00") {
			w.write("tEXt", []byte(keyword+"\x00"+text))
		} else {
			language, inLanguage, _ := strings.Cut(translation, "\x00")
			w.write("iTXt", []byte(keyword+"\x00\x00\x00"+language+"\x00"+inLanguage+"\x00"+strings.ToValidUTF8(m.Text[key], string(utf8.RuneError))))
		}
	}
	if len(m.XMP) > 0 {
		w.write("iTXt", append([]byte(xmpKeyword+"\x00\x00\x00\x00\x00"), m.XMP...))
	}
	if len(m.IPTC) > 0 {
		block := iptc.AsResource(m.IPTC)
		body := fmt.Appendf(nil, "%siptc\x00\nIPTC profile\n%8d\n", rawKeyword, len(block))
		for line := range slices.Chunk(block, 36) {
			body = fmt.Appendf(body, "%x\n", line)
		}
		w.write("tEXt", body)
	}
}
