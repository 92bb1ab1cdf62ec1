package ifd_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"reflect"
	"testing"

	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
)

func sampleTree() ifd.Tree {
	return ifd.Tree{
		ifd.Text(271, "even"), ifd.Integers(274, ifd.Short, 6), ifd.Fraction(282, 300.5),
		{Tag: ifd.TagExif, Sub: ifd.Tree{
			{Tag: 37510, Type: ifd.Undefined, Data: []byte("UNICODE\x00h\x00i\x00")},
			{Tag: ifd.TagInterop, Sub: ifd.Tree{ifd.Text(1, "R98")}},
		}},
		{Tag: ifd.TagGPS, Sub: ifd.Tree{ifd.Integers(0, ifd.Byte, 2, 3, 0, 0)}},
	}
}

func TestBlock(t *testing.T) {
	if got := (ifd.Tree{ifd.Integers(274, ifd.Short, 6)}).Block(binary.BigEndian); !bytes.Equal(got, codectest.Exif(6)) {
		t.Errorf("got %q, want %q", got, codectest.Exif(6))
	}
	big := sampleTree().Block(binary.BigEndian)
	for _, part := range []string{"\x00\x00\x02\x59\x00\x00\x00\x02", "UNICODE\x00\x00h\x00i"} {
		if !bytes.Contains(big, []byte(part)) {
			t.Errorf("%q lacks %q", big, part)
		}
	}
	for _, order := range []binary.ByteOrder{binary.BigEndian, binary.LittleEndian} {
		tree, got, err := ifd.Parse(sampleTree().Block(order))
		if err != nil || got != order || !reflect.DeepEqual(tree, sampleTree()) {
			t.Errorf("%v: got %v, %v and the error %v", order, tree, got, err)
		}
	}
}

func TestFraction(t *testing.T) {
	for v, want := range map[float64]float64{
		72: 72, 1.0 / 3: 1.0 / 3, 6.211180: 6.211180, 0: 0, -1: 0, math.NaN(): 0, 1e-20: 0, math.Inf(1): math.MaxUint32,
	} {
		if got := ifd.Fraction(1, v).Number(); got != want {
			t.Errorf("%v becomes %v, want %v", v, got, want)
		}
	}
}

func TestTreesAreBounded(t *testing.T) {
	loop := ifd.Tree{ifd.Text(271, "a"), ifd.Integers(ifd.TagExif, ifd.Long, 8)}.Block(binary.LittleEndian)
	want := ifd.Tree{ifd.Text(271, "a"), {Tag: ifd.TagExif, Sub: ifd.Tree{ifd.Text(271, "a")}}}
	if tree, _, err := ifd.Parse(loop); err != nil || !reflect.DeepEqual(tree, want) {
		t.Errorf("a directory that points to itself gives %v and the error %v", tree, err)
	}

	// A hundred fields that all claim the same megabyte.
	var fields ifd.Tree
	for tag := range ifd.Tag(100) {
		fields = append(fields, ifd.Integers(tag, ifd.Byte, 0))
	}
	block := append(fields.Block(binary.LittleEndian), make([]byte, 1<<20)...)
	for i := range fields {
		binary.LittleEndian.PutUint32(block[10+12*i+4:], 1<<20)
	}
	if tree, _, err := ifd.Parse(block); err != nil || len(tree) != 8 {
		t.Errorf("got %d megabytes and the error %v, want 8", len(tree), err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sampleTree().Block(binary.BigEndian))
	f.Add(sampleTree().Block(binary.LittleEndian))
	f.Fuzz(func(t *testing.T, block []byte) {
		tree, order, err := ifd.Parse(block)
		if err != nil {
			if !codectest.Typed(err) {
				t.Fatalf("the error has no kind: %v", err)
			}
			return
		}
		if again, _, err := ifd.Parse(tree.Block(order)); err != nil || !reflect.DeepEqual(again, tree) {
			t.Fatalf("%v is written and read as %v (%v)", tree, again, err)
		}
	})
}
