package tiff

import (
	"slices"

	"github.com/clkit-go/clkit/internal/format/codec/ifd"
)

// end returns the furthest byte that the first or the last page uses. No field gives
// a file's length, but writers finish with one of those pages' tables, values or pixels.
func (s *stack) end() (end uint64) {
	for _, r := range slices.Compact([]run{s.runs[0], s.runs[len(s.runs)-1]}) {
		d, err := s.file.Directory(r.directory)
		if err != nil {
			continue // decoding meets it again
		}
		end = max(end, r.directory+d.Size(), d.ValuesEnd())
		for _, tags := range [][2]ifd.Tag{{tagStripOffsets, tagStripByteCounts}, {tagTileOffsets, tagTileByteCounts}} {
			offsets, sizes := d.Uints(tags[0]), d.Uints(tags[1])
			for i := range min(len(offsets), len(sizes)) {
				end = max(end, offsets[i]+sizes[i])
			}
		}
	}
	return end
}
