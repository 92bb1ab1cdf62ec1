package jpeg

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
)

// An extent is where one picture lies in a file, and what it says of those after it.
type extent struct {
	start, end uint64
	class      uint32   // in an MPF index
	indexed    []extent // the others that its MPF index names
	directory  []byte   // XMP in which Google's cameras list the lengths of what they append
}

// findEnd returns the end of the first picture, or of the last that belongs to it,
// such as a preview, a gain map or a depth map.
func findEnd(source *codec.Source) uint64 {
	first := measure(source, 0)
	end := first.end
	for len(first.indexed) > 0 || first.directory != nil {
		start := source.SkipPadding(end)
		if signature, _ := source.Bytes(start, 2); !bytes.Equal(signature, []byte{0xff, markerStart}) {
			break
		}
		next := measure(source, start)
		if !first.owns(next) {
			break
		}
		end = next.end
	}
	return end
}

// owns accepts either the place or the length, since an editor may have changed the
// other. Editors also leave an index whose pictures are gone, so it can point at the next frame.
func (e extent) owns(next extent) bool {
	if len(next.indexed) > 0 || next.directory != nil {
		return false
	}
	length := next.end - next.start
	return slices.ContainsFunc(e.indexed, func(named extent) bool { return named.start == next.start || named.end-named.start == length }) ||
		bytes.Contains(e.directory, fmt.Appendf(nil, `Length="%d"`, length)) || bytes.Contains(e.directory, fmt.Appendf(nil, "Length>%d<", length))
}

// measure walks the picture at start to its end marker. Thumbnails lie inside
// segments, and are stepped over with them. Damage is left for the decoder to name.
func measure(source *codec.Source, start uint64) extent {
	e, offset := extent{start: start}, start+2
	segments := segmentReader{bufio.NewReaderSize(source.Section(context.Background(), offset, math.MaxInt64-offset), 32<<10), offset}
	for {
		s, err := segments.next()
		switch e.end = segments.offset; {
		case errors.Is(err, codec.ErrTruncated), s.marker == markerEnd:
			return e
		case s.marker == markerStart: // the end marker is missing
			e.end -= 2
			return e
		case s.marker == markerProfile && bytes.HasPrefix(s.body, []byte(picturesPrefix)) && e.indexed == nil:
			index := s.body[len(picturesPrefix):]
			e.indexed = indexedPictures(index, e.end-uint64(len(index)))
		case s.marker == markerExif && bytes.Contains(s.body, []byte(":Directory")) && bytes.Contains(s.body, []byte("ns.google.com/photos/")):
			e.directory = s.body
		}
	}
}

// indexedPictures reads an MPF index that lies at base, from which its offsets count.
func indexedPictures(block []byte, base uint64) (pictures []extent) {
	const tagEntries, entrySize = 0xb002, 16
	index, order, err := ifd.Embedded(block)
	if err != nil {
		return nil
	}
	for entries := index.Bytes(tagEntries); len(entries) >= entrySize; entries = entries[entrySize:] {
		if length, offset := uint64(order.Uint32(entries[4:])), uint64(order.Uint32(entries[8:])); offset != 0 {
			pictures = append(pictures, extent{start: base + offset, end: base + offset + length, class: order.Uint32(entries) >> 16 & 0xff})
		}
	}
	return pictures
}
