package tiff

import (
	"encoding/binary"
	"errors"
	"hash"
	"hash/adler32"
	"io"

	"github.com/clkit-go/clkit/internal/format/codec/inflate"
)

// A zlibReader reads one zlib stream (RFC 1950) after another: two bytes of
// header, deflate's data, and a checksum of what they expand to.
type zlibReader struct {
	inflater inflate.Reader
	sum      hash.Hash32
	ended    bool
}

func (z *zlibReader) reset(source io.Reader) error {
	const methodDeflate, hasDictionary = 8, 0x20
	var header [2]byte
	if _, err := io.ReadFull(source, header[:]); err != nil {
		return err
	}
	if header[0]&15 != methodDeflate || header[1]&hasDictionary != 0 || binary.BigEndian.Uint16(header[:])%31 != 0 {
		return errors.New("invalid zlib header")
	}
	z.inflater.Reset(source)
	z.sum, z.ended = adler32.New(), false
	return nil
}

func (z *zlibReader) Read(dst []byte) (int, error) {
	if z.ended {
		return 0, io.EOF
	}
	n, err := z.inflater.Read(dst)
	_, _ = z.sum.Write(dst[:n]) // a hash does not fail
	if z.ended = errors.Is(err, io.EOF); z.ended {
		var stored [4]byte
		if err := z.inflater.Rest(stored[:]); err != nil {
			return n, io.ErrUnexpectedEOF
		}
		if binary.BigEndian.Uint32(stored[:]) != z.sum.Sum32() {
			return n, errors.New("wrong checksum")
		}
	}
	return n, err
}
