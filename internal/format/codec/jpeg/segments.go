package jpeg

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math"

	"github.com/clkit-go/clkit/internal/format/codec"
)

// The markers, each of which follows a byte 0xff.
const (
	markerTemporary   = 0x01 // TEM
	markerBaseline    = 0xc0 // SOF0; the other kinds of frame go up to 0xcf
	markerProgressive = 0xc2 // SOF2
	markerHuffman     = 0xc4 // DHT
	markerArithmetic  = 0xcc // DAC
	markerLastFrame   = 0xcf // SOF15
	markerRestart     = 0xd0 // RST0; they count up to RST7 and begin again
	markerStart       = 0xd8 // SOI
	markerEnd         = 0xd9 // EOI
	markerScan        = 0xda // SOS
	markerQuantizers  = 0xdb // DQT
	markerInterval    = 0xdd // DRI
	markerHierarchy   = 0xde // DHP
	markerJFIF        = 0xe0 // APP0
	markerExif        = 0xe1 // APP1, which XMP uses too
	markerProfile     = 0xe2 // APP2, which the multi-picture index uses too
	markerPhotoshop   = 0xed // APP13
	markerAdobe       = 0xee // APP14
	markerJPEGLS      = 0xf7 // SOF55
	markerComment     = 0xfe // COM
)

// maxBody is the most that a segment holds: its length has 16 bits and counts itself.
const maxBody = math.MaxUint16 - 2

// A segment is a marker with the bytes that belong to it.
type segment struct {
	marker byte
	body   []byte
}

func (s segment) isRestart() bool { return s.marker&^7 == markerRestart }

func appendSegment(file []byte, marker byte, body []byte) []byte {
	return append(binary.BigEndian.AppendUint16(append(file, 0xff, marker), uint16(2+len(body))), body...)
}

// readFrom returns a buffered reader of the source from offset to its end.
func readFrom(ctx context.Context, source *codec.Source, offset uint64) *bufio.Reader {
	return bufio.NewReaderSize(source.Section(ctx, offset, math.MaxInt64-offset), 8<<10)
}

// markerAfter reads on from a byte 0xff, past any more of them, which are fill.
// It returns the marker, or 0 if the 0xff was data, and how many bytes it read.
func markerAfter(r *bufio.Reader) (marker byte, n uint64, err error) {
	for marker = 0xff; err == nil && marker == 0xff; n++ {
		marker, err = r.ReadByte()
	}
	return marker, n, err
}

// A segmentReader walks a JPEG file from marker to marker.
type segmentReader struct {
	r      *bufio.Reader
	offset uint64 // of the next byte
}

func newSegmentReader(ctx context.Context, source *codec.Source, offset uint64) *segmentReader {
	return &segmentReader{readFrom(ctx, source, offset), offset}
}

// next steps over coded pixels, stray bytes and fill bytes to the next segment.
func (s *segmentReader) next() (segment, error) {
	for {
		skipped, err := s.r.ReadSlice(0xff)
		s.offset += uint64(len(skipped))
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		marker, n, markerErr := markerAfter(s.r)
		s.offset += n
		switch {
		case err != nil || markerErr != nil:
			return segment{}, codec.ErrTruncated
		case marker == 0 || marker == markerTemporary:
		case marker < markerBaseline:
			return segment{}, codec.Corrupt("JPEG has no marker %#02x", marker)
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
	// Some writers give an empty segment the length 0.
	body := make([]byte, max(0, int(binary.BigEndian.Uint16(field[:]))-len(field)))
	if _, err := io.ReadFull(s.r, body); err != nil {
		return nil, codec.ErrTruncated
	}
	s.offset += uint64(len(field) + len(body))
	return body, nil
}
