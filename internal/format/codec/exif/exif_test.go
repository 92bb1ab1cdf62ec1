package exif_test

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/exif"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
)

const (
	makerNote = "a note with offsets"
	thumbnail = "\xff\xd8the old picture\xff\xd9"

	// Where the parts of a camera's block lie.
	cameraAt, fractionsAt, noteAt, secondAt, thumbnailAt = 74, 116, 132, 152, 182
)

// camera draws a block as a camera writes it: turned, at 300 × 150 dpi, with a thumbnail.
func camera(order binary.AppendByteOrder) []byte {
	block := []byte("II*\x00")
	if order == binary.BigEndian {
		block = []byte("MM\x00*")
	}
	block = order.AppendUint32(block, 8)
	directory := func(next uint32, entries ...[4]uint32) { // tag, type, count, value
		block = order.AppendUint16(block, uint16(len(entries)))
		for _, e := range entries {
			block = order.AppendUint32(order.AppendUint16(order.AppendUint16(block, uint16(e[0])), uint16(e[1])), e[2])
			if e[1] == ifd.Short {
				block = append(order.AppendUint16(block, uint16(e[3])), 0, 0)
			} else {
				block = order.AppendUint32(block, e[3])
			}
		}
		block = order.AppendUint32(block, next)
	}
	directory(secondAt, [4]uint32{0x112, 3, 1, 6}, [4]uint32{0x11a, 5, 1, fractionsAt}, [4]uint32{0x11b, 5, 1, fractionsAt + 8},
		[4]uint32{0x128, 3, 1, 2}, [4]uint32{0x8769, 4, 1, cameraAt})
	directory(0, [4]uint32{0x927c, 7, uint32(len(makerNote)), noteAt}, [4]uint32{0xa002, 3, 1, 640}, [4]uint32{0xa003, 4, 1, 480})
	for _, n := range []uint32{300, 1, 300, 2} {
		block = order.AppendUint32(block, n)
	}
	block = append(block, makerNote+"\x00"...)
	directory(0, [4]uint32{0x201, 4, 1, thumbnailAt}, [4]uint32{0x202, 4, 1, uint32(len(thumbnail))})
	return append(block, thumbnail...)
}

func parse(t *testing.T, data []byte) *exif.Block {
	t.Helper()
	block, err := exif.Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	return block
}

func TestChangesStayInPlace(t *testing.T) {
	for _, order := range []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian} {
		original := camera(order)
		block := parse(t, original)
		if x, y, unit := block.Resolution(); x != 300 || y != 150 || unit != codec.Inch {
			t.Errorf("%v: the resolution is %v × %v in unit %v", order, x, y, unit)
		}
		block.SetUpright(70000, 3)
		block.SetResolution(12.5, 50, codec.Centimetre)
		got := block.WithoutPreviews()

		tree, _, err := ifd.Parse(got)
		if err != nil {
			t.Fatal(err)
		}
		sub, _ := tree.Get(ifd.TagExif)
		for tag, want := range map[ifd.Tag]float64{0x112: 1, 0x11a: 31.75, 0x11b: 127, 0x128: 2, 0xa002: 70000, 0xa003: 3} {
			if entry, _ := slices.Concat(tree, sub.Sub).Get(tag); entry.Number() != want {
				t.Errorf("%v: tag %#x is %v, want %v", order, tag, entry.Number(), want)
			}
		}
		if len(got) != secondAt || bytes.Index(got, []byte(makerNote)) != noteAt || !bytes.Equal(got[cameraAt-4:cameraAt], make([]byte, 4)) {
			t.Errorf("%v: want the maker note in its place, and no thumbnail or link to one: %q", order, got)
		}
		if !bytes.Equal(original, camera(order)) {
			t.Errorf("%v: the caller's bytes changed", order)
		}
	}
}

func TestThumbnailBeforeOtherBytesIsZeroed(t *testing.T) {
	const tail = "more of the maker's data"
	original := append(camera(binary.LittleEndian), tail...)
	want := slices.Concat(make([]byte, len(original)-secondAt-len(tail)), []byte(tail))
	if got := parse(t, original).WithoutPreviews(); !bytes.Equal(got[secondAt:], want) {
		t.Errorf("the block ends with %q", got[secondAt:])
	}
}

func TestDamagedThumbnailSparesWhatIsInUse(t *testing.T) {
	original := camera(binary.LittleEndian)
	binary.LittleEndian.PutUint32(original[secondAt+10:], cameraAt)
	binary.LittleEndian.PutUint32(original[secondAt+22:], 1<<31)
	got := parse(t, original).WithoutPreviews()
	if want := original[cameraAt : noteAt+len(makerNote)]; !bytes.Equal(got[cameraAt:], want) {
		t.Errorf("got %q, want %q", got[cameraAt:], want)
	}
}

func TestResolutionIgnoresAContainersRounding(t *testing.T) {
	original := camera(binary.BigEndian)
	block := parse(t, original)
	if block.SetResolution(118.11, 59.06, codec.Centimetre); !bytes.Equal(block.Bytes(), original) {
		t.Error("300 × 150 dpi changed on its way through pixels a metre")
	}
}

func FuzzBlock(f *testing.F) {
	whole := camera(binary.LittleEndian)
	for n := 0; n < len(whole); n += 7 {
		f.Add(whole[:n])
	}
	f.Add(whole)
	f.Add(camera(binary.BigEndian))
	f.Fuzz(func(t *testing.T, data []byte) {
		block, err := exif.Parse(data)
		if err != nil {
			return
		}
		block.SetUpright(70000, 3)
		block.SetResolution(1e-3, 1e12, codec.Centimetre)
		if _, err := exif.Parse(block.Public(func(string) {})); err != nil && block.Public(func(string) {}) != nil {
			t.Fatal(err)
		}
		if got := block.WithoutPreviews(); len(got) > len(data) || !bytes.HasPrefix(got, data[:8]) {
			t.Fatalf("%q became %q", data, got)
		}
	})
}
