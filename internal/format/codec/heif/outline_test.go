package heif

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
)

func newBox(name string, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(8+len(body))), []byte(name), body)
}

// turned has a primary item 7 of 300×200 with a quarter turn, in the wide forms of the associations.
var turned = slices.Concat(newBox("ftyp", []byte("heic")), newBox("meta", []byte{0, 0, 0, 0}, newBox("pitm", []byte{0, 0, 0, 0, 0, 7}),
	newBox("iprp",
		newBox("ipco", newBox("ispe", []byte{0, 0, 0, 0, 0, 0, 1, 44, 0, 0, 0, 200}), newBox("irot", []byte{3}), newBox("auxC", []byte("aux:hdrgainmap"))),
		newBox("ipma", []byte{1, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 7, 2, 0, 1, 0x80, 2}))), newBox("mdat", []byte("data")))

func TestTheOutlineNeedsNoLibrary(t *testing.T) {
	source := codec.NewSource(bytes.NewReader(append(slices.Clone(turned), "a maker's trailer"...)))
	o, err := readOutline(source)
	if err != nil || o.end != uint64(len(turned)) || o.orientation != 6 || !o.hasGainMap || o.longestSide != 300 {
		t.Errorf("got %+v and %v", o, err)
	}
	source.MaxPixels = 300*200 - 1
	if _, err := Open(source); !errors.Is(err, codec.ErrLimit) {
		t.Errorf("past the limit, got %v", err)
	}
}

func FuzzOutline(f *testing.F) {
	f.Add(turned)
	f.Fuzz(func(t *testing.T, file []byte) {
		source := codec.NewSource(bytes.NewReader(file))
		o, err := readOutline(source)
		if err == nil {
			_, err = o.unturned(source)
		}
		if err != nil && !codectest.Typed(err) {
			t.Error(err)
		}
	})
}
