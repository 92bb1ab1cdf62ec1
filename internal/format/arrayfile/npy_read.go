package arrayfile

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/x448/float16"

	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/hostmem"
)

// npyTypes are the types that are read, by NumPy's code.
var npyTypes = map[string]struct {
	name   string
	readAs Type
	read   func(context.Context, io.Reader, NPYHeader, int64) (any, error)
}{
	"b1": {"bool", Uint8, readElements[uint8]},
	"i1": {"int8", Int32, readElements[int8]},
	"u1": {"uint8", Uint8, readElements[uint8]},
	"i2": {"int16", Int32, readElements[int16]},
	"u2": {"uint16", Int32, readElements[uint16]},
	"i4": {"int32", Int32, readElements[int32]},
	"u4": {"uint32", Uint32, readElements[uint32]},
	"i8": {"int64", Int64, readElements[int64]},
	"u8": {"uint64", Int64, readElements[uint64]},
	"f2": {"half", Half, readElements[float16.Float16]},
	"f4": {"float32", Float32, readElements[float32]},
	"f8": {"float64", Float64, readElements[float64]},
}

// readNPY reads a file of size bytes, or with -1 of an unknown size.
func readNPY(ctx context.Context, r *bufio.Reader, size int64, options Options) (*Array, error) {
	h, err := ReadNPYHeader(r)
	if err != nil {
		return nil, err
	}
	stored := npyTypes[h.Code]
	values, err := stored.read(ctx, r, h, size-h.Length)
	if err != nil {
		return nil, err
	}
	if _, err := r.Peek(1); err == nil {
		options.warn("more data follows the array, and is ignored")
	}
	if h.Code == "b1" {
		flags := values.([]uint8)
		for i, flag := range flags {
			flags[i] = min(flag, 1)
		}
	}

	a, err := (&Array{Shape: h.Shape, Values: values, Format: NPY}).As(cmp.Or(options.Type, stored.readAs))
	switch {
	case options.Type != 0 || stored.name == stored.readAs.String():
	case errors.Is(err, hostmem.ErrTooLittle):
	case err != nil:
		err = fmt.Errorf("%s is read as %v, but %w; --type float64 rounds it", stored.name, stored.readAs, err)
	default:
		options.warn("%s is read as %v, with no loss", stored.name, stored.readAs)
	}
	return a, err
}

// readElements returns a []T in row-major order. Memory is taken only for bytes
// that exist: those that are left in a file, or, if left is negative, that arrive.
func readElements[T Element](ctx context.Context, r io.Reader, h NPYHeader, left int64) (any, error) {
	n, _ := count(h.Shape)
	promised := int64(n) * int64(dtype.SizeOf[T]())
	promise := fmt.Sprintf("the .npy header promises %s elements in %d bytes", shapeString(h.Shape), promised)
	cutShort := func(held int64) error {
		return fmt.Errorf("the file is cut short: %s, and %d follow it", promise, held)
	}
	if left >= 0 && left < promised {
		return nil, cutShort(left)
	}
	copies := 1.0
	if left < 0 || h.Fortran { // pieces are joined, or the order is changed
		copies = 2
	}
	if err := hostmem.Check(copies * float64(promised)); err != nil {
		return nil, fmt.Errorf("%s: %w", promise, err)
	}

	pieceLength := n
	if left < 0 {
		pieceLength = 64 << 10 / dtype.SizeOf[T]()
	}
	var pieces [][]T
	for done := 0; done < n; done += pieceLength {
		piece := make([]T, min(pieceLength, n-done))
		got, err := io.ReadFull(r, dtype.Bytes(piece))
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = cutShort(int64(done*dtype.SizeOf[T]() + got))
		}
		if err != nil {
			return nil, err
		}
		pieces = append(pieces, piece)
	}
	var values []T
	if len(pieces) == 1 {
		values = pieces[0]
	} else {
		values = slices.Concat(pieces...)
	}

	if h.BigEndian != hostIsBigEndian {
		swapBytes(values)
	}
	if h.Fortran && n > 1 && len(h.Shape) > 1 {
		return toRowMajor(ctx, values, h.Shape)
	}
	return values, nil
}

// toRowMajor reorders an array whose first index varies fastest. Each round
// transposes the fastest side to the front of the blocks that are still to do.
func toRowMajor[T Element](ctx context.Context, values []T, shape []int) ([]T, error) {
	other := make([]T, len(values))
	block := len(values)
	for _, side := range shape {
		if side > 1 && side < block {
			for at := 0; at < len(values); at += block {
				if err := arrays.Transpose(ctx, other[at:at+block], values[at:at+block], block/side, side); err != nil {
					return nil, err
				}
			}
			values, other = other, values
		}
		block /= side
	}
	return values, nil
}
