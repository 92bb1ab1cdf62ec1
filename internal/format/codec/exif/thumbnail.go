package exif

import (
	"bytes"
	"encoding/binary"
)

// WithoutPreviews returns the block without its second directory, the picture that
// belongs to it, and any JPEG picture in the maker note or beside it. Their bytes are cut off if nothing follows them,
// and are otherwise zeroed.
func (b *Block) WithoutPreviews() []byte {
	link := b.main.end - 4
	thumbnail := b.directory(b.long(link))
	dead := append(thumbnail.spans(), b.pictures(thumbnail, tagThumbnailOffset, tagThumbnailSize)...)
	dead = append(dead, b.pictures(thumbnail, tagStripOffsets, tagStripSizes)...)

	// In a damaged block, the thumbnail may claim bytes that are in use.
	live := []span{{0, headerSize}}
	for _, d := range []directory{b.main, b.camera, b.child(b.main, tagGPS), b.child(b.camera, tagInterop)} {
		live = append(live, d.spans()...)
	}
	data := bytes.Clone(b.data)
	dead = append(dead, findJPEGs(data)...)
	isDead, isLive := covered(dead, len(data)), covered(live, len(data))

	for _, f := range []field{b.camera.find(tagMakerNote), b.main.find(tagPhotoshop)} {
		values := data[f.values.start:f.values.end]
		for _, picture := range findJPEGs(values) {
			clear(values[picture.start:picture.end])
		}
	}
	clear(data[link:b.main.end])
	end, inTail := len(data), true // the tail is dead bytes, and zeros that pad them
	for i := len(data) - 1; i >= 0; i-- {
		erase := isDead[i] && !isLive[i]
		if erase {
			data[i] = 0
		}
		if inTail = inTail && !isLive[i] && data[i] == 0; inTail && erase {
			end = i
		}
	}
	return data[:end]
}

// findJPEGs returns the places of whatever has a start marker and then segments
// up to a scan. The marker's first byte does not count, since some makers spoil it.
func findJPEGs(data []byte) (spans []span) {
	const scan, mostSegments = 0xda, 64
	for from := 1; from < len(data); from++ {
		if data[from] != 0xd8 {
			continue
		}
		at := from + 1
		for range mostSegments {
			if at+4 > len(data) || data[at] != 0xff || data[at+1] < 0xc0 {
				break
			}
			if data[at+1] == scan {
				_, after, _ := bytes.Cut(data[at:], []byte{0xff, 0xd9})
				spans, from = append(spans, span{uint64(from - 1), uint64(len(data) - len(after))}), len(data)-len(after)
				break
			}
			at += 2 + int(binary.BigEndian.Uint16(data[at+2:]))
		}
	}
	return spans
}

// spans returns the places of the table and of its values.
func (d directory) spans() []span {
	spans := []span{d.span}
	for _, f := range d.fields {
		spans = append(spans, f.values)
	}
	return spans
}

// pictures returns the places that two fields give. Editors cut blocks short,
// so a place may end with the block.
func (b *Block) pictures(d directory, offsetsTag, sizesTag uint16) (spans []span) {
	offsets, sizes := b.integers(d.find(offsetsTag)), b.integers(d.find(sizesTag))
	end := uint64(len(b.data))
	for i := range min(len(offsets), len(sizes)) {
		if offsets[i] >= headerSize {
			spans = append(spans, span{min(offsets[i], end), min(offsets[i]+sizes[i], end)})
		}
	}
	return spans
}

// covered says which of n bytes lie in a span, in a time that overlaps do not add to.
func covered(spans []span, n int) []bool {
	opened := make([]int32, n+1)
	for _, s := range spans {
		opened[s.start]++
		opened[s.end]--
	}
	inside, open := make([]bool, n), int32(0)
	for i := range inside {
		open += opened[i]
		inside[i] = open > 0
	}
	return inside
}
