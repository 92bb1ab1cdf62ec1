package jpeg

import (
	"bytes"
	"slices"

	"github.com/clkit-go/clkit/internal/format/codec/xmp"
)

// gainMapMarks are the names by which ISO 21496-1, Ultra HDR and Apple announce a gain map.
var gainMapMarks = []string{gainMapPrefix, "http://ns.adobe.com/hdr-gain-map/", "http://ns.apple.com/HDRGainMap/", "aux:hdrgainmap"}

func marksGainMap(data []byte) bool {
	return slices.ContainsFunc(gainMapMarks, func(mark string) bool { return bytes.Contains(data, []byte(mark)) })
}

// attachments names each thing that a phone has put behind the
// picture. findEnd gives the end of the file's last picture.
func (h *header) attachments(findEnd func() uint64) (names []string) {
	gainMap, others := h.isoGainMap || marksGainMap(h.xmp), false
	const mostPictures, classPreview, classGainMap = 16, 1, 5
	pictures := indexedPictures(h.index, h.indexOffset)
	for _, picture := range pictures[:min(len(pictures), mostPictures)] {
		// Apple's gain map has no class in the index, and is known by its own XMP.
		if head := h.peek(picture.start, min(picture.end-picture.start, 16<<10)); picture.class != classPreview && len(head) > 0 {
			gainMap, others = gainMap || picture.class == classGainMap || marksGainMap(head), true
		}
	}
	if gainMap {
		names = append(names, "HDR gain map")
	} else if others {
		names = append(names, "further picture (a depth map or a gain map)")
	}
	// Where a file lists more, findEnd would wait for a stream's next frame.
	var end uint64
	if len(pictures) > 0 {
		end = pictures[len(pictures)-1].end
	} else if !bytes.Contains(h.xmp, []byte(":Directory")) {
		end = findEnd()
	}
	if packet, _ := xmp.Parse(h.xmp); packet.HasVideo() || end > 0 && h.videoAt(end) {
		names = append(names, "motion photo's video")
	}
	return names
}

// videoAt looks for the first box of an MP4 file. Samsung puts a few short records before it.
func (h *header) videoAt(offset uint64) bool {
	trailer := h.peek(offset, h.source.Arrived(offset, 1<<10))
	return !bytes.HasPrefix(trailer, []byte{0xff, markerStart}) && bytes.Contains(trailer, []byte("ftyp"))
}

// peek returns as many of n bytes as the file has.
func (h *header) peek(offset, n uint64) []byte {
	data := make([]byte, n)
	got, _ := h.source.ReadAt(data, int64(offset))
	return data[:got]
}
