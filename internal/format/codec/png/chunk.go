package png

import (
	"bufio"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"

	"github.com/clkit-go/clkit/internal/format/codec"
)

// A chunk is a length, a name, a body of that length, and a checksum of name and body.
type chunk struct {
	source         *codec.Source
	name           string
	offset, length uint64
}

func chunkAt(source *codec.Source, offset uint64) (chunk, error) {
	head, err := source.Bytes(offset, 8)
	if err != nil {
		return chunk{}, err
	}
	if slices.ContainsFunc(head[4:], func(c byte) bool { return c|0x20 < 'a' || c|0x20 > 'z' }) {
		return chunk{}, codec.Corrupt("%q is no name of a PNG chunk", head[4:])
	}
	return chunk{source, string(head[4:]), offset, uint64(binary.BigEndian.Uint32(head))}, nil
}

func (c chunk) end() uint64 { return c.offset + 12 + c.length }

// body returns the chunk's body, once its checksum holds.
func (c chunk) body() ([]byte, error) {
	data, err := c.source.Bytes(c.offset+4, 4+c.length+4)
	if err != nil {
		return nil, err
	}
	if crc32.ChecksumIEEE(data[:4+c.length]) != binary.BigEndian.Uint32(data[4+c.length:]) {
		return nil, wrongChecksum(c.name)
	}
	return data[4 : 4+c.length : 4+c.length], nil
}

func wrongChecksum(name string) error {
	return codec.Corrupt("the checksum of the PNG chunk %s is wrong", name)
}

// A dataReader reads the bodies of a run of IDAT chunks as one stream, and checks each.
type dataReader struct {
	chunks   *bufio.Reader
	left     int // in the present body
	checksum uint32
	head     [8]byte
}

func (r *dataReader) Read(p []byte) (int, error) {
	if r.left == 0 {
		if err := r.nextBody(); err != nil {
			return 0, err
		}
	}
	n, err := io.ReadFull(r.chunks, p[:min(len(p), r.left)])
	if err != nil {
		return 0, codec.ErrTruncated
	}
	r.checksum = crc32.Update(r.checksum, crc32.IEEETable, p[:n])
	if r.left -= n; r.left > 0 {
		return n, nil
	}
	if _, err := io.ReadFull(r.chunks, r.head[:4]); err != nil {
		return 0, codec.ErrTruncated
	}
	if binary.BigEndian.Uint32(r.head[:]) != r.checksum {
		return 0, wrongChecksum("IDAT")
	}
	return n, nil
}

// nextBody steps to the body of the next IDAT chunk.
func (r *dataReader) nextBody() error {
	for {
		if _, err := io.ReadFull(r.chunks, r.head[:]); err != nil {
			return err
		}
		r.left, r.checksum = int(binary.BigEndian.Uint32(r.head[:])), crc32.ChecksumIEEE(r.head[4:])
		if string(r.head[4:]) == "IDAT" {
			return nil
		}
		if _, err := r.chunks.Discard(r.left + 4); err != nil {
			return err
		}
	}
}

// A chunkWriter writes chunks until one fails.
type chunkWriter struct {
	w   io.Writer
	err error
}

func (w *chunkWriter) write(name string, body []byte) {
	head := append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), name...)
	checksum := crc32.Update(crc32.ChecksumIEEE(head[4:]), crc32.IEEETable, body)
	for _, part := range [][]byte{head, body, binary.BigEndian.AppendUint32(nil, checksum)} {
		if w.err == nil {
			_, w.err = w.w.Write(part)
		}
	}
}
