// Package heif reads the still pictures of HEIC and AVIF files through the system's
// libheif, which is opened when the first such file is.
package heif

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"iter"
	"math"

	"github.com/clkit-go/clkit/internal/format/codec"
)

// A box is a part of an ISO base media file: a length, a name, and then its body.
type box struct {
	name       string
	start, end uint64 // of the body
}

// boxes gives those from offset on, up to end or to bytes that begin none. The last may be cut short.
func boxes(source *codec.Source, offset, end uint64) iter.Seq[box] {
	return func(yield func(box) bool) {
		for at := offset; at < end; {
			header, err := source.Bytes(at, 8)
			if err != nil || bytes.ContainsFunc(header[4:], func(r rune) bool { return r < ' ' || r > '~' }) {
				return
			}
			b, length := box{name: string(header[4:]), start: at + 8}, uint64(binary.BigEndian.Uint32(header))
			switch length {
			case 0: // the box takes the rest
				rest, _ := io.Copy(io.Discard, source.Section(context.Background(), at, end-at))
				length = uint64(rest)
			case 1: // a length of 64 bits follows
				if header, err = source.Bytes(b.start, 8); err != nil {
					return
				}
				b.start, length = b.start+8, binary.BigEndian.Uint64(header)
			}
			if b.end = at + min(length, end-at); b.end < b.start || !yield(b) {
				return
			}
			at = b.end
		}
	}
}

// find returns the first box with a name among those in a part of the file, or an empty one.
func find(source *codec.Source, start, end uint64, name string) box {
	for b := range boxes(source, start, end) {
		if b.name == name {
			return b
		}
	}
	return box{}
}

// findMeta returns the box that describes the pictures, and the end of the file.
func findMeta(source *codec.Source) (meta box, end uint64, err error) {
	var hasData bool
	for b := range boxes(source, 0, math.MaxInt64) {
		if b.name == "ftyp" && end > 0 {
			break // another file
		}
		if !source.Has(0, b.end) {
			if !hasData || b.name == "meta" || b.name == "mdat" {
				return meta, end, codec.ErrTruncated
			}
			break // a maker's trailer
		}
		if end, hasData = b.end, hasData || b.name == "mdat"; b.name == "meta" && meta.name == "" {
			meta = b
		}
	}
	if meta.name == "" {
		return meta, end, codec.ErrTruncated
	}
	return meta, end, nil
}
