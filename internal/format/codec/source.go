package codec

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"sync"
)

// A Source gives random access to a file's bytes, from any goroutine. Input that
// can seek is read where it lies. Of a stream, it keeps what it has had to read.
type Source struct {
	// MaxPixels is the limit that CheckSize applies.
	MaxPixels uint64

	file *io.SectionReader // nil for a stream

	mu     sync.Mutex
	stream io.Reader // nil once it has ended
	kept   []byte
	err    error
	usual  int // the length of the file before this one in the stream

	reading bool      // a goroutine waits for the stream, without the lock
	arrival sync.Cond // it has returned
}

// NewSource returns the bytes of r from its present position on.
func NewSource(r io.Reader) *Source {
	if block, ok := r.(*bytes.Reader); ok && block.Len() == 0 { // most files lack most metadata, and a stream would get a buffer
		return &Source{MaxPixels: DefaultMaxPixels}
	}
	if file, ok := r.(interface {
		io.ReaderAt
		io.Seeker
	}); ok {
		// Pipes fail to seek, and devices claim to be empty.
		if start, err := file.Seek(0, io.SeekCurrent); err == nil {
			if end, err := file.Seek(0, io.SeekEnd); err == nil && end > start {
				return &Source{MaxPixels: DefaultMaxPixels, file: io.NewSectionReader(file, start, end-start)}
			}
		}
	}
	return &Source{MaxPixels: DefaultMaxPixels, stream: r}
}

// Err returns the error, other than the end of the file, that reading has met.
// Such a file looks truncated to a decoder, but it is not the file's fault.
func (s *Source) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// Has reports whether the file holds n bytes at offset. Both may come unchecked from a header.
func (s *Source) Has(offset, n uint64) bool {
	if offset > math.MaxInt64 || n > math.MaxInt64-offset {
		return false
	}
	end := int64(offset + n)
	if s.file != nil {
		return end <= s.file.Size()
	}
	return end <= int64(len(s.readUpTo(end)))
}

// Arrived returns how many of n bytes at offset can be asked for without waiting for a stream.
func (s *Source) Arrived(offset, n uint64) uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if kept := uint64(len(s.kept)); s.stream != nil {
		return min(n, kept-min(offset, kept))
	}
	return n
}

// Bytes returns a copy of n bytes at offset. It allocates only if they are there.
func (s *Source) Bytes(offset, n uint64) ([]byte, error) {
	if !s.Has(offset, n) {
		return nil, ErrTruncated
	}
	if err := CheckMemory(float64(n), "a part of the file"); err != nil {
		return nil, err
	}
	data := make([]byte, n)
	if got, _ := s.ReadAt(data, int64(offset)); got < len(data) {
		return nil, ErrTruncated
	}
	return data, nil
}

// ReadAt implements [io.ReaderAt].
func (s *Source) ReadAt(p []byte, offset int64) (n int, err error) {
	if s.file != nil {
		if n, err = s.file.ReadAt(p, offset); err != nil && !errors.Is(err, io.EOF) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.err = err
		}
		return n, err
	}
	if kept := s.readUpTo(offset + int64(len(p))); offset >= 0 && offset < int64(len(kept)) {
		n = copy(p, kept[offset:])
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// readUpTo returns the stream's first bytes: at least end of them, or all there are.
func (s *Source) readUpTo(end int64) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.stream != nil && int64(len(s.kept)) < end {
		if s.reading {
			s.arrival.Wait()
			continue
		}
		if len(s.kept) == cap(s.kept) {
			size := max(len(s.kept)+max(4096, len(s.kept)/2), s.usual+s.usual/8)
			if s.err = CheckMemory(float64(size), "keeping input that cannot seek"); s.err != nil {
				s.stream = nil
				break
			}
			s.kept = append(make([]byte, 0, size), s.kept...)
		}
		n, err := s.readUnlocked(s.stream, s.kept[len(s.kept):cap(s.kept)])
		s.kept = s.kept[:len(s.kept)+n]
		if err != nil {
			s.stream = nil
			if !errors.Is(err, io.EOF) {
				s.err = err
			}
		}
	}
	return s.kept
}

// readUnlocked lets a frame that has arrived be decoded while the next is awaited.
func (s *Source) readUnlocked(stream io.Reader, room []byte) (int, error) {
	if s.reading = true; s.arrival.L == nil {
		s.arrival.L = &s.mu
	}
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		s.reading = false
		s.arrival.Broadcast()
	}()
	return stream.Read(room)
}

// Rest returns the bytes from an offset that s has, as a source of their own. A
// stream passes to it, so s keeps only what it has read, and can be forgotten.
func (s *Source) Rest(offset uint64) *Source {
	if s.file != nil {
		file, start, size := s.file.Outer()
		return &Source{MaxPixels: s.MaxPixels, file: io.NewSectionReader(file, start+int64(offset), size-int64(offset))}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.reading {
		s.arrival.Wait()
	}
	rest := &Source{MaxPixels: s.MaxPixels, stream: s.stream, kept: s.kept[offset:], err: s.err, usual: int(offset)}
	s.stream = nil
	return rest
}

// Section returns a reader of n bytes at offset, which fails once ctx is cancelled.
// It gives what a stream has so far, since the next frame may be long in coming.
func (s *Source) Section(ctx context.Context, offset, n uint64) io.Reader {
	section := io.NewSectionReader(s, int64(offset), int64(n))
	return readerFunc(func(p []byte) (int, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		if at, _ := section.Seek(0, io.SeekCurrent); s.file == nil && uint64(at) < n {
			at += int64(offset)
			p = p[:min(int64(len(p)), max(1, int64(len(s.readUpTo(at+1)))-at))]
		}
		return section.Read(p)
	})
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
