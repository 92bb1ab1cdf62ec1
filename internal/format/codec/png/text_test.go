package png

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
)

func squeezed(text string) string {
	var b bytes.Buffer
	w := zlib.NewWriter(&b)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return b.String()
}

// pageWith returns the page of a file that has chunks, each a name and then a body, after its header.
func pageWith(t testing.TB, chunks ...string) codec.Page {
	t.Helper()
	var added bytes.Buffer
	for _, c := range chunks {
		(&chunkWriter{w: &added}).write(c[:4], []byte(c[4:]))
	}
	const headerEnd = 33
	file := codectest.Writes(t, Encode, codectest.Row[uint8](t, 1, 7), codec.Options{})
	page, err := codectest.Page(Open, slices.Insert(file, headerEnd, added.Bytes()...))
	codectest.Must(t, err)
	return page
}

func TestTextsOfEveryKind(t *testing.T) {
	want := map[string]string{"Title": "café\nagain", "Author": "李", "Title\x00de\x00Titel": "Café"}
	m := pageWith(t, "tEXtTitle\x00caf\xe9", "zTXtTitle\x00\x00"+squeezed("again"), "iTXtAuthor\x00\x01\x00\x00\x00"+squeezed("李"),
		"iTXtTitle\x00\x00\x00de\x00Titel\x00Café", "zTXtBroken\x00\x00x").Metadata
	again, err := codectest.Page(Open, codectest.Writes(t, Encode, codectest.Row[uint8](t, 1, 7), codec.Options{Metadata: m}))
	if err != nil || !maps.Equal(m.Text, want) || !maps.Equal(again.Metadata.Text, want) {
		t.Errorf("got %q, and then %q and %v", m.Text, again.Metadata.Text, err)
	}
}

func TestRawProfilesAreNoText(t *testing.T) {
	raw := func(kind string, block []byte) string {
		return fmt.Sprintf("zTXtRaw profile type %s\x00\x00", kind) + squeezed(fmt.Sprintf("\n%s\n%8d\n%x\n%x\n", kind, len(block), block[:2], block[2:]))
	}
	keyword := codectest.Dataset(25, "ramp")
	page := pageWith(t, raw("APP1", append([]byte("Exif\x00\x00"), codectest.Exif(6)...)), raw("xmp", []byte("<x/>")), raw("iptc", keyword), raw("other", []byte("abc")))
	if m := page.Metadata; m.Text != nil || page.Orientation != 6 || string(m.XMP) != "<x/>" || !bytes.Equal(m.IPTC, keyword) {
		t.Errorf("got the orientation %d and %+v", page.Orientation, m)
	}
}

func TestBrokenProfileIsReported(t *testing.T) {
	if got := pageWith(t, "iCCPname\x00\x00broken").Warnings(); len(got) != 1 {
		t.Errorf("got the warnings %q", got)
	}
}

func FuzzText(f *testing.F) {
	f.Add("Title\x00\x00\x00de\x00Titel\x00a")
	f.Add("Raw profile type iptc\x00\niptc\n2\n3842494d")
	f.Add("Title\x00\x00" + squeezed("a"))
	f.Fuzz(func(t *testing.T, body string) {
		m := pageWith(t, "tEXt"+body, "zTXt"+body, "iTXt"+body).Metadata
		var file bytes.Buffer
		codectest.Must(t, Encode(t.Context(), &file, codectest.Row[uint8](t, 1, 7), codec.Options{Metadata: m, Warn: func(string) {}}))
		_, err := codectest.Page(Open, file.Bytes())
		codectest.Must(t, err)
	})
}
