package iptc_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/format/codec/iptc"
)

var keywords = slices.Concat(codectest.Dataset(25, "caf\xe9"), []byte("\x1c\x02\x19\x80\x02\x00\x05caf\xc3\xa9"))

func TestKeywordsAmongResources(t *testing.T) {
	block, err := iptc.Parse(iptc.FromResources(append([]byte("8BIM\x04\x0c\x02ab\x00\x00\x00\x00\x01x\x00"), iptc.AsResource(keywords)...)))
	if got := block.Texts(25); err != nil || !slices.Equal(got, []string{"café", "café"}) {
		t.Errorf("got %q and %v", got, err)
	}
	if block, err = iptc.Parse(keywords[:len(keywords)-1]); err == nil || len(block) != 1 {
		t.Errorf("a block that is cut short gave %d datasets and %v", len(block), err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(keywords)
	f.Add(iptc.AsResource(keywords))
	f.Fuzz(func(t *testing.T, data []byte) {
		block, _ := iptc.Parse(slices.Concat(iptc.FromResources(data), data))
		chosen := block.Choose(true)
		if again, err := iptc.Parse(chosen); err != nil || !bytes.Equal(again.Choose(true), chosen) {
			t.Fatalf("%q: %v", chosen, err)
		}
	})
}
