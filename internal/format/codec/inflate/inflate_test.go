package inflate

import (
	"bytes"
	"compress/flate"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"
	"testing/iotest"
)

func deflate(t testing.TB, data []byte, level int) []byte {
	t.Helper()
	var out bytes.Buffer
	w, err := flate.NewWriter(&out, level)
	if err != nil {
		t.Fatal(err)
	}
	_, _ = w.Write(data[:len(data)/2])
	_ = w.Flush() // an empty stored block
	_, _ = w.Write(data[len(data)/2:])
	_ = w.Close()
	return out.Bytes()
}

// mixed returns literals so skewed that their codes have every length, stretches
// of noise, and matches of every length at distances near and far.
func mixed(size int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	data := []byte{0}
	for len(data) < size {
		for range random.IntN(40) {
			data = append(data, byte(random.ExpFloat64()*float64(1+len(data)>>16)))
		}
		distance := 1 + random.IntN(min(len(data), 1<<random.IntN(16)))
		for range random.IntN(1 << random.IntN(10)) {
			data = append(data, data[len(data)-distance])
		}
		if random.IntN(4000) == 0 {
			for range 100_000 {
				data = append(data, byte(random.Uint32()))
			}
		}
	}
	return data[:size]
}

var levels = []int{flate.HuffmanOnly, flate.NoCompression, 1, 6}

func TestInflatesAndFindsTheRest(t *testing.T) {
	r := new(Reader)
	for _, size := range []int{0, 1, 40, 5000, outputLimit, 4 * outputBytes} {
		want := mixed(size)
		for _, level := range levels {
			stream := append(deflate(t, want, level), "and the rest"...)
			for _, wrap := range []func(io.Reader) io.Reader{iotest.HalfReader, iotest.OneByteReader, iotest.DataErrReader} {
				r.Reset(wrap(bytes.NewReader(stream)))
				if got, err := io.ReadAll(r); err != nil || !bytes.Equal(got, want) {
					t.Fatalf("%d bytes at level %d: got %d other bytes and the error %v", size, level, len(got), err)
				}
				rest := make([]byte, 12)
				if err := r.Rest(rest); err != nil || string(rest) != "and the rest" {
					t.Fatalf("%d bytes at level %d: the rest is %q, with the error %v", size, level, rest, err)
				}
			}
		}
	}
}

func TestTruncationAtEveryLength(t *testing.T) {
	r := new(Reader)
	for _, level := range levels {
		stream := deflate(t, mixed(900), level)
		for length := range stream {
			r.Reset(bytes.NewReader(stream[:length]))
			if _, err := io.Copy(io.Discard, r); !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Fatalf("level %d, %d of %d bytes: got the error %v", level, length, len(stream), err)
			}
		}
	}
}

func TestTheSourcesErrorIsKept(t *testing.T) {
	r := new(Reader)
	r.Reset(iotest.TimeoutReader(bytes.NewReader(deflate(t, mixed(2*inputBytes), flate.NoCompression))))
	if _, err := io.ReadAll(r); !errors.Is(err, iotest.ErrTimeout) {
		t.Errorf("got the error %v", err)
	}
}

// agree requires that r accepts what compress/flate accepts, with the same result, and no more.
func agree(t *testing.T, r *Reader, stream []byte) {
	t.Helper()
	// compress/flate can ask for bits past the last code, so both get some.
	stream = append(bytes.Clone(stream), 0, 0, 0, 0)
	source := bytes.NewReader(stream)
	want, wantErr := io.ReadAll(flate.NewReader(source))
	r.Reset(bytes.NewReader(stream))
	got, err := io.ReadAll(r)
	if errors.Is(wantErr, io.ErrUnexpectedEOF) && err == nil && bytes.HasPrefix(got, want) {
		return
	}
	if (err == nil) != (wantErr == nil) || err == nil && !bytes.Equal(got, want) {
		t.Fatalf("%x: got %d bytes and the error %v, want %d and %v", stream, len(got), err, len(want), wantErr)
	}
	if err != nil && !errors.Is(err, ErrCorrupt) && !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Fatalf("the error has no kind: %v", err)
	}
}

func TestEveryFlippedBitAgreesWithTheStandardLibrary(t *testing.T) {
	r := new(Reader)
	for _, size := range []int{60, 1500} {
		stream := deflate(t, mixed(size), 6)
		for bit := range 8 * len(stream) {
			stream[bit/8] ^= 1 << (bit % 8)
			agree(t, r, stream)
			stream[bit/8] ^= 1 << (bit % 8)
		}
	}
}

func FuzzAgainstTheStandardLibrary(f *testing.F) {
	for _, level := range levels {
		f.Add(deflate(f, mixed(50), level))
		f.Add(deflate(f, mixed(700), level))
	}
	r := new(Reader)
	f.Fuzz(func(t *testing.T, stream []byte) { agree(t, r, stream) })
}

func BenchmarkInflate(b *testing.B) {
	data, r := mixed(4<<20), new(Reader)
	for _, level := range []int{flate.HuffmanOnly, 6} {
		stream := deflate(b, data, level)
		b.Run(fmt.Sprint("level ", level), func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				r.Reset(bytes.NewReader(stream))
				if _, err := io.Copy(io.Discard, r); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
