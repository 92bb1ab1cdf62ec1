package exif

import "bytes"

// WithoutThumbnail returns the block without its second directory and the
// picture that belongs to it. Their bytes are cut off if nothing follows them,
// and are otherwise zeroed.
func (b *Block) WithoutThumbnail() []byte {
	link := b.main.end - 4
	thumbnail := b.directory(b.long(link))
	dead := append(thumbnail.spans(), b.pictures(thumbnail, tagThumbnailOffset, tagThumbnailSize)...)
	dead = append(dead, b.pictures(thumbnail, tagStripOffsets, tagStripSizes)...)

	// In a damaged block, the thumbnail may claim bytes that are in use.
	live := []span{{0, headerSize}}
	for _, d := range []directory{b.main, b.camera, b.child(b.main, tagGPS), b.child(b.camera, tagInterop)} {
		live = append(live, d.spans()...)
	}
	isDead, isLive := covered(dead, len(b.data)), covered(live, len(b.data))

	data := bytes.Clone(b.data)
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
