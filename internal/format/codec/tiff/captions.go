package tiff

import (
	"slices"

	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
	"github.com/clkit-go/clkit/internal/format/codec/iptc"
)

const (
	tagXMP       ifd.Tag = 700
	tagIPTC      ifd.Tag = 33723
	tagPhotoshop ifd.Tag = 34377
)

// readCaptions takes XMP and IPTC as they are stored: IPTC is bytes even where it claims to be longs.
func readCaptions(d *ifd.Directory, m *codec.Metadata) {
	defer func(err error) { d.Err = err }(d.Err)
	const most = 8 << 20
	if m.XMP, m.IPTC = d.First(tagXMP, most), d.First(tagIPTC, most); len(m.IPTC) == 0 {
		m.IPTC = iptc.FromResources(d.First(tagPhotoshop, most))
	}
}

func captionFields(m codec.Metadata) ifd.Tree {
	fields := ifd.Tree{{Tag: tagXMP, Type: ifd.Byte, Data: slices.Clone(m.XMP)}, {Tag: tagIPTC, Type: ifd.Undefined, Data: slices.Clone(m.IPTC)}}
	return slices.DeleteFunc(fields, func(e ifd.Entry) bool { return len(e.Data) == 0 })
}
