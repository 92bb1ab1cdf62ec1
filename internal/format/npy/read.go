package npy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/base/parallel"
	"github.com/clkit-go/clkit/internal/format/phrase"
)

// Read reads a file of size bytes, or with -1 of an unknown size. It returns the
// elements in row-major order, as the host stores them. Memory is taken only for
// bytes that exist: those that are left in the file, or those that arrive.
func Read(ctx context.Context, r io.Reader, size int64) (Header, []byte, error) {
	return read(ctx, r, size, nothing)
}

// ReadComplex is [Read] that also takes complex64.
func ReadComplex(ctx context.Context, r io.Reader, size int64) (Header, []byte, error) {
	return read(ctx, r, size, complex64s)
}

func read(ctx context.Context, r io.Reader, size int64, also extra) (h Header, data []byte, err error) {
	if h, err = readHeader(r, also); err != nil {
		return h, nil, err
	}
	if data, err = h.readStored(ctx, r, size-h.Length); err != nil {
		return h, nil, err
	}
	h.toHost(data)
	if h.Fortran && len(data) > 0 && len(h.Shape) > 1 {
		data, err = toRowMajor[h.Type.Size()](ctx, data, h.Shape)
	}
	return h, data, err
}

// Elements returns n elements of a part of the file, which are step elements apart.
// T has the size of the header's type.
func Elements[T dtype.Number](h Header, stored []byte, step, n int) []T {
	values := make([]T, n)
	data, size := dtype.Bytes(values), dtype.SizeOf[T]()
	if step == 1 {
		copy(data, stored)
	} else {
		for i := range n {
			copy(data[i*size:][:size], stored[i*step*size:])
		}
	}
	h.toHost(data)
	return values
}

// toHost gives stored elements the host's byte order, and makes booleans 0 or 1.
func (h *Header) toHost(data []byte) {
	for _, field := range h.swapped {
		for record := range slices.Chunk(data, h.Record.Size) {
			slices.Reverse(record[field.Offset:][:field.Size])
		}
	}
	if h.Record != nil {
		return
	}
	if h.Type == dtype.Bool {
		for i, flag := range data {
			data[i] = min(flag, 1)
		}
	} else if h.BigEndian != hostIsBigEndian {
		swapBytes(data, h.Type)
	}
}

// readStored reads the elements. left is negative if the file's size is unknown.
func (h *Header) readStored(ctx context.Context, r io.Reader, left int64) ([]byte, error) {
	n, _ := count(h.Shape)
	promised := n * h.Type.Size()
	if h.Record != nil {
		promised = n * h.Record.Size
	}
	promise := fmt.Sprintf("the .npy header promises %s elements in %d bytes", phrase.Shape(h.Shape), promised)
	cutShort := func(held int64) error {
		return fmt.Errorf("the file is cut short: %s, and %d follow it", promise, held)
	}
	if left >= 0 && left < int64(promised) {
		return nil, cutShort(left)
	}
	copies := 1.0
	if left < 0 || h.Fortran { // pieces are joined, or the order is changed
		copies = 2
	}
	if err := hostmem.Check(copies * float64(promised)); err != nil {
		return nil, fmt.Errorf("%s: %w", promise, err)
	}

	pieceLength := promised
	if left < 0 {
		pieceLength = 64 << 10
	}
	var pieces [][]byte
	for done := 0; done < promised; done += pieceLength {
		piece := make([]byte, min(pieceLength, promised-done))
		got, err := io.ReadFull(r, piece)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = cutShort(int64(done + got))
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		pieces = append(pieces, piece)
	}
	if len(pieces) == 1 {
		return pieces[0], nil
	}
	return slices.Concat(pieces...), nil
}

// toRowMajor reorders an array whose first index varies fastest, by the size of an element.
var toRowMajor = map[int]func(context.Context, []byte, []int) ([]byte, error){
	1: reorder[uint8], 2: reorder[uint16], 4: reorder[uint32], 8: reorder[uint64],
}

// reorder takes the first side for rows, and the others together for columns. A few
// rows are filled at once, and stay in the cache while the columns are walked.
func reorder[T dtype.Number](ctx context.Context, data []byte, shape []int) ([]byte, error) {
	src := dtype.Cast[T](data)
	dst, rows, cols := make([]T, len(src)), shape[0], len(src)/shape[0]
	return dtype.Bytes(dst), parallel.For(ctx, rows, max(16, 4096/cols), func(from, to int) {
		for c := range cols {
			stored, rest := 0, c // the column's number, with its indices in the opposite order
			for _, side := range slices.Backward(shape[1:]) {
				stored, rest = stored*side+rest%side, rest/side
			}
			for r := from; r < to; r++ {
				dst[r*cols+c] = src[stored*rows+r]
			}
		}
	})
}
