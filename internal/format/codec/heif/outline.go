package heif

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/clkit-go/clkit/internal/format/codec"
)

// An outline is what is known of a file before libheif sees it.
type outline struct {
	end                          uint64
	longestSide                  uint64 // among all its pictures, tiles and alpha planes
	isGrey, hasAlpha, hasGainMap bool
	orientation                  codec.Orientation
	turns                        []association // that apply an irot or imir property to an item
}

// A property is a box that items share, such as a size or a turn.
type property struct {
	name string
	body []byte
}

// An association gives an item a property. They are counted from 1, and 0 is none.
type association struct {
	item, property uint32
	start, end     uint64 // of its bytes in the file
}

const versionBytes = 4 // with which many boxes begin: a version and flags

// readOutline refuses a file in which any picture passes the limit on pixels.
func readOutline(source *codec.Source) (o outline, err error) {
	meta, end, err := findMeta(source)
	if err != nil {
		return o, err
	}
	o.end, o.orientation = end, 1
	all := find(source, meta.start+versionBytes, meta.end, "iprp")
	list := find(source, all.start, all.end, "ipco")
	properties := []property{{}}
	for b := range boxes(source, list.start, list.end) {
		body, err := source.Bytes(b.start, b.end-b.start)
		if err != nil {
			return o, err
		}
		properties = append(properties, property{b.name, body})
	}
	if err := o.survey(source, properties); err != nil {
		return o, err
	}
	pitm := find(source, meta.start+versionBytes, meta.end, "pitm")
	primary, _ := source.Bytes(pitm.start+versionBytes, min(pitm.end-pitm.start-versionBytes, 4)) // libheif misses it too
	for _, a := range readAssociations(source, find(source, all.start, all.end, "ipma")) {
		if a.property >= uint32(len(properties)) {
			continue
		}
		if p := properties[a.property]; (p.name == "irot" || p.name == "imir") && len(p.body) > 0 {
			if o.turns = append(o.turns, a); a.item == bigEndian(primary) {
				o.orientation = after(o.orientation, p)
			}
		}
	}
	return o, nil
}

func (o *outline) survey(source *codec.Source, properties []property) error {
	var coded, grey int
	for _, p := range properties {
		switch {
		case p.name == "ispe" && len(p.body) >= 12:
			width, height := uint64(bigEndian(p.body[4:8])), uint64(bigEndian(p.body[8:12]))
			if err := source.CheckSize(width, height); err != nil {
				return err
			}
			o.longestSide = max(o.longestSide, width, height)
		case p.name == "auxC":
			o.hasGainMap = o.hasGainMap || bytes.Contains(p.body, []byte("hdrgainmap"))
			o.hasAlpha = o.hasAlpha || bytes.Contains(p.body, []byte(":alpha")) || bytes.Contains(p.body, []byte("hevc:2015:auxid:1"))
		case p.name == "av1C" && len(p.body) > 2:
			coded, grey = coded+1, grey+int(p.body[2]>>4&1) // monochrome
		case p.name == "hvcC" && len(p.body) > 16:
			coded, grey = coded+1, grey+1-min(int(p.body[16]&3), 1) // chroma_format_idc
		case slices.Contains([]string{"avcC", "vvcC", "jpgC", "j2kH", "uncC"}, p.name): // rarer codecs are read as RGB
			coded++
		}
	}
	if o.isGrey = coded > 0 && grey == coded; o.longestSide == 0 {
		return codec.Corrupt("the file gives no picture's size")
	}
	return nil
}

// readAssociations reads an ipma box as far as it is whole.
func readAssociations(source *codec.Source, ipma box) (all []association) {
	body, _ := source.Bytes(ipma.start, ipma.end-ipma.start)
	const headerBytes = versionBytes + 4 // and the number of items
	if len(body) < headerBytes {
		return nil
	}
	itemBytes, indexBytes := 2+2*min(int(body[0]), 1), 1+int(body[3]&1)
	for at := headerBytes; at+itemBytes < len(body); {
		item, count := bigEndian(body[at:][:itemBytes]), body[at+itemBytes]
		for at += itemBytes + 1; count > 0 && at+indexBytes <= len(body); at, count = at+indexBytes, count-1 {
			essential, start := uint32(1)<<(8*indexBytes-1), ipma.start+uint64(at)
			all = append(all, association{item, bigEndian(body[at:][:indexBytes]) &^ essential, start, start + uint64(indexBytes)})
		}
	}
	return all
}

// bigEndian reads a number of up to four bytes.
func bigEndian(b []byte) uint32 {
	return binary.BigEndian.Uint32(append(make([]byte, 4-len(b), 4), b...))
}

// after returns the orientation that is o and then the turn or the mirroring of a property.
func after(o codec.Orientation, p property) codec.Orientation {
	anticlockwise := [...]codec.Orientation{1: 8, 8: 3, 3: 6, 6: 1, 2: 5, 5: 4, 4: 7, 7: 2}
	leftToRight := [...]codec.Orientation{1: 2, 2: 1, 3: 4, 4: 3, 5: 6, 6: 5, 7: 8, 8: 7}
	quarters := p.body[0] & 3
	if p.name == "imir" { // 0 exchanges the top and the bottom
		o, quarters = leftToRight[o], 2-2*(p.body[0]&1)
	}
	for range quarters {
		o = anticlockwise[o]
	}
	return o
}

// unturned returns the file for libheif, without the turns that the page's orientation stands for.
// Many writers give those only to the colours. libheif then drops the alpha, or leaves it unturned.
func (o *outline) unturned(source *codec.Source) ([]byte, error) {
	data, err := source.Bytes(0, o.end)
	if err == nil && o.orientation != 1 {
		for _, a := range o.turns {
			clear(data[a.start:a.end])
		}
	}
	return data, err
}
