package nd

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/clkit-go/clkit/internal/array/lazy"
	"github.com/clkit-go/clkit/internal/base/atomicfile"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/arrayfile"
	"github.com/clkit-go/clkit/internal/format/table"
)

// Load is [Read] for the file at path.
func Load[T Element](ctx context.Context, on *Device, path string) (Array[T], error) {
	file, err := os.Open(path)
	if err != nil {
		return failed[T](err)
	}
	defer file.Close()
	a, err := Read[T](ctx, on, file)
	if err != nil {
		return failed[T](fmt.Errorf("%s: %w", path, err))
	}
	return a, nil
}

// Read reads NumPy's .npy, or a table such as CSV, told by the content. Numbers of any type become
// T. Floats are rounded, and any other value that T cannot hold is an error.
//
// A table's separator and decimal mark are found, and its header is skipped, as is the
// index that pandas or R writes. As with numpy.loadtxt, one row or one column has one axis, and
// a lone number has none.
func Read[T Element](ctx context.Context, on *Device, r io.Reader) (Array[T], error) {
	t := dtype.Of[T]()
	options := table.Options{Type: t, NoFlags: true}
	if t == dtype.Bool || t == dtype.Complex64 { // text has neither
		options.Type = dtype.Float64
	}
	file, err := arrayfile.ReadAsStored(ctx, r, options)
	if err == nil {
		file, err = file.As(t)
	}
	if err != nil {
		return failed[T](err)
	}
	_, data := dtype.Memory(file.Values)
	a := Array[T]{lazy.Own(on.graph(), t, data, file.Squeezed())}
	return a, a.Err()
}

// failed returns an error both ways, so that a caller may leave it to the end of an expression.
func failed[T Element](err error) (Array[T], error) { return Array[T]{lazy.Failed(err)}, err }

// Save is [Array.Write] to a file, in the format that its name ends in. The file is replaced whole
// or not at all.
func (a Array[T]) Save(ctx context.Context, path string) error {
	encode, err := a.encoder(ctx, strings.TrimPrefix(filepath.Ext(path), "."))
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return atomicfile.Write(ctx, path, encode)
}

// Write computes the array, and writes it as "npy", "csv" or "tsv". Text holds up to two axes of
// real numbers, with the digits that read back the same. A vector is a column, and bools are 0 and 1.
func (a Array[T]) Write(ctx context.Context, w io.Writer, format string) error {
	encode, err := a.encoder(ctx, format)
	if err != nil {
		return err
	}
	return encode(w)
}

func (a Array[T]) encoder(ctx context.Context, name string) (func(io.Writer) error, error) {
	format := arrayfile.Formats[strings.ToLower(name)]
	if format == 0 {
		return nil, lazy.Refuse("write", "the formats are npy, csv and tsv, and not %q", name).Err()
	}
	if err := format.Check(a.lazy.Type(), a.Shape()); err != nil {
		return nil, lazy.Refuse("write", "%v", err).Err()
	}
	values, err := a.Values(ctx)
	return func(w io.Writer) error {
		return arrayfile.Write(w, &arrayfile.Array{Shape: a.Shape(), Values: values}, format)
	}, err
}
