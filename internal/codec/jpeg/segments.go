package jpeg

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"

	"github.com/clkit-go/clkit/internal/codec"
)

// The markers, each of which follows a byte 0xff.
const (
	markerBaseline    = 0xc0 // SOF0; the other kinds of frame go up to 0xcf
	markerProgressive = 0xc2 // SOF2
	markerHuffman     = 0xc4 // DHT
	markerArithmetic  = 0xcc // DAC
	markerLastFrame   = 0xcf // SOF15
	markerRestart     = 0xd0 // RST0; they count up to RST7 and begin again
	markerStart       = 0xd8 // SOI
	markerEnd         = 0xd9 // EOI
	markerScan        = 0xda // SOS
	markerInterval    = 0xdd // DRI
	markerExif        = 0xe1 // APP1, which XMP uses too
	markerPictures    = 0xe2 // APP2, which colour profiles use too
	markerJPEGLS      = 0xf7 // SOF55
)

// A segment is a marker with the bytes that belong to it.
type segment struct {
	marker byte
	body   []byte
}

// A segmentReader walks a JPEG file from marker to marker.
type segmentReader struct {
	r      *bufio.Reader
	offset uint64 // of the next byte
}

// next steps over coded pixels, stray bytes and fill bytes to the next segment.
func (s *segmentReader) next() (segment, error) {
	for {
		skipped, err := s.r.ReadSlice(0xff)
		s.offset += uint64(len(skipped))
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		marker := byte(0xff)
		for ; err == nil && marker == 0xff; s.offset++ {
			marker, err = s.r.ReadByte()
		}
		switch {
		case err != nil:
			return segment{}, codec.ErrTruncated
		case marker == 0: // the byte 0xff among coded pixels
		case marker >= markerRestart && marker <= markerEnd:
			return segment{marker: marker}, nil
		default:
			body, err := s.body()
			return segment{marker, body}, err
		}
	}
}

func (s *segmentReader) body() ([]byte, error) {
	var field [2]byte
	if _, err := io.ReadFull(s.r, field[:]); err != nil {
		return nil, codec.ErrTruncated
	}
	length := int(binary.BigEndian.Uint16(field[:]))
	if length < len(field) {
		return nil, codec.Corrupt("a JPEG segment has the length %d", length)
	}
	body := make([]byte, length-len(field))
	if _, err := io.ReadFull(s.r, body); err != nil {
		return nil, codec.ErrTruncated
	}
	s.offset += uint64(length)
	return body, nil
}
